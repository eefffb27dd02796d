"""Read a file as a text to check, or as a source to check it against."""

import json
from collections.abc import Iterator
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
