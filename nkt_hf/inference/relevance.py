"""Choose the passages that a verifier reads for each claim."""

from collections.abc import Sequence

import numpy as np

from nkt_hf.inference.ranker import EvidenceRanker, Hit, combined, hits
from nkt_hf.retrieval.index import PassageIndex
from nkt_hf.retrieval.scores import stems

# Shown an unrelated passage, an NLI model often answers "refutes". So a passage must reach one of these to be read.
MIN_SIMILARITY = 0.5
MIN_SHARED_WORDS = 0.5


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
    for claim_stems, first_stage in zip(stems(claims), index.scores(claims), strict=True):
        best = index.best(first_stage.fused, depth)
        is_relevant = _shares_words(set(claim_stems), [index.passages[at].text for at in best])
        if first_stage.dense is not None:
            is_relevant |= first_stage.dense[best] >= min_similarity
        candidates.append(best[is_relevant])
        scores.append(first_stage.fused[best[is_relevant]])
    if ranker is not None:
        log_odds = ranker.score_lists(claims, index, candidates)
        scores = list(map(combined, log_odds, scores))
    return [hits(index, among, own, top_k) for among, own in zip(candidates, scores, strict=True)]


def _shares_words(claim_stems: set[str], texts: Sequence[str]) -> np.ndarray:
    shared = np.array([len(claim_stems.intersection(own)) for own in stems(texts)])
    return shared >= max(1, MIN_SHARED_WORDS * len(claim_stems))
