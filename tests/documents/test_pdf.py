"""PDF, as its pages are displayed."""

import pytest
from fpdf import FPDF
from fpdf.enums import EncryptionMethod
from PIL import Image
from support.documents import in_context, passages_of, texts_of

from nkt_hf import PassageIndex
from nkt_hf.documents.sources import read_sources
from nkt_hf.documents.texts import read_text
from nkt_hf.errors import DataError


@pytest.fixture
def pdf():
    pdf = FPDF()
    pdf.set_font("helvetica", size=11)
    pdf.add_page()
    return pdf


@pytest.fixture
def saved_pdf(pdf, tmp_path):
    def save():
        pdf.output(tmp_path / "a.pdf")
        return tmp_path / "a.pdf"

    return save


def lines(pdf, *texts):
    for text in texts:
        pdf.cell(h=5, text=text, new_x="LMARGIN", new_y="NEXT")


def test_a_word_broken_at_a_lines_end_is_mended_and_a_compound_keeps_its_hyphen(pdf, saved_pdf):
    lines(pdf, "The well-kept pier was un-", "safe, as was the less well-", "kept one for pre-", "and post-war boats.")
    [text] = texts_of(saved_pdf())
    assert text == "The well-kept pier was unsafe, as was the less well-kept one for pre- and post-war boats."


@pytest.mark.parametrize("in_margins", [True, False])
def test_a_sentence_runs_on_over_running_heads_and_page_numbers(pdf, saved_pdf, in_margins):
    for number, text in enumerate(["The number of cranes rose to", "23 in the spring.", "Thanks are due."], 1):
        lines(pdf, "Port Yearbook")
        pdf.ln(20 * in_margins)
        lines(pdf, text)
        pdf.text(100, 285, f"Page {number} of 3") if in_margins else lines(pdf, str(number))
        pdf.add_page()
    found = [(passage.text, passage.position) for passage in passages_of(saved_pdf())]
    assert found == [("The number of cranes rose to 23 in the spring.", "page 1"), ("Thanks are due.", "page 3")]


def test_larger_text_is_a_heading_and_raised_text_joins_no_number(pdf, saved_pdf):
    pdf.set_font(size=18)
    lines(pdf, "Samples")
    pdf.set_font(size=11)
    pdf.ln(5)
    for text, place in (("They held 10", "LINE"), ("6", "SUP"), (" cells in each litre.", "LINE")):
        pdf.char_vpos = place
        pdf.write(text=text)
    assert in_context(saved_pdf()) == [("Samples", "They held 10⁶ cells in each litre.")]


def test_struck_white_and_off_page_text_is_no_evidence(pdf, saved_pdf):
    for text, style in (("The pier is ", "U"), ("not ", "S"), ("open.", "")):
        pdf.set_font(style=style)
        pdf.write(text=text)
    pdf.text(400, 50, "This is off the page.")
    pdf.set_text_color(255)
    pdf.text(10, 50, "This is white on white.")
    pdf.rect(5, 90, 100, 20, "F")
    pdf.text(10, 100, "This is white on black.")
    assert texts_of(saved_pdf()) == ["The pier is open.", "This is white on black."]


@pytest.mark.parametrize("borders", ["ALL", "NONE", "HORIZONTAL_LINES"])
def test_a_table_gives_its_rows_with_or_without_rules(pdf, saved_pdf, borders):
    lines(pdf, "Table 1: Calls in May")
    with pdf.table(
        [("Port", "Ships", "Owner"), ("Holm", "", "The town"), ("Skerry", "40", "A trust")], borders_layout=borders
    ):
        pass
    assert in_context(saved_pdf())[1:] == [
        ("Table 1: Calls in May > Port | Owner", "Holm | The town"),
        ("Table 1: Calls in May > Port | Ships | Owner", "Skerry | 40 | A trust"),
    ]


@pytest.mark.parametrize("method", [EncryptionMethod.AES_128, EncryptionMethod.AES_256])
def test_a_file_that_opens_with_no_password_is_read(pdf, saved_pdf, method):
    pdf.set_encryption("owner", encryption_method=method)
    lines(pdf, "The pier is open.")
    assert texts_of(saved_pdf()) == ["The pier is open."]


def test_a_file_that_needs_a_password_is_refused(pdf, saved_pdf):
    pdf.set_encryption("owner", "user")
    lines(pdf, "The pier is open.")
    with pytest.raises(DataError, match="locked"):
        texts_of(saved_pdf())


def test_pdf_gives_pages(pdf, saved_pdf):
    first, second = "The café opened in 1990.", "It closes on Mondays & holidays."
    pdf.multi_cell(0, text=f"{first} " * 30)
    pdf.add_page()
    pdf.multi_cell(0, text=f"{second} " * 30)
    found = passages_of(saved_pdf())
    assert found[0].text.startswith(first)
    assert (found[0].position, found[-1].position) == ("page 1", "page 2")


@pytest.mark.parametrize("stamp", ["", "Page 2", "Scanned at the front desk"])
def test_a_scanned_page_is_listed_by_every_route_and_is_never_checked(pdf, saved_pdf, tmp_path, stamp):
    lines(pdf, "The pier is open.")
    pdf.image(Image.new("L", (8, 8)), 10, 100, 190, 190)  # A figure on a page with text.
    pdf.text(10, 60, "It has two cranes.")
    pdf.add_page()
    pdf.image(Image.new("L", (8, 8)), 0, 0, 210, 297)
    pdf.text(10, 290, stamp)
    pdf.add_page()  # An empty one.
    path, store = saved_pdf(), tmp_path / "index"
    unread = read_sources(path).unread
    assert list(unread) == ["a.pdf, page 2"] and "scanned" in unread["a.pdf, page 2"]
    with pytest.raises(DataError, match="cannot be checked, because page 2"):
        read_text(path)
    assert PassageIndex.from_documents(path, None, store).unreadable == PassageIndex.load(store).unreadable == unread
    path.unlink()
    assert PassageIndex.load(store).unreadable == unread
