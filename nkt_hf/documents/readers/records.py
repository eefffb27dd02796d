"""JSON records. Short fields become a row. Long texts and nested records become sections under the record's name."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from nkt_hf.data.files import limits
from nkt_hf.documents.sentences import ends_a_sentence
from nkt_hf.documents.tables import is_number, key_words
from nkt_hf.documents.tree import Block, NamedRow, Row, Section, Table
from nkt_hf.errors import DataError

ReadText = Callable[[str], list[Block]]

TOO_DEEP = f"the JSON is nested more than {limits.MAX_NESTING} levels deep, which is the limit."
# Numbers stay as they were written, and NaN is null. A string may hold a line break, as it does in wrapped text.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)
_START = re.compile(r'(?:^|(?<=[:.] ))[ \t]*+(?=\{\s*"|\[\s*[\[{"])', re.MULTILINE)
_LINE_END = re.compile(r"[ \t]*[,.]?[ \t]*$", re.MULTILINE)
_SPACE, _NOT_SPACE = re.compile(r"\s*"), re.compile(r"\S")
_NAME_FIELDS = ("name", "title")
_HEADER_FIELDS = ("columns", "header", "headers")
_LONGEST_CELL = 160
_WORDS_IN_A_SENTENCE = 4


def json_values(text: str) -> list[Any]:
    """Return the one value of a JSON file, or each of a JSON Lines file."""
    values, at = [], 0
    while start := _NOT_SPACE.search(text, at):
        try:
            value, at = _decoded(text, start.start())
        except json.JSONDecodeError as error:
            raise DataError(f"line {error.lineno} is not valid JSON ({error.msg}).") from error
        values.append(value)
    return values


def find_json(text: str) -> list[tuple[int, int, list[Any]]]:
    """Return the start, the end and the values of each run of JSON in a text. JSON inside a sentence is left there."""
    runs: list[tuple[int, int, list[Any]]] = []
    at = 0
    while start := _START.search(text, at):
        try:
            value, at = _decoded(text, start.end())
        except json.JSONDecodeError as error:
            at = max(error.pos, start.end() + 1)
            continue
        if end := _LINE_END.match(text, at):
            follows_a_run = runs and _SPACE.fullmatch(text, runs[-1][1], start.end())
            first, _, values = runs.pop() if follows_a_run else (start.start(), 0, [])
            values.append(value)
            runs.append((first, end.end(), values))
    return runs


def _decoded(text: str, start: int) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RecursionError:
        raise DataError(TOO_DEEP) from None
    if limits.is_too_deep(value, limits.MAX_NESTING):
        raise DataError(TOO_DEEP)
    return value, end


def record_blocks(values: list[Any], read_text: ReadText) -> list[Block]:
    """Return the blocks of one JSON value or of several. A position is a path, such as `shops[2].reviews[0]`."""
    return list(_blocks(values[0] if len(values) == 1 else values, "", read_text))


def _blocks(value: Any, path: str, read_text: ReadText) -> Iterator[Block]:
    if isinstance(value, dict):
        value = _columns_as_records(value)
    if isinstance(value, dict) and _is_keyed_records(value):
        for key, record in value.items():
            if _is_keyed_records(record) or _columns_as_records(record) is not record:
                yield Section(key, list(_blocks(record, _joined(path, key), read_text)))
            else:
                yield from _record(record, _joined(path, key), read_text, key)
    elif isinstance(value, dict):
        yield from _record(value, path, read_text)
    elif isinstance(value, list) and len(value) > 1 and all(isinstance(row, list) and is_cell(row) for row in value):
        yield Table(tuple(Row(f"{path}[{at}]", tuple(map(_cell, row))) for at, row in enumerate(value)))
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from _blocks(item, f"{path}[{at}]", read_text)
    elif value is not None:
        yield Section("", read_text(value if isinstance(value, str) else _cell(value)), path)


def _record(record: dict[str, Any], path: str, read_text: ReadText, key: str = "") -> Iterator[Block]:
    """Yield a record's row, and then its other fields. `key` names a record that is a value of an object."""
    cells = [("", key)] if key else []
    others = []
    for keys, value in sorted(_fields(record), key=lambda field: not _is_name(*field)):
        column = " ".join(map(key_words, keys))
        if not is_cell(value) and not _is_name(keys, value):
            others.append((column, _joined(path, *keys), value))
        elif text := _cell(value):
            cells.append((column, text))
    name = ""
    if cells:
        columns, texts = zip(*cells, strict=True)
        name = texts[0] if columns[0].lower() in ("", *_NAME_FIELDS) else f"{columns[0]} {texts[0]}"
        if cells != [("", key)] or not others:
            yield NamedRow(path or "record", texts, columns)
    for column, inner_path, value in others:
        yield Section(f"{name}, {column}" if name else column, list(_blocks(value, inner_path, read_text)))


def _fields(record: dict[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the keys and the value of each field. An inner object is flattened, unless it is a table."""
    for key, value in record.items():
        if isinstance(value, dict) and not _is_keyed_records(value) and _columns_as_records(value) is value:
            yield from _fields(value, (*above, key))
        else:
            yield (*above, key), value


def _is_name(keys: tuple[str, ...], value: Any) -> bool:
    return len(keys) == 1 and keys[0].lower() in _NAME_FIELDS and isinstance(value, str)


def _is_keyed_records(value: dict[str, Any]) -> bool:
    """Say whether an object has the form `{"Holm": {"ships": 4}, "Skerry": {"ships": 9}}`."""
    return bool(value) and all(isinstance(inner, dict) for inner in value.values())


def _columns_as_records(value: dict[str, Any]) -> Any:
    """Return the records of a table that is stored by column, or as a header with rows. Other objects are unchanged."""
    header: list[Any] = next((value[key] for key in _HEADER_FIELDS if isinstance(value.get(key), list)), [])
    for key, rows in value.items() if header and is_cell(header) else ():
        if rows and isinstance(rows, list) and all(isinstance(row, list) and len(row) == len(header) for row in rows):
            others = {name: field for name, field in value.items() if field is not header and name != "index"}
            return others | {key: [dict(zip(map(_cell, header), row, strict=True)) for row in rows]}
    # pandas writes a column as an object whose keys count the rows.
    columns = [list(one.values()) if isinstance(one, dict) and "0" in one else one for one in value.values()]
    if len(columns) < 2 or not all(isinstance(one, list) and len(one) == len(columns[0]) > 1 for one in columns):
        return value
    # Two lists of words, such as pros and cons, may have the same length by chance.
    if not any(all(isinstance(cell, str) and is_number(cell) for cell in one) for one in columns):
        return value
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]


def is_cell(value: Any) -> bool:
    """Say whether a value is a word, a number or a list of them, and not prose or a record."""
    if isinstance(value, list):
        return all(not isinstance(item, list) and is_cell(item) for item in value)
    if not isinstance(value, str):
        return not isinstance(value, dict)
    text = _cell(value)
    return len(text) <= _LONGEST_CELL and not (ends_a_sentence(text) and len(text.split()) >= _WORDS_IN_A_SENTENCE)


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(filter(None, map(_cell, value)))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else " ".join(value.split())


def _joined(*keys: str) -> str:
    return ".".join(filter(None, keys))
