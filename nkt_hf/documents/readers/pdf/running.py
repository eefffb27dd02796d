"""Remove running headers, running footers and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from nkt_hf.documents.readers.pdf.lines import Line
from nkt_hf.documents.sentences import ends_a_sentence
from nkt_hf.documents.tree import Table

_NUMBER = r"(?:(?:page|p\.)\s*)?(?:\d{1,4}|\b[ivx]{1,6}\b)(?:\s*(?:of|/)\s*\d{1,4})?"
_ALONE = re.compile(rf"[-–—\s]*{_NUMBER}[-–—\s]*", re.IGNORECASE)
_AT_AN_END = re.compile(rf"^{_NUMBER}|{_NUMBER}$|page \d+", re.IGNORECASE)
_PAGE_NUMBER = re.compile(r"(?<=[Pp]age )\d{1,4}|^\d{1,4}\b|\b\d{1,4}$")
# A running line is this near to the top or the foot, as a share of the page's height.
_MARGIN, _MARGIN_OF_A_NUMBER = 0.13, 0.22
_MOST_RUNNING_LINES = 4


def without_running_lines(pages: list[list[Line | Table]]) -> list[list[Line | Table]]:
    """Remove each isolated line in the top or bottom margin that is a page number or is repeated on other pages."""
    lines = [[part for part in page if isinstance(part, Line)] for page in pages]
    outer = [line for page in lines for line in _outer_lines(page)]
    running = {line for line in outer if _ALONE.fullmatch(line.text)} | _on_most_pages(lines)
    outer = [line for line in outer if min(line.share_down, 1 - line.share_down) < _MARGIN]
    counts = Counter(map(_without_number, outer))
    running |= {line for line in outer if counts[_without_number(line)] > 1}
    # A one-page chapter's footer is not repeated, but it has a number, and the position and size of the others.
    places = {_place(line) for line in running}
    running |= {line for line in outer if _place(line) in places and _AT_AN_END.search(line.text)}
    return [[part for part in page if isinstance(part, Table) or part not in running] for page in pages]


def _on_most_pages(pages: list[list[Line]]) -> set[Line]:
    """Return the first and last lines that are the same on most pages, apart from a page number."""

    def pattern(line: Line) -> tuple[float, str]:
        return line.size, _PAGE_NUMBER.sub(lambda number: str(int(number[0]) - line.page), line.text, count=1)

    ends = {pick(page, key=lambda line: line.baseline) for page in pages if page for pick in (min, max)}
    # A table's header is repeated too, and has more cells.
    ends = {line for line in ends if len(line.spans) < 3 and not ends_a_sentence(line.text)}
    counts = Counter(key for line in ends for key in {pattern(line), (line.size, line.text)})
    return {line for line in ends if max(counts[pattern(line)], counts[line.size, line.text]) > max(1, len(pages) / 2)}


def _outer_lines(lines: list[Line]) -> Iterator[Line]:
    """Yield the top and bottom lines that are separated from the body by a wide gap."""
    downwards = sorted(lines, key=lambda line: line.baseline)
    usual_size = max((line.size for line in lines if len(line.text) > 40), default=100)
    for edge, inwards in ((0, downwards), (1, downwards[::-1])):
        outer = [line for line in inwards[:_MOST_RUNNING_LINES] if abs(line.share_down - edge) < _MARGIN_OF_A_NUMBER]
        neighbours = enumerate(pairwise(inwards[: len(outer) + 1]), 1)
        gaps = [count for count, (one, other) in neighbours if abs(one.baseline - other.baseline) > 1.9 * one.size]
        yield from (line for line in outer[: gaps[0] if gaps else 0] if line.size <= 1.1 * usual_size)


def _place(line: Line) -> tuple[int, float]:
    return round(line.baseline / 2), line.size


def _without_number(line: Line) -> tuple[tuple[int, float], str]:
    return _place(line), _AT_AN_END.sub("", line.text).strip()
