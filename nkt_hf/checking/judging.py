"""The one path from a claim to its verdict: select passages, ask the model, apply the guards."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nkt_hf.checking.deciding import Reading, decide
from nkt_hf.checking.disputes import with_rival_value
from nkt_hf.checking.guards import GUARDS
from nkt_hf.inference.reader import Row
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS, SUPPORTS
from nkt_hf.models.backbone import Prompter
from nkt_hf.retrieval.long_evidence import Selector, fitting
from nkt_hf.retrieval.selection import CHARACTERS_READ, SourceIndex, deciding_first, select, strong_matches
from nkt_hf.values import restated


class Case(NamedTuple):
    """A claim and its sources. With `model_only`, no guard is applied."""

    claim: str
    sources: SourceIndex
    model_only: bool = False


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
        questions = [
            [_rows(case, places, is_alone=number > 0) for number, places in enumerate(own)]
            for case, own in zip(cases, selections, strict=True)
        ]
        distinct = list(dict.fromkeys(row for own in questions for rows in own for row in rows))
        answers = dict(zip(distinct, self.ask(distinct), strict=True))
        return [
            [_reading(case, places, rows, answers) for places, rows in zip(own, own_rows, strict=True)]
            for case, own, own_rows in zip(cases, selections, questions, strict=True)
        ]

    def _shortlists(self, cases: Sequence[Case]) -> list[dict[int, float]]:
        """Search each source once, for all its claims."""
        claims_of: dict[SourceIndex, list[str]] = defaultdict(list)
        for case in cases:
            claims_of[case.sources].append(case.claim)
        found = {sources: iter(self.selector.shortlists(claims, sources)) for sources, claims in claims_of.items()}
        return [next(found[case.sources]) for case in cases]

    def _selections(self, case: Case, shortlist: dict[int, float]) -> list[list[int]]:
        """Return the passages of each reading, by their places in `case.sources.passages`."""
        if not shortlist:
            return []
        claim, sources, _ = case
        together = fitting(self.prompter, claim, sources, select(claim, sources, shortlist, CHARACTERS_READ))
        alone = map(sources.with_context, strong_matches(claim, sources, shortlist))
        return [together, *(places for places in alone if set(places) != set(together))]


def _rows(case: Case, places: list[int], is_alone: bool) -> list[Row]:
    """Return the model's input. A passage that may dispute a value gets a second row, with its own value put in."""
    evidence = restated(case.claim, case.sources.text(case.claim, places))
    claims = [case.claim, with_rival_value(case.claim, evidence) if is_alone else None]
    return [(claim, evidence, 3) for claim in claims if claim]


def _reading(case: Case, places: list[int], rows: list[Row], answers: Mapping[Row, Verdict]) -> Reading:
    claim, sources, _ = case
    answer, *on_rival = (answers[row] for row in rows)
    cited = [sources.passages[at] for at in deciding_first(claim, sources, places)]
    return Reading(
        sources.read(claim, places),
        answer.citing(cited, evidence=rows[0][1]),
        is_whole=len(places) == len(sources.passages),
        supports_rival=any(one.label == LABELS[SUPPORTS] for one in on_rival),
    )
