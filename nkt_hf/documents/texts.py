"""Read a file whose text is to be checked."""

from collections.abc import Iterator
from pathlib import Path

from nkt_hf.documents.finding import check_is_file
from nkt_hf.documents.readers import read_document, text_of
from nkt_hf.documents.tree import Block, Document, Heading, Paragraph, Table
from nkt_hf.errors import DataError

# These are checked unconverted, so that offsets count the file's own characters.
_PLAIN_SUFFIXES = (".txt", ".md", ".markdown", ".json", ".jsonl", "")


def read_text(path: Path) -> str:
    """Return a text or Markdown file as it is, and any other document as Markdown.

    A document with an unread page is refused, because that page's claims would pass unchecked.
    """
    check_is_file(path)
    try:
        if path.suffix.lower() in _PLAIN_SUFFIXES:
            return text_of(path)
        document = read_document(path)
    except DataError as error:
        raise DataError(f"{path.name} cannot be read: {str(error).replace(str(path), 'it')}") from error
    for position, cause in document.unread.items():
        raise DataError(f"{path.name} cannot be checked, because {position} cannot be read: {cause}")
    return as_markdown(document)


def as_markdown(document: Document) -> str:
    return "\n\n".join(map(_as_markdown, document.blocks))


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
