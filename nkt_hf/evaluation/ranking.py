"""Measure rankers as NKT's Table 4 and Figure 3 do: each claim against all the distinct evidence of its split."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from datasets import Dataset

from nkt_hf.data import schema
from nkt_hf.errors import DataError, OptionError
from nkt_hf.inference.ranker import EvidenceRanker, combined
from nkt_hf.labels import EVIDENCE_LEARNING, NOT_ENOUGH_INFO, POSITIVE
from nkt_hf.retrieval.index import PassageIndex
from nkt_hf.retrieval.scores import Encoder
from nkt_hf.stats import intervals
from nkt_hf.stats.ranking import prf_at_k

CUTOFFS = (1, 2, 3, 5, 10, 20, 50)
# For each claim, indices into the pool, best first.
Rankings = list[list[int]]


@dataclass(frozen=True)
class RankingTask:
    """The claims, the pool of texts, and the pool indices of each claim's gold evidence."""

    claims: list[str]
    pool: list[str]
    gold: list[list[int]]

    @classmethod
    def of(cls, rows: Dataset, limit: int | None = None) -> "RankingTask":
        """Build the task from the supported and refuted claims, or from a random sample of `limit` of them."""
        if limit is not None and limit < 1:
            raise OptionError(f"The number of claims to rank for must be at least 1, not {limit}.")
        labels, _ = schema.task_labels(rows)
        is_gold = labels == POSITIVE if schema.task_of(rows) == EVIDENCE_LEARNING else labels < NOT_ENOUGH_INFO
        places: dict[str, int] = {}
        gold = defaultdict(set)
        for claim, text, is_own in zip(*schema.claims_and_evidence(rows), is_gold, strict=True):
            if text.strip():
                place = places.setdefault(text, len(places))
                if is_own:
                    gold[claim].add(place)
        if not gold:
            raise DataError("No supports or refutes row has evidence, so there is nothing to find.")
        # Shuffle, so that any prefix is a random sample too.
        claims = np.random.default_rng(0).permutation(np.array(list(gold), dtype=object))[:limit].tolist()
        return cls(claims, list(places), [sorted(gold[claim]) for claim in claims])

    def first_is_gold(self, rankings: Sequence[Sequence[int]]) -> np.ndarray:
        return np.array([ranking[0] in gold for ranking, gold in zip(rankings, self.gold, strict=False)], dtype=int)


@dataclass(frozen=True)
class RankingStudy:
    """Each method's rankings, and the number of pairs that it scored. An exhaustive method may cover fewer claims."""

    task: RankingTask
    rankings: dict[str, Rankings]
    pairs: dict[str, int]
    ceilings: dict[str, float]

    def scores(self, cutoffs: Sequence[int] = CUTOFFS) -> dict[str, Any]:
        methods = {}
        for method, rankings in self.rankings.items():
            right, everyone = self.task.first_is_gold(rankings), np.arange(len(rankings))
            spread = intervals.estimate(intervals.accuracy, np.ones_like(right), right, everyone)
            methods[method] = {
                "claims": len(rankings),
                "pairs": self.pairs.get(method, 0),
                **prf_at_k(rankings, self.task.gold[: len(rankings)], cutoffs),
                "precision@1_low": spread.low,
                "precision@1_high": spread.high,
            }
        return {"pool": len(self.task.pool), "methods": methods, "exhaustive_at_most": self.ceilings}


def two_stages(name: str) -> str:
    return f"{name}, two stages"


def study_ranking(
    task: RankingTask,
    rankers: Mapping[str, EvidenceRanker],
    encoder: Encoder | None,
    exhaustive: int = 0,
    length: int = max(CUTOFFS),
) -> RankingStudy:
    """Rank at random, by BM25, by the encoder, by both, and with each ranker after them.

    For the first `exhaustive` claims, each ranker also scores the whole pool by itself. That is too slow for all
    claims, so its P@1 gets an upper bound too: the share of claims whose gold text it ranks above the whole shortlist.
    """
    index = PassageIndex.from_texts(task.pool, encoder)
    length = max([length, *(ranker.depth for ranker in rankers.values())])
    rankings, fused_scores = _first_stage(task, index, length)
    pairs, ceilings = {}, {}
    sample = task.claims[:exhaustive]
    for name, ranker in rankers.items():
        method, depth = two_stages(name), min(ranker.depth, len(index))
        rankings[method], ceilings[name] = _second_stage(task, index, ranker, rankings["fused"], fused_scores)
        pairs[method] = depth * len(task.claims)
        if 0 < len(sample) < len(task.claims):
            rankings[f"{method}, same claims"] = rankings[method][: len(sample)]
            pairs[f"{method}, same claims"] = depth * len(sample)
        if sample:
            found = ranker.rank_many(sample, index, length, exhaustive=True)
            rankings[f"{name}, exhaustive"] = [[hit.index for hit in hits] for hits in found]
            pairs[f"{name}, exhaustive"] = len(index) * len(sample)
    return RankingStudy(task, rankings, pairs, ceilings)


def _first_stage(task: RankingTask, index: PassageIndex, length: int) -> tuple[dict[str, Rankings], list[np.ndarray]]:
    """Return the rankings of each method that needs no ranker, and the scores of the passages in the fused ones."""
    rng = np.random.default_rng(0)
    rankings: dict[str, Rankings] = defaultdict(list)
    fused_scores = []
    for scores in index.scores(task.claims):
        methods = {"random": rng.random(len(index)), "BM25": scores.bm25, "dense": scores.dense, "fused": scores.fused}
        for method, values in methods.items():
            if values is not None:
                rankings[method].append(index.best(values, length).tolist())
        fused_scores.append(scores.fused[rankings["fused"][-1]])
    return dict(rankings), fused_scores


def _second_stage(
    task: RankingTask, index: PassageIndex, ranker: EvidenceRanker, fused: Rankings, fused_scores: list[np.ndarray]
) -> tuple[Rankings, float]:
    """Return the reranked rankings, and the upper bound on the ranker's exhaustive P@1."""
    depth = min(ranker.depth, len(index))
    # Score each shortlist and, for the upper bound, any gold text that it lacks.
    candidates = [
        np.array(list(dict.fromkeys([*ranking[:depth], *gold]))) for ranking, gold in zip(fused, task.gold, strict=True)
    ]
    all_log_odds = ranker.score_lists(task.claims, index, candidates)
    reranked, best_alone = [], []
    for passages, log_odds, scores, ranking in zip(candidates, all_log_odds, fused_scores, fused, strict=True):
        order = index.best(combined(log_odds[:depth], scores[:depth]), depth, passages[:depth])
        reranked.append([*passages[order].tolist(), *ranking[depth:]])
        best_alone.append(passages[index.best(log_odds, 1, passages)])
    return reranked, float(task.first_is_gold(best_alone).mean())
