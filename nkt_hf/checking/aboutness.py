"""Whether a passage is about a claim's own subject, going by their words.

An NLI model was trained on pairs that describe one scene. So it takes "Pier 7 is 359 metres long" to refute "Pier 2 is
174 metres long", and it passes a claim whose name or number the evidence does not have. These rules overrule it there.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import count, dropwhile

from nkt_hf.documents.passages import BETWEEN_CELLS, Passage, joined_text
from nkt_hf.documents.tables import is_number
from nkt_hf.retrieval.scores import stems
from nkt_hf.text import without_superscripts

# A passage that refutes a claim holds this share of its other words.
_SHARED_TO_REFUTE = 0.5
_NUMBER = re.compile(r"\d+(?:[.,^]\d+)*")
_IDENTIFIER = re.compile(r"\b[^\W_]+_\w+")
# Chinese and Japanese put no space between words.
_IDEOGRAPH = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_UNITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_TEENS = ("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety", "hundred")
_NUMBER_WORDS = {word: value for value, word in (*enumerate(_UNITS + _TEENS), *zip(count(20, 10), _TENS, strict=False))}
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = re.compile(r"(?:Jan|Febr)uary|March|April|May|June|July|August|(?:Sept|Nov|Dec)ember|October")
# With one of these, a true claim's number need not stand in the evidence.
_HEDGE = re.compile(
    r"\b(?:about|around|roughly|approximately|nearly|almost|over|under|above|below|than|least|most|up to|before|after"
    r"|since|by|between|within|total|together|thousand|million|billion|century)\b|\d0s\b",
    re.IGNORECASE,
)


def _stems(text: str) -> frozenset[str]:
    """An identifier such as `MAX_SIZE` gives itself and its parts. Each ideograph counts as a word."""
    text = _IDEOGRAPH.sub(r" \g<0> ", text)
    words = stems([" ".join([text.replace("_", " "), *_IDENTIFIER.findall(text)])])[0]
    return frozenset(word for word in words if word and not word.isdecimal())


def _numbers(text: str) -> frozenset[str]:
    """Return a text's numbers in one spelling: 1,200.50 and 1200.5 are the same, and so are 05, five and May."""
    text = without_superscripts(text)
    found = {_THOUSANDS.sub("", number) for number in _NUMBER.findall(text)}
    found = {(number.rstrip("0").rstrip(".") if number.count(".") == 1 else number).lstrip("0") for number in found}
    for word in re.findall(r"(?:[a-z]+ty-)?[a-z]+", text.lower()):
        values = [_NUMBER_WORDS[part] for part in word.split("-") if part in _NUMBER_WORDS]
        if values:
            found.add(str(sum(values)).lstrip("0"))
    return frozenset(found | {str(_MONTHS.index(month[:3].lower()) + 1) for month in _MONTH.findall(text)})


@dataclass(frozen=True)
class Terms:
    """A text's word stems, and its numbers."""

    words: frozenset[str]
    numbers: frozenset[str]

    @staticmethod
    @lru_cache(maxsize=1024)  # Every rule asks again for the same evidence, and every row for the same columns.
    def of(text: str) -> "Terms":
        return Terms.of_source(text)

    @staticmethod
    def of_source(text: str) -> "Terms":
        """The same for a text that may be too long to keep."""
        return Terms(_stems(text), _numbers(text))

    def names(self, other: "Terms") -> bool:
        """Say whether this text has all the numbers of the other, and most of its words."""
        has_words = not other.words or 2 * len(self.words & other.words) > len(other.words)
        return bool(other.words or other.numbers) and has_words and other.numbers <= self.numbers


@dataclass(frozen=True)
class Claim:
    text: str

    @cached_property
    def terms(self) -> Terms:
        return Terms.of(self.text)

    @cached_property
    def figures(self) -> list[frozenset[str]]:
        """The numbers of each word that has digits. Those of "3 May 2020" are one figure."""
        runs = re.findall(rf"(?:(?:\S*\d\S*|{_MONTH.pattern})\s*)+", without_superscripts(self.text))
        parts = (part for run in runs for part in ([run] if _MONTH.search(run) else run.split()))
        return [_numbers(part) for part in parts if any(map(str.isdecimal, part))]

    @cached_property
    def names(self) -> list[frozenset[str]]:
        """The stems of each run of capitalized words. A sentence's first word counts only if it starts a longer run."""
        text = _IDENTIFIER.sub("-", self.text)
        runs = re.finditer(r"(?<![\w-])[^\W\da-z_][^\W\d]*(?: [^\W\da-z_][^\W\d]*)*", text)
        names = (run[0] for run in runs if run[0][0].isupper() and (run.start() or not run[0][1:].islower()))
        found = (_stems(name) for name in names if not _MONTH.fullmatch(name))
        return [*filter(None, found), *(frozenset([word]) for word in self._identifiers)]

    @cached_property
    def predicate(self) -> "Claim":
        """The claim without the capitalized words that it opens with."""
        return Claim(" ".join(dropwhile(lambda word: word[0].isupper(), self.text.split())))

    @cached_property
    def _identifiers(self) -> frozenset[str]:
        return frozenset(word for word in self.terms.words if "_" in word)

    @cached_property
    def subject(self) -> str | None:
        """The stem of the first word that is no stop word."""
        return next((word for word in stems([self.text])[0] if word in self.terms.words), None)

    def missing_details(self, evidence: Terms) -> int:
        """Count the claim's figures and names that the evidence lacks."""
        figures = sum(not figure <= evidence.numbers for figure in self.figures)
        return figures + sum(not name & evidence.words for name in self.names)

    def shared(self, evidence: Terms) -> float:
        """Return the share of the claim's words and numbers that the evidence has."""
        found = len(self.terms.words & evidence.words) + len(self.terms.numbers & evidence.numbers)
        return found / max(1, len(self.terms.words) + len(self.terms.numbers))

    def has_its_figures_in(self, evidence: Terms) -> bool:
        """Say whether the evidence has every figure that the claim gives as exact."""
        return bool(_HEDGE.search(self.text)) or all(figure <= evidence.numbers for figure in self.figures)

    def may_be_supported_by(self, passages: Sequence[Passage]) -> bool:
        """A claim's exact figures and identifiers must stand in the evidence, and a word of each name of several words.

        Of a table's row, it must name a cell or a column. A number alone may be there by chance.
        """
        rows = [passage for passage in passages if any(passage.columns[1:])]
        if len(rows) == len(passages) and not any(self._named_cells(row) or self._named_columns(row) for row in rows):
            return False
        evidence = Terms.of(joined_text(passages))
        has_names = all(name & evidence.words for name in self.names if len(name) > 1)
        return self.has_its_figures_in(evidence) and has_names and self._identifiers <= evidence.words

    def may_be_refuted_by(self, passages: Sequence[Passage]) -> bool:
        """A false claim differs from its evidence in one detail. Evidence that lacks two is about something else."""
        if any(any(passage.columns[1:]) for passage in passages):
            return all(self._is_about_row(passage) for passage in passages if passage.columns)
        evidence = Terms.of(joined_text(passages))
        words = self.terms.words.difference(*(name for name in self.names if not name & evidence.words))
        has_words = len(words & evidence.words) >= _SHARED_TO_REFUTE * len(words)
        return has_words and self.missing_details(evidence) <= 1

    def _is_about_row(self, row: Passage) -> bool:
        """The claim must name one of the row's cells, and the column of another."""
        return any(cell != column for cell in self._named_cells(row) for column in self._named_columns(row))

    def _named_cells(self, row: Passage) -> set[int]:
        """A number names a row only if it is the row's first cell."""
        cells = ((at, cell) for at, cell in enumerate(row.cells) if at == 0 or not is_number(cell))
        return {at for at, cell in cells if self.terms.names(Terms.of(cell))}

    def _named_columns(self, row: Passage) -> set[int]:
        """Of the columns "Unit cost" and "Unit weight", a claim about the unit cost names only the first."""
        shared = [
            self.terms.words & terms.words | self.terms.numbers & terms.numbers for terms in map(Terms.of, row.columns)
        ]
        return {at for at, own in enumerate(shared) if own and not any(own < other for other in shared)}

    def focused(self, passage: Passage) -> Passage:
        """Keep only the cells of a row that the claim speaks of. The model would take a number from any column."""
        columns = self._named_columns(passage) - {0}
        if not columns:
            return passage
        kept = sorted({0, *columns, *self._named_cells(passage)})
        cells, names = (tuple(values[at] for at in kept) for values in (passage.cells, passage.columns))
        return replace(passage, text=BETWEEN_CELLS.join(cells), columns=names)
