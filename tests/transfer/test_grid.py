import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from support.processes import ROOT, python

import nkt_hf
from nkt_hf.bias.methods import METHODS, Method
from nkt_hf.data.files.loaded import records_of
from nkt_hf.data.files.writing import write_records
from nkt_hf.errors import OptionError
from nkt_hf.evaluation.ranking import RankingTask, study_ranking
from nkt_hf.job.recipes import read_recipe
from nkt_hf.retrieval.index import as_encoder
from nkt_hf.transfer import cell_results
from nkt_hf.transfer.design import make_study
from nkt_hf.transfer.grid import Grid
from nkt_hf.transfer.materials import Materials
from nkt_hf.transfer.summary import summarize

TRAINING = {"max_steps": 3, "learning_rate": 0.02, "disable_tqdm": True}


@pytest.fixture(scope="module")
def files(starter, tmp_path_factory):
    """Four tables of three-way rows that share no evidence."""
    rows, folder = starter["train"].filter(lambda row: row["num_labels"] == 3), tmp_path_factory.mktemp("tables")
    groups = np.unique(rows[:]["group"], return_inverse=True)[1]
    for number, name in enumerate("abcd"):
        write_records(records_of(rows.select(np.flatnonzero(groups % 4 == number))), folder / f"{name}.csv")
    return {name: str(folder / f"{name}.csv") for name in "abcd"}


@pytest.fixture
def run(berts, files, tmp_path):
    def run_study(sources="ab", targets="cd", **settings):
        data = {"sources": sources, "targets": targets}
        data = {
            name: [files[one] for one in given] if isinstance(given, str) else given for name, given in data.items()
        }
        study = make_study({"models": berts.encoder, "training": TRAINING, "in_domain": False, **data, **settings})
        entries = Grid(Materials(study), tmp_path / "grid").run()
        return entries, summarize(study, entries)

    return run_study


@pytest.fixture
def fits(monkeypatch):
    """The model and the rows of every training run."""
    seen, fit = [], cell_results.fit

    def watched(start, task, rows, *rest):
        seen.append((start, rows))
        return fit(start, task, rows, *rest)

    monkeypatch.setattr(cell_results, "fit", watched)
    return seen


def test_a_source_is_trained_once_and_scores_agree_with_scikit_learn(run, fits):
    entries, report = run(seeds=[0, 1])
    assert (len(entries), len(fits)) == (8, 4)
    own = [entry.result for entry in entries if (entry.cell.source.name, entry.cell.target.name) == ("b.csv", "c.csv")]
    expected = [f1_score(result["gold"], result["predicted"], average="macro") for result in own]
    line = report.cells.set_index(["source", "target"]).loc["b.csv", "c.csv"]
    assert (line.score, line.spread) == pytest.approx((np.mean(expected), np.std(expected, ddof=1)))
    gold = own[0]["gold"]
    assert line.majority == pytest.approx(f1_score(gold, [np.bincount(gold).argmax()] * len(gold), average="macro"))

    assert run(seeds=[0, 1])[0] == entries
    assert len(fits) == 4


def test_other_settings_or_other_data_are_other_cells(run, fits, files, tmp_path):
    (source := tmp_path / "a.csv").write_text(text := (tmp_path / files["a"]).read_text())
    run([str(source)], "c")
    run("a", "cd")
    assert len(fits) == 1
    run("a", "c", training=TRAINING | {"learning_rate": 0.01})
    source.write_text(text.replace(",supports,", ",refutes,", 1))
    run([str(source)], "c")
    assert len(fits) == 3


def test_few_shot_rows_are_never_evaluated_and_a_short_label_is_reported(run, fits, files):
    entries, report = run("a", "c", shots=[0, 3, 50], in_domain=True)
    materials = Materials(make_study({"sources": files["a"], "targets": files["c"]}))
    evaluated = materials.evaluated(materials.study.targets[0])
    assert all(len(entry.result["gold"]) == len(evaluated) for entry in entries)
    for name in ("claim", "group"):
        assert all(set(rows[name]).isdisjoint(evaluated[name]) for _, rows in fits)
    assert sum(np.bincount(rows["label"]).tolist() == [3, 3, 3] for _, rows in fits) == 2
    assert all(len(set(rows["claim"])) == len(rows) for _, rows in fits)
    lines = report.cells.set_index(["source", "shots"])
    assert lines.short_labels.notna().tolist() == [shots == 50 for _, shots in lines.index]
    assert lines.loc[("a.csv", 0), "drop"] == lines.score["SELF", "all"] - lines.score["a.csv", 0]
    assert "§ c.csv, with 50 rows asked of each label: supports has" in report.to_markdown()


def test_mixtures_checkpoints_sizes_and_binary_rows(run, fits, files, berts, tiny_folder):
    sources = [f"{files['a']}+{files['b']}", berts.nli, f"model:{tiny_folder}"]
    entries, report = run(sources, "c", sizes=[10, "all"], binary=True, free_decoding=True, baseline="nli")
    assert [len(rows) for _, rows in fits] == [
        10,
        sum(len(nkt_hf.read_pairs(files[n]).filter(lambda row: row["label"] < 2)) for n in "ab"),
    ]
    assert set(fits[1][1]["source"]) == {"a", "b"}
    assert all(set(entry.result["gold"] + entry.result["predicted"]) <= {0, 1} for entry in entries)
    lines = report.cells[report.cells["size"] == "all"].set_index("source")
    assert lines.gain["tiny"] == pytest.approx(lines.score["tiny"] - lines.score["nli"])
    assert lines.outside_label_system["tiny"] > 0.9  # A random T5 seldom says Yes or No.


def test_a_decoder_is_trained_and_scored_in_the_grid(run, saved):
    entries, report = run("a", "c", models=str(saved("llama")), shots=[0, 2], free_decoding=True)
    assert [entry.error for entry in entries] == [None, None]
    assert entries[0].result["predicted"] != entries[1].result["predicted"]
    assert report.cells.outside_label_system.notna().all()


def test_a_failed_cell_stops_no_other_and_is_tried_again(nkt, berts, files, tmp_path):
    (broken := tmp_path / "mine.csv").write_text("claim,evidence,label\nA,b,perhaps\n")
    command = ("transfer", "--sources", broken, files["a"], "--targets", files["c"], "--model", berts.encoder)
    command += ("--no-in-domain", "--training", "max_steps=1", "--out", tmp_path / "grid")
    status, output, error = nkt(*command)
    assert (status, "Traceback" in error) == (1, False)
    assert "mine.csv on c.csv failed" in output
    assert pd.read_csv(tmp_path / "grid/transfer.csv").seeds.tolist() == [0, 1]
    broken.write_text("claim,evidence,label\nA,b,true\n")
    assert nkt(*command, "--dry-run")[1].startswith("transfer: 2 cells, of which 1 are done.")
    assert nkt(*command)[0] == 0


def test_the_reports_flag_shared_rows_and_a_single_class(run, files, tmp_path):
    (copy := tmp_path / "<b>_$x&.csv").write_text((tmp_path / files["c"]).read_text())
    (agreeing := tmp_path / "yes.csv").write_text("claim,evidence,label\n" + "A,b,true\n" * 8)
    _, report = run([str(copy), str(agreeing)], "c", sizes=[4, "all"], training=TRAINING | {"max_steps": 10})
    lines = report.cells[report.cells["size"] == "all"]
    assert lines.shared.notna().tolist() == [True, False]
    assert lines.single_class.tolist()[1]
    report.write(tmp_path)
    markdown, latex = ((tmp_path / f"transfer.{suffix}").read_text() for suffix in ("md", "tex"))
    assert all(text in markdown for text in ("†", "‡", "&lt;b&gt;", "Majority class", "Sources, best first"))
    assert "<b>" not in markdown
    assert r"\_\$x\&" in latex
    assert all((tmp_path / name).read_bytes().startswith(b"\x89PNG") for name in ("transfer.png", "transfer_sizes.png"))


def test_the_papers_figures_stand_beside_ours_and_forms_of_evidence_are_compared(run, files):
    def named(**names):
        return [{"name": name, "data": files[file]} for name, file in names.items()]

    sources, targets = named(fever_sent="a", fever_para="b"), named(scifact_sent="c", scifact_para="d")
    _, report = run(sources, targets, in_domain=True, paper=["pan_2", "pan_5"])
    assert report.cells.paper.tolist() == pytest.approx([0.5615, 0.4498, 0.2810, 0.2209, 0.5427, 0.5225])
    tables = {title.partition(" (")[0]: table for title, table in report.tables()}
    assert (
        tables["F1 of each label, as a mean over the sources"]
        .loc["refutes, in-domain", "scifact_sent"]
        .endswith("[18.5]")
    )
    as_source = report.cells.groupby("source").score.mean()
    assert tables["Sentence against paragraph evidence"].loc["fever, as a source"].tolist() == [
        f"{100 * as_source[name]:.1f}" for name in ("fever_sent", "fever_para")
    ]


def test_rankers_are_compared_with_and_without_weights(run, files, berts, tiny_folder, fits):
    sources = [{"name": name, "data": files["a"], "training": {"neutralization": name}} for name in ("none", "nkt")]
    sources.append({"name": "BERT+EL", "data": files["a"], "checkpoint": berts.encoder})
    settings = {"task": "evidence_learning", "encoder": "none", "exhaustive": True, "max_eval_rows": 4}
    entries, report = run(sources, "c", models=str(tiny_folder), training=TRAINING | {"negatives": 2}, **settings)
    assert ["alpha" in rows.column_names for _, rows in fits] == [False, True, False]
    assert report.cells.score.tolist() == [np.mean(entry.result["predicted"]) for entry in entries]
    assert "## P@1" in report.to_markdown()
    assert list(next(report.tables())[1].index[3:]) == ["Random", "Evaluated rows"]


def test_a_study_of_rankers_has_the_papers_rows_that_need_no_ranker(run, files, berts):
    targets, sources = [{"name": "covidfact", "data": files["c"]}], [{"name": "ours", "checkpoint": berts.cross}]
    _, report = run(sources, targets, task="evidence_learning", encoder=berts.encoder, paper="nkt_4")
    task = RankingTask.of(nkt_hf.read_pairs(files["c"]))
    methods = study_ranking(task, {}, as_encoder(berts.encoder)).scores()["methods"]
    random, dense = (100 * methods[name]["precision@1"] for name in ("random", "dense"))
    table = next(report.tables())[1].covidfact
    assert [table.Random, table.Dense] == [f"{random:.1f} [0.7]", f"{dense:.1f} [17.3]"]


def test_the_papers_encoders_are_trained_on_the_target_alone(run, files, berts, fits):
    [study] = [one for one in read_recipe("nkt_ablations", "studies") if one["name"] == "encoders"]
    sources = [source | {"checkpoint": berts.encoder} for source in study.pop("sources")]
    _, report = run(sources, **study | {"targets": [{"name": "covidfact", "data": files["c"]}]})
    assert [start for start, _ in fits] == [berts.encoder]  # The two stand-ins are one model, so they share a cell.
    assert report.cells.source.tolist() == ["BERT", "RoBERTa"]
    assert report.cells.paper.tolist() == pytest.approx([0.6782] * 2)
    assert report.cells.score.notna().all()


def test_a_killed_grid_is_finished_by_two_workers_with_the_same_table(nkt, berts, files, tmp_path):
    flags = ["transfer", "--sources", files["a"], files["b"], "--targets", files["c"], files["d"], "--shots", "0", "2"]
    flags += ["--model", berts.encoder, "--training", "max_steps=8", "learning_rate=0.02", "--out"]
    assert nkt(*flags, tmp_path / "whole")[0] == 0

    def start():
        command = [sys.executable, "-m", "nkt_hf", *flags, tmp_path / "cut"]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    def cells():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("cut/cells/*.json")}

    with start() as first:
        while len(cells()) < 3 and first.poll() is None:
            time.sleep(0.005)
        os.kill(first.pid, signal.SIGKILL)
    assert 3 <= len(before := cells()) < 12
    workers = [start(), start()]
    logs = [worker.communicate(timeout=900)[1] for worker in workers]
    assert [worker.returncode for worker in workers] == [0, 0]
    assert sum(log.count(" -> ") for log in logs) == 12 - len(before)
    assert before.items() <= cells().items()
    assert (tmp_path / "cut/transfer.csv").read_text() == (tmp_path / "whole/transfer.csv").read_text()


def test_a_cell_of_a_newer_format_is_named_and_kept(run, tmp_path):
    run("a", "c")
    (path,) = tmp_path.glob("grid/cells/*.json")
    path.write_text(newer := json.dumps({"format_version": 99}))
    assert "Upgrade nkt_hf" in run("a", "c")[0][0].error
    assert path.read_text() == newer


@pytest.mark.parametrize("recipe", sorted(ROOT.glob("examples/studies/*.yaml")), ids=lambda path: path.stem)
def test_each_recipe_passes_a_dry_run_that_writes_nothing(nkt, recipe, tmp_path):
    status, output, _ = nkt("transfer", "--recipe", recipe.stem, "--dry-run", "--json", "--out", tmp_path / "grid")
    listed = json.loads(output)
    faults = {cell["state"] for cells in listed.values() for cell in cells} - {"to do"}
    assert len(listed) == len(read_recipe(recipe, "studies"))
    assert (status, bool(faults)) == (int(recipe.stem.startswith("small_")), recipe.stem.startswith("small_"))
    assert all("cannot be downloaded" in fault for fault in faults)  # The small studies use stand-in files.
    assert not (tmp_path / "grid").exists()
    if recipe.stem == "pan_zero_shot":
        assert [len(cells) for cells in listed.values()] == [3 * 8 * 8, 3 * 11 * 11]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"targets": []}, "needs sources and targets"),
        ({"binary": "no"}, "true or false"),
        ({"max_eval_rows": "some"}, "whole numbers"),
        ({"sources": ["fever"]}, "Did you mean fever_sent"),
        ({"targets": ["creak:test"]}, "no split 'test'"),
        ({"seed": 1}, "no setting named 'seed'"),
        ({"shots": [-1]}, "shots must be whole numbers"),
        ({"training": {"epochs": 1}}, "no training setting named 'epochs'"),
        ({"sources": ["creak", "creak"]}, "named 'creak'"),
        ({"paper": ["pan_99"]}, "no published figures"),
        ({"name": "../up"}, "used in file names"),
        ({"sources": [{"data": "starter", "size": 3}]}, "no setting named 'size' in sources"),
        ({"sources": [{"data": "starter", "generated": "some"}]}, "generated in sources must be 'all', 'filtered' or"),
        ({"sources": [{"name": "empty"}]}, "needs data, a checkpoint"),
        ({"targets": [{"name": "mine"}]}, "data is missing in targets"),
        ({"training": "fast"}, "training must hold settings by name"),
        ({"generation": {"training": {"top_k": 1}}}, "no training setting named 'top_k'"),
        ({"training": {"trainer": "mine"}}, "trainer must be a subclass"),
        ({"task": "ranking"}, "task must be 'claim_verification' or"),
    ],
)
def test_a_bad_study_is_refused_before_any_work(change, message):
    with pytest.raises(OptionError, match=message):
        make_study({"sources": ["starter"], "targets": ["creak"]} | change)


def test_quoted_and_empty_settings_mean_what_they_say():
    training = {"learning_rate": "0.0001", "weight_decay": "1e-2", "max_steps": "3", "bf16": "false"}
    study = make_study({"sources": "starter", "targets": "creak", "name": None, "max_eval_rows": "9"}, training)
    assert study.training == {"learning_rate": 1e-4, "weight_decay": 0.01, "max_steps": 3, "bf16": False}
    assert (study.name, study.max_eval_rows) == ("transfer", 9)


def test_a_table_is_captioned_only_with_the_models_that_are_in_it(run, berts, files):
    _, report = run([f"model:{berts.nli}"], "c")
    assert ([title for title, _ in report.panels()], report.records()[0]["model"]) == (
        ["the models named, zero-shot"],
        "nli",
    )
    _, report = run([f"model:{berts.nli}", files["a"]], "c")
    assert [title for title, _ in report.panels()] == ["encoder and the models named, zero-shot"]


def test_self_is_trained_with_the_targets_settings(run):
    def steps(**settings):
        entries, _ = run("a", "c", shots="all", in_domain=True, target_training={"max_steps": 2}, **settings)
        return [[stage["max_steps"] for stage in entry.result["settings"]] for entry in entries]

    assert steps() == [[3, 2], [2]]
    assert steps(self_training={"max_steps": 1}) == [[3, 2], [1]]


def test_an_edited_method_is_trained_again_and_an_unchanged_one_is_not(run, fits, monkeypatch):
    for alpha in (0.5, 0.5, 3.0):
        monkeypatch.setitem(METHODS, "mine", Method(lambda source, alpha=alpha: alpha * (source.labels == 1)))
        run("a", "c", training=TRAINING | {"neutralization": "mine"})
    assert [max(rows["alpha"]) for _, rows in fits] == [0.5, 3.0]


def test_a_study_in_python_takes_a_users_weights_and_trainer(berts, files, fits, tmp_path):
    def study(sign):
        def weights(rows):
            return rows.add_column("alpha", [9.0 if label == 2 else -1.0 for label in rows["label"]])

        class Mine(nkt_hf.WeightedTrainer):
            def compute_loss(self, *args, **kwargs):
                return sign * super().compute_loss(*args, **kwargs)

        own = {"weights": {"neutralization": weights}, "trainer": {"neutralization": weights, "trainer": Mine}}
        sources = [{"name": name, "data": files["a"], "training": training} for name, training in own.items()]
        settings = {"models": berts.encoder, "training": TRAINING | {"max_steps": 6}, "in_domain": False}
        report = nkt_hf.run_study({"sources": sources, "targets": files["c"], **settings}, tmp_path)
        return report.cells.f1_not_enough_info.tolist(), len(fits)

    (plain, same), count = study(1)
    assert (plain > 0, same, count) == (True, plain, 2)
    assert study(1) == ([plain, plain], 2)
    assert study(-1) == ([plain, 0], 3)
    cells = [json.loads(path.read_text()) for path in tmp_path.glob("cells/*.json")]
    cell = next(cell for cell in cells if cell["cell"].startswith("weights"))
    assert cell["ids"] == list(nkt_hf.read_pairs(files["c"])["id"])
    assert np.argmax(cell["probabilities"], axis=1).tolist() == cell["predicted"] == [2] * len(cell["ids"])
    assert cell["settings"][0]["neutralization"] == "weights"


def test_a_model_that_is_scored_once_has_no_spread(run, berts, files):
    _, report = run([f"model:{berts.nli}", files["a"]], "c", seeds=[0, 1])
    assert (report.cells.seeds.tolist(), report.cells.spread.isna().tolist()) == ([1, 2], [True, False])
    assert ["±" in text for text in next(report.tables())[1]["c.csv"][:2]] == [False, True]


def test_a_dry_run_fails_without_its_model_or_data(nkt, hub, berts, files, tmp_path):
    def dry_run(source, model, *flags):
        command = ("transfer", "--sources", source, "--targets", files["c"], "--models", model, "--dry-run")
        return nkt(*command, "--out", tmp_path / "grid", *flags)

    assert dry_run(files["a"], berts.encoder)[0] == 0
    for source, model, words in (
        (files["a"], tmp_path / "gone", "no such folder"),
        (files["a"], tmp_path, "no model named"),
        ("creak", berts.encoder, "is missing"),
    ):
        status, output, _ = dry_run(source, model, "--data-dir", tmp_path)
        assert (status, words in output) == (1, True)
    assert "someone/model was not checked" in dry_run(files["a"], "someone/model")[2]

    hub.add("someone/model", berts.encoder)
    flags = ("--sources", "starter", "--targets", files["c"], "--no-in-domain", "--dry-run", "--out", tmp_path / "grid")
    models = ("--models", "someone/model", "someone/typo")
    found, typo = python("-m", "nkt_hf", "transfer", *flags, *models, env=hub.env, status=1).stdout.splitlines()[1:]
    assert (found.endswith("to do"), "no model named someone/typo" in typo) == (True, True)
    assert not any("safetensors" in request for request in hub.requests)


@pytest.fixture
def paper_report(run, files):
    sources = [{"name": "a_1 & $x% {#}", "data": files["a"]}, {"name": "[b] <~^\\>", "data": files["b"]}]
    _, report = run(sources, "cd", in_domain=True, baseline=sources[0]["name"], paper="pan_2")
    report.cells["score"] = [0.5, 0.3, 0.2, 0.4, 0.9, 0.8]
    report.cells[["single_class", "shared", "short_labels"]] = False, None, None
    report.cells.loc[2, ["single_class", "shared", "short_labels", "spread"]] = True, "all", "few", 0.01
    return report


def test_latex_has_a_legend_a_label_a_mean_and_the_best_in_bold(paper_report):
    table = paper_report.to_latex().split(r"\end{table*}")[0]
    assert r"& \textbf{50.0} & 30.0 & \textbf{40.0} \\" in table
    assert r"& 20.0 $\pm$1.0$^\dagger$$^\ddagger$$^\S$ & \textbf{40.0} & 30.0 \\" in table
    assert "\\midrule\nSELF & 90.0 & 80.0 & 85.0" in table
    assert r"\label{tab:transfer-1}" in table
    assert "shares rows with its training data" in table.partition(r"\caption")[2].splitlines()[0]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
def test_the_latex_compiles_and_fits_the_page(paper_report, tmp_path):
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}Text."
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{paper_report.to_latex()}\\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, "Overfull" in done.stdout) == (0, False), done.stdout
