"""Find numbers, in digits or in words, each with its scale and its unit."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from text_to_num import alpha2digit

from nkt_hf.values.units import CURRENCY, PERCENT, UNIT, converted, unit_names
from nkt_hf.values.value import Amount, Figure, Period, Value, year_figure

_SCALES = {"dozen": 12, "hundred": 100, "lakh": 10**5, "crore": 10**7, "trillion": 10**12, "tn": 10**12}
_SCALES |= dict.fromkeys(("thousand", "k", "000"), 10**3)
_SCALES |= dict.fromkeys(("million", "m", "mn", "mln"), 10**6)
_SCALES |= dict.fromkeys(("billion", "b", "bn"), 10**9)
_SCALE = r"(?i:dozen|hundred|thousand|lakh|crore|[mb]illion|trillion|ml?n|bn|tn)"
_ONES = "one|two|three|four|five|six|seven|eight|nine"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_TEENS = "(?:thir|four|fif|six|seven|eigh|nine)teen"
_SMALL = rf"(?:(?:{_TENS})(?:[\s-](?:{_ONES}))?|{_TEENS}|ten|eleven|twelve|{_ONES})\b"
_HUNDREDS = rf"(?:(?:{_SMALL}|a)\shundred(?:\s(?:and\s)?{_SMALL}(?!\shundred))?|{_SMALL})"
_WORDS = rf"(?:(?:{_HUNDREDS}|a)\s(?:million\s|thousand\s(?:and\s(?!\w+\sthousand))?)){{0,2}}{_HUNDREDS}|zero"
_NTH = "third|fourth|fifth|sixth|seventh|eighth|ninth"
ORDINAL = (
    rf"(?:(?:{_TENS})-(?:first|second|{_NTH})|first|second|{_NTH}|tenth|eleventh|twelfth|{_TEENS}th"
    rf"|{_TENS.replace('ty', 'tieth')})"
)
_DIGITS = r"\d{1,3}(?:(?:,\d{2,3}){0,5},\d{3}|(?:[\u00a0\u202f\u2009]\d{3}){1,5}|(?:\ \d{3}){0,4}\ 000)(?!\d)|\d{1,15}"
_SUPERSCRIPT = "⁻?[⁰¹²³⁴-⁹]{1,2}"
_BEFORE_UNIT = rf"(?=\s(?:{_SCALE}|(?-i:{UNIT})))"
_IN_DIGITS = rf"""
    (?:(?P<whole>\d{{1,9}})(?:[\s-]|(?=\D)))?
    (?P<fraction> [¼½¾⅐-⅞] | (?<!/)[1-9]/(?:[2-9]|1[06])(?![\d/]) )  # 1½, 3/4
  | (?P<decimal_comma> \d{{1,3}}(?:\.\d{{3}}){{0,4}},\d\d? ) (?!,?\d)  # 1.250,50
  | (?P<base>[1-9]\d?(?:\.\d\d?)?) (?P<exponent> \^[-+]?\d\d? | {_SUPERSCRIPT} )  # 14^2, 10⁸
  | (?P<digits> (?:{_DIGITS})(?:\.\d{{1,20}})? | (?<![^\s($])\.\d{{1,20}} )  # 1,250.50
    (?: (?: [eE] | \s?[×x]\s?10\^? ) (?P<power> (?<=[eE^])[-+]?\d\d? | {_SUPERSCRIPT} ) )?  # 3e8, 3 × 10^8
    (?P<nth>st|nd|rd|th)?
"""
_IN_WORDS = rf"""
    (?: (?P<parts>{_SMALL}|an?) [\s-] (?P<part>half|quarter|tenth|{_NTH})
        # "A third of them" is a fraction, and "a third time" is not.
        (?: s | (?<=half) | (?<=one.third) | (?![\s-]\w) | (?=\s(?:of|to|and|or|more|less|are|were|said)\b) )
      | (?<!first\s)(?<!second\s)(?<!latter\s)(?<!the\s) (?P<half>half) )
    (?P<of>(?=\s(?:of|the)\b))? (?:\s(?:of\s)?an?{_BEFORE_UNIT})?  # half of them, a quarter of an hour
  | (?P<ordinal>{ORDINAL})
  | (?P<words> (?:{_WORDS}) (?:\spoint(?:\s(?:zero|{_ONES})){{1,4}})? )
  | (?P<two>both|twice|couple|pair)
  | (?P<article>an?){_BEFORE_UNIT}  # a million, an hour
"""
_NUMBER = re.compile(
    rf"""(?<![A-Za-z\d])(?<!\d[.,])
    (?: (?<![A-Z]-) | (?<=[\d°]\w-) | (?<=\d\w\w-) | (?<=\d\s\w\w-) )  # Not in "F-16", but in "5MB-10MB".
    (?P<sign> (?<![^\s(:=\[])-(?<!\d\s-) | (?i:minus|negative)\s )?
    (?: (?P<currency>{CURRENCY})(?<![a-z]{{3}}) \s? (?P<late_sign>-)? )?
    (?: {_IN_DIGITS} | (?i:{_IN_WORDS}) )
    (?P<and_half>[\s-]and[\s-]a[\s-]half)?
    (?: [\s-]?(?P<scale>{_SCALE})s?\b | (?<=\d)(?P<letter> [kKMB] | (?(currency)\s?[mbMB]|(?!)) )\b )?
    (?: (?(nth)(?!)) (?(ordinal)(?!))  # An ordinal has no unit, and an amount of money has no other.
        (?:\s|-|(?<![a-z])) (?P<unit>(?(currency)(?:{CURRENCY})|{UNIT})) (?P<late_half>\sand\sa\shalf)?
      | (?<=\d)(?:[a-z]{{2,4}}|x)  # An unknown unit, as in "120bpm".
    )?
    (?![A-Za-z\d]|(?<=\d)\.\d)""",
    re.VERBOSE,
)
_BETWEEN_ENDS = re.compile(r"\s?-\s?|[\s-](?:to|and|or)[\s-]")
# The unit in a column's name: "Length (m): ", "Revenue in $ million: " or "weight_kg: ".
_COLUMN = re.compile(
    r"(?:(?!(?<=\w)\(s\))[(\[]([^()\[\]]{1,24})[)\]][^:.(]{0,20}|(?:_|,\s|\sin\s|\s(?=%))(?!min\b)([^_,:.(]{1,16})):\s$"
)
_COLUMN_UNIT = re.compile(
    rf"(?:in\s)?(?P<currency>{CURRENCY})?[\s,]*(?:in\s)?'?(?:(?P<scale>{_SCALE}|000|(?(currency)[kmbKMB]|(?!)))s?)?"
    rf"\s?(?:of\s)?(?P<unit>{UNIT})?(?:(?:/|\sper\s)\w+)?"
)
# The named groups that took part in a match.
Parts = dict[str, str]


def from_words(words: str) -> Decimal:
    """Return the number that English words spell: 21 for "twenty-one" and for "twenty-first"."""
    digits = alpha2digit(re.sub(r"^an?\b", "one", words.lower()), "en", threshold=0)
    number = re.search(r"\d+(\.\d+)?", digits)
    return Decimal(number[0] if number else 0)


def parts_of(match: re.Match[str] | None) -> Parts:
    return {name: part for name, part in match.groupdict().items() if part is not None} if match else {}


def _fraction(parts: Parts) -> Decimal | None:
    if "fraction" in parts:
        above, below = re.findall(r"\d+", unicodedata.normalize("NFKC", parts["fraction"]))
        return Decimal(above) / Decimal(below)
    if "part" in parts:
        whole = {"half": 2, "quarter": 4}.get(parts["part"].lower()) or from_words(parts["part"])
        return from_words(parts["parts"]) / whole
    return Decimal("0.5") if "half" in parts else None


def _exponent(written: str) -> int:
    return int(unicodedata.normalize("NFKC", written).replace("\u2212", "-").removeprefix("^"))


def _number(parts: Parts) -> tuple[Decimal, Decimal]:
    """Return the number without its sign and its scale, and the place of its last digit."""
    if fraction := _fraction(parts):
        return int(parts.get("whole", 0)) + fraction, Decimal("0.1")
    if "decimal_comma" in parts:
        number = Decimal(parts["decimal_comma"].replace(".", "").replace(",", "."))
    elif "digits" in parts:
        number = Decimal(re.sub(r"[,\s]", "", parts["digits"]))
    elif "base" in parts:
        number = (Decimal(parts["base"]) ** _exponent(parts["exponent"])).normalize()
    else:
        number = Decimal(2) if "two" in parts else from_words(parts.get("words") or parts.get("ordinal") or "one")
    if "power" in parts:
        number = number.scaleb(_exponent(parts["power"]))
    if "and_half" in parts or "late_half" in parts:
        number += Decimal("0.5")
    return number, Decimal(10) ** int(number.as_tuple().exponent)


def _figure(parts: Parts) -> Figure:
    number, step = _number(parts)
    number *= -1 if "sign" in parts or "late_sign" in parts else 1
    scale = _SCALES.get((parts.get("scale") or parts.get("letter", "")).lower(), 1)
    unit = parts.get("unit") or parts.get("currency", "")
    amounts = tuple(Amount(float(number * scale), name, float(step * scale)) for name in unit_names(unit))
    if parts.keys() == {"digits"} and re.fullmatch(r"\d{4,}", parts["digits"]):  # A year or an identifier.
        return year_figure(int(number)) if 1000 <= number < 2100 else (Amount(float(number)),)
    if _fraction(parts) and number < 1 and scale == 1 and not unit:
        return Amount(float(100 * number), PERCENT, 10), *amounts
    if parts.get("exponent", "^")[0] != "^" and parts["base"] != "10":  # The superscript may be a footnote's mark.
        return amounts + _figure(parts | {"exponent": "^1"})
    return amounts


def _range(first: Parts, between: str, last: Parts, is_interval: bool) -> tuple[Figure, ...] | None:
    """Give both ends of "$1-2 million" or "5 to 10 kg" what is written only once."""
    if not _BETWEEN_ENDS.fullmatch(between) or first.keys() & {"nth", "ordinal"}:
        return None
    if first.keys() & {"unit", "scale", "letter"}:
        return (_figure(first), _figure(last)) if is_interval and first.get("unit") == last.get("unit") else None
    low, high = _number(first)[0], _number(last)[0]
    if isinstance(_figure(first)[0], Period) and (low > high or "currency" in last):
        return None  # "in 2019 to 300 km"
    is_same_scale = low < 10 * high  # Not so in "$500 to $2 million".
    shared = ("unit", "scale", "letter") if is_same_scale else ("unit",)
    currency = {name: part for name, part in first.items() if name == "currency"}
    return _figure(first | {name: last[name] for name in shared if name in last}), _figure(currency | last)


def _compound(first: Parts, between: str, last: Parts) -> tuple[Figure, ...] | None:
    """Read "2 hours 30 minutes" and "one in five" as a whole first, and else as their two parts."""
    large, small = _figure(first)[0], _figure(last)[0]
    if not (isinstance(large, Amount) and isinstance(small, Amount)):
        return None
    if between in (" in ", " out of ") and 0 < large.number < small.number and not (large.unit or small.unit):
        is_round = large.number == 1 or small.number in (3, 4, 5, 10)  # "7 out of 9" is an exact count.
        whole = Amount(100 * large.number / small.number, PERCENT, 10 if is_round else 0)
    elif between in (" ", ", ", " and ") and large.unit:
        unit = small.unit or ("inch" if large.unit in ("ft", "foot", "feet") and between == " " else "")
        factor = round(converted(1, large.unit, unit) or 0, 6)
        if factor not in (12, 16, 60) or small.number >= factor:
            return None
        whole = Amount(large.number * factor + small.number, unit, small.step)
    else:
        return None
    return (whole, large), (whole, small)


def _is_certain(parts: Parts) -> bool:
    """Say whether the words are surely a figure. "One", "second", "half" and "a year" often are not."""
    if "two" in parts:
        return False
    if parts.keys() & {"scale", "late_half", "and_half", "of"}:
        return True
    word = next((parts[name].lower() for name in ("words", "ordinal", "part", "half") if name in parts), "")
    return "unit" in parts if word in ("one", "half") else "article" not in parts and word not in ("first", "second")


def _column_parts(text: str, start: int, cell: Parts) -> Parts:
    """Return the currency, scale and unit that a cell takes from its column's name."""
    if cell.keys() & {"unit", "scale", "letter"} or not text.endswith(": ", 0, start):
        return {}
    column = _COLUMN.search(text, max(0, start - 48), start)
    written = column[1] or column[2] if column else ""
    parts = parts_of(_COLUMN_UNIT.fullmatch(re.sub("usd|eur|gbp", lambda code: code[0].upper(), written)))
    return {name: part for name, part in parts.items() if name not in cell}


def find_numbers(text: str) -> Iterator[Value]:
    """Yield the numbers, ranges and compounds of a text, in order."""
    matches = _NUMBER.finditer(text)
    match = next(matches, None)
    while match:
        following, (start, end), parts = next(matches, None), match.span(), parts_of(match)
        column, figures = _column_parts(text, start, parts), None
        if following and following.start() - end < 10 and _is_certain(last := parts_of(following)):
            between = text[end : following.start()]
            is_interval = between == "-" or text.endswith(("between ", "Between "), 0, start)
            figures = _range(parts, between, column | last, is_interval) or _compound(parts, between, last)
            if figures:
                end, parts, following = following.end(), last, next(matches, None)
        yield Value(
            start,
            end,
            text[start:end],
            figures or (_figure(column | parts),),
            column_unit=" ".join(column.values()),
            is_ordinal="nth" in parts or "ordinal" in parts,
            is_certain=_is_certain(parts),
        )
        match = following
