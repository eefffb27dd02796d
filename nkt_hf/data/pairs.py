"""Turn a user's table of claims and evidence into rows."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa
from datasets import Dataset, DatasetInfo, Features

from nkt_hf.data.schema import ALPHA, FEATURES
from nkt_hf.data.tables import Record, as_text, read_records
from nkt_hf.errors import DataError, OptionError
from nkt_hf.labels import LABELS, NOT_ENOUGH_INFO, UNLABELLED, find_label, fold, label_system

# A column of the role's own name always wins. Failing that, exactly one of these may stand in.
_OTHER_NAMES = {
    "claim": ("hypothesis", "statement", "sentence2"),
    "evidence": ("premise", "evidence_text", "evidence_sentence", "sentence1"),
    "label": ("gold_label",),
}
ROLES = (*FEATURES, "alpha")


@dataclass(frozen=True)
class Pair:
    """One record of a table: where it stands, its fields as they were, and the values of the roles that it fills."""

    place: str
    record: Record
    names: Mapping[str, str]
    values: Record


@dataclass(frozen=True)
class TableOptions:
    """How to read a table. The fields are the arguments of `read_pairs`."""

    columns: Mapping[str, str | None] = field(default_factory=dict)
    labels: Mapping[Any, str] = field(default_factory=dict)
    encoding: str = "utf-8-sig"

    def __post_init__(self) -> None:
        if unknown := set(self.columns) - set(ROLES):
            raise OptionError(
                f"columns maps a role to your column, as in claim=Statement. {unknown.pop()!r} is not a role: "
                f"use {', '.join(ROLES)}."
            )
        if unknown := {name for name in self.labels.values() if find_label(name) is None}:
            raise OptionError(f"labels maps your spelling to one of {', '.join(LABELS)}, and not to {unknown.pop()!r}.")

    def read(self, path: Path, roles: Iterable[str] = ROLES) -> Iterator[Pair]:
        """Yield the records of a file one at a time, with the given roles parsed."""
        known: dict[tuple[str, ...], dict[str, str]] = {}
        for place, record in read_records(path, self._roles_among, self.encoding):
            if (keys := tuple(record)) not in known:
                known[keys] = self._match_columns(keys, roles, place)
            try:
                values = {role: self._parse(role, record[name]) for role, name in known[keys].items()}
            except DataError as error:
                raise DataError(f"{place}: {error}") from None
            yield Pair(place, record, known[keys], values)
        if not known:
            raise DataError(f"{path} has no rows.")

    def _roles_among(self, names: list[str]) -> int:
        return sum(bool(self._candidates(role, names)) for role in ROLES) if self._candidates("claim", names) else 0

    def _candidates(self, role: str, names: Sequence[str]) -> list[str]:
        if role in self.columns:
            wanted = self.columns[role]
            return [name for name in names if name == wanted] or [
                name for name in names if wanted and fold(name) == fold(wanted)
            ]
        free = [name for name in names if fold(name) not in map(fold, self.columns.values())]
        if role == "source" and not self._candidates("num_labels", names):
            # In a spreadsheet, "Source" is a publisher or a link, and would split the rows for neutralization.
            return [name for name in free if name == role]
        return [name for name in free if fold(name) == role] or [
            name for name in free if fold(name) in _OTHER_NAMES.get(role, ())
        ]

    def _match_columns(self, names: tuple[str, ...], roles: Iterable[str], place: str) -> dict[str, str]:
        matched = {}
        for role in roles:
            found = self._candidates(role, names)
            option = f"columns={{{role!r}: NAME}} or --column {role}=NAME"
            if len(found) > 1:
                raise DataError(f"{place}: the {role} could be {found[0]!r} or {found[1]!r}. Choose with {option}.")
            # Evidence under an unknown name must not pass for no evidence.
            spare = set(names) - {name for other in ROLES for name in self._candidates(other, names)}
            needed = self.columns.get(role, role == "claim" or (role == "evidence" and bool(spare)))
            if found:
                matched[role] = found[0]
            elif needed or role == "claim":
                hint = " If there is none, give it an empty NAME." if role == "evidence" else ""
                raise DataError(
                    f"{place}: no {self.columns.get(role) or role!r} column among {', '.join(map(repr, names))}. "
                    f"Name it with {option}.{hint}"
                )
        return matched

    @cached_property
    def _own_labels(self) -> dict[str, int | None]:
        return {fold(spelling): find_label(name) for spelling, name in self.labels.items()}

    def _parse(self, role: str, value: Any) -> Any:
        if role == "evidence" and isinstance(value, list) and all(isinstance(part, str) for part in value):
            value = " ".join(part.strip() for part in value)
        if isinstance(value, list | dict):
            raise DataError(f"the {role} must be text, and is a nested {type(value).__name__}.")
        is_missing = value is None or (isinstance(value, float) and math.isnan(value))
        text = "" if is_missing else str(value).strip()
        if role == "claim" and not text:
            raise DataError("the claim is empty.")
        if role == "label":
            return self._parse_label(text)
        if role == "alpha":
            if not -1 < (alpha := _number(text)) <= 1:
                raise DataError(f"alpha is {text!r}, and must be a number above -1 and at most 1, such as -0.25.")
            return alpha
        if role == "num_labels":
            if text and _number(text) not in (2, 3):
                raise DataError(f"num_labels is {text!r}, and must be 2 or 3.")
            return int(_number(text)) if text else None
        return text

    def _parse_label(self, text: str) -> int:
        label = self._own_labels.get(fold(text), find_label(text) if text else UNLABELLED)
        if label is None:
            raise DataError(
                f"the label {text!r} could mean any of {', '.join(LABELS)}. "
                f"Say which with labels={{{text!r}: NAME}} or --label {text + '=NAME'!r}."
            )
        return label


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def read_pairs(
    path: str | PathLike[str],
    columns: Mapping[str, str | None] | None = None,
    labels: Mapping[Any, str] | None = None,
    *,
    num_labels: int | None = None,
    source: str | None = None,
    encoding: str = "utf-8-sig",
) -> Dataset:
    """Read a CSV, TSV, JSON Lines or Parquet file of claims as rows, in the file's order and with its other columns.

    Args:
        path: The file. Its suffix gives the format, and may be followed by `.gz`.
        columns: Your column for a role, as in `{"claim": "Statement"}`. `{"evidence": None}` says there is none.
        labels: What your labels mean, as in `{"yes": "supports"}`. A row with an empty label gets -1.
        num_labels: The label system of every row. By default it is the file's `num_labels` column or, without one,
            3 unless every row is labelled supports or refutes.
        source: The `source` of rows that name none. By default it is the file's name.
        encoding: The text encoding of the file.
    """
    path = Path(path)
    if num_labels is not None:
        label_system(num_labels)
    pairs = list(TableOptions(columns or {}, labels or {}, encoding).read(path))
    two_way = all(pair.values.get("label", UNLABELLED) not in (NOT_ENOUGH_INFO, UNLABELLED) for pair in pairs)
    rows = []
    for index, pair in enumerate(pairs):
        row: Record = {"evidence": "", "label": UNLABELLED, "alpha": 0.0} | pair.values
        row["id"] = row.get("id") or str(index)
        row["source"] = row.get("source") or source or path.name.partition(".")[0]
        row["group"] = row.get("group") or row["claim"]
        row["num_labels"] = num_labels or row.get("num_labels") or (2 if two_way else 3)
        if row["label"] >= row["num_labels"]:
            raise DataError(f"{pair.place}: a two-way row (num_labels is 2) cannot be not_enough_info.")
        rows.append(row)

    features = Features({**FEATURES, "alpha": ALPHA}) if any("alpha" in pair.values for pair in pairs) else FEATURES
    table = pa.Table.from_pylist(rows, schema=features.arrow_schema).replace_schema_metadata()
    others = _other_columns(pairs)
    if len({row["id"] for row in rows}) < len(rows):  # Ids that repeat cannot name rows, and are kept as a column.
        others["original_id"] = table["id"]
        table = table.set_column(0, "id", pa.array(map(str, range(len(rows)))))
    for name, values in others.items():
        table = table.append_column(name, values)
    return Dataset(table, info=DatasetInfo(features=Features({**Features.from_arrow_schema(table.schema), **features})))


def _other_columns(pairs: list[Pair]) -> dict[str, pa.Array]:
    """Return the columns that fill no role. One that is named as a role gets the prefix `original_`."""
    names = dict.fromkeys(name for pair in pairs for name in pair.record if name not in pair.names.values())
    others = {}
    for name in names:
        values = [pair.record.get(name) for pair in pairs]
        try:
            array = pa.array(values)
        except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):  # JSON can mix types, and a column cannot.
            array = pa.array([None if value is None else as_text(value) for value in values])
        others[f"original_{name}" if name in ROLES else name] = array
    return others
