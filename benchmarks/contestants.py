"""The ways to train and to score that `benchmarks.speed` compares. Each sets itself up and returns one round's work."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import (
    AutoConfig,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    DataCollatorWithPadding,
    PreTrainedModel,
    PreTrainedTokenizerBase,
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

import nkt_hf
from nkt_hf.labels import CLAIM_VERIFICATION
from nkt_hf.models.classifier.classes import class_names
from nkt_hf.models.precision import default_device
from nkt_hf.models.record import ModelRecord

DEVICE = default_device().type
ON_GPU = DEVICE != "cpu"
RECORD = ModelRecord()
WORDS = list(RECORD.label_words.values())

# A round returns its seconds and, if it scores, each row's label.
Round = Callable[[], tuple[float, list[int]]]


@dataclass(frozen=True)
class Setup:
    """A model and its rows. With a `batch_size` of 1, each row is a call of its own."""

    folder: Path
    rows: Dataset
    batch_size: int
    compiled: bool
    cuda_graphs: bool = False

    @cached_property
    def is_t5(self) -> bool:
        return bool(AutoConfig.from_pretrained(self.folder).is_encoder_decoder)

    @cached_property
    def tokenizer(self) -> PreTrainedTokenizerBase:
        return AutoTokenizer.from_pretrained(self.folder)

    @cached_property
    def label_columns(self) -> list[int]:
        """Return where the model's logits hold supports, refutes and not enough info."""
        if self.is_t5:
            return [ids[0] for ids in self.tokenizer(WORDS)["input_ids"]]
        config = AutoConfig.from_pretrained(self.folder)
        columns = {name: column for column, name in config.id2label.items()}
        names = class_names(config, CLAIM_VERIFICATION, {}) or {}
        return [columns[names[label]] for label in RECORD.labels]

    @property
    def sorted_batch(self) -> int:
        """A CPU run has few rows, so even sorted ones differ within a batch. Smaller batches keep their padding low."""
        return self.batch_size if ON_GPU else max(1, self.batch_size // 4)

    def stock_model(self, dtype: torch.dtype = torch.float32) -> PreTrainedModel:
        auto_class = AutoModelForSeq2SeqLM if self.is_t5 else AutoModelForSequenceClassification
        return auto_class.from_pretrained(self.folder, dtype=dtype)

    def prompts(self) -> list[list[int]]:
        rows = self.rows[:]
        if self.is_t5:
            texts = [list(map(RECORD.prompt, rows["claim"], rows["evidence"], rows["num_labels"]))]
        else:
            texts = [rows["evidence"], rows["claim"]]
        return self.tokenizer(*texts, truncation="only_first", max_length=RECORD.max_length)["input_ids"]

    def labels(self, logits: Any) -> list[int]:
        """Return each row's best label of its own label system."""
        return [int(np.argmax(row[:size])) for row, size in zip(logits, self.rows[:]["num_labels"], strict=True)]


def now() -> float:
    if ON_GPU:
        torch.accelerator.synchronize()
    return time.perf_counter()


class _Clock(TrainerCallback):
    def on_epoch_begin(self, *args: Any, **kwargs: Any) -> None:
        self.start = now()

    def on_epoch_end(self, *args: Any, **kwargs: Any) -> None:
        self.seconds = now() - self.start


def _epochs(trainer: Trainer) -> Round:
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(clock := _Clock())

    def epoch() -> tuple[float, list[int]]:
        trainer.train()
        return clock.seconds, []

    return epoch


def _arguments(setup: Setup) -> dict[str, Any]:
    quiet = {"save_strategy": "no", "logging_strategy": "no", "disable_tqdm": True, "dataloader_pin_memory": ON_GPU}
    return {
        "output_dir": str(setup.folder / "out"),
        "num_train_epochs": 1,
        "per_device_train_batch_size": setup.batch_size,
        **quiet,
    }


def train_ours(setup: Setup, **settings: Any) -> Round:
    options = {
        "bf16": ON_GPU,
        "use_cpu": not ON_GPU,
        "compile_packs": setup.compiled,
        "cuda_graphs": setup.cuda_graphs,
        "accelerator_config": {"non_blocking": ON_GPU},
    }
    args = nkt_hf.WeightedTrainingArguments(**_arguments(setup), **(options | settings))
    trainer = nkt_hf.WeightedSeq2SeqTrainer if setup.is_t5 else nkt_hf.WeightedClassifierTrainer
    return _epochs(trainer(setup.folder, args, train_dataset=setup.rows))


def train_stock(setup: Setup, tuned: bool) -> Round:
    """The stock trainer, on one-token targets or classes. Tuned, it groups rows by length and uses bf16 on a GPU."""
    targets = [setup.label_columns[label] for label in setup.rows["label"]]
    labels = [[target] for target in targets] if setup.is_t5 else targets
    rows = Dataset.from_dict({"input_ids": setup.prompts(), "labels": labels})
    args = TrainingArguments(**_arguments(setup), bf16=tuned and ON_GPU, logging_nan_inf_filter=not tuned)
    if tuned:
        # `group_by_length` sorts only within a quarter of a dataset this small. A full sort is its best case.
        rows = rows.select(np.argsort([-len(ids) for ids in rows["input_ids"]]))
        args.train_sampling_strategy = "sequential"
        args.per_device_train_batch_size = setup.sorted_batch
        args.gradient_accumulation_steps = setup.batch_size // setup.sorted_batch
    collator = DataCollatorForSeq2Seq if setup.is_t5 else DataCollatorWithPadding
    return _epochs(Trainer(setup.stock_model(), args, collator(setup.tokenizer), rows))


def timed(score: Callable[[], list[int]]) -> Round:
    def run() -> tuple[float, list[int]]:
        start, labels = now(), score()
        return now() - start, labels

    return run


def in_batches(setup: Setup, logits_of: Callable[[Any], Any], by_length: bool) -> Round:
    """Score padded batches of torch tensors, as they come or sorted. `logits_of` gives a logit for each label."""

    @torch.inference_mode()
    def score() -> list[int]:
        prompts = setup.prompts()
        order = np.argsort([len(ids) for ids in prompts]) if by_length else np.arange(len(prompts))
        parts, size = [], setup.sorted_batch if by_length else setup.batch_size
        for first in range(0, len(order), size):
            chosen = [prompts[row] for row in order[first : first + size]]
            parts.append(torch.as_tensor(logits_of(setup.tokenizer.pad({"input_ids": chosen}, return_tensors="pt"))))
        return setup.labels(torch.cat(parts).float().cpu().numpy()[np.argsort(order)])

    return timed(score)


def score_ours(setup: Setup, precision: str | None) -> Round:
    verifier, rows = nkt_hf.Verifier.from_pretrained(setup.folder, precision=precision), setup.rows[:]
    verifier.record = replace(verifier.record, offsets={})  # The rivals' labels come from the raw logits too.
    if setup.compiled and precision is None:
        verifier.scorer.forward.compile_packs(setup.cuda_graphs)
    columns = rows["claim"], rows["evidence"], rows["num_labels"]
    calls = list(zip(*columns, strict=True)) if setup.batch_size == 1 else [columns]
    return timed(lambda: [RECORD.labels.index(one.label) for call in calls for one in verifier.predict(*call)])


def score_stock(setup: Setup, tuned: bool) -> Round:
    """One pass of the stock model. Tuned, it sorts rows by length and uses bf16 on a GPU."""
    model = setup.stock_model(torch.bfloat16 if tuned and ON_GPU else torch.float32).to(DEVICE)

    def logits_of(batch: Any) -> torch.Tensor:
        batch = batch.to(DEVICE)
        if not setup.is_t5:
            return model(**batch).logits[:, setup.label_columns]
        start = torch.zeros_like(batch["input_ids"][:, :1])
        return model(**batch, decoder_input_ids=start, use_cache=False).logits[:, 0, setup.label_columns]

    return in_batches(setup, logits_of, by_length=tuned)


def score_by_generating(setup: Setup) -> Round:
    """The stock `generate`, for one token, on batches as they come."""
    model = setup.stock_model().to(DEVICE)

    def logits_of(batch: Any) -> torch.Tensor:
        output = model.generate(**batch.to(DEVICE), max_new_tokens=1, output_logits=True, return_dict_in_generate=True)
        return output.logits[0][:, setup.label_columns]

    return in_batches(setup, logits_of, by_length=False)
