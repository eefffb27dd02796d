"""Train a model in memory, with no checkpoints or evaluation. Transfer studies and claim generation use this."""

from collections.abc import Mapping
from tempfile import TemporaryDirectory
from typing import Any

from datasets import Dataset
from transformers import set_seed

from nkt_hf.errors import OptionError
from nkt_hf.models.adapters import Model, is_adapter
from nkt_hf.models.checkpoint import Checkpoint, load_checkpoint
from nkt_hf.models.registry import backbone_of
from nkt_hf.training.arguments import WeightedTrainingArguments, device_settings
from nkt_hf.training.logs import log_as_a_command
from nkt_hf.training.trainers import trainer_for

_DEFAULTS = {"num_train_epochs": 3, "per_device_train_batch_size": 16, "warmup_steps": 0.1, "logging_strategy": "no"}


def default_learning_rate(model: Model, rows: int) -> float:
    return backbone_of(model).learning_rate(rows, is_adapter(model))


def fit(start: str, task: str, rows: Dataset, settings: Mapping[str, Any], seed: int) -> Checkpoint:
    """Seed, load and train a model. `settings` are fields of `WeightedTrainingArguments`, and any `trainer` class."""
    set_seed(seed)
    loaded = load_checkpoint(start, trainable=True, task=task)
    learning_rate = default_learning_rate(loaded.model, len(rows))
    return fit_loaded(loaded, rows, {"learning_rate": learning_rate, **settings}, seed)


def fit_loaded(loaded: Checkpoint, rows: Dataset, settings: Mapping[str, Any], seed: int) -> Checkpoint:
    on_this_device = device_settings(settings.get("use_cpu", False), settings.get("fp16", False))
    arguments: dict[str, Any] = {**_DEFAULTS, **on_this_device, **settings, "seed": seed, "save_strategy": "no"}
    trainer_class = arguments.pop("trainer", None) or trainer_for(loaded.model)
    with TemporaryDirectory() as scratch:
        try:
            args = WeightedTrainingArguments(scratch, **arguments)
        except (ValueError, TypeError) as error:
            raise OptionError(f"The training settings cannot work: {error}") from error
        if args.world_size > 1:
            raise OptionError("A study's workers are separate commands. Start each without `accelerate launch`.")
        trainer = trainer_class(
            loaded.model, args, train_dataset=rows, processing_class=loaded.tokenizer, record=loaded.record
        )
        log_as_a_command(trainer, with_scores=args.logging_strategy != "no")
        trainer.train()
    model = trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
    return Checkpoint(model.eval(), loaded.tokenizer, trainer.record or loaded.record)
