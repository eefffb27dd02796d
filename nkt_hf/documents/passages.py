"""A passage: a quote from a document, and the context that a model reads with it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from nkt_hf.documents.sentences import ends_a_sentence
from nkt_hf.documents.tables import is_number

BETWEEN_CELLS, BETWEEN_HEADINGS = " | ", " > "
_LONGEST_NAME = 40


@dataclass(frozen=True)
class Passage:
    """A quote from a document: some sentences, or one row of a table.

    Attributes:
        text: The quote. A row's cells are separated by ` | `.
        file: The name of the document or source.
        position: Where it starts there, such as `line 12`, `page 3`, `slide 2` or `paragraph 7`.
        context: The title, the headings above, and a list's lead-in or a table's caption, joined by ` > `.
        columns: For a table's row, the name of each cell's column. A name may be empty.
    """

    text: str
    file: str | None = None
    position: str | None = None
    context: str = ""
    columns: tuple[str, ...] = ()

    @property
    def cells(self) -> list[str]:
        return self.text.split(BETWEEN_CELLS)

    @property
    def shown_context(self) -> str:
        """The context with the columns' names, as a citation shows it."""
        names = BETWEEN_CELLS.join(self.columns) if any(self.columns) else ""
        return BETWEEN_HEADINGS.join(filter(None, (self.context, names)))

    @property
    def body(self) -> str:
        """The text as a model reads it. A row becomes one sentence a cell, such as `Port Holm, Ships: 12`."""
        if not self.columns:
            return self.text
        (key_name, key), *others = zip(self.columns, self.cells, strict=True)
        if not others:
            return closed(f"{key_name}: {key}" if key_name else key)
        if not any(name for name, _ in others):
            return closed(f"{key.rstrip(':')}: {', '.join(cell for _, cell in others)}")
        subject = f"{key_name} {key}".strip()
        if is_number(key):  # After a serial number, add the first cell that looks like a name.
            names = (cell for _, cell in others if not is_number(cell) and len(cell) <= _LONGEST_NAME)
            subject += "".join(f" ({name})" for name in islice(names, 1))
        return " ".join(closed(f"{subject}, {name or 'also'}: {cell}") for name, cell in others)

    @property
    def full_text(self) -> str:
        """What is searched and verified: the context, and then the body."""
        return joined_text([self])


def joined_text(passages: Iterable[Passage]) -> str:
    """Return passages as one text. A heading is given once for all the passages under it."""
    parts: list[str] = []
    said: list[str] = []
    for passage in passages:
        context = passage.context.split(BETWEEN_HEADINGS) if passage.context else []
        parts += [closed(part) for part in context if part not in said]
        parts.append(passage.body)
        said = [*context, passage.text]
    return " ".join([*map(closed, parts[:-1]), *parts[-1:]])


def closed(text: str, mark: str = ".") -> str:
    """Add the mark to a text that ends with no punctuation."""
    return text if ends_a_sentence(text) or text.endswith((":", ";", ",")) else text + mark
