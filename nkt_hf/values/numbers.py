"""Find numbers, in digits or in words, each with its scale and its unit."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from text_to_num import alpha2digit

from nkt_hf.values.dates import year_figure
from nkt_hf.values.units import CURRENCY, PERCENT, UNIT, unit_names
from nkt_hf.values.value import Amount, Figure, Reading, Value

_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7, "billion": 1e9}
_SCALES |= {"trillion": 1e12, "k": 1e3, "m": 1e6, "mn": 1e6, "mln": 1e6, "b": 1e9, "bn": 1e9, "tn": 1e12, "000": 1e3}
_SCALE = r"(?i:dozen|hundred|thousand|lakh|crore|[mb]illion|trillion|ml?n|bn|tn)"
_ONES = "one|two|three|four|five|six|seven|eight|nine"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_SMALL = rf"(?:(?:{_TENS})(?:[\s-](?:{_ONES}))?|(?:thir|four|fif|six|seven|eigh|nine)teen|ten|eleven|twelve|{_ONES})\b"
_HUNDREDS = rf"(?:(?:{_SMALL}|a)\shundred(?:\s(?:and\s)?{_SMALL}(?!\shundred))?|{_SMALL})"
_WORDS = rf"(?:(?:{_HUNDREDS}|a)\s(?:thousand|million)\s(?:and\s)?(?={_HUNDREDS}(?!\s[mb]illion)))*{_HUNDREDS}|zero"
_NTH = "third|fourth|fifth|sixth|seventh|eighth|ninth|tenth"
_ORDINAL = rf"(?:(?:{_TENS})[\s-])?(?:first|second|{_NTH})|eleventh|twelfth|[a-z]{{3,5}}teenth|[a-z]{{3,6}}tieth"
_DIGITS = r"\d{1,3}(?:(?:,\d{2,3}){0,5},\d{3}|(?:[\u00a0\u202f\u2009]\d{3}){1,5}|(?:\s\d{3}){0,4}\s000)(?!\d)|\d{1,15}"
_NUMBER = re.compile(
    r"(?<![A-Za-z\d])(?<!\d[.,])(?<![A-Z]-)"
    r"(?P<sign>(?<![^\s(:=\[])[-\u2212\u2013](?<!\d\s.)|(?i:minus|negative)\s)?"
    rf"(?:(?P<currency>{CURRENCY})(?<![a-z]{{3}})\s?(?P<late_sign>[-\u2212])?)?"
    rf"(?:(?:(?P<whole>\d{{1,9}})(?:[\s-]|(?=\D)))?(?P<fraction>[¼½¾⅐-⅞]|(?<!/)[1-9][/\u2044](?:[2-9]|1[06])(?![\d/]))"
    r"|(?P<comma>\d{1,3}(?:\.\d{3}){0,4},\d\d?)(?![\d,])"
    rf"|(?P<digits>(?:{_DIGITS})(?:\.\d{{1,15}})?|(?<![^\s($])\.\d{{1,15}})"
    r"(?:(?:[eE]|\s?[×x]\s?10\^?|(?P<ten>(?<=\b10))\^?)(?P<power>(?<=[eE^])[-+]?\d\d?|⁻?[⁰¹²³⁴-⁹]{1,2}))?"
    r"(?P<nth>st|nd|rd|th)?"
    rf"|(?i:(?:(?P<parts>{_SMALL}|an?)[\s-](?P<part>half|quarter|{_NTH})s?(?:(?<=s)|(?<=half)|(?<=-\w{{5}})|(?!\s\w)"
    r"|(?=\s(?:of|to|and|or|more|less|are|were|said)\b))|(?P<half>(?<!first\s)(?<!second\s)(?<!the\s)half)(?P<of>(?=\s(?:of|the)\b))?)(?:\s(?:of\s)?an?\b)?"
    rf"|(?P<ordinal>{_ORDINAL})|(?P<words>(?:{_WORDS})(?:\spoint(?:\s(?:zero|{_ONES})){{1,4}})?)|(?P<article>an?)(?=\s)))"
    r"(?P<and_half>[\s-]and[\s-]a[\s-]half)?"
    rf"(?:[\s-]?(?P<scale>{_SCALE})\b|(?<=\d)(?P<letter>[kKMB]|(?(currency)\s?[mbMB]|(?!)))\b)?"
    rf"(?P<plus>\+(?!\d))?(?:(?:\s|-|(?<![a-z]))(?P<unit>{UNIT})(?P<late_half>\sand\sa\shalf)?)?(?![A-Za-z\d]|\.\d)"
)
_BETWEEN_ENDS = re.compile(r"\s?[-\u2013\u2014]\s?|[\s-](?:to|and|or)[\s-]")
# The unit in a column's name: "Length (m): ", "Revenue in $ million: " or "weight_kg: ".
_COLUMN = re.compile(r"(?:[(\[]([^()\[\]]{1,24})[)\]]|(?:_|,\s|\sin\s)(?!min\b)([^_,:.]{1,16}))[\"']?:\s[\"']?$")
_COLUMN_UNIT = re.compile(
    rf"(?:in\s)?(?P<currency>(?i:{CURRENCY}))?[\s,]*(?:(?:in\s)?'?(?P<scale>{_SCALE}|000|(?(currency)[kmbKMB]|(?!)))s?)?"
    rf"\s?(?:of\s)?(?P<unit>{UNIT})?"
)
_FALL = re.compile(r"\b(?:fell|fall|drop|declin|decreas|down|los[st]|below|deficit|shr[aiu]nk|reduc|lower)", re.I)
Parts = dict[str, str]


def _from_words(words: str) -> Decimal | None:
    digits = alpha2digit(re.sub(r"^an?\b", "one", words.casefold()), "en", threshold=0).rstrip("stndrh")
    return Decimal(digits) if re.fullmatch(r"\d+(\.\d+)?", digits) else None


def _share(parts: Parts) -> float | None:
    """Return the fraction that is written, if there is one."""
    if "fraction" in parts:
        above, below = re.split("[/\u2044]", unicodedata.normalize("NFKC", parts["fraction"]))
        return int(above) / int(below)
    if "part" in parts:
        whole = {"half": 2, "quarter": 4}.get(parts["part"].lower()) or _from_words(parts["part"]) or 1
        return float(_from_words(parts["parts"]) or 1) / float(whole)
    return 0.5 if "half" in parts else None


def _number(parts: Parts) -> tuple[float, float]:
    """Return the number before any scale word, and the place of its last digit."""
    if (share := _share(parts)) is not None:
        return int(parts.get("whole", 0)) + share, 0.1
    if "digits" in parts or "comma" in parts:
        digits = parts.get("digits") or parts["comma"].replace(".", "").replace(",", ".")
        number = Decimal(re.sub(r"[,\s]", "", digits))
    else:
        number = _from_words(parts.get("words") or parts.get("ordinal") or "one") or Decimal(0)
    if "power" in parts:
        exponent = int(unicodedata.normalize("NFKC", parts["power"]).replace("\u2212", "-"))
        number = (Decimal(1) if "ten" in parts else number).scaleb(exponent)
    if "and_half" in parts or "late_half" in parts:
        number += Decimal("0.5")
    return float(number), 10.0 ** int(number.as_tuple().exponent)


def _figure(parts: Parts) -> Figure:
    number, step = _number(parts)
    number *= -1 if "sign" in parts or "late_sign" in parts else 1
    scale = _SCALES.get((parts.get("scale") or parts.get("letter", "")).lower(), 1)
    unit = parts.get("currency") or parts.get("unit")
    readings: list[Reading] = [Amount(number * scale, name, step * scale) for name in unit_names(unit or "")]
    if unit == "m" and scale == 1:
        readings.append(Amount(number * 1e6, "", step * 1e6))
    if unit or scale != 1:
        return tuple(readings)
    if _share(parts) is not None and number < 1:
        return Amount(100 * number, PERCENT, 10), *readings
    if parts.keys() == {"digits"} and re.fullmatch(r"1\d{3}|20\d\d", parts["digits"]):
        return year_figure(int(number))
    return tuple(readings)


def _column_parts(text: str, start: int) -> Parts:
    """Return the currency, scale and unit that a cell takes from its column's name."""
    column = _COLUMN.search(text, max(0, start - 32), start) if ":" in text[max(0, start - 3) : start] else None
    match = column and _COLUMN_UNIT.fullmatch(column[1] or column[2])
    parts = _parts(match) if match else {}
    return parts | ({"currency": parts["currency"].upper()} if len(parts.get("currency", "")) == 3 else {})


def _parts(match: re.Match[str]) -> Parts:
    return {name: part for name, part in match.groupdict().items() if part is not None}


def _range(first: Parts, last: Parts, between: str) -> tuple[Parts, Parts] | None:
    """Give both ends of "$1-2 million" or "5 to 10 kg" what is written once. Return None if the two are no range."""
    has_own_ending = first.keys() & {"unit", "scale", "letter", "nth", "ordinal", "article"} or "article" in last
    if has_own_ending or not _BETWEEN_ENDS.fullmatch(between):
        return None
    if len(_figure(first)) > len(_figure({"digits": "1"})) and len(_figure(last)) == 1 and between[1:2].isalpha():
        return None  # "in 2019 and 300 km"
    is_same_scale = abs(_number(first)[0]) < 10 * abs(_number(last)[0])  # Not so in "$500 to $2 million".
    shared = ("unit", "scale", "letter") if is_same_scale else ("unit",)
    currency = {"currency": first["currency"]} if "currency" in first and "unit" not in last else {}
    return first | {name: last[name] for name in shared if name in last}, currency | last


def _is_certain(parts: Parts) -> bool:
    """Say whether the words are surely a figure. "One", "second", "half" and "a year" often are not."""
    if "scale" in parts or "late_half" in parts or "and_half" in parts:
        return True
    if parts.get("words", "").lower() == "one" or "half" in parts:
        return "unit" in parts or "of" in parts
    return "article" not in parts and parts.get("ordinal", "").lower() not in ("first", "second")


def find_numbers(text: str) -> Iterator[Value]:
    """Yield the numbers and ranges of a text, in order."""
    matches = [match for match in _NUMBER.finditer(text) if not match["article"] or match["scale"] or match["unit"]]
    at = 0
    while at < len(matches):
        first, ends = matches[at], None
        if at + 1 < len(matches):
            following = matches[at + 1]
            ends = _range(_parts(first), _parts(following), text[first.end() : following.start()])
        own = ends or (_parts(first),)
        at += len(own)
        start, end = first.start(), matches[at - 1].end()
        figures = tuple(_figure(_column_parts(text, start) | parts) for parts in own)
        if _FALL.search(text[max(0, start - 25) : end + 15]):  # "Fell 5%" is also -5%.
            figures = tuple((*one, *_negated(one)) for one in figures)
        bound = "above" if "plus" in own[-1] else ""
        yield Value(start, end, text[start:end], figures, bound, is_certain=any(map(_is_certain, own)))


def _negated(figure: Figure) -> Figure:
    return tuple(
        replace(one, number=-one.number) for one in figure if isinstance(one, Amount) and "deg" not in one.unit
    )
