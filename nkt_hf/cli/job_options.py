"""Read a training job from flags and a YAML recipe."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import torch
import yaml
from transformers import HfArgumentParser

from nkt_hf.cli.data_options import add_table_options, table_options
from nkt_hf.data.files.records import as_text
from nkt_hf.data.specs import in_catalog
from nkt_hf.errors import OptionError
from nkt_hf.job.settings import Job, JobSettings
from nkt_hf.labels import CLAIM_VERIFICATION
from nkt_hf.models import defaults
from nkt_hf.models.forward import has_bf16
from nkt_hf.training.arguments import WeightedTrainingArguments

_TRAINING_DEFAULTS = {
    "output_dir": "runs/nkt",
    "learning_rate": None,
    "num_train_epochs": 1,
    "per_device_train_batch_size": 32,
    "warmup_steps": 0.05,
    "logging_steps": 0.1,
    "save_total_limit": 2,
    "ddp_timeout": 4 * 3600,  # The other processes wait while the main one downloads and builds the corpus.
    "ddp_find_unused_parameters": False,
}

# A table of one's own is small, and has no test set beside it. It starts from the model that it has to beat.
_OWN_TABLE_DEFAULTS = {
    "model": defaults.VERIFIER,
    "validation_share": 0.15,
    "test_share": 0.2,
    "num_train_epochs": 5,
    "per_device_train_batch_size": 8,
}


def parse_job(argv: Sequence[str], recipe: Path | None = None, prog: str | None = None) -> Job:
    """Read a job. Flags win over `--recipe`, which takes the place of the default `recipe`."""
    first = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    first.add_argument("--recipe", type=Path, default=recipe, help="A YAML file with any of these settings.")
    parser = HfArgumentParser(
        [JobSettings, WeightedTrainingArguments],
        prog=prog,
        parents=[first],
        allow_abbrev=False,
        usage="%(prog)s [DATA ...] [--recipe FILE] [--model MODEL] [--out DIR] [--eval_data DATA ...] [options]",
        description="Neutralize rows, train a model and score it. Takes Transformers' training arguments too.",
    )
    parser.add_argument("data", nargs="*", help="The same as --train_data.")
    parser.add_argument("--out", dest="output_dir", help="The same as --output_dir.")
    parser.add_argument(
        "--no_label_adaptation",
        "--no-label-adaptation",
        dest="label_adaptation",
        action="store_false",
        default=None,
        help="The same as --label_adaptation false.",
    )
    add_table_options(parser)
    on_gpu = torch.cuda.is_available()
    parser.set_defaults(**_TRAINING_DEFAULTS, bf16=None, dataloader_pin_memory=on_gpu)
    path = first.parse_known_args(argv)[0].recipe
    flags = parser.parse_args(argv)
    named = flags.data or flags.train_data
    if not path and flags.task == CLAIM_VERIFICATION and not any(map(in_catalog, named)):
        parser.set_defaults(**_OWN_TABLE_DEFAULTS | ({"test_share": 0.0} if flags.eval_data else {}))
        flags = parser.parse_args(argv)
    values = parser.parse_args(argv, parser.parse_args(_recipe_flags(path, vars(flags)))) if path else flags

    values.train_data = flags.data or values.train_data
    if not values.train_data:
        raise OptionError("Name the rows to train on, as in `rows.csv` or `--train_data scifact_sent`.")
    if not (values.eval_data or values.validation_share) and (
        values.eval_strategy != "no" or values.do_eval or values.eval_on_start
    ):
        raise OptionError("Evaluation during training needs --eval_data.")
    if picks_learning_rate := values.learning_rate is None:
        values.learning_rate = WeightedTrainingArguments.learning_rate
    if not torch.accelerator.is_available():
        values.use_cpu = True  # Without it, several CPU processes would each train alone.
    if values.bf16 is None:
        launched = os.environ.get("ACCELERATE_MIXED_PRECISION", "no") != "no"
        values.bf16 = on_gpu and not (values.use_cpu or values.fp16 or launched) and has_bf16(torch.device("cuda"))
    if on_gpu and not values.use_cpu and values.accelerator_config is None:
        values.accelerator_config = {"non_blocking": True}
    try:
        training = _build(WeightedTrainingArguments, values)
    except ValueError as error:
        raise OptionError(str(error)) from error
    settings = _build(JobSettings, values)
    return Job(settings, training, table_options(values), values.data_dir, values.json, picks_learning_rate)


def _build(kind: Any, values: argparse.Namespace) -> Any:
    return kind(**{setting.name: getattr(values, setting.name) for setting in fields(kind) if setting.init})


def _recipe_flags(path: Path, known: dict[str, Any]) -> list[str]:
    """Return a recipe as flags, so that its values are converted and checked as theirs are."""
    try:
        recipe = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise OptionError(f"Cannot read the recipe {path}: {error}") from error
    if not isinstance(recipe, dict):
        raise OptionError(f"{path} must hold settings, one to a line, as in `learning_rate: 3e-4`.")
    flags = []
    for name, value in recipe.items():
        if name not in known or name in ("recipe", "data"):
            raise OptionError(f"{path}: there is no setting named {name!r}. --help lists them.")
        if isinstance(value, list) and name not in ("column", "label"):
            flags += [f"--{name}", *map(str, value)] if value else []
        elif value is not None:
            # YAML reads a bare `no` as false, where a strategy means the word.
            value = "no" if value is False and name.endswith("_strategy") else value
            flags += [f"--{name}={as_text(item)}" for item in (value if isinstance(value, list) else [value])]
    return flags
