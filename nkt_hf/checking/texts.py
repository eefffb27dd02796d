"""Check whole texts: split each into claims, judge the claims in shared batches, and give each sentence its verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from nkt_hf.checking import citations
from nkt_hf.checking.guards import with_threshold
from nkt_hf.checking.judging import Judge
from nkt_hf.checking.questions import Case
from nkt_hf.checking.results import NO_CLAIM, SentenceVerdict, TextVerdict
from nkt_hf.checking.search import Search
from nkt_hf.claims.statements import CLAIM, Statement, lower_case_words, statements
from nkt_hf.documents.languages import ENGLISH_ONLY, is_surely_not_english
from nkt_hf.documents.sentences import chunk_spans
from nkt_hf.documents.sources import ReadSources
from nkt_hf.errors import DataError, OptionError, RowError
from nkt_hf.inference.verdicts import Citation, Verdict, checked_threshold
from nkt_hf.labels import LABELS
from nkt_hf.retrieval.selection import SourceIndex
from nkt_hf.spans import Span, joined, moved
from nkt_hf.text import without_surrogates

SUPPORTS, REFUTES, UNKNOWN = LABELS
_OPPOSITE = {SUPPORTS: REFUTES, REFUTES: SUPPORTS, UNKNOWN: UNKNOWN}
_SHORTEST_PART = 40

Answer = TypeVar("Answer", Verdict, Citation)


class Query(NamedTuple):
    """A claim, and the numbers of the sources to check it against. None stands for all of them."""

    claim: str
    among: citations.Numbers | None = None


@dataclass(frozen=True)
class Plan:
    """A text that is ready for the model.

    Attributes:
        text: The text as it was given.
        sources: Its sources, or None if it is checked against the documents.
        index: The index of those sources.
        statements: Its sentences.
        claims: What is checked for each sentence: nothing, one claim, or the parts of one that is too long.
        unread: Each source or page that could not be read, with the cause.
        threshold, model_only: As in `Verifier.check`.
    """

    text: str
    sources: ReadSources | None = field(repr=False)
    index: SourceIndex | None = field(repr=False)
    statements: list[Statement] = field(repr=False)
    claims: list[list[str]] = field(repr=False)
    unread: dict[str, str]
    threshold: float
    model_only: bool

    @property
    def queries(self) -> list[Query]:
        """Each claim against all the sources, and against those that its sentence cites."""
        queries = []
        for statement, claims in zip(self.statements, self.claims, strict=True):
            subsets = citations.subsets(statement.cites, self.sources.names) if self.sources else []
            queries += [Query(claim, among) for among in (None, *subsets) for claim in claims]
        return queries

    def result(self, answers: Sequence[Verdict]) -> TextVerdict:
        """Put together the verdicts on `queries`."""
        found = dict(zip(self.queries, answers, strict=True))
        sentences = [self._sentence(*pair, found) for pair in zip(self.statements, self.claims, strict=True)]
        return TextVerdict(self.text, sentences, self.unread)

    def _sentence(self, statement: Statement, claims: list[str], found: Mapping[Query, Verdict]) -> SentenceVerdict:
        start, end = statement.start, statement.end
        own: dict[str, Any] = {"text": self.text[start:end], "start": start, "end": end, "kind": statement.kind}
        if not claims:
            return SentenceVerdict(NO_CLAIM, {}, False, **own)

        def verdict(among: citations.Numbers | None) -> Verdict:
            worst = min((found[Query(claim, among)] for claim in claims), key=_rank)
            return with_threshold(_denied(worst) if statement.denies else worst, self.threshold)

        if statement.cites and self.sources:
            marks = citations.judged(
                statement.cites, self.sources.names, lambda among: verdict(among).label == SUPPORTS
            )
            own |= {"cited_sources": marks, "cited_correctly": all(marks.values())}
        claim = f"It is not true that: {statement.claim}" if statement.denies else statement.claim
        on_all = verdict(None)
        spans = [] if on_all.label == SUPPORTS else self._spans(statement, claims, found)
        return SentenceVerdict(**vars(replace(on_all, spans=spans)), **own, claim=claim)

    def _spans(self, statement: Statement, claims: list[str], found: Mapping[Query, Verdict]) -> list[Span]:
        """Move the spans of a sentence's claims to where their words stand in the text."""
        place = self.text, statement.start, statement.end
        return joined((span for one in claims for span in moved(found[Query(one)].spans, one, *place)), self.text)


@dataclass(frozen=True)
class TextChecker:
    """Checks texts in two steps, so that a text that cannot be checked fails before it joins a batch.

    Attributes:
        judge: Gives a claim its verdict.
        search: The documents, for a text that brings no sources.
        threshold, model_only: As in `Verifier.check`. A plan may have its own.
    """

    judge: Judge
    search: Search | None
    threshold: float
    model_only: bool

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
        """Split a text into claims, of which it may have `max_rows`. Without sources, the documents are used."""
        if not isinstance(text, str) or not isinstance(question, str | None):
            raise DataError(f"The text and its question must be strings, and the text is a {type(text).__name__}.")
        if not text.strip():
            raise DataError("The text is empty.")
        if self.judge.english_only and is_surely_not_english(text):
            raise DataError(f"The text {ENGLISH_ONLY}")
        index: SourceIndex | None
        if sources is not None:
            index, unread = self.judge.selector.index(sources.passages), sources.unread
        elif self.search is not None:
            index, unread = self.search.whole, self.search.index.unreadable
        else:
            raise OptionError("Give what the text rests on, as sources= or documents=.")
        common_words = _common_words(index) if index else ()
        found = statements(without_surrogates(text), without_surrogates(question or ""), by_line, common_words)
        _check_count(sum(statement.kind == CLAIM for statement in found), max_rows)
        claims = [self._parts(statement.claim) if statement.kind == CLAIM else [] for statement in found]
        threshold = self.threshold if threshold is None else checked_threshold(threshold)
        model_only = self.model_only if model_only is None else model_only
        plan = Plan(text, sources, index, found, claims, dict(unread), threshold, model_only)
        _check_count(len(plan.queries), max_rows)
        return plan

    def verdicts(self, plans: Sequence[Plan]) -> list[TextVerdict]:
        answers = iter(self.answers([(plan, query) for plan in plans for query in plan.queries]))
        return [plan.result([next(answers) for _ in plan.queries]) for plan in plans]

    def answers(self, queries: Sequence[tuple[Plan, Query]]) -> list[Verdict]:
        """Judge the claims of any texts in shared batches."""
        to_search = [query.claim for plan, query in queries if plan.index is None]
        found = iter(self.search.sources(to_search) if self.search and to_search else ())
        cases = [
            Case(query.claim, self.index_of(plan, query.among) or next(found), plan.model_only, plan.threshold)
            for plan, query in queries
        ]
        return self.judge(cases)

    def index_of(self, plan: Plan, among: citations.Numbers | None) -> SourceIndex | None:
        """Return the index of the sources with these numbers, or of all. It is None if the documents are searched."""
        if plan.sources is None or among is None:
            return plan.index
        names = {plan.sources.names[number - 1] for number in among}
        return self.judge.selector.index(tuple(one for one in plan.sources.passages if one.file in names))

    def _parts(self, claim: str) -> list[str]:
        """Split a sentence until each part leaves the model room for evidence as long as itself."""
        try:
            fits = not self.judge.prompter.encode([claim], [claim], [3]).truncated[0]
        except RowError as error:
            if len(claim) <= _SHORTEST_PART:
                raise DataError(f"A sentence cannot be checked: {error.problem}") from error
            fits = False
        if fits or len(claim) <= _SHORTEST_PART:
            return [claim]
        size = len(claim) * 2 // 3
        pieces = (claim[start:end] for start, end in chunk_spans(claim, size, size))
        parts = [part for piece in pieces if any(map(str.isalnum, piece)) for part in self._parts(piece)]
        return parts or [claim[:size]]


@lru_cache(maxsize=1)  # Many texts are often checked against the same sources.
def _common_words(index: SourceIndex) -> set[str]:
    """Return the words that the sources have in lower case, and which are therefore no names."""
    return lower_case_words(" ".join(passage.full_text for passage in index.passages))


def _check_count(claims: int, max_rows: int | None) -> None:
    if max_rows is not None and claims > max_rows:
        raise OptionError(f"The text has {claims:,} claims, and max_rows is {max_rows:,}. Check it in several parts.")


def _rank(verdict: Verdict) -> tuple[int, float]:
    """Sort the worst verdict first."""
    return (REFUTES, UNKNOWN, SUPPORTS).index(verdict.label), verdict.probabilities[SUPPORTS]


def _denied(verdict: Verdict) -> Verdict:
    """Turn the verdict on a question's "Yes" into the verdict on its "No"."""
    reason = None if verdict.label == REFUTES else verdict.reason
    return replace(_opposite(verdict), passages=list(map(_opposite, verdict.passages)), reason=reason)


def _opposite(answer: Answer) -> Answer:
    probabilities = {label: answer.probabilities[_OPPOSITE[label]] for label in answer.probabilities}
    return replace(answer, label=_OPPOSITE[answer.label], probabilities=probabilities)
