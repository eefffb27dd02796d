"""Accuracy and F1 for claim verification, beside the majority baseline."""

from typing import Any

import datasets
import evaluate

from nkt_hf.stats.classification import classification_scores, label_numbers

_INPUTS = """
Args:
    predictions: One label per row: 0 for supports, 1 for refutes, 2 for not_enough_info; or those names.
    references: The gold labels. Where they are not_supported (3), a prediction of 1 or 2 is right.
Returns:
    accuracy, macro_f1, f1_<label> for each label that occurs, majority_accuracy and majority_macro_f1.
"""


class ClaimVerification(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=__doc__,
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features({"predictions": datasets.Value("int64"), "references": datasets.Value("int64")}),
        )

    def add_batch(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> None:
        """Add the labels of several rows. They are checked first, because Arrow would truncate 0.9 to 0."""
        super().add_batch(predictions=label_numbers(predictions), references=label_numbers(references))

    def add(self, *, prediction: Any = None, reference: Any = None, **kwargs: Any) -> None:
        """Add the labels of one row."""
        label = kwargs.get("predictions") if prediction is None else prediction
        self.add_batch(predictions=[label], references=[kwargs.get("references") if reference is None else reference])

    def _compute(self, predictions: list[int], references: list[int]) -> dict[str, float]:
        return classification_scores(references, predictions)
