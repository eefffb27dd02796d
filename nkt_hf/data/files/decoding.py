"""Turn the bytes of a user's file into text."""

import gzip
import io
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from nkt_hf.data.files.limits import MAX_CELL
from nkt_hf.errors import DataError, OptionError

logger = logging.getLogger(__name__)

_NAME_THE_ENCODING = "If its letters look wrong, name the right one with --encoding (or encoding=)."
_WESTERN = "windows-1252"
_LARGEST_DECODED = 2**26


def decode(content: bytes, path: Path, advice: str = _NAME_THE_ENCODING, is_html: bool = False) -> str:
    """Decode by the byte-order mark, or else as UTF-8, as a web page declares, or as Windows-1252, in that order."""
    from bs4.dammit import EncodingDetector, UnicodeDammit

    declared = EncodingDetector.find_declared_encoding(content, is_html=True) if is_html else None
    # Browsers read a page that declares Latin-1 as Windows-1252, which adds the euro sign and curly quotes.
    encodings = ["utf-8", declared or "utf-8", _WESTERN]
    decoded = UnicodeDammit(content, user_encodings=encodings, exclude_encodings=["iso-8859-1", "latin1"])
    found = decoded.original_encoding
    if found == _WESTERN and _has_utf8_letters(content):
        line = _first_bad_line(content.decode(errors="replace").split("\n"))
        raise DataError(f"{path}{line} is not UTF-8, though other parts are. Retype that line, and save it as UTF-8.")
    if found not in ("utf-8", declared, None):
        logger.warning("%s is not UTF-8, and is read as %s. %s", path, found, advice)
    return decoded.unicode_markup or ""


def _has_utf8_letters(content: bytes) -> bool:
    """Say whether Windows-1252 would garble a UTF-8 character of the file, as in "CafÃ©"."""
    return not content.decode("utf-8", "ignore").encode(_WESTERN, "ignore").isascii()


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[IO[str]]:
    """Open a file, which may be gzipped. A file over 64 MiB is streamed, as UTF-8 unless `encoding` is set."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as file:
        if encoding is None and file.seek(_LARGEST_DECODED) >= 0 and not file.read(1):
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


def _first_bad_line(lines: Iterable[str]) -> str:
    with suppress(UnicodeError):  # UTF-16 with no byte-order mark fails as a whole.
        for number, line in enumerate(lines, 1):
            if "\ufffd" in line:
                return f", line {number}"
    return ""


def lines_of(file: IO[str], name: str) -> Iterator[str]:
    """Yield a file's lines. A line over the limit is refused before it fills the memory."""
    for number, line in enumerate(iter(lambda: file.readline(MAX_CELL + 1), ""), 1):
        if len(line) > MAX_CELL:
            raise DataError(f"{name}, line {number} is longer than {MAX_CELL:,} characters, which is the limit.")
        if "\0" in line:
            raise DataError(
                f"{name}, line {number} has a NUL byte: the file is not text, or is UTF-16 with no byte-order mark "
                "(try --encoding utf-16-le)."
            )
        yield line
