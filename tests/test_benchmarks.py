"""The benchmarks run, and their contestants do the same work. Nothing here depends on a time."""

import json

from support.processes import ROOT, python


def test_the_accelerators_checks_pass_on_a_cpu_and_every_contestant_runs(tmp_path):
    python("-m", "benchmarks.gpu", "--json", tmp_path / "out.json", cwd=ROOT)
    report = json.loads((tmp_path / "out.json").read_text())
    assert [check["passed"] for check in report["checks"]] == [True] * 12
    speed = report["speed"]["tiny"]
    assert list(speed["train"]) == ["stock default", "best stock", "ours"]
    assert [found["same_labels"] for found in speed["score"].values()] == [1, 1, 1, 1, 1]
    assert {found["same_labels"] for found in report["speed"]["deberta-tiny"]["score"].values()} == {1}
