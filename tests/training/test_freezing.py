"""Training only the upper layers."""

import re

import pytest
from support.families import TRAINERS, make

import nkt_hf
from nkt_hf.errors import OptionError


def trainer_of(family, rows, folder, layers):
    model, tokenizer = make(family)
    args = nkt_hf.WeightedTrainingArguments(
        folder, max_steps=2, freeze_layers=layers, save_strategy="no", use_cpu=True, learning_rate=0.01
    )
    return getattr(nkt_hf, TRAINERS[family])(model, args, train_dataset=rows, processing_class=tokenizer)


@pytest.mark.parametrize("family", ["t5", "deberta", "roberta", "llama"])
def test_frozen_layers_do_not_move_and_have_no_optimizer_state(family, starter, tmp_path):
    trainer = trainer_of(family, starter["train"], tmp_path, 1)
    before = {name: weight.detach().clone() for name, weight in trainer.model.named_parameters()}
    trainer.train()
    weights = dict(trainer.model.named_parameters())
    moved = {name for name, weight in weights.items() if not weight.equal(before[name])}
    lower = {name for name in weights if re.search(r"(block|encoder\.layer|layers)\.0\.|embed|shared", name)}
    assert lower and not lower & moved
    assert any(re.search(r"(block|encoder\.layer|layers)\.1\.", name) for name in moved)
    assert not {weights[name] for name in lower} & set(trainer.optimizer.state)


@pytest.mark.parametrize("layers", [-1, 3])
def test_more_layers_than_the_model_has_are_refused(starter, tmp_path, layers):
    with pytest.raises(OptionError, match="freeze_layers must be from 0 to 2"):
        trainer_of("deberta", starter["train"], tmp_path, layers)


def test_the_command_takes_it_and_the_card_names_it(nkt, saved, tmp_path):
    flags = ("--model", saved("deberta"), "--freeze_layers", 1, "--max_steps", 1, "--max_rows_per_source", 30)
    assert nkt("train", "starter", *flags, "--out", tmp_path)[0] == 0
    assert "freeze_layers" in (tmp_path / "README.md").read_text()
