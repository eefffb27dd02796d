"""The ways to train and to score that `benchmarks.speed` compares. Each sets itself up and returns one round's work."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    PrinterCallback,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    TrainerCallback,
)

import nkt_hf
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
    folder: Path
    rows: Dataset
    batch_size: int
    compiled: bool
    cuda_graphs: bool = False

    def sorted_batch(self, parts: int) -> int:
        """A CPU run has few rows, so even sorted ones differ within a batch. Smaller batches keep their padding low."""
        return self.batch_size if ON_GPU else max(1, self.batch_size // parts)


def now() -> float:
    if ON_GPU:
        torch.accelerator.synchronize()
    return time.perf_counter()


def tokenize(tokenizer: Any, rows: Dataset) -> list[list[int]]:
    texts = [
        RECORD.prompt(*row)
        for row in zip(*(rows[:][name] for name in ("claim", "evidence", "num_labels")), strict=True)
    ]
    return tokenizer(texts, truncation=True, max_length=RECORD.max_length)["input_ids"]


class _Clock(TrainerCallback):
    def on_epoch_begin(self, *args: Any, **kwargs: Any) -> None:
        self.start = now()

    def on_epoch_end(self, *args: Any, **kwargs: Any) -> None:
        self.seconds = now() - self.start


def _epochs(trainer: Seq2SeqTrainer) -> Round:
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


def train_ours(setup: Setup) -> Round:
    options = {
        "bf16": ON_GPU,
        "compile_packs": setup.compiled,
        "cuda_graphs": setup.cuda_graphs,
        "accelerator_config": {"non_blocking": ON_GPU},
    }
    args = nkt_hf.WeightedTrainingArguments(**_arguments(setup), **options)
    return _epochs(nkt_hf.WeightedSeq2SeqTrainer(setup.folder, args, train_dataset=setup.rows))


def train_stock(setup: Setup, tuned: bool) -> Round:
    """The stock trainer, on one-token targets. Tuned, it groups rows by length and uses bf16 on a GPU."""
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(setup.folder), AutoTokenizer.from_pretrained(setup.folder)
    labels = tokenizer([WORDS[label] for label in setup.rows["label"]], add_special_tokens=False)["input_ids"]
    rows = Dataset.from_dict({"input_ids": tokenize(tokenizer, setup.rows), "labels": labels})
    args = Seq2SeqTrainingArguments(**_arguments(setup), bf16=tuned and ON_GPU, logging_nan_inf_filter=not tuned)
    if tuned:
        # `group_by_length` sorts only within a quarter of a dataset this small. A full sort is its best case.
        rows = rows.select(np.argsort([-len(ids) for ids in rows["input_ids"]]))
        args.train_sampling_strategy = "sequential"
        args.per_device_train_batch_size = setup.sorted_batch(4)
        args.gradient_accumulation_steps = setup.batch_size // setup.sorted_batch(4)
    return _epochs(Seq2SeqTrainer(model, args, DataCollatorForSeq2Seq(tokenizer), rows))


def _timed(score: Callable[[], list[int]]) -> Round:
    def run() -> tuple[float, list[int]]:
        start, labels = now(), score()
        return now() - start, labels

    return run


def _best(scores: Any, rows: Dataset) -> list[int]:
    return [int(np.argmax(row[:size])) for row, size in zip(scores, rows[:]["num_labels"], strict=True)]


def score_ours(setup: Setup, precision: str | None) -> Round:
    verifier, rows = nkt_hf.Verifier.from_pretrained(setup.folder, precision=precision), setup.rows[:]
    if setup.compiled and precision is None:
        verifier.scorer.forward.compile_packs(setup.cuda_graphs)
    names = list(RECORD.label_words)
    return _timed(
        lambda: [names.index(v.label) for v in verifier.predict(rows["claim"], rows["evidence"], rows["num_labels"])]
    )


def score_stock(setup: Setup, tuned: bool) -> Round:
    """One decoder step of the stock model. Tuned, it sorts rows by length and uses bf16 on a GPU."""
    dtype = torch.bfloat16 if tuned and ON_GPU else torch.float32
    model = AutoModelForSeq2SeqLM.from_pretrained(setup.folder, dtype=dtype).to(DEVICE)
    tokenizer = AutoTokenizer.from_pretrained(setup.folder)
    words = [ids[0] for ids in tokenizer(WORDS)["input_ids"]]

    @torch.inference_mode()
    def score() -> list[int]:
        prompts = tokenize(tokenizer, setup.rows)
        order = np.argsort([len(ids) for ids in prompts]) if tuned else np.arange(len(prompts))
        parts, size = [], setup.sorted_batch(2) if tuned else setup.batch_size
        for first in range(0, len(order), size):
            chosen = [prompts[row] for row in order[first : first + size]]
            batch = tokenizer.pad({"input_ids": chosen}, return_tensors="pt").to(DEVICE)
            start = torch.zeros_like(batch["input_ids"][:, :1])
            parts.append(model(**batch, decoder_input_ids=start, use_cache=False).logits[:, 0, words])
        return _best(torch.cat(parts).float().cpu().numpy()[np.argsort(order)], setup.rows)

    return _timed(score)


def score_ctranslate2(setup: Setup, compute_type: str) -> Round:
    """One greedy step. CTranslate2 sorts the rows by length itself."""
    import ctranslate2

    converted = setup.folder / f"ctranslate2-{compute_type}"
    translator = ctranslate2.Translator(
        str(converted), DEVICE, compute_type=compute_type, intra_threads=torch.get_num_threads()
    )
    tokenizer = AutoTokenizer.from_pretrained(setup.folder)
    words = [tokenizer.tokenize(word)[0] for word in WORDS]
    ids = tokenizer.convert_tokens_to_ids(words)

    def score() -> list[int]:
        prompts = [tokenizer.convert_ids_to_tokens(row) for row in tokenize(tokenizer, setup.rows)]
        results = translator.translate_batch(
            prompts, max_batch_size=setup.sorted_batch(2), beam_size=1, max_decoding_length=1, return_logits_vocab=True
        )
        on_host = (
            result.logits[0][0].to_device(ctranslate2.Device.cpu).to(ctranslate2.DataType.float32) for result in results
        )
        return _best([np.array(logits).ravel()[ids] for logits in on_host], setup.rows)

    return _timed(score)


def convert_for_ctranslate2(folder: Path, compute_type: str) -> None:
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(str(folder)).convert(str(folder / f"ctranslate2-{compute_type}"), quantization=compute_type)
