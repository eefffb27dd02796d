"""Find the texts, with their questions and sources, in each record of a log or a table."""

import ast
import json
import math
import re
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nkt_hf.data.files import limits
from nkt_hf.data.files.conversations import ASSISTANT, assistant_turns, is_message, source_values
from nkt_hf.data.files.decoding import open_text
from nkt_hf.data.files.records import Placed, Record, as_text
from nkt_hf.data.files.roles import spelled_list
from nkt_hf.data.files.tables import read_records, table_format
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
    "messages": ("messages", "conversation", "conversations"),
}
_CONVERSATION_ID = re.compile(r"(?:conversation|conv|chat|dialog|dialogue|session|thread|trace)[ _-]?id", re.IGNORECASE)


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
        turn: In a conversation, the position of the text's message, from 1.
    """

    place: str
    record: Record
    text: str
    question: str | None = None
    sources: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    problem: str | None = None
    turn: int | None = None

    @property
    def kept_columns(self) -> Record:
        """The record without the text and the sources, which a sheet would repeat for each sentence."""
        left_out = [self.columns.get(role) for role in ("text", "sources", "messages")]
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
        if path.is_file() and table_format(path) == ".json" and (record := self._one_conversation(path, encoding)):
            return self.read(iter([(str(path), record)]), str(path))
        return self.read(read_records(path, self._header_score, encoding, sheet), str(path))

    def read(self, records: Placed, name: str) -> list[TextRow]:
        """Return each record's texts. A key that only some records lack counts as an empty cell in them."""
        placed = list(records)
        if not placed:
            raise DataError(f"{name} has no rows.")
        if is_message(placed[0][1]) and not self._header_score(list(placed[0][1])):
            placed = list(_conversations([record for _, record in placed], name))
        rows = [row for place, record in placed for row in self._rows(place, record)]
        found = {role for row in rows for role in row.columns}
        needed = set() if "messages" in found else {"text", "sources"} if self.needs_sources else {"text"}
        for role in _NAMES:
            if (role in needed or self.given.get(role)) and role not in found:
                other_way = ", or give all rows the same --sources or --documents" if role == "sources" else ""
                raise DataError(
                    f"{rows[0].place}: no column holds the {role}, among {', '.join(map(repr, rows[0].record))}. "
                    f"Name it with --column {role}=NAME{other_way}."
                )
        return rows

    def _rows(self, place: str, record: Record) -> list[TextRow]:
        """A record with both a text and its sources is read as those, unless the user has named its messages."""
        columns = self._matched(list(record))
        cells = {role: _value(record.get(columns.get(role, ""))) for role in _NAMES}
        is_whole = cells["text"] and ("sources" in columns or not self.needs_sources) and "messages" not in self.given
        if "messages" in columns and not is_whole and (cells["messages"] or "text" not in columns):
            return _turn_rows(place, record, columns, cells)
        columns.pop("messages", None)
        return [_text_row(place, record, columns, cells)]

    def _one_conversation(self, path: Path, encoding: str | None) -> Record | None:
        """Return a JSON file's object if it is one conversation. As a table, its messages would be the rows."""
        with suppress(ValueError, RecursionError, OSError, EOFError, zlib.error), open_text(path, encoding) as file:
            text = file.read(limits.MAX_DOCUMENT).lstrip()
            record = json.loads(text) if text.startswith("{") else {}
            messages = record.get(self._matched(list(record)).get("messages"))
            if isinstance(messages, list) and any(map(is_message, messages)) and not limits.is_too_deep(record):
                return record
        return None  # Reading it as a table reports any fault.

    def _header_score(self, names: list[str]) -> int:
        columns = self._matched(names)
        return len(columns) if columns.keys() & {"text", "messages"} else 0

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


def _conversations(messages: list[Record], name: str) -> Placed:
    """Turn a table with a message in each row into a record for each conversation."""
    column = next((one for one in messages[0] if _CONVERSATION_ID.fullmatch(one)), None)
    if column is None:
        yield name, {"messages": messages}
        return
    by_id: dict[str, list[Record]] = {}
    for message in messages:
        by_id.setdefault(as_text(message.get(column)), []).append(message)
    for key, own in by_id.items():
        yield f"{name}, {column} {key}", {column: own[0].get(column), "messages": own}


def _text_row(place: str, record: Record, columns: Mapping[str, str], cells: Record) -> TextRow:
    text, question, sources = cells["text"], cells["question"], cells["sources"]
    if isinstance(text, list | dict):
        return TextRow(place, record, "", columns=columns, problem=f"the text is a nested {type(text).__name__}.")
    problem = None if as_text(text).strip() else "the text is empty."
    return TextRow(place, record, as_text(text), as_text(question) or None, _sources(sources), columns, problem)


def _turn_rows(place: str, record: Record, columns: Mapping[str, str], cells: Record) -> list[TextRow]:
    """Return a row for each assistant turn. The record's own sources precede them all, and its own text is the last."""
    messages = _parsed(cells["messages"].strip()) if isinstance(cells["messages"], str) else cells["messages"]
    try:
        turns = list(assistant_turns(messages))
        if cells["text"] and not (turns and turns[-1].text == cells["text"]):
            turns = list(assistant_turns([*messages, {"role": ASSISTANT, "content": cells["text"]}]))
        if not turns:
            raise DataError("no assistant turn has any text.")
    except DataError as error:
        return [TextRow(place, record, "", columns=columns, problem=str(error))]
    prompts = source_values(record.get("system"))  # Anthropic's system prompt is not among the messages.
    rows = []
    for turn in turns:
        sources = [source for cell in (cells["sources"], *turn.sources, *prompts) for source in _sources(cell)]
        question = turn.question or as_text(cells["question"]) or None
        rows.append(
            TextRow(f"{place}, turn {turn.number}", record, turn.text, question, sources, columns, None, turn.number)
        )
    return rows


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
