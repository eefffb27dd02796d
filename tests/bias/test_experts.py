"""The product of experts, from `neutralize` to the gradient."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from support import families

import nkt_hf
from nkt_hf.bias.experts import logits_beside_expert
from nkt_hf.data import schema
from nkt_hf.errors import DataError


@pytest.fixture(scope="module")
def leaky():
    """Four in five claims with "never" are refuted."""
    rng = np.random.default_rng(0)
    has_never = rng.random(600) < 0.5
    is_refuted = has_never ^ (rng.random(600) < 0.2)
    claims = [f"Ship {number} has {'never' if never else 'often'} sailed." for number, never in enumerate(has_never)]
    return pd.DataFrame({"claim": claims, "evidence": "It floats.", "label": np.where(is_refuted, "false", "true")})


def test_the_shortcut_is_the_probes_log_probability_and_alpha_is_left_alone(leaky):
    rows = nkt_hf.neutralize(nkt_hf.read_pairs(leaky.assign(alpha=0.25)), method="poe")
    chances = np.exp(schema.shortcuts(rows))
    assert chances.sum(axis=1) == pytest.approx(1) and set(rows["alpha"]) == {0.25}
    never = chances[leaky.claim.str.contains("never")].mean(axis=0)
    assert never[1] / (never[0] + never[1]) == pytest.approx(0.8, abs=0.05)
    assert chances[:, 2] == pytest.approx(1 / 3)


def test_not_supported_raises_both_of_its_labels(leaky):
    rows = nkt_hf.neutralize(nkt_hf.read_pairs(leaky.replace("false", "unsupported")), method="poe")
    shortcut = schema.shortcuts(rows)
    assert shortcut[:, 1] == pytest.approx(shortcut[:, 2]) and np.ptp(shortcut[:, 1]) > 0.3


@pytest.mark.parametrize("size", [2, 3])
def test_with_no_expert_the_audits_classifier_is_scikit_learns(size):
    rng = np.random.default_rng(0)
    rows, labels = sparse.csr_array(rng.random((60, 5))), rng.integers(size, size=60)
    found = softmax(logits_beside_expert(rows, labels, np.ones(60), np.zeros((60, size)), rows, c=2), axis=1)
    assert found == pytest.approx(LogisticRegression(C=2, tol=1e-8).fit(rows, labels).predict_proba(rows), abs=1e-3)


def test_the_audit_finds_the_shortcut_gone_on_held_out_rows(leaky):
    report = nkt_hf.audit(nkt_hf.read_pairs(leaky), method="poe")
    assert report.to_dict()["held_out"]["removed"] > 0.8
    assert "product of experts" in report.to_html()


@pytest.mark.parametrize("family", ["t5", "deberta", "llama"])
def test_a_trainer_adds_it_to_the_logits_in_training_only(family, starter, tmp_path):
    model, tokenizer = families.make(family)
    shortcut = np.log([[0.6, 0.3, 0.1]])
    plain = starter["train"].filter(lambda row: row["num_labels"] == 3).select([0])
    args = nkt_hf.WeightedTrainingArguments(tmp_path, use_cpu=True)
    trainer = nkt_hf.WeightedTrainer(model, args, processing_class=tokenizer)
    (batch,) = trainer.get_eval_dataloader(schema.with_column(plain, "shortcut", shortcut))
    alone, output = trainer.compute_loss(model.eval(), batch, return_outputs=True)
    assert float(alone) == pytest.approx(trainer.evaluate(plain)["eval_loss"])
    logits = output.logits.detach().flatten().clone()
    places = trainer.prompter.targets(np.arange(3)).ravel()
    logits[places] += torch.tensor(shortcut[0] + np.log(3), dtype=torch.float32)
    expected = -logits.log_softmax(0)[places[plain[0]["label"]]]
    assert float(trainer.compute_loss(model.train(), batch)) == pytest.approx(float(expected), rel=1e-4)
    assert float(expected) != pytest.approx(float(alone), rel=1e-3)


def test_it_travels_through_a_sheet_a_corpus_and_a_job(nkt, leaky, starter, berts, tmp_path):
    leaky.to_csv(tmp_path / "rows.csv", index=False)
    assert nkt("neutralize", tmp_path / "rows.csv", "--method", "poe", "--out", tmp_path / "poe.csv")[0] == 0
    rows = nkt_hf.read_pairs(tmp_path / "poe.csv")
    corpus = schema.shortcuts(nkt_hf.build_cv_corpus({"own": rows, "starter": starter["train"]}))
    assert corpus[:600] == pytest.approx(schema.shortcuts(nkt_hf.neutralize(nkt_hf.read_pairs(leaky), "poe")))
    assert np.ptp(corpus[600:]) == 0

    def trained(name, method):
        flags = ("--max_steps", 2, "--validation_share", 0, "--test_share", 0, "--neutralization", method)
        assert nkt("train", tmp_path / name, "--model", berts.nli, *flags, "--out", tmp_path / method)[0] == 0
        return (tmp_path / method / "model.safetensors").read_bytes()

    assert trained("rows.csv", "poe") == trained("poe.csv", "auto") != trained("poe.csv", "none")


def test_a_column_of_the_same_name_is_the_users_own(leaky):
    rows = nkt_hf.read_pairs(leaky.assign(shortcut="Ctrl+C"))
    assert schema.content_digest(rows) == schema.content_digest(nkt_hf.read_pairs(leaky))
    with pytest.raises(DataError, match="Rename it"):
        nkt_hf.neutralize(rows, "poe")
