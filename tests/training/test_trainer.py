import json
import math

import numpy as np
import pytest
import torch
from support.eq7 import direct_gradient, direct_loss, tokenized, trainer_gradient, weighted
from support.processes import launch_two
from support.tiny import make_bart, make_t5, relative_error, with_lora
from transformers import DataCollatorForSeq2Seq, EarlyStoppingCallback, Seq2SeqTrainer, Seq2SeqTrainingArguments

from nkt_hf import Verifier, WeightedSeq2SeqTrainer, WeightedTrainingArguments
from nkt_hf.errors import DataError, OptionError
from nkt_hf.labels import LABELS
from nkt_hf.models import prompts
from nkt_hf.models.record_lookup import find_record
from nkt_hf.models.seq2seq import t5


@pytest.fixture
def rows(starter):
    rows = weighted(starter["train"], 16)
    assert set(rows["num_labels"]) == {2, 3}
    return rows


def make_trainer(model, tokenizer, folder, train=None, held=None, callbacks=None, **settings):
    args = WeightedTrainingArguments(str(folder), use_cpu=True, **settings)
    return WeightedSeq2SeqTrainer(model, args, None, train, held, tokenizer, callbacks=callbacks)


@pytest.mark.parametrize(
    "settings",
    [
        {"per_device_train_batch_size": 16},
        {"per_device_train_batch_size": 4, "gradient_accumulation_steps": 4},
        {"per_device_train_batch_size": 5, "gradient_accumulation_steps": 4},
        {"per_device_train_batch_size": 16, "gradient_checkpointing": True},
        {"per_device_train_batch_size": 16, "remove_unused_columns": False},
        {"per_device_train_batch_size": 16, "train_sampling_strategy": "group_by_length"},
        {
            "per_device_train_batch_size": 8,
            "gradient_accumulation_steps": 2,
            "kind": WeightedTrainingArguments,
            "packing": False,
        },
    ],
    ids=lambda settings: " ".join(f"{name}={value}" for name, value in settings.items() if name != "kind"),
)
@pytest.mark.parametrize("lora", [False, True], ids=["full", "lora"])
def test_the_gradient_is_that_of_eq_7(rows, tokenizer, tmp_path, settings, lora):
    model = with_lora(make_t5(tokenizer)) if lora else make_t5(tokenizer)
    expected = direct_gradient(model, tokenized(rows, tokenizer))
    assert relative_error(trainer_gradient(model, rows, tokenizer, tmp_path, **settings), expected) < 1e-4


@pytest.mark.parametrize("make", [make_t5, make_bart])
@pytest.mark.parametrize("long_targets", [False, True], ids=["one token", "several tokens"])
def test_rows_that_a_user_tokenized_keep_alpha_under_a_stock_collator(rows, tokenizer, tmp_path, make, long_targets):
    model, rows = make(tokenizer), tokenized(rows, tokenizer, long_targets)
    expected = direct_gradient(model, rows)
    collator = DataCollatorForSeq2Seq(tokenizer, model)
    found = trainer_gradient(
        model, rows, tokenizer, tmp_path, collator, per_device_train_batch_size=8, gradient_accumulation_steps=2
    )
    assert relative_error(found, expected) < 1e-4


@pytest.mark.parametrize("form", [lambda rows: rows.to_iterable_dataset(), list], ids=["stream", "list"])
@pytest.mark.parametrize("raw", [True, False], ids=["raw", "tokenized"])
def test_streams_and_lists_train_alike(rows, tokenizer, tmp_path, form, raw):
    model, tokens = make_t5(tokenizer), tokenized(rows, tokenizer)
    expected = direct_gradient(model, tokens)
    found = trainer_gradient(model, form(rows if raw else tokens), tokenizer, tmp_path, per_device_train_batch_size=16)
    assert relative_error(found, expected) < 1e-4


def test_two_processes_train_evaluate_and_score_as_one_does(starter, tmp_path):
    launch_two("-m", "support.eq7", tmp_path)
    for rank in (0, 1):
        report = json.loads((tmp_path / f"{rank}.json").read_text())
        assert report["processes"] == 2
        assert max(report[case] for case in ("even", "uneven", "lora", "long")) < 1e-4, report
        assert (len(report["families"]), max(report["families"].values()) < 1e-4) == (16, True), report
        assert report["labels"] == starter["train"][:13]["label"]
        assert report["loss"][0] == pytest.approx(report["loss"][1], rel=1e-5)
        assert report["shared=True"] == pytest.approx(report["shared=False"], abs=1e-5)


def test_packing_is_the_default_with_the_stock_arguments(rows, tokenizer, tmp_path, monkeypatch):
    packed, real = [], t5.first_logits
    monkeypatch.setattr(t5, "first_logits", lambda *args: packed.append(len(args[1].row_slots)) or real(*args))
    args = Seq2SeqTrainingArguments(str(tmp_path), use_cpu=True, per_device_train_batch_size=6, num_train_epochs=1)
    trainer = WeightedSeq2SeqTrainer(make_t5(tokenizer), args, train_dataset=rows, processing_class=tokenizer)
    trainer.train()
    assert isinstance(trainer, Seq2SeqTrainer)
    assert packed == [6, 6, 4]
    assert args.remove_unused_columns


def test_bf16_gives_nearly_the_same_gradient(rows, tokenizer, tmp_path):
    model = make_t5(tokenizer)
    expected = direct_gradient(model, tokenized(rows, tokenizer))
    found = trainer_gradient(model, rows, tokenizer, tmp_path, per_device_train_batch_size=16, bf16=True)
    assert 1e-4 < relative_error(found, expected) < 0.05


@pytest.mark.parametrize("alpha", [math.nan, None, -1.01, math.inf])
@pytest.mark.parametrize("raw", [True, False], ids=["raw", "tokenized"])
def test_a_bad_alpha_is_refused_by_row(rows, tokenizer, tmp_path, alpha, raw):
    rows = rows.remove_columns("alpha").add_column("alpha", [0.0] * 3 + [alpha] + [1.0] * 12)
    with pytest.raises(DataError, match=r"Row 3 \(id .*alpha is"):
        make_trainer(make_t5(tokenizer), tokenizer, tmp_path, rows if raw else tokenized(rows, tokenizer))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": 2, "num_labels": 2}, "cannot be not_enough_info"),
        ({"label": -1}, "no label"),
        ({"claim": "water " * 600}, "no room for evidence"),
        ({"claim": " "}, "empty"),
    ],
)
def test_a_bad_row_is_refused_before_training(rows, tokenizer, tmp_path, change, message):
    rows = rows.map(lambda row, index: row | change if index == 5 else row, with_indices=True)
    with pytest.raises(DataError, match=f"Row 5.*{message}"):
        make_trainer(make_t5(tokenizer), tokenizer, tmp_path, rows)


def test_fp16_is_refused_for_t5(rows, tokenizer, tmp_path):
    with pytest.raises(OptionError, match="bf16"):
        make_trainer(make_t5(tokenizer), tokenizer, tmp_path, rows, fp16=True)


def test_evaluation_agrees_with_the_verifier_and_holds_only_the_label_words(rows, tokenizer, tmp_path):
    model = make_t5(tokenizer)
    output = make_trainer(model, tokenizer, tmp_path, per_device_eval_batch_size=5).predict(rows)
    verifier = Verifier(model, tokenizer)
    verdicts = verifier.predict(rows["claim"], rows["evidence"], rows["num_labels"])
    expected = [[verdict.probabilities.get(label, 0) for label in LABELS] for verdict in verdicts]
    np.testing.assert_allclose(torch.tensor(output.predictions).softmax(-1), expected, atol=1e-5)
    assert output.label_ids.tolist() == rows[:]["label"]
    assert output.metrics["test_macro_f1"] == verifier.evaluate(rows)["macro_f1"]
    assert output.metrics["test_loss"] == pytest.approx(direct_loss(model, tokenized(rows, tokenizer)).item(), rel=1e-5)


def test_evaluation_can_generate(rows, tokenizer, tmp_path):
    model, rows = make_t5(tokenizer), tokenized(rows, tokenizer, long_targets=True)
    output = make_trainer(model, tokenizer, tmp_path, predict_with_generate=True).predict(rows, max_new_tokens=3)
    expected = model.generate(torch.tensor([rows[0]["input_ids"]]), max_new_tokens=3)[0].tolist()
    assert output.predictions[0, : len(expected)].tolist() == expected
    assert output.metrics["test_loss"] == pytest.approx(direct_loss(model, rows).item(), rel=1e-5)


def test_early_stopping_watches_one_of_several_evaluation_sets(rows, tokenizer, tmp_path):
    settings = {"eval_strategy": "steps", "eval_steps": 1, "save_steps": 1, "load_best_model_at_end": True}
    settings |= {"metric_for_best_model": "eval_b_macro_f1", "learning_rate": 0, "max_steps": 20}
    held = {"a": rows, "b": rows.select(range(4))}
    trainer = make_trainer(make_t5(tokenizer), tokenizer, tmp_path, rows, held, [EarlyStoppingCallback(2)], **settings)
    assert trainer.train().global_step == 3


@pytest.mark.parametrize("lora", [False, True], ids=["full", "lora"])
def test_a_resumed_run_ends_with_the_same_weights(rows, tokenizer, tmp_path, lora):
    def train(resume):
        model = make_t5(tokenizer, dropout=0.1)
        model = with_lora(model) if lora else model
        settings = {"per_device_train_batch_size": 3, "gradient_accumulation_steps": 2, "learning_rate": 1e-2}
        make_trainer(model, tokenizer, tmp_path, rows, num_train_epochs=2, save_steps=2, **settings).train(resume)
        return model.state_dict()

    whole = train(None)
    torch.testing.assert_close(train(str(tmp_path / "checkpoint-2")), whole, rtol=0, atol=0)


def test_a_trained_checkpoint_answers_with_plain_generate(rows, tiny_folder, tmp_path):
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    settings = {"max_steps": 60, "learning_rate": 1e-2, "per_device_train_batch_size": 16, "max_length": 300}
    trainer = make_trainer(tiny_folder, None, tmp_path, rows, label_adaptation=False, **settings)
    trainer.train()
    trainer.save_model()
    record = find_record(str(tmp_path))
    assert (record.label_adaptation, record.max_length) == (False, 300)
    assert record.datasets == [{"name": "starter", "rows": 16, "caveats": [], "terms": "that of nkt_hf"}]
    assert Verifier.from_pretrained(tmp_path).evaluate(rows)["accuracy"] == 1

    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    for row in rows.select(range(4)):
        inputs = tokenizer(record.prompt(row["claim"], row["evidence"], row["num_labels"]), return_tensors="pt")
        assert (
            tokenizer.decode(model.generate(**inputs)[0], skip_special_tokens=True)
            == record.label_words[LABELS[row["label"]]]
        )

    again = make_trainer(model, tokenizer, tmp_path / "again", rows).record
    assert (again.templates, again.max_length, len(again.datasets)) == (record.templates, 300, 2)


def test_tokens_are_cached_by_text_and_prompt(rows, tokenizer, tmp_path, monkeypatch):
    calls, real = [], prompts.TemplatePrompter.encode
    monkeypatch.setattr(prompts.TemplatePrompter, "encode", lambda *args: calls.append(len(args[1])) or real(*args))

    def encodings(rows, **settings):
        calls.clear()
        make_trainer(make_t5(tokenizer), tokenizer, tmp_path, rows, max_length=411, **settings)
        return calls.count(len(rows))  # One row is always encoded, to learn the columns.

    assert encodings(rows) == 1
    assert encodings(rows.remove_columns("alpha")) == 0
    assert encodings(rows, label_adaptation=False) == 1
    assert encodings(rows.map(lambda row: {"claim": row["claim"] + "!"})) == 1
