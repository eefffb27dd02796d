"""PDF files. PDFium gives each character's place and font, the lines and the form fields. The layout is inferred."""

from contextlib import closing
from pathlib import Path
from threading import Lock

from pypdfium2 import PdfDocument, PdfiumError

from nkt_hf.data.files import limits
from nkt_hf.documents.readers.pdf.annotations import annotations_of, with_fields
from nkt_hf.documents.readers.pdf.blocks import blocks_of
from nkt_hf.documents.readers.pdf.drawn import UNKNOWN, Drawn
from nkt_hf.documents.readers.pdf.lines import Line, phrases_of
from nkt_hf.documents.readers.pdf.running import without_running_lines
from nkt_hf.documents.readers.pdf.seen import is_seen
from nkt_hf.documents.readers.pdf.tables import with_ruled_tables, with_unruled_tables
from nkt_hf.documents.tree import Document, Table

_UNMAPPED = "some of its text is in a font that does not say which letters it shows."
_SCANNED = "it is an image with no text. A scanned page needs text recognition (OCR) first."
# A page is a scan if images cover over `_LOGO` of it and it has no text, or over `_WHOLE_PAGE` and it has only a stamp.
_LOGO, _WHOLE_PAGE = 0.03, 0.5
_MARGIN = 0.1
# A page with this many curves may hold text that was converted to outlines.
_CURVES_OF_TEXT = 100
_MOST_UNMAPPED = 0.1
# PDFium is not thread-safe, even on different files.
_PDFIUM = Lock()


def read(path: Path) -> Document:
    limits.check_size(path, limits.MAX_UNPACKED)
    pages: list[list[Line | Table]] = []
    unread, pictured, size = {}, {}, 0
    with _PDFIUM, PdfDocument(path) as pdf:
        pdf.init_forms()
        for number in range(1, len(pdf) + 1):
            try:
                with closing(pdf[number - 1]) as page:
                    drawn = Drawn(page)
                    size += len(drawn.letters)
                    limits.check_size(path, limits.MAX_DOCUMENT, size)
                    fields, strikes = annotations_of(drawn)
                    phrases = with_fields(
                        phrases_of(drawn, is_seen(drawn, strikes), (box for box, _ in fields)), fields
                    )
                    pages.append(with_ruled_tables(phrases, drawn, number))
            except (PdfiumError, ValueError, ArithmeticError) as error:
                unread[number] = f"it is damaged ({error})."
                pages.append([])
                continue
            pictured[number] = max(drawn.pictured, _WHOLE_PAGE * (drawn.curves >= _CURVES_OF_TEXT))
            if drawn.letters.count(UNKNOWN) > _MOST_UNMAPPED * len(drawn.letters):
                unread[number] = _UNMAPPED
    pages = without_running_lines(pages)
    unread |= {number: _SCANNED for number, share in pictured.items() if _is_scanned(pages[number - 1], share)}
    blocks = blocks_of([part for page in pages for part in with_unruled_tables(page)])
    return Document(blocks, unread={f"page {number}": unread[number] for number in sorted(unread)})


def _is_scanned(parts: list[Line | Table], pictured: float) -> bool:
    texts = [part for part in parts if isinstance(part, Table) or any(map(str.isalnum, part.text))]
    if not texts:
        return pictured > _LOGO
    in_margins = all(isinstance(part, Line) and not _MARGIN < part.share_down < 1 - _MARGIN for part in texts)
    return in_margins and pictured > _WHOLE_PAGE
