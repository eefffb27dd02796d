"""Check whole texts: split each into claims, have those settled together, and give each sentence its verdict."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

from nkt_hf.checking.aboutness import Terms
from nkt_hf.checking.grounding import Grounder, SourcedClaim
from nkt_hf.checking.results import NO_CLAIM, SentenceVerdict, TextVerdict
from nkt_hf.claims.statements import CLAIM, Statement, lower_case_words, statements
from nkt_hf.documents.finding import find_documents
from nkt_hf.documents.sentences import chunk_spans
from nkt_hf.documents.texts import ReadSources
from nkt_hf.errors import DataError, OptionError, RowError
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS
from nkt_hf.retrieval.long_evidence import NamedSources
from nkt_hf.retrieval.selection import SourceIndex
from nkt_hf.text import without_surrogates

SUPPORTS, REFUTES, UNKNOWN = LABELS
_SHORTEST_PART = 40


@dataclass(frozen=True)
class _Known:
    """What is worked out once about some sources."""

    terms: Terms
    common_words: set[str]


_KNOWN: WeakKeyDictionary[SourceIndex, _Known] = WeakKeyDictionary()


@dataclass(frozen=True)
class Plan:
    """A text that is ready for the model.

    Attributes:
        text, question: As they were given.
        index: Its sources, or None if the documents are searched.
        statements: Its sentences.
        claims: What is checked for each sentence: nothing, one claim, or the parts of one that is too long.
    """

    text: str
    question: str
    index: SourceIndex | None
    statements: list[Statement] = field(repr=False)
    claims: list[list[str]] = field(repr=False)

    @property
    def flat_claims(self) -> list[str]:
        return [claim for own in self.claims for claim in own]

    def result(self, answers: Sequence[Verdict]) -> TextVerdict:
        """Put the verdicts of `flat_claims` together."""
        remaining = iter(answers)
        sentences = []
        for statement, claims in zip(self.statements, self.claims, strict=True):
            verdict = _worst([next(remaining) for _ in claims]) if claims else Verdict(NO_CLAIM, {}, False)
            if statement.denies:
                verdict = _denied(verdict)
            start, end = statement.start, statement.end
            claim = f"It is not true that: {statement.claim}" if statement.denies else statement.claim
            place: dict[str, Any] = {"text": self.text[start:end], "start": start, "end": end}
            sentences.append(SentenceVerdict(**vars(verdict), **place, kind=statement.kind, claim=claim))
        return TextVerdict(self.text, sentences)


@dataclass(frozen=True)
class TextChecker:
    """Checks texts in two steps, so that a text that cannot be checked is found before it joins a batch.

    Attributes:
        ground: Settles claims against their own sources.
        search: Settles claims against the documents, if there are any.
    """

    ground: Grounder
    search: Callable[[list[str]], list[Verdict]] | None = None

    def plan(
        self,
        text: str,
        sources: ReadSources | None,
        question: str | None = None,
        by_line: bool = False,
        max_rows: int | None = None,
        *,
        threshold: float | None = None,
        model_only: bool | None = None,
    ) -> Plan:
        """Split a text into claims, of which it may have `max_rows`. Without sources, the documents are searched."""
        if not isinstance(text, str) or not isinstance(question, str | None):
            raise DataError(f"The text and its question must be strings, and the text is a {type(text).__name__}.")
        if not text.strip():
            raise DataError("The text is empty.")
        if sources is None and self.search is None:
            raise OptionError("Give what the text rests on, as sources= or documents=.")
        index = None if sources is None else self._index(sources)
        question = without_surrogates(question or "")
        found = statements(without_surrogates(text), question, by_line, _KNOWN[index].common_words if index else ())
        _check_count(sum(statement.kind == CLAIM for statement in found), max_rows)
        claims = [self._parts(statement.claim) if statement.kind == CLAIM else [] for statement in found]
        _check_count(sum(map(len, claims)), max_rows)
        return Plan(text, question, index, found, claims)

    def verdicts(self, plans: Sequence[Plan]) -> list[TextVerdict]:
        answers = iter(self.answers([(plan, claim) for plan in plans for claim in plan.flat_claims]))
        return [plan.result([next(answers) for _ in plan.flat_claims]) for plan in plans]

    def answers(self, claims: Sequence[tuple[Plan, str]]) -> list[Verdict]:
        """Settle claims of any texts in shared batches."""
        sourced = [
            SourcedClaim(claim, plan.index, _KNOWN[plan.index].terms, plan.question)
            for plan, claim in claims
            if plan.index
        ]
        unsourced = [claim for plan, claim in claims if not plan.index]
        grounded = iter(self.ground(sourced))
        searched = iter(self.search(unsourced) if self.search and unsourced else ())
        return [next(grounded if plan.index else searched) for plan, _ in claims]

    def _index(self, sources: ReadSources) -> SourceIndex:
        index = self.ground.selector.index(((None, sources.passages),))
        if not index.passages:
            raise DataError("The sources hold no text.")
        if index not in _KNOWN:
            whole = index.text(range(len(index.passages)))
            _KNOWN[index] = _Known(Terms.of_source(whole), lower_case_words(whole))
        return index

    def _parts(self, claim: str) -> list[str]:
        """Halve a sentence until each part leaves the model room for evidence as long as itself."""
        try:
            fits = not self.ground.prompter.encode([claim], [claim], [3]).truncated[0]
        except RowError as error:
            if len(claim) <= _SHORTEST_PART:
                raise DataError(f"A sentence cannot be checked: {error.problem}") from error
            fits = False
        if fits or len(claim) <= _SHORTEST_PART:
            return [claim]
        half = len(claim) * 2 // 3
        pieces = (claim[start:end] for start, end in chunk_spans(claim, half, half))
        return [part for piece in pieces if any(map(str.isalnum, piece)) for part in self._parts(piece)] or [
            claim[:half]
        ]


def _check_count(claims: int, max_rows: int | None) -> None:
    if max_rows is not None and claims > max_rows:
        raise OptionError(f"The text has {claims:,} claims, and max_rows is {max_rows:,}. Check it in several parts.")


def _worst(verdicts: list[Verdict]) -> Verdict:
    return min(verdicts, key=lambda one: ((REFUTES, UNKNOWN, SUPPORTS).index(one.label), one.probabilities[SUPPORTS]))


def _denied(verdict: Verdict) -> Verdict:
    """Turn the verdict on a question's "Yes" into that on its "No"."""
    opposite = {SUPPORTS: REFUTES, REFUTES: SUPPORTS, UNKNOWN: UNKNOWN}

    def turned(answer: Any) -> Any:
        probabilities = {label: answer.probabilities[opposite[label]] for label in LABELS}
        return replace(answer, label=opposite[answer.label], probabilities=probabilities)

    return replace(turned(verdict), passages=list(map(turned, verdict.passages)))
