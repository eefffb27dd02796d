"""Find dates and times of day."""

import re
from collections.abc import Iterator

from dateutil.parser import parserinfo

from nkt_hf.values.numbers import ORDINAL, Parts, from_words, parts_of
from nkt_hf.values.units import UNIT
from nkt_hf.values.value import YEAR, Figure, Period, Time, Value, year_figure

_CALENDAR = parserinfo()
_MONTHS = "|".join(name for names in _CALENDAR.MONTHS for name in reversed(names))
_MONTH = rf"(?P<month>(?!(?-i:ma[yr]))(?:{_MONTHS}))(?![a-z])"  # "may" and "march" need a capital.
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?!\d)"
_TH = r"(?:st|nd|rd|th)"
_TO = r"\s?(?:[-\u2014]|to|and)\s?"
_DAYS = rf"(?P<day>{_DAY}){_TH}?(?:{_TO}(?P<last_day>{_DAY}){_TH}?)?(?!\s?(?:[ap]\.?m\b|(?-i:{UNIT})))"
_YEAR = r"(?P<year>[12]\d{3})"
_AND_YEAR = rf"(?:\.?(?:\s?,\s?|[\s-]|\sof\s){_YEAR})"
# Where two forms overlap, the earlier one in this list is taken.
_DATES = (
    rf"{_YEAR}[-/.](?P<month>1[0-2]|0?[1-9])[-/.](?P<day>{_DAY})",  # 2026-04-03
    rf"(?P<one>{_DAY})(?P<mark>[-/.])(?P<other>{_DAY})(?P=mark)(?P<year>[12]\d{{3}}|(?<=/)\d\d)",  # 25/04/2026
    rf"(?P<day>{_DAY})[-/]?{_MONTH}[-/]?(?P<year>[12]\d{{3}}|\d\d)",  # 03-Apr-26
    rf"{_DAYS}(?:\sof)?[\s-]?{_MONTH}{_AND_YEAR}",  # 3 April 2026
    rf"{_MONTH}\.?\s(?:the\s)?{_DAYS}{_AND_YEAR}",  # April 3, 2026
    rf"{_DAYS}(?:\sof)?[\s-]?{_MONTH}",
    rf"{_MONTH}\.?\s(?:the\s)?{_DAYS}",
    rf"(?P<day>{ORDINAL})\sof\s{_MONTH}{_AND_YEAR}?",  # the third of April
    rf"{_MONTH}(?:\sthe)?\s(?P<day>{ORDINAL})(?![\s-][a-z]){_AND_YEAR}?",
    rf"{_MONTH}{_AND_YEAR}",
    rf"{_YEAR}[-/](?P<month_or_year>\d\d)(?!-\d)",  # 2026-04, 1990-95
    r"(?P<month>0[1-9]|1[0-2])/(?P<year>(?:19|20)\d\d)",
    rf"FY\s?{_YEAR}",
    rf"{_YEAR}[\s-]?Q(?P<quarter>[1-4])",
    rf"Q(?P<quarter>[1-4]){_AND_YEAR}?",
    rf"(?P<quarter>first|second|third|fourth|[1-4]{_TH})[\s-]quarter{_AND_YEAR}?",
    r"(?P<decade>[12]\d\d0|(?:(?<=')|(?<=the\s))\d0|\d0(?='))'?s",  # 1990s, the 90s, 90's
    rf"(?P<century>[12]?\d{_TH}|{ORDINAL})[\s-]century",
    rf"(?P<alone>(?=(?-i:[A-Z]))){_MONTH}",
)
_END = r"(?![\d%]|(?!T\d)[a-z]|[.,:]\d{1,3}\b)"
_FORMS = [re.compile(rf"(?<![a-z\d$])(?<!\d[.,/:]){form}{_END}", re.IGNORECASE) for form in _DATES]
_SURNAME = re.compile(r" [A-Z]")  # A month alone may be a name, as in "April Smith".
_TIME = re.compile(
    rf"""(?<![\d.$])(?<!\d,)(?<![a-su-z])
    (?: \b(?P<word>noon|midday|midnight)
      | (?P<hour>2[0-4]|[01]?\d)
        (?: (?::|\.(?=\d\d\s?[ap]\.?m)) (?P<minute>[0-5]\d|0) (?::(?P<second>[0-5]\d(?:\.\d+)?))? )?
        (?: \s?(?P<half>[ap])(?:m|\.m\.?)
          | (?:\so'clock)?\sin\sthe\s(?P<daytime>morning|afternoon|evening)
          | (?={_TO}(?P<next_hour>\d\d?)(?::\d\d)?\s?(?P<next_half>[ap])\.?m\b)  # The 9 of "9-5 pm".
          | \so'clock
          | (?(minute)|(?!))  # Without any of these, the minutes are needed.
        )
    )(?![a-y\d])""",
    re.IGNORECASE | re.VERBOSE,
)


def _whole_number(written: str) -> int:
    return int(written.lower().rstrip("stndrh") if written[0].isdecimal() else from_words(written))


def _date_figures(parts: Parts) -> tuple[Figure, ...]:
    if "century" in parts:
        start = 100 * _whole_number(parts["century"]) - 100
        return ((Period.of_years(start, start + 99),),)
    if "decade" in parts:
        start = int(parts["decade"]) + (1900 if len(parts["decade"]) == 2 else 0)
        is_century = start % 100 == 0 and start < 2000  # "the 1800s"
        return ((Period.of_years(start, start + (99 if is_century else 9)),),)
    year = _CALENDAR.convertyear(int(parts["year"])) if "year" in parts else 0
    if parts.keys() == {"year"}:
        return (year_figure(year),)
    if "quarter" in parts:
        month = 3 * _whole_number(parts["quarter"])
        return ((Period(year * YEAR + (month - 2) * 100 + 1, year * YEAR + month * 100 + 31),),)
    if "month_or_year" in parts:  # 2026-03 is a month. 1990-95 and 2010-11 are ranges of years.
        month = int(parts["month_or_year"])
        if not 1 <= month <= 12 or month == year % 100 + 1:
            return year_figure(year), year_figure(year + (month - year) % 100)
        parts = {"month": str(month)}
    if "one" in parts:
        one, other = int(parts["one"]), int(parts["other"])
        month, day = sorted((one, other))
        if month > 12 or month < day <= 12:  # 03/04/2026 is in March or in April, so only its year is known.
            return ((f"{one}/{other}/{year}", Period.of_years(year, year)),)
        parts = {"month": str(month), "day": str(day)}
    start = year * YEAR + 100 * (_CALENDAR.month(parts["month"]) or int(parts["month"]))
    days = [start + _whole_number(parts[name]) for name in ("day", "last_day") if name in parts]
    return tuple((Period(day, day),) for day in days) or ((Period(start + 1, start + 31),),)


def _time(match: re.Match[str]) -> Time:
    if match["word"]:
        return Time(0 if match["word"].lower() == "midnight" else 12 * 60)
    hour, minute = int(match["hour"]), match["minute"] or "00"
    half = match["half"] or match["next_half"]
    if match["daytime"]:
        half = "a" if match["daytime"].lower() == "morning" else "p"
    if half and hour <= 12:
        is_other_half = bool(match["next_half"]) and hour % 12 > int(match["next_hour"]) % 12
        hour = hour % 12 + 12 * ((half in "pP") != is_other_half)
    is_24_hour = hour > 12 or match["hour"].startswith("0") or len(minute) == 1
    return Time(hour % 24 * 60 + int(minute), float(match["second"] or 0), not half and not is_24_hour)


def _candidates(text: str) -> Iterator[Value]:
    for form in _FORMS:
        for match in form.finditer(text):
            parts = parts_of(match)
            is_name = "alone" in parts and _SURNAME.match(text, match.end())
            is_verb = match.start() == 0 and match[0] in ("May", "March")  # As in "May cause drowsiness."
            yield Value(*match.span(), match[0], _date_figures(parts), is_certain=not (is_name or is_verb))
    for match in _TIME.finditer(text):
        yield Value(*match.span(), match[0], ((_time(match),),))


def find_dates(text: str) -> Iterator[Value]:
    """Yield the dates and times of a text, without overlaps."""
    taken: set[int] = set()
    for date in _candidates(text):
        if taken.isdisjoint(range(date.start, date.end)):
            taken.update(range(date.start, date.end))
            yield date
