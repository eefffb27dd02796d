"""A table is a stream of records, each with its place. These are the rules that several formats share."""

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
    """The text that a sheet shows for a number or a date. It remembers the cell's own value and format."""

    value: Any
    number_format: str

    @classmethod
    def of(cls, text: str, value: Any, number_format: str) -> "Shown":
        cell = cls(text)
        cell.value = value
        cell.number_format = number_format
        return cell


def stored(cell: Any) -> Any:
    """Return a cell's own value, where that is not the text that it shows."""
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
    """Yield records with each `ClassLabel` as its name, which means the same to every reader."""
    classes = {column: feature.names for column, feature in features.items() if isinstance(feature, ClassLabel)}
    for batch in batches:
        for record in batch.to_pylist():
            yield record | {
                c: None if record[c] in (None, UNLABELLED) else names[record[c]] for c, names in classes.items()
            }


def column_names(header: Sequence[str], place: str) -> list[str]:
    """Return a name for each cell of a header, which must tell the columns apart."""
    names = [cell.strip() or f"column_{index}" for index, cell in enumerate(header, 1)]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise DataError(f"{place}: two columns are named {repeated!r}. Rename one.")
    return names
