"""Take the text out of each kind of document, and keep where it stood."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, NavigableString
from markdown_it import MarkdownIt

from nkt_hf.data.files import limits
from nkt_hf.data.files.decoding import decode
from nkt_hf.errors import DataError
from nkt_hf.extras import require

# Text that runs on, in pieces, each with the number of its line, page or paragraph.
Paragraph = list[tuple[int, str]]

_BLOCKS = re.compile(
    "address|article|aside|blockquote|body|caption|dd|div|dt|figcaption|footer|h[1-6]|header|li|main|nav|p|pre|section"
    "|summary|title|tr"
)


def _text_of(path: Path) -> str:
    limits.check_size(path, limits.MAX_DOCUMENT)
    text = decode(path.read_bytes(), path, "If its letters look wrong, save it as UTF-8.")
    if "\0" in text:
        raise DataError("it is not text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _plain(path: Path) -> Iterator[Paragraph]:
    lines = enumerate(_text_of(path).split("\n"), 1)
    return (list(run) for has_text, run in groupby(lines, lambda line: bool(line[1].strip())) if has_text)


def _markdown(path: Path) -> Iterator[Paragraph]:
    parser = MarkdownIt("commonmark").enable("table")
    # The cells of a table's row share its line, and make one paragraph.
    tokens = (token for token in parser.parse(_text_of(path)) if token.content and token.map)
    for first, run in groupby(tokens, lambda token: token.map[0] if token.map else 0):
        markup = " ".join(parser.renderer.render([token], parser.options, {}) for token in run)
        text = BeautifulSoup(f"<p>{markup}</p>", "html.parser").get_text()
        yield list(enumerate(text.split("\n"), first + 1))


def _html(path: Path) -> Iterator[Paragraph]:
    def block_of(node: Any) -> tuple[int, int]:
        block = next((parent for parent in node.parents if _BLOCKS.fullmatch(parent.name)), None)
        return id(block), getattr(block, "sourceline", 1)

    # The text of scripts, styles and comments is of other types.
    nodes = BeautifulSoup(_text_of(path), "html.parser").descendants
    shown = (node for node in nodes if type(node) is NavigableString or node.name in ("br", "td", "th"))  # type: ignore[attr-defined]
    for (_, line), run in groupby(shown, block_of):
        yield [(line, "".join(node if isinstance(node, str) else " " for node in run))]


def _pdf(path: Path) -> Iterator[Paragraph]:
    limits.check_size(path, limits.MAX_UNPACKED)
    pages, size = [], 0
    for number, page in enumerate(require("pypdf", "documents", "Reading PDF").PdfReader(path).pages, 1):
        pages.append((number, page.extract_text()))
        limits.check_size(path, limits.MAX_DOCUMENT, size := size + len(pages[-1][1]))
    yield pages  # A sentence may run over the end of a page.


def _word(path: Path) -> Iterator[Paragraph]:
    docx = require("docx", "documents", "Reading Word")
    limits.check_archive(path)

    def lines(container: Any) -> Iterator[str]:
        for item in container.iter_inner_content():
            if hasattr(item, "rows"):
                yield from (" ".join(text for cell in row.cells for text in lines(cell)) for row in item.rows)
            elif item.text.strip():
                yield item.text

    found = list(lines(docx.Document(str(path))))
    limits.check_size(path, limits.MAX_DOCUMENT, sum(map(len, found)))
    return ([piece] for piece in enumerate(found, 1))


# The reader of each suffix, and what its numbers count.
READERS: dict[str, tuple[Callable[[Path], Iterator[Paragraph]], str]] = {
    ".txt": (_plain, "line"),
    ".md": (_markdown, "line"),
    ".markdown": (_markdown, "line"),
    ".html": (_html, "line"),
    ".htm": (_html, "line"),
    ".pdf": (_pdf, "page"),
    ".docx": (_word, "paragraph"),
}
