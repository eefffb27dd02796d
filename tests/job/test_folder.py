"""A job deletes or replaces only what this package wrote, and resumes only its own checkpoints."""

import json
import shutil

import pytest
from safetensors.torch import load_file, save_file
from support.processes import launch_two

import nkt_hf
from nkt_hf import job as steps
from nkt_hf.errors import NktError

# Each process has a folder of its own, as on machines that share none.
APART = """
import os, sys
from pathlib import Path
from nkt_hf.errors import OptionError
from nkt_hf.job.resuming import checkpoint_to_resume
from nkt_hf.job.fingerprint import Stamp
from nkt_hf import parse_job
os.chdir(os.environ["RANK"])
found = []
for out in ("on_both", "on_the_first", "on_the_second"):
    args = parse_job(["starter", "--out", out]).training
    try:
        found.append(str(checkpoint_to_resume(args, Stamp({}))))
    except OptionError as error:
        found.append(str(error))
Path("found.txt").write_text("\\n".join(found))
"""


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def train(nkt, tiny_folder, out):
    def run(*flags):
        quick = ("--max_rows_per_source", 32, "--max_steps", 2, "--save_steps", 1, "--neutralization", "none")
        status, _, log = nkt("train", "starter", "--model", tiny_folder, "--out", out, *quick, *flags)
        return status, log

    return run


@pytest.fixture
def cut_off(train, out):
    """A run that was killed just before it wrote its results."""
    assert train()[0] == 0
    (out / "nkt_results.json").unlink()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "name",
    [
        "checkpoint-2024/notes.txt",
        "checkpoint-7/config.json",
        "checkpoint-best/model.safetensors",
        "checkpoint-1",
        "config.json",
        "tokenizer.json",
        "model.safetensors",
        "README.md",
    ],
)
def test_a_users_file_is_never_deleted_or_replaced(train, out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text("mine")
    status, log = train()
    assert (status, name.partition("/")[0] in log, "no job of nkt_hf wrote" in log) == (1, True, True)
    assert contents(out) == {out / name: b"mine"}


@pytest.mark.parametrize("name", ["checkpoint-2/notes.txt", "README.md"])
def test_nor_is_one_that_was_added_to_a_finished_run(train, out, name):
    train()
    (out / name).write_text("mine")
    before = contents(out)
    assert (train()[0], contents(out)) == (1, before)


def test_a_users_model_is_not_ours_for_having_been_calibrated(nkt, train, tiny_folder, out):
    shutil.copytree(tiny_folder, out)
    assert nkt("calibrate", "starter", "--model", out)[0] == 0
    assert "would replace" in train()[1]


def test_the_starting_model_is_never_deleted(train, out):
    train()
    before = contents(out)
    status, log = train("--model", out / "checkpoint-2")
    assert (status, "is the starting model" in log, contents(out)) == (1, True, before)


def test_a_finished_model_is_replaced_whole_with_a_notice(train, saved, out):
    assert "replaces when it ends" not in train("--model", saved("llama"))[1]
    (out / "notes.txt").write_text("mine")
    assert (out / "chat_template.jinja").exists()
    status, log = train()
    assert (status, "replaces when it ends" in log) == (0, True)
    assert nkt_hf.Verifier.from_pretrained(out).tokenizer.chat_template is None
    assert (out / "notes.txt").read_text() == "mine"
    assert list(out.glob(".*")) == []


def test_a_second_job_on_the_folder_is_refused(train, out):
    with steps.start(nkt_hf.parse_job(["starter", "--out", str(out)])):
        status, log = train()
        assert (status, "Another command is writing" in log) == (1, True)
    assert train()[0] == 0


@pytest.mark.parametrize("flags", [("--cpu_threads", 1), ("--eval_data", "starter"), ("--logging_steps", 1)], ids=str)
def test_a_setting_that_does_not_shape_the_weights_keeps_the_checkpoints(train, cut_off, flags):
    assert "Resuming from" in train(*flags)[1]


@pytest.mark.parametrize(
    ("name", "value"), [("optim", "sgd"), ("adam_beta2", 0.9), ("max_grad_norm", 5), ("label_smoothing_factor", 0.1)]
)
def test_another_optimizer_is_not_resumed(train, cut_off, name, value):
    status, log = train(f"--{name}", value, "--resume_from_checkpoint", "last")
    assert (status, f"its {name} was" in log) == (1, True)
    status, log = train(f"--{name}", value)
    assert (status, "starts anew" in log, "Resuming" in log) == (0, True, False)


def test_a_starting_model_is_known_by_its_weights_and_not_by_its_name(train, cut_off, tiny_folder, tmp_path):
    shutil.copytree(tiny_folder, namesake := tmp_path / "other" / tiny_folder.name)
    weights = load_file(namesake / "model.safetensors")
    save_file({name: 2 * weight for name, weight in weights.items()}, namesake / "model.safetensors")
    assert "its starting model was" in train("--model", namesake, "--resume_from_checkpoint", "last")[1]
    assert "Resuming from" in train("--model", shutil.copytree(tiny_folder, tmp_path / "renamed"))[1]


@pytest.mark.parametrize("file", ["model.safetensors", "optimizer.pt"])
def test_a_zeroed_file_sends_the_run_back_to_the_checkpoint_before(train, cut_off, out, file):
    expected = (out / "model.safetensors").read_bytes()
    path = out / "checkpoint-2" / file
    path.write_bytes(bytes(path.stat().st_size))
    status, log = train()
    assert (status, f"{file} is damaged" in log, f"Resuming from {out / 'checkpoint-1'}" in log) == (0, True, True)
    assert (out / "model.safetensors").read_bytes() == expected


def test_a_stamp_with_only_settings_and_sizes_is_resumed(train, cut_off, out):
    expected = (out / "model.safetensors").read_bytes()
    shutil.rmtree(out / "checkpoint-2")
    stamp = json.loads((path := out / "checkpoint-1/nkt_job.json").read_text())
    for name in ("probe_overlap", "label_offsets", "long_evidence"):
        del stamp["settings"][name]
    path.write_text(json.dumps({"settings": stamp["settings"], "files": stamp["files"]}))
    assert "its seed was" in train("--seed", 1, "--resume_from_checkpoint", "last")[1]
    assert f"Resuming from {path.parent}" in train()[1]
    assert (out / "model.safetensors").read_bytes() == expected


def test_machines_that_share_no_folder_agree_on_resuming(tmp_path):
    for place in ("0/on_both", "1/on_both", "0/on_the_first", "1/on_the_second"):
        (tmp_path / place / "checkpoint-5").mkdir(parents=True)
        (tmp_path / place / "checkpoint-5/nkt_job.json").write_text('{"settings": {}, "predates_remedies": false}')
    (tmp_path / "apart.py").write_text(APART)
    launch_two("apart.py", cwd=tmp_path)
    first, second = ((tmp_path / rank / "found.txt").read_text().splitlines() for rank in "01")
    assert first == second
    assert (first[0], "--save_on_each_node" in first[1], first[2]) == ("on_both/checkpoint-5", True, "None")


def test_a_fault_in_training_is_not_called_a_full_disk(train, monkeypatch):
    def offline(*args, **kwargs):
        raise ConnectionError("the Hub cannot be reached")

    monkeypatch.setattr(nkt_hf.WeightedTrainer, "training_step", offline)
    assert train()[1].splitlines()[-1] == "error: the Hub cannot be reached"


def test_a_folder_that_cannot_be_made_is_refused_before_any_work(tmp_path):
    (tmp_path / "file").touch()
    job = nkt_hf.parse_job(["starter", "--out", str(tmp_path / "file/out")])
    with pytest.raises(NktError, match="Cannot write to"), steps.start(job):
        pass


def test_the_card_says_when_its_reported_set_picked_the_checkpoint(train, out):
    note = "The rows of starter also picked the best checkpoint"
    train("--eval_data", "starter", "--eval_strategy", "steps", "--eval_steps", 1, "--load_best_model_at_end")
    assert note in (out / "README.md").read_text()
    train("--eval_data", "starter", "--max_rows_per_source", 60, "--validation_share", 0.2)
    assert "also picked" not in (out / "README.md").read_text()


def test_a_finished_run_that_is_resumed_takes_no_step_and_says_so(train, out):
    flags = ("--per_device_train_batch_size", 4, "--lr_scheduler_type", "constant", "--resume_from_checkpoint", "last")
    assert "is finished" not in train(*flags)[1]
    weights = (out / "model.safetensors").read_bytes()
    status, log = train(*flags)
    assert (status, "This run is finished" in log, (out / "model.safetensors").read_bytes()) == (0, True, weights)
    assert json.loads((out / "nkt_results.json").read_text())["settings"]["steps"] == 2
    status, log = train(*flags, "--max_steps", 1)
    assert (status, "it is past step 1" in log) == (1, True)
    assert "is finished" not in train(*flags, "--max_steps", 3)[1]


def test_an_edited_trainer_does_not_return_the_old_weights(tiny_folder, out):
    def run(scale, resume="last"):
        class Mine(nkt_hf.WeightedTrainer):
            def compute_loss(self, *args, **kwargs):
                return scale * super().compute_loss(*args, **kwargs)

        flags = ["starter", "--model", tiny_folder, "--out", out, "--max_steps", 1, "--resume_from_checkpoint", resume]
        with steps.start(nkt_hf.parse_job(list(map(str, flags)))) as job:
            rows, (model, tokenizer) = steps.load_rows(job), steps.load_model(job)
            args = steps.training_arguments(job, model, rows)
            steps.run_trainer(job, Mine(model, args, train_dataset=rows.train, processing_class=tokenizer), rows)

    run(1)
    run(1)
    with pytest.raises(NktError, match="its training code was"):
        run(2)
    run(2, resume=out / "checkpoint-1")


def test_scoring_on_training_rows_is_warned_of(nkt, train, out):
    note = "32 of the 322 rows of starter:train are training rows too"
    log = train("--eval_data", "starter:train", "starter:validation", "--no_score_before")[1]
    assert (note in log, log.count("training rows too"), note in (out / "README.md").read_text()) == (True, 1, True)
    log = nkt("evaluate", "starter:train", "starter", "--model", out, "--max-rows", 4)[2]
    assert (log.count("was trained on data"), "named like starter:train" in log) == (1, True)
