"""Markdown, with GitHub's tables, footnotes and struck text. markdown-it turns it into HTML."""

from pathlib import Path

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from nkt_hf.documents.readers.html import LINE, from_html, with_line_numbers
from nkt_hf.documents.readers.plain import text_of
from nkt_hf.documents.tree import Document
from nkt_hf.errors import DataError

# A list and its item are a level each. At this level, the parser drops the rest of the file without a word.
_DEEPEST = 200


def read(path: Path) -> Document:
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False).use(front_matter_plugin)
    environment: dict[str, object] = {}
    tokens = parser.parse(text_of(path), environment)
    for token in tokens:
        if token.map is None:
            continue
        if token.level >= _DEEPEST - 1:
            raise DataError(f"line {token.map[0] + 1} is in {_DEEPEST // 2} lists or quotes, which is the limit.")
        if token.type == "html_block":
            token.content = with_line_numbers(token.content, token.map[0] + 1)
        token.attrSet(LINE, token.map[0] + 1)
    return from_html(parser.renderer.render(tokens, parser.options, environment))
