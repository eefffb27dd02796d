"""PowerPoint files. A slide's title is a heading, and a chart is read as the table of its values."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lxml import etree
from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml.ns import nsuri, qn
from pptx.shapes.group import GroupShape

from nkt_hf.data.files.limits import CellCount
from nkt_hf.documents.readers import or_unread
from nkt_hf.documents.readers.charts import chart_tables
from nkt_hf.documents.readers.office import packed, write_out_equations, xml_parts
from nkt_hf.documents.tables import SpanningCell, spread
from nkt_hf.documents.tree import Block, Document, Heading, Paragraph, Piece, Row, Table
from nkt_hf.text import raised

_RUNNING = (PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.HEADER)
_NEWER_CHART = "it is a kind of chart that is not read, such as a waterfall or a map."


def read(path: Path) -> Document:
    blocks: list[Block] = []
    deck, document = Presentation(packed(_parts(path))), Document(blocks)
    for number, link in enumerate(deck.element.xpath("p:sldIdLst/p:sldId/@r:id"), 1):
        position = f"slide {number}"
        with or_unread(document, position):
            slide = deck.part.related_slide(link)
            if slide.element.get("show") in ("0", "false"):
                continue
            shapes = list(_shown(slide.shapes))
            title = slide.shapes.title if slide.shapes.title in shapes else None
            is_cover = not blocks and title is not None and _role(title) == PP_PLACEHOLDER.CENTER_TITLE
            blocks.append(Heading(position, "" if title is None else _text(title.text_frame), 1 if is_cover else 2))
            for shape in shapes:
                if shape.element.xpath("a:graphic/a:graphicData[contains(@uri, 'chartex')]"):
                    document.unread[f"{position}, {shape.name}"] = _NEWER_CHART
                with or_unread(document, f"{position}, {shape.name}"):
                    blocks += _blocks(shape, position) if shape != title else ()
            with or_unread(document, f"{position}, notes"):
                if slide.has_notes_slide and slide.notes_slide.notes_text_frame is not None:
                    blocks += _paragraphs(slide.notes_slide.notes_text_frame, f"{position}, notes")
    return document


def _parts(path: Path) -> Iterator[tuple[str, etree._Element]]:
    for name, root in xml_parts(path):
        write_out_equations(root, nsuri("a"))
        yield name, root


def _role(shape: Any) -> PP_PLACEHOLDER | None:
    return shape.placeholder_format.type if shape.is_placeholder else None


def _shown(shapes: Iterable[Any]) -> Iterator[Any]:
    """Yield the visible shapes from the top down. A group is replaced by its members."""
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        is_hidden = shape.element.xpath("./*/p:cNvPr[@hidden='1' or @hidden='true']")
        if not is_hidden and _role(shape) not in _RUNNING:
            yield from _shown(shape.shapes) if isinstance(shape, GroupShape) else [shape]


def _blocks(shape: Any, position: str) -> Iterator[Block]:
    if shape.has_text_frame:
        yield from _paragraphs(shape.text_frame, position)
    elif getattr(shape, "has_table", False):
        yield _table(shape.table, position)
    elif getattr(shape, "has_chart", False):
        yield from chart_tables(etree.fromstring(shape.chart_part.blob), position)


def _paragraphs(frame: Any, position: str) -> Iterator[Paragraph]:
    for paragraph in frame.paragraphs:
        text = _line(paragraph).strip()
        # Each line is a list item, except a lead-in that ends in a colon.
        yield Paragraph((Piece(position, text),), depth=paragraph.level + (not text.endswith(":")))


def _text(frame: Any) -> str:
    return " ".join(" ".join(map(_line, frame.paragraphs)).split())


def _line(paragraph: Any) -> str:
    """Read the XML, because python-pptx does not expose fields, strikethrough or superscripts."""
    parts = []
    for run in paragraph._p.iter(qn("a:r"), qn("a:fld"), qn("a:br")):
        style = run.find(qn("a:rPr"))
        style = {} if style is None else style.attrib
        text = " " if run.tag == qn("a:br") else run.findtext(qn("a:t")) or ""
        if style.get("strike", "noStrike") == "noStrike" and run.get("type") != "slidenum":
            parts.append(raised(text) if float(style.get("baseline", "0").rstrip("%")) > 0 else text)
    return "".join(parts)


def _table(table: Any, position: str) -> Table:
    def own_cells(row: Any) -> Iterator[SpanningCell]:
        cells = (cell for cell in row.cells if not cell.is_spanned)
        return (SpanningCell(_text(cell.text_frame), cell.span_height, cell.span_width) for cell in cells)

    grid = map(CellCount().add, spread(map(own_cells, table.rows)))
    return Table(tuple(Row(position, cells, table.first_row and at == 0) for at, cells in enumerate(grid)))
