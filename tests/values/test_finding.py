import random
import subprocess
import sys

import pytest

from nkt_hf.values import find_values, missing_values, restated, rival

UNITS = (
    "m|km|µm|nm|mi|ft|yd|kilometres|feet|foot|yards|inches|square miles|sq. ft|cubic metres|km2|m^3|m²|km/h|m/s|mph|kph"
    "|miles an hour|metres per second|knots|mg|mcg|kilos|milligrams|lbs|pounds|ounces|oz|fl oz|tons|tonnes|ml|L|litres"
    "|gallons|pints|cups|tsp|tablespoons|acres|ha|hectares|kWh|MW|kilowatt-hours|watt hours|kV|mAh|kJ|calories|GHz|hPa"
    "|psi|KB|GiB|gb|megabits|Mbps|ms|s|h|secs|mins|hrs|weeks|fortnights|decades|centuries|℃|degrees Fahrenheit|yen|NZ$"
)
PIECES = (
    *(
        "1",
        "0",
        "12",
        "31",
        "1990",
        "2026",
        "000",
        "1e999",
        "9e99",
        "٣",
        "½",
        "²",
        "⁵",
        "3/4",
        "0.0",
        "one",
        "zero",
        "a",
    ),
    *("half", "third", "first", "hundred", "million", "point", "and", "to", "of", "out of", "in", "between", "over"),
    *(
        "about",
        "May",
        "Aprıl",
        "ſix",
        "Q1",
        "century",
        "pm",
        "Pier",
        "$",
        "%",
        "°C",
        "km",
        "ft",
        "hours",
        "m",
        "s",
        "th",
    ),
    *("-", ".", ",", ":", "/", "+", "(m): ", "in millions", "\n", "\0", "\ud83d"),
)


@pytest.mark.parametrize(
    "text",
    [
        "No one knows which one they chose.",
        "First, wait a second. Second, ask again.",
        "They may march in a line, as April Smith did.",
        "A couple met a half-brother in the second half.",
        "It is billed once a year, and a bit later.",
    ],
)
def test_common_words_are_no_values(text):
    assert find_values(text) == []


def test_a_value_is_a_span_with_its_currency_scale_and_unit():
    text = "On April 3rd, 2022 at 5 pm, Pier 2 put 5 in a box of 5\u201310 kg for US$1.2bn, 3 per cent more."
    values = find_values(text)
    assert [one.text for one in values] == [
        "April 3rd, 2022",
        "5 pm",
        "2",
        "5",
        "5\u201310 kg",
        "US$1.2bn",
        "3 per cent",
    ]
    assert all(text[one.start : one.end] == one.text for one in values)


@pytest.mark.parametrize("unit", UNITS.split("|"))
def test_each_unit_is_read_and_converts_or_differs(unit):
    assert [one.text for one in find_values(f"7 {unit}")] == [f"7 {unit}"]
    assert missing_values(f"7 {unit}", "7 volts")


def test_no_text_raises_an_error():
    rng = random.Random(0)
    for _ in range(1500):
        claim, evidence = ("".join(rng.choice(PIECES) + rng.choice(("", " ", " ")) for _ in range(8)) for _ in range(2))
        assert not missing_values(claim, claim)
        assert restated(claim, claim) == claim
        restated(claim, evidence)
        for value in missing_values(claim, evidence):
            rival(value, claim, evidence)


@pytest.mark.parametrize("piece", ["7", "7.", "a7"])
def test_a_very_long_run_of_digits_is_a_name(piece):
    text = piece * 100_000 + "7"
    assert missing_values(text, text) == []
    assert missing_values(text, text + "7")


def test_pint_is_not_imported_until_two_units_differ():
    program = (
        "import sys, nkt_hf.values as v; v.missing_values('5 kg for $3', '6 kg for €3'); print('pint' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"
