"""Join a page's characters into lines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from pdfplumber.page import Page

from nkt_hf.documents.readers.pdf.drawn import Box
from nkt_hf.text import raised

# Gaps, as shares of the font's size.
_BETWEEN_WORDS, _BETWEEN_CELLS = 0.14, 0.8
_BOLD = re.compile(r"bold|black|demi|-medi|cmbx|sfbx", re.IGNORECASE)
_SYMBOLS = re.compile(r"dingbat|wingding", re.IGNORECASE)
_BULLET = re.compile(r"[•◦▪▫■●○►▶‣⁃·]\s*|(?:[-–*]|\d{1,2}[.)])\s+")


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
        return f"page {self.page}"

    @property
    def bullet(self) -> str:
        """The bullet or the number that it starts with, if any."""
        match = _BULLET.match(self.text)
        return match[0] if match else ""


def lines_of(chars: Iterable[Box], page: Page) -> list[Line]:
    return [_line(run, page) for run in _runs(chars) if any(not char["text"].isspace() for char in run)]


def _is_rotated(char: Box) -> bool:
    return abs(char["matrix"][1]) > abs(char["matrix"][0]) / 4


def _runs(chars: Iterable[Box]) -> Iterator[list[Box]]:
    run: list[Box] = []
    for char in chars:
        if run and not _continues(run[-1], char):
            yield run
            run = []
        run.append(char)
    yield run


def _continues(before: Box, char: Box) -> bool:
    if _is_rotated(before) or _is_rotated(char):
        return _is_rotated(before) == _is_rotated(char)
    shared_height = min(before["bottom"], char["bottom"]) - max(before["top"], char["top"])
    is_level = shared_height > 0.3 * min(before["height"], char["height"])
    return is_level and char["x0"] > before["x0"] - before["height"]


def _size(char: Box) -> float:
    return round(char["width"] if _is_rotated(char) else char["height"], 1)


def _line(run: list[Box], page: Page) -> Line:
    inked = [char for char in run if not char["text"].isspace()]
    sizes = Counter(map(_size, inked))
    size = max(sizes, key=lambda one: sizes[one] * one**3)  # Favour large type, which is the minority in "10⁻¹²".
    baseline = next(char["bottom"] for char in inked if _size(char) == size)
    spans = []
    for cell in _cells(run, size):
        own = [char for char in cell if not char["text"].isspace()]
        spans.append(Span(_text(cell, size, baseline), own[0]["x0"], own[-1]["x1"]))
    if len(spans) > 1 and _BULLET.fullmatch(f"{spans[0].text} "):
        spans[:2] = [Span(f"{spans[0].text} {spans[1].text}", spans[0].left, spans[1].right)]
    is_bold = all(_BOLD.search(str(char["fontname"])) for char in inked if char["text"].isalnum())
    return Line(tuple(spans), page.page_number, baseline, (baseline - page.bbox[1]) / page.height, size, is_bold)


def _cells(run: list[Box], size: float) -> list[list[Box]]:
    cells: list[list[Box]] = []
    last_inked = None
    for char in run:
        if not char["text"].isspace():
            if last_inked is None or char["x0"] - last_inked["x1"] > _BETWEEN_CELLS * size:
                cells.append([])
            last_inked = char
        if cells:
            cells[-1].append(char)
    return cells


def _text(chars: list[Box], size: float, baseline: float) -> str:
    def is_raised(char: Box) -> bool:
        return _size(char) < 0.9 * size and char["bottom"] < baseline - 0.2 * size and not _is_rotated(char)

    parts = [(is_raised(chars[0]), _letter(chars[0], is_first=True))]
    for before, char in pairwise(chars):
        gap = max(char["x0"] - before["x1"], char["top"] - before["bottom"], before["top"] - char["bottom"])
        if gap > _BETWEEN_WORDS * size:
            parts.append((False, " "))
        parts.append((is_raised(char), _letter(char)))
    runs = ((is_up, "".join(text for _, text in run)) for is_up, run in groupby(parts, lambda part: part[0]))
    return " ".join("".join(raised(text) if is_up else text for is_up, text in runs).split())


def _letter(char: Box, is_first: bool = False) -> str:
    """Return a character's text. A symbol glyph is a bullet at the start of a line, and is dropped elsewhere."""
    text = char["text"]
    is_symbol = text.startswith("(cid:") or "\ue000" <= text <= "\uf8ff" or _SYMBOLS.search(str(char["fontname"]))
    if is_symbol and not text.isspace():
        return "•" if is_first else ""
    return text
