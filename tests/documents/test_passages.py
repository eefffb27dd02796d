"""Finding documents, and splitting them into passages with their context."""

import os
import sys

import pytest
import sentencex
from support.documents import in_context, passages_of, texts_of

from nkt_hf import PassageIndex
from nkt_hf.documents.splitting import PASSAGE_CHARACTERS
from nkt_hf.errors import DataError, MissingFileError
from nkt_hf.text import without_superscripts

FIRST, SECOND = "The café opened in 1990.", "It closes on Mondays & holidays."


def passages(path):
    return [(passage.text, passage.position) for passage in passages_of(path)]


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


def test_a_long_paragraph_is_split_with_no_word_lost(tmp_path):
    lines = [f"Sentence number {number} is here." for number in range(1, 400)]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    found = passages(tmp_path / "a.txt")
    assert " ".join(text for text, _ in found) == " ".join(lines)
    assert all(len(text) <= PASSAGE_CHARACTERS and place == f"line {text.split()[2]}" for text, place in found)


@pytest.mark.parametrize("unit", ["naïve 文 words ", "x", "\u0301"])
def test_text_with_no_sentence_end_is_split_in_bounded_windows(tmp_path, monkeypatch, unit):
    sizes, real = [], sentencex.segment
    monkeypatch.setattr(sentencex, "segment", lambda language, text: sizes.append(len(text)) or real(language, text))
    text = "".join(f"a{number}{unit * 5}" for number in range(9000 // len(unit)))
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
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    (tmp_path / "a.pdf").write_bytes(b"%PDF")
    with pytest.raises(DataError, match=r"pip install .*documents"):
        passages(tmp_path / "a.pdf")


def test_a_passage_has_its_headings_and_its_lists_lead_in(tmp_path):
    text = """# Ferries\n\n## The Tern\n\nShe is old. She does not carry:\n\n- lorries over nine tons in any weather\n
## The Skua\n\nShe is new.\n"""
    assert in_context(tmp_path / "a.md", text) == [
        ("Ferries > The Tern", "She is old. She does not carry:"),
        ("Ferries > The Tern > She does not carry:", "lorries over nine tons in any weather"),
        ("Ferries > The Skua", "She is new."),
    ]
    assert passages_of(tmp_path / "a.md")[-1].full_text == "Ferries. The Skua. She is new."


def test_plain_text_has_headings_and_lists_too(tmp_path):
    text = "Ferries\n=======\n\nThe Tern\n\nShe calls at:\n- Holm\n- Skerry\n\nThe Skua\n\nShe is new.\n"
    assert in_context(tmp_path / "a.txt", text) == [
        ("Ferries", "The Tern"),
        ("Ferries > The Tern", "She calls at:"),
        ("Ferries > The Tern > She calls at:", "Holm; Skerry"),
        ("Ferries", "The Skua"),
        ("Ferries > The Skua", "She is new."),
    ]


def test_short_blocks_are_merged_and_repeats_dropped(tmp_path):
    page = "<p>Oslo<p>Bergen<p>Bodø" + "<p>The port is closed today." * 3 + "<h2>Later</h2><p>The port is closed today."
    assert in_context(tmp_path / "a.html", page) == [
        ("", "Oslo; Bergen; Bodø"),
        ("", "The port is closed today."),
        ("Later", "The port is closed today."),
    ]


def test_a_heading_with_nothing_under_it_is_still_evidence(tmp_path):
    assert texts_of(tmp_path / "a.md", "# Quay closed in May\n\n# Fares\n\nThey rose.") == [
        "Quay closed in May",
        "They rose.",
    ]


@pytest.mark.parametrize("abbreviation", ["Dr.", "vs.", "Prof.", "e.g."])
def test_no_passage_ends_at_an_abbreviation(tmp_path, abbreviation):
    sentence = f"There is no evidence that {abbreviation} Moss took the money from the fund of the harbour last year."
    for words in range(60, 80):
        assert any(sentence in text for text in texts_of(tmp_path / "a.txt", f"It is {'very ' * words}old. {sentence}"))


def test_a_long_row_is_split_and_each_part_keeps_its_first_cell(tmp_path):
    names, values = ([f"{word} number {at}" for at in range(60)] for word in ("Column", "Value"))
    found = passages_of(tmp_path / "a.csv", f"Port,{','.join(names)}\nHolm,{','.join(values)}\n")
    assert len(found) > 3 and {passage.cells[0] for passage in found} == {"Holm"}
    pairs = [pair for passage in found for pair in zip(passage.columns[1:], passage.cells[1:], strict=True)]
    assert pairs == list(zip(names, values, strict=True))


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("10⁵ and 10⁻¹²", "10^5 and 10^-12"),
        ("2³² of 4 km²", "2^32 of 4 km^2"),
        ("27² cells, and 1.05¹⁰ times 128³", "27^2 cells, and 1.05^10 times 128^3"),
        ("27¹,² people in 2019² or 2020.³", "27 people in 2019 or 2020."),
        ("83,190,510² or the fund¹,²", "83,190,510 or the fund"),
    ],
)
def test_an_exponent_stays_one_and_a_footnote_mark_joins_no_number(text, read):
    assert without_superscripts(text) == read


def test_a_pipe_is_named_and_a_linked_folder_is_read_once(tmp_path):
    for name in ("docs", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "elsewhere/a.txt").write_text(FIRST)
    (tmp_path / "docs/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "docs/loop").symlink_to(tmp_path / "docs")
    (tmp_path / "docs/up").symlink_to(tmp_path)
    (tmp_path / "docs/broken.txt").symlink_to(tmp_path / "none")
    os.mkfifo(tmp_path / "docs/pipe.txt")
    index = PassageIndex.from_documents(tmp_path / "docs", None)
    assert [passage.file for passage in index.passages] == ["linked/a.txt"]
    assert index.unreadable.keys() == {"pipe.txt", "broken.txt", "up"}


def test_a_table_of_claims_in_the_folder_is_no_evidence_unless_it_is_named(tmp_path):
    (tmp_path / "a.txt").write_text(FIRST)
    (tmp_path / "claims.csv").write_text("Claim,Desk\nThe café opened in 1890.,news\n")
    assert "table of claims" in PassageIndex.from_documents(tmp_path, None).unreadable["claims.csv"]
    assert len(PassageIndex.from_documents(tmp_path / "claims.csv", None)) == 1
