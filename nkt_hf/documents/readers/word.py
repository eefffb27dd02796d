"""Word files. Hidden text is removed from the XML, and mammoth then converts it to HTML."""

import io
import re
import zipfile
from pathlib import Path

import mammoth
from lxml import etree

from nkt_hf.data.files import limits
from nkt_hf.documents.readers.html import from_html
from nkt_hf.documents.tree import Document

_BODY = re.compile(r"word/document\d*\.xml")
_NOTES = re.compile(r"word/(?:footnotes|endnotes)\.xml")
_FOOTER = re.compile(r"word/footer\d*\.xml")
_STYLES = "word/styles.xml"
_FOOTER_STYLE = "NktFooter"
_STYLE_MAP = f"""
p[style-name='Title'] => h1:fresh
p[style-name='List Bullet'] => ul > li:fresh
p[style-name='List Number'] => ol > li:fresh
p.{_FOOTER_STYLE} => footer:fresh
""" + "\n".join(f"p[style-name='heading {level}'] => h{min(level + 1, 6)}:fresh" for level in range(1, 10))
_CANCELS = "w:rPr/*[self::w:vanish or self::w:strike or self::w:dstrike]"
_IS_ON = "[not(@w:val='0' or @w:val='false' or @w:val='off')]"
_PLACEHOLDERS = "//w:sdt[w:sdtPr/w:showingPlcHdr]"
_CONTENTS = "//w:p[w:pPr/w:pStyle[starts-with(@w:val, 'TOC')]]"
_PAGE_OF_PAGES = r"(?:\bpage ?)?\ue000(?: ?(?:of|/) ?\ue000)?"
_PAGE_NUMBER = re.compile(rf"(?<=>){_PAGE_OF_PAGES}[ |–-]*|[ |–-]{{0,3}}{_PAGE_OF_PAGES}", re.IGNORECASE)
_PAGE_FIELD = re.compile(r"\s*(?:NUM|SECTION)?PAGES?\b")


def read(path: Path) -> Document:
    limits.check_archive(path)
    html = mammoth.convert_to_html(
        _visible_copy(path), style_map=_STYLE_MAP, include_embedded_style_map=False, convert_image=lambda image: []
    ).value
    return from_html(_PAGE_NUMBER.sub("", html), by_line=False)


def _visible_copy(path: Path) -> io.BytesIO:
    """Return the file without its hidden text, and with its footers at the end of its body. Headers are not read."""
    rewritten = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(rewritten, "w") as target:
        names = [name for name in source.namelist() if name.endswith((".xml", ".rels"))]
        styles = _parsed(source.read(_STYLES)) if _STYLES in names else None
        hiding = set() if styles is None else set(_find(styles, f"w:style[{_CANCELS}{_IS_ON}]/@w:styleId"))
        for name in names:
            content = source.read(name)
            if _BODY.fullmatch(name) or _NOTES.fullmatch(name):
                part = _parsed(content)
                for body in _find(part, "w:body"):
                    for footer in filter(_FOOTER.fullmatch, names):
                        body.extend(_footer_paragraphs(_parsed(source.read(footer))))
                _remove_hidden(part, hiding)
                content = etree.tostring(part)
            target.writestr(name, content)
    return rewritten


def _parsed(xml: bytes) -> etree._Element:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))


def _namespace(element: etree._Element) -> str:
    return etree.QName(element).namespace


def _find(element: etree._Element, query: str) -> list:
    return element.xpath(query, namespaces={"w": _namespace(element)})


def _remove_hidden(part: etree._Element, hiding_styles: set[str]) -> None:
    unseen = _find(part, f"//w:r[{_CANCELS}{_IS_ON}]") + _find(part, _CONTENTS)
    unseen += [run for control in _find(part, _PLACEHOLDERS) for run in _find(control, ".//w:r")]
    for style in _find(part, "//w:r/w:rPr/w:rStyle") + _find(part, "//w:p/w:pPr/w:pStyle"):
        if style.get(f"{{{_namespace(part)}}}val") in hiding_styles:
            unseen.append(style.getparent().getparent())
    for element in unseen:
        element[:] = []
    # Unwrap simple fields, which mammoth skips, and content controls, whose check marks it drops.
    wrappers = [f"{{{_namespace(part)}}}{name}" for name in ("fldSimple", "sdt", "sdtContent")]
    etree.strip_elements(part, *(f"{{{_namespace(part)}}}{name}" for name in ("sdtPr", "sdtEndPr")))
    etree.strip_tags(part, *wrappers)
    # mammoth reads only VML text boxes, so move the text of the others into the body.
    for box in _find(part, "//w:drawing//w:txbxContent[not(ancestor::*[local-name()='AlternateContent'])]"):
        [*_, paragraph] = _find(box, "ancestor::w:p")
        for child in reversed(box):
            paragraph.addnext(child)


def _footer_paragraphs(footer: etree._Element) -> list[etree._Element]:
    """Return a footer's paragraphs in `_FOOTER_STYLE`, with a private character in place of each page number."""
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
    # Unwrap links, because mammoth would look for their targets among the body's relationships.
    etree.strip_tags(footer, f"{w}hyperlink")
    paragraphs = _find(footer, ".//w:p[not(ancestor::*[local-name()='Fallback'])]")
    for paragraph in paragraphs:
        etree.strip_elements(paragraph, *(f"{w}{name}" for name in ("pPr", "b", "i", "drawing", "pict", "object")))
        paragraph.insert(0, etree.Element(f"{w}pPr"))
        etree.SubElement(paragraph[0], f"{w}pStyle", {f"{w}val": _FOOTER_STYLE})
    return paragraphs
