"""A model keeps its prompt however it travels."""

import json
import shutil
from dataclasses import replace

import pytest
from peft import PeftModel
from support.families import make, with_trained_lora
from support.processes import ROOT, python
from support.tiny import make_bert
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import nkt_hf
from nkt_hf import ModelRecord, Verifier
from nkt_hf.errors import CheckpointError, OptionError
from nkt_hf.models.record import RECORD_NAME

PAIR = ("Mars has two moons.", "Two small moons go around Mars.")


def train(model, tokenizer, starter, folder, **settings):
    args = nkt_hf.WeightedTrainingArguments(folder, use_cpu=True, max_steps=1, **{"max_length": 200} | settings)
    rows = starter["train"].select(range(4))
    trainer = nkt_hf.WeightedTrainer(model, args, train_dataset=rows, processing_class=tokenizer)
    trainer.train()
    return trainer


def save_as_stock(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("family", ["t5", "llama", "deberta"])
@pytest.mark.parametrize("lora", [False, True], ids=["full", "adapter"])
def test_a_trained_model_keeps_its_record_in_memory_and_through_the_stock_save(family, lora, saved, starter, tmp_path):
    start = Verifier.from_pretrained(saved(family))
    model, tokenizer = with_trained_lora(start.model) if lora else start.model, start.tokenizer
    record = train(model, tokenizer, starter, tmp_path, label_adaptation=False).record
    assert (record.max_length, record.label_adaptation, len(record.datasets)) == (200, False, 1)
    assert Verifier(model, tokenizer).record == record
    assert Verifier.from_pretrained(save_as_stock(tmp_path / "stock", model, tokenizer)).record == record
    if lora:
        assert Verifier.from_pretrained(save_as_stock(tmp_path / "no tokenizer", model)).record == record
        merged = save_as_stock(tmp_path / "merged", model.merge_and_unload(), tokenizer)
        assert Verifier.from_pretrained(merged).record == record


@pytest.mark.parametrize("base_is_ours", [False, True])
def test_an_adapter_that_stock_code_loads_and_merges_keeps_its_record(tiny_folder, starter, tmp_path, base_is_ours):
    base = tiny_folder
    if base_is_ours:
        train(base, None, starter, base := tmp_path / "base", max_length=300).save_model()
    start = Verifier.from_pretrained(base)
    trainer = train(with_trained_lora(start.model), start.tokenizer, starter, tmp_path / "out", label_adaptation=False)
    trainer.save_model()

    model = PeftModel.from_pretrained(AutoModelForSeq2SeqLM.from_pretrained(base), tmp_path / "out")
    assert Verifier(model, AutoTokenizer.from_pretrained(base)).record == trainer.record
    model, tokenizer = model.merge_and_unload(), AutoTokenizer.from_pretrained(tmp_path / "out")
    assert Verifier(model, tokenizer).record == trainer.record
    assert Verifier.from_pretrained(save_as_stock(tmp_path / "merged", model, tokenizer)).record == trainer.record


@pytest.mark.parametrize(("name", "temperature"), [("checkpoint", 1.5), ("adapter", 0.5)])
def test_a_checkpoint_of_the_first_release_keeps_its_record_under_stock_loading(name, temperature, monkeypatch):
    monkeypatch.chdir(ROOT / "tests/stored/v1")
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    assert Verifier(model, tokenizer).record.temperature == temperature


def test_a_plain_model_is_not_bound_to_the_task_that_it_was_first_asked(tiny_folder):
    verifier = Verifier.from_pretrained(tiny_folder)
    assert nkt_hf.EvidenceRanker(verifier.model, verifier.tokenizer, encoder=None).record.task == "evidence_learning"
    with pytest.raises(CheckpointError, match="trained for evidence_learning"):
        ranker = ROOT / "tests/stored/v1/ranker"
        Verifier(AutoModelForSeq2SeqLM.from_pretrained(ranker), AutoTokenizer.from_pretrained(ranker))


def test_a_new_temperature_reaches_the_config(nkt, tiny_folder, starter, tmp_path):
    verifier = Verifier.from_pretrained(tiny_folder)
    verifier.save_pretrained(tmp_path)
    assert nkt("calibrate", "starter", "--model", tmp_path)[0] == 0
    temperature = verifier.calibrate(starter["validation"])
    assert temperature != 1
    for model in (verifier.model, AutoModelForSeq2SeqLM.from_pretrained(tmp_path)):
        assert Verifier(model, verifier.tokenizer).record.temperature == pytest.approx(temperature)


def test_an_edited_limit_counts_and_a_file_left_by_other_weights_does_not(tiny_folder, starter, tmp_path, caplog):
    train(tiny_folder, None, starter, tmp_path).save_model()
    path = tmp_path / RECORD_NAME
    path.write_text(json.dumps(json.loads(path.read_text()) | {"max_length": 99}))
    assert Verifier.from_pretrained(tmp_path).record.max_length == 99
    other = train(tiny_folder, None, starter, tmp_path, label_adaptation=False)
    other.model.save_pretrained(tmp_path)
    assert Verifier.from_pretrained(tmp_path).record == other.record
    assert "is passed over" in caplog.text


def test_labels_override_a_record_and_keep_the_rest_of_it(tiny_folder, tmp_path, caplog):
    _, tokenizer = make("bert")
    names = {"supports": "LABEL_0", "refutes": "LABEL_1", "not_enough_info": "LABEL_2"}
    record = ModelRecord(templates={}, label_words=names, max_length=100, temperature=2.0)
    Verifier(make_bert(tokenizer, list(names.values())), tokenizer, record).save_pretrained(tmp_path / "bert")
    replace(ModelRecord(), temperature=2.0).save(shutil.copytree(tiny_folder, tmp_path / "t5"))
    for name, (first, second) in {"bert": ("LABEL_0", "LABEL_1"), "t5": ("Yes", "No")}.items():
        plain = Verifier.from_pretrained(tmp_path / name).predict(*PAIR)[0].probabilities
        swapped = Verifier.from_pretrained(tmp_path / name, labels={first: "refutes", second: "supports"})
        expected = plain | {"supports": plain["refutes"], "refutes": plain["supports"]}
        assert swapped.predict(*PAIR)[0].probabilities == pytest.approx(expected)
    with pytest.raises(OptionError, match="no class named 'x'"):
        Verifier.from_pretrained(tmp_path / "bert", labels={"x": "refutes"})
    with pytest.raises(OptionError, match="must give each of"):
        Verifier.from_pretrained(tmp_path / "t5", labels={"Yes": "refutes"})
    Verifier.from_pretrained(tmp_path / "t5", labels={"LABEL_0": "refutes"})
    assert "this model answers Yes, No, It" in caplog.text


FETCH_AS_STOCK = """
import sys
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
for name in sys.argv[1:]:
    AutoModelForSeq2SeqLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
"""
TEMPERATURES = """
import json, sys, nkt_hf
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
def temperature(load, name):
    try:
        return load(name).record.temperature
    except nkt_hf.NktError as error:
        return "unreachable" if "cannot be reached" in str(error) else str(error)
def as_stock(name):
    return nkt_hf.Verifier(AutoModelForSeq2SeqLM.from_pretrained(name), AutoTokenizer.from_pretrained(name))
loaders = (nkt_hf.Verifier.from_pretrained, as_stock)
print(json.dumps([[temperature(load, name) for name in sys.argv[1:]] for load in loaders]))
"""


def test_a_record_that_cannot_be_fetched_is_an_error_and_not_absent(hub, tiny_folder, tmp_path):
    first_release = ROOT / "tests/stored/v1/checkpoint"
    Verifier.from_pretrained(first_release).save_pretrained(tmp_path / "current")
    folders = {
        "a/first": first_release,
        "a/current": tmp_path / "current",
        "a/plain": tiny_folder,
        "a/old": tiny_folder,
    }
    for name, folder in folders.items():
        hub.add(name, folder)
    config = json.loads(hub.repos["models/a/old"]["config.json"]) | {"transformers_version": "4.23.1"}
    hub.repos["models/a/old"]["config.json"] = json.dumps(config).encode()

    def temperatures(**env):
        loaded, in_memory = json.loads(python("-c", TEMPERATURES, *folders, env=hub.env | env).stdout)
        assert loaded == in_memory
        return loaded

    python("-c", FETCH_AS_STOCK, *folders, env=hub.env)
    assert temperatures(HF_HUB_OFFLINE="1") == ["unreachable", 1.5, "unreachable", 1]
    hub.failing_files = {RECORD_NAME}
    assert temperatures() == ["unreachable", 1.5, "unreachable", 1]
    hub.failing_files = set()
    assert temperatures() == temperatures(HF_HUB_OFFLINE="1") == [1.5, 1.5, 1, 1]
