"""Rewrite the evidence's values in the claim's form, because an NLI model cannot convert."""

import calendar
import re

from nkt_hf.values.comparison import equals, meets_bound, rounds_to
from nkt_hf.values.finding import find_values
from nkt_hf.values.matching import counterparts, shared_words
from nkt_hf.values.units import converted
from nkt_hf.values.value import YEAR, Amount, Period, Time, Value

_LIST = re.compile(r"\d (?:and|or) \D?\d")
_DIGITS = re.compile(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?")


def _date(value: Value, source: Value) -> str | None:
    """A source that is more precise than the claim stays so. Its month is spelled out."""
    date = source.reading
    if date == value.reading:
        return value.text
    if not isinstance(date, Period) or date.first != date.last or re.search("[A-Za-z]", source.text):
        return None
    year, month, day = date.first // YEAR, calendar.month_name[date.first // 100 % 100], date.first % 100
    is_day_first = re.match(r"\d\d?\D", value.text)
    return f"{day} {month} {year}" if is_day_first else f"{month} {day}, {year}"


def _in_claims_unit(value: Value, source: Value) -> str | None:
    """For the bound "over $1 billion", write $1,284 million as $1.284 billion."""
    ours, theirs, digits = value.reading, source.reading, _DIGITS.findall(value.text)
    if not (isinstance(ours, Amount) and isinstance(theirs, Amount) and len(digits) == 1 and ours.number > 0):
        return None
    scale = ours.number / float(digits[0].replace(",", "") or 1)
    number = f"{round((converted(theirs.number, theirs.unit, ours.unit) or 0) / scale, 3):,.15g}"
    is_new = number.replace(",", "") not in source.text.replace(",", "") and number not in (digits[0], "0")
    return value.text.replace(digits[0], number) if is_new else None


def _are_same_shape(value: Value, source: Value) -> bool:
    """Equal numbers can say different things: "third" and "3", "5 or 10" and "5-10", "3 out of 4" and "6 out of 8"."""
    shapes = {(one.is_ordinal, bool(_LIST.search(one.text)) and one.bound != "between") for one in (value, source)}
    return len(shapes) == 1 and not (" out of " in value.text and " out of " in source.text)


def _in_claims_form(value: Value, claim: str, source: Value, evidence: str) -> str | None:
    """Return the text to put in the source's place, or None to leave it."""
    ours, theirs = (list(dict.fromkeys(figure[0] for figure in one.figures)) for one in (value, source))
    if len(ours) != len(theirs) or value.label or not _are_same_shape(value, source):
        return None
    if source.text.rstrip("⁰¹²³⁴⁵⁶⁷⁸⁹") == value.text and value.reading in source.figures[0]:
        return value.text  # The superscript is a footnote's mark.
    pairs = list(zip(ours, theirs, strict=True))
    is_equal = all(equals(*pair) for pair in pairs)
    if isinstance(value.reading, Period):
        return _date(value, source) if is_equal and (len(pairs) == 1 or ours == theirs) else None
    if isinstance(value.reading, Time):
        is_as_precise = isinstance(source.reading, Time) and source.reading.seconds == value.reading.seconds
        return value.text if is_equal and is_as_precise and not value.reading.is_either_half else None
    if not isinstance(value.reading, Amount) or bool(value.unit) != bool(source.unit):
        return None
    is_related = shared_words(value, claim, source, evidence) > 0
    if is_equal:
        return value.text if is_related or value.unit else None
    if not is_related or source.bound not in ("", "about") or source not in counterparts(value, claim, evidence)[:1]:
        return None
    if value.bound in ("above", "below"):
        return _in_claims_unit(value, source) if len(pairs) == 1 and meets_bound(value, source) else None
    if not all(equals(*pair) or rounds_to(*pair, value.bound, source.bound) for pair in pairs):
        return None
    hedge = "nearly " if value.bound == "nearly" else "about "
    return value.text if source.bound else hedge + value.text


def restated(claim: str, evidence: str) -> str:
    """Return the evidence with each value that bears out one of the claim's written in the claim's form.

    The evidence keeps its own bounds and hedges, and a rounded figure gets the word "about".

    >>> restated("Sales were $1.284 billion on March 4.", "On 2026-03-04, sales were $1,284 million.")
    'On March 4, 2026, sales were $1.284 billion.'
    """
    values, sources = find_values(claim), find_values(evidence)
    written = {source.text.lower() for source in sources}
    pieces, at = [], 0
    for source in sources:
        # A claim may give one length twice, as "390 ft (120 m)". The source's "120 metres" is the second.
        candidates = [value for value in values if equals(value.reading, source.reading)] or values
        new = (value for value in candidates if value.text.lower() not in written)
        text = next(filter(None, (_in_claims_form(value, claim, source, evidence) for value in new)), None)
        if text and not evidence.endswith("/", 0, source.start):  # A date in an address stays.
            is_timestamp = evidence.startswith("T", source.end)
            pieces += [evidence[at : source.start], text, " at " if is_timestamp else ""]
            at = source.end + is_timestamp
    return "".join(pieces) + evidence[at:]
