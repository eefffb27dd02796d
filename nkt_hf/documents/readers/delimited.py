"""CSV and TSV, as a file or inside a text."""

import csv
import re
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path
from statistics import mean, median_high

from nkt_hf.data.files import limits
from nkt_hf.documents.readers import text_of
from nkt_hf.documents.sentences import ends_a_sentence
from nkt_hf.documents.tables import holds_names, is_number, split_into_tables
from nkt_hf.documents.tree import Block, Document, Row
from nkt_hf.errors import DataError

_DELIMITERS = "\t;,|"
_ROWS_SAMPLED = 50
_MEAN_WORDS_IN_A_NAME = 2
# A comma or a semicolon that is punctuation: before a space, or in a number such as 1,200.
_PUNCTUATION = re.compile(r"[,;](?:\s|$)|\d,\d{3}\b")
# An empty line, a fence, a heading or a lead-in.
_BOUNDARY = re.compile(r"^$|^```|^#|:$")
_LIST_MARKER = re.compile(r"[-+*•]|\(?\w[.)]")
_MARKDOWN_RULE = re.compile(r"[-|: ]*-[-|: ]*\n")


def read(path: Path) -> Document:
    limits.check_cells(text := text_of(path))
    lines = _lines(text)

    # csv.Sniffer fails on a file with a title row or with one column.
    def usual_width(delimiter: str) -> tuple[bool, int]:
        rows = islice(filter(None, csv.reader(lines, delimiter=delimiter)), _ROWS_SAMPLED)
        widths = [len(row) for row in rows] or [0]
        return widths[0] == median_high(widths) > 1, median_high(widths)

    rows = _rows(lines, 0, max(_DELIMITERS, key=usual_width), 1, strict=path.suffix.lower() != ".tsv")
    return Document(list(split_into_tables(row for row, _ in rows)))


def find_tables(text: str, first_line: int) -> Iterator[tuple[int, int, list[Block]]]:
    """Yield the start, the end and the blocks of each table in a text. A table starts with its header."""
    lines = _lines(text)
    starts = [0, *accumulate(map(len, lines))]
    at = 0
    while at < len(lines) - 1:
        delimiter = _delimiter_at(lines, at)
        if delimiter is None:
            at += 1
            continue
        rows, ends = zip(*_table_at(lines, at, delimiter, first_line), strict=True)
        yield starts[at], starts[ends[-1]] - 1, list(split_into_tables(rows))
        at = ends[-1]


def _lines(text: str) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL))
    return [f"{line}\n" for line in text.split("\n")]


def _rows(lines: list[str], start: int, delimiter: str, first_line: int, strict: bool) -> Iterator[tuple[Row, int]]:
    """Yield each row from the line `start` on, with the index of the line after it."""
    following = (lines[at] for at in range(start, len(lines)))
    reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True, strict=strict)
    at = start
    try:
        for cells in reader:
            row = Row(f"line {first_line + at}", tuple(cell.strip() for cell in cells))
            at = start + reader.line_num
            yield row, at
    except csv.Error as error:
        advice = "A cell that starts with a quote must end with one."
        raise DataError(f"line {first_line + at}: {error}. {advice}") from error


def _table_at(lines: list[str], start: int, delimiter: str, first_line: int = 1) -> Iterator[tuple[Row, int]]:
    """Yield the rows that fit the first one. The table ends at a line that does not, which is then read as prose."""
    width, last_end = 0, start
    try:
        for row, end in _rows(lines, start, delimiter, first_line, strict=delimiter != "\t"):
            width, line = width or len(row.cells), lines[end - 1].rstrip(",;\n")
            if not row.cells and end == last_end + 1:
                continue
            if not lines[last_end].strip():  # After an empty line, words may be prose or another table's header.
                has_figures = any(map(is_number, row.cells)) and not holds_names(row)
                fits = len(row.cells) == width and has_figures and f"{delimiter} " not in line
            else:
                fits = len(row.cells) == width or (1 < len(row.cells) < width and not _PUNCTUATION.search(line))
            if not fits:
                return
            last_end = end
            yield row, end
    except DataError:
        return


def _delimiter_at(lines: list[str], at: int) -> str | None:
    """Return the delimiter of the table whose header is this line, if there is one."""
    # Markdown's own tables are left to its parser.
    if any(_MARKDOWN_RULE.fullmatch(line) for line in lines[max(0, at - 1) : at + 2] if "|" in line):
        return None
    above = lines[at - 1].strip() if at else ""
    for delimiter in _DELIMITERS:
        if delimiter in lines[at] and (delimiter not in above or above.endswith((":", "."))):
            sample = list(islice(_table_at(lines, at, delimiter), _ROWS_SAMPLED))
            rows = [row for row, _ in sample]
            if len(rows) < 2 or not _is_header(rows[0]):
                continue
            if delimiter not in ",;" or not _PUNCTUATION.search(lines[at].rstrip(",;\n")):
                is_table = _has_short_names(rows) or _has_number_column(rows)
            else:  # Prose is punctuated like this too, so every sign of a table is needed.
                below = "".join(lines[sample[-1][1] : sample[-1][1] + 1]) if len(rows) < _ROWS_SAMPLED else ""
                stands_alone = _BOUNDARY.search(above) and _BOUNDARY.search(below.strip())
                is_table = bool(stands_alone) and len(rows) > 2 and _has_short_names(rows) and _has_number_column(rows)
            if is_table:
                return delimiter
    return None


def _is_header(row: Row) -> bool:
    names = [cell for cell in row.cells if cell]
    if len(names) < 2 or _LIST_MARKER.fullmatch(names[0]) or names[0].endswith(":") or ends_a_sentence(names[-1]):
        return False
    return holds_names(row)


def _has_short_names(rows: list[Row]) -> bool:
    return mean(len(name.split()) for name in rows[0].cells) <= _MEAN_WORDS_IN_A_NAME


def _has_number_column(rows: list[Row]) -> bool:
    return any(
        not is_number(name) and all(is_number(cell) and not cell.endswith(".") for cell in cells)
        for name, *cells in zip(*(row.cells for row in rows), strict=False)
    )
