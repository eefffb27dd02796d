"""One short training run of a study: no checkpoints, no evaluation, and so no choice made on any split."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from tempfile import TemporaryDirectory
from typing import Any

import torch
from datasets import Dataset
from transformers import PrinterCallback, set_seed

from nkt_hf.errors import OptionError
from nkt_hf.models.checkpoint import Checkpoint, load_checkpoint
from nkt_hf.models.forward import has_bf16
from nkt_hf.models.record import ModelRecord
from nkt_hf.training.arguments import WeightedTrainingArguments
from nkt_hf.training.classifier import trainer_class

_DEFAULTS = {"num_train_epochs": 3, "per_device_train_batch_size": 16, "warmup_steps": 0.1, "logging_strategy": "no"}


def fit(start: str, task: str, rows: Dataset, settings: Mapping[str, Any], seed: int) -> Checkpoint:
    """Train a model on rows, with `WeightedTrainingArguments` by name. The result depends on nothing run before it."""
    set_seed(seed)
    loaded = load_checkpoint(start, trainable=True, task=task)
    return train(loaded, rows, {"learning_rate": default_learning_rate(loaded.record, len(rows)), **settings}, seed)


def train(loaded: Checkpoint, rows: Dataset, settings: Mapping[str, Any], seed: int) -> Checkpoint:
    on_gpu = torch.cuda.is_available()
    device = {"dataloader_pin_memory": on_gpu, "bf16": on_gpu and has_bf16(torch.device("cuda"))}
    with TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        given: dict[str, Any] = _DEFAULTS | device | {"use_cpu": not torch.accelerator.is_available(), **settings}
        given |= {"seed": seed, "save_strategy": "no"}
        try:
            args = WeightedTrainingArguments(scratch, **given)
        except (ValueError, TypeError) as error:
            raise OptionError(f"The training settings cannot work: {error}") from error
        if args.world_size > 1:
            raise OptionError("A study's workers are separate commands. Start each without `accelerate launch`.")
        trainer = trainer_class(loaded.model)(
            loaded.model, args, None, rows, None, loaded.tokenizer, record=loaded.record
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    model = trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
    return Checkpoint(model.eval(), loaded.tokenizer, trainer.record or loaded.record)


def default_learning_rate(record: ModelRecord, rows: int) -> float:
    if record.is_classifier:
        return 2e-5
    return 3e-4 if rows >= 2000 else 1e-4
