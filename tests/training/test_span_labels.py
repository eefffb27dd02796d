"""Training on a `spans` column, from a user's table to the words that the saved model marks."""

import json
from dataclasses import replace
from itertools import product

import pandas as pd
import pytest
import torch
from datasets import Dataset
from support import families
from support.tiny import gradients, relative_error
from transformers import TrainerCallback

import nkt_hf
from nkt_hf.data import schema
from nkt_hf.errors import DataError, OptionError, RowError
from nkt_hf.labels import IGNORED
from nkt_hf.models.lora import with_lora
from nkt_hf.models.tokenizing import claim_tokens
from nkt_hf.spans import NOWHERE
from nkt_hf.training.span_labels import SPAN_LABELS

EVIDENCE = "the river is long"
ROWS = [
    {"claim": "the river is purple", "label": "refutes", "spans": [[13, 19]], "alpha": 0.5},
    {"claim": "it is long", "label": "supports", "spans": None, "alpha": -0.25},
    {"claim": "the lake is old", "label": "refutes", "spans": [], "alpha": 0.0},
    {"claim": "a lake is in the town", "label": "not_enough_info", "spans": [[3, 4], [17, 21]], "alpha": 1.0},
]
ROWS = [row | {"evidence": EVIDENCE} for row in ROWS]


def trainer_of(model, tokenizer, rows, folder, **settings):
    args = nkt_hf.WeightedTrainingArguments(folder, use_cpu=True, save_strategy="no", disable_tqdm=True, **settings)
    return nkt_hf.WeightedTrainer(model, args, train_dataset=rows, processing_class=tokenizer)


def marked(rows):
    claims = zip(rows["claim"], schema.spans(rows), strict=True)
    return [[claim[start:end] for start, end in spans] for claim, spans in claims]


@pytest.mark.parametrize("family", families.ENCODERS)
@pytest.mark.parametrize(
    "claim", ["a purple river.", "  \n a purple  river ", "In 2019² 10⁵ purple m².³", "a [SEP] </s> purple [SEP]"]
)
def test_a_claims_words_line_up_with_the_end_of_its_row(family, claim):
    model, tokenizer = families.make(family)
    prompter = nkt_hf.Verifier(model, tokenizer).prompter
    [words] = claim_tokens(tokenizer, [claim])
    encoded = prompter.encode([claim] * 3, [EVIDENCE, "", EVIDENCE * 200], [3] * 3)
    assert encoded.truncated == [False, False, True]
    for ids in encoded.input_ids:
        before, *own = ids[-len(words) - 1 :]
        assert [before, own[-1]] == [tokenizer.sep_token_id] * 2 and tokenizer.sep_token_id not in own[:-1]
        purple = [token for token, (start, end) in zip(own, words, strict=True) if claim[start:end] == "purple"]
        assert tokenizer.decode(purple).strip() == "purple"
    assert words[-1] == NOWHERE


@pytest.mark.parametrize("family", families.ENCODERS)
@torch.no_grad()
def test_a_verifier_reads_the_stock_logits_of_a_claims_tokens_even_in_a_cut_row(family):
    model, tokenizer = families.make(family)
    plain = nkt_hf.Verifier(model, tokenizer, precision="fp32", long_evidence="cut")
    record = replace(plain.record, marks_spans=True, max_length=60)
    verifier = nkt_hf.Verifier(model, tokenizer, record, precision="fp32", long_evidence="cut", batch_size=2)
    rows = [("it is long", EVIDENCE, 3), ("a lake is in the town", f"{EVIDENCE} " * 50, 3), ("the river", "it is", 3)]
    scored = list(verifier._read(rows, len(rows)))
    assert [one.truncated for one in scored] == [False, True, False]
    for (claim, evidence, _), one in zip(rows, scored, strict=True):
        inputs = tokenizer(evidence, claim, truncation="only_first", max_length=60, return_tensors="pt")
        expected = families.stock_token_logits(model, inputs)[0][:, [1, 0, 2]].numpy()
        assert one.logits == pytest.approx(expected[0], abs=1e-4)
        assert one.marks.logits == pytest.approx(expected[inputs.sequence_ids().index(1) :], abs=1e-4)


def stock_loss(model, tokenizer, row, unsupported_words):
    """One row's loss through the stock model. `unsupported_words` is None where they are unknown."""
    inputs = tokenizer(row["evidence"], row["claim"], return_tensors="pt")
    chances = families.stock_token_logits(model, inputs)[0].softmax(-1)
    loss = -chances[0, {"refutes": 0, "supports": 1, "not_enough_info": 2}[row["label"]]].log()
    if unsupported_words is not None:
        tokens = [at for at, side in enumerate(inputs.sequence_ids()) if side == 1]
        words = [row["claim"].split()[inputs.word_ids()[at]] for at in tokens]
        is_unsupported = torch.tensor([word in unsupported_words for word in words])
        loss = loss - 2 * torch.where(is_unsupported, 1 - chances[tokens, 1], chances[tokens, 1]).log().mean()
    return (1 + row["alpha"]) * loss


@pytest.mark.parametrize("accumulation", [1, 2, 4])
def test_a_steps_loss_and_gradient_equal_those_computed_row_by_row(accumulation, tmp_path):
    model, tokenizer = families.make("bert")
    words = [["purple"], [], None, ["lake", "town"]]
    loss = sum(stock_loss(model, tokenizer, *pair) for pair in zip(ROWS, words, strict=True)) / len(ROWS)
    loss.backward()
    expected, found = gradients(model), {}
    model.zero_grad()

    class Recording(TrainerCallback):
        def on_pre_optimizer_step(self, *args, **kwargs):
            found.update(gradients(model))

    batches = {"per_device_train_batch_size": 4 // accumulation, "gradient_accumulation_steps": accumulation}
    trainer = trainer_of(model, tokenizer, ROWS, tmp_path, max_steps=1, max_grad_norm=0, **batches)
    trainer.add_callback(Recording())
    assert trainer.train().training_loss == pytest.approx(loss.item(), rel=1e-4)
    assert relative_error(found, expected) < 1e-4


def planted(orders):
    """Each claim as it is, and with a wrong word at each place."""
    for words in orders:
        yield {"claim": " ".join(words), "evidence": EVIDENCE, "label": "supports", "spans": []}
        for place in range(len(words) + 1):
            claim = " ".join([*words[:place], "never", *words[place:]])
            spans = [[claim.index("never"), claim.index("never") + 5]]
            yield {"claim": claim, "evidence": EVIDENCE, "label": "refutes", "spans": spans}


@pytest.mark.parametrize("as_adapter", [False, True], ids=["whole", "lora"])
def test_a_classifier_learns_to_mark_a_planted_word_and_keeps_that_when_saved(as_adapter, saved, tmp_path):
    *seen, unseen = product(["the", "a"], ["river", "town"], ["is", "was"])
    start = nkt_hf.Verifier.from_pretrained(saved("deberta"))
    model = with_lora(start.model, 8) if as_adapter else start.model
    settings = {"max_steps": 120, "learning_rate": 0.01, "per_device_train_batch_size": 12}
    trainer = trainer_of(model, start.tokenizer, list(planted(seen)), tmp_path, **settings)
    trainer.train()
    trainer.save_model()
    assert (tmp_path / "adapter_config.json").exists() == as_adapter

    rows = list(planted([unseen]))
    verdicts = nkt_hf.Verifier.from_pretrained(tmp_path).predict([row["claim"] for row in rows], [EVIDENCE] * len(rows))
    assert [[[span.start, span.end] for span in one.spans] for one in verdicts] == [row["spans"] for row in rows]


def test_spans_do_not_change_the_scores_of_the_training_rows(tmp_path):
    trainer = trainer_of(*families.make("deberta"), ROWS, tmp_path)
    tokenized, raw = trainer.predict(trainer.train_dataset), trainer.predict(ROWS)
    assert tokenized.predictions == pytest.approx(raw.predictions, abs=1e-4)
    assert trainer.evaluate(trainer.train_dataset)["eval_loss"] == pytest.approx(raw.metrics["test_loss"], rel=1e-4)


@pytest.mark.parametrize(
    "cell",
    ["[[0, 99]]", "[[4, 4]]", "[[-1, 4]]", "[[0.5, 4]]", "[0, 4]", "[[0, 4, 5]]", '["it"]', '[{"from": 0}]', "[[0, 4"],
)
def test_bad_spans_are_refused_with_their_row(cell):
    rows = Dataset.from_dict({"claim": ["it is long"] * 2, "spans": ["[[0, 2]]", cell]})
    with pytest.raises(RowError, match=r"Row 1: its spans must be \[start, end\] offsets.*rename it"):
        schema.spans(rows)


def test_what_cannot_be_trained_is_refused(tmp_path):
    model, tokenizer = families.make("deberta")
    with pytest.raises(RowError, match=r"Row 1: it is labelled supports, and has spans.*rename it"):
        trainer_of(model, tokenizer, [ROWS[0], ROWS[1] | {"spans": [[0, 2]]}], tmp_path)
    bad = nkt_hf.read_pairs(sheet().assign(spans=["[[15, 21]]", "[[0, 99]]", ""]))
    with pytest.raises(RowError, match=r"Row 1 .*its spans must be"):
        trainer_of(model, tokenizer, bad, tmp_path)
    with pytest.raises(DataError, match=r"mine: Row 1.*its spans must be"):
        nkt_hf.build_cv_corpus({"mine": bad})
    tokenizer.padding_side = "left"
    with pytest.raises(OptionError, match="padded on the right"):
        trainer_of(model, tokenizer, ROWS, tmp_path).train()


@pytest.mark.parametrize(
    ("family", "cells", "settings"),
    [
        ("t5", [[[0, 3]], None], {}),
        ("deberta", [[[0, 3]], None], {"packing": False}),
        ("deberta", ["two years", ""], {}),
        ("deberta", [2, 5], {}),
        ("deberta", [[], None], {}),
    ],
)
def test_a_column_that_cannot_be_used_is_ignored_with_a_warning(family, cells, settings, tmp_path, caplog):
    rows = [row | {"spans": cell} for row, cell in zip(ROWS, cells, strict=False)]
    trainer = trainer_of(*families.make(family), rows, tmp_path, max_steps=1, **settings)
    assert trainer.train().training_loss > 0
    assert "spans are not trained on" in caplog.text
    assert not trainer.record.marks_spans


def sheet():
    claims = ["  the river is purple ", "it is\r\nlong and\r\nold\n", "it is long"]
    spans = [json.dumps([[15, 21]]), json.dumps([{"start": 17, "end": 21}]), ""]
    labels = ["refutes", "refutes", "supports"]
    return pd.DataFrame({"claim": claims, "evidence": EVIDENCE, "label": labels, "spans": spans})


def test_spans_follow_a_stripped_claim_into_a_mixed_corpus_and_its_targets(starter, tmp_path):
    sheet().to_json(tmp_path / "mine.jsonl", orient="records", lines=True)
    rows = nkt_hf.read_pairs(tmp_path / "mine.jsonl")
    assert rows.features["spans"] == schema.SPAN_FEATURES["spans"]
    assert marked(rows) == [["purple"], ["old"], []]
    corpus = nkt_hf.build_cv_corpus({"mine": nkt_hf.neutralize(rows), "other": starter["validation"]})
    mixed = nkt_hf.mix(corpus, {"mine": 3, "other": 2}, size=5)
    assert marked(mixed) == [["purple"], ["old"], [], [], []]

    model, tokenizer = families.make("bert")
    first = trainer_of(model, tokenizer, mixed, tmp_path).train_dataset[0][SPAN_LABELS]
    before, wrong = (len(tokenizer.tokenize(text)) for text in ("the river is", "purple"))
    assert first == [0] * before + [1] * wrong + [IGNORED]


def test_an_unrelated_column_is_read_as_it_is_and_is_not_joined():
    rows = nkt_hf.read_pairs(sheet().assign(spans=["2 years", "", "5"]))
    assert rows[:]["spans"] == ["2 years", "", "5"]
    assert "spans" not in nkt_hf.build_cv_corpus({"mine": rows}).column_names
    assert schema.content_digest(rows) == schema.content_digest(rows.remove_columns("spans"))


def test_a_job_trains_a_sheets_spans_and_resumes_only_with_the_same_ones(nkt, berts, tmp_path):
    def train(table, *flags):
        table.to_excel(tmp_path / "mine.xlsx", index=False)
        options = "--model", berts.nli, "--max_steps", 2, "--save_strategy", "steps", "--save_steps", 1
        return nkt("train", tmp_path / "mine.xlsx", "starter:validation", *options, "--out", tmp_path / "out", *flags)

    table = sheet().drop(index=1)
    assert train(table)[0] == 0
    assert nkt_hf.Verifier.from_pretrained(tmp_path / "out").record.marks_spans
    resume = "--resume_from_checkpoint", tmp_path / "out/checkpoint-2"
    assert train(table, *resume)[0] == 0
    status, _, error = train(table.assign(spans=["[[6, 11]]", ""]), *resume)
    assert status == 1 and "data" in error
