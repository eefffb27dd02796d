"""Find a sheet's merged, hidden and uncalculated cells, which openpyxl does not report in read-only mode."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import coordinate_to_tuple
from openpyxl.worksheet.cell_range import CellRange

MOST_COLUMNS = 2**14  # Excel's own.


@dataclass
class SheetLayout:
    """A sheet's merged ranges, its hidden rows and columns, and the cells whose formulas were never calculated.

    XlsxWriter, which pandas prefers, stores 0 for every formula and has Excel calculate it when the file is opened.
    """

    merged: list[CellRange] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    uncalculated: set[str] = field(default_factory=set)
    widths: dict[int, int] = field(default_factory=dict)  # Each row's last column with a value or a formula.

    def rows(self, sheet: Any) -> Iterator[tuple[Any, ...]]:
        """Yield each row's cells up to its last value. Empty cells with a colour may reach the sheet's edge."""
        sheet.reset_dimensions()  # Some programs state a wrong size, which would hide rows.
        for number, row in enumerate(sheet.iter_rows(max_row=max(self.widths, default=1)), 1):
            yield row[: self.widths.get(number, 0)]

    def has_no_value(self, cell: Any) -> bool:
        return cell.value is None or (cell.value == 0 and cell.coordinate in self.uncalculated)


def sheet_layout(path: Path, sheet: str) -> SheetLayout:
    """Stream the sheet's XML, so that a large workbook is not loaded into memory."""
    reader, layout = ExcelReader(path, read_only=True), SheetLayout()
    with closing(reader.archive):
        reader.read_manifest()
        reader.read_workbook()
        part = next(link.target for found, link in reader.parser.find_sheets() if found.name == sheet)
        awaits_calculation = b'fullCalcOnLoad="1"' in reader.archive.read(reader.parser.workbook_part_name)
        with reader.archive.open(part) as xml:
            number = width = column = 0
            for _, element in iterparse(xml):
                tag, is_hidden = element.tag.rpartition("}")[2], element.get("hidden") in ("1", "true")
                if tag == "c":
                    place = element.get("r", "")
                    column = coordinate_to_tuple(place)[1] if place else column + 1
                    width = column if len(element) else width
                    if awaits_calculation and element.find("{*}f") is not None:
                        layout.uncalculated.add(place)
                elif tag == "row":
                    number = int(element.get("r", number + 1))
                    if width:
                        layout.widths[number] = width
                    if is_hidden:
                        layout.hidden_rows.add(number)
                    width = column = 0
                elif tag == "mergeCell":
                    layout.merged.append(CellRange(element.get("ref")))
                elif is_hidden and tag == "col":
                    last = min(int(element.attrib["max"]), MOST_COLUMNS)
                    layout.hidden_columns.update(range(int(element.attrib["min"]), last + 1))
                element.clear()
    return layout


def filled_down(rows: Iterable[tuple[int, list[Any]]], ranges: list[CellRange]) -> Iterator[tuple[int, list[Any]]]:
    """Copy each merged range's value down its first column. `rows` are the numbered rows under the header."""
    pending = sorted(ranges, key=lambda merged: merged.min_row, reverse=True)
    open_ranges: list[tuple[CellRange, Any]] = []
    for number, row in rows:
        open_ranges = [(merged, value) for merged, value in open_ranges if merged.max_row >= number]
        for merged, value in open_ranges:
            row = row + [None] * (merged.min_col - len(row))
            row[merged.min_col - 1] = value
        while pending and pending[-1].min_row <= number:
            merged = pending.pop()
            if merged.min_row == number and merged.min_col <= len(row):
                open_ranges.append((merged, row[merged.min_col - 1]))
        yield number, row
