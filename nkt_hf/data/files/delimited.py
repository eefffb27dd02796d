"""CSV and TSV, read as the text that they hold: `NA` and `1984` stay as they were typed."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, NamedTuple

from nkt_hf.data.files.decoding import lines_of
from nkt_hf.data.files.limits import MAX_CELL
from nkt_hf.data.files.records import HEADER_WITHIN, HeaderScore, Placed, as_text, column_names
from nkt_hf.errors import DataError

_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
# A spreadsheet may evaluate a cell that starts with =, @, +, -, a tab or a carriage return.
# A signed number, such as "-0.5" or "+3%", is harmless.
_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+(?:[=@]|[-+](?![\d.,$€£% ]*+(?:[eE][-+]?\d++)?\Z)))")


def guarded(value: object) -> str:
    """Return a value as a CSV cell. Text that a spreadsheet would evaluate gets an apostrophe first."""
    text = "" if value is None else as_text(value)
    return f"'{text}" if _FORMULA.match(text) else text


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def read_delimited(file: IO[str], name: str, delimiters: str, header_score: HeaderScore) -> Placed:
    """Yield the records under the header, which is the row with the best `header_score`. A title may precede it."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    top = list(islice(lines_of(file, name), 2 * HEADER_WITHIN))
    above, end, delimiter, header = _find_header(top, delimiters, header_score)
    names = column_names(list(map(_unguarded, header)), f"{name}, line {above + 1}")

    def body() -> Iterator[str]:
        file.seek(0)
        return islice(lines_of(file, name), end, None)

    # Many programs write TSV without quoting. If every line has all its cells, split on tabs alone, so that an
    # unmatched quote cannot join several lines into one cell.
    if delimiter == "\t" and all(line.count("\t") == len(names) - 1 for line in body() if line.strip()):
        rows: Iterable[tuple[int, list[str]]] = enumerate(map(_split_tabs, body()), end + 1)
    else:
        rows = _quoted_rows(body(), delimiter, name, end + 1)
    for number, cells in rows:
        if not any(cell.strip() for cell in cells):
            continue
        if any(cell.strip() for cell in cells[len(names) :]) or any(cell.strip() for cell in header[len(cells) :]):
            raise DataError(
                f"{name}, line {number}: found {len(cells)} cells under a header of {len(names)}. "
                f"Give every row all of its cells, and put quotes around a cell that contains {delimiter!r}."
            )
        yield (
            f"{name}, line {number}",
            {n: _unguarded(c) for n, h, c in zip(names, header, cells, strict=False) if h.strip() or c},
        )


class _Header(NamedTuple):
    """A row that may be the header. It takes the lines from `start` up to `end`, counted from 0."""

    start: int
    end: int
    delimiter: str
    cells: list[str]


def _find_header(lines: list[str], delimiters: str, header_score: HeaderScore) -> _Header:
    starts = [index for index, line in enumerate(lines[:HEADER_WITHIN]) if line.strip()]
    rows = [_row_at(lines, start, delimiter) for start in starts for delimiter in delimiters]
    # If no row looks like a header, use the first one, so that the caller's error lists its cells.
    candidates = [row for row in rows if header_score(row.cells)] or rows[: len(delimiters)]
    empty = _Header(0, 1, delimiters[0], [])
    return max(candidates, key=lambda row: (header_score(row.cells), len(row.cells)), default=empty)


def _row_at(lines: list[str], start: int, delimiter: str) -> _Header:
    """Parse the row that starts at a line. A quoted cell may span lines; an unclosed quote ends with its line."""
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        reader = csv.reader([lines[start]], delimiter=delimiter, skipinitialspace=True)
        cells = next(reader)
    return _Header(start, start + reader.line_num, delimiter, cells)


def _split_tabs(line: str) -> list[str]:
    cells = line.rstrip("\r\n").split("\t")
    return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]


def _quoted_rows(lines: Iterable[str], delimiter: str, name: str, first: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    number = first
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise DataError(
            f"{name}, line {number}: {error}. A cell that starts with a quote must end with one, with each quote "
            f"inside it doubled, and may hold at most {MAX_CELL:,} characters."
        ) from error
