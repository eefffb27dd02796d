"""Tables that are not text, what is written back, and the limits."""

import csv
import datetime
import gzip
import json
import resource
import zipfile

import pandas as pd
import pytest
from datasets import Dataset, DatasetDict
from openpyxl import Workbook, load_workbook
from support.processes import python

from nkt_hf import read_pairs
from nkt_hf.data.files import limits
from nkt_hf.data.files.writing import write_records
from nkt_hf.data.splits import hold_out
from nkt_hf.errors import DataError

TABLE = pd.DataFrame(
    {
        "Claim ": ["NA", "1984", 'Café "null"'],
        "EVIDENCE": ["One.\nTwo.", "=1+1", "a;b,c"],
        "Label": ["TRUE", "Not Enough Info", " refutes"],
    }
)
EXPECTED = {"claim": ["NA", "1984", 'Café "null"'], "evidence": ["One.\nTwo.", "=1+1", "a;b,c"], "label": [0, 2, 1]}
WRITERS = {
    "a.csv": lambda path: TABLE.to_csv(path),
    "german.csv": lambda path: TABLE.to_csv(path, sep=";", encoding="cp1252", lineterminator="\r\n", index=False),
    "misnamed.tsv": lambda path: TABLE.to_csv(path, sep=";", index=False),
    "unicode.txt": lambda path: TABLE.to_csv(path, sep="\t", encoding="utf-16", index=False),
    "columns.json": lambda path: TABLE.to_json(path),
    "records.json": lambda path: TABLE.to_json(path, orient="records", indent=2),
    "wrapped.json": lambda path: TABLE.to_json(path, orient="table", index=False),
    "lines.json": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "a.parquet": lambda path: TABLE.to_parquet(path),
    "a.xlsx": lambda path: TABLE.to_excel(path, startrow=3, startcol=1, index=False),
    "saved": lambda path: Dataset.from_pandas(TABLE).save_to_disk(path),
}


def values(rows):
    return rows.select_columns(list(EXPECTED))[:]


@pytest.mark.parametrize("name", WRITERS)
def test_each_saved_form_reads_alike(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert values(read_pairs(tmp_path / name)) == EXPECTED


def test_tables_in_memory_read_alike():
    assert values(read_pairs(TABLE)) == values(read_pairs(Dataset.from_pandas(TABLE))) == EXPECTED
    splits = DatasetDict(train=Dataset.from_pandas(TABLE[:1]), test=Dataset.from_pandas(TABLE))
    assert values(read_pairs(splits, split="test")) == EXPECTED
    with pytest.raises(DataError, match="Choose one with split="):
        read_pairs(splits)


def test_a_hub_dataset_reads_alike(hub):
    hub.repos["datasets/someone/claims"] = {"data/train.parquet": TABLE.to_parquet()}
    code = """
import json, datasets, nkt_hf
datasets.config.USE_PARQUET_EXPORT = False
print(json.dumps(nkt_hf.read_pairs("someone/claims").select_columns(["claim", "evidence", "label"])[:]))
"""
    assert json.loads(python("-c", code, env=hub.env).stdout) == EXPECTED


def test_two_sheets_of_claims_need_a_choice(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["this file"]}).to_excel(book, sheet_name="Notes")
        TABLE.to_excel(book, sheet_name="May")
        TABLE[:1].to_excel(book, sheet_name="June")
    with pytest.raises(DataError, match=r"'May' or 'June'.*--sheet"):
        read_pairs(path)
    assert values(read_pairs(path, sheet="May")) == EXPECTED


def test_verdicts_go_back_beside_the_users_own_cells(nkt, berts, tmp_path):
    rows = [
        ["No", "Statement", "Proof", "Seen"],
        [7, "=SUM(A1)", "b", datetime.datetime(2020, 1, 2)],
        [3, 1984, "d", None],
    ]
    sheet = (book := Workbook()).active
    for row in rows:
        sheet.append(row)
    sheet["B2"].data_type = "s"
    book.save(path := tmp_path / "a.xlsx")
    flags = ("verify", path, "--model", berts.nli, "--column", "evidence=Proof", "--out")
    assert nkt(*flags, tmp_path / "out.xlsx")[0] == nkt(*flags, tmp_path / "out.csv")[0] == 0
    written = load_workbook(tmp_path / "out.xlsx").active
    assert [list(row[:4]) for row in written.values] == rows
    assert (written["E1"].value, written["B2"].data_type) == ("verdict", "s")
    assert list(csv.reader((tmp_path / "out.csv").open()))[1][1] == "'=SUM(A1)"
    assert "is the input file" in nkt(*flags, path)[2]


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_text_that_a_spreadsheet_would_evaluate_is_escaped_and_read_back(tmp_path, suffix):
    formulas = ["=A1", "+B2&C2", "-1+4", "- a list item", "@total", "\t+A1", "-1e3*2", "'=already", "-5\n+A1", "\tnote"]
    harmless = ["-0.5", "+3%", "-$1,200.50", "-1e-07", "-", "a-b", "'tis"]
    write_records([{"claim": "a", "note": text} for text in formulas + harmless], path := tmp_path / f"a.{suffix}")
    with path.open(encoding="utf-8-sig", newline="") as file:
        cells = [row["note"] for row in csv.DictReader(file, delimiter="," if suffix == "csv" else "\t")]
    assert cells == [f"'{text}" for text in formulas] + harmless
    assert read_pairs(path, columns={"evidence": None})["note"] == formulas + harmless


def test_an_escaped_column_name_is_read_back(tmp_path):
    write_records([{"claim": "a", "@id": "b", "+/-": "\rc"}], path := tmp_path / "a.csv")
    assert path.read_bytes().decode() == "claim,'@id,'+/-\r\na,b,\"'\rc\"\r\n"
    assert read_pairs(path, columns={"evidence": None})["@id"] == ["b"]


def test_a_cell_too_long_for_excel_is_not_cut(tmp_path):
    with pytest.raises(DataError, match=r"Write \.csv"):
        write_records([{"claim": "a" * 40_000}], tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


def test_held_out_rows_keep_groups_together_and_each_labels_share(starter):
    kept, held = hold_out(starter["train"], 0.25)
    assert sorted([*kept["id"], *held["id"]]) == sorted(starter["train"]["id"])
    assert set(kept["group"]).isdisjoint(held["group"])
    assert (
        (held.to_pandas().label.value_counts() / starter["train"].to_pandas().label.value_counts())
        .between(0.2, 0.3)
        .all()
    )


def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    with gzip.open(tmp_path / "cell.csv.gz", "wb", 1) as file:
        file.writelines([b"claim,evidence\na,", *[b"x" * 2**20] * 1024])
    (tmp_path / "quoted.csv").write_text('claim,evidence\na,"' + ("x" * 999 + "\n") * (limits.MAX_CELL // 999) + '"')
    (tmp_path / "deep.json").write_text("[" * 1_000_000)
    (tmp_path / "nested.jsonl").write_text('{"claim": "a", "evidence": "b", "x": ' + "[" * 150 + "]" * 150 + "}")
    with (
        zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/sharedStrings.xml", "w") as member,
    ):
        member.writelines([b" " * 2**20] * (limits.MAX_UNPACKED // 2**20 + 1))
    (tmp_path / "bomb.docx").hardlink_to(tmp_path / "bomb.xlsx")
    for name in ("huge.txt", "huge.pdf"):
        with (tmp_path / name).open("wb") as file:
            file.truncate(2**32)
    code = f"""
import pathlib, resource, sys, nkt_hf
from nkt_hf.documents.splitting import read_passages
read_pairs = nkt_hf.read_pairs
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit({resource.RLIMIT_AS}, (used + 400 * 2**20,) * 2)
resource.setrlimit({resource.RLIMIT_CPU}, (120, 120))
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        read_passages(path, "") if path.suffix in (".txt", ".pdf", ".docx") else read_pairs(path)
    except nkt_hf.NktError as error:
        print(error)
"""
    messages = python("-c", code, tmp_path).stdout.splitlines()
    assert len(messages) == 8
    assert all("limit" in message for message in messages), messages
