"""What a study asks for: its recipe, and the cells that follow from it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from nkt_hf.augment.generation import Generation
from nkt_hf.data.catalog.registry import find_edition
from nkt_hf.data.specs import in_catalog, own_table, public_name, split_of
from nkt_hf.errors import MissingFileError, OptionError
from nkt_hf.job.settings import JobSettings
from nkt_hf.labels import CLAIM_VERIFICATION
from nkt_hf.models import defaults
from nkt_hf.models.record import RECORD_NAME
from nkt_hf.training.arguments import WeightedTrainingArguments
from nkt_hf.transfer.papers import published
from nkt_hf.transfer.report import SELF, SELF_FEW_SHOT

ALL = "all"
Amount = int | str
_GENERATED = (None, "all", "filtered", "matched")
# These of a job's settings say how rows are weighted and paired. The study itself decides the others.
ROW_SETTINGS = ("neutralization", "target", "top_k", "strength", "two_way_share", "negatives", "mined_negatives")


@dataclass(frozen=True)
class Source:
    """A row of the grid: what a model learns from before it meets a target.

    Attributes:
        name: Its name in the tables.
        data: Datasets to train on, as a mixture.
        checkpoint: A model to start from in place of the study's. Without `data` it is used as it is.
        generated: `all` or `filtered` adds claims generated for each target. `matched` adds none, and samples `data`
            down to the number of `all`.
        training: Settings that differ from the study's.
    """

    name: str
    data: tuple[str, ...] = ()
    checkpoint: str | None = None
    generated: str | None = None
    training: Mapping[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Target:
    """A column of the grid. `train` is where its few-shot rows come from, if that is not beside `data`."""

    name: str
    data: str
    train: str | None = None


@dataclass(frozen=True)
class Cell:
    """One score. `size` limits the source's rows, and `shots` is the target's rows of each label."""

    model: str
    source: Source
    target: Target
    size: Amount
    shots: Amount
    seed: int

    def __str__(self) -> str:
        size = "" if self.size == ALL else f", {self.size} rows"
        return f"{self.source.name} -> {self.target.name} ({self.model}{size}, {self.shots} shots, seed {self.seed})"


@dataclass(frozen=True)
class Study:
    """A recipe. `docs/transfer.md` explains each field."""

    sources: tuple[Source, ...]
    targets: tuple[Target, ...]
    name: str = "transfer"
    task: str = CLAIM_VERIFICATION
    models: tuple[str, ...] = (defaults.CLASSIFIER,)
    seeds: tuple[int, ...] = (0,)
    sizes: tuple[Amount, ...] = (ALL,)
    shots: tuple[Amount, ...] = (0,)
    binary: bool = False
    in_domain: bool = True
    max_self_rows: int | None = None
    max_eval_rows: int | None = None
    training: Mapping[str, Any] = field(default_factory=dict)
    target_training: Mapping[str, Any] = field(default_factory=dict)
    score: str = "macro_f1"
    baseline: str | None = None
    free_decoding: bool = False
    exhaustive: bool = False
    encoder: str = JobSettings.encoder
    generation: Generation = field(default_factory=Generation)
    paper: tuple[str, ...] = ()

    @property
    def main_score(self) -> str:
        return self.score if self.task == CLAIM_VERIFICATION else "precision@1"

    def cells(self) -> Iterator[Cell]:
        """Yield the grid, with the cells of one trained source next to each other."""
        for number, model in enumerate(self.models):
            for seed, source in product(self.seeds, self.sources):
                if source.checkpoint is None or number == 0:
                    sizes = self.sizes if source.data else (ALL,)
                    for size, shots, target in product(sizes, self.shots, self.targets):
                        if source.generated or not self.is_own(source, target):
                            yield Cell(source.checkpoint or model, source, target, size, shots, seed)
            for seed, target in product(self.seeds, self.targets if self.in_domain else ()):
                for size in self.sizes:
                    yield Cell(model, Source(SELF), target, size, ALL, seed)
                for shots in (shots for shots in self.shots if shots not in (0, ALL)):
                    yield Cell(model, Source(SELF), target, ALL, shots, seed)

    def is_own(self, source: Source, target: Target) -> bool:
        """Say whether a cell is on the diagonal, where the row SELF has its score."""
        plain = self.in_domain and not (source.training or source.checkpoint)
        return plain and [split_of(spec)[0] for spec in source.data] == [split_of(target.data)[0]]


def read_recipe(path: Path) -> list[dict[str, Any]]:
    """Return the settings of each study in a YAML file. Studies are separated by `---`."""
    try:
        found = [study for study in yaml.safe_load_all(path.read_bytes()) if study is not None]
    except (OSError, yaml.YAMLError) as error:
        raise OptionError(f"Cannot read the recipe {path}: {error}") from error
    if not found or not all(isinstance(study, dict) for study in found):
        raise OptionError(f"{path} must hold settings, one to a line, as in `sources: [fever_sent]`.")
    return found


def make_study(settings: Mapping[str, Any], training: Mapping[str, Any] | None = None) -> Study:
    """Check a study's settings, without loading any model or catalog data. `training` overrides those of its name."""
    given = _known(Study, settings, "A study")
    for name in ("sources", "targets", "models", "seeds", "sizes", "shots", "paper"):
        if name in given:
            given[name] = tuple(given[name]) if isinstance(given[name], list | tuple) else (given[name],)
    if not all(
        given.get(name, name not in ("sources", "targets")) for name in ("sources", "targets", "models", "seeds")
    ):
        raise OptionError("A study needs sources and targets, as in --sources fever_sent --targets mine.csv.")
    given["sources"], given["targets"] = tuple(map(_source, given["sources"])), tuple(map(_target, given["targets"]))
    for name, least in (("seeds", 0), ("sizes", 1), ("shots", 0)):
        if name in given:
            given[name] = tuple(dict.fromkeys(_amount(name, value, least, name != "seeds") for value in given[name]))
    for name in ("training", "target_training"):
        given[name] = checked_training(given.get(name, {}))
    given["training"] |= checked_training(training or {})
    generation = _known(Generation, given.get("generation", {}), "generation")
    generation["training"] = checked_training(generation.get("training", {}), rows=False)
    given["generation"] = Generation(**generation)
    study = Study(**given)
    JobSettings(task=study.task)
    for names in (
        [SELF, SELF_FEW_SHOT, *(source.name for source in study.sources)],
        [target.name for target in study.targets],
    ):
        if repeated := [name for name in names if names.count(name) > 1]:
            raise OptionError(f"Two rows or columns are named {repeated[0]!r}. Give one a `name` of its own.")
    if study.baseline not in (None, *(source.name for source in study.sources)):
        raise OptionError(f"The baseline {study.baseline!r} is not the name of a source.")
    if study.score not in ("macro_f1", "accuracy"):
        raise OptionError(f"score must be macro_f1 or accuracy, not {study.score!r}.")
    if unknown := set(study.paper) - published().keys():
        raise OptionError(f"There are no published figures named {unknown.pop()!r}. Use {', '.join(published())}.")
    if not re.fullmatch(r"\w[\w.-]*", str(study.name)):
        raise OptionError(f"A study's name names its reports' files, and cannot be {study.name!r}.")
    return study


def _known(kind: Any, settings: Any, what: str) -> dict[str, Any]:
    names = [setting.name for setting in fields(kind)]
    if not isinstance(settings, Mapping):
        raise OptionError(f"{what} must hold settings by name, and is {settings!r}.")
    if unknown := settings.keys() - set(names):
        raise OptionError(f"{what} has no setting named {unknown.pop()!r}. It has {', '.join(names)}.")
    given = {name: value for name, value in settings.items() if value is not None}
    for setting in (setting for setting in fields(kind) if setting.name in given):
        if setting.type in (int, int | None):
            given[setting.name] = _amount(setting.name, given[setting.name], 0, or_all=False)
        elif setting.type is bool and not isinstance(given[setting.name], bool):
            raise OptionError(f"{setting.name} must be true or false, not {given[setting.name]!r}.")
    return given


def _amount(name: str, value: Any, least: int, or_all: bool) -> Amount:
    if value == ALL and or_all:
        return ALL
    if not str(value).isdecimal() or int(value) < least:
        raise OptionError(f"{name} must be whole numbers of at least {least}{' or all' * or_all}, not {value!r}.")
    return int(value)


def checked_training(settings: Any, rows: bool = True) -> dict[str, Any]:
    """Return training arguments by name, and with `rows` also the settings that weight and pair the rows."""
    names = {*(ROW_SETTINGS * rows), *(setting.name for setting in fields(WeightedTrainingArguments) if setting.init)}
    if not isinstance(settings, Mapping):
        raise OptionError(f"training must hold settings by name, and is {settings!r}.")
    if unknown := settings.keys() - (names - {"seed", "output_dir", "push_to_hub", "hub_token"}):
        raise OptionError(f"There is no training setting named {unknown.pop()!r}.")
    settings = {name: _unquoted(value) for name, value in settings.items()}
    JobSettings(**{name: settings[name] for name in ROW_SETTINGS if name in settings})
    return settings


def _unquoted(value: Any) -> Any:
    """YAML reads 2e-5 as text, like a number or a truth value in quotes."""
    if isinstance(value, str) and re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value):
        return int(value) if value.isdecimal() else float(value)
    return {"true": True, "false": False}.get(value.lower(), value) if isinstance(value, str) else value


def _checked(spec: Any) -> str:
    name, split = split_of(spec := str(spec))
    if in_catalog(spec) or (table := own_table(spec, "train")) is None:
        splits = find_edition(name)[1].files
        if split and split.partition("[")[0] not in splits:
            raise OptionError(f"{name} has no split {split!r}. It has {', '.join(splits)}.")
    elif isinstance(table, Path) and not table.is_file():
        raise MissingFileError(f"{table}: there is no such file.")
    return spec


def _source(entry: Any) -> Source:
    if isinstance(entry, str):
        if entry.startswith("model:") or Path(entry, RECORD_NAME).exists() or Path(entry, "config.json").exists():
            entry = {"checkpoint": entry.removeprefix("model:")}
        else:
            entry = {"data": [entry] if Path(entry).exists() else entry.split("+")}
    given = _known(Source, entry, "A source")
    data = tuple(map(_checked, [given["data"]] if isinstance(given.get("data"), str) else given.get("data", ())))
    name = "+".join(public_name(part) for part in (given.get("checkpoint"), *data) if part)
    source = replace(Source(**{"name": name, **given}), data=data, training=checked_training(given.get("training", {})))
    if source.generated not in _GENERATED:
        raise OptionError(f"generated must be all, filtered or matched, not {source.generated!r}.")
    if not source.name or not (data or source.checkpoint or source.generated in ("all", "filtered")):
        raise OptionError(f"The source {entry!r} needs data, a checkpoint, or generated claims and a name.")
    return replace(source, name=str(source.name))


def _target(entry: Any) -> Target:
    given = _known(Target, {"data": entry} if isinstance(entry, str) else entry, "A target")
    if "data" not in given:
        raise OptionError(f"The target {entry!r} needs data.")
    data, train = _checked(given["data"]), given.get("train") and _checked(given["train"])
    return Target(str(given.get("name", public_name(data))), data, train)
