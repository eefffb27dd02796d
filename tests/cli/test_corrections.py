"""A reviewed sheet trains as it is, on what the reviewer said and the model read."""

import json

import openpyxl
import pandas as pd
import pytest

import nkt_hf
from nkt_hf.errors import DataError
from nkt_hf.labels import GOLD_LABELS, LABELS


def review(path, **columns):
    is_excel = path.suffix == ".xlsx"
    sheet = pd.read_excel(path) if is_excel else pd.read_csv(path)
    for name, values in columns.items():
        assert sheet[name].isna().all()
        sheet[name] = [*values, *[None] * (len(sheet) - len(values))]
    (sheet.to_excel if is_excel else sheet.to_csv)(path, index=False)
    return sheet


def triples(path):
    return [(row["claim"], row["evidence"], GOLD_LABELS[row["label"]]) for row in nkt_hf.read_pairs(path)]


@pytest.fixture
def verified(nkt, berts, starter, tmp_path):
    def run(name, *flags, **columns):
        table = starter["validation"].to_pandas()[["claim", "evidence"]][:6].assign(**columns)
        table.rename(columns={"claim": "Statement"}).to_csv(tmp_path / "claims.csv", index=False)
        assert nkt("verify", tmp_path / "claims.csv", "--model", berts.nli, "--out", tmp_path / name, *flags)[0] == 0
        return tmp_path / name

    return run


@pytest.mark.parametrize("name", ["out.xlsx", "out.csv"])
def test_only_reviewed_rows_are_trained_on(nkt, verified, berts, tmp_path, name):
    path = verified(name)
    sheet = review(path, correction=["OK", None, "Refuted", "unsupported"], corrected_evidence=[None, "X.", "New."])
    assert triples(path) == [
        (sheet.Statement[0], sheet.evidence[0], sheet.verdict[0]),
        (sheet.Statement[2], "New.", "refutes"),
        (sheet.Statement[3], sheet.evidence[3], "not_supported"),
    ]
    status, output, log = nkt("train", path, "--model", berts.nli, "--out", tmp_path / "model", "--json")
    assert (status, json.loads(output)["settings"]["rows"]) == (0, 3)
    assert "Using 3 reviewed rows, and leaving out 3: 1 with new evidence and no correction; 2 not reviewed." in log


def test_an_unreviewed_sheet_has_no_labels_but_the_users_own(nkt, verified, berts, tmp_path):
    status, _, log = nkt("train", verified("out.xlsx"), "--model", berts.nli, "--out", tmp_path / "model")
    assert (status, "Review rows in the column 'correction'" in log) == (1, True)
    assert {label for _, _, label in triples(verified("gold.xlsx", label="refutes"))} == {"refutes"}
    (choices,) = openpyxl.load_workbook(tmp_path / "out.xlsx").active.data_validations.dataValidation
    assert choices.formula1 == '"ok,supports,refutes,not_enough_info,not_supported"'


def test_the_users_own_columns_are_not_taken_for_ours(verified):
    path = verified("out.xlsx", verdict="true", correction="fix a typo")
    sheet = review(path, nkt_correction=["ok"])
    assert triples(path) == [(sheet.Statement[0], sheet.evidence[0], sheet.nkt_verdict[0])]


def test_a_correction_that_says_no_label_is_refused_by_its_row(verified):
    review(path := verified("out.csv"), correction=["ok", "wrong"])
    with pytest.raises(DataError, match="line 3: the correction is 'wrong', and must be one of ok, supports"):
        nkt_hf.read_pairs(path)


def test_against_documents_the_evidence_is_what_was_found(nkt, berts, tmp_path):
    (tmp_path / "port.md").write_text("# Port\n\nThe quay opened in May.")
    pd.DataFrame({"claim": ["The quay opened.", "Cats fly."], "evidence": "Unread."}).to_csv(
        tmp_path / "c.csv", index=False
    )
    search = ("--documents", tmp_path / "port.md", "--encoder", "none")
    assert nkt("verify", tmp_path / "c.csv", *search, "--model", berts.nli, "--out", tmp_path / "out.xlsx")[0] == 0
    review(tmp_path / "out.xlsx", correction=["supports", "not_enough_info"])
    read = "Port. The quay opened in May."
    assert triples(tmp_path / "out.xlsx") == [
        ("The quay opened.", read, "supports"),
        ("Cats fly.", read, "not_enough_info"),
    ]


def test_a_checked_text_trains_on_its_claims_as_they_were_checked(nkt, by_words, berts, tmp_path):
    (tmp_path / "text.md").write_text("# Ships\n\nNorvik builds ferries. It is **old**.")
    (tmp_path / "source.txt").write_text("Norvik builds ferries.")
    path = tmp_path / "out.xlsx"
    assert (
        nkt("check", tmp_path / "text.md", "--sources", tmp_path / "source.txt", "--model", berts.nli, "--out", path)[0]
        == 0
    )
    with pytest.raises(DataError, match="no row is reviewed"):
        nkt_hf.read_pairs(path)
    review(path, correction=["ok", None, "ok"])
    assert triples(path) == [("Norvik is old.", "Norvik builds ferries.", "not_enough_info")]


def test_the_doubtful_rows_can_come_first(verified):
    plain, ordered = (pd.read_csv(verified(*argv)) for argv in (["a.csv"], ["b.csv", "--doubtful-first"]))
    confidence = plain[[f"p_{label}" for label in LABELS]].max(axis=1)
    assert list(ordered.Statement) == list(plain.Statement[confidence.argsort()]) != list(plain.Statement)
