"""Score a verifier from end to end: it must find each labelled claim's evidence in the documents itself."""

from typing import Any

import numpy as np
from datasets import Dataset

from nkt_hf.checking.verifier import Verifier
from nkt_hf.data import schema
from nkt_hf.errors import DataError
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import GOLD_LABELS, LABELS, NOT_ENOUGH_INFO, SUPPORTS
from nkt_hf.retrieval.index import PassageIndex
from nkt_hf.retrieval.terms import shared
from nkt_hf.stats.classification import as_labelled, classification_scores

# A row's evidence was found if the cited passages hold this share of its words and numbers.
FOUND_SHARE = 0.8


def evaluate_on_documents(verifier: Verifier, rows: Dataset, index: PassageIndex, **search: Any) -> dict[str, Any]:
    """Return the label scores, the share of the other claims that were supported, and each error.

    A row's own evidence is not shown to the model. It only tells whether an error is the search's or the model's.
    `search` has the options of `Verifier.check`.
    """
    gold, sizes = schema.verification_labels(rows)
    if not len(gold):
        raise DataError("There are no rows to score.")
    claims, evidence = schema.claims_and_evidence(rows)
    verdicts = verifier.check(claims, index, sizes.tolist(), **search)
    predicted = as_labelled(gold, np.array([LABELS.index(verdict.label) for verdict in verdicts]))
    errors = [
        {
            "claim": claims[at],
            "label": GOLD_LABELS[gold[at]],
            "evidence_found": _was_found(evidence[at], verdicts[at]) if gold[at] < NOT_ENOUGH_INFO else None,
            "verdict": verdicts[at].to_dict(),
        }
        for at in np.flatnonzero(gold != predicted)
    ]
    is_not_true = gold != SUPPORTS
    return {
        "rows": len(gold),
        **classification_scores(gold, predicted),
        "false_or_unsupported": int(is_not_true.sum()),
        "wrongly_supported": int((predicted[is_not_true] == SUPPORTS).sum()),
        "errors": errors,
    }


def _was_found(evidence: str, verdict: Verdict) -> bool | None:
    """None where the row gives no evidence to compare with."""
    if not evidence.strip():
        return None
    read = " ".join(f"{passage.context} {passage.text}" for passage in verdict.passages)
    return shared(evidence, read) >= FOUND_SHARE
