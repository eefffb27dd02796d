"""Training on a user's table limits forgetting by default, and reports what was lost."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_file
from torch import save

import nkt_hf
from nkt_hf.job import Results, load_rows, start
from nkt_hf.labels import LABELS

PLAIN = ("--teacher_weight", 0, "--two_way_share", 0)


def write_table(rows, path):
    table = rows.to_pandas()[["claim", "evidence", "label"]]
    table.assign(label=[LABELS[label] for label in table.label], teacher="Ms Hale").to_csv(path, index=False)
    return path


@pytest.fixture
def mine(starter, tmp_path):
    return write_table(starter["train"].select(range(32)), tmp_path / "mine.csv")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def train(nkt, berts, mine, out):
    def run(*flags):
        quick = ("--max_steps", 2, "--save_steps", 1, "--learning_rate", 0.01)
        return nkt("train", mine, "--model", berts.nli, "--out", out, *quick, *flags)

    return run


def remedies(out):
    settings = json.loads((out / "nkt_results.json").read_text())["settings"]
    return settings.get("teacher"), settings.get("teacher_weight"), settings["two_way_share"]


def weights(out):
    return (out / "model.safetensors").read_bytes()


def test_the_default_is_the_starting_model_as_teacher_and_two_way_rows(train, berts, out):
    assert train()[0] == 0
    assert remedies(out) == ("nli", 0.3, 0.5)
    by_default = weights(out)
    for flags in (("--teacher_weight", 0), ("--two_way_share", 0)):
        assert (train(*flags)[0], weights(out) == by_default) == (0, False)
    train("--teacher", berts.nli, "--teacher_weight", 0.3, "--two_way_share", 0.5)
    assert weights(out) == by_default


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["mine.csv", "--teacher_weight", "0.8"], ("nli", 0.8, 0.5)),
        (["mine.csv", "--teacher", "other"], ("other", 0.5, 0.5)),
        (["mine.csv", *map(str, PLAIN)], (None, 0, 0)),
        (["mine.csv", "--recipe", "finetune"], (None, 0.5, 0)),
        (["mine.csv", "--task", "evidence_learning"], (None, 0.5, 0)),
        (["--recipe", "cv"], (None, 0.5, 0.2)),
        (["starter"], (None, 0.5, 0)),
    ],
)
def test_flags_recipes_and_catalog_data_keep_their_settings(berts, out, flags, expected):
    with start(nkt_hf.parse_job([*flags, "--model", berts.nli, "--out", str(out)])) as job:
        teacher = job.settings.teacher and Path(job.settings.teacher).name
        assert (teacher, job.training.teacher_weight, job.settings.two_way_share) == expected


def test_only_a_model_that_is_a_verifier_already_teaches_itself(train, berts, tiny_folder, out, tmp_path):
    for model in (berts.encoder, tiny_folder):
        assert (train("--model", model)[0], remedies(out)) == (0, (None, None, 0))
    first = shutil.move(out, tmp_path / "first")
    assert (train("--model", first)[0], remedies(out)) == (0, ("first", 0.3, 0.5))


def test_a_starting_model_without_safetensors_teaches_too(train, berts, out, tmp_path):
    model = shutil.copytree(berts.nli, tmp_path / "pickled")
    save(load_file(model / "model.safetensors"), model / "pytorch_model.bin")
    (model / "model.safetensors").unlink()
    assert (train("--model", model)[0], remedies(out)[0]) == (0, "pickled")


def test_the_scores_on_other_material_are_printed_stored_and_on_the_card(train, berts, starter, out):
    output = train()[1]
    results = json.loads((out / "nkt_results.json").read_text())
    for side, model in (("before", berts.nli), ("after", out)):
        expected = nkt_hf.Verifier.from_pretrained(model).evaluate(starter["validation"])
        assert results[side]["other material"]["macro_f1"] == expected["macro_f1"]
    for text in (output, (out / "README.md").read_text()):
        assert all(part in text for part in ("| other material", "the model lost", "80 model-written rows"))


@pytest.mark.parametrize(
    ("value", "high", "words"),
    [(-0.09, -0.02, "lost 9.0 points of macro-F1 ("), (-0.02, 0.03, "may be chance"), (0.01, 0.03, "lost nothing")],
)
def test_a_loss_is_stated_with_its_size(value, high, words):
    scores, gain = {"other material": {"rows": 80}}, {"other material": {"value": value, "low": -0.2, "high": high}}
    assert words in Results("out", {}, scores, scores, gain, other_material="Few rows.").as_markdown()


def test_rows_that_are_trained_on_are_not_other_material(starter, tmp_path):
    path = write_table(starter["validation"].select(range(30)), tmp_path / "mine.csv")
    rows = load_rows(nkt_hf.parse_job([str(path)]))
    assert set(rows.other_material["claim"]) == set(starter["validation"]["claim"]) - set(rows.train["claim"])


def cut_off(out):
    shutil.rmtree(out / "checkpoint-2")
    (out / "nkt_results.json").unlink()


@pytest.fixture
def older_run(train, out):
    """An unfinished run of a release that had no default remedies. Returns the weights that it would end with."""
    train(*PLAIN)
    cut_off(out)
    stamp = json.loads((path := out / "checkpoint-1/nkt_job.json").read_text())
    del stamp["predates_remedies"], stamp["settings"]["probe_overlap"], stamp["settings"]["label_offsets"]
    path.write_text(json.dumps(stamp))
    return weights(out)


def test_an_older_run_ends_with_its_own_recipe_and_says_so(train, older_run, out):
    status, _, log = train()
    assert (status, "Resuming from" in log, "no remedy for forgetting" in log) == (0, True, True)
    assert (weights(out), remedies(out)) == (older_run, (None, None, 0))
    (out / "nkt_results.json").unlink()  # Killed again, after a checkpoint of this release.
    assert f"Resuming from {out / 'checkpoint-2'}" in train()[2]


def test_a_new_run_over_an_older_one_always_has_the_remedies(train, older_run, out):
    status, _, log = train("--seed", 1)
    assert (status, "its seed was" in log, (out / "checkpoint-1").exists()) == (1, True, True)
    assert (train("--seed", 1, "--resume_from_checkpoint", "no")[0], remedies(out)) == (0, ("nli", 0.3, 0.5))


def test_a_run_with_the_remedies_resumes_to_the_same_weights(train, berts, out, tmp_path):
    train()
    expected = weights(out)
    cut_off(out)
    assert "Resuming from" in train("--model", shutil.copytree(berts.nli, tmp_path / "renamed"))[2]
    assert weights(out) == expected
