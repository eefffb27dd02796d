"""The largest input that is read. Each limit is far above real use, and is checked before the costly work."""

import zipfile
from pathlib import Path

from nkt_hf.errors import DataError

MAX_CELL = 2**24  # characters in a cell, and in a line of a table
MAX_NESTING = 100  # levels of JSON
MAX_DOCUMENT = 2**26  # bytes in a text, Markdown or HTML file, and characters of text in any document
MAX_UNPACKED = 2**29  # bytes in a file that has to be read whole: JSON, PDF, or the inside of a Word or Excel file
_MAX_ARROW_NESTING = 30  # levels in a column of Arrow or Parquet. A deeper value is kept as JSON text.


def check_size(path: Path, limit: int, size: int | None = None) -> None:
    size = path.stat().st_size if size is None else size
    if size > limit:
        raise DataError(f"{path} holds more than {limit // 2**20} MiB, which is the limit. Split it into parts.")


def check_archive(path: Path) -> None:
    """Refuse a Word or Excel file that unpacks to too much, however small it is packed."""
    with zipfile.ZipFile(path) as archive:
        check_size(path, MAX_UNPACKED, sum(member.file_size for member in archive.infolist()))


def is_too_deep(value: object, levels: int = _MAX_ARROW_NESTING) -> bool:
    if not isinstance(value, list | dict):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(is_too_deep(part, levels - 1) for part in inner if isinstance(part, list | dict))
