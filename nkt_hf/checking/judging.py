"""The one path from a claim to its verdict: select passages, ask the model, apply the guards."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from nkt_hf.checking.deciding import UNKNOWN, Reading, decide, is_plain_support
from nkt_hf.checking.disputes import is_same_fact, with_rival_value
from nkt_hf.checking.guards import GUARDS
from nkt_hf.documents.languages import ENGLISH_ONLY, is_english, is_surely_not_english
from nkt_hf.documents.passages import Passage, joined_text
from nkt_hf.inference.reader import Row
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS, SUPPORTS
from nkt_hf.models.backbone import Prompter
from nkt_hf.retrieval.long_evidence import Selector, fitting
from nkt_hf.retrieval.selection import CHARACTERS_READ, SourceIndex, covering, deciding_first, select, strong_matches
from nkt_hf.values import restated

_ROWS_REMEMBERED = 2048
# Passages of up to this many characters are always read together, since that takes little time.
_SHORT_EVIDENCE = 500
# A brief reading saves time only if it has at most this share of the selected text.
_BRIEF_SHARE = 0.6


class Case(NamedTuple):
    """A claim and its sources. With `model_only`, no guard is applied. `threshold` is as in `Verifier.check`."""

    claim: str
    sources: SourceIndex
    model_only: bool = False
    threshold: float = 0


def _evidence(case: Case, places: list[int]) -> str:
    passages = case.sources.read(case.claim, places)
    text = joined_text(passages)
    return restated(case.claim, text) if is_english(case.claim, _prose(passages)) else text


def _prose(passages: Sequence[Passage]) -> str:
    """Return the text that shows the passages' language. The cells of a table do not."""
    return " ".join(passage.text for passage in passages if not passage.columns)


@dataclass(frozen=True)
class _Question:
    """Some of a claim's passages, by their places in its sources. If `is_alone`, a match and then its context."""

    case: Case
    places: list[int]
    is_alone: bool
    lacks_context: bool = False

    @cached_property
    def evidence(self) -> str:
        return _evidence(self.case, self.places)

    @cached_property
    def rows(self) -> list[Row]:
        """The model's input. A passage that may dispute a value gets a second row, with its own value put in."""
        claim = self.case.claim
        claims = [claim, with_rival_value(claim, self.evidence) if self.is_alone else None]
        return [(one, self.evidence, 3) for one in claims if one]

    @cached_property
    def match(self) -> list[Passage]:
        claim, sources = self.case.claim, self.case.sources
        return sources.read(claim, sources.with_antecedents(self.places[0])) if self.is_alone else []

    def may_dispute(self, other: "_Question") -> bool:
        """Say whether there could be a dispute, if this match refuted the claim and the other supported it."""
        has_rival_value = len(self.rows) > 1
        return self.places[0] != other.places[0] and is_same_fact(
            self.case.claim, other.match, self.match, supports_rival=has_rival_value
        )

    def reading(self, answers: Mapping[Row, Verdict]) -> Reading:
        claim, sources = self.case.claim, self.case.sources
        answer, *on_rival = (answers[row] for row in self.rows)
        cited = [sources.passages[at] for at in deciding_first(claim, sources, self.places)]
        return Reading(
            sources.read(claim, self.places),
            answer.citing(cited, evidence=self.evidence),
            match=self.match,
            supports_rival=any(one.label == LABELS[SUPPORTS] for one in on_rival),
            lacks_context=self.lacks_context,
        )


def _brief(questions: list[_Question]) -> list[_Question]:
    """Return a question on the few passages that have the claim's words, and those on matches that may dispute them.

    There are none if the claim has no strong match, or if they would save little time.
    """
    if len(questions) < 2:
        return []
    together, *alone = questions
    case = together.case
    brief = _Question(case, covering(case.claim, case.sources, together.places), is_alone=False)
    if len(together.evidence) <= _SHORT_EVIDENCE or len(brief.evidence) > _BRIEF_SHARE * len(together.evidence):
        return []
    included = [one for one in alone if one.places[0] in brief.places]
    return [brief, *(one for one in alone if any(map(one.may_dispute, included)))]


@dataclass(frozen=True)
class Judge:
    """Gives claims their verdicts, in shared batches.

    The model reads a claim's selected passages together. It also reads each strong match alone, because only then can
    passages be seen to disagree. Most true claims are spared that: a brief reading of a few passages supports them.

    A judge remembers the model's latest answers, so in a draft that is checked again only the changed sentences are
    scored. Make a new judge after a change to the model.

    Attributes:
        ask: Returns the model's verdict for each row.
        prompter: Says what fits the model's window.
        selector: Finds the passages that may bear on a claim.
        english_only: Whether the model reads only English.
        is_calibrated: Whether its probabilities can be trusted to tell plain support.
    """

    ask: Callable[[list[Row]], list[Verdict]]
    prompter: Prompter
    selector: Selector
    english_only: bool = False
    is_calibrated: bool = False
    _remembered: dict[Row, Verdict] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __call__(self, cases: Sequence[Case]) -> list[Verdict]:
        return list(map(self._decided, cases, self.read(cases)))

    def _decided(self, case: Case, readings: list[Reading]) -> Verdict:
        """The guards read values as English writes them, and would take the German 1.500 for one and a half."""
        prose = _prose(readings[0].passages) if readings else ""
        is_guarded = not case.model_only and (self.english_only or is_english(case.claim, prose))
        verdict = decide(case.claim, readings, GUARDS if is_guarded else ())
        if self.english_only and is_surely_not_english(case.claim, prose):
            return replace(verdict, label=UNKNOWN, reason=f"The claim or its source {ENGLISH_ONLY}")
        return verdict

    def read(self, cases: Sequence[Case]) -> list[list[Reading]]:
        """Return each claim's readings. The first is that of all its selected passages, or a brief one of support."""
        questions = list(map(self._questions, cases, self._shortlists(cases)))
        brief = self._readings([_brief(own) if self.is_calibrated else [] for own in questions])
        settled = [is_plain_support(case.claim, own, case.threshold) for case, own in zip(cases, brief, strict=True)]
        full = self._readings([[] if is_settled else own for own, is_settled in zip(questions, settled, strict=True)])
        return [in_full or in_brief for in_full, in_brief in zip(full, brief, strict=True)]

    def _readings(self, questions: list[list[_Question]]) -> list[list[Reading]]:
        answers = self._answers([row for own in questions for question in own for row in question.rows])
        return [[question.reading(answers) for question in own] for own in questions]

    def _answers(self, rows: list[Row]) -> dict[Row, Verdict]:
        answers = {row: self._remembered.pop(row) for row in rows if row in self._remembered}
        new = [row for row in dict.fromkeys(rows) if row not in answers]
        answers |= zip(new, self.ask(new), strict=True)
        self._remembered.update(answers)
        for oldest in list(self._remembered)[:-_ROWS_REMEMBERED]:
            del self._remembered[oldest]
        return answers

    def evidence(self, cases: Sequence[Case]) -> list[str]:
        """Return each claim's selected passages, as the one text that the model would read. The model is not asked."""
        selections = map(self._selected, cases, self._shortlists(cases))
        return [_evidence(case, places) if places else "" for case, places in zip(cases, selections, strict=True)]

    def _shortlists(self, cases: Sequence[Case]) -> list[dict[int, float]]:
        """Search each source once, for all its claims."""
        claims_of: dict[SourceIndex, list[str]] = defaultdict(list)
        for case in cases:
            claims_of[case.sources].append(case.claim)
        found = {sources: iter(self.selector.shortlists(claims, sources)) for sources, claims in claims_of.items()}
        return [next(found[case.sources]) for case in cases]

    def _selected(self, case: Case, shortlist: dict[int, float]) -> list[int]:
        claim, sources = case.claim, case.sources
        return fitting(self.prompter, claim, sources, select(claim, sources, shortlist, CHARACTERS_READ))

    def _questions(self, case: Case, shortlist: dict[int, float]) -> list[_Question]:
        """Return the question on all the selected passages, and then one for each strong match."""
        if not shortlist:
            return []
        claim, sources = case.claim, case.sources
        selected = self._selected(case, shortlist)
        matches = strong_matches(claim, sources, shortlist)
        # Two neighbouring matches are also read apart, or the model could not show that they disagree.
        followed = [at for at in matches if at + 1 in matches]
        questions = [
            _Question(case, selected, is_alone=False),
            *(_Question(case, sources.with_context(at), is_alone=True) for at in matches),
            *(_Question(case, sources.with_antecedents(at), is_alone=True, lacks_context=True) for at in followed),
        ]
        distinct: dict[frozenset[int], _Question] = {}
        for question in questions:
            distinct.setdefault(frozenset(question.places), question)
        return list(distinct.values())
