"""Settle claims against long sources: read a little of what bears on each, and more where that does not support it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from nkt_hf.documents.passages import Passage
from nkt_hf.checking.aboutness import Claim, Terms
from nkt_hf.checking.settling import Ask
from nkt_hf.checking.support import support_log_odds
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS
from nkt_hf.models.backbone import Prompter
from nkt_hf.retrieval.long_evidence import Selector
from nkt_hf.retrieval.selection import SourceIndex

SUPPORTS, REFUTES, UNKNOWN = LABELS
# The characters of each reading. A claim that one sentence supports is often doubted when others stand around it.
READINGS = (200, 500, 900)
# With these log-odds that a reading refutes a claim, no words in common can make the claim supported.
_SURE_TO_REFUTE = 2.0
_LEAST_PROBABILITY = 1e-9


class SourcedClaim(NamedTuple):
    """A claim, its sources with their words, and the question that it answers."""

    text: str
    sources: SourceIndex
    terms: Terms
    question: str


class _Reading(NamedTuple):
    passages: list[Passage]
    text: str
    answer: Verdict

    def log_odds(self, label: str) -> float:
        return float(logit(np.clip(self.answer.probabilities[label], _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)))


@dataclass
class _Case:
    """A claim with the passages to read for it, from few to many, and what the model has made of them so far."""

    asked: SourcedClaim
    selections: list[list[int]]
    model_only: bool
    readings: list[_Reading] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.claim = Claim(self.asked.text)

    @property
    def best(self) -> _Reading:
        return max(self.readings, key=lambda reading: reading.log_odds(SUPPORTS))

    @property
    def is_settled(self) -> bool:
        return bool(self.readings) and self.best.log_odds(SUPPORTS) > 0 and self.log_odds() > 0

    def passages(self, step: int) -> list[Passage]:
        """Return a reading's passages, the deciding one first. That may be an "It ..." after the one with the name."""
        sources, places = self.asked.sources, self.selections[step]
        on_the_subject = [at for at in places if places[0] in sources.with_antecedent(at)]
        first = max(on_the_subject, key=lambda at: self.claim.predicate.shared(Terms.of(sources.passages[at].text)))
        return [sources.passages[at] for at in dict.fromkeys([first, *places])]

    def log_odds(self) -> float:
        model = self.best.log_odds(SUPPORTS)
        if self.model_only:
            return model
        nearest = self.asked.sources.text(self.selections[1])
        weighed = support_log_odds(model, self.claim, self.asked.terms, nearest, Terms.of(self.asked.question))
        is_contradicted = max(reading.log_odds(REFUTES) for reading in self.readings) > _SURE_TO_REFUTE
        return min(weighed, model) if model < 0 and is_contradicted else weighed

    def verdict(self, threshold: float) -> Verdict:
        """A claim that is not supported is refuted only by passages about its own subject."""
        log_odds = self.log_odds()
        refuting = [
            reading
            for reading in self.readings
            if reading.answer.label == REFUTES and self.claim.may_be_refuted_by(reading.passages)
        ]
        if log_odds > 0:
            label, deciding = SUPPORTS, self.best
        elif refuting:
            label, deciding = REFUTES, refuting[0]
        else:
            label, deciding = UNKNOWN, self.readings[-1]
        supports = float(expit(log_odds))
        other = REFUTES if label == REFUTES else UNKNOWN
        probabilities = dict.fromkeys(LABELS, 0.0) | {SUPPORTS: supports, other: 1 - supports}
        verdict = replace(deciding.answer, label=label, probabilities=probabilities)
        return replace(verdict, unsure=probabilities[label] < threshold).citing(deciding.passages, deciding.text)


@dataclass(frozen=True)
class Grounder:
    """Gives verdicts with citations.

    Attributes:
        ask: Returns the model's verdict for each row.
        prompter: Says what fits the model's window.
        selector: Chooses the passages.
        threshold: A verdict whose probability is below this is marked `unsure`.
        model_only: Go by the model's best reading, and not by the words that claim and sources share.
    """

    ask: Ask
    prompter: Prompter
    selector: Selector
    threshold: float
    model_only: bool = False

    def __call__(self, claims: Sequence[SourcedClaim]) -> list[Verdict]:
        cases = [_Case(*pair, self.model_only) for pair in zip(claims, self._selections(claims), strict=True)]
        for step in range(len(READINGS)):
            open_cases = [case for case in cases if not case.is_settled]
            texts = [case.asked.sources.text(case.selections[step]) for case in open_cases]
            unread = [
                (case, text)
                for case, text in zip(open_cases, texts, strict=True)
                if all(text != reading.text for reading in case.readings)
            ]
            answers = self.ask([(case.asked.text, text, 3) for case, text in unread])
            for (case, text), answer in zip(unread, answers, strict=True):
                case.readings.append(_Reading(case.passages(step), text, answer))
        return [case.verdict(self.threshold) for case in cases]

    def _selections(self, claims: Sequence[SourcedClaim]) -> list[list[list[int]]]:
        """Search each source once, for all its claims."""
        numbers_of: dict[SourceIndex, list[int]] = defaultdict(list)
        for number, claim in enumerate(claims):
            numbers_of[claim.sources].append(number)
        found: dict[int, list[list[int]]] = {}
        for index, numbers in numbers_of.items():
            texts = [claims[number].text for number in numbers]
            selections = self.selector.places(self.prompter, texts, [3] * len(texts), index, READINGS)
            found.update(zip(numbers, selections, strict=True))
        return [found[number] for number in range(len(claims))]
