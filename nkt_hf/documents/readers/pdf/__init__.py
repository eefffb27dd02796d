"""PDF files. pdfplumber gives each character's place and font, and the ruled tables. The rest is found from those."""

from pathlib import Path

import pdfplumber

from nkt_hf.data.files import limits
from nkt_hf.documents.readers.pdf.blocks import blocks_of
from nkt_hf.documents.readers.pdf.drawn import Drawn
from nkt_hf.documents.readers.pdf.lines import Line
from nkt_hf.documents.readers.pdf.running import without_running_lines
from nkt_hf.documents.readers.pdf.seen import seen_characters
from nkt_hf.documents.readers.pdf.tables import with_ruled_tables, with_unruled_tables
from nkt_hf.documents.tree import Document, Table


def read(path: Path) -> Document:
    limits.check_size(path, limits.MAX_UNPACKED)
    pages: list[list[Line | Table]] = []
    size = 0
    with pdfplumber.open(path) as pdf:
        for page in pdf.pages:
            drawn = Drawn.on(page)
            size += len(drawn.chars)
            limits.check_size(path, limits.MAX_DOCUMENT, size)
            pages.append(with_ruled_tables(page, seen_characters(page, drawn), drawn.shapes))
            page.close()
    return Document(blocks_of([part for page in without_running_lines(pages) for part in with_unruled_tables(page)]))
