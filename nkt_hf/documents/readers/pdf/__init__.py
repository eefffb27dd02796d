"""PDF files. PDFium gives each character's place and font, the lines and the form fields. The layout is inferred."""

from contextlib import closing
from pathlib import Path
from threading import Lock

from pypdfium2 import PdfDocument, PdfiumError

from nkt_hf.data.files import limits
from nkt_hf.documents.readers import NEEDS_OCR, NOT_RECOGNIZED, has_ocr
from nkt_hf.documents.readers.pdf.annotations import annotations_of, with_fields
from nkt_hf.documents.readers.pdf.blocks import blocks_of
from nkt_hf.documents.readers.pdf.drawn import UNKNOWN, Drawn
from nkt_hf.documents.readers.pdf.lines import Line, phrases_of
from nkt_hf.documents.readers.pdf.running import without_running_lines
from nkt_hf.documents.readers.pdf.seen import is_seen
from nkt_hf.documents.readers.pdf.tables import with_ruled_tables
from nkt_hf.documents.tree import Document, Table

_UNMAPPED = "some of its text is in a font that does not say which letters it shows."
_SCANNED = "it is an image with no text, such as a scanned page."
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
        for at in range(len(pdf)):
            try:
                with closing(pdf[at]) as page:
                    drawn = Drawn(page)
                    pages.append(_parts(drawn, at + 1))
            except (PdfiumError, ValueError, ArithmeticError) as error:
                unread[at] = f"it is damaged ({str(error).rstrip('.')})."
                pages.append([])
                continue
            size += len(drawn.letters)
            limits.check_size(path, limits.MAX_DOCUMENT, size)
            pictured[at] = max(drawn.pictured, _WHOLE_PAGE * (drawn.curves >= _CURVES_OF_TEXT))
            if drawn.letters.count(UNKNOWN) > _MOST_UNMAPPED * len(drawn.letters):
                unread[at] = f"{_UNMAPPED} {NEEDS_OCR}"
        bodies = without_running_lines(pages)
        unread |= {at: f"{_SCANNED} {NEEDS_OCR}" for at, share in pictured.items() if _is_scanned(bodies[at], share)}
        scans = [at for at, cause in unread.items() if NEEDS_OCR in cause and has_ocr()]
        for at in scans:
            from nkt_hf.documents.readers.pdf.ocr import PIXELS_A_SIDE, recognized_lines

            with closing(pdf[at]) as page:
                scale = PIXELS_A_SIDE / max(page.get_size())
                pages[at] = [*recognized_lines(page.render(scale, draw_annots=False).to_pil(), scale, at + 1)]
            del unread[at]
    if scans:
        bodies = without_running_lines(pages)
        unread |= {at: NOT_RECOGNIZED for at in scans if _is_scanned(bodies[at], 1)}
    return Document(blocks_of(bodies), unread={f"page {at + 1}": unread[at] for at in sorted(unread)})


def _parts(drawn: Drawn, number: int) -> list[Line | Table]:
    fields, strikes = annotations_of(drawn)
    phrases = phrases_of(drawn, is_seen(drawn, strikes), [box for box, _ in fields])
    return with_ruled_tables(with_fields(phrases, fields), drawn, number)


def _is_scanned(parts: list[Line | Table], pictured: float) -> bool:
    texts = [part for part in parts if isinstance(part, Table) or any(map(str.isalnum, part.text))]
    if not texts:
        return pictured > _LOGO
    in_margins = all(isinstance(part, Line) and not _MARGIN < part.share_down < 1 - _MARGIN for part in texts)
    return in_margins and pictured > _WHOLE_PAGE
