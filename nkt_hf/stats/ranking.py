"""Precision, recall and F1 at k for ranked evidence (NKT section 5.2), with MRR and nDCG."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from nkt_hf.errors import DataError, OptionError

# A query's gold ids, or the grade of each, where more is better.
Gold = Sequence[Hashable] | Mapping[Any, float]


def prf_at_k(
    rankings: Sequence[Sequence[Hashable]], gold: Sequence[Gold], k: int | Sequence[int] = 1
) -> dict[str, float]:
    """Return `precision@k`, `recall@k`, `f1@k`, `mrr@k` and `ndcg@k` for each k, and `mrr` over the whole rankings.

    Each is a mean over the queries that have a gold item. A repeated id takes up a rank each time, and counts
    once. Precision divides by k, also for a shorter ranking.
    """
    cutoffs = list(k) if isinstance(k, Sequence | np.ndarray) else [k]
    if not cutoffs or not all(isinstance(cutoff, Integral) and cutoff >= 1 for cutoff in cutoffs):
        raise OptionError(f"k must be a whole number of at least 1, or a list of them, not {k!r}.")
    if len(rankings) != len(gold):
        raise DataError(f"Expected one ranking for each query, and got {len(rankings)} for {len(gold)}.")
    graded = [items if isinstance(items, Mapping) else dict.fromkeys(items, 1.0) for items in gold]
    queries = [(ranking, grades) for ranking, grades in zip(rankings, graded, strict=True) if grades]
    if not queries:
        raise DataError("No query has a gold item, so there is nothing to score.")

    gains = [_gains(ranking, grades) for ranking, grades in queries]
    ideal = [np.sort(list(grades.values()))[::-1] for _, grades in queries]
    sizes = np.array([len(grades) for _, grades in queries])
    scores = {}
    for cutoff in cutoffs:
        hits = np.array([np.count_nonzero(own[:cutoff]) for own in gains])
        scores[f"precision@{cutoff}"] = float(np.mean(hits / cutoff))
        scores[f"recall@{cutoff}"] = float(np.mean(hits / sizes))
        scores[f"f1@{cutoff}"] = float(np.mean(2 * hits / (cutoff + sizes)))
    for cutoff in cutoffs:
        normalized = [_dcg(own[:cutoff]) / _dcg(best[:cutoff]) for own, best in zip(gains, ideal, strict=True)]
        scores[f"mrr@{cutoff}"] = float(np.mean([_reciprocal_rank(own[:cutoff]) for own in gains]))
        scores[f"ndcg@{cutoff}"] = float(np.mean(normalized))
    return scores | {"mrr": float(np.mean([_reciprocal_rank(own) for own in gains]))}


def _gains(ranking: Sequence[Hashable], grades: Mapping[Any, float]) -> np.ndarray:
    """Return the grade at each rank of a ranking."""
    unseen = dict(grades)
    return np.array([unseen.pop(item, 0.0) for item in ranking])


def _reciprocal_rank(gains: np.ndarray) -> float:
    places = np.flatnonzero(gains)
    return 1 / (places[0] + 1) if len(places) else 0.0


def _dcg(gains: np.ndarray) -> float:
    """Discounted cumulative gain, with the grade itself as the gain, as trec_eval has it."""
    return float((gains / np.log2(np.arange(len(gains)) + 2)).sum())
