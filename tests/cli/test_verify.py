"""A long `nkt verify` loses no work, and says what it did not read."""

import json
import shutil

import pandas as pd
import pytest
from openpyxl import Workbook
from support.processes import python

import nkt_hf
from nkt_hf.cli import loading
from nkt_hf.disk import locked

READ = {".csv": pd.read_csv, ".xlsx": pd.read_excel, ".parquet": pd.read_parquet, ".json": pd.read_json}
# The command, killed as its output is put in place.
KILLED = """
import os, signal, sys
from nkt_hf.cli import main
def watch(event, values):
    if event == "os.rename" and str(values[1]).endswith("out.csv"):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
main(sys.argv[1:])
"""


@pytest.fixture
def verify(nkt, berts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("nkt_hf.runs.runner._CLAIMS_IN_A_CPU_CHUNK", 4)
    return lambda *flags: nkt("verify", "--model", berts.nli, *flags)


@pytest.fixture
def table(starter, tmp_path):
    starter["validation"].to_pandas()[["claim", "evidence"]][:10].to_csv(tmp_path / "in.csv", index=False)
    return tmp_path / "in.csv"


@pytest.fixture
def scored(monkeypatch):
    """The size of each chunk that is scored. A `None` that the test puts first is a Ctrl-C after two of them."""
    sizes, stream = [], nkt_hf.Verifier.stream

    def counting(self, rows):
        if sizes[:1] == [None] and len(sizes) == 3:
            sizes.clear()
            raise KeyboardInterrupt
        sizes.append(len(rows))
        return stream(self, rows)

    monkeypatch.setattr(nkt_hf.Verifier, "stream", counting)
    return sizes


@pytest.fixture
def no_model(monkeypatch):
    monkeypatch.setattr(loading, "load_verifier", lambda *args, **kwargs: pytest.fail("The model was loaded."))


@pytest.mark.parametrize("suffix", READ)
def test_a_row_that_cannot_be_scored_gets_an_error_and_the_rest_are_written(verify, berts, tmp_path, suffix):
    (tmp_path / "in.csv").write_text(f"claim,evidence\nMars is red.,It is.\n\n{'long ' * 200},b\n,c\nIce is hot.,No.\n")
    status, _, log = verify("in.csv", "--out", f"out{suffix}")
    found = READ[suffix](tmp_path / f"out{suffix}")
    assert (status, "in.csv, line 4: the claim" in log, "in.csv, line 5: the claim is empty" in log) == (1, True, True)
    assert found.error.notna().tolist() == found.verdict.isna().tolist() == [False, True, True, False]
    expected = nkt_hf.Verifier.from_pretrained(berts.nli).predict(["Mars is red.", "Ice is hot."], ["It is.", "No."])
    assert found.p_supports.dropna().tolist() == pytest.approx([one.probabilities["supports"] for one in expected])


def test_a_failed_row_shows_in_every_other_output(verify, tmp_path):
    (tmp_path / "in.csv").write_text("claim,error\nMars is red.,mine\n,mine\n")
    (tmp_path / "notes.txt").write_text("Mars is red.")
    search = ("in.csv", "--documents", "notes.txt", "--encoder", "none")
    status, text, _ = verify(*search, "--json")
    good, bad = map(json.loads, text.splitlines())
    assert (status, good["cited_file"], bad["error"], bad["nkt_error"]) == (
        1,
        "notes.txt",
        "mine",
        "the claim is empty.",
    )
    assert "in.csv, line 3: the claim is empty." in verify(*search)[1]
    assert verify(*search, "--out", "out.html")[0] == 1
    assert "1 not checked" in (tmp_path / "out.html").read_text()


@pytest.mark.parametrize("suffix", READ)
def test_a_column_may_first_appear_late(verify, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("nkt_hf.data.files.writing._BATCH", 2)
    book = Workbook()
    for row in [["claim", "evidence", "note"], *[["a", "b"]] * 5, ["a", "b", "late", None, "stray"]]:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    assert verify("in.xlsx", "--out", f"out{suffix}")[0] == 0
    found = READ[suffix](tmp_path / f"out{suffix}")
    assert found.iloc[-1][["note", "column_5"]].tolist() == ["late", "stray"]
    assert suffix == ".json" or list(found.columns[:5]) == ["claim", "evidence", "note", "column_5", "verdict"]


def test_what_would_fail_at_the_end_is_refused_before_the_model_runs(verify, table, tmp_path, no_model):
    (tmp_path / "long.csv").write_text(f"claim,evidence\na,b\nc,{'d' * 40_000}\n")
    assert "long.csv, line 3: Excel holds" in verify("long.csv", "--out", "out.xlsx")[2]
    assert "Cannot write to" in verify(table, "--out", "in.csv/out.csv")[2]
    with locked(tmp_path / ".out.csv.nkt_lock", tmp_path):
        assert "Another command is writing" in verify(table, "--out", "out.csv")[2]


def test_after_ctrl_c_the_same_command_goes_on(verify, table, tmp_path, scored):
    verify(table, "--out", "whole.csv")
    scored[:] = [None]
    assert verify(table, "--out", "out.csv")[0] == 130
    with (tmp_path / ".out.csv.nkt_progress").open("a") as journal:
        journal.write('[{"label": "sup')
    status, _, log = verify(table, "--out", "out.csv")
    assert (status, scored, "Resuming after 8 of 10 rows" in log) == (0, [2], True)
    assert (tmp_path / "out.csv").read_text() == (tmp_path / "whole.csv").read_text()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv", "whole.csv"]


@pytest.mark.parametrize("change", ["rows", "model", "threshold"])
def test_verdicts_of_other_rows_or_settings_are_not_reused(verify, table, saved, scored, change):
    scored[:] = [None]
    verify(table, "--out", "out.csv")
    if change == "rows":
        table.write_text(table.read_text().replace(" is ", " is not "))
    verify(
        table,
        "--out",
        "out.csv",
        *{"model": ("--model", saved("roberta")), "threshold": ("--threshold", 0.9)}.get(change, ()),
    )
    assert scored == [4, 4, 2]


def test_a_kill_while_the_output_is_written_leaves_no_stray_file(verify, berts, table, tmp_path, scored):
    python("-c", KILLED, "verify", table, "--model", berts.nli, "--out", "out.csv", cwd=tmp_path, status=-9)
    assert len(list(tmp_path.glob(".*"))) == 3
    assert (verify(table, "--out", "out.csv")[0], scored) == (0, [])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv"]


def test_evidence_may_be_a_file(verify, tmp_path):
    (tmp_path / "notes.txt").write_text("Mars is a red planet.\n")
    claim = ("--claim", "Mars is red.", "--json", "--evidence")
    assert verify(*claim, "notes.txt")[1] == verify(*claim, "Mars is a red planet.")[1]
    assert "no such file" in verify(*claim, "nots.txt")[2]
    assert "--documents" in verify(*claim, tmp_path)[2]
    assert verify(*claim, "The planet is described in notes.txt")[0] == 0


def test_a_claim_with_no_evidence_is_unsure_with_a_notice(verify, berts):
    _, text, log = verify("--claim", "Mars is red.")
    assert ("(no evidence) (unsure)" in text, "has no evidence" in log) == (True, True)
    verdicts = nkt_hf.Verifier.from_pretrained(berts.nli).predict(["a", "a"], [" ", "b"])
    assert [verdict.unsure for verdict in verdicts] == [True, False]


def test_of_the_passages_that_were_read_together_only_the_deciding_one_is_printed(verify, by_words, tmp_path):
    (tmp_path / "notes.txt").write_text("Rain fell.\n\nMars is red.")
    _, text, _ = verify("--claim", "Mars is red.", "--documents", "notes.txt", "--encoder", "none")
    assert ("notes.txt, line 3: Mars is red." in text, "Rain" in text) == (True, False)


def test_documents_say_that_a_tables_evidence_is_not_read(verify, table, tmp_path):
    (tmp_path / "notes.txt").write_text("Mars is red.")
    assert "'evidence' is not read" in verify(table, "--documents", "notes.txt", "--encoder", "none")[2]


def test_the_models_own_verdicts_are_never_gold(nkt, verify, berts, table, tmp_path):
    def evaluate(*flags):
        return nkt("evaluate", "out.csv", "--model", berts.nli, "--json", *flags)

    verify(table, "--out", "out.csv")
    status, _, log = evaluate()
    assert (status, "a model's answers" in log, "out.csv, line 2: it has no label" in log) == (1, True, True)
    assert json.loads(evaluate("--column", "label=verdict")[1])["out.csv"]["accuracy"] == 1
    pd.read_csv(table).assign(verdict=["true", "false"] * 5).to_csv(table, index=False)
    verify(table, "--out", "out.csv")
    assert nkt_hf.read_pairs(tmp_path / "out.csv")["label"] == [0, 1] * 5


def test_calibrating_leaves_the_checkpoints_limit_alone(nkt, tiny_folder, tmp_path):
    model = shutil.copytree(tiny_folder, tmp_path / "model")
    for flags in ((), ("--out", tmp_path / "copy")):
        assert nkt("calibrate", "starter", "--model", model, "--max-length", 200, *flags)[0] == 0
    for folder in (model, tmp_path / "copy"):
        record = nkt_hf.Verifier.from_pretrained(folder).record
        assert (record.max_length, record.temperature != 1) == (512, True)
