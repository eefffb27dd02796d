"""Verify any number of rows or texts a chunk at a time. One that cannot be scored stops no other."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.errors import DataError, RowError
from nkt_hf.runs.journal import Answer
from nkt_hf.inference.reader import Row, characters_of, chunks
from nkt_hf.checking.texts import Plan, TextChecker
from nkt_hf.documents.texts import ReadSources, read_sources
from nkt_hf.checking.results import TextVerdict
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.checking.verifier import Verifier
from nkt_hf.progress import without_progress
from nkt_hf.retrieval.index import PassageIndex
from nkt_hf.retrieval.long_evidence import NamedSources

# A row to verify, or why it cannot be.
Question = Row | str
# A run that is cut off loses its last chunk, which takes a minute or so.
_ROWS_IN_A_CPU_CHUNK = 256
_ROWS_IN_A_GPU_CHUNK = 8192
_SENTENCES_IN_A_TEXT = 16


@dataclass(frozen=True)
class LongRun:
    """Verifies rows against their own evidence or, with an `index`, by `Verifier.check` with the options `search`."""

    verifier: Verifier
    index: PassageIndex | None = None
    search: Mapping[str, Any] = field(default_factory=dict)

    def answers(self, questions: Iterable[Question]) -> Iterator[list[Answer]]:
        """Yield the answers of each chunk. A row that cannot be scored gets the reason."""
        size = _ROWS_IN_A_CPU_CHUNK if self.verifier.model.device.type == "cpu" else _ROWS_IN_A_GPU_CHUNK
        for chunk in chunks(questions, size, _characters):
            checked = self._checked(chunk)
            with without_progress():
                verdicts = iter(self._verdicts([row for row in checked if not isinstance(row, str)]))
            yield [row if isinstance(row, str) else next(verdicts) for row in checked]

    def _checked(self, chunk: list[Question]) -> list[Question]:
        """Put its problem in the place of each row that leaves no room for evidence, or has no claim."""
        rows = [row for row in chunk if not isinstance(row, str)]
        if self._problem(rows) is None:
            return chunk
        return [row if isinstance(row, str) else self._problem([row]) or row for row in chunk]

    def _problem(self, rows: list[Row]) -> str | None:
        claims = [claim for claim, _, _ in rows]
        if self.index is None:
            evidence, sizes = [text for _, text, _ in rows], [size for _, _, size in rows]
        else:
            evidence, sizes = ["text"] * len(rows), [3] * len(rows)
        try:
            self.verifier.prompter.encode(claims, evidence, sizes)
        except RowError as error:
            return error.problem
        return None

    def _verdicts(self, rows: list[Row]) -> list[Verdict]:
        if self.index is None:
            return list(self.verifier.stream(rows))
        claims, sizes = [claim for claim, _, _ in rows], [size for _, _, size in rows]
        return self.verifier.check(claims, self.index, sizes, **self.search)


@dataclass(frozen=True)
class TextRun:
    """Checks texts against the same `sources`, or an `index`, or their own. `options` are `Verifier.text_checker`'s."""

    verifier: Verifier
    sources: ReadSources | None = None
    index: PassageIndex | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    by_line: bool = False

    def answers(self, rows: Iterable[TextRow], shows_progress: bool = False) -> Iterator[list[TextVerdict | str]]:
        """Yield the answers of each chunk. A text that cannot be checked gets the reason."""
        rows_at_once = _ROWS_IN_A_CPU_CHUNK if self.verifier.model.device.type == "cpu" else _ROWS_IN_A_GPU_CHUNK
        checker = self.verifier.text_checker(self.index, **self.options)
        for chunk in chunks(rows, rows_at_once // _SENTENCES_IN_A_TEXT, lambda row: len(row.text)):
            with nullcontext() if shows_progress else without_progress():
                plans = [self._plan(checker, row) for row in chunk]
                results = iter(checker.verdicts([plan for plan in plans if not isinstance(plan, str)]))
            yield [plan if isinstance(plan, str) else next(results) for plan in plans]

    def _plan(self, checker: TextChecker, row: TextRow) -> Plan | str:
        if row.problem:
            return row.problem
        try:
            sources = None if self.index is not None else self.sources or read_sources(row.sources)
            return checker.plan(row.text, sources, row.question, self.by_line)
        except DataError as error:
            return str(error)


def _characters(question: Question) -> int:
    return 0 if isinstance(question, str) else characters_of(question)
