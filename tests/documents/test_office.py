"""Word, PowerPoint, Excel and CSV, as their programs show them."""

import pandas as pd
import pytest
from docx import Document
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl import Workbook
from openpyxl.styles import Font, PatternFill
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from support.documents import edit_part, in_context, passages_of, texts_of

from nkt_hf import PassageIndex, read_pairs
from nkt_hf.documents.collection import read_collection
from nkt_hf.documents.readers import read_document
from nkt_hf.documents.splitting import read_file
from nkt_hf.errors import DataError

BY = 'w:id="1" w:author="A"'


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(code, shown):
    begin, middle, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{middle}{run(shown)}{end}"


def math(name, **arguments):
    """An OMML structure. An argument that is not markup is a run."""
    inner = {key: text if text[:1] in "<" else f"<m:r><m:t>{text}</m:t></m:r>" for key, text in arguments.items()}
    return f"<m:{name}>{''.join(f'<m:{key}>{text}</m:{key}>' for key, text in inner.items())}</m:{name}>"


def paragraph(inner):
    return parse_xml(f'<w:p {nsdecls("w", "wp", "a", "m")} xmlns:v="urn:schemas-microsoft-com:vml">{inner}</w:p>')


@pytest.mark.parametrize(
    ("middle", "text"),
    [
        (f"<w:ins {BY}>{run('not ')}</w:ins>", "It is not open."),
        (f"<w:moveTo {BY}>{run('not ')}</w:moveTo><w:moveFrom {BY}>{run('now ')}</w:moveFrom>", "It is not open."),
        (f"<w:sdt><w:sdtPr/><w:sdtContent>{run('not ')}</w:sdtContent></w:sdt>", "It is not open."),
        (f'<w:fldSimple w:instr="REF x">{run("not ")}</w:fldSimple>', "It is not open."),
        (field("REF x", "not "), "It is not open."),
        (run("not ", '<w:strike w:val="0"/>'), "It is not open."),
        (f"<w:del {BY}><w:r><w:delText>not </w:delText></w:r></w:del>", "It is open."),
        (run("not ", "<w:vanish/>"), "It is open."),
        (run("not ", "<w:dstrike/>"), "It is open."),
        (run("not ", '<w:rStyle w:val="Unseen"/>'), "It is open."),
        (
            f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Type ')}</w:sdtContent></w:sdt>",
            "It is open.",
        ),
        (run("10") + run("4", '<w:vertAlign w:val="superscript"/>') + run(" "), "It is 10⁴ open."),
    ],
)
def test_word_gives_the_text_that_is_displayed(tmp_path, middle, text):
    document = Document()
    document.styles.add_style("Unseen", 2).font.hidden = True
    document.element.body.insert(0, paragraph(run("It is ") + middle + run("open.")))
    document.save(tmp_path / "a.docx")
    assert texts_of(tmp_path / "a.docx") == [text]


@pytest.mark.parametrize(
    ("equation", "text"),
    [
        ("<m:r><m:t>3</m:t></m:r><m:r><m:t>50</m:t></m:r>", "350"),
        (f"<w:del {BY}><m:r><m:t>9</m:t></m:r></w:del><m:r><m:t>5</m:t></m:r>", "5"),
        ("<m:r><w:rPr><w:vanish/></w:rPr><m:t>8</m:t></m:r><m:r><m:t>5</m:t></m:r>", "5"),
        ("<m:r><m:t>2</m:t></m:r>" + math("f", num="1", den="4"), "2 1/4"),
        (math("sSup", e="10", sup="-3"), "10⁻³"),
        (math("sSup", e=math("d", dPr='<m:begChr m:val="["/><m:endChr m:val="]"/>', e="x+1"), sup="2"), "[x+1]^2"),
        (math("rad", deg="", e="49"), "√49"),
        (math("nary", naryPr='<m:chr m:val="∑"/>', sub="i=1", sup="9", e="2i"), "∑_(i=1)^9 2i"),
        (math("func", fName="sin", e="30"), "sin 30"),
    ],
)
def test_word_gives_an_equation_in_its_sentence(tmp_path, equation, text):
    document = Document()
    document.element.body.insert(0, paragraph(f"{run('It is ')}<m:oMath>{equation}</m:oMath>{run(' now.')}"))
    document.save(tmp_path / "a.docx")
    assert texts_of(tmp_path / "a.docx") == [f"It is {text} now."]


def test_word_styles_are_inherited_and_can_be_overridden(tmp_path):
    document = Document()
    draft, old, shown = (document.styles.add_style(name, 1) for name in ("Draft", "Old", "Shown"))
    draft.font.hidden, shown.font.hidden = True, False
    draft.base_style, old.base_style, shown.base_style = old, draft, old  # The first two make a loop.
    document.styles.add_style("Raised", 2).font.superscript = True
    document.styles.add_style("Power", 2).base_style = document.styles["Raised"]
    document.styles.add_style("Secret", 3).font.hidden = True
    document.add_paragraph("It is shut.", old).add_run("It is open.").font.hidden = False
    document.add_paragraph("It holds 10", shown).add_run("4", "Power")
    document.add_table(1, 1, "Secret").cell(0, 0).text = "It was shut."
    document.save(tmp_path / "a.docx")
    assert texts_of(tmp_path / "a.docx") == ["It is open.", "It holds 10⁴"]


def test_a_damaged_part_of_a_word_file_is_listed_and_stays_listed_in_an_index(tmp_path):
    document = Document()
    document.add_paragraph("It is open.")
    document.sections[0].footer.paragraphs[0].text = "The firm is in Holm."
    document.save(tmp_path / "a.docx")
    edit_part(tmp_path / "a.docx", "word/footer1.xml", lambda xml: xml[:-20])
    index = PassageIndex.from_documents(tmp_path, None)
    assert [one.text for one in index.passages] == ["It is open."]
    assert read_collection([str(tmp_path)], index).unreadable == {"a.docx, footer1": "it is damaged."}


def test_word_gives_text_boxes_and_footers_but_no_running_head_or_page_number(tmp_path):
    document = Document()
    old, new = (f"<w:txbxContent><w:p>{run(f'The {age} box is here.')}</w:p></w:txbxContent>" for age in ("old", "new"))
    document.element.body.insert(
        0, paragraph(f"<w:r><w:pict><v:shape><v:textbox>{old}</v:textbox></v:shape></w:pict></w:r>")
    )
    document.element.body.insert(1, paragraph(f"<w:r><w:drawing><wp:anchor>{new}</wp:anchor></w:drawing></w:r>"))
    document.sections[0].header.paragraphs[0].text = "This is a running head."
    footer = paragraph(
        run("The firm is in Holm. ")
        + run("Page ", "<w:b/>")
        + field("PAGE", "1")
        + run(" of ")
        + field("NUMPAGES", "9")
    )
    document.sections[0].footer.paragraphs[0]._p.addnext(footer)
    document.save(tmp_path / "a.docx")
    assert texts_of(tmp_path / "a.docx") == ["The old box is here.", "The new box is here.", "The firm is in Holm."]


def test_word_gives_headings_lists_and_tables(tmp_path):
    document = Document()
    document.add_heading("Ports", 0)
    document.add_heading("North", 1)
    document.add_paragraph("These are shut:")
    document.add_paragraph("Holm", "List Bullet")
    document.add_heading("South", 1)
    for row, texts in zip(document.add_table(2, 2).rows, [("Port", "Ships"), ("Skerry", "40")], strict=True):
        row.cells[0].text, row.cells[1].text = texts
    document.save(tmp_path / "a.docx")
    assert in_context(tmp_path / "a.docx")[1:] == [
        ("Ports > North > These are shut:", "Holm"),
        ("Ports > South > Port | Ships", "Skerry | 40"),
    ]
    assert passages_of(tmp_path / "a.docx")[0].position == "paragraph 3"


def test_slides_give_their_text_tables_charts_and_notes_but_nothing_hidden(tmp_path):
    deck = Presentation()
    shown, hidden = (deck.slides.add_slide(deck.slide_layouts[1]) for _ in range(2))
    hidden.element.set("show", "0")
    hidden.shapes.title.text = "The port is shut"
    shown.shapes.title.text = "Holm"
    line = shown.placeholders[1].text_frame.paragraphs[0]
    for text, strike in (("It is ", "noStrike"), ("not ", "sngStrike"), ("open.", "noStrike")):
        line.add_run().text = text
        line.runs[-1]._r.get_or_add_rPr().set("strike", strike)
    table = shown.shapes.add_table(2, 2, 0, 5_000_000, 100, 100).table
    for cell, text in zip(table.iter_cells(), ("Pier", "Owner", "East", "The town"), strict=True):
        cell.text = text
    merged = shown.shapes.add_table(3, 3, 0, 5_500_000, 100, 100).table
    merged.cell(1, 1).merge(merged.cell(2, 1))
    for cell, text in zip(
        merged.iter_cells(), ("Berth", "Fee", "Ship", "A", "5", "Tern", "B", "", "Skua"), strict=True
    ):
        cell.text = text
    values = CategoryChartData()
    values.categories = ["May"]
    values.add_series("Ships", [12])
    shown.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 6_000_000, 100, 100, values)
    shown.notes_slide.notes_text_frame.text = "The figures are rough."
    deck.save(tmp_path / "a.pptx")
    assert in_context(tmp_path / "a.pptx") == [
        ("Holm", "It is open."),
        ("Holm > Pier | Owner", "East | The town"),
        ("Holm > Berth | Fee | Ship", "A | 5 | Tern"),
        ("Holm > Berth | Fee | Ship", "B | 5 | Skua"),
        ("Holm >  | Ships", "May | 12"),
        ("Holm", "The figures are rough."),
    ]
    assert [passage.position for passage in passages_of(tmp_path / "a.pptx")][-2:] == ["slide 1", "slide 1, notes"]


def test_a_workbook_gives_its_visible_cells_as_they_are_shown(tmp_path):
    book = Workbook()
    sheet = book.active
    sheet.title = "North"
    for row in (
        ["Calls"],
        [],
        ["Port", "Secret", "Share"],
        ["Holm", 1, 0.25],
        [None, 2, 0.5],
        ["Hid", 3, 1],
        ["Old", 4, 1],
    ):
        sheet.append(row)
    sheet["C4"].number_format = sheet["C5"].number_format = "0%"
    sheet["A7"].font = sheet["C7"].font = Font(strike=True)
    sheet.merge_cells("A4:A5")
    sheet.row_dimensions[6].hidden = sheet.column_dimensions["B"].hidden = True
    book.create_sheet("Draft").append(["It is shut."])
    book["Draft"].sheet_state = "hidden"
    book.save(tmp_path / "our_ports.xlsx")
    context = "our ports > North > Calls > Port | Share"
    assert in_context(tmp_path / "our_ports.xlsx") == [(context, "Holm | 25%"), (context, "Holm | 50%")]
    assert passages_of(tmp_path / "our_ports.xlsx")[1].position == "sheet North, row 5"


def test_a_damaged_sheet_is_listed_and_the_others_are_read(tmp_path):
    book = Workbook()
    book.active.append(["It is shut."])
    book.create_sheet("South").append(["It is open."])
    book.save(tmp_path / "a.xlsx")
    edit_part(tmp_path / "a.xlsx", "xl/worksheets/sheet1.xml", lambda xml: xml[:-20])
    passages, unread = read_file(tmp_path / "a.xlsx", "a")
    assert ([one.text for one in passages], unread) == (["It is open."], {"a, sheet Sheet": "it is damaged."})


def test_coloured_empty_cells_at_the_edge_of_a_sheet_add_no_columns(tmp_path):
    book = Workbook()
    for number in range(100):
        book.active.append([f"Pier {number}", "It is open."] if number else ["claim", "evidence"])
        book.active.cell(number + 1, 2**14).fill = PatternFill("solid", "FFFF00")
    book.save(tmp_path / "a.xlsx")
    [_, table] = read_document(tmp_path / "a.xlsx").blocks
    assert {len(row.cells) for row in table.rows} == {2}
    assert read_pairs(tmp_path / "a.xlsx")[98]["claim"] == "Pier 99"


@pytest.mark.parametrize(
    "content", ['Port,Depth\nHolm,"4,5"\n', "Port;Depth\r\nHolm;4,5\r\n", "\ufeffPort\tDepth\nHolm\t4,5"]
)
def test_a_csv_file_gives_its_rows_with_their_columns(tmp_path, content):
    assert in_context(tmp_path / "ports.csv", content) == [("Port | Depth", "Holm | 4,5")]


def test_a_quote_that_would_swallow_the_rest_of_a_csv_file_is_refused(tmp_path):
    with pytest.raises(DataError, match="line 2"):
        texts_of(tmp_path / "ports.csv", 'Port,Depth\n"Holm,4\nSkerry,5\n')


def test_a_csv_header_may_have_two_rows(tmp_path):
    [row] = passages_of(tmp_path / "a.csv", "Place,Calls,,\nPort,May,June,July\nHolm,1,2,3\n")
    assert row.columns == ("Place Port", "Calls May", "June", "July")
    for top, last in (("Calls,", "June"), ("Calls,Calls", "Calls June")):
        [row] = passages_of(tmp_path / "a.csv", f"Place,{top}\nPort,May,June\nHolm,1,2\n")
        assert row.columns == ("Place Port", "Calls May", last)


def test_a_row_that_starts_with_a_serial_number_is_read_with_its_name(tmp_path):
    [row] = passages_of(tmp_path / "a.csv", "No,Port,Ships\n7,Holm,40\n")
    assert row.body.endswith("No 7 (Holm), Ships: 40.")


def test_a_formula_that_was_never_calculated_is_not_read_as_zero(tmp_path):
    table = pd.DataFrame({"Port": ["Holm"], "Wrecks": [0], "Ships": ["=2+3"]})
    table.to_excel(tmp_path / "a.xlsx", index=False, engine="xlsxwriter")
    assert in_context(tmp_path / "a.xlsx") == [("a > Port | Wrecks", "Holm | 0")]
