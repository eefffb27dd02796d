"""The largest input that is read. Each limit is far above real use, and is checked before the costly work."""

import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nkt_hf.errors import DataError

MAX_CELL = 2**24  # characters in a cell, and in a line of a table
MAX_NESTING = 100  # levels of JSON
MAX_DOCUMENT = 2**25  # bytes in a text, Markdown or HTML file, and characters of text in any document
MAX_UNPACKED = 2**29  # bytes in a file that has to be read whole: JSON, PDF, or the inside of a Word or Excel file
MAX_XML = 2**27  # bytes of XML in an Office file that is read as a document
_MAX_ARROW_NESTING = 30  # levels in a column of Arrow or Parquet. A deeper value is kept as JSON text.


class Limit(NamedTuple):
    most: int
    things: str


# Memory grows with the number of a document's pieces. These keep the reading of any document under 2 GB.
MAX_IN_MARKDOWN = Limit(400_000, "lines and Markdown marks")
MAX_IN_HTML = Limit(500_000, "lines, tags and attributes")
MAX_CSS_TOKENS = Limit(1_000_000, "marks and spaces in its CSS")
MAX_SELECTORS = Limit(20_000, "CSS selectors that hide or show text")
MAX_CELLS = Limit(1_000_000, "cells or values")
MAX_IN_CORPUS = Limit(1_000_000, "sentences")
MAX_IN_OFFICE = Limit(3_000_000, "tags and attributes")
MAX_IN_WORD = Limit(600_000, "tags and attributes besides its formatting")
MAX_PIXELS = Limit(80_000_000, "pixels")


def check_count(count: int, limit: Limit) -> None:
    if count > limit.most:
        raise DataError(f"it holds more than {limit.most:,} {limit.things}, which is the limit. Split it into parts.")


class CellCount:
    """Counts a document's cells as they are read. A merged or shared cell stands once in the file for many."""

    def __init__(self) -> None:
        self._cells = self._characters = 0

    def add(self, row: tuple[str, ...]) -> tuple[str, ...]:
        self._cells += len(row)
        self._characters += sum(map(len, row))
        check_count(self._cells, MAX_CELLS)
        check_size(Path("it"), MAX_DOCUMENT, self._characters)
        return row


def check_cells(text: str) -> None:
    """Refuse a text that could hold too many cells of CSV or values of JSON, before it is parsed."""
    check_count(sum(map(text.count, (*",;|\t\n{[", "\\n"))), MAX_CELLS)


def check_size(path: Path, limit: int, size: int | None = None) -> None:
    size = path.stat().st_size if size is None else size
    if size > limit:
        raise DataError(f"{path} holds more than {limit // 2**20} MiB, which is the limit. Split it into parts.")


def check_archive(path: Path) -> None:
    """Refuse a Word or Excel file that unpacks to too much, however small it is packed."""
    with zipfile.ZipFile(path) as archive:
        check_size(path, MAX_UNPACKED, sum(member.file_size for member in archive.infolist()))


def check_office_document(path: Path) -> None:
    """Refuse an Office file with too much XML, before any of it is parsed. Sheets are streamed, so cells count."""
    check_archive(path)
    cells = markup = 0
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if is_xml(part.filename)]
        check_size(path, MAX_XML, sum(part.file_size for part in parts))
        for part in parts:
            with suppress(zipfile.BadZipFile, zlib.error):  # The reader reports a damaged part.
                xml = archive.read(part)
                if part.filename.startswith("xl/worksheets/"):
                    cells += sum(map(xml.count, (b"<c ", b"<c>", b":c ")))
                else:
                    markup += markup_size(xml)
    check_count(cells, MAX_CELLS)
    check_count(markup, MAX_IN_OFFICE)


def is_xml(name: str) -> bool:
    return name.endswith((".xml", ".rels"))


def markup_size(markup: bytes) -> int:
    """Count the tags and attributes, roughly, without parsing."""
    return markup.count(b"<") - markup.count(b"</") + markup.count(b"=")


def is_too_deep(value: object, levels: int = _MAX_ARROW_NESTING) -> bool:
    if not isinstance(value, list | dict):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(is_too_deep(part, levels - 1) for part in inner if isinstance(part, list | dict))
