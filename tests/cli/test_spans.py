"""Spans and a text's score reach each output of `nkt check` and `nkt verify`. Those with --out pass the journal."""

import json
from pathlib import Path

import pandas as pd
import pytest
from support import marking

import nkt_hf
from nkt_hf.runs.runner import Runner

SOURCE = "The yard builds ferries."
CLAIM = "The old yard builds small steel ferries."
TEXT = f"{SOURCE} {CLAIM}"
OWN = {"score": 7, "spans": "mine", "unsupported_words": "also mine"}
COMMANDS = {"verify": {"claim": CLAIM, "evidence": SOURCE}, "check": {"answer": TEXT, "sources": SOURCE}}


def spans(offset):
    found = [(4, 7, "old"), (20, 31, "small steel")]
    return [{"start": offset + a, "end": offset + b, "text": text, "probability": 0.75} for a, b, text in found]


@pytest.fixture
def run(nkt, berts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(nkt_hf.Verifier, "_ask", marking.ask)
    monkeypatch.setattr(nkt_hf.Verifier, "stream", lambda self, rows: iter(marking.ask(self, rows)))

    def output(command, *flags, status=0, **own):
        Path("in.jsonl").write_text(json.dumps(COMMANDS[command] | own))
        found, text, log = nkt(command, "in.jsonl", "--model", berts.nli, *flags)
        assert found == status, log
        return text

    return output


@pytest.mark.parametrize("command", COMMANDS)
def test_the_terminal_has_one_line_with_the_words(run, command):
    lines = [" ".join(line.split()) for line in run(command).splitlines()]
    assert [line for line in lines if line.startswith("unsupported")] == ["unsupported old; small steel"]


def test_json_has_offsets_in_the_claim_or_in_the_whole_text(run):
    assert json.loads(run("verify", "--json"))["spans"] == spans(0)
    record = json.loads(run("check", "--json"))
    assert [sentence["spans"] for sentence in record["sentences"]] == [[], spans(len(SOURCE) + 1)]
    assert record["score"] == 0.01


@pytest.mark.parametrize("command", COMMANDS)
def test_a_resumed_run_has_the_spans_of_its_journal(run, command, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    expected = json.loads(run(command, "--json"))
    with monkeypatch.context() as patch:
        patch.setattr(Runner, "_write", interrupt)
        run(command, "--out", "out.jsonl", status=130)
    monkeypatch.setattr(marking, "answer", lambda *row: pytest.fail("A row was scored again."))
    run(command, "--out", "out.jsonl")
    assert json.loads(Path("out.jsonl").read_text()) == expected


def test_a_sheet_of_sentences_has_the_texts_score_in_each_row(run):
    run("check", "--out", "out.xlsx")
    sheet = pd.read_excel("out.xlsx", keep_default_na=False)
    assert (sheet.score.tolist(), sheet.unsupported_words.tolist()) == ([0.01, 0.01], ["", "old; small steel"])


@pytest.mark.parametrize("command", COMMANDS)
def test_a_users_columns_are_kept_and_rename_only_their_namesakes(run, command):
    run(command, "--out", "out.csv", **OWN)
    row, record = pd.read_csv("out.csv").iloc[-1].to_dict(), json.loads(run(command, "--json", **OWN))
    assert row.items() >= (OWN | {"verdict": "not_enough_info", "nkt_unsupported_words": "old; small steel"}).items()
    assert record.items() >= OWN.items()
    renamed = {name: value for name, value in record.items() if name.startswith("nkt_")}
    assert renamed == {"verify": {"nkt_spans": spans(0)}, "check": {"nkt_score": 0.01}}[command]
    assert row.get("nkt_score") == renamed.get("nkt_score")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_reviewed_sheet_trains_on_the_correction_and_not_on_the_models_spans(run, command):
    run(command, "--out", "out.csv")
    pd.read_csv("out.csv").tail(1).assign(correction="supports").to_csv("reviewed.csv", index=False)
    [row] = nkt_hf.read_pairs("reviewed.csv")
    assert (row["claim"], row["evidence"], row["label"], "spans" in row) == (CLAIM, SOURCE, 0, False)
