"""Split the blocks of a checked text into sentences, each with its offsets and its words without markup."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from nkt_hf.claims.blocks import CODE, HEADING, ITEM, PARAGRAPH, PARSER, REASONING, TABLE, Block, blocks
from nkt_hf.claims.json_answers import scalars, unescaped
from nkt_hf.claims.marks import mark_spans, split_marks
from nkt_hf.claims.references import with_references
from nkt_hf.documents.languages import ENGLISH, language_of, word_count
from nkt_hf.documents.passages import BETWEEN_CELLS, Passage
from nkt_hf.documents.readers.records import find_json
from nkt_hf.documents.sentences import sentence_spans

TITLE, COLUMNS, ROW, VALUE = "title", "columns", "row", "value"

_WORDS_IN_A_TITLE = 8
_BOLD_TITLE = re.compile(r"\s*\*\*[^*\n]+\*\* *\n(?=\s*[A-Z])")
_LINE = re.compile(r"\S(?:.*\S)?")


@dataclass(frozen=True)
class Sentence:
    """A sentence, a heading, a table's row, a JSON value, or a block of code or reasoning.

    Attributes:
        start, end: Its offsets in the text. A list's marker is left out.
        form: That of its block, or one of this module's constants. A `title` looks like a heading but has no `#`.
        words: What it says, without Markdown and citation marks. In a row, each value stands with its column's name.
        cites: The source numbers that its citation marks name.
        lead_in: For an item, the sentence that introduces its list. For a JSON value, its record's name and its key.
    """

    start: int
    end: int
    form: str
    words: str = ""
    cites: tuple[int, ...] = ()
    lead_in: str = ""


def outline(text: str, by_line: bool = False, has_references: bool = True, language: str = ENGLISH) -> list[Sentence]:
    """Return the sentences in order. With `by_line`, each line is one, whatever its punctuation.

    >>> [(one.form, one.words, one.lead_in) for one in outline("# Port\\nIt has:\\n- two **piers**")]
    [('heading', 'Port', ''), ('paragraph', 'It has:', ''), ('item', 'two piers', 'It has:')]
    """
    found: list[Sentence] = []
    lead_ins: dict[int, str] = {}  # By the indent of the block that leads in.
    for block in with_references(blocks(text)) if has_references else blocks(text):
        lead_ins = {indent: words for indent, words in lead_ins.items() if indent < block.indent}
        lead_in = next(reversed(lead_ins.values()), "")
        own = [one for one in _sentences(block, by_line, language) if any(map(str.isalnum, one.words))]
        if own and own[-1].words.endswith(":"):
            lead_ins[block.indent] = own[-1].words
        if len(own) == 1 and not by_line and _is_title(own[0]) and text[own[0].end :].strip("`~ \r\n"):
            own = [replace(own[0], form=TITLE)]
        found += [replace(one, lead_in=lead_in) if one.form == ITEM else one for one in own]
    return found


def sentence_at(markdown: str, start: int, form: str = PARAGRAPH) -> Sentence:
    """Return a piece of Markdown, which stands at the offset `start`, as one sentence."""
    words, cites = split_marks(" ".join(markdown.split()))
    indent = len(markdown) - len(markdown.lstrip())
    return Sentence(start + indent, start + len(markdown.rstrip()), form, _plain(words), cites)


def _is_title(sentence: Sentence) -> bool:
    is_short = word_count(sentence.words) <= _WORDS_IN_A_TITLE
    return sentence.form == PARAGRAPH and is_short and sentence.words[-1].isalnum()


def _sentences(block: Block, by_line: bool, language: str) -> Iterator[Sentence]:
    if block.form in (CODE, REASONING):
        yield Sentence(block.start, block.start + len(block.text), block.form, block.text)
    elif block.form == TABLE:
        yield from _rows(block)
    elif by_line:
        yield from (sentence_at(line[0], block.start + line.start(), block.form) for line in _LINE.finditer(block.text))
    else:
        at = 0
        if title := _BOLD_TITLE.match(block.text):
            yield sentence_at(title[0], block.start, TITLE)
            at = title.end()
        for start, end, _ in find_json(block.text):
            yield from _prose(block.text[at:start], block.start + at, block.form, language)
            yield from _values(block.text[start:end], block.start + start)
            at = end
        yield from _prose(block.text[at:], block.start + at, block.form, language)


def _rows(table: Block) -> Iterator[Sentence]:
    header, _, *rows = _LINE.finditer(table.text)
    columns = dict(enumerate(_cells(header[0])))
    yield sentence_at(header[0], table.start + header.start(), COLUMNS if rows else PARAGRAPH)
    for row in rows:
        markdown, cites = split_marks(row[0])
        cells = {at: cell for at, cell in enumerate(_cells(markdown)) if cell}
        passage = Passage(BETWEEN_CELLS.join(cells.values()), columns=tuple(columns.get(at, "") for at in cells))
        yield Sentence(table.start + row.start(), table.start + row.end(), ROW, passage.body, cites)


def _cells(row: str) -> list[str]:
    return [_plain(cell).replace("|", "¦") for cell in re.split(r"(?<!\\)\|", row.removeprefix("|"))]


def _values(json: str, offset: int) -> Iterator[Sentence]:
    for start, end, label, cites in scalars(json):
        # The splitter reads the string as it is written, so an escaped line break or quote is disguised.
        string = json[start:end]
        disguised = re.sub(r'\\[nrt"]', lambda found: '""' if found[0] == '\\"' else "  ", string)
        for first, last in _spans(disguised, language_of(unescaped(string).strip('"'))):
            sentence = sentence_at(unescaped(string[first:last]), 0, HEADING if label is None else VALUE)
            sentence = replace(sentence, start=offset + start + first, end=offset + start + last)
            yield replace(sentence, lead_in=label or "", cites=sentence.cites or cites)


def _prose(text: str, offset: int, form: str, language: str) -> Iterator[Sentence]:
    return (sentence_at(text[start:end], offset + start, form) for start, end in _spans(text, language))


def _spans(text: str, language: str) -> Iterator[tuple[int, int]]:
    """Yield each sentence's offsets. Emphasis and the citation marks after its full stop stay with it."""
    masked = list(text)
    for start, end in mark_spans(text):
        masked[start:end] = " " * (end - start)
    # The splitter gets the words with single spaces, so that wrapping and indenting cannot change its result.
    words = list(re.finditer(r"\*{0,3}([^\s*]+)", "".join(masked)))
    offsets = [word.start() + at for word in words for at in range(len(word[1]) + 1)]
    starts = [offsets[start] for start, _ in sentence_spans(" ".join(word[1] for word in words), language)]
    for start, end in pairwise([0, *starts[1:], len(text)]):
        yield end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())


def _plain(markdown: str) -> str:
    """Return the words of a line of Markdown. Struck text and images are left out.

    >>> _plain("It is **not** ~~red~~ [blue](colours.md), and 2*3*4 is 24.")
    'It is not blue, and 2*3*4 is 24.'
    """
    markdown = re.sub(r"(?<=\w)\*(?=\w)", r"\\*", markdown)
    parts, struck = [], 0
    for token in PARSER.parseInline(markdown)[0].children or ():
        struck += {"s_open": 1, "s_close": -1}.get(token.type, 0)
        if token.type in ("text", "code_inline") and not struck:
            parts.append(token.content)
    # Emphasis that spans two sentences leaves a mark in each.
    return " ".join("".join(parts).replace("**", "").strip("*").split())
