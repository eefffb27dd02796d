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
    lists, first = [], []
    for words, scores in zip(map(set, stems(claims)), index.scores(claims), strict=True):
        best = index.best(scores.fused, max(top_k, ranker.depth if ranker else top_k))
        shared = np.array([len(words.intersection(own)) for own in stems([index.passages[at].text for at in best])])
        is_near = shared >= max(1, MIN_SHARED_WORDS * len(words))
        lists.append(best[is_near if scores.dense is None else is_near | (scores.dense[best] >= min_similarity)])
        first.append(scores.fused[lists[-1]])
    if ranker is not None:
        first = list(map(combined, ranker.score_lists(claims, index, lists), first))
    return [hits(index, among, scores, top_k) for among, scores in zip(lists, first, strict=True)]
