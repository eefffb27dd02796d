"""Say which values of a claim its evidence bears out, and what the evidence has in place of the others."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import count

from nkt_hf.values.comparison import equals, meets_bound, rounds_to
from nkt_hf.values.finding import NOUN, STOP_WORD, all_values, find_values
from nkt_hf.values.units import are_alike
from nkt_hf.values.value import YEAR, Amount, Figure, Period, Reading, Value

_SAME_KIND = 0.25  # What a like unit adds to the score of the words that two values share.
_LEAST_FOR_RIVAL = 0.15
_CONTEXT_CHARACTERS = 80
_WORD = re.compile(rf"(?<![^\W_])(?!{STOP_WORD})[^\W\d_]{{3,}}")
_PLACE = re.compile(rf"\b(?:on|at|in) (?!{STOP_WORD})([a-z]{{3,}}) $")
_SENTENCE_END = re.compile(r"[.!?]\s+(?=[A-Z])")


def _is_same_kind(value: Value, source: Value) -> bool:
    ours, theirs = value.reading, source.reading
    if isinstance(ours, str) and isinstance(theirs, str):
        return re.sub(r"\d+", "0", ours) == re.sub(r"\d+", "0", theirs)
    if isinstance(ours, Period):  # An ambiguous date is a date too.
        return isinstance(theirs, Period) or (isinstance(theirs, str) and len(source.figures[0]) > 1)
    return type(ours) is type(theirs) and value.is_ordinal == source.is_ordinal and are_alike(value.unit, source.unit)


@lru_cache(maxsize=4096)
def _context(text: str, start: int, end: int) -> dict[str, int]:
    """Return the stems around a value in its sentence, each with its distance in words. It is negative before."""
    before = _SENTENCE_END.split(text[max(0, start - _CONTEXT_CHARACTERS) : start])[-1]
    after = _SENTENCE_END.split(text[end : end + _CONTEXT_CHARACTERS])[0]
    words = [*zip(count(-1, -1), reversed(_WORD.findall(before))), *enumerate(_WORD.findall(after), 1)]
    farthest_first = sorted(words, key=lambda pair: -abs(pair[0]))
    return {word.lower().removesuffix("s")[:5]: distance for distance, word in farthest_first}


def shared_words(value: Value, claim: str, source: Value, evidence: str) -> float:
    """Score the words around both values. A word counts more the nearer it is, and if it is on the same side."""
    ours, theirs = _context(claim, value.start, value.end), _context(evidence, source.start, source.end)
    products = (distance * theirs[stem] for stem, distance in ours.items() if stem in theirs)
    return sum(1 / product if product > 0 else -1 / (3 * product) for product in products)


def _relatedness(value: Value, claim: str, source: Value, evidence: str) -> float:
    """Score how likely two values of one kind are to measure the same thing."""
    score = shared_words(value, claim, source, evidence)
    if bool(value.unit) != bool(source.unit):
        return score / 2
    return score + _SAME_KIND if value.unit or not isinstance(value.reading, Amount) else score


@lru_cache(maxsize=64)  # `restated` asks again for each value of the evidence.
def counterparts(value: Value, claim: str, evidence: str) -> list[Value]:
    """Return the evidence's values that may stand where the claim has this one, the likeliest first."""
    same_kind = [one for one in _sources(value, claim, evidence) if one.is_certain and _is_same_kind(value, one)]
    scores = [_relatedness(value, claim, source, evidence) for source in same_kind]
    least = max(scores, default=0) / 2
    ranked = sorted(zip(scores, same_kind, strict=True), key=lambda pair: -pair[0])
    return [source for score, source in ranked if score >= least]


def _sources(value: Value, claim: str, evidence: str) -> list[Value]:
    """Return the evidence's values without those that number something else: the 2 of "Pier 2" is no length."""
    sources = all_values(evidence)
    if value.label and any(source.label == value.label for source in sources):
        if "." in value.text:  # Python 3.10 is not Python 3.1.
            twins = [one for one in sources if one.reading == value.reading and one.text != value.text]
            return [one for one in sources if one.label == value.label and one not in twins]
        return [one for one in sources if one.label == value.label or not (one.label or one.unit)]
    named = {(one.label, one.text) for one in all_values(claim) if one.label}
    return [one for one in sources if (one.label, one.text) not in named]


def _is_cell(source: Value, evidence: str) -> bool:
    """A table's cell or a field often leaves its unit to the reader."""
    return evidence.endswith(": ", 0, source.start)


def _label(value: Value, text: str) -> str:
    """Return the word that a number numbers, also in lower case: "Pier" in "Pier 2", and "level" in "on level 2"."""
    is_bare = isinstance(value.reading, Amount) and not (value.unit or value.hedge or NOUN.match(text, value.end))
    place = _PLACE.search(text, max(0, value.start - 20), value.start) if is_bare else None
    return place[1] if place else value.label


def _without_other_numbers(value: Value, claim: str, sources: list[Value], evidence: str) -> list[Value]:
    """Drop what numbers or counts something else, if a value with a like unit fits as well: the 5 of "$9 at gate 5"."""
    alike = (one for one in sources if value.unit and one.unit and are_alike(value.unit, one.unit))
    best = max((shared_words(value, claim, one, evidence) for one in alike), default=0)

    def is_other(source: Value) -> bool:
        if source.unit or _is_cell(source, evidence) or shared_words(value, claim, source, evidence) > best:
            return False
        return bool(_label(source, evidence) or NOUN.match(evidence, source.end))

    return [one for one in sources if not is_other(one)] if best else sources


def _has_date_in_pieces(date: Reading, readings: list[Reading]) -> bool:
    """The evidence may give the day in one place and the year in another."""
    if not isinstance(date, Period) or date.first < YEAR or date.first // YEAR != date.last // YEAR:
        return False
    day, year = Period(date.first % YEAR, date.last % YEAR), Period.of_years(date.first // YEAR, date.first // YEAR)
    has_day = any(isinstance(one, Period) and one.first < YEAR and equals(day, one) for one in readings)
    return has_day and any(equals(year, one) for one in readings)


def _is_borne_out(figure: Figure, bound: str, sources: list[Value]) -> bool:
    if isinstance(figure[0], str):
        figure = figure[:1]  # An ambiguous date in a claim says more than its year.
    readings = [reading for source in sources for own in source.figures for reading in own]
    likeliest = [(own[0], source.bound) for source in sources for own in source.figures]
    return (
        any(equals(claimed, reading) for claimed in figure for reading in readings)
        or any(rounds_to(claimed, reading, bound, own) for claimed in figure for reading, own in likeliest)
        or _has_date_in_pieces(figure[0], readings)
    )


def missing_values(claim: str, evidence: str) -> list[Value]:
    """Return the claim's values that no value of the evidence bears out.

    >>> [value.text for value in missing_values("It weighs 1 g and costs $5.", "It weighs 1,000 mg and costs €5.")]
    ['$5']
    """
    missing = []
    for value in find_values(claim):
        sources = _without_other_numbers(value, claim, _sources(value, claim, evidence), evidence)
        if all(_is_borne_out(figure, value.bound, sources) for figure in value.figures):
            continue
        if not (value.bound and any(meets_bound(value, one) for one in counterparts(value, claim, evidence))):
            missing.append(value)
    return missing


def _length(value: Value) -> int:
    return value.reading.last - value.reading.first if isinstance(value.reading, Period) else 0


def rival(value: Value, claim: str, evidence: str) -> Value | None:
    """Return the evidence's value that most likely stands where the claim has `value`.

    Its text is made for a message: it has the hedge, the unit and the counted noun.

    >>> claim = "The hall has 90 seats."
    >>> rival(find_values(claim)[0], claim, "Built in 1950, the hall has over 300 seats.").text
    'over 300 seats'
    """
    # A source that the claim has elsewhere is taken. But the claim's "2019" does not take every day of that year.
    others = [one.reading for one in find_values(claim) if one != value and _length(one) <= _length(value)]
    for source in counterparts(value, claim, evidence):
        is_related = _relatedness(value, claim, source, evidence) >= _LEAST_FOR_RIVAL
        is_comparable = bool(value.unit) == bool(source.unit) or _is_cell(source, evidence)
        label, own_label = _label(source, evidence), _label(value, claim)
        if label.islower() or own_label.islower():
            is_comparable = label.lower() == own_label.lower()
        if not (is_related and is_comparable) or any(equals(other, source.reading) for other in others):
            continue
        text = f"{source.text} ({source.column_unit})" if source.column_unit else source.text
        if label and label.lower() == own_label.lower():
            text = f"{label} {text}"
        elif isinstance(source.reading, Amount) and not source.unit and (noun := NOUN.match(evidence, source.end)):
            text += noun[0]
        return replace(source, text=source.hedge.lower() + text)
    return None
