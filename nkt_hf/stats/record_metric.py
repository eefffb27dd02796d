"""The base of the `evaluate` modules whose inputs are JSON records."""

import json
from collections.abc import Iterable
from typing import Any

import datasets
import evaluate

from nkt_hf.errors import DataError


class RecordMetric(evaluate.Metric):
    """Stores each record as JSON, because Arrow has no dicts with free keys and no lists of mixed types.

    A subclass's docstring is its description. `evaluate.load` takes the first metric class among a script's names, so
    a script imports this module, and not the class.
    """

    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features(dict.fromkeys(("predictions", "references"), datasets.Value("string")))
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=features)

    def add_batch(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> None:
        """Add the records of several claims."""
        predictions, references = _as_json(predictions), _as_json(references)
        if not predictions or len(predictions) != len(references):
            raise DataError(f"Expected one prediction a claim, and got {len(predictions)} for {len(references)}.")
        super().add_batch(predictions=predictions, references=references)

    def add(self, *, prediction: Any = None, reference: Any = None, **kwargs: Any) -> None:
        """Add the records of one claim."""
        record = kwargs.get("predictions") if prediction is None else prediction
        self.add_batch(predictions=[record], references=[kwargs.get("references") if reference is None else reference])


def _as_json(records: Iterable[Any] | None) -> list[str]:
    return [] if records is None else [json.dumps(record, default=_plain) for record in records]


def _plain(value: Any) -> Any:
    """Turn an array or a tensor into Python numbers. Anything else becomes text, which the scorer then refuses."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
