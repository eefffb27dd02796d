"""Find a page's tables: by their ruled lines, or by text that lines up in columns."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from statistics import median
from typing import Any

from pdfplumber.page import Page

from nkt_hf.documents.readers.pdf.drawn import Box, is_rule, middle
from nkt_hf.documents.readers.pdf.lines import Line, lines_of
from nkt_hf.documents.tree import Row, Table

# A page with more edges is taken for a drawing, because the search for cells takes quadratic time.
_MOST_EDGES = 3000
_FEWEST_RULES = 3
_WORDS_IN_A_CELL = 6
_ROWS_IN_A_CELL = 3


def with_ruled_tables(page: Page, chars: list[Box], shapes: list[Box]) -> list[Line | Table]:
    """Return a page's lines, with each ruled table after the line that stands above it."""
    tables = []
    for found in _grids(page, shapes):
        table, others = _ruled_table(found, chars, page)
        if table is not None:
            tables.append((found.bbox, table))
            chars = others
    lines = lines_of(chars, page)
    following: dict[Line | None, list[Table]] = defaultdict(list)
    for (left, top, right, _), table in tables:
        above = [line for line in lines if line.baseline <= top + line.size and line.left < right and line.right > left]
        following[max(above, key=lambda line: line.baseline, default=None)].append(table)
    parts: list[Line | Table] = [*following[None]]
    for line in lines:
        parts += [line, *following[line]]
    return parts


def _grids(page: Page, shapes: list[Box]) -> list[Any]:
    if sum(map(_is_drawn_as_line, shapes)) < _FEWEST_RULES:
        return []
    ruled = page.filter(lambda one: one["object_type"] != "char" and _is_drawn_as_line(one))
    return ruled.find_tables() if len(ruled.edges) <= _MOST_EDGES else []


def _is_drawn_as_line(shape: Box) -> bool:
    """The edges of a shaded row are not rules."""
    return bool(shape.get("stroke")) or is_rule(shape)


def _ruled_table(found: Any, chars: list[Box], page: Page) -> tuple[Table | None, list[Box]]:
    """Return the table, unless it is only a frame, and the characters that are not in it."""
    xs, ys = (sorted({cell[side] for cell in found.cells for side in sides}) for sides in ((0, 2), (1, 3)))
    cell_at = {}
    for cell in found.cells:
        left, top, right, bottom = cell
        covered = product(range(ys.index(top), ys.index(bottom)), range(xs.index(left), xs.index(right)))
        cell_at.update(dict.fromkeys(covered, cell))
    inside = defaultdict(list)
    for char in chars:
        x, y = middle(char)
        inside[cell_at.get((bisect_right(ys, y) - 1, bisect_right(xs, x) - 1))].append(char)
    others = inside.pop(None, [])
    lines = {cell: lines_of(own, page) for cell, own in inside.items()}

    rows: list[Row] = []
    for row in range(len(ys) - 1):
        cells = [lines.get(cell_at.get((row, column)), []) for column in range(len(xs) - 1)]
        rows += _rows(cells, f"page {page.page_number}")
    is_table = sum(len(set(filter(None, row.cells))) > 1 for row in rows) > 1
    return Table(tuple(rows)) if is_table else None, others


def _rows(cells: list[list[Line]], position: str) -> Iterator[Row]:
    """Yield one row, or one for each line if all cells have equally many, as in a table with only vertical rules."""
    heights = {len(cell) for cell in cells if cell}
    if len(heights) == 1 and max(heights) >= _ROWS_IN_A_CELL:
        for at in range(max(heights)):
            yield Row(position, tuple(cell[at].text if cell else "" for cell in cells))
    else:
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
    is_near = 0 < line.baseline - run[-1].baseline < 3.5 * line.size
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
