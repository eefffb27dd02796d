"""Clean the text of a document's blocks, and join the blocks that are too short to be found alone."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace

from nkt_hf.documents.sentences import ends_a_sentence
from nkt_hf.documents.tree import Block, Heading, NamedRow, Paragraph, Piece, Row, Section, Table
from nkt_hf.text import without_surrogates

_SHORT_WORDS = 6
_MERGED_CHARACTERS = 200
_UNSEEN = re.compile("[\u00ad\u200b\u2060\ufeff\x00-\x08\ue000-\uf8ff\U000f0000-\U0010ffff]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")


def tidied(blocks: Iterable[Block]) -> list[Block]:
    return list(_merged(filter(_has_text, map(_cleaned, blocks))))


def _merged(blocks: Iterable[Block]) -> Iterator[Block]:
    """Join short fragments that follow each other, such as the items of a list. A short sentence stands by itself."""
    run: list[Paragraph] = []
    for block in blocks:
        if run and _may_be_led_in(block, run[-1]):
            yield from _as_one(run[:-1])
            yield from run[-1:]
            run = []
        elif run and not _goes_on(run, block):
            yield from _as_one(run)
            run = []
        if isinstance(block, Paragraph) and _is_fragment(block.text):
            run.append(block)
        else:
            yield block
    yield from _as_one(run)


def _may_be_led_in(block: Block, before: Paragraph) -> bool:
    return isinstance(block, Table | NamedRow | Section) or (
        isinstance(block, Paragraph) and block.depth > before.depth
    )


def _goes_on(run: list[Paragraph], block: Block) -> bool:
    if not isinstance(block, Paragraph) or (block.depth, block.is_note) != (run[0].depth, run[0].is_note):
        return False
    return _is_fragment(block.text) and sum(len(one.text) for one in run) < _MERGED_CHARACTERS


def _is_fragment(text: str) -> bool:
    words = len(text.split(maxsplit=_SHORT_WORDS))
    return words < _SHORT_WORDS and not text.endswith(":") and "; " not in text and not ends_a_sentence(text)


def _as_one(run: list[Paragraph]) -> list[Paragraph]:
    parted = [Piece(one.pieces[0].position, f"{one.text};") for one in run[:-1]]
    return [replace(run[0], pieces=(*parted, *run[-1].pieces))] if run else []


def _has_text(block: Block) -> bool:
    return not isinstance(block, Paragraph) or any(map(str.isalnum, block.text))


def _cleaned(block: Block) -> Block:
    if isinstance(block, Heading):
        return replace(block, text=clean(block.text))
    if isinstance(block, Section):
        return replace(block, title=clean(block.title))
    if isinstance(block, NamedRow):
        return replace(block, cells=tuple(map(clean, block.cells)), columns=tuple(map(clean, block.columns)))
    if isinstance(block, Table):
        rows = (Row(row.position, tuple(map(clean, row.cells)), row.is_header) for row in block.rows)
        return Table(tuple(rows), clean(block.caption))
    pieces = (Piece(position, clean(text)) for position, text in block.pieces)
    return replace(block, pieces=tuple(piece for piece in pieces if piece.text))


def clean(text: str) -> str:
    """Undo ligatures, and drop the characters that are not displayed."""
    if not text.isascii():
        text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), without_surrogates(text))
    return " ".join(_UNSEEN.sub("", text).split())
