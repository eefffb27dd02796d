"""Excel and CSV files as documents. The file's name is their title."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils.escape import unescape

from nkt_hf.data.files import limits
from nkt_hf.data.files.number_formats import as_shown
from nkt_hf.data.files.sheet_layout import sheet_layout
from nkt_hf.documents.readers.plain import text_of
from nkt_hf.documents.tables import is_number
from nkt_hf.documents.tree import Block, Document, Heading, Row, Table
from nkt_hf.errors import DataError
from nkt_hf.text import raised

_LINES_SAMPLED = 50


def read(path: Path) -> Document:
    blocks = _workbook(path) if path.suffix.lower() == ".xlsx" else _tables(_delimited(path))
    return Document(list(blocks), path.stem.replace("_", " "))


def _delimited(path: Path) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL))
    lines = [f"{line}\n" for line in text_of(path).split("\n")]

    def usual_width(delimiter: str) -> tuple[bool, int]:
        rows = islice(filter(None, csv.reader(lines, delimiter=delimiter)), _LINES_SAMPLED)
        widths = [len(row) for row in rows] or [0]
        return widths[0] == median_high(widths) > 1, median_high(widths)

    reader = csv.reader(
        lines, delimiter=max("\t;,|", key=usual_width), skipinitialspace=True, strict=path.suffix != ".tsv"
    )
    number = 1
    try:
        for cells in reader:
            yield Row(f"line {number}", tuple(cell.strip() for cell in cells))
            number = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"line {number}: {error}. A cell that starts with a quote must end with one.") from error


def _workbook(path: Path) -> Iterator[Block]:
    limits.check_archive(path)
    with closing(load_workbook(path, read_only=True, data_only=True, rich_text=True)) as book:
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                is_unnamed = sheet.title.rstrip("0123456789 ") == "Sheet"
                yield Heading(f"sheet {sheet.title}", "" if is_unnamed else sheet.title, 1)
                yield from _tables(_sheet_rows(path, sheet))


def _sheet_rows(path: Path, sheet: Any) -> Iterator[Row]:
    layout, size = sheet_layout(path, sheet.title), 0
    pending = sorted(layout.merged, key=lambda merged: merged.min_row, reverse=True)
    open_ranges: list[tuple[Any, str]] = []
    sheet.reset_dimensions()  # Some programs state a wrong size, which would hide rows.
    for number, cells in enumerate(sheet.iter_rows(), 1):
        texts = {column: "" if layout.has_no_value(cell) else _shown(cell) for column, cell in enumerate(cells, 1)}
        while pending and pending[-1].min_row <= number:
            merged = pending.pop()
            open_ranges.append((merged, texts.get(merged.min_col, "")))
        open_ranges = [(merged, text) for merged, text in open_ranges if merged.max_row >= number]
        for merged, text in open_ranges:
            texts.update(dict.fromkeys(range(merged.min_col, merged.max_col + 1), text))
        size += sum(map(len, texts.values())) + len(texts)
        limits.check_size(path, limits.MAX_DOCUMENT, size)
        if number not in layout.hidden_rows:
            columns = (column for column in range(1, max(texts, default=0) + 1) if column not in layout.hidden_columns)
            yield Row(f"sheet {sheet.title}, row {number}", tuple(texts.get(column, "") for column in columns))


def _shown(cell: Any) -> str:
    if isinstance(cell.value, CellRichText):
        return "".join(part if isinstance(part, str) else _styled(part.text, part.font) for part in cell.value).strip()
    return _styled(unescape(str(as_shown(cell.value, cell.number_format))), cell.font).strip()


def _styled(text: str, font: Any) -> str:
    if font.strike:
        return ""
    return raised(text) if font.vertAlign == "superscript" else text


def _tables(rows: Iterable[Row]) -> Iterator[Table]:
    """A table's first row of several cells is its header. After an empty row, words below numbers start a new table."""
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
