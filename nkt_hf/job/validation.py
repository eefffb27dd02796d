"""Validate the settings of a study or of claim generation with pydantic, and reword its errors for users."""

import re
from collections.abc import Mapping
from dataclasses import fields
from functools import partial
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, ConfigDict, TypeAdapter, ValidationError

from nkt_hf.errors import OptionError
from nkt_hf.job.settings import JobSettings
from nkt_hf.labels import CLAIM_VERIFICATION
from nkt_hf.retrieval.long_evidence import SELECTION_OPTIONS
from nkt_hf.training.arguments import WeightedTrainingArguments
from nkt_hf.training.trainer import WeightedTrainer

T = TypeVar("T")

CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
# The job settings that a study may set: how rows are weighted and paired.
ROW_SETTINGS = (
    "neutralization",
    "target",
    "top_k",
    "strength",
    "probe_overlap",
    "two_way_share",
    "negatives",
    "mined_negatives",
)
_SET_BY_THE_STUDY = {"seed", "output_dir", "push_to_hub", "hub_token", *SELECTION_OPTIONS}
_ARGUMENTS = {setting.name for setting in fields(WeightedTrainingArguments) if setting.init} - _SET_BY_THE_STUDY
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_REQUIREMENTS = {
    "bool_type": "must be true or false",
    "int_parsing": "must be whole numbers",
    "int_from_float": "must be whole numbers",
    "greater_than_equal": "must be whole numbers of at least {ge}",
    "literal_error": "must be {expected}",
    "dict_type": "must hold settings by name",
    "dataclass_type": "must hold settings by name",
}


def validated(kind: type[T], settings: Mapping[str, Any]) -> T:
    """Validate the settings against a dataclass, and return an instance of it."""
    try:
        return TypeAdapter(kind).validate_python(without_empty(settings))
    except ValidationError as error:
        raise OptionError(_explained(error.errors()[0])) from None


def _explained(error: Mapping[str, Any]) -> str:
    context = error.get("ctx", {})
    if "error" in context:  # Raised by one of our own checks.
        return str(context["error"])
    # Skip the location's list indices and union members, such as `constrained-int`.
    names = [part for part in error["loc"] if isinstance(part, str) and part.isidentifier()] or error["loc"]
    *outer, name = names
    inside = f" in {'.'.join(outer)}" if outer else ""
    if error["type"] == "unexpected_keyword_argument":
        return f"There is no setting named {error['loc'][-1]!r}{inside}. docs/transfer.md lists them."
    if error["type"] == "missing":
        return f"{name} is missing{inside}."
    if error["type"] in _REQUIREMENTS:
        return f"{name}{inside} {_REQUIREMENTS[error['type']].format(**context)}, not {error['input']!r}."
    return f"{name}{inside} cannot be {error['input']!r}: {error['msg']}."


def without_empty(settings: Any) -> Any:
    """Drop the settings that are empty in YAML, so that they keep their defaults."""
    if not isinstance(settings, Mapping):
        return settings
    return {name: value for name, value in settings.items() if value is not None}


def checked_training(settings: Mapping[str, Any], with_row_settings: bool = True) -> dict[str, Any]:
    """Check and return training arguments. With `with_row_settings`, `ROW_SETTINGS` and `trainer` are allowed too."""
    known = _ARGUMENTS.union(ROW_SETTINGS, ["trainer"]) if with_row_settings else _ARGUMENTS
    if unknown := settings.keys() - known:
        raise OptionError(f"There is no training setting named {unknown.pop()!r}.")
    settings = {name: _unquoted(value) for name, value in settings.items()}
    row_settings(settings)  # Checks their values.
    trainer = settings.get("trainer", WeightedTrainer)
    if not (isinstance(trainer, type) and issubclass(trainer, WeightedTrainer)):
        raise OptionError(f"trainer must be a subclass of nkt_hf.WeightedTrainer, given in Python, not {trainer!r}.")
    return settings


def row_settings(settings: Mapping[str, Any], task: str = CLAIM_VERIFICATION) -> JobSettings:
    """Return a study's `ROW_SETTINGS` as a job's. A user's function is called as under `auto`."""
    given = {name: settings[name] for name in ROW_SETTINGS if name in settings}
    if callable(given.get("neutralization")):
        given["neutralization"] = "auto"
    return JobSettings(task, **given)


def _unquoted(value: Any) -> Any:
    """Convert text to a number or a boolean where it is one. YAML reads 2e-5 as text."""
    if not isinstance(value, str):
        return value
    if _NUMBER.fullmatch(value):
        return int(value) if value.isdecimal() else float(value)
    return {"true": True, "false": False}.get(value.lower(), value)


TrainingSettings = Annotated[dict[str, Any], AfterValidator(checked_training)]
ArgumentsByName = Annotated[dict[str, Any], AfterValidator(partial(checked_training, with_row_settings=False))]
