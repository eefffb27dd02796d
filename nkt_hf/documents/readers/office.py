"""Prepare a Word or PowerPoint file for its library, which would stop at a damaged part and skip equations."""

import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from lxml import etree

from nkt_hf.data.files import limits
from nkt_hf.documents.readers.formulas import from_omml

# What stands in for a damaged part. The libraries can open it in place of any part.
_STAND_IN = "{http://schemas.openxmlformats.org/package/2006/relationships}Relationships"


def xml_parts(path: Path) -> Iterator[tuple[str, etree._Element]]:
    """Yield the name and the root of each XML part, with one branch of each `AlternateContent` in its place."""
    return ((name, with_one_branch(root)) for name, root in saved_parts(path))


def saved_parts(path: Path) -> Iterator[tuple[str, etree._Element]]:
    """Yield the name and the root of each XML part, as it was saved."""
    limits.check_office_document(path)
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    with zipfile.ZipFile(path) as archive:
        for name in filter(limits.is_xml, archive.namelist()):
            try:
                root = etree.fromstring(archive.read(name), parser)
            except (etree.XMLSyntaxError, zipfile.BadZipFile, zlib.error):
                root = etree.Element(_STAND_IN, damaged="true")
            yield name, root


def with_one_branch(root: etree._Element) -> etree._Element:
    for branches in list(root.iter("{*}AlternateContent")):
        filled = (one for one in branches if next(one.iter("{*}t", "{*}graphicFrame"), None) is not None)
        branches[:] = next(filled, [])[:]
    etree.strip_tags(root, "{*}AlternateContent")
    return root


def packed(parts: Iterable[tuple[str, etree._Element]]) -> io.BytesIO:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, root in parts:
            archive.writestr(name, etree.tostring(root, encoding="utf-8"))
    return file


def write_out_equations(root: etree._Element, namespace: str) -> None:
    """Replace each equation by a run of text. The two formats' runs differ only in their namespace."""
    for equation in list(root.iter("{*}oMath")):
        is_displayed = equation.getparent().tag.endswith("}oMathPara")
        text = f" {from_omml(equation)} " if is_displayed else from_omml(equation)
        equation.clear()
        equation.tag = f"{{{namespace}}}r"
        etree.SubElement(equation, f"{{{namespace}}}t").text = text
    etree.strip_tags(root, "{*}oMathPara")
