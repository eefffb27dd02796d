"""Eq. 7 computed directly, and the gradient that the trainer takes. As a script, it compares the two."""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from support import families
from support.tiny import gradients, make_t5, make_tokenizer, relative_error, with_lora
from transformers import Seq2SeqTrainingArguments, TrainerCallback

import nkt_hf
from nkt_hf.models.record import ModelRecord


def weighted(rows, count):
    rows = rows.select(range(count))
    return rows.add_column("alpha", np.random.default_rng(0).uniform(-0.9, 1, count))


def tokenized(rows, tokenizer, long_targets=False):
    """The rows as a user would tokenize them, with their other columns left in."""
    record = ModelRecord()
    words = list(record.label_words.values())

    def encode(row):
        inputs = tokenizer(record.prompt(row["claim"], row["evidence"], row["num_labels"]))
        target = row["claim"] if long_targets else words[row["label"]]
        return {**inputs, "labels": tokenizer.encode(target, add_special_tokens=long_targets)}

    return rows.map(encode, keep_in_memory=True)


def direct_loss(model, rows):
    """One row at a time through the stock model, whose loss is the row's mean token loss."""
    losses = [
        (1 + row["alpha"])
        * model(input_ids=torch.tensor([row["input_ids"]]), labels=torch.tensor([row["labels"]])).loss
        for row in rows
    ]
    return sum(losses) / len(rows)


def direct_gradient(model, rows):
    model.zero_grad()
    direct_loss(model, rows).backward()
    found = gradients(model)
    model.zero_grad()
    return found


def trainer_gradient(model, rows, tokenizer, folder, collator=None, kind=Seq2SeqTrainingArguments, **settings):
    """Return the gradient of the first optimizer step, which leaves the weights as they are."""
    seen = []

    class Watch(TrainerCallback):
        def on_pre_optimizer_step(self, args, state, control, model, **kwargs):
            seen.append(gradients(model))

    fixed = {"max_steps": 1, "max_grad_norm": 0, "learning_rate": 0, "use_cpu": True, "save_strategy": "no"}
    args = kind(str(folder), **fixed, **settings)
    nkt_hf.trainer_for(model)(model, args, collator, rows, processing_class=tokenizer, callbacks=[Watch()]).train()
    return seen[0]


def main(folder):
    starter = nkt_hf.load("starter", "train")
    tokenizer = make_tokenizer(starter)
    report = {}
    cases = {
        "even": (16, False, False),
        "uneven": (13, False, False),
        "lora": (16, True, False),
        "long": (16, False, True),
    }
    for name, (count, lora, long_targets) in cases.items():
        rows = weighted(starter, count)
        tokens = tokenized(rows, tokenizer, long_targets)
        model = with_lora(make_t5(tokenizer)) if lora else make_t5(tokenizer)
        expected = direct_gradient(model, tokens)
        sizes = {
            "per_device_train_batch_size": 4,
            "gradient_accumulation_steps": 2,
            "ddp_find_unused_parameters": False,
        }
        found = trainer_gradient(model, tokens if long_targets else rows, tokenizer, folder, **sizes)
        report[name] = relative_error(found, expected)

    rows, report["families"] = weighted(starter, 13), {}
    for family in families.FAMILIES:
        for lora in (False, True):
            model, own_tokenizer = families.make(family)
            model = families.with_trained_lora(model) if lora else model
            expected = families.eq7_gradient(family, model, own_tokenizer, rows)
            found = trainer_gradient(model, rows, own_tokenizer, folder, **sizes)
            report["families"][f"{family}, lora={lora}"] = relative_error(found, expected)

    model = make_t5(tokenizer)
    args = Seq2SeqTrainingArguments(str(folder), use_cpu=True, per_device_eval_batch_size=4)
    output = nkt_hf.WeightedSeq2SeqTrainer(model, args, processing_class=tokenizer).predict(rows)
    report["labels"] = output.label_ids.tolist()
    report["loss"] = [output.metrics["test_loss"], direct_loss(model, tokenized(rows, tokenizer)).item()]
    for shared in (True, False):
        verdicts = nkt_hf.Verifier(model, tokenizer, distributed=shared).predict(rows["claim"], rows["evidence"])
        report[f"shared={shared}"] = [verdict.probabilities["supports"] for verdict in verdicts]
    report["processes"] = args.world_size
    (folder / f"{args.process_index}.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
