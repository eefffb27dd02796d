"""Parse and load data specs: the strings by which commands and recipes name data.

A spec is a file, `name[/edition][:split]` of the catalog, `folder[:split]` of a saved `Dataset`, or
`user/name[/config][:split]` on the Hub. Any may end in `:two-way`.
"""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

import numpy as np
from datasets import Dataset

from nkt_hf.data.catalog.registry import CATALOG, entry_of, find_edition, load
from nkt_hf.data.corpora import two_way
from nkt_hf.data.files.loaded import PREFERRED_SPLITS, open_dataset
from nkt_hf.data.files.pairs import is_dataset, read_pairs
from nkt_hf.data.files.roles import Table, TableOptions
from nkt_hf.data.splits import marked_splits
from nkt_hf.errors import DataError, MissingFileError, OptionError, RowError

logger = logging.getLogger(__name__)

TWO_WAY = ":two-way"


def file_of(spec: str) -> Path:
    return Path(spec.removesuffix(TWO_WAY))


def in_catalog(spec: str) -> bool:
    return entry_of(spec) in CATALOG and not file_of(spec).is_file()


def split_of(spec: str) -> tuple[str, str]:
    """Return a spec's name, and the split that it names, if any."""
    name = spec.removesuffix(TWO_WAY)
    if in_catalog(spec):
        return name.partition(":")[::2]
    # A colon can also occur in a path (after a drive letter) or in a split's slice, so try each one.
    ends = [len(name), *(at for at in reversed(range(1, len(name))) if name[at] == ":")]
    for end in ends:
        if is_dataset(name[:end]) and not name[end + 1 :].startswith(("/", "\\")):
            return name[:end], name[end + 1 :]
    return name, ""


def source_name(spec: str) -> str:
    """Return the catalog name, or the name of a file or dataset without its suffixes."""
    return entry_of(spec) if in_catalog(spec) else Path(split_of(spec)[0]).name.partition(".")[0]


def may_be_training_data(spec: str, sources: Iterable[str]) -> bool:
    """Say whether a spec is a file or a train split that has the name of one of a model's sources."""
    is_whole_or_train = file_of(spec).is_file() or split_of(spec)[1].startswith("train")
    return is_whole_or_train and any(source_name(spec) in str(source).split("/") for source in sources)


def warn_of_training_data(model: str, specs: Iterable[str], sources: Collection[str]) -> None:
    """Warn of each spec that a model is about to be scored on, if it may be one of the model's `sources`."""
    for spec in specs:
        if may_be_training_data(spec, sources):
            logger.warning("%s was trained on data named like %s, so its scores may be too high.", model, spec)


def public_name(spec: str) -> str:
    """Return a spec or a model's name as a card may show it: a local path is cut down to its last part."""
    return Path(spec).absolute().name if not in_catalog(spec) and Path(split_of(spec)[0]).exists() else spec


def own_table(spec: str, split: str) -> Table | None:
    """Return the user's table that a spec names. Return None for a catalog name, also a mistyped one."""
    name, named = split_of(spec)
    if in_catalog(spec):
        return None
    if is_dataset(name):
        return open_dataset(name, named or None, split)
    return Path(name) if Path(name).suffix or Path(name).exists() else None


def catalog_split(spec: str, split: str) -> tuple[str, str]:
    """Return a catalog spec's name and split. If it names no split, take `split`, or else the closest one."""
    name, _, named = spec.removesuffix(TWO_WAY).partition(":")
    available = find_edition(name)[1].files
    return name, named or next(option for option in PREFERRED_SPLITS[split] if option in available)


def load_spec(
    spec: str, split: str = "train", data_dir: str | PathLike[str] | None = None, options: TableOptions | None = None
) -> Dataset:
    """Load a spec's rows. If it names no split, take `split`, or else the closest one that exists."""
    table = own_table(spec, split)
    if table is not None:
        how = options or TableOptions()
        source = source_name(spec)
        rows = read_pairs(table, how.columns, how.labels, source=source, encoding=how.encoding, sheet=how.sheet)
    else:
        rows = load(*catalog_split(spec, split), data_dir)
    with naming_lines([spec], options or TableOptions()):
        return two_way(rows) if spec.endswith(TWO_WAY) else rows


@contextmanager
def naming_lines(specs: Iterable[str], options: TableOptions) -> Iterator[None]:
    """Rewrite a `RowError` to name the line in the user's file, since sampling and splitting renumber the rows."""
    try:
        yield
    except RowError as error:
        files = [file_of(spec) for spec in specs if file_of(spec).is_file()]
        place = _place_of(error, files, options)
        if place is None:
            raise
        raise DataError(f"{place}: {error.problem}") from error


def _place_of(error: RowError, files: list[Path], options: TableOptions) -> str | None:
    """Return the file and line of the record with the row's claim. If several match, prefer the one with its id."""
    places = []
    for path in files:
        with suppress(DataError):  # A file that cannot be read is not where the row came from.
            for index, pair in enumerate(options.read(path, ("claim", "id"))):
                if pair.values["claim"] != error.claim:
                    continue
                if error.id is None or error.id.rpartition("/")[2] in (pair.values.get("id"), str(index)):
                    return pair.place
                places.append(pair.place)
    return places[0] if places else None


def with_split(spec: str, split: str) -> str:
    name, _ = split_of(spec)
    suffix = TWO_WAY if spec.endswith(TWO_WAY) else ""
    return f"{name}:{split}{suffix}"


def load_splits(
    spec: str, data_dir: str | PathLike[str] | None = None, options: TableOptions | None = None
) -> dict[str, Dataset]:
    """Return all available splits of a catalog dataset, or a user's table divided by its `split` column."""
    name, named = split_of(spec)
    if in_catalog(spec) and not named:
        splits, missing = {}, []
        for split in find_edition(name)[1].files:
            try:
                splits[split] = load_spec(with_split(spec, split), split, data_dir)
            except MissingFileError as error:
                missing.append((split, error))
        if not splits:
            raise missing[0][1]
        if missing:
            logger.warning("Not on disk, and so left out: %s.", ", ".join(split for split, _ in missing))
        return splits
    rows = load_spec(spec, "train", data_dir, options)
    values = marked_splits(rows)
    if values is None:
        return {public_name(spec): rows}
    return {str(split): rows.select(np.flatnonzero(values == split)) for split in dict.fromkeys(values)}


def distinct(names: list[str]) -> list[str]:
    """Number the names that occur more than once."""
    return [f"{name}_{number}" if names.count(name) > 1 else name for number, name in enumerate(names, 1)]


def checked_spec(spec: str) -> str:
    """Return a spec after checking, without loading any catalog data, that what it names exists."""
    name, split = split_of(spec)
    table = own_table(spec, "train")
    if table is None:
        splits = find_edition(name)[1].files
        if split and split.partition("[")[0] not in splits:
            raise OptionError(f"{name} has no split {split!r}. It has {', '.join(splits)}.")
    elif isinstance(table, Path) and not table.is_file():
        raise MissingFileError(f"{table}: there is no such file.")
    return spec
