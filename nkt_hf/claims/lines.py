"""Prepare the lines of a checked text for the Markdown parser, keeping their offsets.

People and models do not write strict CommonMark. They indent freely, use `•` as a bullet, and wrap a paragraph so that
a line starts with a dash or a number. So each line loses its indent and quotation marker, and each bullet becomes `-`.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from nkt_hf.documents.sentences import ends_a_sentence

_LINE = re.compile(
    r"(?:[^\S\r\n]|\ufeff|>(?! ?[\d$=]))*+"
    r"(?P<body>(?:(?P<marker>[-*+•◦▪●–]|(?P<number>\d{1,3})[.)]|\(?[a-z]\)|\((?:[ivx]+|\d{1,2})\))(?![^\s])[^\S\r\n]*)?"
    r"(?P<content>[^\r\n]*))(?:\r\n?|\n|$)"
)
_STRUCTURE = re.compile(r"#{1,6}\s|```|~~~|\||[-=*_ ]{3,}$")
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_]+\1")


class Line(NamedTuple):
    """A line without its indent and its list marker.

    Attributes:
        start, text: Its offset in the checked text, and what stands there.
        indent: How many characters come before its marker.
        prefix: What the parser reads before it: `- ` for an item, or a letter if it only continues a paragraph.
    """

    start: int
    text: str
    indent: int = 0
    prefix: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def markdown_lines(text: str, start: int, end: int) -> Iterator[Line]:
    """Yield the lines of `text[start:end]`.

    >>> [line.prefix + line.text for line in markdown_lines("Piers:\\n  • north", 0, 16)]
    ['Piers:', '- north', '']
    """
    for is_text, run in groupby(_LINE.finditer(text, start, end), lambda found: bool(found["body"])):
        block = list(run)
        yield from _block_lines(block) if is_text else (Line(found.start(), "") for found in block)


def _block_lines(block: list[re.Match[str]]) -> Iterator[Line]:
    """A marker after an unfinished line starts an item only if the lines around it are a list too."""
    indents = [found.start("body") - found.start() for found in block]
    last_prose = max((at for at, found in enumerate(block) if not found["marker"] and not indents[at]), default=-1)
    ends_as_list = sum(bool(found["marker"]) for found in block[last_prose + 1 :]) > 1
    expected: set[str] = set()  # The markers that would continue a list of this block.
    above = ""
    for at, (found, indent) in enumerate(zip(block, indents, strict=True)):
        body, marker = found["body"].rstrip(), found["marker"]
        is_after_end = not above or bool(_STRUCTURE.match(above)) or _ends_a_line(above)
        if _starts_a_paragraph(above, body):
            yield Line(found.start(), "")
        is_in_list = (found["number"] or marker) in expected or (expected and indent > indents[at - 1])
        is_item = marker and found["content"] and (is_after_end or is_in_list or (ends_as_list and at > last_prose))
        if is_item and not re.fullmatch(r"[-*_ ]+", body):
            expected |= {str(int(found["number"]) + step) for step in (0, 1)} if found["number"] else {marker}
            yield Line(found.start("content"), found["content"].rstrip(), indent, "- ")
        else:
            is_structure = _STRUCTURE.match(body) and (is_after_end or not re.match(r"# \d+(?![\d.)])", body))
            is_plain = not is_structure and not re.fullmatch(r"[-:| ]+\|[-:| ]+", body)
            yield Line(found.start("body"), body, indent, "x" if is_plain else "")
        above = body


def _ends_a_line(line: str) -> bool:
    return line.endswith((":", "**", "]")) or ends_a_sentence(line)


def _starts_a_paragraph(above: str, line: str) -> bool:
    """Say whether a line follows a title in bold or a table, with no empty line between."""
    is_after_table = above.startswith("|") and "|" not in line
    return is_after_table or bool(_BOLD_LINE.fullmatch(above) and line.lstrip("*")[:1].isupper())
