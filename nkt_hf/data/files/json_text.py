"""JSON and JSON Lines."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from nkt_hf.data.files import limits
from nkt_hf.data.files.decoding import lines_of
from nkt_hf.data.files.records import Placed, Record
from nkt_hf.errors import DataError

_PEEKED = 1024


def json_lines(lines: Iterable[str], name: str) -> Placed:
    """Yield the place and the object of each line of a JSON Lines file."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = f"{name}, line {number}"
        try:
            record = _parsed(line, place)
        except json.JSONDecodeError as error:
            problem = "this is an HTML page" if line.lstrip().startswith("<") else error.msg
            raise DataError(f"{place}: expected one whole JSON object on the line ({problem}).") from error
        yield place, _record(record, place)


def starts_an_array(file: IO[str]) -> bool:
    """Say whether a `.jsonl` file holds one JSON array, as many exports do."""
    start = file.read(_PEEKED).lstrip()
    file.seek(0)
    return start.startswith("[")


def json_document(file: IO[str], path: Path) -> Placed:
    """Read a list of objects, an object that holds one such list, an object of columns, or JSON Lines."""
    text = file.read(limits.MAX_UNPACKED + 1)
    limits.check_size(path, limits.MAX_UNPACKED, len(text))
    try:
        content = _parsed(text, str(path)) if text.strip() else []
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise DataError(f"{path}, line {error.lineno}: this is not whole JSON ({error.msg}).") from error
        file.seek(0)
        yield from json_lines(lines_of(file, str(path)), str(path))
        return
    for number, record in enumerate(_rows(content, path), 1):
        place = f"{path}, row {number}"
        yield place, _record(record, place)


def _rows(content: Any, path: Path) -> list[Any]:
    if not isinstance(content, dict):
        return content if isinstance(content, list) else [content]
    values = list(content.values())
    tables = [name for name, part in content.items() if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(tables) > 1:
        raise DataError(f"{path}: the rows could be under {tables[0]!r} or {tables[1]!r}. Save each as its own file.")
    if tables and not any(name.casefold() == "claim" for name in content):
        return content[tables[0]]
    if values and all(isinstance(part, list) and len(part) == len(values[0]) for part in values):
        return [dict(zip(content, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(part, dict) for part in values):
        if all(key.isdecimal() for part in values for key in part):  # As pandas writes a table by default.
            keys = dict.fromkeys(key for part in values for key in part)
            return [{name: column.get(key) for name, column in content.items()} for key in keys]
        return [{"id": key, **record} for key, record in content.items()]
    return [content]


def _record(value: Any, place: str) -> Record:
    if not isinstance(value, dict):
        raise DataError(f"{place}: expected a JSON object, and found a {type(value).__name__}.")
    return value


def _parsed(text: str, place: str) -> Any:
    too_deep = f"{place}: the JSON is nested more than {limits.MAX_NESTING} levels deep, which is the limit."
    try:
        content = json.loads(text)
    except RecursionError:
        raise DataError(too_deep) from None
    except json.JSONDecodeError:
        raise
    except ValueError as error:  # A number of thousands of digits.
        raise DataError(f"{place}: {error}") from error
    if text.count("[") + text.count("{") > limits.MAX_NESTING and limits.is_too_deep(content, limits.MAX_NESTING):
        raise DataError(too_deep)
    return content
