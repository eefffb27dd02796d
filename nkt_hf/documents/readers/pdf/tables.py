"""Find a page's tables: by their ruled lines, or by text that lines up in columns."""

import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import median, mode

import numpy as np
from scipy import ndimage

from nkt_hf.documents.readers.pdf.drawn import Box, Drawn
from nkt_hf.documents.readers.pdf.lines import Line, Phrase, lines_of
from nkt_hf.documents.tree import Row, Table

# Rules are drawn on a bitmap with pixels of this size, in points, or larger ones on a large page.
_PIXEL, _MOST_PIXELS_A_SIDE = 1.5, 1000
_WORDS_IN_A_CELL = 6
_ROWS_IN_A_CELL = 3


def with_ruled_tables(phrases: list[Phrase], drawn: Drawn, page: int) -> list[Line | Table]:
    """Return a page's lines, with each ruled table after the line that stands above it."""
    tables, size = [], (drawn.width, drawn.height)
    taken: set[Phrase] = set()
    for box, grid, cells in _grids(phrases, drawn):
        lines = {cell: lines_of([one for one in own if one not in taken], size, page) for cell, own in cells.items()}
        turns = mode([line.turns for own in lines.values() for line in own] or [0])
        rows = [row for own in np.rot90(grid, -turns) for row in _rows([lines.get(cell, []) for cell in own])]
        if sum(len(set(filter(None, row.cells))) > 1 for row in rows) > 1:  # Otherwise it is only a frame.
            tables.append((box.turned(turns, *size), turns, Table(tuple(rows))))
            taken.update(*cells.values())
    others = lines_of([phrase for phrase in phrases if phrase not in taken], size, page)
    following: dict[Line | None, list[Table]] = defaultdict(list)
    for box, turns, table in sorted(tables, key=lambda one: one[0].top):
        level = [one for one in others if one.turns == turns and one.baseline <= box.top + one.size]
        above = [one for one in level if one.left < box.right and one.right > box.left]
        following[max(above, key=lambda line: line.baseline, default=None)].append(table)
    parts: list[Line | Table] = [*following[None]]
    for line in others:
        parts += [line, *following[line]]
    return parts


def _grids(phrases: list[Phrase], drawn: Drawn) -> Iterator[tuple[Box, np.ndarray, dict[int, list[Phrase]]]]:
    """Yield each connected set of rules, smallest first, as its box, a grid of cell numbers, and each cell's phrases.

    A cell is a rectangular area that the rules enclose. A merged cell has the same number in several places.
    """
    if not drawn.rules:
        return
    pixel = max(_PIXEL, max(drawn.width, drawn.height) / _MOST_PIXELS_A_SIDE)
    ink = np.zeros((int(drawn.height / pixel) + 1, int(drawn.width / pixel) + 1), bool)
    for left, top, right, bottom in np.maximum(0, np.array(drawn.rules) / pixel + [-1, -1, 2, 2]).astype(int):
        ink[top:bottom, left:right] = True  # Thickened, so that rules that nearly meet are joined.
    networks, _ = ndimage.label(ink)
    extents = sorted(enumerate(ndimage.find_objects(networks), 1), key=lambda one: ink[one[1]].size)
    for number, (down, across) in extents:
        areas, count = ndimage.label(networks[down, across] != number)
        if count < 4:
            continue
        boxes = enumerate(ndimage.find_objects(areas), 1)
        corners = {cell: (box[0].start, box[1].start) for cell, box in boxes if (areas[box] == cell).mean() > 0.8}
        cells = defaultdict(list)
        # A phrase on a rule belongs to the nearest cell.
        areas = np.where(areas, areas, ndimage.maximum_filter(areas, 5))
        for phrase in phrases:
            y, x = int(phrase.y / pixel) - down.start, int(phrase.x / pixel) - across.start
            if 0 <= y < areas.shape[0] and 0 <= x < areas.shape[1] and areas[y, x] in corners:
                cells[areas[y, x]].append(phrase)
        if cells:
            box = Box(across.start * pixel, down.start * pixel, across.stop * pixel, down.stop * pixel)
            yield box, areas[np.ix_(*map(_distinct, zip(*corners.values(), strict=True)))], cells


def _distinct(places: tuple[int, ...]) -> list[int]:
    """Return the last of each group of places that are only a rule's thickness apart."""
    return [place for place, following in pairwise([*sorted(places), sys.maxsize]) if following - place > 2]


def _rows(cells: list[list[Line]]) -> Iterator[Row]:
    """Yield one row, or one for each line if all cells have equally many, as in a table with only vertical rules."""
    position = next((line.position for cell in cells for line in cell), "")
    heights = {len(cell) for cell in cells if cell}
    if len(heights) == 1 and max(heights) >= _ROWS_IN_A_CELL:
        for at in range(max(heights)):
            yield Row(position, tuple(cell[at].text if cell else "" for cell in cells))
    elif heights:
        is_bold = all(line.is_bold for cell in cells for line in cell)
        yield Row(position, tuple(" ".join(line.text for line in cell) for cell in cells), is_bold)


def with_unruled_tables(parts: list[Line | Table]) -> Iterator[Line | Table]:
    """Make a table of each run of lines whose wide gaps line up."""
    run: list[Line] = []
    for part in parts:
        if run and not (isinstance(part, Line) and _continues(run, part)):
            yield from _table_or_lines(run)
            run = []
        if isinstance(part, Line) and (run or len(part.spans) > 1):
            run.append(part)
        else:
            yield part
    yield from _table_or_lines(run)


def _continues(run: list[Line], line: Line) -> bool:
    """Say whether a line continues a table. One with a single span must be to the right of the first column."""
    is_near = 0 < line.baseline - run[-1].baseline < 3.5 * line.size and line.turns == run[-1].turns
    return is_near and (len(line.spans) > 1 or line.left > run[0].spans[0].right)


def _table_or_lines(run: list[Line]) -> list[Line] | list[Table]:
    starts, right = [], float("-inf")
    for span in sorted((span for line in run for span in line.spans), key=lambda span: span.left):
        if span.left > right:
            starts.append(span.left)
        right = max(right, span.right)
    wide = [line for line in run if len(line.spans) > 1]
    is_grid = min(len(wide), len(starts)) > 1 and len(wide) + len(starts) > 4
    if not is_grid or median(min(len(span.text.split()) for span in line.spans) for line in wide) > _WORDS_IN_A_CELL:
        return run
    grid: list[list[str]] = []
    for line in run:
        if len(line.spans) > 1:
            grid.append([""] * len(starts))
        for span in line.spans:
            column = bisect_right(starts, span.left) - 1
            grid[-1][column] = f"{grid[-1][column]} {span.text}".strip()
    return [
        Table(tuple(Row(line.position, tuple(cells), line.is_bold) for line, cells in zip(wide, grid, strict=True)))
    ]
