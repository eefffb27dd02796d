"""Weights load from any safe file, in the precision that they will run in, and no repository's code is run."""

import fractions
import json
import shutil

import pytest
import torch
from safetensors.torch import load_file
from support.families import with_trained_lora

from nkt_hf import Verifier
from nkt_hf.errors import CheckpointError
from nkt_hf.models import cpu, weights

PAIR = ("Mars has two moons.", "Two small moons go around Mars.")


@pytest.fixture
def copy(berts, tmp_path):
    return shutil.copytree(berts.nli, tmp_path / "copy")


def test_a_bin_file_loads_only_if_it_holds_nothing_but_weights(berts, copy):
    tensors = load_file(copy / "model.safetensors")
    (copy / "model.safetensors").unlink()
    torch.save(tensors, copy / "pytorch_model.bin")
    [found], [expected] = (Verifier.from_pretrained(folder).predict(*PAIR) for folder in (copy, berts.nli))
    assert found.probabilities == pytest.approx(expected.probabilities, abs=1e-5)
    torch.save(tensors | {"other": fractions.Fraction(1, 2)}, copy / "pytorch_model.bin")
    with pytest.raises(CheckpointError, match="holds more than weights"):
        Verifier.from_pretrained(copy)


def test_a_model_with_its_own_code_is_refused_with_no_question(copy, monkeypatch):
    questions = []
    monkeypatch.setattr("builtins.input", lambda question: questions.append(question) or "no")
    own = {"model_type": "HHEMv2Config", "auto_map": {"AutoConfig": "configuration_hhem_v2.HHEMv2Config"}}
    (copy / "config.json").write_text(json.dumps(own))
    with pytest.raises(CheckpointError, match=r"nkt_hf runs none.*trust_remote_code=True"):
        Verifier.from_pretrained(copy)
    assert not questions


@pytest.mark.parametrize("family", ["t5", "bart", "llama", "bert", "roberta", "deberta"])
def test_a_large_model_is_loaded_in_the_bf16_that_it_runs_in(family, saved, monkeypatch):
    assert Verifier.from_pretrained(saved(family), precision="bf16").model.dtype == torch.float32
    monkeypatch.setattr(weights, "_BF16_WEIGHTS_FROM", 1)
    exact, halved = (Verifier.from_pretrained(saved(family), precision=name) for name in ("fp32", "bf16"))
    assert (exact.model.dtype, halved.model.dtype) == (torch.float32, torch.bfloat16)
    prompts = exact.prompter.encode(PAIR, PAIR[::-1], [3, 3])
    expected, found = (one.scorer.logits(prompts.input_ids) for one in (exact, halved))
    assert found == pytest.approx(expected, abs=0.15)
    assert (torch.tensor(found).bfloat16().float().numpy() != found).any()  # The head is computed in fp32.


@pytest.mark.parametrize("has_bf16", [False, True])
def test_the_default_precision_decides_too_but_not_for_an_adapter(has_bf16, saved, monkeypatch, tmp_path):
    with_trained_lora(Verifier.from_pretrained(saved("bert")).model).save_pretrained(tmp_path)
    monkeypatch.setattr(weights, "_BF16_WEIGHTS_FROM", 1)
    monkeypatch.setattr(cpu, "has_bf16", lambda: has_bf16)
    assert (Verifier.from_pretrained(saved("bert"), device="cpu").model.dtype == torch.bfloat16) == has_bf16
    assert Verifier.from_pretrained(tmp_path, device="cpu").model.dtype == torch.float32
