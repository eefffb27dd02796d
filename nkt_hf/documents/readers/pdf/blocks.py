"""Join lines into headings, paragraphs, list items and notes. A paragraph may continue in the next column or page."""

import re
from collections import Counter, defaultdict
from itertools import dropwhile, pairwise

from nkt_hf.documents.readers.pdf.lines import Line
from nkt_hf.documents.readers.pdf.tables import with_unruled_tables
from nkt_hf.documents.sentences import ends_a_sentence
from nkt_hf.documents.tables import holds_names
from nkt_hf.documents.tidying import join_broken_words
from nkt_hf.documents.tree import Block, Heading, Paragraph, Piece, Row, Table

_HEADING_WORDS = 20
_HEADER_ROWS = 3
_TITLE_SIZE = 22
_NOTE_MARK = re.compile(r"[⁰¹²³⁴⁵⁶⁷⁸⁹*†‡]|\d{1,2} ?[A-Za-z]")
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){6}\s*\w{1,5}$")
_COMPOUND = re.compile(r"\b(?=(\w{1,40}-\w{1,40}))")


def blocks_of(pages: list[list[Line | Table]]) -> list[Block]:
    parts = [part for page in pages for part in with_unruled_tables(page)]
    parts = [part for part in parts if isinstance(part, Table) or not _CONTENTS_ENTRY.search(part.text)]
    layout = _Layout([part for part in parts if isinstance(part, Line)])
    runs: list[list[Line] | Table] = []
    notes: list[list[Line]] = []
    in_note = False
    for part in parts:
        last = runs[-1] if runs else None
        if isinstance(last, Table) and (rows := _further_rows(last, part)):
            runs[-1] = Table(last.rows + rows)
        elif isinstance(part, Table):
            runs.append(part)
            in_note = False
        elif layout.starts_a_note(part):
            notes.append([part])
            in_note = True
        elif in_note and part.page == notes[-1][-1].page and layout.continues(notes[-1], part):
            notes[-1].append(part)
        else:
            in_note = False
            if isinstance(last, list) and layout.continues(last, part):
                last.append(part)
            else:
                runs.append([part])
    blocks: list[Block] = [run if isinstance(run, Table) else layout.block(run) for run in runs]
    return [*_with_logos_demoted(blocks), *(Paragraph(layout.pieces(note), is_note=True) for note in notes)]


def _further_rows(table: Table, part: Line | Table) -> tuple[Row, ...]:
    """Return the rows by which a new page continues a table: those of the same width, under no header of their own."""
    if isinstance(part, Line):
        if part.is_bold:
            return ()
        part = Table((Row(part.position, tuple(span.text for span in part.spans)),))
    first, last = part.rows[0], table.rows[-1]
    if first.position == last.position or len(first.cells) != len(last.cells):
        return ()
    if first.cells == table.rows[0].cells:
        repeated = {row.cells for row in table.rows[:_HEADER_ROWS]}
        return tuple(dropwhile(lambda row: row.cells in repeated, part.rows))
    is_header = holds_names(first) and (first.is_header or not holds_names(last))
    return () if is_header else part.rows


def _with_logos_demoted(blocks: list[Block]) -> list[Block]:
    """On page 1, demote a heading of one or two words that is larger than the title. It is a logo."""
    on_cover = [block for block in blocks if isinstance(block, Heading) and block.position == "page 1"]
    titles = [one.level for one in on_cover if len(one.text.split()) > 2 and one.level <= -_TITLE_SIZE]
    logos = [one for one in on_cover if titles and one.level < min(titles)]
    return [
        Paragraph((Piece(one.position, one.text),)) if isinstance(one, Heading) and one in logos else one
        for one in blocks
    ]


class _Layout:
    """A document's usual font size, line spacing and column widths, against which each line is compared."""

    def __init__(self, lines: list[Line]) -> None:
        fonts: Counter[tuple[float, bool]] = Counter()
        self._right_edges: dict[tuple[int, int], float] = defaultdict(float)
        for line in lines:
            fonts[line.size, line.is_bold] += len(line.text)
            self._right_edges[self._column(line)] = max(self._right_edges[self._column(line)], line.right)
        usual_font: tuple[float, bool] = max(fonts, key=lambda font: fonts[font], default=(0, False))
        self._size, self._is_bold = usual_font
        # Measure the spacing above lines that start in lower case, because those are inside a paragraph.
        pitches = Counter(round(_pitch(*pair), 1) for pair in pairwise(lines) if pair[1].text[:1].islower())
        self._pitch = max((one for one in pitches if 0 < one < 3), key=pitches.__getitem__, default=1.3)
        self._compounds = {word.lower() for line in lines for word in _COMPOUND.findall(line.text)}

    @staticmethod
    def _column(line: Line) -> tuple[int, int]:
        return line.page, round(line.left / 20)

    def starts_a_note(self, line: Line) -> bool:
        is_small = line.size < 0.95 * self._size
        return is_small and line.share_down > 0.6 and bool(_NOTE_MARK.match(line.text))

    def continues(self, run: list[Line], line: Line) -> bool:
        """Say whether a line belongs to the paragraph of the lines before it."""
        last = run[-1]
        is_mid_sentence = not ends_a_sentence(last.text) and not last.text.endswith(":")
        is_bullet = bool(line.bullet) and not (line.bullet[0].isdigit() and is_mid_sentence and not run[0].bullet)
        if abs(line.size - last.size) > 0.6 or is_bullet:
            return False
        starts_in_lower_case = line.text[:1].islower()
        if line.is_bold != last.is_bold and not starts_in_lower_case:
            return False
        if line.turns != last.turns or line.is_recognized != last.is_recognized:
            return False
        if line.page != last.page or line.baseline < last.baseline:
            return is_mid_sentence and not self._stands_out(last) and len(last.text.split()) > 2
        if _pitch(last, line) > 1.25 * self._pitch and not (starts_in_lower_case and is_mid_sentence):
            return False
        if starts_in_lower_case or self._stands_out(last):
            return True
        is_indented = line.left > last.left + 0.5 * line.size and not last.bullet
        fill = (last.right - last.left) / max(1, self._right_edges[self._column(last)] - last.left)
        return fill > 0.7 if is_mid_sentence else fill > 0.85 and not is_indented

    def _stands_out(self, line: Line) -> bool:
        return line.size > 1.12 * self._size or (line.is_bold and not self._is_bold and line.size > 0.95 * self._size)

    def block(self, run: list[Line]) -> Heading | Paragraph:
        """Return lines as one block. The larger a heading, the higher it ranks, and bold breaks a tie."""
        first, pieces = run[0], self.pieces(run)
        text = " ".join(piece.text for piece in pieces)
        is_name = (
            len(text.split()) <= _HEADING_WORDS and not text.endswith((".", ",", ";")) and any(map(str.isalpha, text))
        )
        if is_name and all(map(self._stands_out, run)):
            return Heading(first.position, text.rstrip(":"), -round(first.size) - 0.5 * first.is_bold)
        return Paragraph(pieces, depth=int(bool(first.bullet)))

    def pieces(self, run: list[Line]) -> tuple[Piece, ...]:
        bullet = "" if run[0].bullet[:1].isdigit() else run[0].bullet
        lines = [Piece(line.position, line.text) for line in run]
        lines[0] = Piece(run[0].position, run[0].text.removeprefix(bullet))
        return join_broken_words(lines, self._is_one_word)

    def _is_one_word(self, start: str, rest: str) -> bool:
        """Say whether a hyphen was added by typesetting. A word that is hyphenated elsewhere in the file keeps it."""
        is_compound = f"{start}-{rest.strip('.,;:)')}".lower() in self._compounds
        return start[-1].isalpha() and rest[0].islower() and not is_compound


def _pitch(above: Line, line: Line) -> float:
    return (line.baseline - above.baseline) / max(line.size, 1)
