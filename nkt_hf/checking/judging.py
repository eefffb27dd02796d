"""The one path from a claim to its verdict: select passages, ask the model, apply the guards."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from nkt_hf.checking.guards import GUARDS, Guard, are_rivals, guarded, wrong_value
from nkt_hf.documents.passages import Passage
from nkt_hf.inference.reader import Row
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS
from nkt_hf.models.backbone import Prompter
from nkt_hf.retrieval.long_evidence import Selector, fitting
from nkt_hf.retrieval.selection import CHARACTERS_READ, SourceIndex, deciding_first, select, strong_matches
from nkt_hf.retrieval.terms import shared
from nkt_hf.values import restated

SUPPORTS, REFUTES, UNKNOWN = LABELS


class Case(NamedTuple):
    """A claim and its sources. With `model_only`, no guard is applied."""

    claim: str
    sources: SourceIndex
    model_only: bool = False


class Reading(NamedTuple):
    """Some passages as the model read them, and its verdict, which cites them."""

    passages: list[Passage]
    verdict: Verdict


@dataclass(frozen=True)
class Judge:
    """Gives claims their verdicts, in shared batches.

    The model reads a claim's selected passages together, and each of its few strong matches alone. A passage that
    settles a claim is often overlooked among others, and only passages that are read alone can be seen to disagree.

    Attributes:
        ask: Returns the model's verdict for each row.
        prompter: Says what fits the model's window.
        selector: Finds the passages that may bear on a claim.
    """

    ask: Callable[[list[Row]], list[Verdict]]
    prompter: Prompter
    selector: Selector

    def __call__(self, cases: Sequence[Case]) -> list[Verdict]:
        pairs = zip(cases, self.read(cases), strict=True)
        return [decide(case.claim, readings, () if case.model_only else GUARDS) for case, readings in pairs]

    def read(self, cases: Sequence[Case]) -> list[list[Reading]]:
        """Return each claim's readings. The first is that of all its selected passages."""
        selections = list(map(self._selections, cases, self._shortlists(cases)))
        rows = [[_row(case, places) for places in own] for case, own in zip(cases, selections, strict=True)]
        distinct = list(dict.fromkeys(row for own in rows for row in own))
        answers = dict(zip(distinct, self.ask(distinct), strict=True))
        return [
            [_reading(case, places, row, answers[row]) for places, row in zip(own, own_rows, strict=True)]
            for case, own, own_rows in zip(cases, selections, rows, strict=True)
        ]

    def _shortlists(self, cases: Sequence[Case]) -> list[dict[int, float]]:
        """Search each source once, for all its claims."""
        claims_of: dict[SourceIndex, list[str]] = defaultdict(list)
        for case in cases:
            claims_of[case.sources].append(case.claim)
        found = {sources: iter(self.selector.shortlists(claims, sources)) for sources, claims in claims_of.items()}
        return [next(found[case.sources]) for case in cases]

    def _selections(self, case: Case, shortlist: dict[int, float]) -> list[list[int]]:
        """Return the places of the passages of each reading."""
        if not shortlist:
            return []
        claim, sources, _ = case
        together = fitting(self.prompter, claim, sources, select(claim, sources, shortlist, CHARACTERS_READ))
        alone = map(sources.with_antecedents, strong_matches(claim, sources, shortlist))
        return [together, *(places for places in alone if set(places) != set(together))]


def _row(case: Case, places: list[int]) -> Row:
    return case.claim, restated(case.claim, case.sources.text(case.claim, places)), 3


def _reading(case: Case, places: list[int], row: Row, answer: Verdict) -> Reading:
    claim, sources, _ = case
    cited = [sources.passages[at] for at in deciding_first(claim, sources, places)]
    return Reading(sources.read(claim, places), answer.citing(cited, evidence=row[1]))


def decide(claim: str, readings: Sequence[Reading], guards: Sequence[Guard]) -> Verdict:
    """Take the verdict of the deciding reading, unless a passage disputes it or a guard withholds it."""
    if not readings:
        nothing = dict.fromkeys(LABELS, 0.0) | {UNKNOWN: 1.0}
        return Verdict(UNKNOWN, nothing, truncated=False, reason="No source bears on this claim.")
    deciding = _deciding(readings)
    if disputed := _disputed(claim, readings, deciding.verdict):
        return disputed
    verdict = guarded(deciding.verdict, claim, deciding.passages, guards)
    if verdict.label == UNKNOWN and not shared(claim, verdict.evidence):
        return replace(verdict, passages=[])
    return verdict


def _deciding(readings: Sequence[Reading]) -> Reading:
    """Go by the passages together. If they take no side, go by the first passage that takes one alone."""
    return next((reading for reading in readings if reading.verdict.label != UNKNOWN), readings[0])


def _disputed(claim: str, readings: Sequence[Reading], verdict: Verdict) -> Verdict | None:
    """If one passage supports the claim and another refutes it, withhold the verdict and cite both."""
    alone = readings[1:]
    supporting = [one for one in alone if one.verdict.label == SUPPORTS and not wrong_value(claim, one.passages)]
    refuting = [one for one in alone if one.verdict.label == REFUTES]
    for ours in supporting:
        for theirs in refuting:
            if are_rivals(claim, ours.passages, theirs.passages):
                both = [*ours.verdict.passages, *theirs.verdict.passages]
                return replace(verdict, label=UNKNOWN, passages=both, reason="The sources disagree.")
    return None
