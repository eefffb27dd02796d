"""Say which values of a claim its evidence bears out, and what the evidence has in place of the others."""

import math
import re
from dataclasses import replace
from functools import lru_cache
from itertools import count

from nkt_hf.values.finding import NOUN, STOP_WORD, all_values, find_values
from nkt_hf.values.units import PERCENT, are_alike, converted
from nkt_hf.values.value import YEAR, Amount, Figure, Period, Reading, Time, Value

# How far a rounded figure may be from its source, as a share of the figure.
_ROUNDED = 0.05
_ROUNDED_TO_ZEROS = 0.025
_HEDGED = 0.1
_EXACT_BELOW = 1000  # Without a hedge, the zeros of a smaller number are no sign of rounding.
_POINTS = ("", "exactly", "about", "nearly")  # With any other bound, a value is the edge of a range.
_SAME_KIND = 0.25  # What a like unit adds to the score of the words that two values share.
_LEAST_FOR_RIVAL = 0.15
_CONTEXT_CHARACTERS = 80
_WORD = re.compile(rf"(?<![^\W_])(?!{STOP_WORD})[^\W\d_]{{3,}}")
_SENTENCE_END = re.compile(r"[.!?]\s+(?=[A-Z])")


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
        return min(_HEDGED * size, 2.5 * place if ends_in_five else place)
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
    if isinstance(claimed, Time) and isinstance(source, Time):
        return source.minutes - claimed.minutes
    return None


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


def meets_bound(value: Value, source: Value) -> bool:
    """A source that is itself a bound meets no other: "orders over $50" does not bear out "orders over $40"."""
    if source.bound not in _POINTS:
        return False
    excesses = [_excess(ours[0], theirs[0]) or 0 for ours in value.figures for theirs in source.figures]
    if value.bound == "between":
        return isinstance(value.reading, Amount) and len(source.figures) == 1 and excesses[0] > 0 > excesses[-1]
    if value.bound in ("above", "after"):
        return excesses[-1] > 0  # "From 480 to 512" ends above 500.
    return value.bound in ("below", "before") and excesses[-1] < 0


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
        sources = _sources(value, claim, evidence)
        if all(_is_borne_out(figure, value.bound, sources) for figure in value.figures):
            continue
        if not (value.bound and any(meets_bound(value, one) for one in counterparts(value, claim, evidence))):
            missing.append(value)
    return missing


def rival(value: Value, claim: str, evidence: str) -> Value | None:
    """Return the evidence's value that most likely stands where the claim has `value`.

    Its text is made for a message: it has the hedge, the unit and the counted noun.

    >>> claim = "The hall has 90 seats."
    >>> rival(find_values(claim)[0], claim, "Built in 1950, the hall has over 300 seats.").text
    'over 300 seats'
    """
    others = [one.reading for one in find_values(claim) if one != value]
    for source in counterparts(value, claim, evidence):
        is_related = _relatedness(value, claim, source, evidence) >= _LEAST_FOR_RIVAL
        if not is_related or any(equals(other, source.reading) for other in others):
            continue
        text = source.template.format(source.text)
        if source.label and source.label == value.label:
            text = f"{source.label} {text}"
        elif isinstance(source.reading, Amount) and not source.unit and (noun := NOUN.match(evidence, source.end)):
            text += noun[0]
        return replace(source, text=source.hedge.lower() + text)
    return None
