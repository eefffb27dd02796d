"""The shipped adapters: their real files, and with tiny stand-ins, how they are loaded, saved and trained further."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard, SpaceCard
from peft import PeftModel
from safetensors.torch import load_file
from support.families import make, stock_probabilities
from support.processes import ROOT, python
from support.shipped import RECORD, write_ranker

from nkt_hf import EvidenceRanker, ModelRecord, Verifier
from nkt_hf.errors import CheckpointError, OptionError
from nkt_hf.labels import EVIDENCE_LEARNING
from nkt_hf.models import defaults, shipped
from nkt_hf.models.checkpoint import load_checkpoint
from nkt_hf.models.record import RECORD_NAME
from nkt_hf.models.work_folder import model_identity

ROW = {"claim": "The quay is open.", "evidence": "The quay opened in May.", "num_labels": 3}
SOURCE = re.compile(r"almanac[ |]+12[ |]+for research only")
LOAD = f"""
import json, nkt_hf
from nkt_hf.cli import main

def probabilities(name=None, **options):
    verifier = nkt_hf.Verifier.from_pretrained(name, **options)
    assert verifier.scorer.forward.packs
    return list(next(verifier.stream([{ROW!r}])).probabilities.values())
"""
USE = f"""{LOAD}
import sys
from transformers import pipeline

found = dict(default=probabilities(), int8=probabilities(precision="int8"), named=probabilities({defaults.VERIFIER!r}))
print("Loaded.", file=sys.stderr)
verifier = nkt_hf.Verifier.from_pretrained()
verifier.save_pretrained("saved")
verifier.push_to_hub("you/pushed")
found |= dict(saved=probabilities("saved"), pushed=probabilities("you/pushed"))
found |= dict(plain=probabilities({defaults.NLI!r}), revision=probabilities(revision="main"))
names = "saved", "you/pushed", {defaults.NLI!r}
assert [nkt_hf.Verifier.from_pretrained(name).english_only for name in names] == [True, True, False]
assert main(["verify", "rows.json", "--out", "verdicts.html"]) == 0
assert main(["evaluate", "starter", "--max-rows", "8", "--model", {defaults.VERIFIER!r}]) == 0
try:
    pipeline("text-classification", {defaults.VERIFIER!r})
except (OSError, ValueError):
    print(json.dumps(found))
"""
TRAIN = """
from nkt_hf.cli import main
for flags in ("--out full --freeze_layers 1", "--out lora --lora_rank 8"):
    assert main(["train", "mine.csv", "--max_steps", "2", "--warmup_steps", "0", *flags.split()]) == 0

from nkt_hf import Verifier
assert not Verifier.from_pretrained("lora").english_only
"""
REQUEST = """
from nkt_hf.cli import main
assert main(["verify", "--claim", "It is so."]) == 1
"""


def adapter_config(folder):
    return json.loads((folder / "adapter_config.json").read_text())


def files_that_hold(text, folder):
    return [path for path in folder.rglob("*") if path.is_file() and str(text).encode() in path.read_bytes()]


def test_the_verifier_marks_spans_and_reads_only_english():
    record = ModelRecord.read(shipped.FOLDER / "verifier" / RECORD_NAME)
    assert record.marks_spans and record.english_only


@pytest.mark.parametrize("name", shipped.BASES)
def test_an_adapter_is_small_pins_its_base_and_names_its_sources(name):
    folder = Path(shipped.location(name))
    assert sum(path.stat().st_size for path in folder.iterdir()) < 10_000_000
    assert adapter_config(folder)["base_model_name_or_path"] == shipped.BASES[name]
    assert re.fullmatch("[0-9a-f]{40}", adapter_config(folder)["revision"])
    sources = [source["name"] for source in ModelRecord.read(folder / RECORD_NAME).datasets]
    assert sources
    assert [source for source in sources if source not in (folder / "README.md").read_text()] == []


def test_the_default_ranker_is_the_adapter_on_its_base(berts, tmp_path, monkeypatch):
    write_ranker(tmp_path / "ranker", berts.cross, berts.cross)
    monkeypatch.setattr(shipped, "FOLDER", tmp_path)
    default, adapter, base = (
        EvidenceRanker.from_pretrained(name, encoder=None).score([ROW["claim"]], [ROW["evidence"]])
        for name in (None, tmp_path / "ranker", berts.cross)
    )
    assert default == pytest.approx(adapter, abs=1e-6)
    assert default != pytest.approx(base, abs=1e-6)
    with pytest.raises(OptionError, match=defaults.CROSS_ENCODER):
        EvidenceRanker.from_pretrained(defaults.RANKER, revision="main")


def test_its_base_is_requested_at_a_pinned_commit(hub):
    config = adapter_config(shipped.FOLDER / "verifier")
    error = python("-c", REQUEST, env=hub.env, cwd=ROOT).stderr
    downloads = [target for target in hub.requests if "/resolve/" in target]
    assert {target.rpartition("/")[0] for target in downloads} == {f"/{defaults.NLI}/resolve/{config['revision']}"}
    assert f"Cannot load {defaults.NLI}, the base model of the adapter {defaults.VERIFIER}: " in error


def test_it_is_loaded_by_default_saved_and_pushed(tiny_default, hub, tmp_path):
    (work := tmp_path / "work").mkdir()
    (work / "rows.json").write_text(json.dumps([ROW]))
    done = python("-c", USE, env=tiny_default.env, cwd=work)
    found = json.loads(done.stdout.splitlines()[-1])

    model, tokenizer = make("deberta")
    plain = stock_probabilities("deberta", model, tokenizer, ROW)
    adapted = stock_probabilities("deberta", PeftModel.from_pretrained(model, tiny_default.folder), tokenizer, ROW)
    calibrated = (torch.tensor(adapted).log() / RECORD.temperature).softmax(0).tolist()
    assert adapted != pytest.approx(plain, abs=0.01)
    for name in ("default", "named", "saved", "pushed"):
        assert found[name] == pytest.approx(calibrated, abs=1e-4)
    assert found["int8"] == pytest.approx(calibrated, abs=0.1)
    assert found["plain"] == found["revision"] == pytest.approx(plain, abs=1e-4)

    assert not re.search("REPORT|Warning", done.stderr.partition("Loaded.")[0])
    assert f"{defaults.VERIFIER} has no revisions, so this is the plain {defaults.NLI}." in done.stderr
    assert f"Using {defaults.VERIFIER}." in done.stderr
    assert defaults.VERIFIER in (work / "verdicts.html").read_text()
    assert [target for target in hub.requests if "verifier" in target] == []
    assert files_that_hold(tiny_default.folder, work) == []

    assert Verifier.from_pretrained(work / "saved").record == RECORD
    for text in ((work / "saved/README.md").read_text(), hub.repos["models/you/pushed"]["README.md"].decode()):
        assert SOURCE.search(text)
        assert "It got 11 of 12 right." in text
        assert (ModelCard(text).data.base_model, ModelCard(text).data.license) == (defaults.NLI, "mit")


def test_saving_keeps_a_readme_that_is_there(tmp_path):
    (tmp_path / "README.md").write_text("Mine.")
    Verifier(*make("deberta"), RECORD).save_pretrained(tmp_path)
    assert (tmp_path / "README.md").read_text() == "Mine."


def test_it_loads_offline_once_its_base_is_cached(tiny_default):
    program = f"{LOAD}print(probabilities())"
    online = python("-c", program, env=tiny_default.env).stdout
    assert python("-c", program, env=tiny_default.env | {"HF_HUB_OFFLINE": "1"}).stdout == online


def test_training_on_a_table_starts_from_it(tiny_default, starter, tmp_path):
    (work := tmp_path / "work").mkdir()
    rows = starter["train"].to_pandas()[:24]
    names = starter["train"].features["label"].names
    rows.assign(label=[names[label] for label in rows.label])[["claim", "evidence", "label"]].to_csv(work / "mine.csv")
    log = python("-c", TRAIN, env=tiny_default.env, cwd=work).stderr
    assert files_that_hold(tiny_default.folder, work) == []
    for name in ("full", "lora"):
        settings = json.loads((work / name / "nkt_results.json").read_text())["settings"]
        assert settings["model"] == settings["teacher"] == defaults.VERIFIER
        assert SOURCE.search((work / name / "README.md").read_text())

    start = PeftModel.from_pretrained(make("deberta")[0], tiny_default.folder).merge_and_unload().state_dict()
    full = Verifier.from_pretrained(work / "full").model.state_dict()  # Offline, so it needs no base.
    frozen, trained = (f"deberta.encoder.layer.{layer}.output.dense.weight" for layer in (0, 1))
    assert full[frozen].equal(start[frozen])
    assert 0 < (full[trained] - start[trained]).abs().max() < 1e-3

    config = adapter_config(work / "lora")
    assert (config["base_model_name_or_path"], config["revision"]) == (defaults.NLI, tiny_default.revision)
    assert (config["r"], settings["lora_rank"], "at its own rank, 2" in log) == (2, 2, True)
    before, after = (load_file(folder / "adapter_model.safetensors") for folder in (tiny_default.folder, work / "lora"))
    assert 0 < max((after[name] - before[name]).abs().max() for name in before) < 1e-3


def test_a_space_has_the_adapter_beside_the_package(nkt, tiny_default, hub, tmp_path, monkeypatch):
    monkeypatch.setattr(shipped, "FOLDER", tiny_default.folder.parent)
    assert nkt("demo", "--save-space", space := tmp_path / "space")[0] == 0
    assert SpaceCard.load(space / "README.md").data.models == [defaults.NLI]
    assert [name for name in zipfile.ZipFile(space / "nkt_hf.zip").namelist() if "models/verifier/" in name] == []
    program = "import app, nkt_hf; print(app.MODEL, app.verifier.record.temperature, 'nkt_hf.zip' in nkt_hf.__file__)"
    assert python("-c", program, env=hub.env, cwd=space).stdout == f"{defaults.VERIFIER} 1.5 True\n"


def test_its_cache_key_follows_its_weights_and_not_its_place(tmp_path, monkeypatch):
    key = model_identity(defaults.VERIFIER)
    shutil.copytree(shipped.FOLDER / "verifier", tmp_path / "verifier")
    monkeypatch.setattr(shipped, "FOLDER", tmp_path)
    assert model_identity(defaults.VERIFIER) == key
    (tmp_path / "verifier/adapter_model.safetensors").write_bytes(b"other weights")
    assert model_identity(defaults.VERIFIER) != key


def test_it_refuses_a_revision_and_the_other_task():
    with pytest.raises(OptionError, match="has no revisions"):
        Verifier.from_pretrained(defaults.VERIFIER, revision="main")
    with pytest.raises(CheckpointError, match="cannot rank"):
        load_checkpoint(defaults.VERIFIER, trainable=True, task=EVIDENCE_LEARNING)
