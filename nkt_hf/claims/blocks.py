"""Find the blocks of a checked text, with their offsets. The Markdown is parsed as that of a source is."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from nkt_hf.documents.readers.markdown import escaped_lines, markdown_parser
from nkt_hf.documents.readers.records import find_json
from nkt_hf.documents.sentences import ends_a_sentence
from nkt_hf.errors import DataError

PARAGRAPH, ITEM, HEADING, TABLE, CODE, REASONING = "paragraph", "item", "heading", "table", "code", "reasoning"
REFERENCE = "reference"
PARSER = markdown_parser(has_html=False, has_front_matter=False)

# A tag in the middle of a sentence, in quotes or in code is only being talked about.
_THINK_TAG = re.compile(r"(?<![a-z] )(?<![`'\"])<(?P<closes>/?)think(?:ing)?>", re.IGNORECASE)
_CLOSING_THINK_TAG = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_TAG = re.compile(r"</?(?:answer|b|br|div|em|i|li|ol|p|span|strong|u|ul) ?/?>")
_QUOTE_MARKERS = re.compile(r"^(?:[ \t]*>(?! ?[\d$=]))+", re.MULTILINE)
_LIST_MARKERS = re.compile(r"(?:\s*(?:[-*+]\s|[•◦▪●‣]|\d{1,3}[.)]\s))*")
# Markers that the parser takes for words: "a)", and the number of a title.
_OTHER_MARKER = re.compile(r"(?:^|(?<=^\*\*)|(?<=[.!?:]\n)|(?<=[.!?:] \n)) *(?:\d\d?[.)]|\(?\w\)) (?=.*\w)")
_HEADING_OR_NOTE_MARKER = re.compile(r"\s*(?:#{1,6}\s|\[\^\w+\]:)?")
_FENCE_MARKER = re.compile(r"(?:`{3,}|~{3,})(?: ?\w+(?= *$))?", re.MULTILINE)
_FIELD = re.compile(r"^(?P<indent> *(?:- )?)(?P<field>\S.*)", re.MULTILINE)
_FIELDS = re.compile(r"(?:\s*+(?:- [^\n={;]+|\w[\w ()/'-]*:(?: [^\n={;]*)?)(?:\n|$))+")
_PROSE_LANGUAGES = ("text", "txt", "plain", "plaintext", "markdown", "md", "json", "jsonl", "jsonc", "json5")


class Block(NamedTuple):
    """A paragraph, a paragraph of a list, a heading, a table, or a block of code or reasoning.

    Attributes:
        form: One of this module's constants.
        start, text: Its offset in the checked text, and what stands there. Markers inside it have become spaces.
        indent: For an item, the indent of its first line.
    """

    form: str
    start: int
    text: str
    indent: int = -1


def normalized(text: str) -> str:
    """Replace HTML tags, quotation markers and other line ends, and keep the offsets."""
    text = text.replace("\r\n", " \n").replace("\r", "\n").replace("\ufeff", " ")
    text = re.sub(r"：(?=[* ]*\n)", ":", text)  # A Chinese or Japanese lead-in.
    return _blanked(_TAG, _blanked(_QUOTE_MARKERS, text))


def blocks(text: str) -> Iterator[Block]:
    """Yield the blocks of a normalized text in order.

    >>> [(one.form, one.text.strip()) for one in blocks("<think>Hm.</think>\\n# Port\\n- a\\nquay")]
    [('reasoning', '<think>Hm.</think>'), ('heading', 'Port'), ('item', 'a\\nquay')]
    """
    at = 0
    for start, end in _reasoning_spans(text):
        yield from _markdown_blocks(text[at:start], at)
        yield Block(REASONING, start, text[start:end])
        at = end
    yield from _markdown_blocks(text[at:], at)


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Replace each match by spaces, which keeps the offsets."""
    return pattern.sub(lambda found: " " * len(found[0]), text)


def _reasoning_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the offsets of each `<think>` block. Some chat templates leave out the first opening tag."""
    at = 0
    while tag := _THINK_TAG.search(text, at):
        closing = _CLOSING_THINK_TAG.search(text, tag.start())
        if closing is None or (tag["closes"] and (at or not text[tag.end() :].strip())):
            yield tag.span()  # Without a clear end to the reasoning, the text around the tag is checked.
            return
        yield 0 if tag["closes"] else tag.start(), closing.end()
        at = closing.end()


def _markdown_blocks(text: str, offset: int) -> Iterator[Block]:
    lines = text.split("\n")
    line_starts = [0, *accumulate(len(line) + 1 for line in lines)]
    for token in PARSER.parse("\n".join(escaped_lines(lines))):
        if token.level >= PARSER.options["maxNesting"] - 1:
            raise DataError("The text's lists are nested too deeply to be read.")
        if token.map is None or token.type not in ("paragraph_open", "heading_open", "table_open", "fence"):
            continue
        first, last = token.map
        if token.markup in ("-", "="):
            last -= 1  # An underlined heading is read as a paragraph, since the line may be meant as a separator.
        source = text[line_starts[first] : line_starts[last]].rstrip()
        start = offset + line_starts[first]
        if token.type == "fence":
            yield from _fence_blocks(source, start, token.info.strip().lower())
        elif token.type == "table_open":
            yield Block(TABLE, start, source)
        else:
            yield _text_block(source, start, is_heading=token.markup.startswith("#"), is_item=token.level > 0)


def _text_block(source: str, start: int, is_heading: bool, is_item: bool) -> Block:
    """Return a heading or a paragraph without the markers that open it."""
    words = _LIST_MARKERS.sub("", source, count=1) if is_item else source
    words = _HEADING_OR_NOTE_MARKER.sub("", words, count=1) if is_heading or is_item else words
    start += len(source) - len(words)
    words = _blanked(_OTHER_MARKER, words)
    if source.lstrip().startswith("[^") and not words.lstrip().startswith("[^"):
        return Block(REFERENCE, start, words)
    if is_item and not is_heading:
        return Block(ITEM, start, words, indent=len(source) - len(source.lstrip()))
    return Block(HEADING if is_heading else PARAGRAPH, start, words)


def _fence_blocks(fence: str, start: int, language: str) -> Iterator[Block]:
    """Read YAML and other `key: value` lines as a list, prose as Markdown, and anything else as code."""
    content = _blanked(_FENCE_MARKER, fence)
    if language in ("yaml", "yml") or (not language and _FIELDS.fullmatch(content.strip())):
        for line in _FIELD.finditer(content):
            yield Block(ITEM, start + line.start("field"), line["field"], indent=len(line["indent"]))
    elif _is_prose(fence, language):
        yield from _markdown_blocks(content, start)
    else:
        yield Block(CODE, start, fence)


def _is_prose(fence: str, language: str) -> bool:
    """Say whether a fence is checked: it is not closed, it names a language of prose or JSON, or it reads as one."""
    content = _FENCE_MARKER.sub("", fence).strip()
    if language in _PROSE_LANGUAGES or "\n" not in fence or not fence.endswith(("```", "~~~")):
        return True
    return not language and (bool(find_json(content)) or (ends_a_sentence(content) and not re.search("[={<]", content)))
