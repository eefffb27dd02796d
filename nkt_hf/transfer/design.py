"""The settings of a study, and the cells of its grid. Pydantic validates a recipe against the annotations."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Final, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, with_config

from nkt_hf.augment.generation import Generation
from nkt_hf.data.specs import checked_spec, public_name, split_of
from nkt_hf.errors import OptionError
from nkt_hf.job.validation import CONFIG, TrainingSettings, checked_training, validated, without_empty
from nkt_hf.labels import CLAIM_VERIFICATION
from nkt_hf.models import defaults
from nkt_hf.models.record import is_model_folder
from nkt_hf.transfer.papers import published

ALL: Final = "all"
# The rows of the grid that are trained on the target alone: on all of it, and on its few-shot rows.
SELF, SELF_FEW_SHOT = "SELF", "SELF-few-shot"

T = TypeVar("T")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _without_repeats(values: Sequence[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(values))


# A recipe may give one value in place of a list.
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(_listed)]
Distinct = Annotated[OneOrMore[T], AfterValidator(_without_repeats)]
Count = Annotated[int, Field(ge=0)]
Size = Annotated[int, Field(ge=1)] | Literal["all"]
Shots = Count | Literal["all"]
Spec = Annotated[str, AfterValidator(checked_spec)]


@with_config(CONFIG)
@dataclass(frozen=True)
class Source:
    """A row of the grid: the training that comes before any rows of a target.

    Attributes:
        name: Its name in the tables.
        data: Datasets to train on, as a mixture.
        checkpoint: A model to start from in place of the study's. Without `data` it is used as it is.
        generated: `all` or `filtered` adds claims generated for each target. `matched` adds none, and samples `data`
            down to the number of `all`.
        training: Settings that differ from the study's.
    """

    name: str = ""
    data: OneOrMore[Spec] = ()
    checkpoint: str | None = None
    generated: Literal["all", "filtered", "matched"] | None = None
    training: TrainingSettings = field(default_factory=dict, hash=False)


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class Target:
    """A column of the grid. `train` names the data of its few-shot rows, by default the train split of `data`."""

    name: str = ""
    data: Spec
    train: Spec | None = None


def _source_settings(entry: Any) -> Any:
    """A source may be written as data, as a mixture `a+b`, as `model:NAME`, or as a model's folder."""
    if not isinstance(entry, str):
        return without_empty(entry)
    if entry.startswith("model:") or is_model_folder(entry):
        return {"checkpoint": entry.removeprefix("model:")}
    return {"data": [entry] if Path(entry).exists() else entry.split("+")}


def _named_source(source: Source) -> Source:
    parts = [part for part in (source.checkpoint, *source.data) if part]
    name = source.name or "+".join(map(public_name, parts))
    if not name or not (parts or source.generated in ("all", "filtered")):
        raise OptionError(f"The source {name!r} needs data, a checkpoint, or generated claims and a name.")
    return replace(source, name=name)


def _target_settings(entry: Any) -> Any:
    return {"data": entry} if isinstance(entry, str) else without_empty(entry)


def _named_target(target: Target) -> Target:
    return replace(target, name=target.name or public_name(target.data))


@dataclass(frozen=True)
class Cell:
    """One score. `size` limits the source's rows, and `shots` is the target's rows of each label."""

    model: str
    source: Source
    target: Target
    size: Size
    shots: Shots
    seed: int

    @property
    def is_in_domain(self) -> bool:
        """Whether the model is trained on the whole target, and on nothing else."""
        return self.source.name == SELF and self.shots == ALL

    def __str__(self) -> str:
        size = "" if self.size == ALL else f", {self.size} rows"
        return f"{self.source.name} -> {self.target.name} ({self.model}{size}, {self.shots} shots, seed {self.seed})"


@with_config(CONFIG)
@dataclass(frozen=True)
class Study:
    """A recipe. `docs/transfer.md` explains each field."""

    sources: OneOrMore[Annotated[Source, BeforeValidator(_source_settings), AfterValidator(_named_source)]] = ()
    targets: OneOrMore[Annotated[Target, BeforeValidator(_target_settings), AfterValidator(_named_target)]] = ()
    name: str = "transfer"
    task: Literal["claim_verification", "evidence_learning"] = "claim_verification"
    models: OneOrMore[str] = (defaults.CLASSIFIER,)
    seeds: Distinct[Count] = (0,)
    sizes: Distinct[Size] = ("all",)
    shots: Distinct[Shots] = (0,)
    binary: StrictBool = False
    in_domain: StrictBool = True
    max_self_rows: Count | None = None
    max_eval_rows: Count | None = None
    training: TrainingSettings = field(default_factory=dict)
    target_training: TrainingSettings = field(default_factory=dict)
    self_training: TrainingSettings = field(default_factory=dict)
    score: Literal["macro_f1", "accuracy"] = "macro_f1"
    baseline: str | None = None
    free_decoding: StrictBool = False
    exhaustive: StrictBool = False
    encoder: str = defaults.ENCODER
    long_evidence: Literal["select", "cut"] | None = None
    evidence_encoder: str | None = None
    evidence_ranker: str | None = None
    generation: Annotated[Generation, BeforeValidator(without_empty)] = field(default_factory=Generation)
    paper: OneOrMore[str] = ()

    def __post_init__(self) -> None:
        if not (self.sources and self.targets and self.models and self.seeds):
            raise OptionError("A study needs sources and targets, as in --sources fever_sent --targets mine.csv.")
        source_names = [source.name for source in self.sources]
        for names in ([SELF, SELF_FEW_SHOT, *source_names], [target.name for target in self.targets]):
            if repeated := [name for name in names if names.count(name) > 1]:
                raise OptionError(f"Two rows or columns are named {repeated[0]!r}. Give one a `name` of its own.")
        if self.baseline not in (None, *source_names):
            raise OptionError(f"The baseline {self.baseline!r} is not the name of a source.")
        if unknown := set(self.paper) - published().keys():
            raise OptionError(f"There are no published figures named {unknown.pop()!r}. Use {', '.join(published())}.")
        if not re.fullmatch(r"\w[\w.-]*", self.name):
            raise OptionError(f"A study's name is used in file names, and cannot be {self.name!r}.")

    @property
    def main_score(self) -> str:
        return self.score if self.task == CLAIM_VERIFICATION else "precision@1"

    @property
    def trainers(self) -> list[type]:
        """The user's trainer classes."""
        of_sources = [source.training for source in self.sources]
        settings = [self.training, self.target_training, self.self_training, *of_sources]
        return [own["trainer"] for own in settings if "trainer" in own]

    def cells(self) -> Iterator[Cell]:
        """Yield the grid, with the cells of one trained source next to each other."""
        for number, model in enumerate(self.models):
            # A source that brings its own model is run once, and not for each of the study's.
            sources = [source for source in self.sources if source.checkpoint is None or number == 0]
            for seed, source in product(self.seeds, sources):
                yield from self._source_cells(model, source, seed)
            if self.in_domain:
                for seed, target in product(self.seeds, self.targets):
                    yield from self._self_cells(model, target, seed)

    def _source_cells(self, model: str, source: Source, seed: int) -> Iterator[Cell]:
        sizes = self.sizes if source.data else (ALL,)
        for size, shots, target in product(sizes, self.shots, self.targets):
            if not self._is_on_diagonal(source, target):
                yield Cell(source.checkpoint or model, source, target, size, shots, seed)

    def _self_cells(self, model: str, target: Target, seed: int) -> Iterator[Cell]:
        for size in self.sizes:
            yield Cell(model, Source(SELF), target, size, ALL, seed)
        for shots in self.shots:
            if shots not in (0, ALL):
                yield Cell(model, Source(SELF), target, ALL, shots, seed)

    def _is_on_diagonal(self, source: Source, target: Target) -> bool:
        """Say whether a source is the target's own data, in which case the row SELF already has the score."""
        if not self.in_domain or source.training or source.checkpoint or source.generated:
            return False
        return [split_of(spec)[0] for spec in source.data] == [split_of(target.data)[0]]


def make_study(settings: Mapping[str, Any], training: Mapping[str, Any] | None = None) -> Study:
    """Validate a study without loading any model or catalog data. `training` overrides its training settings."""
    study = validated(Study, settings)
    return replace(study, training=study.training | checked_training(training or {}))
