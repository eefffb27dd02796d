"""Join a page's characters into phrases and lines."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from nkt_hf.documents.readers.pdf.drawn import UNKNOWN, Box, Drawn, Style
from nkt_hf.text import raised

# Gaps, as shares of the font's size.
_BETWEEN_WORDS, _BETWEEN_CELLS = 0.14, 0.8
_DINGBAT = "\ue000"
_BOLD = re.compile(r"bold|black|demi|-medi|cmbx|sfbx", re.IGNORECASE)
_SYMBOL_FONT = re.compile(r"dingbat|wingding", re.IGNORECASE)
# An unknown glyph before a digit is kept, because it may be a sign or a decimal point.
_SYMBOL = re.compile(f"[\ue000-\uf8ff]|{UNKNOWN}(?![0-9])")
_BULLET = re.compile(r"[•◦▪▫■●○►▶‣⁃·]\s*|(?:[-–*]|\d{1,2}[.)])\s+")


class Phrase(NamedTuple):
    """Adjacent characters in one style. `left` and `right` are along its line, and `x` and `y` are its middle."""

    text: str
    left: float
    right: float
    x: float
    y: float
    style: Style


class Span(NamedTuple):
    """Words with no wide gap between them. In a table they are a cell."""

    text: str
    left: float
    right: float


@dataclass(frozen=True)
class Line:
    """A line of text. `baseline` is in points from the top, and `share_down` is that divided by the page's height."""

    spans: tuple[Span, ...]
    page: int
    baseline: float
    share_down: float
    size: float
    is_bold: bool
    turns: int
    is_recognized: bool = False

    @property
    def text(self) -> str:
        return " ".join(span.text for span in self.spans)

    @property
    def left(self) -> float:
        return self.spans[0].left

    @property
    def right(self) -> float:
        return self.spans[-1].right

    @property
    def position(self) -> str:
        return f"page {self.page}, read by OCR" if self.is_recognized else f"page {self.page}"

    @property
    def bullet(self) -> str:
        """The bullet or the number that it starts with, if any."""
        match = _BULLET.match(self.text)
        return match[0] if match else ""


def phrases_of(drawn: Drawn, seen: np.ndarray, fields: Iterable[Box]) -> list[Phrase]:
    """Return the phrases in the order in which the file draws them, which is the order of reading."""
    text = drawn.letters
    inked = np.flatnonzero(~np.strings.isspace(drawn.codes.view("<U1")))
    shown = np.flatnonzero(seen[inked])
    kept = inked[shown]
    if not len(kept):
        return []
    owners, (left, top, right, bottom) = drawn.owners[kept], (side[kept] for side in drawn.boxes)
    gaps = np.max([left[1:] - right[:-1], left[:-1] - right[1:], top[1:] - bottom[:-1], top[:-1] - bottom[1:]], axis=0)
    gaps /= np.array([style.size for style in drawn.styles])[owners[1:]]
    # A space ends a phrase only where a rule or a form field may start between its words.
    edges = np.sort(np.array([*drawn.rules, *fields]).reshape(-1, 4), axis=0)
    columns, rows = np.searchsorted(edges[:, 0], (left + right) / 2), np.searchsorted(edges[:, 1], (top + bottom) / 2)
    is_divided = (gaps > _BETWEEN_CELLS) | (np.diff(columns) != 0) | (np.diff(rows) != 0)
    is_apart = np.where(np.diff(kept) > 1, is_divided, gaps > _BETWEEN_WORDS)
    starts = np.flatnonzero(np.append(True, is_apart | (np.diff(shown) > 1) | (np.diff(owners) != 0)))
    lows = (np.minimum.reduceat(side, starts).tolist() for side in (left, top))
    highs = (np.maximum.reduceat(side, starts).tolist() for side in (right, bottom))
    ends = kept[np.append(starts[1:], len(kept)) - 1] + 1
    phrases = []
    places = zip(owners[starts].tolist(), kept[starts].tolist(), ends.tolist(), map(Box, *lows, *highs), strict=True)
    for owner, start, end, box in sorted(places):
        style = drawn.styles[owner]
        letters = _DINGBAT if _SYMBOL_FONT.search(style.font) else text[start:end]
        upright = box.turned(style.turns, drawn.width, drawn.height)
        middle = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        phrases.append(Phrase(letters + " " * text.startswith(" ", end), upright.left, upright.right, *middle, style))
    return phrases


def lines_of(phrases: list[Phrase], page_size: tuple[float, float], page: int) -> list[Line]:
    runs: list[list[Phrase]] = []
    for phrase in phrases:
        if runs and _continues(runs[-1][-1], phrase):
            runs[-1].append(phrase)
        else:
            runs.append([phrase])
    return [_line(run, page_size, page) for run in runs]


def _continues(before: Phrase, phrase: Phrase) -> bool:
    one, other = before.style, phrase.style
    is_level = abs(one.baseline - other.baseline) < 0.7 * max(one.size, other.size)
    return one.turns == other.turns and is_level and phrase.left > max(before.left, before.right - one.size) - one.size


def _line(run: list[Phrase], page_size: tuple[float, float], page: int) -> Line:
    weights: dict[float, float] = defaultdict(float)
    for phrase in run:
        weights[phrase.style.size] += len(phrase.text) * phrase.style.size**3  # Large type is the minority in "10⁻¹²".
    size = max(weights, key=weights.__getitem__)
    main = next(phrase.style for phrase in run if phrase.style.size == size)
    cells = [[run[0]]]
    for before, phrase in pairwise(run):
        if phrase.left - before.right > _BETWEEN_CELLS * size:
            cells.append([])
        cells[-1].append(phrase)
    spans = [Span(_text(cell, main), cell[0].left, cell[-1].right) for cell in cells]
    if len(spans) > 1 and _BULLET.fullmatch(f"{spans[0].text} "):
        spans[:2] = [Span(f"{spans[0].text} {spans[1].text}", spans[0].left, spans[1].right)]
    is_bold = all(_BOLD.search(phrase.style.font) for phrase in run if any(map(str.isalnum, phrase.text)))
    share_down = main.baseline / page_size[1 - main.turns % 2]
    return Line(tuple(spans), page, main.baseline, share_down, size, is_bold, main.turns)


def _text(phrases: list[Phrase], main: Style) -> str:
    """Return a span's text. A symbol glyph is a bullet at its start, and is dropped elsewhere."""
    parts, right = [], phrases[0].right
    for phrase in phrases:
        if phrase.left - right > _BETWEEN_WORDS * main.size:
            parts.append((False, " "))
        is_raised = phrase.style.size < 0.9 * main.size and phrase.style.baseline < main.baseline - 0.15 * main.size
        parts.append((is_raised, phrase.text))
        right = phrase.right
    runs = ((is_up, "".join(text for _, text in run)) for is_up, run in groupby(parts, lambda part: part[0]))
    text = "".join(raised(text) if is_up else text for is_up, text in runs)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # PDFium splits a pair of surrogates.
    return " ".join(("•" * bool(_SYMBOL.match(text)) + _SYMBOL.sub("", text)).split())
