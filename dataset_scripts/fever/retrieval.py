"""Retrieve evidence for FEVER's NEI claims, which have none. Otherwise a model learns that empty evidence means NEI."""

import random
from collections.abc import Sequence

import bm25s
import numpy as np

from nkt_hf.progress import tracked

from .wiki import Passage

_SPARE = 14


def retrieve(claims: Sequence[str], pool: Sequence[Passage], gold: Sequence[Sequence[Passage]]) -> list[list[Passage]]:
    """Return BM25 hits from the pool for each claim, matched to gold evidence in number and length.

    Each claim draws one random `gold` evidence. For each of its passages, take the hit that is closest in length
    among the next few. Plain BM25 prefers short passages, so their length would leak the label.
    """
    texts = [str(passage) for passage in pool]
    lengths = np.array([len(text.split()) for text in texts])
    index = bm25s.BM25()
    index.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)
    queries = bm25s.tokenize(list(claims), return_ids=False, show_progress=False)
    found = []
    for claim, words in zip(tracked(claims, "Retrieving NEI evidence", "claims"), queries, strict=True):
        shape = random.Random(claim).choice(gold)[: len(pool)]
        scores = index.get_scores(words) if words else np.zeros(len(pool))
        hits, picks = _best(scores, len(shape) + _SPARE), []
        for model in shape:
            near = [hit for hit in hits[: 1 + _SPARE] if scores[hit] >= scores[hits[0]] / 2]
            picks.append(pool[hits.pop(int(np.abs(lengths[near] - len(str(model).split())).argmin()))])
        found.append(picks)
    return found


def _best(scores: np.ndarray, count: int) -> list[int]:
    """Return the indices of the highest scores. Ties go to the lower index, so that builds agree."""
    matches = np.flatnonzero(scores)
    if len(matches) > count:
        matches = matches[scores[matches] >= np.partition(scores[matches], -count)[-count]]
    else:
        matches = np.arange(len(scores))
    return matches[np.argsort(-scores[matches], kind="stable")[:count]].tolist()
