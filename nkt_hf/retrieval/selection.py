"""Select the sentences and rows of the sources that bear on a claim, so that a model need not read them all."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Protocol

import numpy as np

from nkt_hf.documents.passages import Passage, joined_text
from nkt_hf.documents.sentences import refers_back
from nkt_hf.retrieval.index import PassageIndex
from nkt_hf.retrieval.rows import Naming, is_row, named_rows, row_name, with_named_columns, without_other_rows
from nkt_hf.retrieval.scores import Encoder, stems
from nkt_hf.retrieval.terms import is_negated, plain_words, shared, terms

# The most characters that are selected for a claim: about 330 tokens.
CHARACTERS_READ = 1500
# How many passages the first stage hands on: to the selection, or to a ranker.
_SHORTLIST, _RANKED = 30, 12
# These are added to the first stage's score, which is about 1 for the best passage.
_LOG_ODDS_WEIGHT = 0.1
_NEW_WORDS_WEIGHT = 2.0
_MOST_ANTECEDENTS = 2
# A strong match has this share of a claim's words. Only the best few count.
_MIN_SHARED, _STRONG_MATCHES = 0.5, 3


class Ranker(Protocol):
    def score(self, claims: Sequence[str], passages: Sequence[str]) -> np.ndarray:
        """Return the log-odds that each passage is relevant to the claim beside it."""


@dataclass(frozen=True, eq=False)
class SourceIndex:
    """The sentences and rows of one or more sources. They are stemmed and encoded once, for any number of claims.

    A place is an index into `passages`.
    """

    passages: Sequence[Passage]
    encoder: Encoder | None = None

    @classmethod
    def of(cls, passages: Iterable[Passage], encoder: Encoder | None = None) -> "SourceIndex":
        """Sort the sources by their text and drop repeats, so that neither can change what the model reads."""
        sources: dict[tuple[str, ...], list[Passage]] = {}
        for _, group in groupby(passages, key=lambda passage: passage.file):
            source = list(group)
            sources.setdefault(tuple(passage.full_text for passage in source), source)
        return cls([passage for texts in sorted(sources) for passage in sources[texts]], encoder)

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
        counts = Counter(word for own in self.words for word in own)
        return {word: math.log(1 + len(self.passages) / count) for word, count in counts.items()}

    @cached_property
    def is_short(self) -> bool:
        """Whether the model reads the sources whole."""
        return len(self.passages) <= CHARACTERS_READ and len(joined_text(self.passages)) <= CHARACTERS_READ

    def read(self, claim: str, places: Sequence[int]) -> list[Passage]:
        """Return some passages as the model reads them for a claim: in order, and with only the columns it names."""
        if self.is_short and len(places) == len(self.passages):
            return list(self.passages)
        return [with_named_columns(claim, self.passages[at]) for at in sorted(places)]

    def text(self, claim: str, places: Sequence[int]) -> str:
        return joined_text(self.read(claim, places))

    def with_antecedents(self, at: int) -> list[int]:
        """Return a place, and those of the sentences that its opening pronoun refers back to."""
        places = [at]
        while at > 0 and len(places) <= _MOST_ANTECEDENTS and refers_back(self.passages[at].text):
            if self.passages[at - 1].file != self.passages[at].file:
                break
            at -= 1
            places.append(at)
        return places

    def with_context(self, at: int) -> list[int]:
        """Also add the next sentence. It may take this one back, as "That was false" does."""
        following = self.passages[at + 1 : at + 2]
        goes_on = any(one.file == self.passages[at].file and not one.columns for one in following)
        return self.with_antecedents(at) + [at + 1] * goes_on


def shortlists(claims: Sequence[str], source: SourceIndex, ranker: Ranker | None = None) -> list[dict[int, float]]:
    """Return the places of the passages that may bear on each claim, each with its relevance."""
    if not source.passages:
        return [{} for _ in claims]
    found = []
    for claim, scores in zip(claims, source.first_stage.scores(claims), strict=True):
        best = source.first_stage.best(scores.fused, _RANKED if ranker else _SHORTLIST).tolist()
        kept = without_other_rows(claim, [source.passages[at] for at in best])
        found.append({at: float(scores.fused[at]) for at in best if source.passages[at] in kept})
    if ranker and claims:
        pairs = [(claim, own, at) for claim, own in zip(claims, found, strict=True) for at in own]
        texts = [source.text(claim, [at]) for claim, _, at in pairs]
        for (_, own, at), log_odds in zip(pairs, ranker.score([claim for claim, _, _ in pairs], texts), strict=True):
            own[at] += _LOG_ODDS_WEIGHT * float(log_odds)
    return found


def select(claim: str, source: SourceIndex, shortlist: dict[int, float], characters: int) -> list[int]:
    """Take passages one by one, each by its relevance and by the claim's words that none before it has.

    By relevance alone, several sentences on one part of a claim would crowd out the only one on another part.
    """
    missing = {word for word in stems([claim])[0] if word in source.rarity}
    total = math.fsum(source.rarity[word] for word in missing) or 1

    def gain(at: int) -> float:
        new_words = math.fsum(source.rarity[word] for word in missing & source.words[at])
        return shortlist[at] + _NEW_WORDS_WEIGHT * new_words / total

    chosen: list[int] = []
    candidates = list(shortlist)
    while candidates:
        best = max(candidates, key=gain)
        candidates.remove(best)
        added = source.with_antecedents(best) if chosen else source.with_context(best)
        more = list(dict.fromkeys([*chosen, *added]))
        if not chosen or len(source.text(claim, more)) <= characters:
            chosen = more
            missing -= source.words[best]
    return list(dict.fromkeys([*chosen, *range(len(source.passages))])) if source.is_short else chosen


def covering(claim: str, source: SourceIndex, selected: list[int]) -> list[int]:
    """Return the best of the selected passages and each other one that adds a word of the claim, with their context."""
    chosen: list[int] = []
    missing = set(stems([claim])[0])
    for at in selected:
        if not chosen or missing & source.words[at]:
            chosen += source.with_context(at)
            missing -= source.words[at]
    return list(dict.fromkeys(chosen))


def strong_matches(claim: str, source: SourceIndex, shortlist: dict[int, float]) -> list[int]:
    """Return the few passages that have enough of the claim's words to settle it alone, the best first.

    Figures do not count, because a passage that refutes the claim has others. One row of a table cannot settle a claim
    that names several.
    """
    rows = [source.passages[at] for at in shortlist if is_row(source.passages[at])]
    naming, named = named_rows(claim, rows)
    names_several = naming == Naming.FULLY and len(set(map(row_name, named))) > 1
    candidates = [at for at in shortlist if not (names_several and is_row(source.passages[at]))]
    own = plain_words(claim) or terms(claim)
    texts = {at: source.text(claim, source.with_antecedents(at)) for at in candidates}
    strong = [at for at in candidates if len(own & terms(texts[at])) >= _MIN_SHARED * len(own)]
    strong.sort(key=lambda at: -shared(claim, texts[at]) - shortlist[at])
    # Passages that say the same go last, so that they leave room for one that disagrees.
    first_of_kind = {(terms(claim) & terms(texts[at]), is_negated(texts[at])): at for at in reversed(strong)}
    return sorted(strong, key=lambda at: at not in first_of_kind.values())[:_STRONG_MATCHES]


def deciding_first(claim: str, source: SourceIndex, places: list[int]) -> list[int]:
    """Order passages for citing: the most relevant first, or the sentence after it if that one states the fact."""
    statement = terms(claim) - terms(" ".join(re.findall(r"\b[A-Z]\w*", claim)))
    on_the_subject = [at for at in places if places[0] in source.with_antecedents(at)]
    first = max(on_the_subject, key=lambda at: len(statement & terms(source.text(claim, source.with_antecedents(at)))))
    return list(dict.fromkeys([first, *places]))
