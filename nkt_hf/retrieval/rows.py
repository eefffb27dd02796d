"""Find the rows and the columns of a table that a claim is about.

An NLI model that is shown a whole table takes a figure from any row and any column. So it is shown only these.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from functools import lru_cache

import Stemmer

from nkt_hf.documents.passages import BETWEEN_CELLS, Passage, could_name
from nkt_hf.documents.tables import is_number
from nkt_hf.retrieval.terms import terms, words
from nkt_hf.values import find_values, missing_values

_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_SHORTEST_BARE_KEY = 3  # A shorter number is more often a count than a key.
_TOKEN = re.compile(r"[^\W_]+(?:[.,]\d+)*")


class Naming(IntEnum):
    """How clearly a claim names a row."""

    NONE = 0
    PARTLY = 1  # By one word of its name, or by its bare number.
    FULLY = 2


def is_row(passage: Passage) -> bool:
    """Say whether a passage is a row of a table whose columns have names."""
    return any(passage.columns[1:])


def row_name(row: Passage) -> str:
    """Return the first cell or, after a serial number, the first cell with words."""
    return next((cell for cell in row.cells[:2] if could_name(cell)), row.cells[0])


def named_rows(claim: str, rows: Sequence[Passage]) -> tuple[Naming, list[Passage]]:
    """Return how clearly the claim names any of a table's rows, and those rows. If it names none, return them all."""
    said = _phrase(claim)
    numbered, by_name, by_cell = (
        _mentioned(said, {row: names(row) for row in rows})
        for names in (_numbered_names, _own_names, _names_by_other_cells)
    )
    if named := numbered or _keyed(claim, rows, by_name) or by_name or by_cell:
        return Naming.FULLY, named
    keys = {row: terms(f"{row.cells[0]} {row_name(row)}") for row in rows}
    in_every_key = frozenset.intersection(*keys.values()) if len(set(keys.values())) > 1 else frozenset()
    if partly := [row for row in rows if terms(claim) & (keys[row] - in_every_key)]:
        return Naming.PARTLY, partly
    return Naming.NONE, list(rows)


def without_other_rows(claim: str, passages: Sequence[Passage]) -> list[Passage]:
    """Drop the rows that the claim does not name, of each table where it names some."""
    tables: dict[str, list[Passage]] = {}
    for row in filter(is_row, passages):
        tables.setdefault(row.columns[0], []).append(row)
    kept = {row for rows in tables.values() for row in named_rows(claim, rows)[1]}
    return [passage for passage in passages if passage in kept or not is_row(passage)]


@lru_cache(maxsize=4096)  # The selection asks again each time that it adds a passage.
def with_named_columns(claim: str, passage: Passage) -> Passage:
    """Keep the cells of a row that the claim speaks of, if it names any column."""
    columns = _named_columns(claim, passage) - {0} if is_row(passage) else set()
    if not columns:
        return passage
    cells = passage.cells
    kept = {0, *columns, *(at for at, cell in enumerate(cells) if words(cell) and words(cell) <= words(claim))}
    figures_kept = sum(len(find_values(passage.columns[at])) + len(find_values(cells[at])) for at in kept)
    if len(find_values(claim)) > figures_kept:
        # The claim gives the row's date, or calls a column by another word. If it has a named column's figure wrong,
        # the other columns must not lend it theirs.
        agrees = not any(missing_values(cells[at], claim) for at in columns)
        kept |= {at for at, cell in enumerate(cells) if _YEAR.search(cell) or (agrees and find_values(cell))}
    text = BETWEEN_CELLS.join(cells[at] for at in sorted(kept))
    return replace(passage, text=text, columns=tuple(passage.columns[at] for at in sorted(kept)))


def _named_columns(claim: str, row: Passage) -> set[int]:
    """Of the columns "Unit cost" and "Unit weight", a claim about the unit cost names only the first."""
    matches = [terms(claim) & terms(name) - terms(row.columns[0]) for name in row.columns]
    return {at for at, own in enumerate(matches) if own and not any(own < other for other in matches)}


def _numbered_names(row: Passage) -> list[str]:
    """A number names a row only after its column's name: "Pier 2"."""
    return [f"{row.columns[0]} {row.cells[0]}"] if is_number(row.cells[0]) else []


def _keyed(claim: str, rows: Sequence[Passage], by_name: Sequence[Passage]) -> list[Passage]:
    """Return the rows whose numeric key the claim gives, as in "order 1002" or "Order 2" for the column "id".

    A number or a label that another column has may be that column's. Of rows with one key, those `by_name` win.
    """
    numbered = [row for row in rows if is_number(row.cells[0])]
    elsewhere = frozenset().union(*(terms(" ".join([*row.columns[1:], *row.cells[1:]])) for row in numbered))
    values = (one for one in find_values(claim) if one.label or (len(one.text) >= _SHORTEST_BARE_KEY and not one.unit))
    keys = {_phrase(one.text) for one in values if not terms(one.label or one.text) <= elsewhere}
    settled = {row.cells[0] for row in by_name}
    return [
        row for row in numbered if _phrase(row.cells[0]) in keys and (row in by_name or row.cells[0] not in settled)
    ]


def _own_names(row: Passage) -> list[str]:
    return [f"{row.columns[0]} {row.cells[0]}", row_name(row)]


def _names_by_other_cells(row: Passage) -> list[str]:
    return [f"{column} {cell}" for column, cell in zip(row.columns, row.cells, strict=True) if is_number(cell)]


def _mentioned(said: str, names: dict[Passage, list[str]]) -> list[Passage]:
    """Return the rows that have one of their names in the claim. "Pro Max" does not name the row "Pro"."""
    phrases = {row: (_phrase(name) for name in own if any(map(str.isalpha, name))) for row, own in names.items()}
    mentions = {row: next((phrase for phrase in own if phrase in said), "") for row, own in phrases.items()}
    found = set(filter(None, mentions.values()))

    def stands_alone(phrase: str) -> bool:
        return said.count(phrase) > sum(said.count(longer) for longer in found - {phrase} if phrase in longer)

    return [row for row, phrase in mentions.items() if phrase and stands_alone(phrase)]


def _phrase(text: str) -> str:
    """Return the stems in order, each between spaces. A single letter keeps its case, so "Plan A" is not "plan a"."""
    tokens = [token if len(token) == 1 else token.casefold() for token in _TOKEN.findall(text)]
    return f" {' '.join(Stemmer.Stemmer('english').stemWords(tokens))} "
