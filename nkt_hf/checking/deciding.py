"""Turn the model's readings of a claim's passages into one verdict."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from nkt_hf.checking.disputes import is_same_fact
from nkt_hf.checking.guards import GUARDS, Guard, guarded, wrong_value
from nkt_hf.documents.passages import Passage
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS

SUPPORTS, REFUTES, UNKNOWN = LABELS
# With this probability, one passage's verdict counts for more than that of all the passages together.
_SURE = 0.8
# With this probability of support from a few passages, the others are not read.
_LIKELY = 0.6


class Reading(NamedTuple):
    """One call of the model: some passages, and its verdict on them.

    Attributes:
        passages: The passages as the model read them.
        verdict: Its verdict, which cites them.
        match: If they are one passage and its context, that passage and those that its pronoun refers to.
        supports_rival: Whether they support the claim once one of its values is replaced with their own.
        lacks_context: Whether the next sentence was left out. It may take the match back, so the reading can show a
            dispute but cannot decide.
    """

    passages: list[Passage]
    verdict: Verdict
    match: list[Passage]
    supports_rival: bool
    lacks_context: bool

    @property
    def label(self) -> str:
        return self.verdict.label

    @property
    def is_alone(self) -> bool:
        return bool(self.match)


def decide(claim: str, readings: Sequence[Reading], guards: Sequence[Guard]) -> Verdict:
    """Return the verdict of the deciding reading, unless two passages disagree or a guard withholds it.

    The first reading is that of all the selected passages together, or a brief one that `is_plain_support`.
    """
    if not readings:
        nothing = dict.fromkeys(LABELS, 0.0) | {UNKNOWN: 1.0}
        return Verdict(UNKNOWN, nothing, truncated=False, reason="No source bears on this claim.")
    if dispute := _dispute(claim, readings):
        both = [passage for side in dispute for passage in side.verdict.passages]
        return replace(readings[0].verdict, label=UNKNOWN, passages=both, reason="The sources disagree.")

    in_context = [one for one in readings if not one.lacks_context]
    deciding = _deciding(readings[0], [one for one in in_context if one.is_alone])
    return guarded(deciding.verdict, claim, _grounds(deciding.label, in_context), guards)


def is_plain_support(claim: str, readings: Sequence[Reading], threshold: float) -> bool:
    """Say whether the first reading supports the claim, no other refutes it and no guard objects."""
    if not readings or any(one.label == REFUTES for one in readings):
        return False
    brief = readings[0]
    is_likely = brief.verdict.probabilities[SUPPORTS] >= max(_LIKELY, threshold)
    return is_likely and guarded(brief.verdict, claim, brief.passages, GUARDS).label == SUPPORTS


def _deciding(together: Reading, alone: list[Reading]) -> Reading:
    """Return the reading of all the passages, unless one of them refutes the claim and none supports it.

    Among many passages the model may mix up subjects. But one passage alone often seems to refute what it only lacks.
    """
    refuting = [one for one in alone if one.label == REFUTES]
    if together.label == SUPPORTS:
        refuting = [one for one in refuting if one.verdict.probabilities[REFUTES] >= _SURE]
    return refuting[0] if refuting and SUPPORTS not in (one.label for one in alone) else together


def _dispute(claim: str, readings: Sequence[Reading]) -> tuple[Reading, Reading] | None:
    """Return a reading that supports the claim and one that disagrees with it, if there are any."""
    # Of a match's two readings, only the one without the next sentence shows what the match itself says.
    read_apart = [one.match for one in readings if one.lacks_context]
    sides = [one for one in readings if one.is_alone and (one.lacks_context or one.match not in read_apart)]
    supporting = [one for one in sides if one.label == SUPPORTS]
    return next((pair for pair in product(supporting, sides) if _disagree(claim, *pair)), None)


def _disagree(claim: str, supporting: Reading, other: Reading) -> bool:
    if other.label != REFUTES or wrong_value(claim, supporting.passages):
        return False
    return is_same_fact(claim, supporting.match, other.match, other.supports_rival)


def _grounds(label: str, readings: Sequence[Reading]) -> list[Passage]:
    """Return the passages that a label rests on. One that does not refute a claim alone is no ground to refute it."""
    agreeing = [passage for one in readings if one.label == label for passage in one.passages]
    cleared = {
        passage for one in readings if one.is_alone and label == REFUTES != one.label for passage in one.passages
    }
    return [passage for passage in dict.fromkeys(agreeing) if passage not in cleared]
