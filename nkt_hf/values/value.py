"""A value in a text, and the things that it can stand for."""

from dataclasses import dataclass

YEAR = 10_000  # In a date written as the integer YYYYMMDD.


@dataclass(frozen=True)
class Amount:
    """A number with its unit, if any.

    `step` is the place of the last written digit: 100,000 for "1.2 million". It is 0 if the number is never rounded.
    """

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
    """A time of day in minutes since midnight. "5:30" may be in either half of the day."""

    minutes: int
    seconds: float = 0
    is_either_half: bool = False


# A string is a name with digits in it, such as "a380".
Reading = Amount | Period | Time | str
# The readings of one figure, the likeliest first. "5m" is five metres or five million.
Figure = tuple[Reading, ...]


def year_figure(year: int) -> Figure:
    """Four digits are a year, or else a count."""
    return Period.of_years(year, year), Amount(year)


@dataclass(frozen=True)
class Value:
    """A number, date, time or name with digits, from `start` to `end` of its text.

    Attributes:
        figures: One figure, or two for a range ("5-10 kg") or a compound ("2 hours 30 minutes", "one in five").
        bound: The kind of bound or hedge on it, such as "above" or "about". `finding.py` lists them.
        hedge: The words before it that give the bound, such as "more than ".
        label: The word that it numbers, such as "Pier" in "Pier 2".
        column_unit: For a table's cell, the unit in its column's name, such as "$ million".
        is_certain: False for words such as "one" and "second", which may be no figure. They can bear out a claim's
            value, but need not be borne out themselves.
    """

    start: int
    end: int
    text: str
    figures: tuple[Figure, ...]
    bound: str = ""
    hedge: str = ""
    label: str = ""
    column_unit: str = ""
    is_ordinal: bool = False
    is_certain: bool = True

    @property
    def reading(self) -> Reading:
        """The likeliest reading of the last figure."""
        return self.figures[-1][0]

    @property
    def unit(self) -> str:
        return self.reading.unit if isinstance(self.reading, Amount) else ""
