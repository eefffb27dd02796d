"""Give every row of a merged range the value that the sheet shows beside it."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.worksheet.cell_range import CellRange


def merged_ranges(path: Path, sheet: str) -> list[CellRange]:
    """Return a sheet's merged ranges. openpyxl gives them only for a workbook that it holds whole in memory."""
    reader = ExcelReader(path, read_only=True)
    with closing(reader.archive):
        reader.read_manifest()
        reader.read_workbook()
        part = next(link.target for found, link in reader.parser.find_sheets() if found.name == sheet)
        ranges = []
        with reader.archive.open(part) as xml:
            for _, element in iterparse(xml):
                if element.tag.endswith("}mergeCell"):
                    ranges.append(CellRange(element.get("ref")))
                element.clear()
    return ranges


def filled_down(rows: Iterable[tuple[int, list[Any]]], ranges: list[CellRange]) -> Iterator[tuple[int, list[Any]]]:
    """Copy each range's value down its first column. `rows` are the numbered rows under the header that hold a cell."""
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
