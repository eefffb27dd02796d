"""PDF, as its pages are displayed."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pypdfium2
import pytest
from fpdf import FPDF
from fpdf.enums import EncryptionMethod
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from PIL import Image
from support.documents import in_context, passages_of, texts_of
from support.pdf import field, shown, write_pdf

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


@pytest.fixture
def no_ocr(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)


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


def test_the_footer_of_a_chapter_of_one_page_is_left_out(pdf, saved_pdf):
    texts = ["The piers are old.", "They are safe.", "The cranes are new."]
    for text, footer in zip(texts, ["Piers 1", "Piers 2", "Cranes 3"], strict=True):
        pdf.text(10, 100, text)
        pdf.text(100, 285, footer)
        pdf.add_page()
    assert texts_of(saved_pdf()) == texts


def test_a_logo_on_the_cover_does_not_take_the_place_of_the_title(pdf, saved_pdf):
    for size, y, text in ((24, 60, "The Ports of the North"), (40, 200, "Acme")):
        pdf.set_font(size=size)
        pdf.text(10, y, text)
    pdf.add_page()
    pdf.set_font(size=11)
    lines(pdf, text := "The pier at Holm is open all the year round.")
    assert in_context(saved_pdf())[-1] == ("The Ports of the North", text)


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
def test_a_scanned_page_is_listed_by_every_route_and_is_never_checked(pdf, saved_pdf, tmp_path, no_ocr, stamp):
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


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.pdf"


_FEE = "The fee is 1100 euros."


@pytest.mark.parametrize(
    "content",
    [
        shown(_FEE) + shown(_FEE, 50.4),
        "".join(shown(_FEE, 50 + shift, 700 + shift) + shown("-", 300, 40 * shift) * 9 for shift in (0, 0.9)),
        "BT /F 11 Tf 50 700 Td [(The fee is 1) 530 (11) 530 (10) 530 (00) 530 (0 euros.)] TJ ET",
        shown(_FEE) + shown("1100", 101.7),
    ],
    ids=["at once", "as a later shadow", "digit by digit", "only the figure"],
)
def test_text_printed_twice_is_read_once(path, content):
    assert texts_of(write_pdf(path, content)) == [_FEE]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_only_the_crop_box_is_read(path, rotation):
    content = shown(_FEE, 120, 500) + shown("Proof 3.", 20, 500) + shown("Trim here.", 120, 750)
    assert texts_of(write_pdf(path, content, page=f"/CropBox [100 300 500 700] /Rotate {rotation}")) == [_FEE]


@pytest.mark.parametrize(
    ("background", "state", "is_read"),
    [
        ("/G sh", "1 g", True),
        ("q /Pattern cs /P scn 0 600 600 200 re f Q", "1 g", True),
        ("q 600 0 0 200 0 600 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 40> EI Q", "1 g", True),
        ("q 600 0 0 200 0 600 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID FF> EI Q", "1 g", False),
        ("q 600 0 0 200 0 600 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID C0> EI Q", "3 Tr", True),
        ("", "/Pattern cs /P scn", True),
        ("", "1 g 2 Tr", True),
        ("", "0 0 0 0 k", False),
        ("", "3 Tr", False),
        (shown("Other words are in black.", 48), "1 g", False),
    ],
)
def test_white_and_transparent_text_is_read_where_something_shows(path, background, state, is_read):
    content = f"{background}\n{shown(_FEE, state=state)}{shown('It is due in May.', y=400)}"
    assert ("1100" in " ".join(texts_of(write_pdf(path, content)))) == is_read


def test_a_comment_is_not_read_and_a_strike_out_removes_its_letters(path):
    comment = "/Subtype /FreeText /Rect [50 600 300 620] /DA (/F 11 Tf) /T (Zo\xeb) /Contents (It is 7 caf\xe9s.)"
    strike = "/Subtype /StrikeOut /Rect [50 690 300 715] /QuadPoints [103 710 115 710 103 697 115 697]"
    assert texts_of(write_pdf(path, shown("The pier is unsafe."), annotations=[comment, strike])) == [
        "The pier is safe."
    ]


def test_form_fields_are_read_beside_their_labels(path):
    values = {
        "Owner": "/FT /Tx /V (Zo\xeb Marr)",
        "Berths": "/FT /Tx /V (4)",
        "Harbour": "/FT /Ch /Ff 131072 /Opt [[(h) (Holm)] [(s) (Skerry)]] /V (s)",
        "Insured": "/FT /Btn /V /Yes /AS /Yes /AP << /N << /Yes 3 0 R >> >>",
        "Resident": "/FT /Btn /V /Off /AS /Off /AP << /N << /Yes 3 0 R >> >>",
        "Boats": "/FT /Tx /V (2)",
    }
    content = "".join(shown(label, y=700 - 25 * row) for row, label in enumerate(values))
    fields = [field(label, 170, 700 - 25 * row, one) for row, (label, one) in enumerate(values.items())]
    fields += [
        field("hidden", 350, 700, "/FT /Tx /F 2 /V (77)"),
        field("password", 350, 675, "/FT /Tx /Ff 8192 /V (88)"),
        field("empty", 350, 650, "/FT /Tx"),
        field("remarks", 50, 380, "/FT /Tx /V (The mast is 9 metres tall.)"),
    ]
    content += shown("Remarks:", y=400) + shown("Sign below.", y=200)
    assert [passage.body for passage in passages_of(write_pdf(path, content, annotations=fields))] == [
        "Owner: Zoë Marr.",
        "Berths: 4.",
        "Harbour: Skerry.",
        "Insured: [ticked].",
        "Resident: [not ticked].",
        "Boats: 2.",
        "Remarks:",
        "The mast is 9 metres tall.",
        "Sign below.",
    ]


_PORTS = [("Port", "Ships", "Cranes"), ("Holm", "12", "3"), ("Skerry", "40", "7")]
_PORT_ROWS = [("Port | Ships | Cranes", "Holm | 12 | 3"), ("Port | Ships | Cranes", "Skerry | 40 | 7")]


@pytest.mark.parametrize("is_ruled", [True, False])
@pytest.mark.parametrize("matrix", ["1 0 0 1 100 200", "0 1 -1 0 400 200", "-1 0 0 -1 500 500", "0 -1 1 0 100 600"])
def test_a_table_is_read_whichever_way_it_is_turned(path, matrix, is_ruled):
    cells = [(cell, 100 * x, 100 - 20 * y) for y, row in enumerate(_PORTS) for x, cell in enumerate(row)]
    table = "".join(shown(cell, x + 9, y + 6) + f"{x} {y} 100 20 re S\n" * is_ruled for cell, x, y in cells)
    write_pdf(path, f"{shown('The text above is upright.')} q {matrix} cm /X Do Q", form_object=table)
    assert sorted(in_context(path)) == [("", "The text above is upright."), *_PORT_ROWS]


def test_a_table_with_no_rules_between_its_rows_gives_each_row(path):
    rows = [*_PORTS, ("Lund", "9", "1")]
    cells = [shown(cell, 59 + 100 * x, 606 - 20 * y) for y, row in enumerate(rows) for x, cell in enumerate(row)]
    rules = [f"{x} 600 100 20 re {x} 540 100 60 re S\n" for x in (50, 150, 250)]
    assert texts_of(write_pdf(path, "".join(cells + rules))) == [" | ".join(row) for row in rows[1:]]


def test_cells_that_are_spaced_by_letter_spacing_stay_apart(path):
    header = "".join(shown(name, 50 + 106 * column) for column, name in enumerate(_PORTS[0]))
    rows = shown("A47", y=685, state="100 Tc") + shown("B58", y=670, state="100 Tc")
    assert texts_of(write_pdf(path, header + rows)) == ["A | 4 | 7", "B | 5 | 8"]


def test_a_table_on_the_next_page_with_its_own_header_keeps_it(pdf, saved_pdf):
    for rows in (_PORTS, [("Ferry", "Seats", "Decks"), ("Tern", "90", "2"), ("Auk", "60", "1")]):
        with pdf.table(rows, first_row_as_headings=False):
            pass
        pdf.add_page()
    assert in_context(saved_pdf())[:3] == [*_PORT_ROWS, ("Ferry | Seats | Decks", "Tern | 90 | 2")]


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "damaged"), ("BT /Odd 11 Tf 50 700 Td <003100320033> Tj ET", "font")]
)
def test_a_page_that_cannot_be_read_is_listed_and_the_others_are_read(path, no_ocr, content, cause):
    sources = read_sources(write_pdf(path, shown(_FEE), content, shown("It is due in May.")))
    assert [(one.position, one.text) for one in sources.passages] == [("page 1", _FEE), ("page 3", "It is due in May.")]
    assert list(sources.unread) == ["a.pdf, page 2"] and cause in sources.unread["a.pdf, page 2"]


def test_a_file_with_too_much_text_is_refused(path, monkeypatch):
    monkeypatch.setattr("nkt_hf.data.files.limits.MAX_DOCUMENT", 30)
    with pytest.raises(DataError, match="which is the limit"):
        texts_of(write_pdf(path, shown(_FEE), shown(_FEE)))


def test_threads_can_read_at_once(path):
    write_pdf(path, *(shown(f"Pier {number} is open.") for number in range(10)))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(texts_of, [path] * 8)) == [[f"Pier {number} is open." for number in range(10)]] * 8


def scanned(pdf, page):
    pdf.add_page()
    pdf.image(pypdfium2.PdfDocument(page)[0].render(2, grayscale=True).to_pil(), 0, 0, pdf.w, pdf.h)


def test_a_scan_is_read_by_ocr_once_that_is_installed_and_is_cited_so(pdf, saved_pdf, path, monkeypatch):
    table = "".join(
        shown(cell, 50 + 120 * x, 640 - 22 * y) for y, row in enumerate(_PORTS) for x, cell in enumerate(row)
    )
    lines(pdf, "The fees are set by the board, and")
    scanned(pdf, write_pdf(path, shown(_FEE) + table))
    store = saved_pdf().with_name("index")
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "rapidocr", None)
        assert "[ocr]" in PassageIndex.from_documents(path, None, store).unreadable["a.pdf, page 2"]
    index = PassageIndex.from_documents(path, None, store)
    assert not index.unreadable
    assert [(one.shown_context, one.text) for one in index.passages[1:]] == [("", _FEE), *_PORT_ROWS]
    assert [one.position for one in index.passages] == ["page 1", *["page 2, read by OCR"] * 3]


def test_a_scan_is_read_column_by_column_and_a_picture_stays_unread(pdf, saved_pdf, path):
    columns = [[f"Pier {number} was built in the year {1900 + number}." for number in range(x, x + 4)] for x in (1, 5)]
    content = [shown(text, 60 + 260 * x, 600 - 15 * y) for x, own in enumerate(columns) for y, text in enumerate(own)]
    scanned(pdf, write_pdf(path, "".join(content)))
    scanned(pdf, write_pdf(path, "/G sh"))
    sources = read_sources(saved_pdf())
    assert [one.text for one in sources.passages] == [*columns[0], *columns[1]]
    assert sources.unread == {"a.pdf, page 3": "it is an image in which OCR found no text."}


_FIGURES = st.builds(
    str.format,
    st.sampled_from(["{:.0f}", "{:,.0f}", "{:.2f}", "-{:,.1f}", "{:.1f}%", "${:,.2f}", "({:,.0f})"]),
    st.floats(0, 10) | st.floats(0, 1e7),
)


@settings(phases=[Phase.generate])  # Shrinking a failure takes minutes.
@given(
    prose=st.lists(_FIGURES, min_size=4, max_size=12),
    cells=st.integers(2, 60).flatmap(
        lambda rows: st.lists(st.tuples(_FIGURES, _FIGURES), min_size=rows, max_size=rows)
    ),
    note=_FIGURES,
    font=st.sampled_from(["helvetica", "times", "courier"]),
    size=st.integers(8, 13),
    borders=st.sampled_from(["ALL", "NONE", "HORIZONTAL_LINES", "INTERNAL"]),
    align=st.sampled_from(["LEFT", "RIGHT", "CENTER"]),
    repeats_header=st.booleans(),
)
def test_figures_come_back_unchanged_each_with_its_row(
    tmp_path_factory, prose, cells, note, font, size, borders, align, repeats_header
):
    sentences = [f"The survey of pier {number} gave {figure} in all." for number, figure in enumerate(prose)]
    rows = [(f"Quay {number}", *figures) for number, figures in enumerate(cells)]
    pdf = FPDF()
    pdf.set_auto_page_break(True, 35)
    pdf.add_page()
    pdf.set_font(font, size=size)
    pdf.multi_cell(0, size * 0.45, " ".join(sentences), align="L" if font == "courier" else "J")
    pdf.ln(12)
    with pdf.local_context(font_size_pt=0.8 * size):
        pdf.text(10, 280, f"* The audit found {note} more.")
    with pdf.table(
        [("Place", "Spring", "Autumn"), *rows],
        borders_layout=borders,
        text_align=align,
        repeat_headings=int(repeats_header),
    ):
        pass
    pdf.output(path := tmp_path_factory.mktemp("figures") / "a.pdf")
    found = read_sources(path).passages
    assert [tuple(one.cells) for one in found if one.columns] == rows
    assert {one.columns for one in found if one.columns} == {("Place", "Spring", "Autumn")}
    assert [one.text for one in found if not one.columns] == [*sentences, f"The audit found {note} more."]
