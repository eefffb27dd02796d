"""Excel workbooks. A cell is read as the sheet shows it and written with its own type, never as a formula."""

import math
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.datavalidation import DataValidation

from nkt_hf.data.files import limits
from nkt_hf.data.files.number_formats import DATES, as_shown
from nkt_hf.data.files.records import HEADER_WITHIN, HeaderScore, Placed, Shown, as_text, column_names, stored
from nkt_hf.data.files.reviewed import CHOICES, CORRECTION, has_verdicts, our_column
from nkt_hf.data.files.sheet_layout import MOST_COLUMNS, SheetLayout, filled_down, sheet_layout
from nkt_hf.errors import DataError, NktError

_MOST_ROWS, _MOST_CHARACTERS = 2**20, 2**15 - 1  # Excel's own.
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read_sheet(path: Path, header_score: HeaderScore, sheet: str | None) -> Placed:
    """Read the named sheet, or else the only one that has a header of claims."""
    try:
        limits.check_archive(path)
        # A formula with no saved value is read as its text, from a second copy of the workbook.
        with closing(load_workbook(path, True, data_only=True)) as values, closing(load_workbook(path, True)) as typed:
            name = _choose(values, header_score, sheet, path)
            layout = sheet_layout(path, name)
            rows = _cells(values[name], typed[name], layout)
            yield from _records(rows, layout.merged, header_score, f"{path}, sheet {name}")
    except NktError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, TypeError) as error:
        raise DataError(f"{path} is damaged, locked by a password, or not an Excel workbook: {error}") from error


def _cells(values: Any, typed: Any, layout: SheetLayout) -> Iterator[list[Any]]:
    for row, formulas in zip(layout.rows(values), layout.rows(typed), strict=True):
        cells = [
            own.value
            if layout.has_no_value(cell) and cell.data_type != "str"
            else as_shown(cell.value, cell.number_format)
            for cell, own in zip(row, formulas, strict=True)
        ]
        yield [unescape(cell).replace("\r\n", "\n") if type(cell) is str else cell for cell in cells]


def _texts(row: Iterable[Any]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in row]


def _choose(book: Any, header_score: HeaderScore, asked: str | None, path: Path) -> str:
    names = [sheet.title for sheet in book.worksheets]
    if asked is not None:
        if asked not in names:
            raise DataError(f"{path} has no sheet named {asked!r}. It has {', '.join(map(repr, names))}.")
        return asked
    top = SheetLayout(widths=dict.fromkeys(range(1, HEADER_WITHIN + 1), MOST_COLUMNS))
    tops = {name: [_texts(row) for row in _cells(book[name], book[name], top)] for name in names}
    found = [name for name, rows in tops.items() if any(map(header_score, rows))]
    if len(found) > 1:
        raise DataError(
            f"{path}: the claims could be on the sheet {found[0]!r} or {found[1]!r}. Choose with sheet= or --sheet."
        )
    return [*found, *(name for name in names if tops[name]), *names][0]


def _records(rows: Iterator[list[Any]], merged: list[CellRange], header_score: HeaderScore, name: str) -> Placed:
    top = list(islice(rows, HEADER_WITHIN))
    filled = [number for number, row in enumerate(top) if _holds_text(row)]
    if not filled:
        return
    above = max(filled, key=lambda number: header_score(_texts(top[number])))
    header = _texts(top[above])
    names = column_names(header, f"{name}, row {above + 1}")
    body = ((number, row) for number, row in enumerate(chain(top[above + 1 :], rows), above + 2) if _holds_text(row))
    for number, row in filled_down(body, merged):
        record = {}
        for at, (title, cell) in enumerate(zip_longest(header, row)):
            if (title or "").strip() or cell is not None:
                record[names[at] if at < len(names) else f"column_{at + 1}"] = cell
        yield f"{name}, row {number}", record


def _holds_text(row: list[Any]) -> bool:
    return bool("".join(_texts(row)).strip())


def check_row(values: Iterable[Any], number: int, place: str) -> None:
    """Refuse what Excel cannot hold. `number` is that of the row in the sheet, where the header is 1."""
    is_too_long = any(isinstance(text, str) and len(text) > _MOST_CHARACTERS for text in map(_storable, values))
    if number > _MOST_ROWS or is_too_long:
        raise DataError(
            f"{place}: Excel holds {_MOST_ROWS:,} rows, and {_MOST_CHARACTERS:,} characters in a cell. "
            "Write .csv or .jsonl instead."
        )


def write_sheet(rows: Iterable[list[Any]], scratch: Path, path: Path) -> None:
    """Write a header and rows to `scratch`. Errors name `path`."""
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Results")
    sheet.freeze_panes = "A2"
    try:
        for number, row in enumerate(rows, 1):
            check_row(row, number, f"{path}, row {number}")
            if number == 1:
                _offer_corrections(sheet, row)
            sheet.append([_cell(sheet, value) for value in row])
    except BaseException:
        sheet.close()
        raise
    book.save(scratch)


def _offer_corrections(sheet: Any, header: list[str]) -> None:
    """Add a drop-down list to the `correction` column of a sheet of verdicts."""
    name = our_column(CORRECTION, header)
    if name and has_verdicts(header):
        letter = get_column_letter(header.index(name) + 1)
        cells = f"{letter}2:{letter}{_MOST_ROWS}"
        sheet.data_validations.append(DataValidation("list", f'"{",".join(CHOICES)}"', allow_blank=True, sqref=cells))


def _cell(sheet: Any, value: Any) -> Any:
    storable = _storable(value)
    cell = WriteOnlyCell(sheet, storable)
    if isinstance(storable, str):
        cell.data_type = "s"
    elif isinstance(value, Shown):
        cell.number_format = value.number_format
    return cell


def _storable(value: Any) -> Any:
    value = stored(value)
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return value if math.isfinite(value) else str(value)
    is_date = isinstance(value, DATES) and not getattr(value, "tzinfo", None)
    if value is None or is_date or (isinstance(value, int) and abs(value) < 10**15):
        return value
    return _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(value))
