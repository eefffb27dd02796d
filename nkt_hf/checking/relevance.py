"""Choose the passages that a verifier reads for each claim."""

from collections.abc import Sequence

import numpy as np

from nkt_hf.checking.aboutness import Claim, Terms
from nkt_hf.inference.ranker import EvidenceRanker, Hit, combined, hits
from nkt_hf.retrieval.index import PassageIndex, Scores
from nkt_hf.retrieval.scores import stems

# Shown an unrelated passage, an NLI model often answers "refutes". So a passage must reach one of these to be read.
MIN_SIMILARITY = 0.5
MIN_SHARED_WORDS = 0.5
# Rows of a table are alike to an encoder. So the first stage's best few gain by the share of the claim that they hold.
_SHORTLIST = 20
_SHARED_WEIGHT = 0.5


def relevant_passages(
    claims: Sequence[str],
    index: PassageIndex,
    top_k: int,
    ranker: EvidenceRanker | None = None,
    min_similarity: float = MIN_SIMILARITY,
) -> list[list[Hit]]:
    """Return each claim's best passages that are near to it in meaning, or that hold half of its words."""
    depth = max(top_k, ranker.depth) if ranker else top_k
    candidates, scores = [], []
    for claim, first_stage in zip(claims, index.scores(claims), strict=True):
        best, own_scores = _best(claim, index, first_stage, depth)
        is_relevant = _shares_words(claim, index, best) | _is_near(first_stage, best, min_similarity)
        candidates.append(best[is_relevant])
        scores.append(own_scores[is_relevant])
    if ranker is not None:
        log_odds = ranker.score_lists(claims, index, candidates)
        scores = list(map(combined, log_odds, scores))
    return [hits(index, among, own, top_k) for among, own in zip(candidates, scores, strict=True)]


def _best(claim: str, index: PassageIndex, first_stage: Scores, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the places of the best passages, and their scores."""
    if index.format_version == 1 or count < 1:
        best = index.best(first_stage.fused, count)
        return best, first_stage.fused[best]
    shortlist, asked = index.best(first_stage.fused, max(count, _SHORTLIST)), Claim(claim)
    shared = np.array([asked.shared(Terms.of(index.passages[at].full_text)) for at in shortlist])
    scores = first_stage.fused[shortlist] + _SHARED_WEIGHT * shared
    order = index.best(scores, count, shortlist)
    return shortlist[order], scores[order]


def _shares_words(claim: str, index: PassageIndex, places: np.ndarray) -> np.ndarray:
    texts = [claim, *(index.passages[at].full_text for at in places)]
    own, *others = map(set, stems(texts, shortest=2))  # A digit may be the very detail that is false.
    return np.array([len(own & other) for other in others]) >= max(1, MIN_SHARED_WORDS * len(own))


def _is_near(scores: Scores, places: np.ndarray, min_similarity: float) -> np.ndarray:
    """Some encoders give any two texts a high cosine. So it must also be high on the default encoder's scale."""
    if scores.dense is None or scores.similarity is None:
        return np.zeros(len(places), dtype=bool)
    is_near_on_scale = scores.similarity[places] >= min(min_similarity, MIN_SIMILARITY)
    return (scores.dense[places] >= min_similarity) & (is_near_on_scale | (min_similarity <= 0))
