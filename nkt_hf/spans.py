"""The words of a claim that its evidence does not support."""

import json
import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

# The start and the end of some characters of a text.
Range = tuple[int, int]
NOWHERE: Range = (0, 0)

# A word, a figure such as 1,200.5, or one punctuation mark.
_WORD = re.compile(r"\w+(?:(?:['’]|(?<=\d)[.,:](?=\d))\w+)*|\S")
# If no word reaches the threshold, those with this share of the highest probability are marked.
_NEAR_THE_HIGHEST = 0.7


@dataclass(frozen=True)
class Span:
    """Words that the evidence does not support.

    Attributes:
        start, end: Their offsets in the claim or, in the result of `check_text`, in the whole text.
        text: The words.
        probability: The highest probability, among the words, of not being supported.

    Example:
        >>> nkt_hf.Span(9, 14, "three", 0.98).text == "Mars has three moons."[9:14]
        True
    """

    start: int
    end: int
    text: str
    probability: float


def parsed_ranges(cell: Any, text: str) -> list[Range] | None:
    """Read a cell of [start, end] pairs, or of objects with those fields. Return None unless all lie within the text.

    A spreadsheet holds them as JSON text.

    >>> parsed_ranges("[[0, 4]]", "Mars"), parsed_ranges([{"start": 0, "end": 5}], "Mars")
    ([(0, 4)], None)
    """
    try:
        given = json.loads((cell or "").strip() or "[]") if isinstance(cell, str | None) else cell
        pairs = [(one["start"], one["end"]) if isinstance(one, dict) else one for one in given]
        ranges = [(operator.index(start), operator.index(end)) for start, end in pairs]
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    return ranges if all(0 <= start < end <= len(text) for start, end in ranges) else None


def likely_spans(
    claim: str, tokens: Sequence[Range], probabilities: Sequence[float], threshold: float = 0.5
) -> list[Span]:
    """Return the likely words of an unsupported claim, given each token's probability of being unsupported.

    >>> likely_spans("It is very old.", [(0, 2), (3, 5), (6, 10), (11, 14), (14, 15)], [0.1, 0.1, 0.9, 0.6, 0.7])
    [Span(start=6, end=14, text='very old', probability=0.9)]
    """
    words = [
        Span(start, end, claim[start:end], float(probability))
        for (start, end), probability in zip(tokens, probabilities, strict=True)
        if any(map(str.isalnum, claim[start:end]))
    ]
    least = min(threshold, _NEAR_THE_HIGHEST * max((word.probability for word in words), default=1.0))
    return joined((word for word in words if word.probability >= least), claim)


def joined(spans: Iterable[Span], text: str) -> list[Span]:
    """Sort spans, and join those that have no word between them."""
    found: list[Span] = []
    for span in sorted(spans, key=lambda one: one.start):
        if found and not any(map(str.isalnum, text[found[-1].end : span.start])):
            last = found.pop()
            end = max(last.end, span.end)
            span = Span(last.start, end, text[last.start : end], max(last.probability, span.probability))
        found.append(span)
    return found


def realigned(ranges: Iterable[Sequence[int]], old: str, new: str) -> list[Range]:
    """Return where ranges of one text stand in a rewording of it, widened to whole words.

    A word that was replaced stands where its replacement does. Words that the new text lacks are `NOWHERE`.

    >>> realigned([(0, 8), (14, 15)], "The quay cost 40 million.", "It cost **40** million.")
    [(0, 2), (10, 12)]
    """
    old_words, new_words = list(_WORD.finditer(old)), list(_WORD.finditer(new))
    before, after = ([word[0].lower() for word in own] for own in (old_words, new_words))
    matcher = SequenceMatcher(a=before, b=after, autojunk=False)
    places: dict[int, Range] = {}  # For each character of the old text.
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        for number, word in enumerate(old_words[old_start:old_end] if change != "delete" else ()):
            first, last = (new_start + number,) * 2 if change == "equal" else (new_start, new_end - 1)
            places |= dict.fromkeys(range(*word.span()), (new_words[first].start(), new_words[last].end()))
    found = ([places[at] for at in range(max(0, start), min(end, len(old))) if at in places] for start, end in ranges)
    return [(own[0][0], own[-1][1]) if own else NOWHERE for own in found]


def moved(spans: Sequence[Span], claim: str, text: str, start: int, end: int) -> list[Span]:
    """Move a claim's spans to `text[start:end]`, the sentence that the claim was made from."""
    places = realigned(((span.start, span.end) for span in spans), claim, text[start:end])
    return [
        Span(start + first, start + last, text[start + first : start + last], span.probability)
        for span, (first, last) in zip(spans, places, strict=True)
        if first < last
    ]
