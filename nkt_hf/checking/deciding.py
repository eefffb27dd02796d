"""Turn the model's readings of a claim's passages into one verdict."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from nkt_hf.checking.guards import Guard, guarded, missing_names, other_subject, wrong_value
from nkt_hf.documents.passages import Passage, joined_text
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS
from nkt_hf.retrieval.rows import is_row
from nkt_hf.retrieval.terms import plain_words, shared, words
from nkt_hf.values import missing_values

SUPPORTS, REFUTES, UNKNOWN = LABELS
_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.IGNORECASE)


class Reading(NamedTuple):
    """Some passages, and what the model made of them.

    Attributes:
        passages: The passages as the model read them.
        verdict: Its verdict, which cites them.
        is_whole: Whether they are all that the sources hold.
        supports_rival: Whether they support the claim once one of its values is replaced with their own.
    """

    passages: list[Passage]
    verdict: Verdict
    is_whole: bool
    supports_rival: bool

    @property
    def label(self) -> str:
        return self.verdict.label


def decide(claim: str, readings: Sequence[Reading], guards: Sequence[Guard]) -> Verdict:
    """Return the verdict of the deciding reading, unless two passages disagree or a guard withholds it.

    The first reading is that of all the selected passages together. Each of the others is that of one passage.
    """
    if not readings:
        nothing = dict.fromkeys(LABELS, 0.0) | {UNKNOWN: 1.0}
        return Verdict(UNKNOWN, nothing, truncated=False, reason="No source bears on this claim.")
    together, *alone = readings
    supporting, refuting = _sides(claim, alone)
    for ours, theirs in product(supporting, alone):
        if theirs.label == REFUTES and _disagree(claim, ours, theirs):
            both = [*ours.verdict.passages, *theirs.verdict.passages]
            return replace(together.verdict, label=UNKNOWN, passages=both, reason="The sources disagree.")

    deciding = _deciding(together, supporting, refuting)
    agreeing = [passage for one in readings if one.label == deciding.label for passage in one.passages]
    verdict = guarded(deciding.verdict, claim, list(dict.fromkeys(agreeing)), guards)
    is_unrelated = verdict.label == UNKNOWN and not shared(claim, verdict.evidence)
    return replace(verdict, passages=[]) if is_unrelated else verdict


def _sides(claim: str, alone: list[Reading]) -> tuple[list[Reading], list[Reading]]:
    """Return the single passages that support the claim, and those that refute it and are about its subject.

    Support does not count if it lacks the claim's first word, usually its subject, and a refuting passage has it.
    """
    supporting = [one for one in alone if one.label == SUPPORTS]
    refuting = [one for one in alone if one.label == REFUTES and not other_subject(claim, one.passages)]
    subject = next(filter(None, map(plain_words, claim.split())), frozenset())
    if any(subject <= _matched(claim, one) for one in refuting):
        supporting = [one for one in supporting if subject <= _matched(claim, one)]
    return supporting, refuting


def _deciding(together: Reading, supporting: list[Reading], refuting: list[Reading]) -> Reading:
    """One passage that takes a side counts for more than many together, among which the model mixes up subjects.

    But if the model has read the sources whole and refutes the claim, no part of them can support it.
    """
    if refuting and not supporting:
        return refuting[0]
    if together.label == REFUTES and together.is_whole:
        return together
    return max([together, *supporting], key=lambda one: (one.label == SUPPORTS, one.verdict.probabilities[SUPPORTS]))


def _disagree(claim: str, ours: Reading, theirs: Reading) -> bool:
    """Say whether a refuting passage speaks of the same fact as a supporting one, and not of a similar one.

    Another source does so if it supports the claim with its own figure, or differs from it in one word or name. One
    source seldom contradicts itself, so there the passage must have all the words, and must not be a table's row.
    """
    if wrong_value(claim, ours.passages):
        return False
    evidence = joined_text(theirs.passages)
    lacking = _matched(claim, ours) - _matched(claim, theirs)
    values = missing_values(claim, evidence)
    if ours.passages[0].file == theirs.passages[0].file:
        return not lacking and len(values) <= 1 and not is_row(theirs.passages[0])
    names = missing_names(claim, evidence)
    is_negated = bool(_NEGATION.search(claim)) != bool(_NEGATION.search(evidence))
    differences = len(lacking - words(" ".join(names))) + len(names) + len(values) + is_negated
    return theirs.supports_rival or differences <= 1


def _matched(claim: str, reading: Reading) -> frozenset[str]:
    return plain_words(claim) & words(joined_text(reading.passages))
