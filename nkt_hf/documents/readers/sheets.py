"""Excel workbooks. The file's name is their title."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils.escape import unescape

from nkt_hf.data.files import limits
from nkt_hf.data.files.number_formats import as_shown
from nkt_hf.data.files.sheet_layout import sheet_layout
from nkt_hf.documents.readers import or_unread
from nkt_hf.documents.tables import split_into_tables
from nkt_hf.documents.tree import Document, Heading, Row
from nkt_hf.text import raised


def read(path: Path) -> Document:
    limits.check_office_document(path)
    document, count = Document([], path.stem.replace("_", " ")), limits.CellCount()
    with closing(load_workbook(path, read_only=True, data_only=True, rich_text=True, keep_links=False)) as book:
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            with or_unread(document, position := f"sheet {sheet.title}"):
                tables = list(split_into_tables(_sheet_rows(path, sheet, count)))
                is_unnamed = sheet.title.rstrip("0123456789 ") == "Sheet"
                document.blocks.extend([Heading(position, "" if is_unnamed else sheet.title, 1), *tables])
    return document


def _sheet_rows(path: Path, sheet: Any, count: limits.CellCount) -> Iterator[Row]:
    layout = sheet_layout(path, sheet.title)
    pending = sorted(layout.merged, key=lambda merged: merged.min_row, reverse=True)
    open_ranges: list[tuple[Any, str]] = []
    for number, cells in enumerate(layout.rows(sheet), 1):
        texts = {column: _shown(cell) for column, cell in enumerate(cells, 1) if not layout.has_no_value(cell)}
        while pending and pending[-1].min_row <= number:
            merged = pending.pop()
            open_ranges.append((merged, texts.get(merged.min_col, "")))
        open_ranges = [(merged, text) for merged, text in open_ranges if text and merged.max_row >= number]
        for merged, text in open_ranges:
            texts.update(dict.fromkeys(range(merged.min_col, merged.max_col + 1), text))
        if number not in layout.hidden_rows:
            columns = (column for column in range(1, max(texts, default=0) + 1) if column not in layout.hidden_columns)
            shown = tuple(texts.get(column, "") for column in columns)
            yield Row(f"sheet {sheet.title}, row {number}", count.add(shown))


def _shown(cell: Any) -> str:
    if isinstance(cell.value, CellRichText):
        return "".join(part if isinstance(part, str) else _styled(part.text, part.font) for part in cell.value).strip()
    return _styled(unescape(str(as_shown(cell.value, cell.number_format))), cell.font).strip()


def _styled(text: str, font: Any) -> str:
    if font.strike:
        return ""
    return raised(text) if font.vertAlign == "superscript" else text
