"""Find where each character of a checked text stands in the XML of its Word file.

Searching for a sentence's words would confuse it with a repetition, or with hidden text. So the file is read a second
time, with a tag at the end of each paragraph. The tags show which paragraph each part of the text came from.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from copy import deepcopy
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from nkt_hf.documents.readers.office import with_one_branch
from nkt_hf.documents.readers.word import from_parts, keep_visible
from nkt_hf.documents.texts import as_markdown
from nkt_hf.errors import DataError

# A tag is a paragraph's number, written in noncharacters. The reader would take digits for words.
_DIGITS, _TAG_DIGITS = "0123456789", "".join(map(chr, range(0xFDD0, 0xFDDA)))
_TO_TAG, _FROM_TAG = str.maketrans(_DIGITS, _TAG_DIGITS), str.maketrans(_TAG_DIGITS, _DIGITS)
_TAG = re.compile(f"\ufdee([{_TAG_DIGITS}]+)\ufdef")
_NOT_SPACE = re.compile(r"\S")


class Place(NamedTuple):
    """A `w:t` element and an offset in its text. In an equation, `element` is the whole equation."""

    element: etree._Element
    offset: int


class Places:
    """The places of `text`, which `read_text` gave for the file at `path`. `parts` are that file's `saved_parts`."""

    def __init__(self, text: str, path: Path, parts: Mapping[str, etree._Element]) -> None:
        self._text = text
        self._originals: dict[etree._Element, etree._Element] = {}
        copies = {name: deepcopy(root) for name, root in parts.items()}
        for name, copy in copies.items():
            self._originals.update(zip(copy.iter(), parts[name].iter(), strict=True))
            with_one_branch(copy)
        keep_visible(copies)
        self._paragraphs = [one for copy in copies.values() for one in copy.iter("{*}p") if any(_characters(one))]
        for number, paragraph in enumerate(self._paragraphs):
            w = f"{{{etree.QName(paragraph).namespace}}}"
            tag = etree.SubElement(etree.SubElement(paragraph, f"{w}r"), f"{w}t")
            tag.text = f"\ufdee{str(number).translate(_TO_TAG)}\ufdef"
        self._pieces = list(_pieces(text, as_markdown(from_parts(copies, path)), path))

    def between(self, start: int, end: int) -> list[list[Place]]:
        """Return the places of `text[start:end]`, paragraph by paragraph. Spaces and Markdown's marks have none."""
        found = []
        first = bisect_left(self._pieces, start, key=lambda piece: piece[1][-1])
        last = bisect_left(self._pieces, end, key=lambda piece: piece[1][0])
        for number, offsets in self._pieces[first:last]:
            found.append([place for offset, place in self._aligned(number, offsets) if start <= offset < end])
        return list(filter(None, found))

    def _aligned(self, number: int, offsets: list[int]) -> Iterator[tuple[int, Place]]:
        """Match a paragraph with what was read of it. The reader adds Markdown, raises exponents and drops marks."""
        own = list(_characters(self._paragraphs[number]))
        saved = [unicodedata.normalize("NFKC", element.text[at]) for element, at in own]
        read = [unicodedata.normalize("NFKC", self._text[offset]) for offset in offsets]
        for in_saved, in_read, size in SequenceMatcher(a=saved, b=read, autojunk=False).get_matching_blocks():
            for step in range(size):
                element, at = own[in_saved + step]
                original = self._originals[element if element in self._originals else element.getparent()]
                yield offsets[in_read + step], Place(original, at)


def _characters(paragraph: etree._Element) -> Iterator[Place]:
    for element in paragraph.iter("{*}t"):
        if not _TAG.fullmatch(element.text or ""):
            yield from (Place(element, found.start()) for found in _NOT_SPACE.finditer(element.text or ""))


def _pieces(text: str, tagged: str, path: Path) -> Iterator[tuple[int, list[int]]]:
    """Yield a paragraph's number and the offsets of its characters in `text`, in the order of the text."""
    tagged_lines = ("".join(line.split()) for line in tagged.split("\n"))
    for line in re.finditer(r"\S.*", text):
        wanted = "".join(line[0].split())
        # The tagged text may have more lines: a paragraph that is only a page number still has its tag.
        same = next((one for one in tagged_lines if _TAG.sub("", one) == wanted), None)
        if same is None:
            raise DataError(f"{path.name} does not hold the text that was checked. If it has changed, check it again.")
        offsets = [found.start() for found in _NOT_SPACE.finditer(text, *line.span())]
        split, at = _TAG.split(same), 0
        for words, digits in zip(split[::2], split[1::2], strict=False):
            if words:
                yield int(digits.translate(_FROM_TAG)), offsets[at : at + len(words)]
            at += len(words)
