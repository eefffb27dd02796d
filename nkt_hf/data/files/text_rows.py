"""Find the text, its question and its sources in each record of a log or a table."""

import ast
import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nkt_hf.data.files.records import Placed, Record, as_text
from nkt_hf.data.files.roles import spelled_list
from nkt_hf.data.files.tables import read_records
from nkt_hf.errors import DataError, OptionError
from nkt_hf.labels import fold

# The usual names of each role's column. The first that a table has is taken.
_NAMES = {
    "text": ("answer", "response", "summary", "output", "actual_output", "completion", "prediction", "text", "claim"),
    "question": ("question", "query", "user_input"),
    "sources": (
        *("sources", "contexts", "retrieved_contexts", "retrieval_context", "context", "passages", "documents"),
        *("evidence", "document", "article", "doc", "source"),
    ),
}


@dataclass(frozen=True)
class TextRow:
    """A text to check.

    Attributes:
        place: The file and line, for messages.
        record: The user's record, unchanged.
        text, question: What to check, and the question that it answers.
        sources: The row's own sources, each a text or a record as JSON. There may be none.
        columns: The column that fills each role.
        problem: Why the row cannot be checked, if it cannot.
    """

    place: str
    record: Record
    text: str
    question: str | None = None
    sources: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    problem: str | None = None

    @property
    def kept_columns(self) -> Record:
        """The record without the text and the sources, which a sheet would repeat for each sentence."""
        left_out = self.columns.get("text"), self.columns.get("sources")
        return {name: value for name, value in self.record.items() if name not in left_out}


@dataclass(frozen=True)
class TextColumns:
    """Finds the column of each role.

    Attributes:
        given: The user's own name for a role. None says that there is no such column.
        needs_sources: Whether the table must have a column of sources.
    """

    given: Mapping[str, str | None]
    needs_sources: bool

    def __post_init__(self) -> None:
        if unknown := self.given.keys() - _NAMES.keys():
            raise OptionError(f"--column takes the roles {', '.join(_NAMES)}, and not {unknown.pop()!r}.")

    def read_file(self, path: Path, encoding: str | None, sheet: str | None) -> list[TextRow]:
        return self.read(read_records(path, self._header_score, encoding, sheet), str(path))

    def read(self, records: Placed, name: str) -> list[TextRow]:
        """Return each record's text. A key that only some records lack counts as an empty cell in them."""
        rows = [_text_row(place, record, self._matched(list(record))) for place, record in records]
        if not rows:
            raise DataError(f"{name} has no rows.")
        for role in _NAMES:
            is_needed = role == "text" or self.given.get(role) or (role == "sources" and self.needs_sources)
            if is_needed and not any(role in row.columns for row in rows):
                other_way = ", or give all rows the same --sources or --documents" if role == "sources" else ""
                raise DataError(
                    f"{rows[0].place}: no column holds the {role}, among {', '.join(map(repr, rows[0].record))}. "
                    f"Name it with --column {role}=NAME{other_way}."
                )
        return rows

    def _header_score(self, names: list[str]) -> int:
        columns = self._matched(names)
        return len(columns) if "text" in columns else 0

    def _matched(self, names: list[str]) -> dict[str, str]:
        by_folded = {fold(name): name for name in reversed(names)}
        taken = {fold(name) for name in self.given.values()}
        columns = {}
        for role, usual in _NAMES.items():
            wanted = [name for name in usual if name not in taken]
            if role in self.given:
                wanted = [fold(self.given[role])] if self.given[role] else []
            found = [by_folded[name] for name in wanted if name in by_folded]
            if found:
                columns[role] = found[0]
        return columns


def _text_row(place: str, record: Record, columns: Mapping[str, str]) -> TextRow:
    text, question, sources = (_value(record.get(columns.get(role, ""))) for role in _NAMES)
    if isinstance(text, list | dict):
        return TextRow(place, record, "", columns=columns, problem=f"the text is a nested {type(text).__name__}.")
    problem = None if as_text(text).strip() else "the text is empty."
    return TextRow(place, record, as_text(text), as_text(question) or None, _sources(sources), columns, problem)


def _value(cell: Any) -> Any:
    return "" if cell is None or (isinstance(cell, float) and math.isnan(cell)) else cell


def _sources(cell: Any) -> list[str]:
    """Return a cell's sources. An empty one keeps its place among the others, since `[2]` cites the second."""
    if isinstance(cell, str):
        cell = _parsed(cell.strip())
    is_table = isinstance(cell, list) and len(cell) > 1 and all(map(_is_table_row, cell))
    parts = cell if isinstance(cell, list) and not is_table else [cell]
    texts = [as_text(_value(part)) for part in parts]
    return texts if any(map(str.strip, texts)) else []


def _is_table_row(part: Any) -> bool:
    """A list of such rows is one table, and not several sources."""
    return isinstance(part, list) and len(part) > 1 and not any(isinstance(one, list | dict) for one in part)


def _parsed(cell: str) -> Any:
    """Return the list or the record that a cell holds, as JSON or as pandas writes it. Any other cell is a text."""
    strings = spelled_list(cell)  # NumPy writes them without commas, which Python would read as one string.
    if isinstance(strings, str) and cell.startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                value = json.loads(as_text(parse(cell)))
                items = value if isinstance(value, list) else [value]
                if not any(isinstance(item, int | float) for item in items):  # "[1, 2]" is no list of sources.
                    return value
    return strings
