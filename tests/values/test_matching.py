import random

import pytest

from nkt_hf.values import missing_values, restated, rival

# A claim's value, evidence that bears it out, and evidence that does not.
CASES = [
    ("$1.284 billion", "$1,284 million", "$1,284 billion"),
    ("$1.2bn", "1,200 million dollars", "$1.2m"),
    ("5k users", "5,000 users", "5 users"),
    ("3.4M", "3,400,000", "340,000"),
    ("5m visitors", "five million visitors", "five thousand visitors"),
    ("a quarter of a million", "250,000", "25,000"),
    ("half a million", "500,000", "one million"),
    ("a million", "1,000,000", "1,000"),
    ("two dozen eggs", "24 eggs", "12 eggs"),
    ("half of them", "50% of them", "30% of them"),
    ("two thirds of them", "67% of them", "33% of them"),
    ("a third of them", "1/3 of them", "1/4 of them"),
    ("1½ cups", "1.5 cups", "12 cups"),
    ("two and a half years", "30 months", "two years"),
    ("half an hour", "30 minutes", "an hour"),
    ("an hour and a half", "90 minutes", "60 minutes"),
    ("twenty-five", "25", "twenty or five"),
    ("two hundred and five", "205", "200"),
    ("three thousand four hundred", "3,400", "3,000"),
    ("the third", "the 3rd", "the 4th"),
    ("the 2nd", "the second", "the first"),
    ("1,200.50", "1200.5", "1,200.05"),
    ("1 000 000", "1,000,000", "1,000"),
    ("€12.50", "12,50 €", "1,250 €"),
    ("100,000 cells", "10⁵ cells", "105 cells"),
    ("3 × 10^8", "3e8", "3e7"),
    ("196", "14^2", "14^3"),
    ("14^2", "14^2", "2^14"),
    ("14^2", "14²", "14 or 2"),
    ("14", "14²", "14^2"),
    ("10⁸", "10^8", "10⁵"),
    ("10 GB", "10 gb", "10 Gb"),
    ("10 Gb", "10 gigabits", "10 gigabytes"),
    ("100 MB/s", "100 megabytes per second", "100 Mb/s"),
    ("100 Mbps", "100 Mb/s", "100 MBps"),
    ("1 Gbps", "125 MB/s", "1 GB/s"),
    ("The toll is $5.", "The toll is 5, and a map is $9.", "The toll is $9 at gate 5."),
    ("The box weighs 5 kg.", "Box A, net weight: 5. Box A, lid: 2 kg.", "The box weighs 9 kg with 5 lids."),
    ("-5 °C", "minus five degrees Celsius", "5 °C"),
    ("5 °C", "5°C", "\u22125 °C"),
    ("5 percent", "5%", "5 percentage points"),
    ("0.25 percentage points", "25 basis points", "0.25%"),
    ("57%", "a share of 0.57", "0.57%"),
    ("€18", "18 euros", "$18"),
    ("£5", "five pounds", "5 kg"),
    ("USD 40", "$40", "CAD 40"),
    ("$0.50", "50 cents", "$50"),
    ("5-10 kg", "between 5 and 10 kilograms", "5 g to 10 kg"),
    ("$1-2 million", "$1,000,000 to $2,000,000", "$1 to $2"),
    ("1990\u201395", "from 1990 to 1995", "from 1990 to 1996"),
    ("5 pm", "17:00", "05:00"),
    ("9 AM to 5:30 PM", "9:0-17:30", "9:0-17:0"),
    ("9 p.m.", "21:0", "9:0"),
    ("9-5 pm", "09:00 to 17:00", "21:00 to 17:00"),
    ("midnight", "0:0", "12 pm"),
    ("5:30", "5.30pm", "5:45"),
    ("10 am", "2026-03-04T10:00:00Z", "2026-03-10T11:00:00Z"),
    ("2 weeks", "14 days", "2 days"),
    ("18 months", "1.5 years", "18 years"),
    ("12 months", "a year", "a month"),
    ("a 30-day trial", "thirty days", "30 weeks"),
    ("25 °C", "77 °F", "25 °F"),
    ("0 °C", "32 °F", "0 °F"),
    ("1 g", "1,000 mg", "1 mg"),
    ("5 miles", "8.05 km", "5 km"),
    ("100 km/h", "62 miles per hour", "100 mph"),
    ("2 hectares", "20,000 m²", "20,000 m"),
    ("2 GB", "2,000 MB", "2 MB"),
    ("174 metres", "Length (m): 174.", "Length (ft): 174."),
    ("$12 million", "Revenue ($ million): 12.", "Revenue ($ thousand): 12."),
    ("€12,000", "Cost (EUR '000): 12.", "Cost (EUR): 12."),
    ("3 kg", "weight_g: 3000", "weight_g: 3"),
    ("174 metres", "Length: 174.", "Length: 175."),
    ("April 3", "2026-04-03", "2026-03-04"),
    ("3 April 2022", "03-Apr-2022", "3 April 2021, and again in 2022"),
    ("April 3rd, 2022", "In 2022 it opened, on 3 April.", "It opened on 3 April."),
    ("April 2022", "2022-04-03T09:15:00", "2022"),
    ("the 3rd of April", "Apr. 3", "April 2022"),
    ("April 3-5, 2022", "from 3 to 5 April 2022", "from 3 to 6 April 2022"),
    ("in March", "on 2026-03-04", "on 2026-04-03"),
    ("Q2 2022", "May 2022", "July 2022"),
    ("the second quarter of 2022", "2022 Q2", "Q3 2022"),
    ("the 1990s", "1994", "2004"),
    ("the 19th century", "the 1850s", "1950"),
    ("25 April 2026", "25/04/2026", "25/05/2026"),
    ("3 April 2026", "2026/04/03", "03/04/2026"),
    ("March 4, 2026", "4 March 2026", "03/04/2026"),
    ("03/04/2026", "3/4/2026", "04/03/2026"),
    ("2026", "03/04/2026", "03/04/2025"),
    ("49%", "48.7%", "48.2%"),
    ("$1.3 billion", "$1,284 million", "$1,240 million"),
    ("12,000 people", "12,040 people", "12,900 people"),
    ("1 million", "1.02 million", "1.4 million"),
    ("about 500 people", "530 people", "600 people"),
    ("30 days", "30 days", "31 days"),
    ("in 2000", "in 2000", "in 2001"),
    ("around 1990", "1990", "1985"),
    ("1500 people", "1,500 people", "150 people"),
    ("more than 500 guests", "512 guests", "480 guests"),
    ("more than 500 guests", "900 guests", "In 2019, 480 guests came to a hall with 900 seats."),
    ("fewer than 20 guests", "12 guests", "21 guests"),
    ("more than 1500 guests", "1987 guests", "In 1987, 12 guests"),
    ("orders over $40", "orders over $40", "orders over $50"),
    ("nearly 500", "490", "512"),
    ("up to 500", "480", "520"),
    ("within 90 days", "within three months", "within 30 days"),
    ("between 5 and 10 kg", "5-10 kg", "7 kg"),
    ("before 2020", "in 2018", "in 2021"),
    ("due by 30 June", "The deadline is June 30.", "The deadline is June 15."),
    ("by the end of March", "2026-03-31", "2026-04-03"),
    ("before 3 April 2026", "by 2026-04-03", "The deadline is 2026-03-04."),
    ("4 March 2026", "04MAR2026", "03APR2026"),
    ("7:30 in the evening", "19:30", "07:30"),
    ("three decades", "30 years", "3 years"),
    ("2 billions", "2,000,000,000", "2"),
    ("a 90's film", "1993", "1989"),
    ("about 29 minutes", "29.4 minutes", "30 minutes"),
    ("after 1990", "in 1994", "in 1989"),
    ("rose by 5%", "rose 5%", "rose 4%"),
    ("after 5 days", "five days later", "six days later"),
    ("Pier 2", "Pier 2", "Pier 7"),
    ("COVID-19", "Covid-19", "COVID-20"),
    ("v3.2.1", "version 3.2.1", "v3.2.10"),
    ("Python 3.10", "Python 3.10", "Python 3.1"),
    ("the A380", "an A380-800", "380 A350s"),
    ("the 120bpm track", "120 bpm", "130 bpm"),
    ("order 48210", "order 48210", "order 48212"),
    ("Pier 2 has 2 cranes", "Pier 2, Cranes: 2.", "Pier 2, Cranes: 5."),
    ("Pier 2", "Pier 1 and 2", "Pier 7, Cranes: 2."),
    ("2 hours 30 minutes", "150 minutes", "2 hours 10 minutes"),
    ("180 cm", "5 ft 11 in", "5 ft 1 in"),
    ("one in five", "20%", "one in four"),
    ("41 out of 100", "41 of the 100", "42 out of 100"),
    ("2:03:59", "2:03:59", "2:03:12"),
    ("60\u201375 °F", "60°F-75°F", "60°C-75°C"),
    ("between 5% and 10%", "5-10%", "7%-12%"),
    ("500 or more guests", "500+ guests", "640 guests"),
    ("aged 20 or older", "at least 20", "at least 21"),
    ("at least 8 letters", "The minimum is 8 letters.", "The minimum is 12 letters."),
    ("exactly 49%", "49.0%", "48.7%"),
    ("$500", "$500.00", "$495"),
    ("5,000 died", "5k died", "In thousands of cases, 5 died."),
    ("$12 million", "Sales ($m), 2020: $12.", "Sales ($k), 2020: $12."),
    ("the fifteenth century", "in 1455", "in 1555"),
    ("the fourth of July", "July 4", "July 14"),
    ("in 2023", "FY2023", "FY2022"),
    ("the 2010-11 season", "from 2010 to 2011", "November 2010"),
    ("2022", "٢٠٢٢", "٢٠٢٣"),
    ("CO2", "CO₂", "CO"),
    ("the F-16", "the F16", "the B-16"),
]


@pytest.mark.parametrize(("claim", "right", "wrong"), CASES)
def test_values_are_compared_as_values(claim, right, wrong):
    assert missing_values(claim, right) == []
    assert missing_values(claim, wrong)


@pytest.mark.parametrize(
    ("claim", "evidence", "expected"),
    [
        ("Returns take 90 days.", "Delivery takes 5 days and costs $90. Returns take 30 days.", "30 days"),
        ("The fee is $5.", "Since 2019 the fee is $7 for 5 kg.", "$7"),
        ("It costs $18.", "It costs €18.", "€18"),
        ("It was 25 °F.", "It was 25 °C.", "25 °C"),
        ("Rates rose 5%.", "Rates rose 5 percentage points.", "5 percentage points"),
        ("It opened on April 3.", "It opened on 2026-03-04 with 3 staff.", "2026-03-04"),
        ("It opened on April 3.", "It opened on 03/04/2026.", "03/04/2026"),
        ("It closes at 6 pm.", "It opens at 9:00 and closes at 17:30.", "17:30"),
        ("More than 500 guests came.", "In 2019, 480 paying guests came to 12 events.", "480 paying guests"),
        ("Pier 2 is 200 m long.", "Pier 2, Length (m): 174. Pier 2, Cranes: 5.", "174 (m)"),
        ("Revenue was $15 million.", "Pier 2, Revenue ($ million): 12.", "12 ($ million)"),
        ("It needs v3.2.1.", "It needs v3.2.0 and 4 GB.", "v3.2.0"),
        ("It weighs 5 kg and 20 kg when full.", "It weighs 20 kg when full.", None),
        ("It has 40 rooms.", "It was built in 1950 and is 12 km away.", None),
        ("It has 40 rooms.", "Bus 12 stops there.", None),
        ("The dam has 5 gates.", "The dam is 112 metres high.", None),
        ("The dam is 5 metres high.", "The dam has 112 gates.", None),
        ("The price is $5.", "Item Kettle, price: 9.", "9"),
        ("The cafe is on level 2.", "The cafe is on level 3.", "level 3"),
        ("The cafe is on level 2.", "The cafe has 3.", None),
        ("The cafe has 2 tills.", "The cafe is on level 3.", None),
    ],
)
def test_the_rival_is_what_the_evidence_has_in_the_wrong_values_place(claim, evidence, expected):
    (value,) = missing_values(claim, evidence)
    found = rival(value, claim, evidence)
    assert (found and found.text) == expected


# Where a figure may stand in a claim, and the figures to draw. None is a rounding of another.
COUNTS = [number for number in range(2, 1000) if number % 10]
FORMS = {
    **dict.fromkeys(["{} crates", "${}", "{} kg", "{}%", "{} °C", "Dock {}", "X{}", "4.{}5 km", "{},250"], COUNTS),
    **dict.fromkeys(["by {} days", "after {} weeks", "within {} hours", "at least {} men", "${} million"], COUNTS),
    **dict.fromkeys(["on {} April", "by April {}, 2019", "on 2019-04-{}", "at 14:{}"], range(11, 29)),
    **dict.fromkeys(["in {}", "by {}", "since March {}"], range(1900, 2019)),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_figure_that_the_evidence_lacks_is_always_missing(form):
    rng = random.Random(0)
    for _ in range(50):
        true, other, false = (form.format(number) for number in rng.sample(FORMS[form], 3))
        evidence = f"In 2019 the port logged {other}, and the yard logged {true}."
        assert not missing_values(f"The yard logged {true}, in 2019.", evidence)
        claim = f"The yard logged {false}, in 2019."
        (value,) = missing_values(claim, evidence)
        assert value.text in false
        assert rival(value, claim, evidence).text in true
        assert restated(claim, evidence) == evidence
