"""Split a checked text into sentences, each with its offsets and its form. markdown-it finds the blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from markdown_it import MarkdownIt

from nkt_hf.claims.json_answers import json_values, unescaped
from nkt_hf.claims.lines import Line, markdown_lines
from nkt_hf.claims.marks import mark_spans, split_marks
from nkt_hf.documents.passages import BETWEEN_CELLS, Passage
from nkt_hf.documents.sentences import ends_a_sentence, sentence_spans

PROSE, ITEM, ROW, VALUE, HEADING, TITLE = "prose", "item", "row", "value", "heading", "title"
COLUMNS, CODE, REASONING = "columns", "code", "reasoning"

_PARSER = MarkdownIt("zero").enable(["heading", "lheading", "list", "hr", "table", "fence"])
_PARSER_IN_A_FENCE = MarkdownIt("zero").enable(["heading", "lheading", "list", "hr", "table"])
_INLINE_PARSER = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
_INLINE_MARKUP = re.compile(r"[*_`\[<&\\~]")
_LONGEST_PARSED = 5000  # The inline parser is slow on a long run of brackets.
_TAG = re.compile(r"</?(?:answer|b|br|div|em|i|li|ol|p|span|strong|u|ul) ?/?>")
# A tag in the middle of a sentence, in quotes or in code is only being talked about.
_THINK_TAG = re.compile(r"(?<![a-z] )(?<![`'\"])<(?P<closes>/?)think(?:ing)?>", re.IGNORECASE)
_CLOSING_THINK_TAG = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_JSON_START = re.compile(r"(?:^|(?<=:)\s+)(?=\{\s*\"|\[\s*[{\"]|\[[^][]*\]$)")
_PROSE_LANGUAGES = ("text", "txt", "plain", "plaintext", "markdown", "md", "json", "jsonl", "jsonc", "json5")
_WORDS_IN_A_TITLE = 8


@dataclass(frozen=True)
class Sentence:
    """A sentence, a heading, a table's row, a JSON value, or a block of code or reasoning.

    Attributes:
        start, end: Its offsets in the text. A list's marker is left out.
        form: One of this module's constants. A `title` is a short line that looks like a heading and has no `#`.
        words: What it says, without Markdown and citation marks. In a row, each value stands with its column's name.
        cites: The source numbers that its citation marks name.
        lead_in: For an item, the sentence that introduces its list. For a JSON value, its record's name and its key.
        indent: For an item, the indent of its marker.
    """

    start: int
    end: int
    form: str
    words: str = ""
    cites: tuple[int, ...] = ()
    lead_in: str = ""
    indent: int = -1


def outline(text: str, by_line: bool = False) -> list[Sentence]:
    """Return the sentences in order. With `by_line`, each line is one, whatever its punctuation.

    >>> [(one.form, one.words, one.lead_in) for one in outline("# Port\\nIt has:\\n- two **piers**")]
    [('heading', 'Port', ''), ('prose', 'It has:', ''), ('item', 'two piers', 'It has:')]
    """
    found: list[Sentence] = []
    at = 0
    for start, end in _reasoning_spans(text):
        found += [*_sentences(text, at, start, by_line), Sentence(start, end, REASONING)]
        at = end
    found += _sentences(text, at, len(text), by_line)
    return list(
        _with_lead_ins([one for one in found if one.form in (CODE, REASONING) or re.search(r"[^\W_]", one.words)])
    )


def sentence_at(markdown: str, start: int, form: str) -> Sentence:
    """Return a piece of Markdown, which stands at the offset `start`, as one sentence."""
    words, cites = split_marks(" ".join(markdown.split()))
    return Sentence(start, start + len(markdown), form, plain(words), cites)


def plain(markdown: str) -> str:
    """Return the words of a line of Markdown. Struck text and images are left out.

    >>> plain("It is **not** ~~red~~ [blue](colours.md), and 2*3*4 is 24.")
    'It is not blue, and 2*3*4 is 24.'
    """
    markdown = _TAG.sub(" ", markdown)
    if not _INLINE_MARKUP.search(markdown) or len(markdown) > _LONGEST_PARSED:
        return " ".join(markdown.split())
    parts, struck = [], 0
    for token in (
        _INLINE_PARSER.parseInline(re.sub(r"(?<=\w)\*(?=\w)", "\0", " ".join(markdown.split())))[0].children or ()
    ):
        struck += {"s_open": 1, "s_close": -1}.get(token.type, 0)
        if token.type in ("text", "code_inline") and not struck:
            parts.append(token.content)
    # Emphasis that spans two sentences leaves a mark in each.
    return " ".join("".join(parts).replace("**", "").strip("*").replace("\ufffd", "*").split())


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


def _sentences(text: str, start: int, end: int, by_line: bool) -> Iterator[Sentence]:
    yield from _blocks(list(markdown_lines(text, start, end)), _PARSER, by_line)


def _blocks(lines: list[Line], parser: MarkdownIt, by_line: bool) -> Iterator[Sentence]:
    # The parser gets no item's text, which could open lists without end.
    tokens = parser.parse("".join(f"{'- x' if line.prefix == '- ' else line.prefix + line.text}\n" for line in lines))
    last_line = max((at for at, line in enumerate(lines) if line.text), default=0)
    for token in tokens:
        if token.map is None or token.type not in ("fence", "table_open", "heading_open", "paragraph_open"):
            continue
        own = lines[token.map[0] : token.map[1]]
        if token.type == "fence":
            yield from _fence(own, token.info.strip().lower(), by_line)
        elif token.type == "table_open":
            yield from _table(own)
        elif token.markup.startswith("#"):
            words = own[0].text.lstrip("# \t")
            yield from _split([Line(own[0].end - len(words), words)], HEADING)
        elif token.type == "heading_open":
            yield from _paragraph(own[:-1], by_line, may_be_title=True)
        else:
            yield from _paragraph(own, by_line, may_be_title=token.map[1] <= last_line)


def _fence(lines: list[Line], language: str, by_line: bool) -> Iterator[Sentence]:
    """Only a closed fence of code is not checked. A fence without a language is prose if it reads as prose."""
    is_closed = len(lines) > 1 and not lines[-1].text.strip(lines[0].text[0]) and len(lines[-1].text) >= 3
    inner = "\n".join(line.text for line in lines[1:-1]).strip()
    is_prose = not language and (_JSON_START.match(inner) or (ends_a_sentence(inner) and not re.search("[={<]", inner)))
    if is_closed and not is_prose and language not in _PROSE_LANGUAGES:
        yield Sentence(lines[0].start, lines[-1].end, CODE)
        return
    lines = [Line(line.start, "") if re.fullmatch(r"(?:`{3,}|~{3,}) ?\w*", line.text) else line for line in lines]
    yield from _blocks(lines, _PARSER_IN_A_FENCE, by_line)


def _table(lines: list[Line]) -> Iterator[Sentence]:
    header, _, *rows = lines
    columns = _cells(header.text)
    yield sentence_at(header.text, header.start, COLUMNS if rows else PROSE)
    for row in rows:
        markdown, cites = split_marks(row.text)
        cells = {at: cell for at, cell in enumerate(_cells(markdown)) if cell}
        names = tuple(columns[at] if at < len(columns) else "" for at in cells)
        yield Sentence(row.start, row.end, ROW, Passage(BETWEEN_CELLS.join(cells.values()), columns=names).body, cites)


def _cells(row: str) -> list[str]:
    return [plain(cell).replace("|", "¦") for cell in re.split(r"(?<!\\)\|", row.removeprefix("|"))]


def _paragraph(lines: list[Line], by_line: bool, may_be_title: bool) -> Iterator[Sentence]:
    form, indent = (ITEM, lines[0].indent) if lines[0].prefix == "- " else (PROSE, -1)
    if by_line:
        yield from (replace(sentence_at(line.text, line.start, form), indent=indent) for line in lines)
        return
    found = [replace(one, indent=indent) for one in _split(lines, form)]
    if may_be_title and len(found) == 1 and found[0].form == PROSE:
        words = found[0].words
        if words[-1:].isalnum() and len(words.split()) <= _WORDS_IN_A_TITLE:
            found = [replace(found[0], form=TITLE)]
    yield from found


def _split(lines: list[Line], form: str) -> Iterator[Sentence]:
    """Split a paragraph into JSON values and sentences. What lies between its lines becomes spaces."""
    gaps = [0, *(line.start - above.end for above, line in pairwise(lines))]
    text, offset = "".join(" " * gap + line.text for gap, line in zip(gaps, lines, strict=True)), lines[0].start
    opening = _JSON_START.search(text)
    before = at = opening.end() if opening else len(text)
    found: list[Sentence] = []
    while text[at : at + 1] in ("{", "[") and not mark_spans(text[at : at + 20].partition("]")[0] + "]"):
        values, length = json_values(text[at:])
        if not length:
            break
        for start, end, label in values:
            found += _value(text[at + start : at + end], offset + at + start, label)
        at = len(text) - len(text[at + length :].lstrip())
    if at == before:
        before = at = len(text)
    yield from _prose(text[:before], offset, form)
    yield from found
    yield from _prose(text[at:], offset + at, form)


def _value(escaped: str, offset: int, label: str | None) -> Iterator[Sentence]:
    masked = re.sub(r"\\(.)", lambda found: "  " if found[1] in "nrt" else '""' if found[1] == '"' else "__", escaped)
    for start, end in _spans(masked):
        sentence = sentence_at(unescaped(escaped[start:end]), offset + start, HEADING if label is None else VALUE)
        yield replace(sentence, end=offset + end, lead_in=label or "")


def _prose(text: str, offset: int, form: str) -> Iterator[Sentence]:
    return (sentence_at(text[start:end], offset + start, form) for start, end in _spans(text))


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield each sentence's offsets. Emphasis and the citation marks after its full stop stay with it."""
    masked = list(text)
    for start, end in mark_spans(text):
        masked[start:end] = " " * (end - start)
    # The splitter gets single spaces, so that wrapping and indenting cannot change its result.
    words = list(re.finditer(r"[^\s*]+", "".join(masked)))
    places = [at for word in words for at in range(word.start(), word.end() + 1)]
    starts = [places[start] for start, _ in sentence_spans(" ".join(word[0] for word in words))]
    starts = [0, *(start - len(re.split(r"[^*]", text[max(0, start - 3) : start])[-1]) for start in starts[1:])]
    for start, end in pairwise([*starts, len(text)]):
        yield end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())


def _with_lead_ins(sentences: list[Sentence]) -> Iterator[Sentence]:
    lead_ins: dict[int, str] = {}  # By the indent of the item that leads in, and -1 for prose.
    for sentence in sentences:
        lead_ins = {indent: words for indent, words in lead_ins.items() if indent < sentence.indent}
        yield replace(sentence, lead_in=next(reversed(lead_ins.values()), "")) if sentence.form == ITEM else sentence
        if sentence.words.endswith(":"):
            lead_ins[sentence.indent] = sentence.words
