"""Find all the values of a text, and read each in the light of the words around it."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from nkt_hf.values.dates import find_dates
from nkt_hf.values.numbers import find_numbers
from nkt_hf.values.value import Amount, Period, Time, Value

STOP_WORD = (
    r"(?i:the|and|for|was|were|are|has|had|have|with|that|this|from|than|more|less|over|under|about|its|their|his|her"
    r"|but|not|will|which|who|been|into|per|after|before|when|while|can|may|they|also|all|only|these|those)\b"
)
# A plural noun after a number, perhaps with an adjective.
NOUN = re.compile(rf" (?:(?!{STOP_WORD})[a-z]{{3,}} )??(?!{STOP_WORD})(?:[a-z]{{2,}}s|people|children|(?:wo)?men)\b")
# The last four letters would match ASCII ones in a pattern that ignores case.
_LOOK_ALIKES = str.maketrans("\u2010\u2011\u2013\u2212\u2019\u2044\u017f\u212a\u0130\u0131", "----'/sKIi")
_NAME = re.compile(r"(?<![A-Za-z\d])(?:[A-Za-z]{0,20}[A-Z]-(?=\d))?[A-Za-z]*+\d[A-Za-z\d]*+(?:\.\d++)*+")
_LABEL = re.compile(rf"\b(?!{STOP_WORD})([A-Z][A-Za-z]{{2,}}|version)(:\s|[\s-])$")
_BOUNDS = {
    "exactly": r"exactly|precisely",
    "limit": r"within|(?:no|not)\s(?:more|less|fewer|later|earlier)\sthan|(?:maximum|minimum)\sof|since|until",
    "about": r"about|around|roughly|approximately|approx\.|some|estimated|close\sto|~|≈",
    "nearly": r"nearly|almost|just\sunder",
    "up_to": r"up\sto|as\s(?:many|much|high)\sas",
    "above": r"(?:more|greater|higher|larger|longer|older|bigger)\sthan|over|above|at\sleast|exceed[a-z]*|[>≥]",
    "below": r"(?:less|fewer|lower|smaller|shorter|younger)\sthan|under|below|at\smost|[<≤]",
    "after": r"after|later\sthan",
    "before": r"before|prior\sto|earlier\sthan|by",
    "between": r"between",
}
_BOUND = re.compile(rf"(?<![a-z])(?:{'|'.join(f'(?P<{name}>{words})' for name, words in _BOUNDS.items())})\s?$", re.I)
_LATE_BOUND = re.compile(
    r" (?:or|and) (?:(?P<above>more|over|above|older)|(?P<below>less|fewer|under|below|younger))\b"
)
_BEFORE_YEAR = re.compile(r"\b(?:in|the|its|his|her|their|since|by|of|until|after|before|from|a)\s$", re.IGNORECASE)
_FALL = re.compile(r"\b(?:fell|fall|drop|declin|decreas|down|los[st]|below|deficit|shr[aiu]nk|reduc|lower)", re.I)
# Idioms, the "two" of "the two men", and the scale of a rating such as "4.5/5".
_NO_FIGURE = re.compile(
    r"one day|third(?:,|[ -]part)|a half-|24/7|(?<=24/)7|(?<=\.\d/)(?:5|10)|(?:(?<=the )|(?<=other )|(?<=th.se ))two",
    re.IGNORECASE,
)
_CAPTION = re.compile(r"\bin (thousand|million|billion)s\b", re.IGNORECASE)
_CAPTION_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}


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


def _bounded(value: Value, text: str) -> Value:
    if late := _LATE_BOUND.match(text, value.end):
        return replace(value, bound=late.lastgroup or "")
    match = _before(_BOUND, text, value.start)
    if not match:
        return value
    is_moment = isinstance(value.reading, Period | Time)
    if match.lastgroup in ("after", "before") and not is_moment:
        return value  # "Rose by 5%" and "after 5 days" are exact.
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


def _signed(value: Value, text: str) -> Value:
    """Read "fell 5%" and "a loss of $3" as negative too. "Fell to 5%" is not."""
    amount = value.reading
    if not isinstance(amount, Amount) or len(value.figures) > 1 or text.endswith(" to ", 0, value.start):
        return value
    if amount.unit.startswith("deg") or not _FALL.search(text, max(0, value.start - 25), value.end + 15):
        return value
    return replace(value, figures=((amount, replace(amount, number=-amount.number), *value.figures[0][1:]),))


def _rated(value: Value, text: str) -> Value:
    """The 5 of "4 out of 5 stars" is the rating's scale, which a source need not give."""
    is_rating = " out of " in value.text and ("." in value.text or text.startswith(" star", value.end))
    return replace(value, figures=value.figures[:1]) if is_rating else value


def _scaled(value: Value, scale: float) -> Value:
    """Under a caption such as "in millions", read a number as so many millions too."""
    amount = value.figures[0][0]
    if not isinstance(amount, Amount) or amount.step > 1 or len(value.figures) > 1:
        return value
    scaled = Amount(round(amount.number * scale, 6), amount.unit, amount.step * scale)
    return replace(value, figures=((*value.figures[0], scaled),))


@lru_cache(maxsize=1024)
def all_values(text: str) -> tuple[Value, ...]:
    """Return the values of a text in order, the uncertain ones too."""
    plain, found, taken = _plain(text), [], set[int]()
    for date in find_dates(plain):
        if taken.isdisjoint(range(date.start, date.end)):
            found.append(date)
            taken.update(range(date.start, date.end))
    found += find_numbers(_blanked(plain, found))
    for name in _NAME.finditer(_blanked(plain, found)):
        spelling = re.sub(r"^v(?=\d)|-|(?<=\d)s$", "", name[0].lower())
        is_in_list = spelling == name[0] and spelling.isdecimal() and len(spelling) < 16  # "1,2,3"
        found.append(Value(*name.span(), name[0], ((Amount(int(spelling)) if is_in_list else spelling,),)))
    values, caption = [], _CAPTION.search(plain)
    for value in sorted(found, key=lambda value: value.start):
        for read in (_bounded, _counted, _labelled, _signed, _rated):
            value = read(value, plain)
        if caption:
            value = _scaled(value, _CAPTION_SCALES[caption[1].lower()])
        idiom = _NO_FIGURE.match(plain, value.start)
        is_certain = value.is_certain and not (idiom and idiom.end() >= value.end)
        values.append(replace(value, text=text[value.start : value.end], is_certain=is_certain))
    return tuple(values)


def find_values(text: str) -> list[Value]:
    """Return the numbers, dates, times and names with digits of a text, in order.

    >>> [value.text for value in find_values("One of them paid $1.2bn for the A380 on 3 April 2022.")]
    ['$1.2bn', 'A380', '3 April 2022']
    """
    return [value for value in all_values(text) if value.is_certain]
