"""Comments in the author's own Word file. The model marks the words that the source lacks."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from lxml import etree
from support import marking
from support.documents import edit_part

from nkt_hf import Verifier
from nkt_hf.documents.texts import read_text
from nkt_hf.errors import DataError
from nkt_hf.reports.word import AUTHOR, commented

SOURCE = "Norvik builds ferries. The yard is not open."
BY = 'w:id="7" w:author="Ada"'
MORE = 'xmlns:v="urn:schemas-microsoft-com:vml" xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def draft(*paragraphs):
    document = docx.Document()
    for inner in paragraphs:
        document.element.body[-1].addprevious(parse_xml(f"<w:p {nsdecls('w', 'm')} {MORE}>{inner}</w:p>"))
    return document


def text_box(text):
    shape = '<v:shape style="width:200pt;height:30pt"><v:textbox><w:txbxContent><w:p>{}</w:p></w:txbxContent>'
    box = f"<w:pict>{shape.format(run(text))}</v:textbox></v:shape></w:pict>"
    branches = f'<mc:Choice Requires="v">{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>'
    return f"<w:r><mc:AlternateContent>{branches}</mc:AlternateContent></w:r>"


def note_mark(number):
    return f'<w:r><w:footnoteReference w:id="{number}"/></w:r>'


def add_footnotes(document, *texts):
    notes = (f'<w:footnote w:id="{at}"><w:p>{run(text)}</w:p></w:footnote>' for at, text in enumerate(texts, 2))
    xml = f"<w:footnotes {nsdecls('w')}>{''.join(notes)}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, xml, document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)


def parts_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def shown(content):
    """The body's paragraphs, with each comment's range in braces, and a footnote's mark as an asterisk."""
    signs = {"commentRangeStart": "{", "commentRangeEnd": "}", "footnoteReference": "*", "tab": "\t"}
    root = etree.fromstring(parts_of(content)["word/document.xml"])
    paragraphs = (one for one in root.iter(qn("w:p")) if not list(one.iterancestors(qn("w:p"))))
    return ["".join(signs.get(etree.QName(one).localname, one.text or "") for one in p.iter()) for p in paragraphs]


def comments(content):
    return [one.text.split("\n") for one in docx.Document(io.BytesIO(content)).comments if one.author == AUTHOR]


def without_comments(content):
    """Each character and element of the body, with the formatting and the elements that it is in."""
    found = []
    for one in etree.fromstring(parts_of(content)["word/document.xml"]).iter():
        name, above = etree.QName(one).localname, [holder.tag for holder in one.iterancestors()]
        if name == "t":
            style = [(part.tag, part.get(qn("w:val"))) for part in one.getparent().iterfind(f"{qn('w:rPr')}//*")]
            found += [(character, style, above) for character in one.text]
        elif name not in ("r", "rPr") and not name.startswith("comment") and qn("w:rPr") not in above:
            found.append((name, dict(one.attrib), one.text, above))
    return found


@pytest.fixture(scope="module")
def verifier(tiny_folder):
    return Verifier.from_pretrained(tiny_folder)


@pytest.fixture
def check(verifier, monkeypatch, tmp_path):
    """Comment a document, and assert that nothing else in it has changed."""
    monkeypatch.setattr(Verifier, "_ask", marking.ask)

    def run_check(document, sources=SOURCE, with_spans=True):
        path = tmp_path / "draft.docx"
        if document is not None:
            document.save(path)
        result = verifier.check_text(read_text(path), sources)
        if not with_spans:
            result = replace(result, sentences=[replace(one, spans=[]) for one in result.sentences])
        before, after = path.read_bytes(), commented(path, result)
        assert without_comments(after) == without_comments(before)
        changed = {name for name, part in parts_of(before).items() if parts_of(after)[name] != part}
        assert changed <= {
            "word/document.xml",
            "word/comments.xml",
            "word/_rels/document.xml.rels",
            "[Content_Types].xml",
        }
        body = etree.fromstring(parts_of(after)["word/document.xml"])
        ids = sorted(str(one.comment_id) for one in docx.Document(io.BytesIO(after)).comments)
        for mark in ("commentRangeStart", "commentRangeEnd", "commentReference"):
            assert sorted(one.get(qn("w:id")) for one in body.iter(qn(f"w:{mark}"))) == ids
        (tmp_path / "checked.docx").write_bytes(after)
        assert read_text(tmp_path / "checked.docx") == result.text
        return after

    return run_check


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        (run("red "), "{red} "),
        (run("gr") + run("ee", "<w:b/>") + run("n "), "{green} "),
        (run("red ferries, green ", f"<w:i/><w:rPrChange {BY}><w:rPr/></w:rPrChange>"), "{red} ferries, {green} "),
        (f'<w:hyperlink w:anchor="top">{run("ferries, red ")}</w:hyperlink>', "ferries, {red} "),
        (f"<w:del {BY}><w:r><w:delText>red </w:delText></w:r></w:del><w:ins {BY}>{run('red ')}</w:ins>", "red {red} "),
        (f"<w:moveFrom {BY}>{run('red ')}</w:moveFrom><w:moveTo {BY}>{run('red ')}</w:moveTo>", "red {red} "),
        (run("red ", "<w:vanish/>") + run("red ") + run("red ", "<w:strike/>"), "red {red} red "),
        ("<w:r><w:tab/><w:t>red</w:t><w:tab/><w:t>ferries,</w:t><w:tab/></w:r>", "\t{red}\tferries,\t"),
        (f"<w:sdt><w:sdtPr/><w:sdtContent>{run('red ferries, ')}</w:sdtContent></w:sdt>", "{red ferries, }"),
        (run("10") + run("4", '<w:vertAlign w:val="superscript"/>') + run(" "), "{104} "),
        ("<m:oMath><m:r><m:t>x=2</m:t></m:r></m:oMath>" + run(" "), "{x=2} "),
        (run("“red”\u00a0"), "“{red}”\u00a0"),
        (run("🚢 \\*red\\* "), "🚢 \\*{red}\\* "),
        (run("**red** &amp; "), "**{red}** & "),
    ],
)
def test_a_comment_stands_on_the_flagged_words(check, middle, expected):
    checked = check(draft(run("Norvik builds ") + middle + run("ferries.")))
    assert shown(checked) == [f"Norvik builds {expected}ferries."]


def test_a_comment_gives_the_finding_the_quote_and_its_place(check):
    checked = check(draft(run("Norvik builds ferries. The yard is open. Norvik builds tugs.")))
    assert shown(checked) == ["Norvik builds ferries. {The yard is open.} Norvik builds {tugs}."]
    refuted, unknown = comments(checked)
    assert (refuted[0], refuted[-1]) == ("Refuted", "Source: “The yard is not open.” (source 1, line 1)")
    assert unknown == ["Not in the sources: “tugs”", "Nearest passage: “Norvik builds ferries.” (source 1, line 1)"]


def test_each_repetition_gets_its_own_comment_and_unread_text_gets_none(check):
    said = "The yard is open."
    link = f'<w:hyperlink w:anchor="top">{run("Norvik")}</w:hyperlink>{run(" ")}'
    document = draft(run(said, "<w:vanish/>"), link, run(f"{said} {said}"), "")
    document.add_paragraph(said, "List Bullet")
    document.add_paragraph(said, "List Number")
    marked = f"{{{said}}}"
    assert shown(check(document)) == [said, "Norvik ", f"{marked} {marked}", "", marked, marked]


@pytest.mark.parametrize("with_spans", [True, False])
def test_a_tables_comment_is_in_the_right_cell(check, with_spans):
    document = docx.Document()
    table = document.add_table(4, 2)
    for cell, text in zip(table._cells, ["Yard", "Builds", "Norvik", "ferries", "", "tugs", "", "tugs"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(3, 0))
    checked = check(document, "Yard: Norvik; builds: ferries.", with_spans)
    assert list(filter(None, shown(checked))) == ["Yard", "Builds", "Norvik", "ferries", "{tugs}", "{tugs}"]
    assert ["In the row: “| Norvik | tugs |”" in lines for lines in comments(checked)] == [not with_spans] * 2


def test_notes_text_boxes_and_footers_are_commented_from_the_body(check):
    said, box = run("Norvik builds ferries."), "Norvik builds yachts."
    document = draft(said + note_mark(3), said + note_mark(2), text_box(box), said)
    add_footnotes(document, "Norvik builds tugs.", "Norvik builds ferries.")
    page_number = f'<w:p {nsdecls("w")}>{run("Page ")}<w:fldSimple w:instr="PAGE">{run("1")}</w:fldSimple></w:p>'
    document.sections[0].footer.add_paragraph("Norvik builds barges.")._p.addprevious(parse_xml(page_number))
    checked = check(document)
    assert shown(checked) == [f"Norvik builds ferries.{end}" for end in ("*", "{*}")] + [
        f"{{{box}{box}}}",
        "Norvik builds ferries.{}",
    ]
    assert [lines[1] for lines in comments(checked)] == [
        "In the text box: “Norvik builds yachts.”",
        "In the footer: “Norvik builds barges.”",
        "In the footnote: “Norvik builds tugs.”",
    ]


def test_the_authors_comments_are_kept(check):
    document = draft(run("Norvik builds tugs."))
    document.add_comment(document.paragraphs[0].runs, "Ask Bo.", "Ada")
    checked = check(document)
    assert shown(checked) == ["{Norvik builds {tugs}.}"]
    first, second = docx.Document(io.BytesIO(checked)).comments
    assert (first.author, first.text, second.author) == ("Ada", "Ask Bo.", AUTHOR)


def test_a_wrong_citation_and_an_unread_source_are_named(check, tmp_path):
    (broken := tmp_path / "broken.docx").write_text("No Word file.")
    checked = check(draft(run("Norvik builds ferries [1]. Cats fly.")), ["Rain fell.", SOURCE, broken])
    assert [lines[-1] for lines in comments(checked)] == ["Wrongly cites source 1.", "Could not be read: broken.docx"]


def test_a_supported_draft_comes_back_byte_for_byte(check, tmp_path):
    assert check(draft(run("Norvik builds ferries."))) == (tmp_path / "draft.docx").read_bytes()


def test_another_text_and_damaged_comments_are_refused(check, verifier, tmp_path):
    check(draft(run("Norvik builds tugs.")))
    with pytest.raises(DataError, match="does not hold the text that was checked"):
        commented(tmp_path / "draft.docx", verifier.check_text("Norvik builds yachts.", SOURCE))
    edit_part(tmp_path / "checked.docx", "word/comments.xml", lambda xml: xml[:-9])
    with pytest.raises(DataError, match=r"comments\.xml is damaged"):
        commented(tmp_path / "checked.docx", verifier.check_text("Norvik builds tugs.", SOURCE))


def test_the_command_writes_a_copy_and_never_the_draft(nkt, by_words, tiny_folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("source.txt").write_text(SOURCE)
    draft(run("The yard is open.")).save("draft.docx")
    flags = ("--sources", "source.txt", "--model", tiny_folder, "--fail-on", "refutes", "--out")
    assert [nkt("check", "draft.docx", *flags, "checked.docx")[0] for _ in range(2)] == [3, 3]
    assert shown(Path("checked.docx").read_bytes()) == ["{The yard is open.}"]
    for name in ("draft.docx", "checked.docx"):
        before = Path(name).read_bytes()
        status, _, error = nkt("check", name, *flags, tmp_path / name)
        assert (status, "is the input file" in error, Path(name).read_bytes()) == (1, True, before)
    with pytest.raises(SystemExit):
        nkt("check", "sample", *flags, "other.docx")
    assert "must be a .docx file" in capsys.readouterr().err
