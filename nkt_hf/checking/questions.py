"""Choose which of a claim's passages the model reads, alone and together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from nkt_hf.checking.deciding import SUPPORTS, Reading
from nkt_hf.checking.disputes import is_same_fact, with_rival_value
from nkt_hf.documents.languages import is_english
from nkt_hf.documents.passages import Passage, joined_text
from nkt_hf.inference.reader import Row
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.retrieval.selection import SourceIndex, covering, deciding_first
from nkt_hf.values import restated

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


@dataclass(frozen=True)
class Question:
    """Some of a claim's passages, by their places in its sources. If `is_alone`, a match and then its context."""

    case: Case
    places: list[int]
    is_alone: bool = False
    lacks_context: bool = False

    @cached_property
    def passages(self) -> list[Passage]:
        return self._read(self.places)

    @cached_property
    def match(self) -> list[Passage]:
        return self._read(self.case.sources.with_antecedents(self.places[0])) if self.is_alone else []

    @cached_property
    def evidence(self) -> str:
        claim, text = self.case.claim, joined_text(self.passages)
        return restated(claim, text) if is_english(claim, prose(self.passages)) else text

    @cached_property
    def rows(self) -> list[Row]:
        """The model's input. A passage that may dispute a value gets a second row, with its own value put in."""
        claim = self.case.claim
        claims = [claim, with_rival_value(claim, self.evidence) if self.is_alone else None]
        return [(one, self.evidence, 3) for one in claims if one]

    def may_dispute(self, other: "Question") -> bool:
        """Say whether there could be a dispute, if this match refuted the claim and the other supported it."""
        if self.places[0] == other.places[0]:
            return False
        return is_same_fact(self.case.claim, other.match, self.match, supports_rival=len(self.rows) > 1)

    def reading(self, answers: Mapping[Row, Verdict]) -> Reading:
        sources = self.case.sources
        answer, *on_rival = (answers[row] for row in self.rows)
        cited = [sources.passages[at] for at in deciding_first(self.case.claim, sources, self.places)]
        return Reading(
            self.passages,
            answer.citing(cited, evidence=self.evidence),
            match=self.match,
            supports_rival=any(one.label == SUPPORTS for one in on_rival),
            lacks_context=self.lacks_context,
        )

    def _read(self, places: list[int]) -> list[Passage]:
        return self.case.sources.read(self.case.claim, places)


def full_questions(case: Case, selected: list[int], matches: list[int]) -> list[Question]:
    """Return the question on all the selected passages, and then those on each strong match alone."""
    # Two neighbouring matches are also read apart, or the model could not show that they disagree.
    followed = [at for at in matches if at + 1 in matches]
    questions = [
        Question(case, selected),
        *(Question(case, case.sources.with_context(at), is_alone=True) for at in matches),
        *(Question(case, case.sources.with_antecedents(at), is_alone=True, lacks_context=True) for at in followed),
    ]
    distinct: dict[frozenset[int], Question] = {}
    for question in questions:
        distinct.setdefault(frozenset(question.places), question)
    return list(distinct.values())


def brief_questions(full: list[Question]) -> list[Question]:
    """Return a question on the few passages that have the claim's words, and those on matches that may dispute them.

    There are none if the claim has no strong match, or if they would save little time.
    """
    if len(full) < 2 or len(full[0].evidence) <= _SHORT_EVIDENCE:
        return []
    together, *alone = full
    case = together.case
    brief = Question(case, covering(case.claim, case.sources, together.places))
    if len(brief.evidence) > _BRIEF_SHARE * len(together.evidence):
        return []
    included = [one for one in alone if one.places[0] in brief.places]
    return [brief, *(one for one in alone if any(map(one.may_dispute, included)))]


def prose(passages: Sequence[Passage]) -> str:
    """Return the text that shows the passages' language. The cells of a table do not."""
    return " ".join(passage.text for passage in passages if not passage.columns)
