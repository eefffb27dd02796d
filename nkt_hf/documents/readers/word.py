"""Word files. The XML is reduced to what Word shows, and mammoth then converts it to HTML."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import mammoth
from lxml import etree

from nkt_hf.data.files import limits
from nkt_hf.documents.readers import DAMAGED
from nkt_hf.documents.readers.html import from_html
from nkt_hf.documents.readers.office import packed, write_out_equations, xml_parts
from nkt_hf.documents.tree import Document

_TEXT_PART = re.compile(r"word/(?:document\d*|footnotes|endnotes|footer\d*)\.xml")
_STYLES = "word/styles.xml"
_FOOTER_STYLE = "NktFooter"
_STYLE_MAP = f"""
p[style-name='Title'] => h1:fresh
p[style-name='List Bullet'] => ul > li:fresh
p[style-name='List Number'] => ol > li:fresh
p.{_FOOTER_STYLE} => footer:fresh
""" + "\n".join(f"p[style-name='heading {level}'] => h{min(level + 1, 6)}:fresh" for level in range(1, 10))
# Most of a file is formatting that changes no word. mammoth needs a kilobyte of memory for each piece of it.
_FORMATTING = "bCs color i iCs ind jc lang noProof proofErr rFonts shd spacing sz szCs tabs tcBorders tcMar tcW"
_BOOKKEEPING = "rsidP rsidR rsidRDefault rsidRPr rsidTr paraId textId space"
_HIDING = ("vanish", "strike", "dstrike")
_PLACEHOLDERS = "//w:sdt[w:sdtPr/w:showingPlcHdr]//w:r"
_CONTENTS = "//w:p[w:pPr/w:pStyle[starts-with(@w:val, 'TOC')]]"
_PAGE_OF_PAGES = r"(?:\bpage ?)?\ue000(?: ?(?:of|/) ?\ue000)?"
_PAGE_NUMBER = re.compile(rf"(?<=>){_PAGE_OF_PAGES}[ |–-]*|[ |–-]{{0,3}}{_PAGE_OF_PAGES}", re.IGNORECASE)
_PAGE_FIELD = re.compile(r"\s*(?:NUM|SECTION)?PAGES?\b")


def read(path: Path) -> Document:
    parts = dict(xml_parts(path))
    unread = keep_visible(parts)
    return replace(from_parts(parts, path), unread=unread)


def from_parts(parts: dict[str, etree._Element], path: Path) -> Document:
    """Read the parts that `keep_visible` has prepared."""
    file = packed(parts.items())
    limits.check_size(path, limits.MAX_DOCUMENT, file.getbuffer().nbytes)
    html = mammoth.convert_to_html(file, style_map=_STYLE_MAP, include_embedded_style_map=False).value
    return from_html(_PAGE_NUMBER.sub("", html), by_line=False)


def keep_visible(parts: dict[str, etree._Element]) -> dict[str, str]:
    """Reduce the parts to their visible text, and move the footers into the body. Return the damaged parts."""
    texts = {name: root for name, root in parts.items() if _TEXT_PART.fullmatch(name)}
    unread = {Path(name).stem: DAMAGED for name in (*texts, _STYLES) if name in parts and parts[name].get("damaged")}
    for root in parts.values():
        etree.strip_elements(root, *(f"{{*}}{name}" for name in _FORMATTING.split()))
        etree.strip_attributes(root, *(f"{{*}}{name}" for name in _BOOKKEEPING.split()))
    limits.check_count(sum(int(root.xpath("count(//*) + count(//@*)")) for root in parts.values()), limits.MAX_IN_WORD)
    styles = _Styles(parts.get(_STYLES, etree.Element("styles")))
    for name, root in texts.items():
        _remove_hidden(root, styles)
        _unwrap(root, is_footer="footer" in name)
        for note in ("footnote", "endnote"):
            if f"{note}s" in unread:
                etree.strip_elements(root, f"{{*}}{note}Reference")
    for body in (body for root in texts.values() for body in root.iterfind("{*}body")):
        body.extend(one for name, root in texts.items() if "footer" in name for one in _footer_paragraphs(root))
    return unread


def _namespace(element: etree._Element) -> str:
    return etree.QName(element).namespace


def _value(element: etree._Element, path: str) -> str | None:
    found = element.find(path, {"": _namespace(element)})
    return None if found is None else "".join(found.values())


def _run_properties(element: etree._Element) -> dict[str, str]:
    return {etree.QName(one).localname: "".join(one.values()) for one in element.iterfind("{*}rPr/*")}


def _is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


class _Styles:
    """The run properties that a document's styles give."""

    def __init__(self, root: etree._Element) -> None:
        self._w = w = f"{{{_namespace(root)}}}"
        self._by_id = {style.get(f"{w}styleId"): style for style in root.iterfind(f"{w}style")}
        defaults = (name for name, style in self._by_id.items() if _is_on(style.get(f"{w}default")))
        self._default = next((name for name in defaults if self._by_id[name].get(f"{w}type") == "paragraph"), None)
        self._inherited = cache(self._chain)

    def of_run(self, run: etree._Element) -> list[dict[str, str]]:
        """Return the properties from a run's character style, its paragraph's style and its table's style."""
        paragraph, table = (next(run.iterancestors(f"{self._w}{tag}"), run) for tag in ("p", "tbl"))
        of_paragraph = _value(paragraph, "pPr/pStyle") or self._default
        names = _value(run, "rPr/rStyle"), of_paragraph, _value(table, "tblPr/tblStyle")
        return list(map(self._inherited, names))

    def _chain(self, style_id: str | None) -> dict[str, str]:
        """Return a style's properties, over those of the styles that it is based on."""
        properties: dict[str, str] = {}
        unvisited = dict(self._by_id)  # The chain may be a loop.
        while style_id and (style := unvisited.pop(style_id, None)) is not None:
            properties = _run_properties(style) | properties
            style_id = _value(style, "basedOn")
        return properties


def _remove_hidden(part: etree._Element, styles: _Styles) -> None:
    """Empty what is deleted, hidden or struck, and give each run the superscript of its style."""
    w = _namespace(part)
    for element in part.xpath(f"//w:del | //w:moveFrom | {_PLACEHOLDERS} | {_CONTENTS}", namespaces={"w": w}):
        element[:] = []
    for run in list(part.iter("{*}r")):
        own, levels = _run_properties(run), styles.of_run(run)
        if any(_is_set(name, own, levels) for name in _HIDING):
            run[:] = []
        elif "vertAlign" not in own and "vertAlign" in levels[0]:
            etree.SubElement(run.find("{*}rPr"), f"{{{w}}}vertAlign", {f"{{{w}}}val": levels[0]["vertAlign"]})


def _is_set(name: str, own: dict[str, str], levels: list[dict[str, str]]) -> bool:
    """A run's own setting is final. Otherwise, each of its styles that sets the property toggles it."""
    return _is_on(own[name]) if name in own else sum(_is_on(level.get(name)) for level in levels) % 2 == 1


def _unwrap(part: etree._Element, is_footer: bool) -> None:
    """Turn what mammoth would skip or misread into plain paragraphs and runs."""
    write_out_equations(part, _namespace(part))
    if is_footer:
        _mark_page_numbers(part)
    for box in list(part.iter("{*}txbxContent")):
        [*_, paragraph] = box.iterancestors("{*}p")
        for child in reversed(box):
            paragraph.addnext(child)
    etree.strip_elements(part, "{*}drawing", "{*}pict", "{*}object", "{*}sdtPr", "{*}sdtEndPr")
    etree.strip_tags(part, "{*}fldSimple", "{*}sdt", "{*}sdtContent")
    for link in part.iter("{*}hyperlink"):  # A link's target is in another part, which is not needed.
        etree.strip_attributes(link, "{*}id")


def _mark_page_numbers(footer: etree._Element) -> None:
    """Put a private-use character in place of each page number."""
    w = f"{{{_namespace(footer)}}}"
    is_page_number = False
    for element in footer.iter(f"{w}fldSimple", f"{w}instrText", f"{w}fldChar", f"{w}t"):
        if element.tag == f"{w}fldSimple" and _PAGE_FIELD.match(element.get(f"{w}instr", "")):
            for text in element.iter(f"{w}t"):
                text.text = "\ue000"
        elif element.tag == f"{w}instrText" and _PAGE_FIELD.match(element.text or ""):
            is_page_number = True
        elif element.get(f"{w}fldCharType") == "end":
            is_page_number = False
        elif element.tag == f"{w}t" and is_page_number:
            element.text = "\ue000"


def _footer_paragraphs(footer: etree._Element) -> list[etree._Element]:
    """Return a footer's paragraphs in `_FOOTER_STYLE`."""
    w = f"{{{_namespace(footer)}}}"
    etree.strip_elements(footer, f"{w}pPr", f"{w}b")
    paragraphs = list(footer.iter(f"{w}p"))
    for paragraph in paragraphs:
        paragraph.insert(0, etree.Element(f"{w}pPr"))
        etree.SubElement(paragraph[0], f"{w}pStyle", {f"{w}val": _FOOTER_STYLE})
    return paragraphs
