"""What every reader gives: a document's blocks in reading order. Headings and list items nest by their level.

A position is where a block starts, such as `line 12`, `page 3` or `sheet Ports, row 7`.
"""

from dataclasses import dataclass, field
from typing import NamedTuple


class Piece(NamedTuple):
    """A part of a paragraph that stands at one position. Pieces are joined by a space."""

    position: str
    text: str


@dataclass(frozen=True)
class Heading:
    """It holds the blocks up to the next heading whose `level` is the same or less.

    One that `is_guessed` has no markup and may be a statement, so it also becomes a passage.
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
        depth: In how many lists it stands.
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
    """A merged cell is repeated in each place that it covers. `is_header` is what the file says of the row."""

    position: str
    cells: tuple[str, ...]
    is_header: bool = False


@dataclass(frozen=True)
class Table:
    rows: tuple[Row, ...]
    caption: str = ""


@dataclass(frozen=True)
class NamedRow:
    """A row of data with its columns' names, which may be empty, and the title that stands above it in the table."""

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
