"""Score `Verifier.check_text` on rows whose claim is a whole text, and whose evidence is its source."""

from typing import Any

import numpy as np
from datasets import Dataset

from nkt_hf.checking.results import NO_CLAIM
from nkt_hf.checking.verifier import Verifier
from nkt_hf.data import schema
from nkt_hf.errors import DataError
from nkt_hf.labels import LABELS, NOT_SUPPORTED, SUPPORTS
from nkt_hf.stats.assessment import label_scores


def evaluate_texts(verifier: Verifier, rows: Dataset, model_only: bool = False) -> dict[str, Any]:
    """Return the scores of telling supported texts from the others. A text that claims nothing counts as supported."""
    labels, _ = schema.verification_labels(rows)
    if not len(labels):
        raise DataError("There are no rows to score.")
    texts, sources = schema.claims_and_evidence(rows)
    questions = schema.texts(rows, "question").to_pylist() if "question" in rows.column_names else None
    results = verifier.check_texts(texts, sources, questions=questions, model_only=model_only)
    is_supported = [result.label in (LABELS[SUPPORTS], NO_CLAIM) for result in results]
    gold = np.where(labels == SUPPORTS, SUPPORTS, NOT_SUPPORTED)
    return label_scores(gold, np.where(is_supported, SUPPORTS, NOT_SUPPORTED), schema.groups(rows))
