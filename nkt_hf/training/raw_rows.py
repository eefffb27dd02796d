"""Convert a trainer's raw rows to the standard columns, by the rules of `read_pairs`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import pyarrow as pa
from datasets import ClassLabel, Dataset, Features, IterableDataset, Value

from nkt_hf.data import schema
from nkt_hf.data.files.pairs import read_pairs
from nkt_hf.errors import DataError, LabelError
from nkt_hf.labels import LABELS

# A list of dicts and a PyTorch dataset are iterables too.
Rows: TypeAlias = Dataset | IterableDataset | Iterable[Mapping[str, Any]]
_UNNAMED = "unnamed"


def column_names(rows: Rows) -> list[str]:
    return list(getattr(rows, "column_names", None) or next(iter(rows), {}))


def from_records(records: list[Mapping[str, Any]], features: Features | None = None) -> Dataset:
    """Return dicts as a `Dataset`.

    Iterating over one of our datasets gives integer labels. So if the dicts have all our columns, and no `features` are
    given, integer labels are read in our order.
    """
    try:
        rows = Dataset.from_list(records, features)
    except pa.ArrowException as error:
        raise DataError(f"A column of the rows mixes types: {error}") from error
    is_ours = features is None and schema.FEATURES.keys() <= set(rows.column_names)
    if is_ours and rows.features["label"] == Value("int64"):
        return rows.cast_column("label", schema.FEATURES["label"])
    return rows


def standardized(rows: Dataset) -> Dataset:
    """Return rows with `claim`, `evidence` and a `label` whose names are known."""
    features, text = rows.features, (Value("string"), Value("large_string"))
    if (
        features.get("claim") in text
        and features.get("evidence") in text
        and isinstance(features.get("label"), ClassLabel)
    ):
        return rows
    try:
        read = read_pairs(rows, columns={"id": None, "group": None}, source=_UNNAMED)
    except LabelError as error:
        raise DataError(
            f"{error.place}: the label {error.label!r} could mean any of {', '.join(LABELS)}, since datasets order and "
            "spell their labels differently. Say which, as for MNLI's numbers: "
            "rows = nkt_hf.read_pairs(rows, labels={0: 'supports', 1: 'not_enough_info', 2: 'refutes'})"
        ) from None
    except DataError as error:
        raise DataError(
            f"{error} The trainer reads rows as nkt_hf.read_pairs(rows) does, which takes that option."
        ) from None
    if len(read) < len(rows):
        raise DataError(f"{len(rows) - len(read):,} of the rows are empty. Remove them.")
    return read


def source_entries(rows: Rows) -> list[dict[str, Any]]:
    """Return the record's entry for each source of the training rows. A stream cannot be counted."""
    if not isinstance(rows, Dataset):
        return []
    names = schema.column(rows, "source").to_pylist() if "source" in rows.column_names else [_UNNAMED] * len(rows)
    entries: dict[str, dict[str, Any]] = {
        name: {"name": name, "rows": count, "caveats": []} for name, count in Counter(names).items()
    }
    terms = schema.terms_in(rows.info)
    for name, entry in entries.items():
        if own := terms.get(str(name).partition("/")[0], rows.info.license):
            entry["terms"] = own
    for line in schema.caveats_in(rows.info):
        # The caveat of a source that was renamed goes to the first.
        owner = next((name for name in entries if line.startswith(f"{schema.CAVEAT}{name}")), names[0])
        entries[owner]["caveats"].append(line)
    return list(entries.values())
