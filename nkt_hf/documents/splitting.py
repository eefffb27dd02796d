"""Split a document into passages, each with its title, headings and lead-in as context."""

import logging
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, zip_longest
from pathlib import Path

from nkt_hf.data.files import limits
from nkt_hf.documents.corpora import read_corpus
from nkt_hf.documents.passages import BETWEEN_CELLS, BETWEEN_HEADINGS, Passage
from nkt_hf.documents.readers import read_document
from nkt_hf.documents.sentences import chunk_spans, ends_a_sentence, sentence_spans
from nkt_hf.documents.tables import named_rows
from nkt_hf.documents.tidying import clean, tidied
from nkt_hf.documents.tree import Block, Document, Heading, NamedRow, Paragraph, Piece, Section, Table
from nkt_hf.errors import DataError

logger = logging.getLogger(__name__)

# A few sentences. With their context they fit the window of the default models.
PASSAGE_CHARACTERS = 400
_LONGEST_SENTENCE = 700
_LONGEST_CONTEXT_PART = 160
_LEAD_IN_WORDS = 12
_CAPTION = re.compile(r"Table \d[-.\d]*[:.]? [A-Z]")

NO_TEXT = "it holds no text."


def read_file(path: Path, name: str, is_named: bool = True) -> tuple[list[Passage], dict[str, str]]:
    """Return a file's passages, and why each unread page was not read. Raise `DataError` for an unreadable file."""
    if sentences := read_corpus(path, name):
        return sentences, {}
    document = read_document(path, is_named)
    passages = passages_of(document, name)
    if not passages:
        raise DataError(next(iter(document.unread.values()), NO_TEXT))
    return passages, {f"{name}, {position}": cause for position, cause in document.unread.items()}


def read_passages(path: Path, name: str) -> list[Passage]:
    """Return a file's passages, and log its unread pages."""
    passages, unread = read_file(path, name)
    for page, cause in unread.items():
        logger.warning("Skipped %s: %s", page, cause)
    return passages


def passages_of(document: Document, name: str | None) -> list[Passage]:
    """Return a document's passages. One that only repeats the one before it is dropped."""
    passages: list[Passage] = []
    size, last = 0, None
    for passage in _passages(document.blocks, clean(document.title), []):
        size += len(passage.text)
        limits.check_size(Path("it"), limits.MAX_DOCUMENT, size)
        content = passage.text, passage.context, passage.columns
        if content != last and any(map(str.isalnum, passage.text)):
            passages.append(replace(passage, file=name))
        last = content
    return passages


def _passages(blocks: list[Block], title: str, sections: list[str]) -> Iterator[Passage]:
    """`sections` are the titles of the sections that hold these blocks."""
    blocks = tidied(blocks)
    headings: list[Heading] = []
    lead_ins: dict[int, str] = {}  # By the depth of the paragraph that leads in.
    for block, following in zip_longest(blocks, blocks[1:]):
        if isinstance(block, Heading):
            headings = [one for one in headings if one.level < block.level]
        above = [*sections, *(heading.text for heading in headings)]
        if isinstance(block, Heading):
            # A heading with text under it is only that text's context, and not a passage.
            has_no_text = following is None or (isinstance(following, Heading) and following.level <= block.level)
            if has_no_text or block.is_guessed:
                yield from _split([Piece(block.position, block.text)], _context(title, above))
            headings.append(block)
            lead_ins = {}
        elif isinstance(block, Section):
            for passage in _passages(block.blocks, title, [*above, lead_ins.get(0, ""), block.title]):
                yield replace(passage, position=block.position or passage.position)
        elif isinstance(block, NamedRow):
            yield from _row_passages(block, _context(title, above, lead_ins.get(0, "")))
        elif isinstance(block, Table):
            caption = block.caption or _caption(lead_ins.get(0, ""), following)
            for row in named_rows(block.rows):
                yield from _row_passages(row, _context(title, above, caption, row.title))
            lead_ins = {}
        elif block.is_note:
            yield from _split(block.pieces, _context(title, sections))
        else:
            lead_ins = {depth: text for depth, text in lead_ins.items() if depth < block.depth}
            yield from _split(block.pieces, _context(title, above, *list(lead_ins.values())[-2:]))
            lead_ins[block.depth] = _lead_in(block)


def _context(title: str, headings: Sequence[str], *lead_ins: str) -> str:
    """Keep the first heading and the last two. A title that contains the first heading is left out."""
    names = list(filter(None, headings))
    names = names if len(names) <= 3 else [names[0], *names[-2:]]
    parts = ["" if names and names[0] in title else title, *names, *lead_ins]
    return BETWEEN_HEADINGS.join(dict.fromkeys(_shortened(part) for part in parts if part))


def _shortened(text: str) -> str:
    text = text.replace(BETWEEN_HEADINGS, " >\u00a0")
    return text if len(text) <= _LONGEST_CONTEXT_PART else text[:_LONGEST_CONTEXT_PART].rpartition(" ")[0] + "…"


def _lead_in(paragraph: Paragraph) -> str:
    """Return the sentence with which a paragraph may introduce a list or a table."""
    end = paragraph.text[-_LONGEST_SENTENCE:]
    is_label = len(end.split()) <= _LEAD_IN_WORDS and not ends_a_sentence(end) and ":" not in end
    if is_label or _CAPTION.match(end):
        return end
    if not end.endswith(":") and not paragraph.depth:
        return ""
    sentences = [end[start:stop] for start, stop in sentence_spans(end)]
    return sentences[-1] if end.endswith(":") else sentences[0]


def _caption(above: str, following: Block | None) -> str:
    """Return a table's lead-in, or the paragraph below the table if only that starts like "Table 2"."""
    below = following.text if isinstance(following, Paragraph) else ""
    return below if _CAPTION.match(below) and not _CAPTION.match(above) else above


def _split(pieces: Sequence[Piece], context: str) -> Iterator[Passage]:
    text = " ".join(piece.text for piece in pieces)
    ends = list(accumulate(len(piece.text) + 1 for piece in pieces))
    spans = (
        [(0, len(text))]
        if len(text) <= PASSAGE_CHARACTERS
        else chunk_spans(text, PASSAGE_CHARACTERS, _LONGEST_SENTENCE)
    )
    for start, end in spans:
        yield Passage(text[start:end], None, pieces[bisect_right(ends, start)].position, context)


def _row_passages(row: NamedRow, context: str) -> Iterator[Passage]:
    """A long row becomes several passages, each of which starts with the row's first cell."""
    if not row.columns:
        yield from _split([Piece(row.position, row.cells[0])], context)
        return
    named = dict.fromkeys((_shortened(name), cell) for name, cell in zip(row.columns, row.cells, strict=True) if cell)
    if not named:
        return
    (key_name, key), *others = named
    if len(key) > _LONGEST_CONTEXT_PART:
        key, others = _shortened(key), [(key_name, key), *others]
    groups: list[list[tuple[str, str]]] = [[]]
    size = 0
    for name, cell in others:
        for part in _split([Piece(row.position, cell)], ""):
            length = len(key_name) + len(key) + len(name) + len(part.text)
            if groups[-1] and size + length > PASSAGE_CHARACTERS:
                groups.append([])
                size = 0
            groups[-1].append((name, part.text))
            size += length
    for group in groups:
        names, cells = zip((key_name, key), *group, strict=True)
        yield Passage(BETWEEN_CELLS.join(cell.replace("|", "¦") for cell in cells), None, row.position, context, names)
