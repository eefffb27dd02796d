"""HTML, parsed as a browser does. Markdown and Word are converted to HTML, and read here too."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser, LexborNode

from nkt_hf.data.files import limits
from nkt_hf.documents.readers import text_of
from nkt_hf.documents.readers.formulas import from_mathml
from nkt_hf.documents.readers.unseen import unseen_nodes
from nkt_hf.documents.tables import SpanningCell, spread
from nkt_hf.documents.tree import Block, Document, Heading, Paragraph, Piece, Row, Table
from nkt_hf.text import raised

# The parser keeps no line numbers, so they are put into the markup as this attribute.
LINE = "data-nkt-line"
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LISTS = {"ul", "ol", "dd"}
_MARGINS = {"header", "footer", "aside"}
_BLOCKS = {
    *(*_HEADINGS, *_LISTS, *_MARGINS),
    *("address", "article", "blockquote", "caption", "center", "details", "div", "dl", "dt", "figcaption", "figure"),
    *("form", "hr", "li", "main", "p", "pre", "section", "summary", "table", "td", "th", "tr"),
}
_BLOCK_START = re.compile(rf"<(?:{'|'.join(sorted(_BLOCKS))})(?=[\s>])", re.IGNORECASE)
# The elements that are never closed implicitly, and so can nest without limit.
_NESTING = "article|aside|b|blockquote|center|div|dl|em|font|i|ol|section|span|strong|sup|ul"
_NESTING_TAG = re.compile(rf"<(/?)({_NESTING})(?=[\s>])", re.IGNORECASE)
_DEEPEST = 512
_NOTE_ID = re.compile(r"(?:footnote|endnote|fn|cite_note)[-:_\d]")


def read(path: Path) -> Document:
    return from_page(text_of(path, is_html=True))


def from_page(markup: str) -> Document:
    limits.check_count(markup.count("\n") + limits.markup_size(markup.encode()), limits.MAX_IN_HTML)
    return from_html(with_line_numbers(markup))


def with_line_numbers(markup: str, first: int = 1) -> str:
    def numbered(line: str, number: int) -> str:
        return _BLOCK_START.sub(lambda tag: f"{tag[0]} {LINE}={number} ", line)

    return "\n".join(map(numbered, markup.split("\n"), count(first)))


def _with_limited_depth(markup: str) -> str:
    """Flatten elements that are nested deeper than `_DEEPEST`, as browsers do. Deep nesting slows the parser."""
    depths: Counter[str] = Counter()

    def limited(tag: re.Match[str]) -> str:
        name, step = tag[2].lower(), -1 if tag[1] else 1
        if depths[name] + step > _DEEPEST:
            return f"</{name}>{tag[0]}"
        depths[name] = max(0, depths[name] + step)
        return tag[0]

    return _NESTING_TAG.sub(limited, markup)


def from_html(markup: str, by_line: bool = True) -> Document:
    """Read a page. Positions are the lines in the `LINE` attributes or, without `by_line`, paragraph numbers."""
    page = LexborHTMLParser(_with_limited_depth(markup))
    title = page.css_first("head > title")
    if page.body is None:
        return Document([])
    _simplify(page.body, unseen_nodes(page))
    return Document(_Blocks(page, by_line).read(page.body), title.text() if title else "")


def _simplify(body: LexborNode, unseen: set[int]) -> None:
    """Remove hidden elements and footnote marks, and replace line breaks, superscripts and formulas by text."""
    dropped = unseen | {node.mem_id for node in body.css("a, sup") if _is_mark(node)}
    for node in reversed(list(body.traverse(include_text=True))):  # Children come before their parent is removed.
        if node.tag in _BLOCKS or node.tag == "br":
            node.insert_before(" ")
            node.insert_after(" ")
        if node.mem_id in dropped and node.tag in ("td", "th"):
            node.inner_html = ""  # The cell keeps its column.
        elif node.mem_id in dropped or node.is_comment_node:
            node.decompose()
        elif node.tag == "sup":
            node.replace_with(raised(node.text()))
        elif node.tag == "math":
            node.replace_with(from_mathml(node))


class _Blocks:
    """Gathers a page's text into blocks."""

    def __init__(self, page: LexborHTMLParser, by_line: bool) -> None:
        self._has_main = page.css_first("main") is not None
        self._paragraph_numbers = None if by_line else count(1)
        self._blocks: list[Block] = []
        self._open: Counter[str] = Counter()
        self._line = 1
        self._texts: dict[int, list[str]] = {}  # Of the open block, by line.
        self._is_all_links = True
        self._level = 0
        self._cells = limits.CellCount()

    def read(self, body: LexborNode) -> list[Block]:
        for node, step in _walk(body):
            if node.is_text_node:
                self._add(node.text_content or "")
                continue
            tag = node.tag or ""
            if tag in _BLOCKS:
                self._end_block()
            if step >= 0:
                self._line = _number(node, LINE, self._line)
            if step == 0:
                self._blocks.append(self._table(node))
            if tag in _HEADINGS:
                self._level = _HEADINGS[tag] if step > 0 else 0
            self._open[tag] += step
            if tag == "footer" or (tag == "li" and _NOTE_ID.match(node.id or "")):
                self._open["note"] += step
        self._end_block()
        return self._blocks

    def _add(self, text: str) -> None:
        if not self._open["a"] and any(map(str.isalnum, text)):
            self._is_all_links = False
        for number, line in enumerate(text.split("\n"), self._line):
            self._texts.setdefault(number, []).append(line)
        self._line += text.count("\n")

    def _end_block(self) -> None:
        lines = {number: "".join(parts).strip() for number, parts in self._texts.items()}
        text = " ".join(filter(None, lines.values()))
        if text and self._level:
            self._blocks.append(Heading(self._position(min(lines)), text, self._level))
        elif text and not (self._is_all_links and self._is_menu(text)):
            if self._paragraph_numbers:
                lines = {0: text}
            pieces = tuple(Piece(self._position(number), line) for number, line in lines.items() if line)
            self._blocks.append(Paragraph(pieces, self._depth, bool(self._open["note"])))
        self._texts, self._is_all_links = {}, True

    @property
    def _depth(self) -> int:
        return 0 if self._open["note"] else sum(self._open[tag] for tag in _LISTS)

    def _is_menu(self, links: str) -> bool:
        """Say whether a block of nothing but links is navigation. In the main text, a list of links is not."""
        is_in_margin = any(self._open[tag] for tag in _MARGINS) or (self._has_main and not self._open["main"])
        return (is_in_margin and not self._open["article"]) or (not self._depth and len(links.split()) == 1)

    def _position(self, line: int) -> str:
        return f"paragraph {next(self._paragraph_numbers)}" if self._paragraph_numbers else f"line {line}"

    def _table(self, table: LexborNode) -> Table:
        caption = " ".join(part.text() for part in table.css("caption"))
        rows = table.css("tr")
        cells = [row.css("td, th") for row in rows]
        grid = map(self._cells.add, spread(map(_cell, own) for own in cells))
        found = []
        for row, own, texts in zip(rows, cells, grid, strict=True):
            is_header = (row.parent is not None and row.parent.tag == "thead") or all(map(_is_set_as_header, own))
            found.append(Row(self._position(_number(row, LINE, self._line)), texts, is_header))
        return Table(tuple(found), caption)


def _walk(root: LexborNode) -> Iterator[tuple[LexborNode, int]]:
    """Yield (element, 1) on entering, (element, -1) on leaving, and (text or data table, 0)."""
    pending = [(root, 1)]
    while pending:  # A page may be nested far deeper than Python can recurse.
        node, step = pending.pop()
        if node.is_text_node or (node.tag == "table" and _holds_data(node)):
            step = 0
        yield node, step
        if step == 1:
            pending.append((node, -1))
            pending += [(child, 1) for child in reversed(list(node.iter(include_text=True)))]


def _cell(cell: LexborNode) -> SpanningCell:
    return SpanningCell(" ".join(cell.text().split()), _number(cell, "rowspan", 1), _number(cell, "colspan", 1))


def _number(element: LexborNode, attribute: str, default: int) -> int:
    value = element.attrs.get(attribute) or ""
    return int(value) if value.isdecimal() and len(value) < 10 else default


def _is_mark(element: LexborNode) -> bool:
    """Say whether an element is a footnote's mark, a note's link back to the text, or a heading's permalink."""
    if element.tag == "sup":
        is_linked = element.css_first("a") or (element.parent and element.parent.tag == "a")
        return bool(is_linked) or element.text().lstrip().startswith("[")
    if element.tag != "a" or not (element.attrs.get("href") or "").startswith("#"):
        return False
    text = element.text().strip()
    is_note_number = text.strip("[]").isdecimal() and (
        text[0] == "[" or bool(_NOTE_ID.search(element.attrs["href"] or ""))
    )
    return is_note_number or not any(map(str.isalnum, text))


def _holds_data(table: LexborNode) -> bool:
    """Tell a data table from a layout table, which holds headings or other tables."""
    inner = islice(table.traverse(), 1, None)
    is_layout = any(node.tag == "table" or node.tag in _HEADINGS for node in inner)
    return not is_layout and table.attrs.get("role") != "presentation"


def _is_set_as_header(cell: LexborNode) -> bool:
    bold = "".join(part.text() for part in islice(cell.css("b, strong"), 10))
    return cell.tag == "th" or bold.split() == cell.text().split()
