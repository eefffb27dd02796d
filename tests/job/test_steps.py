import json
import re
import runpy
import shlex
import sys
from dataclasses import replace

import joblib
import pytest
from accelerate.commands.config.config_args import load_config_from_file
from support.hub import TOKEN
from support.processes import ROOT, launch_two, python

import nkt_hf
from nkt_hf.cli.job_options import parse_job
from nkt_hf.data.catalog.registry import find_edition
from nkt_hf.errors import DataError, OptionError
from nkt_hf.job import load_rows, weight_rows
from nkt_hf.job.fingerprint import Stamp
from nkt_hf.job.resuming import checkpoint_to_resume
from nkt_hf.models.record_lookup import find_record

SCRIPT = ROOT / "examples/prefinetune_cv.py"
QUICK = ("--max_steps", 3, "--learning_rate", 0.01)

LOAD_BY_ID = """
import json, sys, torch, nkt_hf
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
name, claim, evidence = sys.argv[1:]
verifier = nkt_hf.Verifier.from_pretrained(name)
model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
inputs = tokenizer(verifier.record.prompt(claim, evidence, 3), return_tensors="pt")
logits = model(**inputs, decoder_input_ids=torch.tensor([[0]])).logits[0, 0, verifier.prompter.label_ids()]
print(json.dumps([list(verifier.predict(claim, evidence)[0].probabilities.values()), logits.softmax(-1).tolist()]))
"""


def job_rows(job):
    return weight_rows(job, load_rows(job))


def test_the_example_trains_scores_and_says_what_comes_next(tiny_folder, starter, tmp_path):
    done = launch_two(SCRIPT, "--model", tiny_folder, *QUICK, "--json", cwd=tmp_path)
    results = json.loads(done.stdout)
    for name, folder in (("before", tiny_folder), ("after", tmp_path / "runs/starter")):
        expected = nkt_hf.Verifier.from_pretrained(folder).evaluate(starter["validation"])
        # Two processes batch the rows otherwise than one does, which changes the rounding.
        expected["calibration_error"] = pytest.approx(expected["calibration_error"], abs=1e-6)
        assert results[name]["starter"] == expected
    assert results["settings"]["rows_per_step"] == 32
    assert done.stderr.count("recipes/cv.yaml") == done.stderr.count("at all") == 1
    assert [sign for sign in ("%|", "it/s", "Warning:", "[transformers]") if sign in done.stderr] == []


@pytest.mark.parametrize("flags", [(), ("--lora_rank", 2)], ids=["full", "adapter"])
def test_a_pushed_model_loads_by_id_with_the_same_probabilities(hub, tiny_folder, tmp_path, flags):
    hub.add("someone/base", tiny_folder)
    out, pair = tmp_path / "out", ("Mars is red.", "It is a red planet.")
    push = (
        "--push_to_hub",
        "--hub_model_id",
        "someone/tuned",
        "--hub_token",
        TOKEN,
        "--save_steps",
        1,
        "--no_label_adaptation",
    )
    done = python(SCRIPT, "--model", "someone/base", "--out", out, *QUICK, *push, *flags, env=hub.env)
    assert hub.commits == ["models/someone/tuned"]
    files = hub.repos["models/someone/tuned"]
    assert {name.rpartition(".")[2] for name in files} == {"json", "md", "safetensors"}
    assert not any(TOKEN.encode() in path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert TOKEN not in done.stdout + done.stderr

    card = files["README.md"].decode()
    accuracy = json.loads(files["nkt_results.json"])["after"]["starter"]["accuracy"]
    assert all(
        text in card
        for text in ("base_model: someone/base", "| starter | 322", "learning_rate", f"{100 * accuracy:.1f} /")
    )
    assert str(tmp_path) not in card

    local, by_id = (
        json.loads(python("-c", LOAD_BY_ID, name, *pair, env=hub.env).stdout) for name in (out, "someone/tuned")
    )
    assert by_id[0] == pytest.approx(local[0], abs=1e-6)
    assert by_id[1] == pytest.approx(local[0], abs=1e-5)
    untrained = nkt_hf.Verifier.from_pretrained(tiny_folder).predict(*pair)[0]
    assert by_id[0] != pytest.approx(list(untrained.probabilities.values()), abs=1e-3)


def test_a_failed_push_leaves_the_checkpoint_and_its_retry_command_works(hub, tiny_folder, tmp_path):
    hub.refuse_commits = True
    out = tmp_path / "my model"
    flags = ("--model", tiny_folder, "--out", out, *QUICK, "--push_to_hub", "--hub_model_id", "tuned")
    error = python("-m", "nkt_hf", "train", "starter", *flags, env=hub.env, status=1).stderr
    assert "Traceback" not in error
    assert len(nkt_hf.Verifier.from_pretrained(out).predict("a", "b")) == 1
    hub.refuse_commits = False
    python("-m", "huggingface_hub.cli.hf", *shlex.split(error.splitlines()[-1])[1:], env=hub.env)
    assert {"model.safetensors", "nkt_config.json", "README.md"} < hub.repos["models/someone/tuned"].keys()
    assert not [name for name in hub.repos["models/someone/tuned"] if name.endswith(".bin") or "/" in name]


def test_a_missing_token_is_reported_before_any_work(nkt, tmp_path):
    status, _, error = nkt(
        "train", "starter", "--model", tmp_path / "never-loaded", "--out", tmp_path / "out", "--push_to_hub"
    )
    assert status == 1
    assert "hf auth login" in error
    assert not (tmp_path / "out").exists()


def test_a_checkpoint_is_adapted_to_a_users_file_and_its_card_runs(
    nkt, tiny_folder, upstream, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text("Text,evidence,label\nA,b,yes\nC,d,no\n")
    first = ("foolmetwice", "starter", "--data-dir", upstream, "--max_length", 300)
    assert nkt("train", *first, "--model", tiny_folder, "--out", "first", *QUICK)[0] == 0
    mine = ("--train_data", "mine.csv", "--column", "claim=Text", "--label", "yes=supports", "--label", "no=refutes")
    python(ROOT / "examples/finetune.py", "--model", tmp_path / "first", *mine, "--out", "second")
    record = find_record("second")
    assert [(source["name"], source["rows"]) for source in record.datasets] == [
        ("foolmetwice", 1),
        ("starter", 322),
        ("mine", 2),
    ]
    assert record.max_length == 300
    card = (tmp_path / "second/README.md").read_text()
    assert "Partial data: foolmetwice" in card
    for example in re.findall(r"```python\n(.*?)```", card, re.DOTALL):
        exec(example, {})
    assert len(capsys.readouterr().out.split()) <= 1


def test_resuming_from_the_last_checkpoint_repeats_no_step(nkt, tiny_folder, tmp_path):
    command = (
        "train",
        "starter",
        "--model",
        tiny_folder,
        "--out",
        tmp_path,
        "--resume_from_checkpoint",
        "last",
        "--logging_steps",
        1,
    )
    assert nkt(*command, "--max_steps", 2)[2].count("'loss'") == 2
    assert nkt(*command, "--max_steps", 3)[2].count("'loss'") == 1
    for change in (("--no_label_adaptation",), ("--neutralization", "none"), ("--learning_rate", 1)):
        assert f"its {change[0].removeprefix('--').removeprefix('no_')} was" in nkt(*command, *change)[2]
    assert "holds a full model" in nkt(*command, "--lora_rank", 2)[2]


def test_a_bare_launch_on_the_cpu_uses_every_core(tiny_folder, tmp_path):
    launch = ("-m", "accelerate.commands.launch", "--num_processes", 1, SCRIPT, "--use_cpu")
    done = python(*launch, "--model", tiny_folder, *QUICK, cwd=tmp_path)
    assert f"with {joblib.cpu_count(only_physical_cores=True)} thread(s)" in done.stderr
    assert "| starter " in done.stdout


def test_the_first_of_several_evaluated_sets_picks_the_best_checkpoint(nkt, tiny_folder, tmp_path):
    best = ("--eval_strategy", "steps", "--eval_steps", 1, "--save_steps", 1, "--load_best_model_at_end")
    command = ("train", "starter", "--model", tiny_folder, "--out", tmp_path, *QUICK, *best)
    assert "needs --eval_data" in nkt(*command)[2]
    assert nkt(*command, "--eval_data", "starter", "starter:validation:two-way")[0] == 0
    assert json.loads((tmp_path / "checkpoint-3/trainer_state.json").read_text())["best_metric"] > 0


def test_a_joined_corpus_keeps_its_sources_and_caveats(nkt, tiny_folder, upstream, tmp_path):
    flags = ("--data-dir", upstream, "--model", tiny_folder, "--out", tmp_path / "out", "--max_rows_per_source", 5)
    assert nkt("train", "cv", "starter", *flags, *QUICK)[0] == 0
    sources = [source["name"] for source in find_record(str(tmp_path / "out")).datasets]
    assert sources == ["cv/fever_sent", "cv/mnli", "cv/pubhealth", "cv/scifact_sent", "starter"]
    assert "Partial data: mnli" in (tmp_path / "out/README.md").read_text()


def test_a_process_without_the_output_folder_has_nothing_to_resume(tmp_path):
    args = parse_job(["starter", "--out", str(tmp_path / "not-yet"), "--resume_from_checkpoint", "last"]).training
    assert not (tmp_path / "not-yet").exists()
    assert checkpoint_to_resume(args, Stamp({})) is None


def test_neutralization_can_be_fitted_kept_or_switched_off(tmp_path):
    (path := tmp_path / "mine.csv").write_text("claim,evidence,label,alpha\nA,b,true,0.5\n")

    def rows(*flags):
        return job_rows(parse_job([str(flag) for flag in flags])).train[:]

    fitted = {method: rows("starter", "--neutralization", method)["alpha"] for method in ("probe", "nkt")}
    assert rows("starter")["alpha"] == fitted["probe"] != fitted["nkt"]
    assert rows("starter", "--top_k", 50)["alpha"] == fitted["nkt"]
    assert job_rows(parse_job(["starter", "--task", "evidence_learning"])).weighting == "nkt"
    assert min(fitted["probe"]) < -0.5
    assert min(rows("starter", "--neutralization", "schuster")["alpha"]) == 0
    assert rows(path)["alpha"] == [0.5]
    assert rows(path, "starter")["alpha"][0] == 0.5
    assert min(rows(path, "starter")["alpha"]) < -0.5
    assert rows(path, "--neutralization", "nkt")["alpha"] == [0]
    assert rows(path, "--target", "uniform")["alpha"] == [0]
    assert "alpha" not in rows(path, "--neutralization", "none")


def test_flags_win_over_the_recipe_which_wins_over_the_defaults(tmp_path):
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text(
        "train_data: [a.csv]\nlearning_rate: 2e-5\nseed: 1\n"
        "save_strategy: no\nlabel_adaptation: false\ncolumn: [claim=Text]\n"
    )
    job = parse_job(["--recipe", str(recipe), "--seed", "2"])
    assert (job.settings.train_data, job.table.columns) == (["a.csv"], {"claim": "Text"})
    assert (job.training.learning_rate, job.training.seed, job.training.label_adaptation) == (2e-5, 2, False)
    assert (job.training.save_strategy, job.training.per_device_train_batch_size) == ("no", 32)
    assert parse_job(["b.csv", "--recipe", str(recipe)]).settings.train_data == ["b.csv"]
    recipe.write_text("learning_rat: 1\n")
    with pytest.raises(OptionError, match="no setting named 'learning_rat'"):
        parse_job(["--recipe", str(recipe)])


@pytest.mark.parametrize(
    "name",
    # finetune trains on the user's own data.
    sorted({path.stem for path in (ROOT / "examples/recipes").glob("*.yaml")} - {"finetune"}),
)
def test_each_recipe_names_data_that_the_catalog_has(name):
    settings = parse_job(["--recipe", str(ROOT / f"examples/recipes/{name}.yaml")]).settings
    assert parse_job(["--recipe", name]).settings == settings
    for spec in settings.train_data + settings.eval_data:
        entry, split, *_ = [*spec.split(":"), "train"]
        assert split.partition("[")[0] in find_edition(entry)[1].files


@pytest.mark.parametrize(
    ("name", "kind"),
    [("one_gpu", "NO"), ("several_gpus", "MULTI_GPU"), ("several_machines", "MULTI_GPU"), ("fsdp", "FSDP")],
)
def test_accelerate_reads_each_config(name, kind):
    assert load_config_from_file(str(ROOT / f"examples/accelerate/{name}.yaml")).distributed_type == kind


def test_the_papers_recipe_gives_the_weights_of_equation_6_and_keeps_each_label_system(starter):
    job = parse_job(["starter", "--recipe", "cv_paper"])
    rows = weight_rows(job, load_rows(replace(job, settings=replace(job.settings, eval_data=[])))).train[:]
    assert rows == nkt_hf.neutralize(starter["train"], "nkt", target="uniform")[:]


def test_an_unknown_recipe_lists_the_known_ones():
    with pytest.raises(OptionError, match="no file, and none of cv, cv_contrastive, cv_paper"):
        parse_job(["--recipe", "cvv"])


@pytest.mark.parametrize(
    ("script", "recipe"), [("prefinetune_cv", "starter"), ("prefinetune_el", "starter_el"), ("finetune", "finetune")]
)
def test_each_example_does_what_the_command_does(nkt, saved, tmp_path, monkeypatch, script, recipe):
    flags = (
        "--train_data",
        "starter",
        "--eval_data",
        "starter",
        "--model",
        saved("llama"),
        "--encoder",
        "none",
        *QUICK,
    )
    flags += ("--max_rows_per_source", 60, "--validation_share", 0.2, "--max_eval_rows", 8, "--negatives", 1)
    assert nkt("train", *flags, "--recipe", recipe, "--out", tmp_path / "command/out")[0] == 0
    monkeypatch.setattr(sys, "argv", [script, *map(str, flags), "--out", str(tmp_path / "example/out")])
    runpy.run_path(str(ROOT / f"examples/{script}.py"))["main"]()
    for file in ("model.safetensors", "nkt_results.json", "nkt_config.json", "README.md"):
        assert (tmp_path / "example/out" / file).read_bytes() == (tmp_path / "command/out" / file).read_bytes()


def test_a_researchers_own_weights_reach_the_rows():
    def halve(rows, method, column):
        return rows.add_column("alpha", [-0.5] * len(rows))

    job = parse_job(["starter"])
    rows = weight_rows(job, load_rows(job), halve)
    assert (set(rows.train["alpha"]), rows.weighting) == ({-0.5}, "halve")


def test_a_researchers_function_replaces_the_datas_own_alpha_and_keeps_its_defaults(tmp_path, caplog):
    def constant(rows, value=0.25):
        return rows.add_column("alpha", [value] * len(rows))

    (path := tmp_path / "mine.csv").write_text("claim,evidence,label,alpha\nA,b,true,0.5\n")
    job = parse_job([str(path), "--recipe", "finetune"])
    assert weight_rows(job, load_rows(job), constant).train[:]["alpha"] == [0.25]
    with pytest.raises(DataError, match="must return the rows with an 'alpha' column"):
        weight_rows(job, load_rows(job), lambda rows: [0.5])
    job = parse_job(["starter", "--neutralization", "none"])
    assert "alpha" not in weight_rows(job, load_rows(job), constant).train.column_names
    assert "constant is not called" in caplog.text


MY_WEIGHTS = """
def my_weights(rows):
    return rows.add_column("alpha", [-0.25] * len(rows))


def main()"""


@pytest.fixture
def edited(tiny_folder, tmp_path, monkeypatch):
    """Run a copy of an example with one piece of code replaced. Return the card, and the alpha that the loss saw."""
    seen, compute_loss = set(), nkt_hf.WeightedTrainer.compute_loss

    def spy(self, model, inputs, **kwargs):
        seen.update(inputs["alpha"].tolist())
        return compute_loss(self, model, inputs, **kwargs)

    def run(script, old, new, *flags):
        text = (ROOT / f"examples/{script}.py").read_text()
        assert text.count(old) == 1
        (copy := tmp_path / "copy.py").write_text(text.replace(old, new).replace("\ndef main()", MY_WEIGHTS))
        flags += ("--model", tiny_folder, "--out", tmp_path / "out", "--encoder", "none", "--max_eval_rows", 4, *QUICK)
        monkeypatch.setattr(sys, "argv", [str(copy), *map(str, flags)])
        runpy.run_path(str(copy))["main"]()
        return " ".join((tmp_path / "out/README.md").read_text().split()), seen

    monkeypatch.setattr(nkt_hf.WeightedTrainer, "compute_loss", spy)
    return run


@pytest.mark.parametrize(
    ("script", "old", "new", "name"),
    [
        ("prefinetune_cv", "nkt_hf.neutralize", "my_weights", "my_weights"),
        ("prefinetune_el", "nkt_hf.neutralize", "my_weights", "my_weights"),
        (
            "prefinetune_cv",
            "train_dataset=rows.train",
            'train_dataset=my_weights(rows.train.remove_columns("alpha"))',
            "set by the script",
        ),
    ],
)
def test_a_readers_weights_are_trained_on_and_named_on_the_card(edited, script, old, new, name):
    card, alpha = edited(script, old, new)
    assert alpha == {-0.25}
    assert f"| neutralization | {name} |" in card


@pytest.mark.parametrize(("flags", "name", "rows"), [((), "mine", 2), (("--train_data", "starter"), "starter", 322)])
def test_a_readers_dataset_is_trained_on_unless_a_flag_names_another(edited, tmp_path, flags, name, rows):
    (path := tmp_path / "mine.csv").write_text("claim,evidence,label\nA,b,true\nC,d,false\n")
    card, _ = edited("prefinetune_cv", 'nkt_hf.load("starter", split="train")', f"nkt_hf.read_pairs('{path}')", *flags)
    assert f"| train_data | {name} |" in card and f"| rows | {rows} |" in card


def test_the_separate_steps_do_what_the_command_does(nkt, tiny_folder, tmp_path):
    flags = [str(flag) for flag in ("starter", "--eval_data", "starter", "--model", tiny_folder, *QUICK)]
    assert nkt("train", *flags, "--out", tmp_path / "command/out")[0] == 0
    steps = nkt_hf.job
    with steps.start(parse_job([*flags, "--out", str(tmp_path / "steps/out")])) as job:
        rows = steps.weight_rows(job, steps.load_rows(job), nkt_hf.neutralize)
        model, tokenizer = steps.load_model(job)
        args = steps.training_arguments(job, model, rows)
        trainer = nkt_hf.trainer_for(model)(model, args, train_dataset=rows.train, processing_class=tokenizer)
        checkpoint = steps.find_checkpoint(job, trainer, rows)
        before = steps.evaluate_start(job, trainer, rows)
        steps.train(job, trainer, rows, checkpoint)
        steps.write_report(job, trainer, rows, before, steps.evaluate_saved(job, rows))
        steps.push(job)
    for file in ("model.safetensors", "nkt_results.json"):
        assert (tmp_path / "steps/out" / file).read_bytes() == (tmp_path / "command/out" / file).read_bytes()
