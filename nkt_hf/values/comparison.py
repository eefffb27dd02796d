"""Compare two values: are they equal, is one a rounding of the other, or does one meet the other's bound?"""

import math

from nkt_hf.values.units import PERCENT, converted
from nkt_hf.values.value import YEAR, Amount, Period, Reading, Time, Value

# How far a rounded figure may be from its source, as a share of the figure.
_ROUNDED = 0.05
_ROUNDED_TO_ZEROS = 0.025
_HEDGED = 0.1
_EXACT_BELOW = 1000  # Without a hedge, the zeros of a smaller number are no sign of rounding.
_POINTS = ("", "exactly", "about", "nearly")  # With any other bound, a value is the edge of a range.


def equals(claimed: Reading, source: Reading) -> bool:
    """Say whether the source is the claimed value. A date also bears out the month or the year that it is in."""
    if isinstance(claimed, Amount) and isinstance(source, Amount):
        if (claimed.unit, source.unit) == (PERCENT, "") and math.isclose(claimed.number, 100 * source.number):
            return source.number < 1
        number = converted(source.number, source.unit, claimed.unit)
        return number is not None and abs(claimed.number - number) <= 1e-6 * claimed.step
    if isinstance(claimed, Period) and isinstance(source, Period):
        year = source.first // YEAR * YEAR if claimed.first < YEAR else 0
        return year + claimed.first <= source.first and source.last <= year + claimed.last
    if isinstance(claimed, Time) and isinstance(source, Time):
        hours = 12 if claimed.is_either_half else 24
        return (claimed.minutes - source.minutes) % (hours * 60) == 0 and claimed.seconds in (0, source.seconds)
    return claimed == source


def _tolerance(claimed: Amount, is_hedged: bool, is_converted: bool) -> float:
    """Return how far a source may be from the claimed number, and still be rounded to it."""
    size, place = abs(claimed.number), claimed.step
    while 0 < place < size and round(size / place) % 10 == 0:  # Go to the last digit that is not zero.
        place *= 10
    if is_hedged:
        ends_in_five = place and round(size / place) % 5 == 0
        return min(_HEDGED * size, 2.5 * place if ends_in_five else place / 2)
    to_zeros = min(_ROUNDED_TO_ZEROS * size, place / 2) if size >= _EXACT_BELOW or is_converted else 0
    return max(min(_ROUNDED * size, claimed.step / 2), to_zeros)


def rounds_to(claimed: Reading, source: Reading, bound: str, source_bound: str) -> bool:
    """Say whether a careful writer could round the source to the claimed number, given the bound on each."""
    if not (isinstance(claimed, Amount) and isinstance(source, Amount)) or bound == "exactly":
        return False
    excess = _excess(claimed, source)
    if excess is None or (excess > 0 and bound in ("nearly", "up_to", "below")) or (excess < 0 and bound == "above"):
        return False
    is_hedged = bound == "about" or (bound in ("nearly", "up_to", "above", "below") and source_bound in _POINTS)
    is_converted = converted(1, source.unit, claimed.unit) not in (1, None)
    return abs(excess) <= _tolerance(claimed, is_hedged, is_converted) * (1 + 1e-9)


def _excess(claimed: Reading, source: Reading) -> float | None:
    """Return a positive number if the source is greater or later, and None if the two cannot be compared."""
    if isinstance(claimed, Amount) and isinstance(source, Amount):
        number = converted(source.number, source.unit, claimed.unit)
        return None if number is None else number - claimed.number
    if isinstance(claimed, Period) and isinstance(source, Period):
        if (claimed.first < YEAR) != (source.first < YEAR):
            claimed, source = (Period(one.first % YEAR, one.last % YEAR) for one in (claimed, source))
        return (source.first > claimed.last) - (source.last < claimed.first)
    return None


def meets_bound(value: Value, source: Value) -> bool:
    """Say whether the source is on the right side of the claim's bound, as 512 is for "more than 500".

    A source that is itself a bound meets no other: "orders over $50" does not bear out "orders over $40".
    """
    excess = _excess(value.reading, source.reading)
    if source.bound not in _POINTS or excess is None:
        return False
    return (excess > 0 and value.bound in ("above", "after")) or (excess < 0 and value.bound in ("below", "before"))
