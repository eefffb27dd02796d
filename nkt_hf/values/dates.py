"""Find dates and times of day."""

import re
from collections.abc import Iterator

from dateutil.parser import parserinfo

from nkt_hf.values.value import YEAR, Amount, Figure, Period, Time, Value

_CALENDAR = parserinfo()
_QUARTERS = ("first", "second", "third", "fourth")
_MONTHS = "|".join(name for names in _CALENDAR.MONTHS for name in reversed(names))
_MONTH = rf"(?P<month>(?!(?-i:ma[yr]))(?:{_MONTHS}))(?![a-z])"  # "may" and "march" need a capital.
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?!\d)"
_TH = r"(?:st|nd|rd|th)?"
_TO = r"\s?(?:[-\u2013\u2014]|to|and)\s?"
_DAYS = rf"(?P<day>{_DAY}){_TH}(?:{_TO}(?P<last_day>{_DAY}){_TH})?"
_YEAR = r"(?P<year>[12]\d{3})"
_AND_YEAR = rf"(?:\.?(?:\s?,\s?|[\s-]|\sof\s){_YEAR})"
# Where two forms overlap, the earlier one in this list is taken.
_DATES = (
    rf"{_YEAR}[-/.](?P<month>1[0-2]|0?[1-9])[-/.](?P<day>{_DAY})",
    rf"(?P<one>{_DAY})(?P<mark>[-/.])(?P<other>{_DAY})(?P=mark)(?P<year>[12]\d{{3}}|(?<=/)\d\d)",
    rf"(?P<day>{_DAY})[-/]{_MONTH}[-/](?P<year>[12]\d{{3}}|\d\d)",
    rf"{_DAYS}(?:\sof)?[\s-]?{_MONTH}{_AND_YEAR}",
    rf"{_MONTH}\.?\s(?:the\s)?{_DAYS}(?!\s(?:{_MONTHS})\b){_AND_YEAR}?",
    rf"{_DAYS}(?:\sof)?[\s-]?{_MONTH}",
    rf"{_MONTH}{_AND_YEAR}",
    r"(?P<year>(?:19|20)\d\d)-(?!(?<=0\d-)0|(?<=10-)11|(?<=11-)12)(?P<month>0[1-9]|1[0-2])",  # Not the season 2010-11.
    r"(?P<year>1[5-9]\d\d|20\d\d)\s?[-\u2013/]\s?(?P<last_year>\d\d)(?!-\d)",
    r"(?P<month>0[1-9]|1[0-2])/(?P<year>(?:19|20)\d\d)",
    rf"{_YEAR}[\s-]?Q(?P<quarter>[1-4])",
    rf"Q(?P<quarter>[1-4]){_AND_YEAR}?",
    rf"(?P<quarter>{'|'.join(_QUARTERS)}|[1-4]{_TH})[\s-]quarter{_AND_YEAR}?",
    r"(?P<decade>[12]\d\d0|(?:(?<=['\u2019])|(?<=the\s))\d0)['\u2019]?s",
    r"(?P<century>[12]?\d)(?:st|nd|rd|th)[\s-]century",
    rf"(?=(?-i:[A-Z])[a-z]{{3}}|(?<=[a-z]\s)May)(?<!(?-i:[A-Z])[a-z]{{5}}\s){_MONTH}(?!\s(?-i:[A-Z]))",
)
_END = r"(?![\d%]|(?!T\d)[a-z]|[.,:]\d{1,3}\b)"
_FORMS = [re.compile(rf"(?<![a-z\d$])(?<!\d[.,/:]){form}{_END}", re.IGNORECASE) for form in _DATES]
_TIME = re.compile(
    r"(?<![\d.$])(?<!\d[,:])(?<![a-su-z])(?:(?P<word>\b(?:noon|midday|midnight))|(?P<hour>2[0-4]|[01]?\d)"
    r"(?:(?::|\.(?=\d\d\s?[ap]\.?m))(?P<minute>[0-5]\d|0)(?::[0-5]\d(?:\.\d+)?)?Z?)?"
    rf"(?:\s?(?P<half>[ap])(?:m|\.m\.?)|(?={_TO}(?P<next_hour>\d\d?)(?::\d\d)?\s?(?P<next_half>[ap])\.?m\b)"
    r"|(?P<oclock>\so['\u2019]clock)|(?(minute)|(?!))))(?![a-z\d])",
    re.IGNORECASE,
)


def year_figure(year: int) -> Figure:
    """Four digits are a year, or else a count."""
    return Period.of_years(year, year), Amount(year)


def _date_figures(parts: dict[str, str]) -> tuple[Figure, ...]:
    if "century" in parts:
        start = 100 * int(parts["century"]) - 100
        return ((Period.of_years(start, start + 99),),)
    if "decade" in parts:
        start = int(parts["decade"]) + (1900 if len(parts["decade"]) == 2 else 0)
        return ((Period.of_years(start, start + 9),),)
    year = _CALENDAR.convertyear(int(parts["year"])) if "year" in parts else 0
    if "last_year" in parts:
        return year_figure(year), year_figure(year + (int(parts["last_year"]) - year) % 100)
    if "quarter" in parts:
        word = parts["quarter"].casefold()
        month = 3 * (int(word[0]) if word[0].isdecimal() else _QUARTERS.index(word) + 1)
        return ((Period(year * YEAR + (month - 2) * 100 + 1, year * YEAR + month * 100 + 31),),)
    if "one" in parts:
        one, other = int(parts["one"]), int(parts["other"])
        month, day = sorted((one, other))
        if month > 12 or month < day <= 12:  # 03/04/2026 is in March or in April, so only its year is known.
            return ((f"{one}/{other}/{year}", Period.of_years(year, year)),)
        parts = {"month": str(month), "day": str(day)}
    start = year * YEAR + 100 * (_CALENDAR.month(parts["month"].casefold()) or int(parts["month"]))
    days = [start + int(parts[name]) for name in ("day", "last_day") if name in parts]
    return tuple((Period(day, day),) for day in days) or ((Period(start + 1, start + 31),),)


def _time(match: re.Match[str]) -> Time:
    if match["word"]:
        return Time(0 if match["word"].lower() == "midnight" else 12 * 60)
    hour, minute = int(match["hour"]), match["minute"] or "00"
    half = match["half"] or match["next_half"]
    if half and hour <= 12:
        is_other_half = bool(match["next_half"]) and hour % 12 > int(match["next_hour"]) % 12  # The 9 of "9-5 pm".
        hour = hour % 12 + 12 * ((half in "pP") != is_other_half)
    is_24_hour = hour > 12 or match["hour"].startswith("0") or len(minute) == 1
    return Time(hour % 24 * 60 + int(minute), not half and not is_24_hour)


def find_dates(text: str) -> Iterator[Value]:
    """Yield the dates and times of a text. They may overlap, and then the earlier one is the better."""
    for form in _FORMS:
        for match in form.finditer(text):
            parts = {name: part for name, part in match.groupdict().items() if part}
            yield Value(*match.span(), match[0], _date_figures(parts))
    for match in _TIME.finditer(text):
        yield Value(*match.span(), match[0], ((_time(match),),))
