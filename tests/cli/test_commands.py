import csv
import json

import pytest
from support.processes import launch_two

import nkt_hf
from nkt_hf.data.catalog.registry import CATALOG
from nkt_hf.data.catalog.sources import SourceFile

TABLE = "Ref,Statement,Proof,verdict\n007,Mars is red.,It is a red planet.,?\n008,Ice is hot.,Ice is cold.,?\n"
COLUMNS = ("--column", "claim=Statement", "--column", "evidence=Proof")


@pytest.fixture
def table(tmp_path):
    (tmp_path / "mine.csv").write_text(TABLE)
    return tmp_path / "mine.csv"


def test_neutralize_prints_phrases_before_and_after_and_saves_alpha(nkt, starter, tmp_path):
    status, text, _ = nkt("neutralize", "starter", "--out", tmp_path / "weighted.jsonl")
    assert status == 0
    assert [line for line in text.splitlines() if "at all" in line and "86%" in line and "50%" in line]
    assert nkt_hf.read_pairs(tmp_path / "weighted.jsonl")[:] == nkt_hf.neutralize(starter["train"])[:]
    assert (
        json.loads(nkt("neutralize", tmp_path / "weighted.jsonl", "--method", "schuster", "--json")[1])["alpha_min"]
        == 0
    )


def test_verify_hands_back_the_users_table_with_verdicts(nkt, table, tiny_folder, tmp_path):
    assert (
        nkt("verify", table, *COLUMNS, "--model", tiny_folder, "--num-labels", 2, "--out", tmp_path / "out.csv")[0] == 0
    )
    found, given = (list(csv.DictReader(text.splitlines())) for text in ((tmp_path / "out.csv").read_text(), TABLE))
    verdicts = nkt_hf.Verifier.from_pretrained(tiny_folder).predict(
        *([row[name] for row in given] for name in ("Statement", "Proof")), 2
    )
    for row, original, verdict in zip(found, given, verdicts, strict=True):
        assert row.items() >= original.items()
        assert (row["nkt_verdict"], float(row["nkt_p_not_enough_info"])) == (verdict.label, 0)
        assert float(row["nkt_p_supports"]) == pytest.approx(verdict.probabilities["supports"])


def test_verify_prints_one_claim(nkt, tiny_folder):
    command = ("verify", "--claim", "Mars is red.", "--evidence", "It is.", "--model", tiny_folder)
    record = json.loads(nkt(*command, "--json")[1])
    assert nkt(*command)[1].split() == [
        record["verdict"],
        f"{record['p_' + record['verdict']]:.0%}",
        "Mars",
        "is",
        "red.",
    ]


def test_verify_on_two_processes_writes_what_one_does(nkt, tiny_folder, tmp_path):
    launch_two("-m", "nkt_hf", "verify", "starter", "--model", tiny_folder, "--out", tmp_path / "two.jsonl")
    one = [json.loads(line) for line in nkt("verify", "starter", "--model", tiny_folder, "--json")[1].splitlines()]
    two = [json.loads(line) for line in (tmp_path / "two.jsonl").read_text().splitlines()]
    assert len(two) == 80
    assert [record.pop("spans") for record in two] == [record.pop("spans") for record in one]
    assert two == [pytest.approx(record, abs=1e-5) for record in one]


def test_evaluate_gives_the_majority_baseline_beside_each_score(nkt, starter, tiny_folder):
    command = ("evaluate", "starter", "starter:train:two-way", "--model", tiny_folder)
    scores = json.loads(nkt(*command, "--json")[1])
    assert scores["starter"] == nkt_hf.Verifier.from_pretrained(tiny_folder).evaluate(starter["validation"])
    assert scores["starter:train:two-way"]["rows"] == sum(label != 2 for label in starter["train"]["label"])
    assert "45.0 / 20.7" in nkt(*command)[1]


def test_mistakes_get_a_message_and_a_status_and_lose_nothing(nkt, table, tiny_folder, tmp_path):
    for command, message in [
        (("verify", table, *COLUMNS, "--model", tiny_folder, "--out", table), "is the input file"),
        (("neutralize", f"{table}:two-way", "--out", table), "is the input file"),
        (("datasets", "export", "starter:train[:9]", "--out", tmp_path / "out"), "Only whole splits"),
        (("verify", table, "--model", tiny_folder), "--column evidence=NAME"),
        (("verify", table, *COLUMNS, "--model", tmp_path / "none"), "no such folder"),
        (("verify", table, *COLUMNS, "--model", tiny_folder, "--device", "abacus"), "abacus"),
        (("evaluate", table, *COLUMNS, "--model", tiny_folder), "--label '?=NAME'"),
        (("evaluate", table, *COLUMNS, "--column", "label=", "--model", tiny_folder), "no label"),
        (("neutralize", "scifact"), "Did you mean"),
        (("neutralize", "starter", "--out", tmp_path / "weights.doc"), "must end in"),
        (("neutralize", tmp_path / "none.csv"), "no such file"),
    ]:
        status, text, error = nkt(*command)
        assert (status, text) == (1, "")
        assert message in error.splitlines()[-1]
    assert table.read_text() == TABLE


def test_datasets_lists_the_catalog(nkt):
    listing = {entry["name"]: entry for entry in json.loads(nkt("datasets", "--json")[1])}
    assert list(listing) == list(CATALOG)
    assert listing["faviq"].items() >= {"labels": "2-way", "licence": "none stated", "evidence": "document"}.items()
    assert len(nkt("datasets")[1].splitlines()) == len(CATALOG) + 2


def test_stats_covers_what_is_on_disk_and_downloads_nothing(nkt, upstream):
    _, text, log = nkt("datasets", "stats", "foolmetwice", "--data-dir", upstream, "--json")
    labels = {"supports": 0, "refutes": 1, "not_enough_info": 0}
    assert json.loads(text) == [
        {"name": "foolmetwice", "split": "train", "rows": 1, "labels": labels, "claim_words": 3, "evidence_words": 5}
    ]
    assert "Not on disk: foolmetwice:validation, foolmetwice:test." in log
    assert {line.split()[1] for line in nkt("datasets", "stats")[1].splitlines()[2:]} == {"starter", "twins"}


def test_stats_fetches_a_named_dataset_or_says_why_it_cannot(nkt, upstream, tmp_path, monkeypatch):
    status, _, log = nkt("datasets", "stats", "cv/nkt", "--data-dir", tmp_path)
    assert (status, "is missing" in log) == (1, True)
    monkeypatch.setattr(SourceFile, "fetch", lambda file, folder: file.find(upstream, folder))
    assert json.loads(nkt("datasets", "stats", "foolmetwice:train", "--json")[1])[0]["rows"] == 1


def test_overlap_sees_through_case_and_tokenization(nkt, tmp_path):
    (tmp_path / "a.tsv").write_text(
        "claim\tevidence\nMars is red.\tMars: It is the fourth planet out. It is dry.\nB\t\n"
    )
    (tmp_path / "b.tsv").write_text("claim\tevidence\nmars is red .\tIt is the fourth planet out .\nC\t\nB\t\n")
    (report,) = json.loads(nkt("datasets", "overlap", tmp_path / "a.tsv", tmp_path / "b.tsv", "--json")[1]).values()
    assert report == {"rows": 3, "claim": 2, "evidence": 0, "sentence": 1, "pair": 1}


def test_train_takes_the_data_folder_as_a_flag_and_from_a_recipe(tmp_path):
    (tmp_path / "recipe.yaml").write_text("data_dir: files")
    for flags in (["--data-dir", "files"], ["--recipe", str(tmp_path / "recipe.yaml")]):
        assert nkt_hf.parse_job(["starter", *flags]).data_dir == "files"
