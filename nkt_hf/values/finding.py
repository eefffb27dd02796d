"""Find all the values of a text, and read each in the light of the words around it."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from nkt_hf.values.dates import find_dates
from nkt_hf.values.numbers import find_numbers
from nkt_hf.values.value import Amount, Period, Value

STOP_WORD = (
    r"(?i:the|and|for|was|were|are|has|had|have|with|that|this|from|than|more|less|over|under|about|its|their|his|her"
    r"|but|not|will|which|who|been|into|per|after|before|when|while|can|may|they|also|all|only|these|those)\b"
)
# A plural noun after a number, perhaps with an adjective.
NOUN = re.compile(rf" (?:(?!{STOP_WORD})[a-z]{{3,}} )??(?!{STOP_WORD})(?:[a-z]{{2,}}s|people|children|(?:wo)?men)\b")
# The last four letters would match ASCII ones in a pattern that ignores case.
_LOOK_ALIKES = str.maketrans("\u2010\u2011\u2013\u2212\u2019\u2044\u017f\u212a\u0130\u0131", "----'/sKIi")
# Letters and digits: "A380", "COVID-19", "v3.2.1".
_NAME = re.compile(r"(?<![A-Za-z\d])(?:[A-Za-z]{0,20}[A-Z]-(?=\d))?[A-Za-z]*+\d[A-Za-z\d]*+(?:\.\d++)*+")
# The word before a number that names or labels it: "Pier 2", "Cranes: 5".
_LABEL = re.compile(rf"\b(?!{STOP_WORD})([A-Z][A-Za-z]{{2,}}|version)(:\s|[\s-])$")
# A limit needs the same value in the source, and so does "by": "rose by 5%", "due by 3 April".
_BOUNDS = {
    "exactly": r"exactly|precisely",
    "limit": r"within|not?\s[a-z]+\sthan|at\s(?:least|most)|(?:maximum|minimum)\sof|since|until|[≤≥]",
    "about": r"about|around|roughly|approximately|approx\.|some|estimated|close\sto|~|≈",
    "nearly": r"nearly|almost|just\sunder",
    "up_to": r"up\sto|as\s(?:many|much|high)\sas",
    "above": r"(?:more|greater|higher|larger|longer|older|bigger)\sthan|over|above|exceed[a-z]*|>",
    "below": r"(?:less|fewer|lower|smaller|shorter|younger)\sthan|under|below|<",
    "after": r"after|later\sthan",
    "before": r"before|prior\sto|earlier\sthan",
    "between": r"between",
}
_BOUND = re.compile(rf"(?<![a-z])(?:{'|'.join(f'(?P<{name}>{words})' for name, words in _BOUNDS.items())})\s?$", re.I)
_BEFORE_YEAR = re.compile(r"\b(?:in|the|its|his|her|their|since|by|of|until|after|before|from|a)\s$", re.IGNORECASE)


def _before(pattern: re.Pattern[str], text: str, at: int) -> re.Match[str] | None:
    return pattern.search(text, max(0, at - 20), at)


def _plain(text: str) -> str:
    """Write digits, dashes and apostrophes in ASCII. Every character keeps its place."""
    return re.sub(r"(?![0-9])[\d₀-₉]", lambda digit: str(unicodedata.digit(digit[0])), text.translate(_LOOK_ALIKES))


def _blanked(text: str, values: Iterable[Value]) -> str:
    """Blank out the values, so that no other is found in their place."""
    characters = list(text)
    for value in values:
        characters[value.start : value.end] = "\0" * (value.end - value.start)
    return "".join(characters)


def _name(match: re.Match[str]) -> Value:
    """Read what is left with digits in it: a name such as "F-16" or "v3.2.1", or a number in a list such as "1,2,3"."""
    spelling = re.sub(r"^v(?=\d)|-|(?<=\d)s$", "", match[0].lower())
    reading = Amount(int(match[0])) if re.fullmatch(r"\d{1,15}", match[0]) else spelling
    return Value(*match.span(), match[0], ((reading,),))


def _bounded(value: Value, text: str) -> Value:
    """Note the bound or hedge of "more than 5" or "about 5"."""
    match = _before(_BOUND, text, value.start)
    if not match:
        return value
    is_period = isinstance(value.reading, Period) and value.reading.first < value.reading.last
    if match.lastgroup in ("after", "before") and not is_period:
        return value  # "After 5 days" and "before 3 April" need that very value.
    return replace(value, bound=match.lastgroup or "", hedge=match[0])


def _counted(value: Value, text: str) -> Value:
    """Read "1987 guests", "over 2000" and "5m users" as counts first, and "the 1987 elections" as a year."""
    has_noun = NOUN.match(text, value.end) and not _before(_BEFORE_YEAR, text, value.start)
    last = value.figures[-1][-1]
    if not isinstance(last, Amount) or len(value.figures) > 1:
        return value
    if re.fullmatch(r"[\d.]+m", value.text):
        figure = (last, Amount(round(last.number * 1e6, 6), "", last.step * 1e6))
        return replace(value, figures=(figure[::-1] if has_noun else figure,))
    is_hedged = value.bound in ("above", "below", "nearly") or (value.bound and value.reading == last)
    if not last.step and (has_noun or is_hedged):
        return replace(value, figures=((replace(last, step=1), *value.figures[0][:-1]),))
    return value


def _labelled(value: Value, text: str) -> Value:
    """Read the number of "Pier 2" or "Python 3.10" as part of a name too, and never as rounded."""
    label = _before(_LABEL, text, value.start) if re.fullmatch(r"\d{1,3}(\.\d+)?", value.text) else None
    if not label or value.hedge or value.unit or (":" in label[2] and "." in value.text):
        return value
    figure = (Amount(float(value.text)), label[1].lower() + value.text)
    return replace(value, figures=(figure,), label=label[1])


@lru_cache(maxsize=1024)
def all_values(text: str) -> tuple[Value, ...]:
    """Return the values of a text in order, the uncertain ones too."""
    plain = _plain(text)
    found = list(find_dates(plain))
    found += find_numbers(_blanked(plain, found))
    found += map(_name, _NAME.finditer(_blanked(plain, found)))
    found.sort(key=lambda value: value.start)
    values = (_labelled(_counted(_bounded(value, plain), plain), plain) for value in found)
    return tuple(replace(value, text=text[value.start : value.end]) for value in values)


def find_values(text: str) -> list[Value]:
    """Return the numbers, dates, times and names with digits of a text, in order.

    >>> [value.text for value in find_values("One of them paid $1.2bn for the A380 on 3 April 2022.")]
    ['$1.2bn', 'A380', '3 April 2022']
    """
    return [value for value in all_values(text) if value.is_certain]
