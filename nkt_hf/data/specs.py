"""The way that commands and recipes name data: a file, or `name[/edition][:split]`, either with `:two-way` after it."""

from os import PathLike
from pathlib import Path

from datasets import Dataset

from nkt_hf.data.catalog import CATALOG, find_edition, load
from nkt_hf.data.corpora import two_way
from nkt_hf.data.pairs import TableOptions, read_pairs

_TWO_WAY = ":two-way"
_PREFERRED = {"train": ("train", "validation", "test"), "validation": ("validation", "test", "train")}


def entry_of(spec: str) -> str:
    """Return the catalog name that a spec starts with, without its edition and split."""
    return spec.partition(":")[0].partition("/")[0]


def is_file(spec: str) -> bool:
    """Say whether a spec names a file. Files have a suffix, and so a mistyped name is not taken for one."""
    name = spec.removesuffix(_TWO_WAY)
    return Path(name).is_file() or (entry_of(name) not in CATALOG and bool(Path(name).suffix))


def file_of(spec: str) -> Path:
    return Path(spec.removesuffix(_TWO_WAY))


def source_name(spec: str) -> str:
    """Return the catalog name, or the file's name without its suffixes."""
    return Path(spec).name.partition(".")[0] if is_file(spec) else entry_of(spec)


def public_name(spec: str) -> str:
    """Return a spec or a model's name as a card may show it: a local path is cut down to its last part."""
    return Path(spec).absolute().name if file_of(spec).exists() else spec


def load_spec(
    spec: str, split: str = "train", data_dir: str | PathLike[str] | None = None, options: TableOptions | None = None
) -> Dataset:
    """Return the rows that a spec names. `split` is taken where it names none, or else the nearest that there is."""
    name = spec.removesuffix(_TWO_WAY)
    if is_file(spec):
        options = options or TableOptions()
        rows = read_pairs(name, options.columns, options.labels, encoding=options.encoding)
    else:
        name, _, named = name.partition(":")
        rows = load(name, named or next(s for s in _PREFERRED[split] if s in find_edition(name)[1].files), data_dir)
    return two_way(rows) if spec.endswith(_TWO_WAY) else rows
