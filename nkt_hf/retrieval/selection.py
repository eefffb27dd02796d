"""Select the sentences of a long source that bear on a claim, so that a model need not read it all."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from nkt_hf.documents.passages import Passage, joined_text
from nkt_hf.retrieval.index import PassageIndex
from nkt_hf.retrieval.scores import Encoder, stems

_SHORTLIST = 30
_RANKED = 12
# On the scale of the first stage's score, on which the best passage has about 1.
_LOG_ODDS_WEIGHT = 0.1
_NEW_WORDS_WEIGHT = 2.0
_REFERS_BACK = re.compile(r"(?:He|She|It|They|His|Her|Its|Their|The (?:company|firm))\b")


class Ranker(Protocol):
    def score(self, claims: Sequence[str], passages: Sequence[str]) -> np.ndarray:
        """Return the log-odds that each passage is relevant to the claim beside it."""


@dataclass(frozen=True, eq=False)
class SourceIndex:
    """The sentences of one or more sources, in order. They are stemmed and encoded once, for any number of claims."""

    passages: Sequence[Passage]
    encoder: Encoder | None = None

    @cached_property
    def first_stage(self) -> PassageIndex:
        return PassageIndex.from_passages(self.passages, self.encoder)

    @cached_property
    def words(self) -> list[frozenset[str]]:
        """The stems of each passage."""
        return list(map(frozenset, stems([passage.full_text for passage in self.passages])))

    @cached_property
    def rarity(self) -> dict[str, float]:
        """The inverse document frequency of each stem."""
        counts = Counter(word for words in self.words for word in words)
        return {word: math.log(1 + len(self.passages) / count) for word, count in counts.items()}

    def text(self, places: Sequence[int]) -> str:
        """Return some passages as one text, in the sources' order."""
        return joined_text(self.passages[at] for at in sorted(places))

    def with_antecedent(self, at: int) -> list[int]:
        """A sentence that starts with a pronoun is read with the one before it, or with the two."""
        places = [at]
        while at > 0 and len(places) < 3 and _REFERS_BACK.match(self.passages[at].text):
            if self.passages[at - 1].file != self.passages[at].file:
                break
            at -= 1
            places.append(at)
        return places


def select(
    claims: Sequence[str], source: SourceIndex, budgets: Sequence[int], ranker: Ranker | None = None
) -> list[list[list[int]]]:
    """Return the places of the passages to read for each claim and each budget of characters, the best first."""
    shortlists = []
    for scores in source.first_stage.scores(claims):
        best = source.first_stage.best(scores.fused, _RANKED if ranker else _SHORTLIST)
        shortlists.append(dict(zip(best.tolist(), scores.fused[best].tolist(), strict=True)))
    if ranker and claims:
        pairs = [(claim, own, at) for claim, own in zip(claims, shortlists, strict=True) for at in own]
        log_odds = ranker.score([claim for claim, _, _ in pairs], [source.text([at]) for _, _, at in pairs])
        for (_, own, at), value in zip(pairs, log_odds, strict=True):
            own[at] += _LOG_ODDS_WEIGHT * float(value)
    return [
        [_covering(set(words), relevance, source, characters) for characters in budgets]
        for words, relevance in zip(stems(claims), shortlists, strict=True)
    ]


def _covering(words: set[str], relevance: dict[int, float], source: SourceIndex, characters: int) -> list[int]:
    """Take passages one by one, each by its relevance and by the claim's words that none before it has.

    By relevance alone, several sentences on one part of a claim would crowd out the only one on another.
    """
    missing = {word for word in words if word in source.rarity}
    total = math.fsum(source.rarity[word] for word in missing) or 1

    def gain(at: int) -> float:
        new_words = math.fsum(source.rarity[word] for word in missing & source.words[at])
        return relevance[at] + _NEW_WORDS_WEIGHT * new_words / total

    chosen: list[int] = []
    candidates = list(relevance)
    while candidates:
        best = max(candidates, key=gain)
        candidates.remove(best)
        more = list(dict.fromkeys([*chosen, *source.with_antecedent(best)]))
        if not chosen or len(source.text(more)) <= characters:
            chosen = more
            missing -= source.words[best]
    return chosen
