"""Apply an Excel cell's number format: 0.25 may be shown as `25%`, and 7 as `007`."""

import datetime
import re
from functools import cache
from typing import Any

from openpyxl.styles.numbers import FORMAT_DATE_XLSX14, FORMAT_DATE_XLSX22, FORMAT_GENERAL
from ssf import SSF

from nkt_hf.data.files.records import Shown

DATES = (datetime.date, datetime.time, datetime.timedelta)
# Excel shows these two formats in the reader's locale, which the file does not store. ISO order is unambiguous.
_REGIONAL = {FORMAT_DATE_XLSX14: "yyyy-mm-dd", FORMAT_DATE_XLSX22: "yyyy-mm-dd hh:mm"}
_DIGITS_SHOWN = 15


def as_shown(value: Any, number_format: str | None) -> Any:
    """Return the formatted text as a `Shown`, or the value itself if the format does not change it."""
    if isinstance(value, bool) or not isinstance(value, (int, float, *DATES)):
        return value
    number_format = number_format or FORMAT_GENERAL
    try:
        text = _formatted(value, number_format).strip()
    except (ValueError, OverflowError):  # The format is one that Excel would not take either.
        return value
    is_unprintable = set(text) == {"#"}
    return value if is_unprintable or text == str(value) else Shown.of(text, value, number_format)


def _formatted(value: Any, code: str) -> str:
    if isinstance(value, DATES):
        # ssf reads every full stop as the start of a fraction of a second. Escape those that no 0 follows.
        return _formatter().format(re.sub(r'("[^"]*"|\\.|\.0)|\.', _escaped, _REGIONAL.get(code, code)), value)
    # General rounds to the column's width. Keep all of Excel's digits instead.
    if code.casefold() == "general":
        return f"{value:.{_DIGITS_SHOWN}g}" if isinstance(value, float) else str(value)
    return _formatter().format(code.replace(FORMAT_GENERAL, f'"{abs(value):.{_DIGITS_SHOWN}g}"'), value)


def _escaped(match: re.Match[str]) -> str:
    return match[1] or r"\."


@cache
def _formatter() -> SSF:
    return SSF(errors="raise", locale_support=False)
