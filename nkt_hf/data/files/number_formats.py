"""Give a number or a date of an Excel cell the text that the sheet shows: 0.25 may be `25%`, and 7 may be `007`."""

import datetime
import re
from functools import cache
from typing import Any

from openpyxl.styles.numbers import FORMAT_DATE_XLSX14, FORMAT_DATE_XLSX22, FORMAT_GENERAL
from ssf import SSF

from nkt_hf.data.files.records import Shown

DATES = (datetime.date, datetime.time, datetime.timedelta)
# Excel shows these two in the order of the reader's region, which the file does not hold. This order is unambiguous.
_REGIONAL = {FORMAT_DATE_XLSX14: "yyyy-mm-dd", FORMAT_DATE_XLSX22: "yyyy-mm-dd hh:mm"}
_DIGITS_SHOWN = 15


def as_shown(value: Any, number_format: str | None) -> Any:
    """Return a `Shown` for a value that its format changes, and any other as it is."""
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
        # The library takes a full stop for the start of a second's fraction, which it is only before a 0.
        return _formatter().format(re.sub(r'("[^"]*"|\\.|\.0)|\.', _escaped, _REGIONAL.get(code, code)), value)
    # A column's width decides how General rounds, so here it keeps all of Excel's digits.
    if code.casefold() == "general":
        return f"{value:.{_DIGITS_SHOWN}g}" if isinstance(value, float) else str(value)
    return _formatter().format(code.replace(FORMAT_GENERAL, f'"{abs(value):.{_DIGITS_SHOWN}g}"'), value)


def _escaped(match: re.Match[str]) -> str:
    return match[1] or r"\."


@cache
def _formatter() -> SSF:
    return SSF(errors="raise", locale_support=False)
