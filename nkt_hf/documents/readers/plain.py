"""Plain text. Empty lines part its paragraphs."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from nkt_hf.data.files import limits
from nkt_hf.data.files.decoding import decode
from nkt_hf.documents.tree import Block, Document, Heading, Paragraph, Piece
from nkt_hf.errors import DataError

_UNDERLINE = re.compile(r"={3,}|-{3,}")
_BULLET = re.compile(r"[-*•] ")
_HEADING_WORDS = 12


def text_of(path: Path, is_html: bool = False) -> str:
    limits.check_size(path, limits.MAX_DOCUMENT)
    text = decode(path.read_bytes(), path, "If its letters look wrong, save it as UTF-8.", is_html)
    if "\0" in text:
        raise DataError("it is not text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read(path: Path) -> Document:
    lines = (Piece(f"line {number}", line.strip()) for number, line in enumerate(text_of(path).split("\n"), 1))
    runs = [list(run) for has_text, run in groupby(lines, lambda line: bool(line.text)) if has_text]
    blocks: list[Block] = []
    for run, following in zip(runs, [*runs[1:], []], strict=False):
        if len(run) > 1 and _UNDERLINE.fullmatch(run[1].text):
            blocks += [Heading(*run[0], level=1 if "=" in run[1].text else 2), *_paragraphs(run[2:])]
        elif _may_be_heading(run) and following and not (blocks and _may_be_heading(following)):
            blocks.append(Heading(*run[0], level=1 if _may_be_heading(following) else 2))
        else:
            blocks += _paragraphs(run)
    return Document(blocks)


def _may_be_heading(run: list[Piece]) -> bool:
    """A heading is one short line that does not end as a sentence does."""
    text = run[0].text
    return len(run) == 1 and len(text.split()) <= _HEADING_WORDS and text[-1].isalnum() and not _BULLET.match(text)


def _paragraphs(run: list[Piece]) -> Iterator[Paragraph]:
    """Each line with a bullet starts a list item."""
    pieces: list[Piece] = []
    depth = 0
    for line in run:
        if _BULLET.match(line.text):
            if pieces:
                yield Paragraph(tuple(pieces), depth)
            pieces, depth = [Piece(line.position, line.text[2:])], 1
        else:
            pieces.append(line)
    if pieces:
        yield Paragraph(tuple(pieces), depth)
