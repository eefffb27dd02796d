"""Clean the text of a document's blocks, rejoin broken words, and merge blocks that are too short to be retrieved."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest

from nkt_hf.documents.sentences import ends_a_sentence
from nkt_hf.documents.tree import Block, Heading, NamedRow, Paragraph, Piece, Section, Table
from nkt_hf.text import without_surrogates

_SHORT_WORDS = 6
_MERGED_CHARACTERS = 200
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff\x00-\x08\ue000-\uf8ff\U000f0000-\U0010ffff]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_BEFORE_HYPHEN = re.compile(r"(\w{1,40})[-‐\u00ad]$")
# The rest of a broken word, but not the "and" of "pre- and post-war".
_AFTER_HYPHEN = re.compile(r"(?!(?:and|or|to)(?: |$))\w\S*")


def tidied(blocks: Iterable[Block]) -> list[Block]:
    return list(_merged([block for block in map(_cleaned, blocks) if _has_text(block)]))


def join_broken_words(
    lines: Iterable[Piece], drops_hyphen: Callable[[str, str], bool] | None = None
) -> tuple[Piece, ...]:
    """Rejoin each word that is split after a hyphen at a line's end. `drops_hyphen` is given the word's two parts."""
    pieces: list[Piece] = []
    for position, text in lines:
        above = pieces[-1].text if pieces else ""
        start, rest = _BEFORE_HYPHEN.search(above[-50:]), _AFTER_HYPHEN.match(text)
        if start and rest:
            if drops_hyphen and drops_hyphen(start[1], rest[0]):
                above = above[:-1]
            pieces[-1] = Piece(pieces[-1].position, above + rest[0])
            text = text[rest.end() :].lstrip()
        if text:
            pieces.append(Piece(position, text))
    return tuple(pieces)


def _merged(blocks: list[Block]) -> Iterator[Block]:
    """Join consecutive fragments, such as short list items. Sentences and lead-ins stay separate."""
    run: list[Paragraph] = []
    for block, following in zip_longest(blocks, blocks[1:]):
        if isinstance(block, Paragraph) and _is_fragment(block.text) and not _leads_in(block, following):
            if not _fits(run, block):
                yield from _joined(run)
                run = []
            run.append(block)
        else:
            yield from (*_joined(run), block)
            run = []
    yield from _joined(run)


def _leads_in(paragraph: Paragraph, following: Block | None) -> bool:
    if isinstance(following, Paragraph):
        return following.depth > paragraph.depth
    return isinstance(following, Table | NamedRow | Section)


def _fits(run: list[Paragraph], paragraph: Paragraph) -> bool:
    is_alike = all((one.depth, one.is_note) == (paragraph.depth, paragraph.is_note) for one in run[:1])
    return is_alike and sum(len(one.text) for one in run) < _MERGED_CHARACTERS


def _is_fragment(text: str) -> bool:
    words = len(text.split(maxsplit=_SHORT_WORDS))
    return words < _SHORT_WORDS and not text.endswith(":") and "; " not in text and not ends_a_sentence(text)


def _joined(run: list[Paragraph]) -> list[Paragraph]:
    separated = [Piece(one.pieces[0].position, f"{one.text};") for one in run[:-1]]
    return [replace(run[0], pieces=(*separated, *run[-1].pieces))] if run else []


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
        rows = (replace(row, cells=tuple(map(clean, row.cells))) for row in block.rows)
        return Table(tuple(rows), clean(block.caption))
    pieces = (Piece(position, clean(text)) for position, text in block.pieces)
    return replace(block, pieces=tuple(piece for piece in pieces if piece.text))


def clean(text: str) -> str:
    """Expand ligatures, drop invisible characters, and collapse white space."""
    if not text.isascii():
        text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), without_surrogates(text))
    return " ".join(_INVISIBLE.sub("", text).split())
