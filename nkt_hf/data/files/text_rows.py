"""Find the text, its question and its sources in each record of a log or a table."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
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
        place: Where it stands.
        record: Its record as it was.
        text, question, sources: What to check. A source is a text, a JSON record or a file.
        columns: The column that fills each role.
        problem: Why it cannot be checked, if it cannot.
    """

    place: str
    record: Record
    text: str
    question: str | None = None
    sources: Sequence[Any] = ()
    columns: Mapping[str, str] | None = None
    problem: str | None = None


@dataclass(frozen=True)
class TextColumns:
    """How to find each role's column.

    Attributes:
        given: The user's own name for a role. None says that there is no such column.
        needs_sources: Whether each record must bring its sources.
    """

    given: Mapping[str, str | None]
    needs_sources: bool

    def __post_init__(self) -> None:
        if unknown := self.given.keys() - _NAMES.keys():
            raise OptionError(f"--column takes the roles {', '.join(_NAMES)}, and not {unknown.pop()!r}.")

    def read_file(self, path: Path, encoding: str | None, sheet: str | None) -> Iterator[TextRow]:
        return self.read(read_records(path, self._header_score, encoding, sheet), str(path))

    def read(self, records: Placed, name: str) -> Iterator[TextRow]:
        """Yield each record's text. The first record must have the columns; a later one that lacks them fails alone."""
        count = 0
        for count, (place, record) in enumerate(records, 1):
            columns = self._matched(list(record))
            problem = self._lacking(columns, record)
            if problem and count == 1:
                raise DataError(f"{place}: {problem}")
            yield TextRow(place, record, "", problem=problem) if problem else self._row(place, record, columns)
        if not count:
            raise DataError(f"{name} has no rows.")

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

    def _lacking(self, columns: Mapping[str, str], record: Record) -> str | None:
        for role in _NAMES:
            is_needed = role == "text" or self.given.get(role) or (role == "sources" and self.needs_sources)
            if is_needed and role not in columns:
                other_way = ", or give all rows the same --sources or --documents" if role == "sources" else ""
                return (
                    f"no column holds the {role}, among {', '.join(map(repr, record))}. "
                    f"Name it with --column {role}=NAME{other_way}."
                )
        return None

    def _row(self, place: str, record: Record, columns: Mapping[str, str]) -> TextRow:
        text, question, sources = (_value(record.get(columns.get(role, ""))) for role in _NAMES)
        if isinstance(text, list | dict):
            return TextRow(place, record, "", problem=f"the text is a nested {type(text).__name__}.")
        text, question, sources = as_text(text), as_text(question), _sources(sources)
        problem = None
        if not text.strip():
            problem = "the text is empty."
        elif self.needs_sources and not sources:
            problem = "it has no sources."
        return TextRow(place, record, text, question or None, sources, columns, problem)


def _value(cell: Any) -> Any:
    return "" if cell is None or (isinstance(cell, float) and math.isnan(cell)) else cell


def _sources(cell: Any) -> list[Any]:
    """A sheet's cell spells a list out, as JSON or as pandas prints one."""
    if isinstance(cell, str):
        cell = spelled_list(cell.strip())
    parts = cell if isinstance(cell, list) else [cell]
    texts = (as_text(_value(part)) for part in parts)
    return [text for text in texts if text.strip()]
