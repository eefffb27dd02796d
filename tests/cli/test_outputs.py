"""`--out` replaces nothing but an untouched output, and what cannot be written is refused before the model loads."""

import gzip
import os
import shutil
import stat
from pathlib import Path

import openpyxl
import pytest
from openpyxl.comments import Comment

import nkt_hf
from nkt_hf.cli import loading
from nkt_hf.runs.tasks import ClaimTask

CLAIMS = "claim,evidence,label\nMars is red.,It is red.,supports\nIce is hot.,Ice is cold.,refutes\n"
REFUSAL = "Choose another --out, or move the file away"


@pytest.fixture
def run(nkt, berts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(CLAIMS)
    return lambda command, *flags: nkt(command, "--model", berts.nli, *flags)


@pytest.fixture
def refusal(nkt, run, monkeypatch):
    """Run a command that must fail before it loads a model and leave its output alone, and return the error."""

    def refused(*argv):
        out = Path(argv[argv.index("--out") + 1])
        before = out.is_file() and out.read_bytes()
        with monkeypatch.context() as patch:
            for name in ("load_verifier", "load_ranker"):
                patch.setattr(loading, name, lambda *args, **kwargs: pytest.fail("The model was loaded."))
            status, _, log = nkt(*argv)
        assert (status, out.is_file() and out.read_bytes()) == (1, before)
        return log

    return refused


@pytest.mark.parametrize("command", ["verify", "check"])
@pytest.mark.parametrize("suffix", ["xlsx", "csv", "tsv", "json", "jsonl", "parquet", "html", "csv.gz"])
def test_an_untouched_output_is_replaced_and_a_changed_one_is_not(run, refusal, command, suffix):
    out = Path(f"out.{suffix}")
    out.touch()
    assert run(command, "in.csv", "--out", out)[0] == 0
    first = out.read_bytes()
    Path("in.csv").write_text(CLAIMS + "Cats purr.,They do.,supports\n")
    assert run(command, "in.csv", "--out", out)[0] == 0
    assert out.read_bytes() != first
    assert sorted(os.listdir()) == ["in.csv", out.name]
    out.write_bytes(out.read_bytes() + gzip.compress(b"A note."))
    assert REFUSAL in refusal(command, "in.csv", "--out", out)


@pytest.mark.parametrize(
    "edit",
    [
        lambda book: book.active.cell(2, book.active.max_column - 1, "refutes"),
        lambda book: book.create_sheet("Notes"),
        lambda book: setattr(book.active["A2"], "comment", Comment("Ask again.", "A reviewer")),
    ],
)
def test_a_reviewed_workbook_is_kept(run, refusal, edit):
    run("verify", "in.csv", "--out", "out.xlsx")
    edit(book := openpyxl.load_workbook("out.xlsx"))
    book.save("out.xlsx")
    assert REFUSAL in refusal("verify", "in.csv", "--out", "out.xlsx")


@pytest.mark.parametrize(
    "argv",
    [
        "neutralize starter --out out.csv",
        "audit starter --method none --out out.html",
        "evaluate in.csv --model {nli} --out out.png",
        "rank in.csv --model {cross} --encoder none --out out.csv",
    ],
)
def test_every_command_replaces_its_own_output_only(nkt, refusal, berts, argv):
    argv = argv.format(**vars(berts)).split()
    assert [nkt(*argv)[0] for _ in range(2)] == [0, 0]
    Path(argv[-1]).write_text("Somebody's notes.")
    assert REFUSAL in refusal(*argv)


def test_a_file_that_is_saved_during_the_run_is_kept_and_so_are_the_verdicts(run, monkeypatch):
    real, chunks = ClaimTask.answers, []

    def saving_meanwhile(self, models, items):
        chunks.append(Path("out.csv").write_text("Corrections."))
        return real(self, models, items)

    monkeypatch.setattr(ClaimTask, "answers", saving_meanwhile)
    status, _, log = run("verify", "in.csv", "--out", "out.csv")
    assert (status, REFUSAL in log, Path("out.csv").read_text()) == (1, True, "Corrections.")
    os.rename("out.csv", "reviewed.csv")
    assert (run("verify", "in.csv", "--out", "out.csv")[0], len(chunks)) == (0, 1)


def test_a_read_only_file_and_a_pipe_are_not_replaced(run, refusal):
    run("verify", "in.csv", "--out", "out.csv")
    os.chmod("out.csv", 0o444)
    os.mkfifo("pipe.csv")
    assert "is read-only" in refusal("verify", "in.csv", "--out", "out.csv")
    assert "a pipe" in refusal("verify", "in.csv", "--out", "pipe.csv")


def test_a_moved_output_is_still_ours_and_keeps_its_link_and_permissions(run):
    run("verify", "in.csv", "--out", "first.csv")
    os.rename("first.csv", "moved.csv")
    os.chmod("moved.csv", 0o600)
    os.symlink("moved.csv", "link.csv")
    assert run("check", "in.csv", "--out", "link.csv")[0] == 0
    assert Path("link.csv").is_symlink() and "text_verdict" in Path("moved.csv").read_text()
    assert stat.S_IMODE(os.stat("moved.csv").st_mode) == 0o600


def test_a_cache_that_cannot_be_written_loses_no_output(run, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", "in.csv")
    status, _, log = run("verify", "in.csv", "--out", "out.csv")
    assert (status, "will not replace" in log, "p_supports" in Path("out.csv").read_text()) == (0, True, True)


@pytest.mark.parametrize("command", ["verify", "check", "rank"])
def test_documents_and_the_index_are_inputs_also_through_links(run, refusal, command):
    for folder in ("docs", "elsewhere"):
        os.mkdir(folder)
        Path(folder, "notes.txt").write_text(f"Mars is red {folder}.")
    run("verify", "in.csv", "--out", "earlier.csv")  # It could be replaced, if it were not a document too.
    os.symlink("../earlier.csv", "docs/linked.csv")
    os.symlink("../elsewhere", "docs/more")
    os.symlink("docs/new.csv", "link.csv")
    os.link("earlier.csv", "hard.csv")
    nkt_hf.PassageIndex.from_documents("docs", None, store="index")
    for search in (("--index", "index"), ("--documents", "docs", "--index", "index")):
        for out in ("earlier.csv", "hard.csv", "index/nkt_index.parquet"):
            assert "is the input file" in refusal(command, "in.csv", *search, "--out", out)
        for out in ("docs/new.csv", "elsewhere/new.csv", "link.csv"):
            assert "is inside the input" in refusal(command, "in.csv", *search, "--out", out)


def test_a_models_files_are_inputs_and_its_folder_may_hold_its_scores(nkt, refusal, berts):
    shutil.copytree(berts.nli, "model")
    command = ("evaluate", "in.csv", "--model", "model", "--out")
    assert "is the input file" in refusal(*command, "model/config.json")
    assert [nkt(*command, "model/scores.json")[0] for _ in range(2)] == [0, 0]


def test_redirected_standard_input_is_an_input(run, refusal):
    run("check", "in.csv", "--out", "page.html")
    original = os.dup(0)
    try:
        with open("page.html") as file:
            os.dup2(file.fileno(), 0)
        assert "is the input file" in refusal("check", "--sources", "in.csv", "--out", "page.html")
    finally:
        os.dup2(original, 0)
        os.close(original)


@pytest.mark.parametrize("command", ["verify", "check", "rank"])
def test_a_sheet_that_our_columns_make_too_wide_is_refused(refusal, command):
    names = ",".join(f"c{number}" for number in range(16_380))
    Path("wide.csv").write_text(f"claim,evidence,{names}\nMars is red.,It is.,{names}\n")
    assert "Excel holds 16,384 columns" in refusal(command, "wide.csv", "--out", "out.xlsx")


def test_a_sheet_with_too_many_sentences_is_refused(refusal, monkeypatch):
    monkeypatch.setattr("nkt_hf.data.files.excel._MOST_ROWS", 4)
    Path("log.csv").write_text("answer,context\n" + "Mars is red. Ice is cold.,A.\n" * 2)
    assert "log.csv, line 3: Excel holds 4 rows" in refusal("check", "log.csv", "--out", "out.xlsx")
