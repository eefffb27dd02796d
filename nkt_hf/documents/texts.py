"""Read a file as a text to check, or as a source to check it against."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from nkt_hf.documents.finding import find_documents
from nkt_hf.documents.passages import Passage
from nkt_hf.documents.readers import read_document, text_of
from nkt_hf.documents.readers.records import TOO_DEEP
from nkt_hf.documents.sources import by_sentence, source_passages
from nkt_hf.documents.splitting import read_file
from nkt_hf.documents.tree import Block, Heading, Paragraph, Table
from nkt_hf.errors import DataError, MissingFileError

# These are checked unconverted, so that offsets count the file's own characters.
_PLAIN_SUFFIXES = (".txt", ".md", ".markdown", ".json", ".jsonl", "")
# A text, a JSON record, a list of records or a file; or several.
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


def read_sources(sources: Sources) -> ReadSources:
    """Split each source into passages. Only a `Path` is read as a file, and never a string.

    An empty source keeps its number and gives no passage. A file that is there but cannot be read goes to `unread`.
    """
    given = list(sources) if isinstance(sources, list | tuple) else [sources]
    paths = [Path(one) for one in given if isinstance(one, PathLike)]
    for path in paths:
        _check_is_file(path)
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


def read_text(path: Path) -> str:
    """Return a text or Markdown file as it is, and any other document as Markdown.

    A document with an unread page is refused, because that page's claims would pass unchecked.
    """
    _check_is_file(path)
    try:
        if path.suffix.lower() in _PLAIN_SUFFIXES:
            return text_of(path)
        document = read_document(path)
    except DataError as error:
        raise DataError(f"{path.name} cannot be read: {str(error).replace(str(path), 'it')}") from error
    for position, cause in document.unread.items():
        raise DataError(f"{path.name} cannot be checked, because {position} cannot be read: {cause}")
    return "\n\n".join(map(_as_markdown, document.blocks))


def _as_text(source: object) -> str:
    if source is None or isinstance(source, str):
        return source or ""
    if not isinstance(source, Mapping | list | tuple):
        raise DataError(f"it must be a text or a JSON record, and is a {type(source).__name__}.")
    try:
        return json.dumps(source, default=lambda value: dict(value) if isinstance(value, Mapping) else str(value))
    except RecursionError:
        raise DataError(TOO_DEEP) from None
    except (TypeError, ValueError) as error:
        raise DataError(f"it is not JSON ({error}).") from error


def _check_is_file(path: Path) -> None:
    if path.is_dir():
        raise DataError(f"{path} is a folder. Name a file, or search the folder with documents= or --documents.")
    if not path.is_file():
        raise MissingFileError(f"{path}: there is no such file.")


def _as_markdown(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * min(6, max(1, int(block.level)))} {block.text}"
    if isinstance(block, Table):
        return "\n".join(_table_lines(block))
    assert isinstance(block, Paragraph)  # The other blocks come only from JSON.
    return f"{'  ' * (block.depth - 1)}- {block.text}" if block.depth else block.text


def _table_lines(table: Table) -> Iterator[str]:
    if table.caption:
        yield f"**{table.caption}**\n"
    for number, row in enumerate(table.rows):
        yield "| " + " | ".join(" ".join(cell.replace("|", "¦").split()) for cell in row.cells) + " |"
        if number == 0:
            yield "|" + "---|" * len(row.cells)
