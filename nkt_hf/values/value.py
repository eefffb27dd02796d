"""A value in a text, and the things that it can stand for."""

from dataclasses import dataclass
from typing import Literal

YEAR = 10_000  # In a date written as the integer YYYYMMDD.


@dataclass(frozen=True)
class Amount:
    """A number with its unit, if any. `step` is the place of the last written digit: 100,000 for "1.2 million"."""

    number: float
    unit: str = ""
    step: float = 0


@dataclass(frozen=True)
class Period:
    """The first and last day of a date, each as the integer YYYYMMDD. The year is 0 where the text gives none."""

    first: int
    last: int

    @staticmethod
    def of_years(first: int, last: int) -> "Period":
        return Period(first * YEAR + 101, last * YEAR + 1231)


@dataclass(frozen=True)
class Time:
    """A time of day in minutes since midnight. "5:30" is on the 12-hour clock without saying which half is meant."""

    minutes: int
    is_either_half: bool = False


# A string is a name with digits in it, such as "a380".
Reading = Amount | Period | Time | str
# The readings of one figure, the likeliest first. "5m" is five metres or five million.
Figure = tuple[Reading, ...]
Bound = Literal["", "about", "nearly", "above", "below", "after", "before", "between", "limit"]


@dataclass(frozen=True)
class Value:
    """A number, date, time or name with digits, at `text[start:end]`.

    Attributes:
        figures: One figure, or the two ends of a range.
        bound: What the words before the value make of it.
        hedge: Those words as written, such as "more than ".
        is_certain: False for words such as "one" and "second", which may be no figure. They can bear out a claim's
            value, but need not be borne out themselves.
    """

    start: int
    end: int
    text: str
    figures: tuple[Figure, ...]
    bound: Bound = ""
    hedge: str = ""
    is_certain: bool = True

    @property
    def reading(self) -> Reading:
        """The likeliest reading of the last figure."""
        return self.figures[-1][0]
