"""Find the header and title rows in a grid of cells, and give each data row its column names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest
from typing import NamedTuple

from nkt_hf.documents.tree import NamedRow, Row, Table

# No cell is spread past this column, so that a small file cannot make a huge grid.
_WIDEST_SPAN = 256
_MOST_HEADER_ROWS = 3
_WORDS_IN_A_NAME = 8
_WORD_START = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_")
_YEAR = re.compile(r"(?:19|20)\d\d")


class SpanningCell(NamedTuple):
    text: str
    rows: int = 1
    columns: int = 1


def spread(rows: Iterable[Iterable[SpanningCell]]) -> Iterator[tuple[str, ...]]:
    """Yield each row's texts. A merged cell is repeated in every row and column that it spans."""
    hanging: dict[int, SpanningCell] = {}
    for cells in rows:
        places, column = dict(hanging), 0
        for cell in cells:
            while column in places:
                column += 1
            width = max(1, min(cell.columns, _WIDEST_SPAN - column))
            places.update(dict.fromkeys(range(column, column + width), cell))
        yield tuple(places[at].text if at in places else "" for at in range(max(places, default=-1) + 1))
        hanging = {
            at: cell._replace(rows=cell.rows - 1) for at, cell in places.items() if cell.rows > 1 and at < _WIDEST_SPAN
        }


def split_into_tables(rows: Iterable[Row]) -> Iterator[Table]:
    """Split a sheet into tables, and mark the first row with several cells in each as its header.

    A new table starts at a row with no numbers that follows numeric rows and an empty row.
    """
    table: list[Row] = []
    has_header = has_numbers = follows_a_gap = False
    for row in rows:
        if not any(row.cells):
            follows_a_gap = True
            continue
        if follows_a_gap and has_numbers and not any(map(is_number, row.cells)):
            yield Table(tuple(table))
            table, has_header, has_numbers = [], False, False
        is_wide, is_numeric = len(set(filter(None, row.cells))) > 1, any(map(is_number, row.cells))
        table.append(replace(row, is_header=is_wide and not has_header and not is_numeric))
        has_header |= is_wide
        has_numbers |= is_wide and is_numeric
        follows_a_gap = False
    yield Table(tuple(table))


def named_rows(rows: Sequence[Row]) -> Iterator[NamedRow]:
    """Yield the data rows with their column names. A row with only one text is the title of the rows below it."""
    rows = [row for row in rows if any(row.cells)]
    width = max((sum(map(bool, row.cells)) for row in rows), default=0)
    columns: tuple[str, ...] = ()
    title, has_data, at = "", False, 0
    while at < len(rows):
        row, header = rows[at], _header_at(rows, at, may_guess=not has_data)
        if width == 1 or _is_title(row, has_data, columns):
            text = next(filter(None, row.cells))
            is_last = at + 1 == len(rows) or _is_title(rows[at + 1], has_data, columns)
            if width == 1 or is_last or len(text.split()) > _WORDS_IN_A_NAME:
                yield NamedRow(row.position, (text,), title=title if width > 1 else "")
            title = text
        elif header:
            stacks = zip_longest(*(one.cells for one in header), fillvalue="")
            columns = tuple(" ".join(dict.fromkeys(map(_column_name, filter(None, stack)))) for stack in stacks)
            at += len(header) - 1
            has_data = True
        else:
            names = columns[: len(row.cells)]
            yield NamedRow(row.position, row.cells, names + ("",) * (len(row.cells) - len(names)), title)
            has_data = True
        at += 1


def key_words(key: str) -> str:
    """Return an identifier as words.

    >>> key_words("outdoorSeating"), key_words("unit_price"), key_words("WiFi")
    ('outdoor seating', 'unit price', 'WiFi')
    """
    words = _WORD_START.split(key)
    return key if len(words) == 1 else " ".join(word.lower() if word.istitle() else word for word in words if word)


def _column_name(cell: str) -> str:
    """Split an identifier into words, but leave a capitalized name such as PayPal whole."""
    return key_words(cell) if "_" in cell or cell[0].islower() else cell


def _is_title(row: Row, has_data: bool, columns: tuple[str, ...]) -> bool:
    """Say whether a row has one text, in its first cell or merged across. Above the data, any cell will do."""
    filled = [cell for cell in row.cells if cell]
    if len(set(filled)) > 1 or (len(filled) > 1 and (is_number(filled[0]) or len(columns) == 2)):
        return False
    return bool(row.cells[0]) or not (has_data or (row.is_header and len(row.cells) == 2))


def _header_at(rows: Sequence[Row], at: int, may_guess: bool) -> Sequence[Row]:
    """Return the header rows that start at `at`, if any. The last row, or a bold row of totals, is never one."""
    top = rows[at : min(at + _MOST_HEADER_ROWS, len(rows) - 1)]
    if not top:
        return []
    if may_guess:
        # Two columns with no numbers are often keys and values, with no header.
        is_wide = len(top[0].cells) > 2
        has_numbers = any(map(is_number, rows[at + 1].cells[1:])) and any(map(is_number, rows[-1].cells[1:]))
        is_label = top[0].cells[0].endswith(":")
        is_header = top[0].is_header or (holds_names(top[0]) and (is_wide or has_numbers) and not is_label)
    else:
        is_header = top[0].is_header and holds_names(top[0])
    size = int(is_header)
    while 0 < size < len(top) and holds_names(top[size]) and _is_subheader(*rows[at + size - 1 : at + size + 2]):
        size += 1
    return top[:size]


def holds_names(row: Row) -> bool:
    """Say whether every cell could be a column name: a few words, or a year."""
    return all(
        len(cell.split()) <= _WORDS_IN_A_NAME and (_YEAR.fullmatch(cell) or not is_number(cell)) for cell in row.cells
    )


def _is_subheader(above: Row, row: Row, below: Row) -> bool:
    """Say whether a row is a second header row, under merged cells. In CSV, those end in empty cells."""
    has_merged_cells = any(cell and cell == following for cell, following in pairwise(above.cells))
    heads_numbers = not any(map(is_number, row.cells)) and all(map(is_number, below.cells[2:] or [""]))
    names_no_row = row.is_header or row.cells[0] in ("", above.cells[0]) or heads_numbers
    gaps_filled = sum(map(bool, row.cells[1:])) - sum(map(bool, above.cells[1:])) if all(row.cells[1:]) else 0
    return (has_merged_cells and names_no_row) or gaps_filled >= (1 if heads_numbers else 2)


def is_number(cell: str) -> bool:
    """Say whether a cell has digits and no letters, as a number, a price or a numeric date does."""
    return any(map(str.isdecimal, cell)) and not any(map(str.isalpha, cell))
