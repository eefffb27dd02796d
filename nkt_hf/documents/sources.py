"""Read sources into passages of one sentence or one row each, from which a claim's evidence is selected."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from nkt_hf.documents.finding import check_is_file, find_documents
from nkt_hf.documents.passages import Passage
from nkt_hf.documents.readers.records import TOO_DEEP, is_cell
from nkt_hf.documents.readers.text import from_text
from nkt_hf.documents.sentences import sentence_spans
from nkt_hf.documents.splitting import passages_of, read_file
from nkt_hf.errors import DataError

# A text, a JSON record, a list of records or of rows, or a file; or several.
Source: TypeAlias = str | Mapping[str, Any] | Sequence[Any] | PathLike[str] | None
Sources: TypeAlias = Source | Sequence[Source]


@dataclass(frozen=True)
class ReadSources:
    """What some sources say.

    Attributes:
        passages: Their sentences and table rows, in order. A passage's `file` is its source's name.
        names: The name of each source, in order, so that the mark `[2]` cites `names[1]`.
        unread: Each source or page that could not be read, with the cause.
    """

    passages: tuple[Passage, ...]
    names: tuple[str, ...]
    unread: dict[str, str] = field(default_factory=dict)


def source_name(number: int) -> str:
    return f"source {number}"


def source_list(sources: Sources) -> list[Source]:
    """Return each source apart. Rows of one length are one table."""
    sources = _plain(sources)
    if not isinstance(sources, list | tuple):
        return [sources]
    given = list(map(_plain, sources))
    is_table = len(given) > 1 and all(_is_row(one) and len(one) == len(given[0]) for one in given)
    return [given] if is_table else given


def read_sources(sources: Sources) -> ReadSources:
    """Split each source into passages. Only a `Path` is read as a file, and never a string.

    An empty source keeps its number and gives no passage. A file that is there but cannot be read goes to `unread`.
    """
    given = source_list(sources)
    paths = [Path(one) for one in given if isinstance(one, PathLike)]
    for path in paths:
        check_is_file(path)
    file_names = {path: name for name, path in find_documents(list(dict.fromkeys(paths))).items()}
    names: list[str] = []
    passages: list[Passage] = []
    unread: dict[str, str] = {}
    for number, source in enumerate(given, 1):
        name = file_names[Path(source)] if isinstance(source, PathLike) else source_name(number)
        names.append(name)
        try:
            if isinstance(source, PathLike):
                own, unread_pages = read_file(Path(source), name)
                passages += by_sentence(own)
                unread |= unread_pages
            else:
                passages += source_passages(_as_text(source), name)
        except DataError as error:
            if not isinstance(source, PathLike):
                raise DataError(f"Source {number} cannot be read: {error}") from error
            unread[name] = str(error)
    return ReadSources(tuple(passages), tuple(names), unread)


def source_passages(text: str, name: str | None = None) -> list[Passage]:
    """Return the sentences and rows of a string, as if it were the content of the file `name`.

    >>> [one.full_text for one in source_passages('{"name": "Lark Cafe", "outdoorSeating": false, "music": null}')]
    ['name Lark Cafe does not have outdoor seating.']
    """
    return by_sentence(passages_of(from_text(text), name))


def by_sentence(passages: Sequence[Passage]) -> list[Passage]:
    """Split passages into their sentences. A table's row stays whole."""
    return [
        replace(passage, text=passage.text[start:end])
        for passage in passages
        for start, end in ([(0, len(passage.text))] if passage.columns else sentence_spans(passage.text))
    ]


def _plain(value: Any) -> Any:
    """Return a numpy array or a pandas Series as a list, a numpy scalar as Python's, and a missing value as None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str | Mapping | list | tuple | PathLike | None):
        return value
    import pandas as pd  # It is slow to import, and most sources do not need it.

    return None if pd.isna(value) is True else value


def _is_row(value: object) -> bool:
    if not isinstance(value, list | tuple) or len(value) < 2:
        return False
    return all(not isinstance(cell, Mapping | list | tuple | PathLike) and is_cell(cell) for cell in value)


def _as_json(value: object) -> object:
    """Convert what the json module cannot write."""
    if isinstance(value, Mapping):
        return dict(value)
    plain = _plain(value)
    return str(value) if plain is value else plain


def _as_text(source: object) -> str:
    if source is None or isinstance(source, str):
        return source or ""
    if not isinstance(source, Mapping | list | tuple):
        raise DataError(f"it must be a text, a JSON record or a Path, not {type(source).__name__}.")
    try:
        return json.dumps(source, default=_as_json)
    except RecursionError:
        raise DataError(TOO_DEEP) from None
    except (TypeError, ValueError) as error:
        raise DataError(f"it is not JSON ({error}).") from error
