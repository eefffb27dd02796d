"""Precision, recall and F1 at k for ranked evidence (NKT section 5.2)."""

from collections.abc import Hashable, Sequence
from numbers import Integral

import numpy as np

from nkt_hf.errors import DataError, OptionError


def prf_at_k(
    rankings: Sequence[Sequence[Hashable]], gold: Sequence[Sequence[Hashable]], k: int | Sequence[int] = 1
) -> dict[str, float]:
    """Return `precision@k`, `recall@k` and `f1@k` for each k, each a mean over the queries that have a gold item.

    A repeated id takes up its place in a ranking and counts once. Precision divides by k, also for a shorter ranking.
    """
    cutoffs = list(k) if isinstance(k, Sequence | np.ndarray) else [k]
    if not cutoffs or not all(isinstance(cutoff, Integral) and cutoff >= 1 for cutoff in cutoffs):
        raise OptionError(f"k must be a whole number of at least 1, or a list of them, not {k!r}.")
    if len(rankings) != len(gold):
        raise DataError(f"Expected one ranking for each query, and got {len(rankings)} for {len(gold)}.")
    queries = [(ranking, set(items)) for ranking, items in zip(rankings, gold, strict=True) if len(items)]
    if not queries:
        raise DataError("No query has a gold item, so there is nothing to score.")
    sizes = np.array([len(items) for _, items in queries])
    scores = {}
    for cutoff in cutoffs:
        hits = np.array([len(items.intersection(ranking[:cutoff])) for ranking, items in queries])
        scores[f"precision@{cutoff}"] = float(np.mean(hits / cutoff))
        scores[f"recall@{cutoff}"] = float(np.mean(hits / sizes))
        scores[f"f1@{cutoff}"] = float(np.mean(2 * hits / (cutoff + sizes)))
    return scores
