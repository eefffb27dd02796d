"""Split a plain or Markdown text into sentences, each with its offsets and its part in the text.

The file readers give a document's words. A text that is checked also needs to know where each sentence stands in it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from nkt_hf.documents.marks import mark_spans
from nkt_hf.documents.passages import BETWEEN_CELLS, Passage
from nkt_hf.documents.sentences import ends_a_sentence, sentence_spans

PROSE, ITEM, ROW, HEADING, CODE = "prose", "item", "row", "heading", "code"
_GAP = "gap"

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|$)")
_MARKER = re.compile(
    r"\s*+(?:>\s*+(?!\d))*+(?:(?P<heading>#{1,6})\s+|(?P<item>[-*+•◦▪–]|\d{1,3}[.)]|\(?[a-z]\)|\((?:[ivx]+|\d+)\))\s+)?"
)
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: ]+")
_EMPHASIZED = re.compile(r"(\*\*|__)[^*_]+\1")
_INLINE_MARKUP = re.compile(r"[*_`\[<&\\~]")
_TAG = re.compile(r"</?[a-z]+ ?/?>")
_UNFINISHED = re.compile(r"(?:,|\b(?:an?|the|of|in|on|at|to|by|for|from|with|and|or|is|was|Mrs?\.|Ms\.|Dr\.))$")
_SHORTEST_WRAPPED_LINE = 50
_HEADING_WORDS = 8
_INLINE = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")


@dataclass(frozen=True)
class Sentence:
    """A sentence, a heading, a table's row or a block of code.

    Attributes:
        start, end: Its offsets in the text. A list's marker is left out.
        line: The number of the line on which its paragraph starts.
        form: `prose`, `item`, `row`, `heading` or `code`.
        words: What it says, without Markdown. In a row, each value stands with its column's name.
        heading: The nearest heading above it.
        lead_in: For a list's item, the sentence that introduces the list.
    """

    start: int
    end: int
    line: int
    form: str
    words: str
    heading: str = ""
    lead_in: str = ""


class _Line(NamedTuple):
    number: int
    start: int
    text: str
    form: str
    indent: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def outline(text: str, by_line: bool = False) -> list[Sentence]:
    """Return the sentences in order. With `by_line`, each line is one, whatever its punctuation.

    >>> [(one.form, one.words, one.lead_in) for one in outline("# Port\\nIt has:\\n- two **piers**")]
    [('heading', 'Port', ''), ('prose', 'It has:', ''), ('item', 'two piers', 'It has:')]
    """
    blocks = list(_blocks(list(_lines(text)), by_line))
    sentences: list[Sentence] = []
    heading = ""
    columns: list[str] = []
    lead_ins: dict[int, str] = {}  # By the indent of the item that leads in, and -1 for prose.
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        first, last = block[0], block[-1]
        whole = Sentence(first.start, last.end, first.number, first.form, text[first.start : last.end], heading)
        if first.form == CODE:
            sentences.append(whole)
        elif first.form == ROW and not columns:
            columns = _cells(first.text)
            sentences.append(replace(whole, form=HEADING, words=BETWEEN_CELLS.join(columns)))
        elif first.form == ROW:
            sentences.append(replace(whole, words=_row_words(columns, _cells(first.text))))
        elif first.form == HEADING or (following and not by_line and _looks_like_heading(block)):
            heading, lead_ins = plain(first.text), {}
            sentences.append(replace(whole, form=HEADING, words=heading, heading=""))
        else:
            depth = first.indent if first.form == ITEM else -1
            lead_ins = {at: words for at, words in lead_ins.items() if at < depth}
            whole = replace(whole, lead_in=next(reversed(lead_ins.values()), ""))
            sentences += [replace(whole, words=plain(whole.words))] if by_line else _split(whole, block)
            if sentences and sentences[-1].words.endswith(":"):
                lead_ins[depth] = sentences[-1].words
        if following is None or following[0].form != ROW or following[0].number > last.number + 2:
            columns = []
    return [sentence for sentence in sentences if any(map(str.isalnum, _TAG.sub("", sentence.words)))]


def plain(markdown: str) -> str:
    """Return the words of a line of Markdown. Struck text and images are left out.

    >>> plain("It is **not** ~~red~~ [blue](colours.md).")
    'It is not blue.'
    """
    if not _INLINE_MARKUP.search(markdown):
        return " ".join(markdown.split())
    parts, struck = [], 0
    for token in _INLINE.parseInline(" ".join(markdown.split()))[0].children or ():
        struck += {"s_open": 1, "s_close": -1}.get(token.type, 0)
        if token.type in ("text", "code_inline") and not struck:
            parts.append(token.content)
    # Emphasis that spans two sentences leaves a mark in each.
    return " ".join("".join(parts).replace("**", "").split())


def _lines(text: str) -> Iterator[_Line]:
    raw = [(match.start(), match[1].rstrip()) for match in _LINE.finditer(text)]
    fences = [_FENCE.match(line) for _, line in raw]
    last_fence = {fence[1][0]: at for at, fence in enumerate(fences) if fence}
    open_fence, in_table = "", False
    for at, (start, line) in enumerate(raw):
        following = raw[at + 1][1].strip() if at + 1 < len(raw) else ""
        fence = fences[at]
        # A fence that is never closed would hide the rest of the text from the check.
        if open_fence or (fence and last_fence[fence[1][0]] > at):
            if fence:
                open_fence = "" if fence[1][0] == open_fence else open_fence or fence[1][0]
            yield _Line(at + 1, start, line, CODE, 0)
            continue
        in_table = "|" in line and (in_table or bool(_TABLE_RULE.fullmatch(following)))
        marker = _MARKER.match(line)
        assert marker
        content = line[marker.end() :]
        if not any(map(str.isalnum, content)):
            form = _GAP
        elif in_table:
            form = ROW
        elif marker["item"]:
            form = ITEM
        elif marker["heading"] or (_UNDERLINE.fullmatch(following) and not ends_a_sentence(content)):
            form = HEADING
        else:
            form = PROSE
        yield _Line(at + 1, start + marker.end(), content, form, len(line) - len(line.lstrip()))


def _blocks(lines: list[_Line], by_line: bool) -> Iterator[list[_Line]]:
    """Yield the lines of each paragraph, item, row, heading or block of code."""
    for kind, group in groupby(lines, lambda line: line.form if line.form in (_GAP, CODE) else PROSE):
        run = list(group)
        if kind == CODE:
            yield run
        elif kind == PROSE:
            is_wrapped = any(line.form == PROSE and line.text[0].islower() for line in run[1:])
            block = run[:1]
            for line in run[1:]:
                if by_line or not _goes_on(block[-1], line, is_wrapped):
                    yield block
                    block = []
                block.append(line)
            yield block


def _goes_on(above: _Line, line: _Line, is_wrapped: bool) -> bool:
    """Say whether a line break is only that of wrapped text. People also end a sentence with one."""
    if line.form != PROSE or above.form not in (PROSE, ITEM) or above.text.rstrip("*").endswith(":"):
        return False
    is_full = is_wrapped and len(above.text) >= _SHORTEST_WRAPPED_LINE and not ends_a_sentence(above.text)
    return is_full or line.text[0].islower() or bool(_UNFINISHED.search(above.text[-8:]))


def _looks_like_heading(block: list[_Line]) -> bool:
    """A heading without a marker is a short line with no closing punctuation, in bold or in title case."""
    line, words = block[0], plain(block[0].text)
    if len(block) > 1 or not words[-1:].isalnum() or len(words.split()) > _HEADING_WORDS:
        return False
    is_title = words[0].isupper() and all(word[0].isupper() for word in words.split() if len(word) > 3)
    has_verb = re.search(r"\b(?:is|are|was|has|had)\b", words)
    is_bare_title = line.form == PROSE and is_title and not has_verb and not any(map(str.isdecimal, words))
    return is_bare_title or bool(_EMPHASIZED.fullmatch(line.text))


def _split(whole: Sentence, block: list[_Line]) -> Iterator[Sentence]:
    """Line breaks and quotation markers become spaces for the splitter, so that the offsets hold."""
    gaps = [0, *(line.start - above.end for above, line in pairwise(block))]
    text = "".join(" " * gap + line.text for gap, line in zip(gaps, block, strict=True))
    taken = 0
    marks, masked = dict(mark_spans(text)), list(text.replace("*", " "))
    for start, end in marks.items():
        masked[start:end] = " " * (end - start)
    for start, end in sentence_spans("".join(masked)):
        end = marks.get(end, marks.get(end + 1, end))
        while start > taken and text[start - 1] == "*":
            start -= 1
        while text[end : end + 1] == "*":
            end += 1
        taken = end
        yield replace(whole, start=whole.start + start, end=whole.start + end, words=plain(text[start:end]))


def _cells(line: str) -> list[str]:
    return [plain(cell).replace("|", "¦") for cell in re.split(r"(?<!\\)\|", line.strip("|"))]


def _row_words(columns: list[str], cells: list[str]) -> str:
    names = [*columns, *[""] * len(cells)]
    filled = [(name, cell) for name, cell in zip(names, cells, strict=False) if cell]
    if not filled:
        return ""
    return Passage(BETWEEN_CELLS.join(cell for _, cell in filled), columns=tuple(name for name, _ in filled)).body
