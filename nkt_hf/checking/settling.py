"""Settle claims from the passages that were found: each by itself, and then several together."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from nkt_hf.documents.passages import Passage, joined_text
from nkt_hf.checking.aboutness import Claim, Terms
from nkt_hf.inference.reader import Row
from nkt_hf.inference.verdicts import Citation, Verdict, combine
from nkt_hf.labels import LABELS
from nkt_hf.retrieval.index import PassageIndex

SUPPORTS, REFUTES, UNKNOWN = LABELS
_REFERS_BACK = re.compile(r"(?:He|She|It|They|His|Her|Its|Their|This|These|That|Those)\b")
# Passages that are read together must fit the model's window.
_CHARACTERS_TOGETHER = 1800
_SURE = 0.7

Ask = Callable[[list[Row]], list[Verdict]]


@dataclass(frozen=True)
class _Finding:
    """What the model made of one or more passages, by their places in the index."""

    places: tuple[int, ...]
    answer: Verdict
    missing_details: int = 0
    is_doubtful: bool = False

    @property
    def label(self) -> str:
        return self.answer.label

    @property
    def rank(self) -> tuple[bool, int, bool]:
        """Those that take a side come first, by how many of the claim's details they have, and then by doubt."""
        if self.label == UNKNOWN:
            return True, 0, False
        return False, self.missing_details, self.is_doubtful


@dataclass(frozen=True)
class Checker:
    """Gives verdicts with citations.

    Attributes:
        ask: Returns the model's verdict for each row.
        index: The passages.
        threshold: A verdict whose probability is below this is marked `unsure`.
    """

    ask: Ask
    index: PassageIndex
    threshold: float

    def __call__(self, claims: Sequence[str], sizes: Sequence[int], found: Sequence[Sequence[int]]) -> list[Verdict]:
        """`found` has the places of each claim's passages, the most relevant first."""
        asked = list(map(Claim, claims))
        alone = self._read(asked, [[(at,) for at in places] for places in found])
        alone = [self._with_subject(claim, own) for claim, own in zip(asked, alone, strict=True)]
        groups = [self._groups(claim, own) for claim, own in zip(asked, alone, strict=True)]
        together = self._read(asked, groups)
        # A two-way claim must take a side, also where no passage is about it.
        unfounded = [
            (claim, "", 2) for claim, size, own in zip(claims, sizes, found, strict=True) if size == 2 and not own
        ]
        guesses = iter(self.ask(unfounded))
        return [
            replace(next(guesses), unsure=True) if size == 2 and not own else self._verdict(claim, own, joint, size)
            for claim, size, own, joint in zip(asked, sizes, alone, together, strict=True)
        ]

    def _read(self, claims: list[Claim], groups: list[list[tuple[int, ...]]]) -> list[list[_Finding]]:
        """Have the model read each claim with each of its groups of passages."""
        pairs = [(claim, group) for claim, own in zip(claims, groups, strict=True) for group in own]
        answers = self.ask([(claim.text, self._evidence(claim, group), 3) for claim, group in pairs])
        findings = (self._finding(*pair, answer) for pair, answer in zip(pairs, answers, strict=True))
        return [[next(findings) for _ in own] for own in groups]

    def _passages(self, places: Sequence[int]) -> list[Passage]:
        """Return the passages in the documents' order."""
        return [self.index.passages[at] for at in sorted(places)]

    def _evidence(self, claim: Claim, places: tuple[int, ...]) -> str:
        return joined_text(map(claim.focused, self._passages(places)))

    def _finding(self, claim: Claim, places: tuple[int, ...], answer: Verdict) -> _Finding:
        """A side that the passages are not fit to take becomes not enough info."""
        if self.index.format_version == 1:
            return _Finding(places, answer)
        passages = self._passages(places)
        focused = list(map(claim.focused, passages))
        is_one_place = max(places) - min(places) < len(places)
        if answer.label == SUPPORTS:
            is_fit = claim.may_be_supported_by(focused)
        else:
            is_fit = answer.label == UNKNOWN or (is_one_place and claim.may_be_refuted_by(passages))
        answer = answer if is_fit else _without_side(answer)
        missing_details = claim.missing_details(Terms.of(joined_text(focused)))
        return _Finding(places, answer, missing_details, answer.probabilities[answer.label] < _SURE)

    def _with_subject(self, claim: Claim, alone: list[_Finding]) -> list[_Finding]:
        """Where one passage names the claim's subject, another that does not cannot support it by itself."""
        if self.index.format_version == 1:
            return alone
        names_it = [claim.subject in Terms.of(self._evidence(claim, finding.places)).words for finding in alone]
        if not any(names_it):
            return alone
        return [
            replace(finding, answer=_without_side(finding.answer))
            if finding.label == SUPPORTS and not does
            else finding
            for finding, does in zip(alone, names_it, strict=True)
        ]

    def _groups(self, claim: Claim, alone: list[_Finding]) -> list[tuple[int, ...]]:
        """Return the passages to read together: each with the one that it refers back to, and then the best few."""
        if self.index.format_version == 1 or any(finding.label == SUPPORTS for finding in alone):
            return []
        chains = [self._with_antecedent(claim, finding.places[0]) for finding in alone]
        best: tuple[int, ...] = ()
        for chain in chains:
            more = tuple(dict.fromkeys(best + chain))
            if (
                self._shared(claim, more) > self._shared(claim, best)
                and len(self._evidence(claim, more)) <= _CHARACTERS_TOGETHER
            ):
                best = more
        return [group for group in dict.fromkeys([*chains, best]) if len(group) > 1]

    def _with_antecedent(self, claim: Claim, at: int) -> tuple[int, ...]:
        """Add the passage before, if it is of the same section and holds what this one lacks or refers to."""
        passage, before = self.index.passages[at], self.index.passages[at - 1]
        is_same_section = at > 0 and passage.file and (before.file, before.context) == (passage.file, passage.context)
        if not is_same_section or passage.columns or before.columns:
            return (at,)
        adds_words = self._shared(claim, (at, at - 1)) > self._shared(claim, (at,))
        return (at, at - 1) if _REFERS_BACK.match(passage.text) or adds_words else (at,)

    def _shared(self, claim: Claim, places: tuple[int, ...]) -> float:
        return claim.shared(Terms.of(self._evidence(claim, places)))

    def _verdict(self, claim: Claim, alone: list[_Finding], together: list[_Finding], size: int) -> Verdict:
        """Of findings with the same rank, the most relevant decides."""
        findings = [*alone, *(finding for finding in together if finding.label != UNKNOWN)]
        findings.sort(key=lambda finding: finding.rank)
        citations: dict[int, Citation] = {}
        for finding in findings:
            for at in finding.places:
                citations.setdefault(at, self._citation(at, finding))
        truncated = any(finding.answer.truncated for finding in findings)
        verdict = combine(list(citations.values()), size, truncated, self.threshold)
        if not findings:
            return verdict
        # Where no passage takes a side, the verdict rests on them all.
        places = tuple(citations) if findings[0].label == UNKNOWN else findings[0].places
        return replace(verdict, evidence=self._evidence(claim, places))

    def _citation(self, at: int, finding: _Finding) -> Citation:
        passage, answer = self.index.passages[at], finding.answer
        source = passage.text, passage.file, passage.position
        return Citation(*source, answer.label, answer.probabilities, passage.shown_context, len(finding.places) > 1)


def _without_side(answer: Verdict) -> Verdict:
    """Move the probability of the answer's side to not enough info."""
    probabilities = dict(answer.probabilities)
    probabilities[UNKNOWN] += probabilities[answer.label]
    probabilities[answer.label] = 0.0
    return replace(answer, label=UNKNOWN, probabilities=probabilities)
