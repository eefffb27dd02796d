"""Read the visible content of each kind of document into one tree. A reader is imported when it is first needed."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from nkt_hf.data.files import limits
from nkt_hf.data.files.decoding import decode
from nkt_hf.documents.tree import Document
from nkt_hf.errors import DataError, NktError
from nkt_hf.extras import require

# The module whose `read` takes each suffix.
READERS = {
    **dict.fromkeys((".txt", ".md", ".markdown", ".json", ".jsonl"), "text"),
    **dict.fromkeys((".html", ".htm"), "html"),
    ".pdf": "pdf",
    ".eml": "mail",
    ".docx": "word",
    ".pptx": "slides",
    ".xlsx": "sheets",
    **dict.fromkeys((".csv", ".tsv"), "delimited"),
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".tif", ".tiff"), "pictures"),
}
# The optional package that a module needs, and the extra that installs it.
_NEEDS = {
    "pdf": ("pypdfium2", "documents"),
    "word": ("mammoth", "documents"),
    "slides": ("pptx", "documents"),
    "pictures": ("rapidocr", "ocr"),
}
DAMAGED = "it is damaged."
NEEDS_OCR = 'To read it by OCR, run this in your clone of nkt_hf: pip install ".[ocr]"'
NOT_RECOGNIZED = "it is an image in which OCR found no text."
NOT_A_PAGE = "it looks like a logo or a photo. To read it by OCR anyway, name the file itself."


def has_ocr() -> bool:
    return find_spec("rapidocr") is not None


def check_readable(path: Path) -> None:
    """Refuse a file before it is opened. A named pipe would block forever."""
    if path.is_dir():
        raise DataError("it is a folder that cannot be listed, or a link to one above the documents.")
    if not path.is_file():
        raise DataError("it is a pipe, a device or a broken link, and not a file.")
    if path.suffix.lower() not in READERS:
        raise DataError(f"only {', '.join(READERS)} files are read.")


def read_document(path: Path, is_named: bool = True) -> Document:
    """Read a file by its suffix. Raise `DataError`, with the cause, if it cannot be read.

    OCR is slow, so a picture that the user has not named is read only if it looks like a page.
    """
    check_readable(path)
    module = READERS[path.suffix.lower()]
    try:
        if module in _NEEDS:
            require(*_NEEDS[module], f"Reading {path.suffix.lower()}")
        reader = import_module(f"{__name__}.{module}")
        if module == "pictures" and not is_named:
            reader.check_is_page(path)
        return reader.read(path)
    except NktError as error:
        raise DataError(str(error).replace(f"{path}, line", "line").replace(str(path), "it")) from error
    except Exception as error:  # A parser of damaged files may raise anything.
        raise DataError(
            f"it is damaged, locked or not what its name says ({type(error).__name__}: {error})."
        ) from error


@contextmanager
def or_unread(document: Document, position: str) -> Iterator[None]:
    """List a damaged part as unread, and go on with the rest of the file. A limit still refuses the whole file."""
    try:
        yield
    except (NktError, MemoryError):
        raise
    except Exception:
        document.unread[position] = DAMAGED


def text_of(path: Path, is_html: bool = False) -> str:
    limits.check_size(path, limits.MAX_DOCUMENT)
    return decoded(path.read_bytes(), path, is_html)


def decoded(content: bytes, path: Path, is_html: bool) -> str:
    if content in (b"", BOM_UTF8):  # The decoder would log that it failed.
        return ""
    text = decode(content, path, "If its letters look wrong, save it as UTF-8.", is_html)
    if "\0" in text:
        raise DataError("it is not text: it has a NUL byte.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
