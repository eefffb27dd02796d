"""PDF files. pdfplumber gives each character's place and font, and the ruled tables. The layout is inferred here."""

from pathlib import Path

import pdfplumber
from pdfplumber.page import Page

from nkt_hf.data.files import limits
from nkt_hf.documents.readers.pdf.blocks import blocks_of
from nkt_hf.documents.readers.pdf.drawn import Drawn
from nkt_hf.documents.readers.pdf.lines import Line
from nkt_hf.documents.readers.pdf.running import without_running_lines
from nkt_hf.documents.readers.pdf.seen import seen_characters
from nkt_hf.documents.readers.pdf.tables import with_ruled_tables, with_unruled_tables
from nkt_hf.documents.tree import Document, Table

_SCANNED = "it is an image with no text. A scanned page needs text recognition (OCR) first."
# A page is a scan if images cover over `_LOGO` of it and it has no text, or over `_WHOLE_PAGE` and it has only a stamp.
_LOGO, _WHOLE_PAGE = 0.03, 0.5
_MARGIN = 0.1
# A page with this many curves may hold text that was converted to outlines.
_CURVES_OF_TEXT = 100


def read(path: Path) -> Document:
    limits.check_size(path, limits.MAX_UNPACKED)
    pages: list[list[Line | Table]] = []
    pictured: list[float] = []
    size = 0
    with pdfplumber.open(path) as pdf:
        for page in pdf.pages:
            drawn = Drawn.on(page)
            size += len(drawn.chars)
            limits.check_size(path, limits.MAX_DOCUMENT, size)
            pages.append(with_ruled_tables(page, seen_characters(page, drawn), drawn.shapes))
            pictured.append(_pictured_share(page, drawn))
            page.close()
    pages = without_running_lines(pages)
    unread = {f"page {at + 1}": _SCANNED for at, parts in enumerate(pages) if _is_scanned(parts, pictured[at])}
    return Document(blocks_of([part for page in pages for part in with_unruled_tables(page)]), unread=unread)


def _pictured_share(page: Page, drawn: Drawn) -> float:
    """Return the share of a page that images cover. A page of many curves counts as half covered."""
    if sum(shape["object_type"] == "curve" for shape in drawn.shapes) >= _CURVES_OF_TEXT:
        return _WHOLE_PAGE
    area = sum(shape["width"] * shape["height"] for shape in drawn.shapes if shape["object_type"] == "image")
    return area / max(1, page.width * page.height)


def _is_scanned(parts: list[Line | Table], pictured: float) -> bool:
    texts = [part for part in parts if isinstance(part, Table) or any(map(str.isalnum, part.text))]
    if not texts:
        return pictured > _LOGO
    in_margins = all(isinstance(part, Line) and not _MARGIN < part.share_down < 1 - _MARGIN for part in texts)
    return in_margins and pictured > _WHOLE_PAGE
