import logging
import warnings

import pytest
from support.processes import python

from nkt_hf import progress
from nkt_hf.cli import report_errors


def test_a_redirected_log_has_only_our_own_lines(tiny_folder, tmp_path):
    flags = ("--model", tiny_folder, "--max_steps", 2, "--lora_rank", 2, "--gradient_checkpointing", "--out", tmp_path)
    log = python("-m", "nkt_hf", "train", "starter", "--eval_data", "starter", *flags).stderr
    assert "Training on 322 rows." in log
    assert [sign for sign in ("%|", "it/s", "examples/s", "Warning", "[transformers]", "\r") if sign in log] == []


def test_quiet_keeps_only_results_and_warnings(nkt, tiny_folder, tmp_path):
    command = ("train", "starter", "--model", tiny_folder, "--max_steps", 1, "--out", tmp_path, "--quiet")
    status, text, log = nkt(*command)
    assert (status, "Saved to" in text, log) == (0, True, "")
    assert nkt(*command)[2].splitlines() == [f"{tmp_path} holds a trained model, which this run replaces when it ends."]


def test_verbose_adds_the_libraries_notices_and_the_traceback(nkt, tiny_folder, caplog):
    command = ("verify", "--claim", "A.", "--evidence", "B.", "--model", tiny_folder)
    for flags, has_notice in (((), False), (("--verbose",), True)):
        assert nkt(*command, *flags)[0] == 0
        assert ("tied weights" in caplog.text) == has_notice
    assert "Traceback" in nkt("neutralize", "none.csv", "--verbose")[2]


def test_a_command_leaves_a_programs_logging_as_it_was():
    level, filters = logging.getLogger("transformers").level, list(warnings.filters)
    assert report_errors(lambda: None) == 0
    assert (logging.getLogger("transformers").level, warnings.filters) == (level, filters)


@pytest.mark.parametrize(("seconds", "lines"), [(0, ["Work: 1 of 2 rows.", "Work: 2 of 2 rows."]), (1e6, [])])
def test_long_work_logs_a_line_now_and_then_in_place_of_a_bar(capsys, monkeypatch, seconds, lines):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", seconds)
    report_errors(lambda: list(progress.tracked("ab", "Work", "rows")))
    assert capsys.readouterr().err.splitlines() == lines
