"""Compare two verifiers on the same rows: by how much they differ, on which kinds of row, and on which rows."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
from datasets import Dataset

from nkt_hf.bias.surface import surface_features
from nkt_hf.data import schema
from nkt_hf.labels import GOLD_LABELS, NOT_SUPPORTED, SUPPORTS
from nkt_hf.stats import intervals
from nkt_hf.stats.assessment import Assessment

_LOW_OVERLAP, _HIGH_OVERLAP = 0.5, 0.75
_SHORT_EVIDENCE, _LONG_EVIDENCE = 50, 200


def compare(rows: Dataset, first: Assessment, second: Assessment) -> dict[str, Any]:
    """Return both models' `scores`, and the `differences`, `slices` and `disagreements`, as plain data.

    A difference is the second model's score minus the first's, with a paired bootstrap interval over groups.
    """
    gold, groups, answers = first.gold, first.groups, (first.predicted, second.predicted)

    def difference(metric: intervals.Metric, chosen: np.ndarray) -> dict[str, float]:
        before, after = (predicted[chosen] for predicted in answers)
        return asdict(intervals.paired_difference(metric, gold[chosen], [after], [before], groups[chosen]))

    metrics = [
        intervals.accuracy,
        intervals.macro_f1,
        *([intervals.balanced_accuracy] if NOT_SUPPORTED in gold else []),
    ]
    slices = [
        {
            "slice": name,
            "rows": int(chosen.sum()),
            "accuracy": [float((predicted == gold)[chosen].mean()) for predicted in answers],
            "difference": difference(intervals.accuracy, chosen),
            "wrongly_supported": [_share(predicted == SUPPORTS, chosen & (gold != SUPPORTS)) for predicted in answers],
        }
        for name, chosen in _slices(rows)
        if chosen.any()
    ]
    claims, evidence = schema.claims_and_evidence(rows)
    ids = schema.column(rows, "id").to_pylist() if "id" in rows.column_names else range(len(rows))
    disagreements = [
        {
            "id": ids[at],
            "claim": claims[at],
            "evidence": evidence[at],
            "label": GOLD_LABELS[gold[at]],
            "verdicts": [GOLD_LABELS[predicted[at]] for predicted in answers],
        }
        for at in np.flatnonzero(answers[0] != answers[1]).tolist()
    ]
    return {
        "scores": [first.scores(), second.scores()],
        "differences": {metric.__name__: difference(metric, np.ones(len(gold), bool)) for metric in metrics},
        "slices": slices,
        "disagreements": disagreements,
    }


def _share(holds: np.ndarray, among: np.ndarray) -> float | None:
    return float(holds[among].mean()) if among.any() else None


def _slices(rows: Dataset) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name of each slice, and which rows are in it."""
    surface = surface_features(schema.texts(rows, "claim"), schema.texts(rows, "evidence"))
    overlap, length = surface["overlap"], surface["evidence_words"]
    yield f"overlap under {_LOW_OVERLAP:.0%}", overlap < _LOW_OVERLAP
    yield f"overlap {_LOW_OVERLAP:.0%} to {_HIGH_OVERLAP:.0%}", (overlap >= _LOW_OVERLAP) & (overlap < _HIGH_OVERLAP)
    yield f"overlap {_HIGH_OVERLAP:.0%} or more", overlap >= _HIGH_OVERLAP
    yield "negation in the claim", surface["negation"]
    yield "no negation", ~surface["negation"]
    yield f"evidence under {_SHORT_EVIDENCE} words", length < _SHORT_EVIDENCE
    yield f"evidence of {_SHORT_EVIDENCE} to {_LONG_EVIDENCE}", (length >= _SHORT_EVIDENCE) & (length < _LONG_EVIDENCE)
    yield f"evidence of {_LONG_EVIDENCE} or more", length >= _LONG_EVIDENCE
    if "source" in rows.column_names:
        numbers, names = schema.codes(schema.column(rows, "source"))
        if len(names) > 1:
            yield from ((f"source {name}", numbers == number) for number, name in enumerate(names))
