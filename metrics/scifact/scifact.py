"""SciFact's official scores."""

from nkt_hf.stats import record_metric
from nkt_hf.stats.leaderboards import scifact_scores


class Scifact(record_metric.RecordMetric):
    """Precision, recall and F1 of the predicted abstracts, and of their sentences.

    Args:
        predictions: The records of a submission, whose `evidence` has a `label` and `sentences` for each abstract.
        references: The records of SciFact's claims, in the same order.

    Returns:
        NAME_precision, NAME_recall and NAME_f1, for the names abstract_label_only, abstract_rationalized,
        sentence_selection and sentence_label.
    """

    def _compute(self, predictions: list[str], references: list[str]) -> dict[str, float]:
        return scifact_scores(predictions, references)
