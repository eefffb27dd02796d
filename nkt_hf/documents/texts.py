"""Read a file as a text to check, or as a source to check it against."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, TypeAlias
from nkt_hf.documents.finding import find_documents
from nkt_hf.text import without_surrogates
from pathlib import Path

from nkt_hf.documents.passages import Passage
from nkt_hf.documents.readers import read_document
from nkt_hf.documents.readers.plain import text_of
from nkt_hf.documents.sources import by_sentence, source_passages
from nkt_hf.documents.splitting import read_passages
from nkt_hf.documents.tree import Block, Heading, Table
from nkt_hf.errors import DataError, MissingFileError

# These are checked as they stand, so that offsets count the file's own characters.
_PLAIN_SUFFIXES = (".txt", ".md", ".markdown", "")
# A text, a JSON record or a file; or several.
Source: TypeAlias = str | Mapping[str, Any] | PathLike[str]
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


def read_sources(sources: Sources) -> ReadSources:
    """Split each source into passages. Only a `Path` is read as a file, and never a string."""
    given = list(sources) if isinstance(sources, list | tuple) else [sources]
    files = find_documents([Path(one) for one in given if isinstance(one, PathLike) and Path(one).is_file()])
    file_names = {path: name for name, path in files.items()}
    names: list[str] = []
    passages: list[Passage] = []
    for number, source in enumerate(given, 1):
        names.append(file_names.get(Path(source), str(source)) if isinstance(source, PathLike) else source_name(number))
        if isinstance(source, PathLike):
            passages += read_source(Path(source), names[-1])
        elif isinstance(source, Mapping):
            passages += source_passages(json.dumps(dict(source), default=str), names[-1])
        elif isinstance(source, str):
            passages += source_passages(without_surrogates(source), names[-1])
        else:
            raise DataError(f"Source {number} must be a text or a JSON record, and is a {type(source).__name__}.")
    return ReadSources(tuple(passages), tuple(names))


def read_text(path: Path) -> str:
    """Return a text or Markdown file as it is, and any other document as Markdown."""
    _check_is_file(path)
    try:
        if path.suffix.lower() in _PLAIN_SUFFIXES:
            return text_of(path)
        return "\n\n".join(map(_as_markdown, read_document(path).blocks))
    except DataError as error:
        raise DataError(f"{path.name} cannot be read: {_reason(error, path)}") from error


def read_source(path: Path, name: str) -> tuple[Passage, ...]:
    """Return the sentences of a document, or the fields of a JSON file. `name` is how they are cited."""
    _check_is_file(path)
    try:
        if path.suffix.lower() != ".json":
            return tuple(by_sentence(read_passages(path, name)))
        text = text_of(path)
        json.loads(text)
        return tuple(source_passages(text, name))
    except (ValueError, RecursionError) as error:
        raise DataError(f"{name} cannot be read: {_reason(error, path)}") from error


def _check_is_file(path: Path) -> None:
    if path.is_dir():
        raise DataError(f"{path} is a folder. Name a file, or search the folder with documents= or --documents.")
    if not path.is_file():
        raise MissingFileError(f"{path}: there is no such file.")


def _reason(error: Exception, path: Path) -> str:
    return str(error).replace(str(path), "it")


def _as_markdown(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * min(6, max(1, int(block.level)))} {block.text}"
    if isinstance(block, Table):
        return "\n".join(_table_lines(block))
    return f"{'  ' * (block.depth - 1)}- {block.text}" if block.depth else block.text


def _table_lines(table: Table) -> Iterator[str]:
    if table.caption:
        yield f"**{table.caption}**\n"
    for number, row in enumerate(table.rows):
        yield "| " + " | ".join(" ".join(cell.replace("|", "¦").split()) for cell in row.cells) + " |"
        if number == 0:
            yield "|" + "---|" * len(row.cells)
