"""A passage: a quote from a document, and the context that a model reads with it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from nkt_hf.documents.sentences import ends_a_sentence
from nkt_hf.documents.tables import is_number

BETWEEN_CELLS, BETWEEN_HEADINGS = " | ", " > "
_LONGEST_NAME = 40
_NO = re.compile(r"(?i:no|false|[❌✗✘✕✖☒×—–-])\ufe0f?")
_YES = re.compile(r"(?i:yes|true|[✅✓✔☑])\ufe0f?")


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
            return _field(key_name, key) if key_name else closed(key)
        if not any(name for name, _ in others) or self._is_setting:
            return _field(key.rstrip(":"), ", ".join(cell for _, cell in others))
        subject = f"{key_name} {key}".strip()
        if is_number(key):  # After a serial number, add the first cell that looks like a name.
            names = (cell for _, cell in others if could_name(cell) and len(cell) <= _LONGEST_NAME)
            subject += "".join(f" ({name})" for name in islice(names, 1))
        fields = [_field(name or "also", cell, subject) for name, cell in others]
        return " ".join([_field(key_name, key), *fields] if key_name and _NO.fullmatch(key) else fields)

    @property
    def _is_setting(self) -> bool:
        """Whether this is a row such as `Pets | No` under the columns `Field | Value`, whose names say nothing."""
        return len(self.columns) == 2 and self.columns[1].casefold() == "value" and bool(_NO.fullmatch(self.cells[1]))

    @property
    def full_text(self) -> str:
        """What is searched and verified: the context, and then the body."""
        return joined_text([self])


def could_name(cell: str) -> bool:
    """Say whether a cell could be its row's name. A number, a yes and a no cannot."""
    return not (is_number(cell) or _YES.fullmatch(cell) or _NO.fullmatch(cell))


def _field(name: str, cell: str, subject: str = "") -> str:
    """Word one cell. An NLI model overlooks the "no" of "smoker: no", so the negation goes before the name."""
    if _NO.fullmatch(cell):
        return closed(f"{subject} does not have {name}".strip())
    field = f"{name}: {'yes' if _YES.fullmatch(cell) else cell}"
    return closed(f"{subject}, {field}" if subject else field)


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
