"""Turn the bytes of a user's file into text."""

import gzip
import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from nkt_hf.data.files.limits import MAX_CELL, MAX_DOCUMENT
from nkt_hf.errors import DataError, OptionError

logger = logging.getLogger(__name__)

_NAME_THE_ENCODING = (
    "If its letters look wrong, name the right one with --encoding (or encoding=). With utf-8, that finds a stray byte."
)


def decode(content: bytes, path: Path, advice: str = _NAME_THE_ENCODING, is_html: bool = False) -> str:
    """Read text as its byte-order mark says, or else as UTF-8, as a web page declares, or as Windows-1252."""
    from bs4.dammit import EncodingDetector, UnicodeDammit

    if not content:
        return ""
    declared = EncodingDetector.find_declared_encoding(content, is_html=True) if is_html else None
    decoded = UnicodeDammit(content, user_encodings=["utf-8", declared or "utf-8", "windows-1252"])
    if decoded.original_encoding not in ("utf-8", declared, None):
        logger.warning("%s is not UTF-8, and is read as %s. %s", path, decoded.original_encoding, advice)
    return decoded.unicode_markup or ""


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[IO[str]]:
    """Open a file, which may be gzipped. One too large to hold is streamed, as UTF-8 unless `encoding` is given."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as file:
        if encoding is None and file.seek(MAX_DOCUMENT) >= 0 and not file.read(1):
            file.seek(0)
            file, encoding = io.BytesIO(decode(file.read(), path).encode()), "utf-8"
        file.seek(0)
        try:
            text = io.TextIOWrapper(file, "utf-8-sig" if encoding in (None, "utf-8", "utf8") else encoding)
        except LookupError as error:
            raise OptionError(f"There is no encoding named {encoding!r}.") from error
        try:
            yield text
        except UnicodeError as error:
            text.seek(0)
            text.reconfigure(errors="replace")
            raise DataError(
                f"{path}{_first_bad_line(text)} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its "
                "encoding (encoding=, --encoding): spreadsheets write cp1252 or utf-16."
            ) from error


def _first_bad_line(file: IO[str]) -> str:
    with suppress(UnicodeError):  # UTF-16 with no byte-order mark fails as a whole.
        for number, line in enumerate(file, 1):
            if "\ufffd" in line:
                return f", line {number}"
    return ""


def lines_of(file: IO[str], name: str) -> Iterator[str]:
    """Yield a file's lines, and refuse one past the limit before it fills the memory."""
    for number, line in enumerate(iter(lambda: file.readline(MAX_CELL + 1), ""), 1):
        if len(line) > MAX_CELL:
            raise DataError(f"{name}, line {number} is longer than {MAX_CELL:,} characters, which is the limit.")
        if "\0" in line:
            raise DataError(
                f"{name}, line {number} has a NUL byte: the file is not text, or is UTF-16 with no byte-order mark "
                "(try --encoding utf-16-le)."
            )
        yield line
