"""The benchmarks run, and their contestants do the same work. Nothing here depends on a time."""

import json

from support.processes import ROOT, python


def test_every_contestant_runs_on_a_model_built_from_a_config(tmp_path):
    sizes = ("--train-rows", 4, "--score-rows", 12, "--rounds", 1)
    python("-m", "benchmarks.speed", "--model", "tiny", *sizes, "--json", tmp_path / "out.json", cwd=ROOT)
    report = json.loads((tmp_path / "out.json").read_text())
    assert list(report["train"]) == ["stock default", "best stock", "ours"]
    assert [found["same_labels"] for found in report["score"].values()] == [1, 1, 1, 1]
