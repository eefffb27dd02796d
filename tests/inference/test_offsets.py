"""Calibration with an offset for each label."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from transformers import pipeline

import nkt_hf
from nkt_hf.errors import CheckpointError, DataError
from nkt_hf.stats.calibration import fit_offsets

ROW = {"claim": "Mars has no moons.", "evidence": "Mars has two moons."}


def drawn(size, rows=6000):
    """Return calibrated logits, and labels drawn from them."""
    rng = np.random.default_rng(size)
    logits = rng.normal(scale=2, size=(rows, 3))
    gold = (softmax(logits[:, :size], axis=1).cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)
    return logits, np.full(rows, size), gold


def test_each_label_system_gets_its_own_drift_undone():
    (two, *rest_of_two), (three, *rest_of_three) = drawn(2), drawn(3)
    logits = 2 * np.concatenate([two + np.array([0, 1, 0]), three + np.array([0, -1, 0.5])])
    sizes, gold = map(np.concatenate, zip(rest_of_two, rest_of_three, strict=True))
    temperature, offsets = fit_offsets(logits, sizes, gold, np.zeros_like(gold))
    assert temperature == pytest.approx(2, abs=0.1)
    assert offsets == {"two-way": pytest.approx([0, -2], abs=0.2), "three-way": pytest.approx([0, 2, -1], abs=0.25)}


def test_a_sources_label_shares_are_not_learned():
    logits, sizes, gold = drawn(2)
    kept = (gold == 0) | (np.arange(len(gold)) % 5 == 0)
    _, offsets = fit_offsets(logits[kept], sizes[kept], gold[kept], np.zeros(kept.sum(), int))
    assert offsets == {"two-way": pytest.approx([0, 0], abs=0.15)}


def test_rows_that_lack_a_label_are_refused_unless_they_are_supported_or_not():
    logits, sizes, gold = drawn(3, 50)
    with pytest.raises(DataError, match="no three-way row is not_enough_info"):
        fit_offsets(logits, sizes, gold.clip(0, 1), np.zeros_like(gold))
    assert list(fit_offsets(logits, sizes, np.where(gold, 3, 0), np.zeros_like(gold))[1]) == ["three-way"]


def test_offsets_decide_verdicts_everywhere_and_travel_with_the_model(berts, starter, tmp_path):
    verifier = nkt_hf.Verifier.from_pretrained(berts.nli)
    record = replace(verifier.record, offsets={"two-way": [0, 50], "three-way": [0, 0, 50]})
    nkt_hf.Verifier(verifier.model, verifier.tokenizer, record).save_pretrained(tmp_path)
    loaded = nkt_hf.Verifier.from_pretrained(tmp_path)
    assert [one.label for one in loaded.predict([ROW["claim"]] * 2, ROW["evidence"], [2, 3])] == [
        "refutes",
        "not_enough_info",
    ]
    rows = starter["validation"]
    assert (loaded.assess(rows).predicted == np.array(rows["num_labels"]) - 1).all()
    nkt_hf.register_pipeline()
    assert pipeline("fact-verification", model=str(tmp_path))(ROW)["probabilities"]["not_enough_info"] > 0.999
    loaded.calibrate(rows)
    assert loaded.record.offsets == record.offsets
    args = nkt_hf.WeightedTrainingArguments(tmp_path / "next", use_cpu=True)
    assert nkt_hf.WeightedTrainer(tmp_path, args, train_dataset=rows).record.offsets == {}


def test_the_command_writes_offsets_only_when_asked(nkt, berts, tmp_path):
    folder = shutil.copytree(berts.nli, tmp_path / "model")
    assert nkt("calibrate", "starter", "--model", folder)[0] == 0
    plain = json.loads((folder / "nkt_config.json").read_text())
    assert (plain["format_version"], plain["offsets"]) == (3, {})
    status, out, _ = nkt("calibrate", "starter", "starter:train", "--model", folder, "--offsets")
    assert status == 0 and "The two-way offsets are supports +0.00, refutes" in out
    stored = json.loads((folder / "nkt_config.json").read_text())
    assert stored["format_version"] == 3 and nkt_hf.Verifier.from_pretrained(folder).record.offsets == stored["offsets"]


@pytest.mark.parametrize("offsets", [{"two-way": [0]}, {"four-way": [0, 1]}, {"two-way": [0, "x"]}, [1]])
def test_damaged_offsets_are_refused(offsets):
    with pytest.raises(CheckpointError, match="damaged"):
        nkt_hf.ModelRecord.from_dict(nkt_hf.ModelRecord().to_dict() | {"offsets": offsets}, "The record")
