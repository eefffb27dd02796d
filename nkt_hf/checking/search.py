"""Give each claim its sources from a corpus: all of a small one, or what the index finds in a large one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nkt_hf.documents.passages import Passage
from nkt_hf.documents.sentences import refers_back
from nkt_hf.documents.sources import by_sentence, source_name, source_passages
from nkt_hf.errors import OptionError
from nkt_hf.inference.ranker import EvidenceRanker, combined
from nkt_hf.models import defaults
from nkt_hf.retrieval.index import PassageIndex, Scores
from nkt_hf.retrieval.long_evidence import Selector
from nkt_hf.retrieval.selection import CHARACTERS_READ, SourceIndex
from nkt_hf.retrieval.terms import shared

PASSAGES_READ = 3
# A passage is relevant if its cosine reaches the first, or if it has this share of the claim's terms.
MIN_SIMILARITY, _MIN_SHARED = 0.5, 0.5
# The characters of the largest corpus that is used as `sources` are, with no search.
_SMALL_CORPUS = 50_000
# An encoder gives all rows of a table much the same score. So its best few are reordered by their shared terms too.
_SHORTLIST, _SHARED_WEIGHT = 20, 0.5


@dataclass(frozen=True, eq=False)
class Search:
    """An index, and how it is searched. The options are those of `Verifier.check`."""

    index: PassageIndex
    selector: Selector
    top_k: int = PASSAGES_READ
    ranker: EvidenceRanker | None = None
    min_similarity: float = MIN_SIMILARITY

    def __post_init__(self) -> None:
        if self.top_k < 1:
            raise OptionError(f"top_k must be at least 1, not {self.top_k}.")

    def sources(self, claims: Sequence[str]) -> list[SourceIndex]:
        """Return the sources of each claim."""
        if self.whole is not None:
            return [self.whole] * len(claims)
        found = [self._relevant(*pair) for pair in zip(claims, self.index.scores(claims), strict=True)]
        if self.ranker is not None:
            log_odds = self.ranker.score_lists(claims, self.index, [places for places, _ in found])
            found = [(places, combined(own, scores)) for (places, scores), own in zip(found, log_odds, strict=True)]
        best = (places[self.index.best(scores, self.top_k, places)] for places, scores in found)
        return [self._as_sources(self._with_antecedents(places)) for places in best]

    @cached_property
    def whole(self) -> SourceIndex | None:
        """All the documents, if they are small and the caller has not asked for a search of their own."""
        if (self.top_k, self.ranker, self.min_similarity) != (PASSAGES_READ, None, MIN_SIMILARITY):
            return None
        has_own_encoder = self.index.encoder is not None and self.index.encoder.name != defaults.ENCODER
        characters = sum(len(passage.text) for passage in self.index.passages)
        is_small = characters <= (CHARACTERS_READ if has_own_encoder else _SMALL_CORPUS)
        return self._as_sources(range(len(self.index))) if is_small else None

    def _relevant(self, claim: str, first_stage: Scores) -> tuple[np.ndarray, np.ndarray]:
        """Return the places of the claim's best passages, and their scores. Unrelated ones are left out."""
        count = max(self.top_k, self.ranker.depth if self.ranker else 0)
        places = self.index.best(first_stage.fused, max(count, _SHORTLIST))
        shares = np.array([shared(claim, self.index.passages[at].full_text) for at in places])
        scores = first_stage.fused[places] + _SHARED_WEIGHT * shares
        is_relevant = (shares >= _MIN_SHARED) | self._is_near(first_stage, places)
        best = self.index.best(scores, count, places)
        best = best[is_relevant[best]]
        return places[best], scores[best]

    def _is_near(self, scores: Scores, places: np.ndarray) -> np.ndarray:
        """Say which passages have a high cosine. Some encoders give one to any two texts, so it is also rescaled."""
        if scores.dense is None or scores.similarity is None:
            return np.zeros(len(places), dtype=bool)
        is_near_on_scale = scores.similarity[places] >= min(self.min_similarity, MIN_SIMILARITY)
        return (scores.dense[places] >= self.min_similarity) & (is_near_on_scale | (self.min_similarity <= 0))

    def _with_antecedents(self, places: Iterable[int]) -> list[int]:
        """Add the passage before each one that opens with a pronoun."""
        passages, found = self.index.passages, set(places)
        follows = (at for at in found if at > 0 and passages[at].file and passages[at - 1].file == passages[at].file)
        return sorted(found | {at - 1 for at in follows if refers_back(passages[at].text)})

    def _as_sources(self, places: Iterable[int]) -> SourceIndex:
        """Split passages as `read_sources` does. In an index of texts, each text is a source."""
        sentences: list[Passage] = []
        for at in places:
            passage = self.index.passages[at]
            sentences += by_sentence([passage]) if passage.file else source_passages(passage.text, source_name(at + 1))
        return SourceIndex.of(sentences, self.selector.encoder)
