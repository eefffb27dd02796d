"""Helpers that the table formats share. A table is a stream of (place, record), where the place is a file and line."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from datasets import ClassLabel, Features

from nkt_hf.errors import DataError
from nkt_hf.labels import UNLABELLED
from nkt_hf.text import without_surrogates

Record = dict[str, Any]
Placed = Iterator[tuple[str, Record]]
HeaderScore = Callable[[list[str]], int]

HEADER_WITHIN = 20


class Shown(str):
    """The formatted text of an Excel number or date, with the cell's raw value and format as attributes."""

    value: Any
    number_format: str

    @classmethod
    def of(cls, text: str, value: Any, number_format: str) -> "Shown":
        cell = cls(text)
        cell.value = value
        cell.number_format = number_format
        return cell


def stored(cell: Any) -> Any:
    """Return the raw value of a formatted Excel cell, and any other value unchanged."""
    return cell.value if isinstance(cell, Shown) else cell


def as_json(record: Record) -> str:
    return as_text({name: stored(cell) for name, cell in record.items()})


def as_text(value: object) -> str:
    """Return a value as the text of one cell: text as it is, and anything else as JSON."""
    if not isinstance(value, str):
        is_json = value is None or isinstance(value, int | float | list | tuple | dict)
        value = json.dumps(value, ensure_ascii=False, default=str) if is_json else str(value)
    return without_surrogates(value)


def named_records(batches: Iterable[pa.Table | pa.RecordBatch], features: Features) -> Iterator[Record]:
    """Yield records with each `ClassLabel` as its name, because datasets number their labels differently."""
    classes = {column: feature.names for column, feature in features.items() if isinstance(feature, ClassLabel)}
    for batch in batches:
        for record in batch.to_pylist():
            yield record | {
                c: None if record[c] in (None, UNLABELLED) else names[record[c]] for c, names in classes.items()
            }


def column_names(header: Sequence[str], place: str) -> list[str]:
    """Return the column names of a header. Empty cells are numbered, and a repeated name is an error."""
    names = [cell.strip() or f"column_{index}" for index, cell in enumerate(header, 1)]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise DataError(f"{place}: two columns are named {repeated!r}. Rename one.")
    return names
