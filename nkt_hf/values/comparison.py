"""Compare the values of a claim with those of its evidence."""

import calendar
import math
import re
from dataclasses import replace
from functools import lru_cache

from nkt_hf.values.finding import NOUN, STOP_WORD, all_values, find_values
from nkt_hf.values.units import PERCENT, converted
from nkt_hf.values.value import YEAR, Amount, Figure, Period, Reading, Time, Value

# How far a rounded figure may be from its source, as a share of the figure.
_ROUNDED = 0.05
_ROUNDED_TO_ZEROS = 0.025
_HEDGED = 0.1
_EXACT_BELOW = 1000  # Without a hedge, the zeros of a smaller number are no sign of rounding.
_CONTEXT_CHARACTERS = 80
_WORD = re.compile(rf"(?<![^\W_])(?!{STOP_WORD})[^\W\d_]{{3,}}", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?]\s+(?=[A-Z])|\n")


def _in_unit_of(claimed: Amount, source: Amount) -> float | None:
    """Return the source's number in the claim's unit. A bare number takes any unit."""
    return converted(source.number, source.unit, claimed.unit) if claimed.unit and source.unit else source.number


def _last_significant_place(amount: Amount) -> float:
    place = amount.step
    while place and amount.number and round(amount.number / place) % 10 == 0 and place < abs(amount.number):
        place *= 10
    return place


def _tolerance(claimed: Amount, source: Amount, is_hedged: bool) -> float:
    """Return how far the source may be from the claimed number, and still be rounded to it."""
    size, place = abs(claimed.number), _last_significant_place(claimed)
    if is_hedged:
        ends_in_five = bool(place) and round(size / place) % 5 == 0
        return min(_HEDGED * size, 2.5 * place if ends_in_five else place)
    has_rounded_zeros = size >= _EXACT_BELOW or (claimed.unit and source.unit and claimed.unit != source.unit)
    to_zeros = min(_ROUNDED_TO_ZEROS * size, place / 2) if has_rounded_zeros else 0
    return max(min(_ROUNDED * size, claimed.step / 2), to_zeros)


def _equals(claimed: Reading, source: Reading) -> bool:
    """Say whether the source is the claimed value. A date also equals the month or the year that it is in."""
    if isinstance(claimed, Amount) and isinstance(source, Amount):
        number = _in_unit_of(claimed, source)
        is_ratio = (claimed.unit, source.unit) == (PERCENT, "") and 0 < source.number < 1
        numbers = [] if number is None else [number, 100 * number] if is_ratio else [number]
        return any(math.isclose(claimed.number, one, rel_tol=1e-14, abs_tol=1e-9 * claimed.step) for one in numbers)
    if isinstance(claimed, Period) and isinstance(source, Period):
        shift = source.first // YEAR * YEAR if claimed.first < YEAR else 0
        return claimed.first + shift <= source.first and source.last <= claimed.last + shift
    if isinstance(claimed, Time) and isinstance(source, Time):
        return (claimed.minutes - source.minutes) % (12 * 60 if claimed.is_either_half else 24 * 60) == 0
    return claimed == source


def _rounds_to(claimed: Reading, source: Reading, value: Value) -> bool:
    if not (isinstance(claimed, Amount) and isinstance(source, Amount)):
        return False
    number = _in_unit_of(claimed, source)
    if number is None or (number > claimed.number and value.bound in ("nearly", "below")):
        return False
    if number < claimed.number and value.bound == "above":
        return False
    is_hedged = value.bound in ("about", "nearly", "above", "below")
    return abs(number - claimed.number) <= _tolerance(claimed, source, is_hedged) * (1 + 1e-9)


def _order(claimed: Reading, source: Reading) -> float | None:
    """Return a positive number if the source is greater or later, and None if the two are of different kinds."""
    if isinstance(claimed, Amount) and isinstance(source, Amount):
        number = _in_unit_of(claimed, source)
        return None if number is None else number - claimed.number
    if isinstance(claimed, Period) and isinstance(source, Period):
        if (claimed.first < YEAR) != (source.first < YEAR):
            claimed, source = (Period(one.first % YEAR, one.last % YEAR) for one in (claimed, source))
        return (source.first > claimed.last) - (source.last < claimed.first)
    if isinstance(claimed, Time) and isinstance(source, Time):
        return source.minutes - claimed.minutes
    if isinstance(claimed, str) and isinstance(source, str):
        return 0 if re.sub(r"\d+", "0", claimed) == re.sub(r"\d+", "0", source) else None
    return None


@lru_cache(maxsize=4096)
def _context(text: str, start: int, end: int) -> dict[str, float]:
    """Return the stems of the words around a value in its sentence. The nearer a word, the more it weighs."""
    before = _SENTENCE_END.split(text[max(0, start - _CONTEXT_CHARACTERS) : start])[-1]
    after = _SENTENCE_END.split(text[end : end + _CONTEXT_CHARACTERS])[0]
    weights: dict[str, float] = {}
    for words in (reversed(_WORD.findall(before)), _WORD.findall(after)):
        for distance, word in enumerate(words, 1):
            stem = word.lower().removesuffix("s")[:5]
            weights[stem] = max(weights.get(stem, 0), 1 / distance)
    return weights


def _relatedness(value: Value, claim: str, source: Value, evidence: str) -> float:
    """Score how likely two values are to measure the same thing, by their units and the words around them."""
    ours, theirs = _context(claim, value.start, value.end), _context(evidence, source.start, source.end)
    score = sum(weight * theirs.get(stem, 0) for stem, weight in ours.items())
    if isinstance(value.reading, Amount) and isinstance(source.reading, Amount):
        has_unit = bool(value.reading.unit), bool(source.reading.unit)
        return score + 0.25 if all(has_unit) else score / 4 if any(has_unit) else score
    return score + 0.25


def _counterparts(value: Value, claim: str, evidence: str) -> list[Value]:
    """Return the evidence's values that may stand where the claim has this one, the likeliest first."""
    same_kind = [source for source in find_values(evidence) if _order(value.reading, source.reading) is not None]
    scores = [_relatedness(value, claim, source, evidence) for source in same_kind]
    least = max(scores, default=0) / 2
    ranked = sorted(zip(scores, same_kind, strict=True), key=lambda pair: -pair[0])
    return [source for score, source in ranked if score >= least and (score or len(ranked) == 1)]


def _meets_bound(value: Value, source: Value) -> bool:
    """A source that is itself a bound meets no other: "orders over $50" does not bear out "orders over $40"."""
    if source.bound not in ("", "about", "nearly"):
        return False
    orders = [_order(ours[0], theirs[0]) or 0 for ours in value.figures for theirs in source.figures]
    if value.bound == "between":
        return len(source.figures) == 1 and orders[0] > 0 > orders[-1]
    if value.bound in ("above", "after"):
        return min(orders) > 0
    return max(orders) < 0


def _is_borne_out(figure: Figure, value: Value, evidence: str) -> bool:
    sources = [source for one in all_values(evidence) for source in one.figures]
    if isinstance(figure[0], str):
        figure = figure[:1]  # An ambiguous date in a claim says more than its year.
    elif isinstance(name := figure[-1], str) and "." in name and any(_order(name, one[-1]) == 0 for one in sources):
        figure = (name,)  # Python 3.10 is not Python 3.1.
    if any(_equals(claimed, one) for claimed in figure for source in sources for one in source):
        return True
    if any(_rounds_to(claimed, source[0], value) for claimed in figure for source in sources):
        return True
    date = figure[0]
    if not isinstance(date, Period) or date.first < YEAR or date.first // YEAR != date.last // YEAR:
        return False
    # The evidence may give the day in one place and the year in another.
    periods = [source[0] for source in sources if isinstance(source[0], Period)]
    day, year = Period(date.first % YEAR, date.last % YEAR), date.first // YEAR
    has_day = any(one.first < YEAR and _equals(day, one) for one in periods)
    return has_day and any(_equals(Period.of_years(year, year), one) for one in periods)


def missing_values(claim: str, evidence: str) -> list[Value]:
    """Return the claim's values that no value of the evidence bears out.

    >>> [value.text for value in missing_values("It weighs 1 g and costs $5.", "It weighs 1,000 mg and costs €5.")]
    ['$5']
    """
    missing = []
    for value in find_values(claim):
        if all(_is_borne_out(figure, value, evidence) for figure in value.figures):
            continue
        is_open = value.bound in ("above", "below", "after", "before", "between")
        if not (is_open and any(_meets_bound(value, source) for source in _counterparts(value, claim, evidence))):
            missing.append(value)
    return missing


def rival(value: Value, claim: str, evidence: str) -> Value | None:
    """Return the evidence's value that most likely stands where the claim has `value`, with its hedge and its noun.

    >>> claim = "The hall has 90 seats."
    >>> rival(find_values(claim)[0], claim, "Built in 1950, the hall has over 300 seats.").text
    'over 300 seats'
    """
    others = [one for one in find_values(claim) if one != value]
    for source in _counterparts(value, claim, evidence):
        if not any(_equals(one.reading, source.reading) for one in others):
            is_count = isinstance(source.reading, Amount) and not source.reading.unit
            noun = NOUN.match(evidence, source.end) if is_count else None
            start, end = source.start - len(source.hedge), noun.end() if noun else source.end
            return replace(source, start=start, end=end, text=evidence[start:end])
    return None


def _restated_date(value: Value, source: Value) -> str | None:
    ours, theirs = value.reading, source.reading
    if ours == theirs and len(source.figures[0]) == len(value.figures[0]):
        return value.text
    if not isinstance(theirs, Period) or theirs.first != theirs.last or re.search(r"[a-z]", source.text, re.I):
        return None
    year, month, day = theirs.first // YEAR, calendar.month_name[theirs.first // 100 % 100], theirs.first % 100
    is_day_first = value.text[0].isdecimal() and not value.text[:4].isdecimal()
    return f"{day} {month} {year}" if is_day_first else f"{month} {day}, {year}"


def _restated_value(value: Value, claim: str, source: Value, evidence: str) -> str | None:
    """Return the source in the claim's form, or None if it is another value."""
    if len(value.figures) != len(source.figures):
        return None
    pairs = [(ours[0], theirs[0]) for ours, theirs in zip(value.figures, source.figures, strict=True)]
    is_equal = all(_equals(*pair) for pair in pairs)
    if isinstance(value.reading, Period):
        return _restated_date(value, source) if is_equal and len(pairs) == 1 else None
    if isinstance(value.reading, Time):
        return value.text if is_equal and not value.reading.is_either_half else None
    if not (isinstance(value.reading, Amount) and isinstance(source.reading, Amount)):
        return None
    if bool(value.reading.unit) != bool(source.reading.unit) or value.text.endswith("+"):
        return None
    if is_equal:
        return value.text + "+" * source.text.endswith("+") if _relatedness(value, claim, source, evidence) else None
    is_rounded = all(_rounds_to(*pair, value) or _equals(*pair) for pair in pairs)
    if not is_rounded or source.bound not in ("", "about") or source not in _counterparts(value, claim, evidence)[:1]:
        return None
    hedge = value.hedge.lower() if value.hedge.lower().startswith(("nearly", "almost")) else "about "
    return value.text if source.bound else hedge + value.text


def restated(claim: str, evidence: str) -> str:
    """Rewrite each value of the evidence that equals one of the claim's in the claim's form. The model cannot convert.

    >>> restated("Sales were $1.284 billion on March 4.", "On 2026-03-04, sales were $1,284 million.")
    'On March 4, 2026, sales were $1.284 billion.'
    """
    sources = find_values(evidence)
    written = {source.text.lower() for source in sources}
    values = [value for value in find_values(claim) if value.text.lower() not in written]
    pieces, at = [], 0
    for source in sources:
        text = next(filter(None, (_restated_value(value, claim, source, evidence) for value in values)), None)
        if text:
            is_timestamp = evidence.startswith("T", source.end)
            pieces += [evidence[at : source.start], text, " at " * is_timestamp]
            at = source.end + is_timestamp
    return "".join(pieces) + evidence[at:]
