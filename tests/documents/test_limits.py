"""A document with too many pieces is refused, though it is well under the limit on bytes."""

import pytest
from docx import Document
from openpyxl import Workbook
from pptx import Presentation
from support.documents import edit_part, texts_of

from nkt_hf.data.files import limits
from nkt_hf.errors import DataError


def refused_by(limit):
    return pytest.raises(DataError, match=f"more than {limit.most:,} {limit.things}, which is the limit")


@pytest.mark.parametrize(
    ("name", "start", "piece", "limit"),
    [
        ("a.md", "", "a\n", limits.MAX_IN_MARKDOWN),
        ("a.txt", "", "[a] ", limits.MAX_IN_MARKDOWN),
        ("a.html", "", "<p>a", limits.MAX_IN_HTML),
        ("a.html", "<style>", "a ", limits.MAX_CSS_TOKENS),
        ("a.html", "<style>", "a{display:none}", limits.MAX_SELECTORS),
        ("a.eml", "", "a\n", limits.MAX_IN_HTML),
        ("a.csv", "", "1;", limits.MAX_CELLS),
        ("a.json", "[", "1,", limits.MAX_CELLS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_text_file_is_refused(tmp_path, name, start, piece, limit):
    with refused_by(limit):
        texts_of(tmp_path / name, start + piece * (limit.most + 1))


@pytest.mark.parametrize(
    ("make", "name", "part", "after", "piece", "limit"),
    [
        (Document, "a.docx", "word/document.xml", "<w:body>", "<w:p/>", limits.MAX_IN_WORD),
        (Presentation, "a.pptx", "ppt/presentation.xml", "<p:defaultTextStyle>", "<a:p/>", limits.MAX_IN_OFFICE),
        (Workbook, "a.xlsx", "xl/worksheets/sheet1.xml", "<sheetData>", "<c></c>", limits.MAX_CELLS),
    ],
    ids=["docx", "pptx", "xlsx"],
)
def test_an_office_file_is_refused(tmp_path, make, name, part, after, piece, limit):
    make().save(tmp_path / name)
    edit_part(tmp_path / name, part, lambda xml: xml.replace(after, after + piece * (limit.most + 1)))
    with refused_by(limit):
        texts_of(tmp_path / name)


def test_merged_cells_count_for_each_place_that_they_cover(tmp_path):
    with refused_by(limits.MAX_CELLS):
        texts_of(tmp_path / "a.html", "<table><tr><td colspan=250 rowspan=9999>a" + "<tr>" * 5000)
    with pytest.raises(DataError, match="32 MiB"):
        texts_of(tmp_path / "a.html", f"<table><tr><td colspan=250>{'a ' * 100_000}")
    book = Workbook()
    book.active["A1"] = book.active["A99"] = "a"
    book.save(tmp_path / "a.xlsx")
    merged = '</sheetData><mergeCells><mergeCell ref="A1:XFD98"/></mergeCells>'
    edit_part(tmp_path / "a.xlsx", "xl/worksheets/sheet1.xml", lambda xml: xml.replace("</sheetData>", merged))
    with refused_by(limits.MAX_CELLS):
        texts_of(tmp_path / "a.xlsx")
