"""Turn the model's readings of a claim's passages into one verdict."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from nkt_hf.checking.disputes import is_same_fact, subject_of
from nkt_hf.checking.guards import Guard, guarded, other_subject, wrong_value
from nkt_hf.documents.passages import Passage, joined_text
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS
from nkt_hf.retrieval.terms import words

SUPPORTS, REFUTES, UNKNOWN = LABELS
# With this probability, support from some of the passages counts for more than the verdict on them all.
_SURE = 0.8


class Reading(NamedTuple):
    """One call of the model: some passages, and its verdict on them.

    Attributes:
        passages: The passages as the model read them.
        verdict: Its verdict, which cites them.
        is_alone: Whether they are one passage and its context.
        is_whole: Whether they are all that the sources hold.
        supports_rival: Whether they support the claim once one of its values is replaced with their own.
    """

    passages: list[Passage]
    verdict: Verdict
    is_alone: bool
    is_whole: bool
    supports_rival: bool

    @property
    def label(self) -> str:
        return self.verdict.label


def decide(claim: str, readings: Sequence[Reading], guards: Sequence[Guard]) -> Verdict:
    """Return the verdict of the deciding reading, unless two passages disagree or a guard withholds it.

    The first reading is that of all the selected passages together.
    """
    if not readings:
        nothing = dict.fromkeys(LABELS, 0.0) | {UNKNOWN: 1.0}
        return Verdict(UNKNOWN, nothing, truncated=False, reason="No source bears on this claim.")
    alone = [one for one in readings if one.is_alone]
    supporting, refuting = _sides(claim, alone)
    for support, other in product(supporting, alone):
        if _disagree(claim, support, other):
            both = [*support.verdict.passages, *other.verdict.passages]
            return replace(readings[0].verdict, label=UNKNOWN, passages=both, reason="The sources disagree.")

    deciding = _deciding(readings, supporting, refuting)
    return guarded(deciding.verdict, claim, _grounds(deciding.label, readings), guards)


def _sides(claim: str, alone: list[Reading]) -> tuple[list[Reading], list[Reading]]:
    """Return the single passages that support the claim, and those that refute it and are about its subject.

    Support does not count if it lacks the claim's subject while a refuting passage has it.
    """
    supporting = [one for one in alone if one.label == SUPPORTS]
    refuting = [one for one in alone if one.label == REFUTES and not other_subject(claim, one.passages)]

    def has_subject(reading: Reading) -> bool:
        return words(subject_of(claim)) <= words(joined_text(reading.passages))

    if any(map(has_subject, refuting)):
        supporting = list(filter(has_subject, supporting))
    return supporting, refuting


def _deciding(readings: Sequence[Reading], supporting: list[Reading], refuting: list[Reading]) -> Reading:
    """Return the reading whose verdict counts.

    A single passage counts for more than many together, among which the model mixes up subjects. But if the model has
    read the sources whole and refutes the claim, no part of them can support it.
    """
    if refuting and not supporting:
        return refuting[0]
    together = readings[0]
    if together.label == REFUTES and together.is_whole:
        return together
    candidates = [*supporting, *(one for one in readings if not one.is_alone)]
    best = max(candidates, key=lambda one: one.verdict.probabilities[SUPPORTS])
    return best if best.verdict.probabilities[SUPPORTS] >= _SURE else together


def _disagree(claim: str, supporting: Reading, other: Reading) -> bool:
    if other.label != REFUTES or wrong_value(claim, supporting.passages):
        return False
    return is_same_fact(claim, supporting.passages, other.passages, other.supports_rival)


def _grounds(label: str, readings: Sequence[Reading]) -> list[Passage]:
    """Return the passages that a label rests on. One that does not refute a claim alone is no ground to refute it."""
    agreeing = [passage for one in readings if one.label == label for passage in one.passages]
    cleared = {
        passage for one in readings if one.is_alone and label == REFUTES != one.label for passage in one.passages
    }
    return [passage for passage in dict.fromkeys(agreeing) if passage not in cleared]
