"""The pull toward a teacher, and the table of loss columns."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import families

import nkt_hf
from nkt_hf.data import schema
from nkt_hf.errors import DataError, OptionError
from nkt_hf.training.loss_columns import LOSS_COLUMNS


def loss_of(model, tokenizer, rows, folder, **settings):
    """Return the training loss, the plain loss, and each label's log-probability among all that the model can say."""
    args = nkt_hf.WeightedTrainingArguments(folder, use_cpu=True, **settings)
    trainer = nkt_hf.WeightedTrainer(model, args, processing_class=tokenizer)
    (batch,) = trainer.get_eval_dataloader(rows)
    plain, output = trainer.compute_loss(model.eval(), batch, return_outputs=True)
    own = output.logits.detach().flatten(0, -2).log_softmax(1)[:, trainer.prompter.targets(np.arange(3)).ravel()]
    return trainer.compute_loss(model.train(), batch), plain.item(), own.numpy()


@pytest.mark.parametrize("family", ["t5", "deberta", "llama"])
@pytest.mark.parametrize("size", [2, 3])
def test_the_loss_is_shared_between_the_label_and_the_teacher(family, size, starter, tmp_path):
    taught = np.array([0.6, 0.3, 0.1])
    rows = starter["train"].filter(lambda row: row["num_labels"] == size).select([0]).add_column("alpha", [0.5])
    rows = schema.with_column(rows, "teacher", np.log(taught)[None])
    model, tokenizer = families.make(family)
    loss, plain, own = loss_of(model, tokenizer, rows, tmp_path, teacher_weight=0.25)
    within = taught[:size] / taught[:size].sum()
    divergence = within @ (np.log(within) - own[0, :size])
    assert loss.item() == pytest.approx(0.75 * plain + 0.25 * 1.5 * divergence, rel=1e-4)
    loss.backward()
    assert all(weights.grad.isfinite().all() for weights in model.parameters() if weights.grad is not None)


def test_a_row_with_no_teacher_is_trained_on_its_label_alone(starter, tmp_path):
    model, tokenizer = families.make("deberta")
    rows = starter["train"].select([0, 1]).add_column("teacher", [None, np.log([0.1, 0.8, 0.1]).tolist()])
    both, _, _ = loss_of(model, tokenizer, rows, tmp_path)
    taught, untaught, _ = loss_of(model, tokenizer, rows.select([1]), tmp_path)
    _, plain, _ = loss_of(model, tokenizer, rows.select([0]).remove_columns("teacher"), tmp_path)
    assert taught.item() != pytest.approx(untaught, rel=0.01)
    assert 2 * both.item() == pytest.approx(plain + taught.item(), rel=1e-4)


def test_a_model_that_is_its_own_teacher_is_not_pulled(starter, tmp_path):
    model, tokenizer = families.make("deberta")
    rows = nkt_hf.add_teacher(starter["train"].shuffle(0).select(range(8)), nkt_hf.Verifier(model, tokenizer))
    assert set(rows["num_labels"]) == {2, 3}
    loss, plain, _ = loss_of(model, tokenizer, rows, tmp_path, teacher_weight=1)
    assert loss.item() == pytest.approx(0, abs=1e-3) and plain > 0.1


def test_a_new_entry_in_the_table_reaches_the_loss(starter, tmp_path, monkeypatch):
    monkeypatch.setitem(LOSS_COLUMNS, "mine", lambda parts, values: replace(parts, added=parts.added - values[:, 0]))
    rows = schema.with_column(starter["train"].select([0]), "mine", np.array([[-2.0, -1, -1]]))
    loss, plain, _ = loss_of(*families.make("deberta"), rows, tmp_path)
    assert loss.item() == pytest.approx(plain + 2, rel=1e-4)


def test_a_job_teaches_a_t5_from_a_classifier(nkt, tiny_folder, berts, tmp_path):
    def trained(name, *flags):
        assert (
            nkt("train", "starter", "--model", tiny_folder, "--max_steps", 3, "--out", tmp_path / name, *flags)[0] == 0
        )
        return nkt_hf.Verifier.from_pretrained(tmp_path / name).model.lm_head.weight

    alone = trained("alone")
    assert torch.allclose(alone, trained("unheard", "--teacher", berts.nli, "--teacher_weight", 0), atol=1e-6)
    assert not torch.allclose(alone, trained("taught", "--teacher", berts.nli), atol=1e-6)
    settings = json.loads((tmp_path / "taught/nkt_results.json").read_text())["settings"]
    assert settings["teacher_weight"] == 0.5 and "/" not in settings["teacher"]


def test_what_cannot_work_is_refused(starter, berts, tmp_path):
    rows = starter["train"].select([0]).add_column("teacher", ["Ms Hale"])
    with pytest.raises(DataError, match="Rename it"):
        nkt_hf.add_teacher(rows, nkt_hf.Verifier.from_pretrained(berts.nli))
    with pytest.raises(OptionError, match="teacher_weight must be from 0 to 1"):
        nkt_hf.WeightedTrainingArguments(tmp_path, teacher_weight=2)
