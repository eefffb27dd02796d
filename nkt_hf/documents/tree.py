"""What every reader returns: a document's blocks in reading order. Headings and list items nest by their level.

A position is where a block starts, such as `line 12`, `page 3` or `sheet Ports, row 7`.
"""

from dataclasses import dataclass, field
from typing import NamedTuple


class Piece(NamedTuple):
    """The part of a paragraph that is on one line or page. Pieces are joined by a space."""

    position: str
    text: str


@dataclass(frozen=True)
class Heading:
    """A heading, which applies up to the next one whose `level` is the same or less.

    `is_guessed` means that it had no markup. It may then be a statement, so it also becomes a passage.
    """

    position: str
    text: str
    level: float
    is_guessed: bool = False


@dataclass(frozen=True)
class Paragraph:
    """Running text.

    Attributes:
        pieces: The text, line by line or page by page.
        depth: How many lists it is nested in.
        is_note: Whether it is a footnote or a footer, and so under no heading.
    """

    pieces: tuple[Piece, ...]
    depth: int = 0
    is_note: bool = False

    @property
    def text(self) -> str:
        return " ".join(piece.text for piece in self.pieces)


@dataclass(frozen=True)
class Row:
    """A table's row, with merged cells repeated. `is_header` means that the file marks it as a header."""

    position: str
    cells: tuple[str, ...]
    is_header: bool = False


@dataclass(frozen=True)
class Table:
    rows: tuple[Row, ...]
    caption: str = ""


@dataclass(frozen=True)
class NamedRow:
    """A row of data with its columns' names, which may be empty, and the table's last title row above it."""

    position: str
    cells: tuple[str, ...]
    columns: tuple[str, ...] = ()
    title: str = ""


@dataclass(frozen=True)
class Section:
    """Blocks under a title that applies to them alone, as a JSON record's name does. `position` replaces theirs."""

    title: str
    blocks: list["Block"]
    position: str = ""


Block = Heading | Paragraph | Table | NamedRow | Section


@dataclass(frozen=True)
class Document:
    """A file's content.

    Attributes:
        blocks: The blocks in reading order.
        title: The title, if it is not the first heading, as in a web page's `title` element.
        unread: Why each unread part was not read, by its position.
    """

    blocks: list[Block]
    title: str = ""
    unread: dict[str, str] = field(default_factory=dict)
