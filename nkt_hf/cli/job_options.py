"""Read a training job from flags and a YAML recipe."""

import argparse
from collections.abc import Container, Sequence
from dataclasses import fields
from os import PathLike
from typing import Any

from transformers import HfArgumentParser

from nkt_hf.cli.data_options import add_table_options, table_options
from nkt_hf.data.files.records import as_text
from nkt_hf.data.specs import in_catalog
from nkt_hf.errors import OptionError
from nkt_hf.job.recipes import read_recipe, recipe_names
from nkt_hf.job.remedies import REMEDIES
from nkt_hf.job.settings import Job, JobSettings
from nkt_hf.labels import CLAIM_VERIFICATION
from nkt_hf.models import defaults
from nkt_hf.training.arguments import WeightedTrainingArguments, device_settings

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
    "log_level_replica": "passive",
}

# A user's own table is small and has no test set, so start from a trained verifier and hold rows out.
_OWN_TABLE_DEFAULTS = {
    "model": defaults.VERIFIER,
    "validation_share": 0.15,
    "test_share": 0.2,
    "num_train_epochs": 5,
    "per_device_train_batch_size": 8,
}


def parse_job(argv: Sequence[str], recipe: str | PathLike[str] | None = None, prog: str | None = None) -> Job:
    """Read a job from the flags of `nkt train`. Flags override the recipe.

    A recipe is a YAML file, or the name of one of `examples/recipes`. `--recipe` overrides `recipe`.

    Example:
        >>> job = nkt_hf.parse_job(["--recipe", "cv", "--seed", "1"])
        >>> job.settings.train_data, job.training.seed
        (['cv'], 1)
    """
    parser = _parser(recipe, prog)
    flags = parser.parse_args(argv)
    named_data = flags.data or flags.train_data
    on_own_table = not flags.recipe and flags.task == CLAIM_VERIFICATION and not any(map(in_catalog, named_data))
    if on_own_table:
        parser.set_defaults(**_own_table_defaults(flags))
    from_recipe = parser.parse_args(_recipe_flags(flags.recipe, known=vars(flags))) if flags.recipe else None
    values = parser.parse_args(argv, namespace=from_recipe)

    values.train_data = flags.data or values.train_data
    if not values.train_data:
        raise OptionError("Name the rows to train on, as in `rows.csv` or `--train_data scifact_sent`.")
    if values.inference_handler and not values.push_to_hub:
        raise OptionError("--inference_handler needs --push_to_hub.")
    evaluates = values.eval_strategy != "no" or values.do_eval or values.eval_on_start
    if evaluates and not (values.eval_data or values.validation_share or values.validation_data):
        raise OptionError("Evaluation during training needs --eval_data.")
    picks_learning_rate = values.learning_rate is None
    if picks_learning_rate:
        values.learning_rate = WeightedTrainingArguments.learning_rate
    _fill_in_for_the_device(values)
    try:
        training = _build(WeightedTrainingArguments, values)
    except ValueError as error:
        raise OptionError(str(error)) from error
    return Job(
        _build(JobSettings, values),
        training,
        table_options(values),
        values.data_dir,
        values.json,
        picks_learning_rate,
        uses_default_data=flags.recipe == recipe and not named_data,
        on_own_table=on_own_table,
        default_remedies=_remedies_left_unset(parser, argv) if on_own_table else (),
    )


def _own_table_defaults(flags: argparse.Namespace) -> dict[str, Any]:
    settings = dict(_OWN_TABLE_DEFAULTS)
    if flags.eval_data:
        del settings["test_share"]
    if flags.validation_data:
        del settings["validation_share"]
    return settings


def _remedies_left_unset(parser: HfArgumentParser, argv: Sequence[str]) -> tuple[str, ...]:
    given = parser.parse_args(argv, argparse.Namespace(**dict.fromkeys(REMEDIES)))
    has_chosen_teacher = given.teacher is not None or given.teacher_weight == 0
    return tuple(name for name in (["two_way_share"] if has_chosen_teacher else REMEDIES) if vars(given)[name] is None)


def _parser(recipe: str | PathLike[str] | None, prog: str | None) -> HfArgumentParser:
    first = argparse.ArgumentParser(add_help=False)
    names = ", ".join(recipe_names("recipes"))
    first.add_argument("--recipe", default=recipe, help=f"A YAML file with any of these settings, or one of {names}.")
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
        dest="label_adaptation",
        action="store_false",
        default=None,
        help="The same as --label_adaptation false.",
    )
    add_table_options(parser)
    parser.set_defaults(**_TRAINING_DEFAULTS, bf16=None, dataloader_pin_memory=None)
    return parser


def _fill_in_for_the_device(values: argparse.Namespace) -> None:
    on_this_device = device_settings(values.use_cpu, values.fp16)
    values.use_cpu = on_this_device["use_cpu"]
    for name in ("bf16", "dataloader_pin_memory"):
        if getattr(values, name) is None:
            setattr(values, name, on_this_device[name])
    if values.dataloader_pin_memory and values.accelerator_config is None:
        values.accelerator_config = {"non_blocking": True}


def _build(kind: Any, values: argparse.Namespace) -> Any:
    return kind(**{setting.name: getattr(values, setting.name) for setting in fields(kind) if setting.init})


def _recipe_flags(recipe: str | PathLike[str], known: Container[str]) -> list[str]:
    """Return a recipe as flags, so that argparse converts and checks its values."""
    settings, *others = read_recipe(recipe, "recipes")
    if others:
        raise OptionError(f"{recipe} holds several YAML documents. A training recipe must have one.")
    flags = []
    for name, value in settings.items():
        if name not in known or name in ("recipe", "data"):
            raise OptionError(f"{recipe}: there is no setting named {name!r}. --help lists them.")
        if value is None or value == []:
            continue
        if value is False and name.endswith("_strategy"):  # YAML reads a bare `no` as false.
            value = "no"
        flag = f"--{name.replace('_', '-')}"  # HfArgumentParser takes either spelling, and our own flags this one.
        if not isinstance(value, list):
            flags.append(f"{flag}={as_text(value)}")
        elif name in ("column", "label"):  # These flags take one value, and are repeated.
            flags += [f"{flag}={as_text(item)}" for item in value]
        else:
            flags += [flag, *map(str, value)]
    return flags
