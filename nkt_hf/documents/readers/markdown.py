"""Markdown, with GitHub's tables, footnotes and struck text. markdown-it turns it into HTML.

Plain text is read here too, so characters that only look like markup are escaped first: the star of `2*3`, or a dash
that line wrapping has moved to the start of a line.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from nkt_hf.documents.readers.html import LINE, from_html, with_line_numbers
from nkt_hf.documents.sentences import ends_a_sentence
from nkt_hf.documents.tree import Document
from nkt_hf.errors import DataError

# A list and its item are a level each. At this level, the parser silently drops the rest of the text.
_DEEPEST = 200
_LONGEST_UNDERLINED_HEADING = 160
# Private-use characters, which are taken out again after parsing. A backslash would stay in a block of code.
_ESCAPE, _STAR = "\ue002", "\ue003"
_TIMES = re.compile(r"\*(?<=[\w)]\*)(?=[\w(])|\*\*(?<=\d\*\*)(?=\d)")
_OTHER_BULLET = re.compile(r"^(\s*)(?:[•◦▪●‣]|[-+*]\u00a0)\s*")
_MARKER = re.compile(r"\s*(?:(?P<bullet>[-+*]\s|[•◦▪●‣])\s*\S|(?P<number>\d{1,3}[.)])\s+\S|(?P<quote>>)(?!\s*[\d=]))")
# A year, a comparison, a lone sign, or "[Anna]: Yes", which would be the definition of a link.
_NEVER_MARKUP = re.compile(r"\s*(?:\d+[.)](?:\s|$)|>|(?:[-=]{1,2}|[+*#•])\s*$|\[[^^\]][^\]]*\]:(?!\s*\S*[/#.]\w))")
# A text that is not a Markdown file holds HTML only if it has a closing tag that prose would not just mention.
_CLOSING_TAG = re.compile(r"</table>|</(?:p|li|div|h[1-6])>\s*(?:<|\Z)", re.IGNORECASE)
_RANK = re.compile(r"\s*# \d")
# A heading, a fence, a rule or a tag. The next line never continues it.
_ENDS_A_BLOCK = re.compile(r"\s*(?:#+\s|```|~~~|[-=*_]{3,}\s*$|<.*>\s*$|$)")


def from_markdown(text: str, line_numbers: Sequence[int], is_markdown_file: bool) -> Document:
    """`line_numbers` has the number by which each line of the text is cited."""
    return from_html(_as_html(text, line_numbers, is_markdown_file))


def _as_html(text: str, line_numbers: Sequence[int], is_markdown_file: bool) -> str:
    parser = markdown_parser(is_markdown_file or bool(_CLOSING_TAG.search(text)), is_markdown_file)
    text = _TIMES.sub(lambda stars: _STAR * len(stars[0]), "\n".join(escaped_lines(text.split("\n"))))
    environment: dict[str, object] = {}
    tokens = parser.parse(text, environment)
    for at, token in enumerate(tokens):
        if token.map is None:
            continue
        line = line_numbers[token.map[0]]
        if token.level >= _DEEPEST - 1:
            raise DataError(f"line {line} is in {_DEEPEST // 2} lists or quotes, which is the limit.")
        if token.type == "html_block":
            token.content = with_line_numbers(token.content, line)
        if token.type == "heading_open" and token.markup in "-=" and _is_prose(tokens[at + 1].content):
            token.tag = tokens[at + 2].tag = "p"  # The dashes below it are a separator.
        token.attrSet(LINE, line)
    html = parser.renderer.render(tokens, parser.options, environment)
    return html.replace(_ESCAPE, "").replace(_STAR, "*")


@cache
def markdown_parser(has_html: bool, has_front_matter: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST, "html": has_html})
    parser.enable(["table", "strikethrough"]).disable("code")
    # Left at its place, a footnote is read even if the text has no mark for it.
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.add_render_rule("footnote_reference_open", lambda *_: "<footer>")
    parser.add_render_rule("footnote_reference_close", lambda *_: "</footer>")
    return parser.use(front_matter_plugin) if has_front_matter else parser


def _is_prose(text: str) -> bool:
    return text.endswith(".") or len(text) > _LONGEST_UNDERLINED_HEADING or ("\n" in text and ends_a_sentence(text))


def escaped_lines(lines: list[str]) -> Iterator[str]:
    """Yield the lines, with an escape before each marker that is part of a sentence."""
    kinds: set[str | None] = set()  # Of the markers since the last empty line.
    above = ""  # The line above, if this one may continue it.
    for at, line in enumerate(lines):
        marker = _MARKER.match(line)
        if marker and (not above or marker.lastgroup in kinds or _starts_a_list(above, marker, lines[at + 1 : at + 3])):
            kinds.add(marker.lastgroup)
            line = _OTHER_BULLET.sub(r"\1- ", line)
        elif "quote" in kinds and line.lstrip().startswith(">"):
            pass
        elif marker or _NEVER_MARKUP.match(line) or (above and _RANK.match(line) and not ends_a_sentence(above)):
            line = _ESCAPE + line.lstrip()
        above = "" if _ENDS_A_BLOCK.match(line) else line.rstrip()
        if not above:
            kinds.clear()
        yield line


def _starts_a_list(above: str, marker: re.Match[str], following: list[str]) -> bool:
    """Say whether a marker inside a paragraph starts a list or a quote.

    It does after a colon or a sentence, and before an indented line or a line with the same kind of marker.
    """
    below = next(filter(str.strip, following), "")
    next_marker = _MARKER.match(below)
    is_repeated = next_marker is not None and next_marker.lastgroup == marker.lastgroup
    follows_an_end = above.rstrip("*_").endswith(":") or ends_a_sentence(above)
    return follows_an_end or is_repeated or _indent(below) > _indent(marker.string)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
