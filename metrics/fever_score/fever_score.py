"""FEVER's official scores."""

from nkt_hf.stats import record_metric
from nkt_hf.stats.leaderboards import FEVER_SENTENCES, fever_scores


class FeverScore(record_metric.RecordMetric):
    """The share of claims with the right label and a whole set of gold evidence among their first five sentences.

    Args:
        predictions: The records of a submission, with `predicted_label` and `predicted_evidence`.
        references: The records of FEVER's claims, with `label` and `evidence`, in the same order.
        max_evidence: How many of a claim's sentences count. None is all.

    Returns:
        fever_score, label_accuracy, evidence_precision, evidence_recall and evidence_f1.
    """

    def _compute(
        self, predictions: list[str], references: list[str], max_evidence: int | None = FEVER_SENTENCES
    ) -> dict[str, float]:
        return fever_scores(predictions, references, max_evidence)
