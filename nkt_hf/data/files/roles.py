"""Find the claim, the evidence and the label in the records of a user's table."""

import ast
import json
import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from datasets import Dataset

from nkt_hf.data.files.limits import MAX_CELL
from nkt_hf.data.files.loaded import frame_records, records_of
from nkt_hf.data.files.records import Placed, Record, stored
from nkt_hf.data.files.reviewed import (
    CHECKED_CLAIM,
    CHOICES,
    CORRECTION,
    cell,
    has_verdicts,
    our_column,
    reviewed_records,
)
from nkt_hf.data.files.tables import numbered, read_records
from nkt_hf.data.schema import FEATURES
from nkt_hf.errors import DataError, LabelError, OptionError
from nkt_hf.labels import LABELS, UNLABELLED, find_label, fold, fold_label
from nkt_hf.text import without_surrogates

logger = logging.getLogger(__name__)

Table: TypeAlias = Path | Dataset | pd.DataFrame

_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""")
_LIST_OF_STRINGS = re.compile(rf"\[\s*+(?:(?:{_STRING.pattern})[\s,]*+)*+\]")

# Aliases of a role's column. They count only if no column has the role's own name, and exactly one alias matches.
_OTHER_NAMES = {
    "claim": ("hypothesis", "statement", "sentence2"),
    "evidence": ("premise", "evidence_text", "evidence_sentence", "sentence1"),
    "label": ("gold_label", "verdict"),
}
ROLES = (*FEATURES, "alpha")
# These roles use an Excel cell's raw number, and not its formatted text.
_NUMBERS = ("label", "alpha", "num_labels")


@dataclass(frozen=True)
class Pair:
    """One record of a table: its place, its original fields, the column of each role, and the parsed values.

    An invalid record has a `problem` and no `values`.
    """

    place: str
    record: Record
    names: Mapping[str, str]
    values: Record
    problem: str | None = None


@dataclass(frozen=True)
class TableOptions:
    """How to read a table. The fields are the arguments of `read_pairs`."""

    columns: Mapping[str, str | None] = field(default_factory=dict)
    labels: Mapping[Any, str] = field(default_factory=dict)
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if unknown := set(self.columns) - set(ROLES):
            raise OptionError(
                f"columns maps a role to your column, as in claim=Statement. {unknown.pop()!r} is not a role: "
                f"use {', '.join(ROLES)}."
            )
        if unknown := {name for name in self.labels.values() if find_label(name) is None}:
            raise OptionError(f"labels maps your spelling to one of {', '.join(LABELS)}, and not to {unknown.pop()!r}.")

    def read(self, table: Table, roles: Iterable[str] = ROLES, strict: bool = True) -> Iterator[Pair]:
        """Yield the records of a table one at a time, with the given roles parsed.

        If `strict`, an invalid cell raises an error. Otherwise it sets the record's `problem`.
        """
        known: dict[tuple[str, ...], dict[str, str]] = {}
        is_reviewed = "label" in roles and "label" not in self.columns and self._has_corrections(table)
        if is_reviewed:
            reviewed = reviewed_records(self._records(table), self._own_column, self._find_label)
            yield from (TableOptions()._pair(place, record, roles) for place, record in reviewed)
            return
        for place, record in self._records(table):
            if not any(str(value).strip() for value in record.values() if value is not None):
                continue
            keys = tuple(record)
            if keys not in known:
                known[keys] = self._match_columns(keys, roles, place)
            try:
                values = {role: self._parse(role, record[name], place) for role, name in known[keys].items()}
            except DataError as error:
                if strict:
                    raise
                yield Pair(place, record, known[keys], {}, str(error).removeprefix(f"{place}: "))
            else:
                yield Pair(place, record, known[keys], values)
        if not known:
            raise DataError(f"{table if isinstance(table, Path) else 'The table'} has no rows.")

    def _pair(self, place: str, record: Record, roles: Iterable[str]) -> Pair:
        """Parse a record whose columns are named for their roles."""
        names = {role: role for role in roles if role in record}
        return Pair(place, record, names, {role: self._parse(role, record[role], place) for role in names})

    def _has_corrections(self, table: Table) -> bool:
        """Say whether this is a sheet of verdicts with a correction. Of any other table, only one record is read."""
        verdicts = takewhile(lambda placed: has_verdicts(list(placed[1])), self._records(table))
        return any(cell(record, CORRECTION) for _, record in verdicts)

    def _own_column(self, role: str, names: Sequence[str]) -> str | None:
        return next(iter(self.candidates(role, names)), None)

    def _records(self, table: Table) -> Placed:
        if isinstance(table, Path):
            return read_records(table, self._roles_among, self.encoding, self.sheet)
        if isinstance(table, pd.DataFrame):
            return numbered(frame_records(table), "the DataFrame")
        return numbered(records_of(table), "the dataset")

    def _roles_among(self, names: list[str]) -> int:
        """Score a candidate header: the number of roles that it names, or 0 if it has no claim column."""
        if our_column(CHECKED_CLAIM, names):
            return len(ROLES)
        if not self.candidates("claim", names):
            return 0
        return sum(bool(self.candidates(role, names)) for role in ROLES)

    def candidates(self, role: str, names: Sequence[str]) -> list[str]:
        """Return the columns that could fill a role."""
        if role in self.columns:
            wanted = self.columns[role]
            if not wanted:
                return []
            exact = [name for name in names if name == wanted]
            return exact or [name for name in names if fold(name) == fold(wanted)]
        taken = {fold(name) for name in self.columns.values()}
        free = [name for name in names if fold(name) not in taken]
        if role == "source" and not self.candidates("num_labels", names):
            # In a spreadsheet, "Source" is a publisher or a link, and would split the rows for neutralization.
            return [name for name in free if name == role]
        if _has_model_verdicts(names):
            free = [name for name in free if fold(name) != "verdict"]
        own_name = [name for name in free if fold(name) == role]
        return own_name or [name for name in free if fold(name) in _OTHER_NAMES.get(role, ())]

    def _is_needed(self, role: str, names: Sequence[str]) -> bool:
        """Say whether it is an error that no column fills a role."""
        if role == "claim":
            return True
        if role in self.columns:
            return bool(self.columns[role])
        # An unknown column might be the evidence, so do not silently read the rows as having none.
        known = {name for other in ROLES for name in self.candidates(other, names)}
        known |= {name for name in names if fold(name) in self.columns}
        return role == "evidence" and not known.issuperset(names)

    def _match_columns(self, names: tuple[str, ...], roles: Iterable[str], place: str) -> dict[str, str]:
        matched = {}
        if our_column(CHECKED_CLAIM, names) and not self.candidates("claim", names):
            raise DataError(f"{place}: no row is reviewed. Fill in '{CORRECTION}' with one of {', '.join(CHOICES)}.")
        for role in roles:
            found = self.candidates(role, names)
            option = f"columns={{{role!r}: NAME}} or --column {role}=NAME"
            if len(found) > 1:
                raise DataError(f"{place}: the {role} could be {found[0]!r} or {found[1]!r}. Choose with {option}.")
            if found:
                matched[role] = found[0]
            elif role == "label" and role not in self.columns and _has_model_verdicts(names):
                logger.warning(
                    "The column 'verdict' holds a model's answers, as its probabilities show, so it is not read as "
                    "the label. Review rows in the column 'correction', or name gold labels with --column label=NAME."
                )
            elif self._is_needed(role, names):
                hint = " If there is none, give it an empty NAME." if role == "evidence" else ""
                raise DataError(
                    f"{place}: no {self.columns.get(role) or role!r} column among {', '.join(map(repr, names))}. "
                    f"Name it with {option}.{hint}"
                )
        return matched

    @cached_property
    def _own_labels(self) -> dict[str, int | None]:
        return {fold_label(spelling): find_label(name) for spelling, name in self.labels.items()}

    def _parse(self, role: str, value: Any, place: str) -> Any:
        text = _cell_text(role, stored(value) if role in _NUMBERS else value, place)
        if role == "claim" and not text:
            raise DataError(f"{place}: the claim is empty.")
        if role == "label":
            return self._parse_label(text, place)
        if role == "alpha":
            alpha = _number(text)
            if not -1 <= alpha < float("inf"):
                raise DataError(f"{place}: alpha is {text!r}, and must be a number from -1 up, such as -0.25.")
            return alpha
        if role == "num_labels":
            if text and _number(text) not in (2, 3):
                raise DataError(f"{place}: num_labels is {text!r}, and must be 2 or 3.")
            return int(_number(text)) if text else None
        return text

    def _find_label(self, text: str) -> int | None:
        return self._own_labels.get(fold_label(text), find_label(text) if text else UNLABELLED)

    def _parse_label(self, text: str, place: str) -> int:
        label = self._find_label(text)
        if label is None:
            problem = (
                f"the label {text!r} could mean any of {', '.join(LABELS)}. "
                f"Say which with labels={{{text!r}: NAME}} or --label {text + '=NAME'!r}."
            )
            raise LabelError(place, text, problem)
        return label


def _has_model_verdicts(names: Sequence[str]) -> bool:
    """Say whether `nkt verify` wrote the column `verdict`. Beside a user's own `verdict`, it writes `nkt_verdict`."""
    return {"verdict", "p_supports", "p_refutes"} <= set(map(fold, names))


def _cell_text(role: str, value: Any, place: str) -> str:
    """Return a cell as text. Evidence may be a list of sentences, which are joined."""
    if role == "evidence" and isinstance(value, str):
        value = spelled_list(value.strip())
    if role == "evidence" and isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = " ".join(part.strip() for part in value)
    if isinstance(value, list | dict):
        raise DataError(f"{place}: the {role} must be text, and is a nested {type(value).__name__}.")
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():  # A column of whole numbers with a gap is stored as floats.
        value = int(value)
    text = without_surrogates(str(value).strip().replace("\r\n", "\n"))
    if len(text) > MAX_CELL:
        raise DataError(f"{place}: the {role} is longer than {MAX_CELL:,} characters, which is the limit.")
    return text


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def spelled_list(text: str) -> list[str] | str:
    """Parse a cell that holds a list of strings, as JSON or as pandas prints it. Return other text unchanged."""
    if not _LIST_OF_STRINGS.fullmatch(text):
        return text
    try:
        return [json.loads(part) if part[0] == '"' else ast.literal_eval(part) for part in _STRING.findall(text)]
    except (ValueError, SyntaxError):
        return text
