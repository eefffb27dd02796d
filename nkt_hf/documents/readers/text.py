"""Strings, text files and Markdown files: all are read as Markdown, which may contain JSON or CSV."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, groupby
from pathlib import Path

from nkt_hf.data.files import limits
from nkt_hf.documents.passages import closed
from nkt_hf.documents.readers import text_of
from nkt_hf.documents.readers.delimited import find_tables
from nkt_hf.documents.readers.markdown import from_markdown
from nkt_hf.documents.readers.records import find_json, json_values, record_blocks
from nkt_hf.documents.tidying import join_broken_words
from nkt_hf.documents.tree import Block, Document, Heading, Paragraph, Piece
from nkt_hf.text import without_surrogates

# A private-use character. Followed by a number, it replaces JSON or CSV while the Markdown is parsed.
_PLACEHOLDER = "\ue001"
_HASH_HEADING = re.compile(r"^#{1,6} \D", re.MULTILINE)
_HEADING_WORDS = 12
_MARKS = (*"\n*_`~[<&|\\", "- ", "+ ", "> ")
_FIELD = re.compile(r"(?:[\w-]+|[A-Z][^\s,.:]*(?: [^\s,.:]+){1,3}): +\S")


def read(path: Path) -> Document:
    text, suffix = text_of(path), path.suffix.lower()
    if suffix in (".json", ".jsonl"):
        limits.check_cells(text)
        return Document(record_blocks(json_values(text), _blocks))
    return from_text(text, is_markdown_file=suffix != ".txt")


def from_text(text: str, is_markdown_file: bool = False) -> Document:
    """Read a string. Front matter is skipped only in a Markdown file: elsewhere, dashes often separate chunks."""
    text = without_surrogates(text).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    limits.check_cells(text)
    limits.check_count(sum(map(text.count, _MARKS)), limits.MAX_IN_MARKDOWN)
    prose, line_numbers, data = _without_data(text)
    document = from_markdown(prose, line_numbers, is_markdown_file)
    blocks: list[Block] = []
    for block in document.blocks:
        blocks += _with_data(block, data) if isinstance(block, Paragraph) else [block]
    return replace(document, blocks=blocks if _HASH_HEADING.search(prose) else list(_with_guessed_headings(blocks)))


def _blocks(text: str) -> list[Block]:
    return from_text(text).blocks


def _data_spans(text: str) -> Iterator[tuple[int, int, list[Block]]]:
    """Yield the start, the end and the blocks of each piece of JSON or CSV, in order."""
    taken, line = 0, 1
    for start, end, values in [*find_json(text), (len(text), len(text), [])]:
        for table_start, table_end, tables in find_tables(text[taken:start], line):
            yield taken + table_start, taken + table_end, tables
        if values:
            yield start, end, record_blocks(values, _blocks)
        line += text.count("\n", taken, end)
        taken = end


def _without_data(text: str) -> tuple[str, list[int], dict[str, list[Block]]]:
    """Put a placeholder paragraph in place of each piece of data.

    Returns:
        The new text, the original number of each of its lines, and the blocks of each placeholder.
    """
    prose, taken = "", 0
    data: dict[str, list[Block]] = {}
    for start, end, blocks in _data_spans(text):
        placeholder = f"{_PLACEHOLDER}{len(data)}"
        data[placeholder] = blocks
        # The added line breaks are "\r", so that they are not counted below.
        prose += f"{text[taken:start]}\r\r{placeholder}\r\r" + "\n" * text.count("\n", start, end)
        taken = end
    prose += text[taken:]
    line_numbers = accumulate((mark == "\n" for mark in re.findall("[\r\n]", prose)), initial=1)
    return prose.replace("\r", "\n"), list(line_numbers), data


def _with_data(paragraph: Paragraph, data: dict[str, list[Block]]) -> Iterator[Block]:
    """Replace each placeholder by its blocks. In fenced code, it is one of a paragraph's lines."""
    for is_data, lines in groupby(paragraph.pieces, lambda line: line.text in data):
        if is_data:
            yield from (block for line in lines for block in data[line.text])
        else:
            yield replace(paragraph, pieces=_unwrapped(list(lines)))


def _unwrapped(lines: list[Piece]) -> tuple[Piece, ...]:
    """A line break is a space, except after a word's hyphen. Lines of "key: value" are separated by semicolons."""
    fields = [bool(_FIELD.match(line.text)) for line in lines]
    if sum(fields) > 1 and all(fields[1:]):
        return (*(Piece(position, closed(text, ";")) for position, text in lines[:-1]), lines[-1])
    return join_broken_words(lines)


def _with_guessed_headings(blocks: list[Block]) -> Iterator[Block]:
    """Take a short paragraph with no closing punctuation for a heading. Of two at the start, the first is the title."""
    for at, block in enumerate(blocks):
        if not isinstance(block, Paragraph) or not _looks_like_heading(block) or at + 1 == len(blocks):
            yield block
        elif not _looks_like_heading(blocks[at + 1]):
            yield Heading(block.pieces[0].position, block.text, level=2, is_guessed=True)
        else:
            yield block if at else Heading(block.pieces[0].position, block.text, level=1, is_guessed=True)


def _looks_like_heading(block: Block) -> bool:
    if not isinstance(block, Paragraph) or block.depth or block.is_note:
        return False
    text = block.text
    is_short = len(text.split(maxsplit=_HEADING_WORDS)) <= _HEADING_WORDS
    return is_short and text[-1].isalnum() and not text[0].islower() and ";" not in text
