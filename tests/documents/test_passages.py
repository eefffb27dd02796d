import sys
from types import SimpleNamespace

import pytest
from docx import Document
from fpdf import FPDF

from nkt_hf import PassageIndex
from nkt_hf.documents import passages as documents
from nkt_hf.documents.passages import PASSAGE_CHARACTERS, read_passages
from nkt_hf.errors import DataError, MissingFileError

FIRST, SECOND = "The café opened in 1990.", "It closes on Mondays & holidays."


def passages(path):
    return [(passage.text, passage.position) for passage in read_passages(path, path.name)]


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.txt", f"The café opened\nin 1990.\n\n{SECOND}\n".encode(), 4),
        ("a.TXT", f"{FIRST}\r\n\r\n{SECOND}".encode("cp1252"), 3),
        ("a.txt", f"{FIRST}\n\n{SECOND}".encode("utf-16"), 3),
        ("a.md", f"The **café** opened in [1990](x.html).\n\n- {SECOND}\n".encode(), 3),
        (
            "a.html",
            "<p>The <b>café</b> opened in 1990.</p><script>var a;</script><!-- no -->\n<li>".encode()
            + SECOND.replace("&", "&amp;").encode(),
            2,
        ),
    ],
)
def test_text_formats_give_the_words_and_their_lines(tmp_path, name, content, line):
    (tmp_path / name).write_bytes(content)
    assert passages(tmp_path / name) == [(FIRST, "line 1"), (SECOND, f"line {line}")]


def test_word_gives_paragraphs_and_table_rows(tmp_path):
    document = Document()
    document.add_paragraph(FIRST)
    left, right = document.add_table(1, 2).rows[0].cells
    left.text, right.text = "Seats", "40"
    document.save(tmp_path / "a.docx")
    assert passages(tmp_path / "a.docx") == [(FIRST, "paragraph 1"), ("Seats 40", "paragraph 2")]


def test_pdf_gives_pages(tmp_path):
    pdf = FPDF()
    pdf.set_font("helvetica")
    for text in (FIRST, SECOND):
        pdf.add_page()
        pdf.multi_cell(0, text=f"{text} " * 30)
    pdf.output(tmp_path / "a.pdf")
    found = passages(tmp_path / "a.pdf")
    assert found[0][0].startswith(FIRST)
    assert (found[0][1], found[-1][1]) == ("page 1", "page 2")


def test_a_long_paragraph_is_split_with_no_word_lost(tmp_path):
    lines = [f"Sentence number {number} is here." for number in range(1, 400)]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    found = passages(tmp_path / "a.txt")
    assert " ".join(text for text, _ in found) == " ".join(lines)
    assert all(len(text) <= PASSAGE_CHARACTERS and place == f"line {text.split()[2]}" for text, place in found)


@pytest.mark.parametrize("unit", ["naïve 文 words ", "x", "\u0301"])
def test_text_with_no_sentence_end_is_split_in_bounded_windows(tmp_path, monkeypatch, unit):
    sizes, real = [], documents._SPLITTER.chunk_indices
    spy = SimpleNamespace(chunk_indices=lambda text: sizes.append(len(text)) or real(text))
    monkeypatch.setattr(documents, "_SPLITTER", spy)
    text = ("a" + unit * 30) * (1500 // len(unit))
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert "".join(found for found, _ in passages(tmp_path / "a.txt")).replace(" ", "") == text.replace(" ", "")
    assert max(sizes) < len(text) / 5


def test_unreadable_files_are_named_and_the_rest_is_read(tmp_path, caplog):
    bad = {"a.pdf": b"%PDF-1.4 cut", "b.docx": b"no zip", "c.txt": b"", "d.png": b"x", "e.txt": b"\0\1\2"}
    for name, content in {**bad, "good.txt": FIRST.encode(), ".hidden.txt": b"Secret."}.items():
        (tmp_path / name).write_bytes(content)
    index = PassageIndex.from_documents(tmp_path, None)
    assert [passage.file for passage in index.passages] == ["good.txt"]
    assert index.unreadable.keys() == bad.keys()
    assert all(f"Skipped {name}" in caplog.text for name in bad)
    with pytest.raises(DataError, match="no readable document"):
        PassageIndex.from_documents(tmp_path / "a.pdf", None)
    with pytest.raises(MissingFileError):
        PassageIndex.from_documents(tmp_path / "none", None)


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    (tmp_path / "a.pdf").write_bytes(b"%PDF")
    with pytest.raises(DataError, match=r"pip install .*documents"):
        passages(tmp_path / "a.pdf")
