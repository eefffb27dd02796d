"""Precision, recall, F1, MRR and nDCG at several k, for rankings."""

import json
from collections.abc import Sequence
from typing import Any

import datasets
import evaluate

from nkt_hf.stats.ranking import prf_at_k
from nkt_hf.stats.ranking_inputs import as_queries

_INPUTS = """
Args:
    predictions: For each query, the ranked ids or `Hit`s, best first; a dict of scores by id; or a list of scores.
    references: For each query, the gold ids; a dict of grades by id; or a label for each score.
    k: One cut-off, or a list of them. 1 by default.
Returns:
    precision@k, recall@k, f1@k, mrr@k and ndcg@k for each k, and mrr.
"""


class PrfAtK(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        # The module stores its inputs as Arrow, which has no dicts with free keys. So the grades are JSON.
        features = {"predictions": datasets.List(datasets.Value("string")), "references": datasets.Value("string")}
        return evaluate.MetricInfo(
            description=__doc__, citation="", inputs_description=_INPUTS, features=datasets.Features(features)
        )

    def add_batch(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> None:
        """Add the rankings and the gold ids of several queries."""
        queries = as_queries(predictions, references)
        rankings = [ranking for ranking, _ in queries]
        super().add_batch(predictions=rankings, references=[json.dumps(grades) for _, grades in queries])

    def add(self, *, prediction: Any = None, reference: Any = None, **kwargs: Any) -> None:
        """Add the ranking and the gold ids of one query."""
        ranking = kwargs.get("predictions") if prediction is None else prediction
        self.add_batch(predictions=[ranking], references=[kwargs.get("references") if reference is None else reference])

    def _compute(
        self, predictions: list[list[str]], references: list[str], k: int | Sequence[int] = 1
    ) -> dict[str, float]:
        return prf_at_k(predictions, [json.loads(grades) for grades in references], k)
