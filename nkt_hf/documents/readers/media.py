"""Evaluate CSS media queries for a desktop browser's window."""

import operator
import re
from itertools import pairwise

_PIXELS = {"width": 1280, "device-width": 1280, "height": 800, "device-height": 800}
_PIXELS_IN_AN_EM = 16
_TRUE_TERMS = {
    *("", "all", "screen", "color", "hover", "hover:hover", "pointer:fine", "orientation:landscape"),
    *("prefers-color-scheme:light", "prefers-reduced-motion:no-preference", "scripting:enabled"),
}
_COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
_LENGTH = re.compile(r"(\d*\.?\d+)(?:px|(r?em))?")


def matches_a_screen(queries: str) -> bool:
    """Say whether any query of a list matches.

    >>> [matches_a_screen(query) for query in ("print", "not print", "(max-width: 600px)", "(48rem <= width)")]
    [False, True, False, True]
    """
    for query in re.split(r",|\bor\b", queries.lower()):
        terms = re.split(r"\band\b", re.sub(r"\b(?:not|only)\b|[()]", " ", query))
        if all(_is_true("".join(term.split())) for term in terms) != bool(re.search(r"\bnot\b", query)):
            return True
    return False


def _is_true(term: str) -> bool:
    parts = re.split("([<>]=?|=)", re.sub("^max-(.*):", r"\1<=", re.sub("^min-(.*):", r"\1>=", term)))
    if len(parts) == 1:
        return term in _TRUE_TERMS
    sides = pairwise(map(_pixels, parts[::2]))
    return all(_COMPARISONS[sign](*pair) for sign, pair in zip(parts[1::2], sides, strict=True))


def _pixels(text: str) -> float:
    """An unknown feature or unit is NaN, which makes every comparison false."""
    if length := _LENGTH.fullmatch(text):
        return float(length[1]) * (_PIXELS_IN_AN_EM if length[2] else 1)
    return _PIXELS.get(text, float("nan"))
