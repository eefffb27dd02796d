"""Accuracy and F1 for claim verification, beside the majority baseline."""

import datasets
import evaluate

from nkt_hf.stats.classification import classification_scores

_INPUTS = """
Args:
    predictions: One label per row: 0 for supports, 1 for refutes, 2 for not_enough_info.
    references: The gold labels.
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

    def _compute(self, predictions: list[int], references: list[int]) -> dict[str, float]:
        return classification_scores(references, predictions)
