"""Precision, recall and F1 at several k, for ranked lists of ids."""

from collections.abc import Iterable, Sequence
from typing import Any

import datasets
import evaluate

from nkt_hf.errors import DataError
from nkt_hf.stats.ranking import prf_at_k

_INPUTS = """
Args:
    predictions: For each query, the ranked ids, best first. Ids are strings or integers.
    references: For each query, the gold ids.
    k: One cut-off, or a list of them. 1 by default.
Returns:
    precision@k, recall@k and f1@k for each k.
"""


def _as_text(ids: Any) -> list[str]:
    """The module stores its inputs as Arrow, where a column has one type."""
    if isinstance(ids, str) or not isinstance(ids, Iterable):
        raise DataError(f"Each query needs a list of ids, and one has {ids!r}.")
    return [str(item) for item in (ids.tolist() if hasattr(ids, "tolist") else ids)]


class PrfAtK(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        ids = datasets.List(datasets.Value("string"))
        return evaluate.MetricInfo(
            description=__doc__,
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features({"predictions": ids, "references": ids}),
        )

    def add_batch(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> None:
        """Add the rankings and the gold ids of several queries."""
        super().add_batch(predictions=list(map(_as_text, predictions)), references=list(map(_as_text, references)))

    def add(self, *, prediction: Any = None, reference: Any = None, **kwargs: Any) -> None:
        """Add the ranking and the gold ids of one query."""
        ranking = kwargs.get("predictions") if prediction is None else prediction
        self.add_batch(predictions=[ranking], references=[kwargs.get("references") if reference is None else reference])

    def _compute(
        self, predictions: list[list[str]], references: list[list[str]], k: int | Sequence[int] = 1
    ) -> dict[str, float]:
        return prf_at_k(predictions, references, k)
