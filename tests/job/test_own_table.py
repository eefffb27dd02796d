"""`nkt train mine.xlsx`, and what may go wrong on the way."""

import json
import shutil

import pandas as pd
import pytest
from safetensors.torch import load_file
from support.hub import TOKEN
from support.processes import python

from nkt_hf import Verdict, read_pairs
from nkt_hf.cli.job_options import parse_job
from nkt_hf.job import load_rows
from nkt_hf.labels import LABELS
from nkt_hf.models.record import RECORD_NAME, ModelRecord
from nkt_hf.reports.claim_tables import verdict_columns
from nkt_hf.reports.tables import gain_lines
from nkt_hf.spans import Span

# The command, killed as a file whose path ends in the first argument is opened or put in its place.
KILLED = """
import os, signal, sys
from nkt_hf.cli import main
def watch(event, values):
    if event in ("open", "os.rename") and any(str(value).endswith(sys.argv[1]) for value in values):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
main(sys.argv[2:])
"""
NO_ROOM = """
import resource, sys
from nkt_hf.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]), resource.RLIM_INFINITY))
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture(scope="module")
def mine(starter, tmp_path_factory):
    rows = starter["train"].to_pandas()[:150]
    table = rows.assign(label=[LABELS[label] for label in rows.label])[["claim", "evidence", "label", "group"]]
    table.rename(columns=str.title).to_excel(path := tmp_path_factory.mktemp("mine") / "mine.xlsx", index=False)
    return path


def test_the_three_parts_share_no_group(mine):
    rows = load_rows(parse_job([str(mine)]))
    parts = [rows.train, rows.validation, rows.evaluated["held out"]]
    largest_group = int(pd.read_excel(mine).Group.value_counts().max())
    assert [len(part) for part in parts[1:]] == pytest.approx([150 * 0.15, 150 * 0.2], abs=largest_group)
    assert sum(map(len, parts)) == 150
    assert sum(len(set(part["group"])) for part in parts) == len({group for part in parts for group in part["group"]})


@pytest.mark.parametrize(
    ("value", "low", "words"), [(0.1, 0.01, "Training helped"), (0.1, -0.01, "is unclear"), (0, -0.1, "did not help")]
)
def test_a_gain_is_claimed_only_if_its_interval_excludes_zero(value, low, words):
    assert words in gain_lines({"mine": {"value": value, "low": low, "high": 0.2}})


def test_training_that_changes_nothing_stops_early_and_says_so(nkt, berts, mine, tmp_path):
    status, output, _ = nkt("train", mine, "--model", berts.nli, "--learning_rate", 0, "--out", tmp_path)
    assert status == 0
    assert all(text in output for text in ("Training did not help on held out", "Majority class", "Before"))
    results = json.loads((tmp_path / "nkt_results.json").read_text())
    assert results["settings"]["steps"] == 3 * -(-results["settings"]["rows"] // 8)
    found = results["after"]["held out"]
    assert found["macro_f1_low"] < found["macro_f1"] < found["macro_f1_high"]
    assert ModelRecord.read(tmp_path / RECORD_NAME).temperature != 1


def test_a_run_that_is_killed_again_and_again_ends_with_the_same_weights(nkt, tiny_folder, mine, tmp_path):
    shutil.copytree(tiny_folder, model := tmp_path / "model")
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | {"dropout_rate": 0.1}))
    flags = ("train", mine, "--model", model, "--learning_rate", 0.01, "--num_train_epochs", 3, "--max_length", 128)
    python("-m", "nkt_hf", *flags, "--out", tmp_path / "whole")
    steps = json.loads((tmp_path / "whole/nkt_results.json").read_text())["settings"]["steps"]
    for moment in (f"checkpoint-{2 * steps // 3}/trainer_state.json", "cut/model.safetensors"):
        python("-c", KILLED, moment, *flags, "--out", tmp_path / "cut", status=-9)
    assert "Resuming from" in python("-m", "nkt_hf", *flags, "--out", tmp_path / "cut").stderr
    whole, cut = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "cut"))
    assert all(whole[name].equal(cut[name]) for name in whole)
    assert not whole["shared.weight"].equal(load_file(model / "model.safetensors")["shared.weight"])


@pytest.mark.parametrize("share", [0.9, 1.5], ids=["the weights", "the optimizer"])
def test_a_full_disk_gets_a_message_and_spares_the_saved_model(nkt, tiny_folder, tmp_path, share):
    flags = ("train", "starter", "--model", tiny_folder, "--max_rows_per_source", 8, "--out", tmp_path)
    assert nkt(*flags)[0] == 0
    saved = (tmp_path / "model.safetensors").read_bytes()
    error = python("-c", NO_ROOM, int(share * len(saved)), *flags, "--seed", 1, status=1).stderr
    assert ("Traceback" in error, "Make room" in error) == (False, True)
    assert (tmp_path / "model.safetensors").read_bytes() == saved


def test_an_unreachable_hub_gets_a_message(hub, tiny_folder, tmp_path):
    hub.is_down = True
    flags = ("train", "starter", "--model", tiny_folder, "--out", tmp_path, "--push_to_hub", "--hub_model_id", "a/b")
    error = python("-m", "nkt_hf", *flags, env=hub.env, status=1).stderr
    assert ("Traceback" in error, TOKEN in error, "a/b" in error.splitlines()[-1]) == (False, False, True)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model.safetensors", lambda content: content[:999], "Copy, download or train it again"),
        ("config.json", lambda content: content[:99], "Copy, download or train it again"),
        (RECORD_NAME, lambda content: content[:99], "is damaged"),
        (RECORD_NAME, lambda content: content.replace(b'version": ', b'version": 99'), "Upgrade nkt_hf"),
    ],
)
def test_a_bad_checkpoint_gets_one_line_with_the_way_out(nkt, tiny_folder, tmp_path, file, change, message):
    shutil.copytree(tiny_folder, model := tmp_path / "model")
    ModelRecord().save(model)
    (model / file).write_bytes(change((model / file).read_bytes()))
    status, output, error = nkt("verify", "--claim", "A claim.", "--model", model)
    assert (status, output) == (1, "")
    assert message in error.splitlines()[-1]


def test_a_ranker_is_not_asked_to_verify(nkt, tiny_folder, tmp_path):
    shutil.copytree(tiny_folder, model := tmp_path / "model")
    ModelRecord.for_task("evidence_learning").save(model)
    status, output, error = nkt("verify", "--claim", "A claim.", "--model", model)
    assert (status, output) == (1, "")
    assert "nkt rank" in error.splitlines()[-1]


def test_a_wrong_model_id_gets_a_message(hub):
    error = python("-m", "nkt_hf", "verify", "--claim", "A.", "--model", "someone/typo", env=hub.env, status=1).stderr
    assert "Traceback" not in error
    assert "Check the folder or the Hub id" in error


def test_rows_that_the_table_holds_out_are_not_trained_on(mine, tiny_folder, tmp_path):
    table = pd.read_excel(mine).assign(Split=["train", "Test", "dev"] * 50)
    table.to_csv(path := tmp_path / "marked.csv", index=False)
    rows = load_rows(parse_job([str(path), "--model", str(tiny_folder), "--output_dir", str(tmp_path / "out")]))
    assert set(rows.train["claim"]) <= set(table.Claim[::3])
    assert len(rows.train) + len(rows.validation) + len(rows.evaluated["held out"]) == 50


@pytest.mark.parametrize(("own", "expected"), [({}, None), ({"spans": [[5, 7]]}, [[5, 7]])])
def test_the_spans_that_a_model_wrote_are_not_gold(own, expected, tmp_path):
    record = {"claim": "Mars is blue.", "evidence": "Mars is red.", "label": "refutes"} | own
    verdict = Verdict("refutes", {"refutes": 1.0}, False, spans=[Span(0, 4, "Mars", 0.9)])
    (path := tmp_path / "out.jsonl").write_text(json.dumps(record | verdict_columns(verdict, record, False, True)))
    assert read_pairs(path)[0].get("spans") == expected
