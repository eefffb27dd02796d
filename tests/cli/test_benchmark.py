"""`nkt benchmark`, with a stand-in that supports a claim if the evidence has all its words."""

import json
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from safetensors.torch import load_file, save_file
from support import marking
from support.processes import ROOT, python

from nkt_hf import Verifier
from nkt_hf.cli import benchmark_runs
from nkt_hf.evaluation import grounding
from nkt_hf.evaluation.grounding_sets import Example, balanced, load_sets

SOURCE = "The quay opened in May."
# The stand-in passes the first and the last: it is right on one of two supported rows, and two of the three others.
ROWS = [
    {"claim": "The quay opened in May.", "label": "supports"},
    {"claim": "The quay opened in spring.", "label": "supports"},
    {"claim": "The quay opened in June.", "label": "refutes", "spans": [[19, 23]]},
    {"claim": "The quay is shut.", "label": "not_enough_info", "spans": [[9, 16]]},
    {"claim": "May opened the quay.", "label": "not_supported", "spans": [[0, 3]]},
]


@pytest.fixture(autouse=True)
def checked(monkeypatch, tmp_path):
    """Write two labelled files, and give the list of the examples that get checked."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Verifier, "_ask", marking.ask)
    write("own.jsonl", ROWS)
    many = [{"claim": f"Quay {n} opened.", "label": ("supports", "refutes")[n % 2]} for n in range(40)]
    write("many.jsonl", [row | {"evidence": f"Quay {n // 2 * 2} opened."} for n, row in enumerate(many)])
    seen = []

    def check(checker, examples):
        seen.extend(examples)
        return grounding.check_examples(checker, examples)

    monkeypatch.setattr(benchmark_runs, "check_examples", check)
    return seen


def write(name, rows):
    Path(name).write_text("".join(json.dumps({"evidence": SOURCE} | row) + "\n" for row in rows))


def verdicts():
    return [json.loads(line) for line in Path("runs/benchmark/verdicts.jsonl").read_text().splitlines()]


def test_the_scores_of_each_set_and_their_mean(nkt, berts, tmp_path):
    marker = marking.save_marking(berts.nli, tmp_path / "<b>marker")
    argv = "benchmark", "own.jsonl", "many.jsonl", "--model", berts.nli, "--model", marker, "--model-only"
    plain, marks = json.loads(nkt(*argv, "--json")[1]).values()
    assert plain["sets"]["own.jsonl"]["balanced_accuracy"]["value"] == pytest.approx(7 / 12)
    assert plain["mean"]["balanced_accuracy"]["value"] == pytest.approx((7 / 12 + 1) / 2)
    assert plain["calibration_error"] == pytest.approx(abs(22 * 0.98 + 23 * 0.99 - 43) / 45)
    assert (plain["span_f1"], marks["span_f1"]) == ({}, {"own.jsonl": pytest.approx(2 * 11 / (14 + 17))})
    assert marks["mean"]["difference"] == {"value": 0, "low": 0, "high": 0}
    assert "| Span F1, own.jsonl |" in nkt(*argv)[1]
    page = Path("runs/benchmark/benchmark.html").read_text()
    assert "&lt;b&gt;marker" in page and "Paired difference from nli" in page and "data:image/png" in page


def test_a_difference_is_the_later_model_minus_the_first():
    examples = [Example(str(n), "It is.", f"Page {n}.", "", 0, 6, n % 2 == 0, ()) for n in range(40)]

    def run(verdict_of):
        answer = {"probability": 0.5, "seconds": 0.25, "ran_on": "cpu"}
        return grounding.Run({"set": [answer | {"verdict": verdict_of(one)} for one in examples]}, False)

    right, trusting = run(lambda one: "no_claim" if one.is_supported else "refutes"), run(lambda one: "supports")
    found = grounding.scores({"set": examples}, trusting, right)
    assert found["mean"]["difference"] == {"value": -0.5, "low": -0.5, "high": -0.5}
    assert found["rows_per_second"] == 4


def test_a_sentence_gets_the_verdict_that_it_has_in_its_text(berts):
    verifier, text = Verifier.from_pretrained(berts.nli), "No. The quay opened in May. It opened in June."
    source, question = "The quay opened in May. The quay is open.", "Is the quay open?"
    sentences = verifier.check_text(text, source, question=question).sentences
    examples = [Example("0", text, source, question, one.start, one.end, True, ()) for one in sentences]
    answers = grounding.check_examples(verifier.text_checker(), examples)
    assert [one["verdict"] for one in answers] == [one.label for one in sentences]
    assert [one["verdict"] for one in answers[:2]] == ["refutes", "supports"]
    assert [text[start:end] for start, end in answers[2]["spans"]] == ["June"]


def test_only_what_is_new_is_checked(nkt, berts, checked, monkeypatch, tmp_path):
    model = shutil.copytree(berts.nli, tmp_path / "model")

    def new_rows(*flags):
        checked.clear()
        assert nkt("benchmark", "many.jsonl", "--model", model, *flags)[0] == 0
        return len(checked)

    assert new_rows("--max-rows", 10) == 10
    assert sum(one["is_supported"] for one in verdicts()) == 5
    assert (new_rows("--max-rows", 16), new_rows(), new_rows()) == (6, 24, 0)
    [journal] = Path("runs/benchmark/saved").glob(".*progress")
    journal.write_bytes(journal.read_bytes()[:-9])  # As if a run were killed while it saved its last 8 rows.
    assert new_rows() == 8
    assert new_rows("--model", berts.nli) == 0  # The same model under another name.
    for setting in (["--model-only"], ["--threshold", 0.9], ["--precision", "bf16"], ["--max-length", 64]):
        assert new_rows(*setting) == 40
    weights = load_file(model / "model.safetensors")
    save_file({name: 2 * weight for name, weight in weights.items()}, model / "model.safetensors")
    assert new_rows("--model", berts.nli) == 40
    code = tmp_path / "guard.py"
    monkeypatch.setattr(benchmark_runs, "_CHECKER_MODULES", [code])
    for version in ("LIMIT = 1", "LIMIT = 2"):
        code.write_text(version)
        assert (new_rows(), new_rows()) == (40, 0)


def test_one_model_is_in_memory_and_all_are_tried_first(nkt, berts, tiny_folder, checked, monkeypatch):
    loaded, load = [], Verifier.from_pretrained

    def load_alone(name, **options):
        assert not any(model() for model in loaded)
        verifier = load(name, **options)
        loaded.append(weakref.ref(verifier.model))
        return verifier

    monkeypatch.setattr(Verifier, "from_pretrained", load_alone)
    argv = "benchmark", "own.jsonl", "--model", tiny_folder, "--model", berts.nli
    status, _, error = nkt(*argv, "--precision", "int8")
    assert (status, checked) == (1, []) and f"{berts.nli}: int8 is not known" in error
    assert nkt(*argv)[0] == 0 and len(checked) == 10


def test_default_sets_that_are_not_on_disk_are_left_out_and_named_ones_are_an_error(nkt, tmp_path):
    status, _, error = nkt("benchmark", "--data-dir", tmp_path)
    assert status == 1 and error.count("Left out") == 4 and "There is no set to score" in error
    status, _, error = nkt("benchmark", "llm_aggrefact", "--data-dir", tmp_path)
    assert status == 1 and "Accept the terms" in error
    assert "The sets are own.jsonl." in nkt("benchmark", "own.jsonl", "--skip", "own")[2]


def test_ragtruth_is_scored_by_sentence_and_a_smaller_sample_is_part_of_a_larger(real_data):
    sets = load_sets("ragtruth/partial:validation", real_data)
    assert list(sets) == ["RAGTruth answers (validation)", "RAGTruth summaries (validation)"]
    small, large = (balanced(sets["RAGTruth answers (validation)"], size) for size in (20, 60))
    assert small == large[:10] + large[30:40]
    for one in large:
        is_marked = any(one.start <= at < one.end for start, end in one.spans for at in range(start, end))
        assert one.is_supported != is_marked


@pytest.mark.parametrize(
    ("rows", "problem"),
    [(ROWS[:2], "needs both supported and unsupported"), ([*ROWS, {"claim": "It is."}], "line 6: it has no label")],
)
def test_a_file_that_cannot_be_scored_is_refused_before_a_model_is_loaded(nkt, rows, problem):
    write("own.jsonl", rows)
    status, _, error = nkt("benchmark", "own.jsonl", "--model", "absent")
    assert status == 1 and problem in error


def test_two_processes_share_a_folder_and_a_hub_model_that_is_pushed_again_is_run_again(hub, berts, tiny_folder):
    table = {"dataset": ["Wice", "Wice", "Lfqa", "Lfqa"], "doc": [SOURCE] * 4, "label": [1, 0] * 2}
    pq.write_table(pa.table(table | {"claim": [row["claim"] for row in ROWS[:4]]}), "test.parquet")
    hub.repos["datasets/lytang/LLM-AggreFact"] = {"data/test-0.parquet": Path("test.parquet").read_bytes()}
    hub.add("someone/checker", berts.nli)

    def run(model):
        argv = "-m", "nkt_hf", "benchmark", "llm_aggrefact", "--skip", "llm_aggrefact/Lfqa", "--json", "--model", model
        [scores] = json.loads(python(*argv, env=hub.env | {"PYTHONPATH": str(ROOT)}).stdout).values()
        assert list(scores["sets"]) == ["llm_aggrefact/Wice"]

    with ThreadPoolExecutor() as pool:
        list(pool.map(run, ["someone/checker", tiny_folder]))
    hub.repos["models/someone/checker"]["README.md"] = b"Another commit."
    run("someone/checker")
    assert len(list(Path("runs/benchmark/saved").glob(".*progress"))) == 3
