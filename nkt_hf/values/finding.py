"""Find all the values of a text, each with the bound that the words before it give."""

import re
from dataclasses import replace
from functools import lru_cache

from nkt_hf.values.dates import find_dates
from nkt_hf.values.numbers import find_numbers
from nkt_hf.values.value import Amount, Period, Time, Value

_NAME = re.compile(r"(?<![A-Za-z\d])(?:[A-Za-z]{0,20}[A-Z]-(?=\d))?[A-Za-z]*+\d[A-Za-z\d]*+(?:\.\d++)*+")
_BEFORE_YEAR = re.compile(r"\b(?:in|the|its|his|her|their|since|by|of|until|after|before|from|a)\s$", re.IGNORECASE)
STOP_WORD = (
    r"(?:the|and|for|was|were|are|has|had|have|with|that|this|from|than|more|less|over|under|about|its|their|his|her"
    r"|but|not|will|which|who|been|into|per|after|before|when|while|can|may|they|also)\b"
)
NOUN = re.compile(rf" (?!{STOP_WORD})(?:[a-z]{{3,}} )??(?!{STOP_WORD})(?:[a-z]{{2,}}s|people|children|(?:wo)?men)\b")
_LABEL = re.compile(r"\b([A-Z][A-Za-z]+|version)[\s-]$")
_BOUNDS = {
    "limit": r"within|(?:no|not)\s(?:more|less|fewer|later|earlier)\sthan|(?:maximum|minimum)\sof|since|until",
    "about": r"about|around|roughly|approximately|approx\.|circa|some|estimated|close\sto|near|~|≈",
    "nearly": r"nearly|almost|just\sunder|up\sto|as\s(?:many|much|high)\sas",
    "above": r"(?:more|greater|higher|larger|longer|older|bigger)\sthan|over|above|at\sleast|exceed\w*|upwards\sof|[>≥]",
    "below": r"(?:less|fewer|lower|smaller|shorter|younger)\sthan|under|below|at\smost|[<≤]",
    "after": r"after|later\sthan",
    "before": r"before|prior\sto|earlier\sthan|by",
    "between": r"between",
}
_BOUND = re.compile(rf"(?<![a-z])(?:{'|'.join(f'(?P<{name}>{words})' for name, words in _BOUNDS.items())})\s?$", re.I)


def _bounded(value: Value, text: str) -> Value:
    match = _BOUND.search(text, max(0, value.start - 20), value.start)
    if not match:
        return value
    bound, figures = match.lastgroup, value.figures
    if isinstance(value.reading, Period) and bound in ("above", "below", "nearly") and len(figures[-1]) > 1:
        figures = tuple((Amount(one.number, "", 1),) for figure in figures for one in figure if isinstance(one, Amount))
    is_moment = isinstance(figures[-1][0], Period | Time) if figures else True
    if is_moment != (bound in ("after", "before")):
        return value  # "Rose by 5%" and "around 1990" are exact.
    return replace(value, figures=figures, bound=bound, hedge=match[0])  # type: ignore[arg-type]


def _counted(value: Value, text: str) -> Value:
    """Read four digits as a count first in "1987 guests", but not in "the 1987 elections"."""
    is_count = NOUN.match(text, value.end) and not _BEFORE_YEAR.search(text, max(0, value.start - 10), value.start)
    if not is_count or not isinstance(value.reading, Period):
        return value
    return replace(value, figures=tuple(figure[::-1] for figure in value.figures))


def _labelled(value: Value, text: str) -> Value:
    """Read the number of "Pier 2" or "Python 3.10" as part of a name too, and never as rounded."""
    label = _LABEL.search(text, max(0, value.start - 20), value.start)
    if not label or value.hedge or not re.fullmatch(r"\d{1,3}(\.\d+)?", value.text):
        return value
    return replace(value, figures=((Amount(float(value.text)), label[1].lower() + value.text),))


def _hidden(text: str, values: list[Value]) -> str:
    """Blank out the values, so that no other is found in their place."""
    characters = list(text)
    for value in values:
        characters[value.start : value.end] = "\0" * len(value.text)
    return "".join(characters)


@lru_cache(maxsize=1024)
def all_values(text: str) -> tuple[Value, ...]:
    """Return the values of a text in order, the uncertain ones too."""
    values, taken = [], set[int]()
    for date in find_dates(text):
        if taken.isdisjoint(range(date.start, date.end)):
            values.append(date)
            taken.update(range(date.start, date.end))
    values += (_counted(value, text) for value in find_numbers(_hidden(text, values)))
    for name in _NAME.finditer(_hidden(text, values)):
        values.append(Value(*name.span(), name[0], ((re.sub(r"^v(?=\d)|-", "", name[0].lower()),),)))
    return tuple(_labelled(_bounded(value, text), text) for value in sorted(values, key=lambda value: value.start))


def find_values(text: str) -> list[Value]:
    """Return the numbers, dates, times and names with digits of a text, in order.

    >>> [value.text for value in find_values("One of them paid $1.2bn for the A380 on 3 April 2022.")]
    ['$1.2bn', 'A380', '3 April 2022']
    """
    return [value for value in all_values(text) if value.is_certain]
