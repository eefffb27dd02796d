"""A table is read as its owner sees it, and comes back with nothing lost."""

import datetime
import json

import pandas as pd
import pytest
from datasets import Dataset
from openpyxl import Workbook, load_workbook

import nkt_hf
from nkt_hf.data.files.decoding import decode
from nkt_hf.data.files.writing import write_records
from nkt_hf.data.specs import split_of
from nkt_hf.errors import DataError

MAY = datetime.datetime(2024, 5, 1)


def workbook(path, rows, merged=(), formats=None):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for cell, code in (formats or {}).items():
        book.active[cell].number_format = code
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.25, "0%", "25%"),
        (0.0735, "0.0%", "7.4%"),
        (-1234.5, '"$"#,##0.00_);[Red]("$"#,##0.00)', "($1,234.50)"),
        (5, "#,##0.00\\ [$€-407]", "5.00 €"),
        (12_200_000, '0.0,," million"', "12.2 million"),
        (7, "000", "007"),
        (0.125, "# ?/?", "1/8"),
        (12345.678, "0.00E+00", "1.23E+04"),
        (-5.5, 'General" kg"', "-5.5 kg"),
        (0.1 + 0.2, "General", "0.3"),
        (123456789012, "General", "123456789012"),
        (MAY, "d mmmm yyyy", "1 May 2024"),
        (MAY, "dd.mm.yyyy", "01.05.2024"),
        (MAY, "mm-dd-yy", "2024-05-01"),
        (datetime.time(13, 5), "h:mm AM/PM", "1:05 PM"),
        (datetime.timedelta(hours=30), "[h]:mm", "30:00"),
        (3, "[[[broken", "3"),
    ],
)
def test_a_cell_is_read_as_the_sheet_shows_it(tmp_path, value, code, text):
    path = workbook(tmp_path / "a.xlsx", [["claim", "evidence"], ["a", value]], formats={"B2": code})
    assert nkt_hf.read_pairs(path)["evidence"] == [text]


def test_a_formatted_cell_keeps_its_own_value(nkt, tmp_path):
    rows = [["claim", "evidence", "label", "Share", "alpha"], ["a", "b", 1, 0.256, 0.25]]
    path = workbook(tmp_path / "a.xlsx", rows, formats={"C2": "0.0", "D2": "0%", "E2": "0"})
    assert nkt_hf.read_pairs(path, labels={1: "supports"})[0].items() >= {"Share": 0.256, "alpha": 0.25}.items()
    for suffix in ("xlsx", "jsonl", "csv"):
        assert nkt("neutralize", path, "--label", "1=supports", "--out", tmp_path / f"out.{suffix}")[0] == 0
    cell = load_workbook(tmp_path / "out.xlsx").active["D2"]
    assert (cell.value, cell.number_format) == (0.256, "0%")
    assert json.loads((tmp_path / "out.jsonl").read_text())["Share"] == 0.256
    assert pd.read_csv(tmp_path / "out.csv").Share.tolist() == ["26%"]


def test_every_row_of_a_merged_range_has_its_value(tmp_path):
    rows = [["Claims"], ["claim", "evidence", "label"], ["a", "one", "true"], ["b"], ["c", None, "false"], ["d", "two"]]
    path = workbook(tmp_path / "a.xlsx", rows, ["A1:C1", "B3:B5", "C3:C4", "A6:A7", "B6:C7"])
    found = nkt_hf.read_pairs(path)[:]
    assert (found["claim"], found["evidence"], found["label"]) == (list("abcd"), ["one"] * 3 + ["two"], [0, 0, 1, -1])


@pytest.mark.parametrize(
    "header", ['claim,evidence,"Reviewer\nnotes"', '"A title\nclaim,"Evidence\ntext","Re\nviewer"']
)
def test_a_header_may_hold_a_line_break(tmp_path, header):
    (path := tmp_path / "a.csv").write_text(f"{header}\na,b,c\n")
    assert nkt_hf.read_pairs(path)[0].items() >= {"claim": "a", "evidence": "b"}.items()
    path.write_text(f"{header}\na,b,c\n,b,c\n")
    with pytest.raises(DataError, match=f"line {header.count(chr(10)) + 3}: the claim is empty"):
        nkt_hf.read_pairs(path)


def test_a_label_may_end_in_a_full_stop():
    table = pd.DataFrame({"claim": list("abc"), "label": ["True.", "Not enough info.", "No."]})
    assert nkt_hf.read_pairs(table, labels={"no": "refutes"})["label"] == [0, 2, 1]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_jsonl_file_may_hold_one_array(tmp_path, indent):
    (tmp_path / "a.jsonl").write_text(json.dumps([{"claim": "a"}, {"claim": "b"}], indent=indent))
    assert nkt_hf.read_pairs(tmp_path / "a.jsonl")["claim"] == ["a", "b"]


def test_an_encoding_other_than_utf8_is_named(tmp_path, caplog):
    (path := tmp_path / "a.csv").write_text("claim\nCafé\n")
    assert (nkt_hf.read_pairs(path)["claim"], caplog.text) == (["Café"], "")
    path.write_text("claim\nCafe\n„Spaß“\n", encoding="cp1252")  # The bytes of ß“ happen to be valid UTF-8.
    assert nkt_hf.read_pairs(path)["claim"] == ["Cafe", "„Spaß“"]
    assert ("read as windows-1252" in caplog.text, "--encoding" in caplog.text) == (True, True)
    with pytest.raises(DataError, match="line 3 is not utf-8"):
        nkt_hf.read_pairs(path, encoding="utf-8")


@pytest.mark.parametrize("start", ["claim\nThe café shut.\n", "claim\nIt’s shut.\n", "\ufeffclaim\nThe fee is €5.\n"])
def test_a_stray_byte_in_utf8_is_refused_and_garbles_nothing(tmp_path, start):
    (path := tmp_path / "a.csv").write_bytes(start.encode() + b"No\xebl came.\n")
    with pytest.raises(DataError, match="line 3 is not UTF-8"):
        nkt_hf.read_pairs(path)


def test_a_page_that_declares_latin_1_is_read_as_a_browser_reads_it(tmp_path):
    page = "<meta charset=ISO-8859-1><p>A “room” is €40."
    assert decode(page.encode("cp1252"), tmp_path, is_html=True) == page
    assert decode(b"", tmp_path) == ""


def test_awkward_values_are_written_to_every_format(tmp_path):
    deep = json.loads("[" * 98 + "1" + "]" * 98)
    records = [{"claim": "a\ufffeb", "deep": deep, "mixed": 1, "empty": {}}, {"claim": "c", "mixed": "x", "late": 0.5}]
    for suffix in ("xlsx", "parquet", "csv", "jsonl"):
        write_records(records, path := tmp_path / f"a.{suffix}")
        rows = nkt_hf.read_pairs(path, columns={"evidence": None})[:]
        assert (rows["claim"], rows["mixed"], json.loads(rows["deep"][0])) == (["a\ufffeb", "c"], ["1", "x"], deep)


@pytest.mark.parametrize("spec", ["a.csv", "a.csv:two-way"])
def test_neutralize_hands_back_the_users_own_columns(nkt, tmp_path, spec):
    lines = ["Note,Statement,Premise,Verdict", "n1,a b,c,TRUE", "n2,d e,f,FALSE", "n3,g,h,NEI"]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    assert nkt("neutralize", tmp_path / spec, "--out", tmp_path / "out.csv")[0] == 0
    expected = [f"{lines[0]},alpha", *(f"{line},0.0" for line in lines[1 : 3 if "two-way" in spec else 4])]
    assert (tmp_path / "out.csv").read_text().splitlines() == expected


@pytest.mark.parametrize("command", ["train", "evaluate", "calibrate", "audit", "neutralize"])
def test_an_error_about_a_row_names_its_line(nkt, berts, tmp_path, command):
    model = () if command in ("audit", "neutralize") else ("--model", berts.nli)
    out = ("--out", tmp_path / "out") if command in ("train", "calibrate") else ()
    top = "Our claims\n\nclaim,evidence,label\nsame,b,true\n\n"
    (path := tmp_path / "a.csv").write_text(f"{top}same,c,\n")
    assert "a.csv, line 6: it has no label" in nkt(command, path, *model, *out)[2]
    if model:
        path.write_text(f"{top}{'long ' * 200},c,false\n")
        assert "a.csv, line 6: the claim 'long" in nkt(command, path, *model, *out)[2]


def test_a_path_may_hold_a_colon(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "C").mkdir()
    Dataset.from_dict({"claim": ["a"]}).save_to_disk("C:\\data\\ds")
    assert split_of("C:\\data\\ds:test:two-way") == ("C:\\data\\ds", "test")
    assert split_of("C:\\data\\ds") == ("C:\\data\\ds", "")
    assert split_of("C:\\data\\rows.csv") == ("C:\\data\\rows.csv", "")
    assert split_of("someone/claims:train[:9]") == ("someone/claims", "train[:9]")
