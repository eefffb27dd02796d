"""Scores for predicted labels, with the majority baseline that they have to beat."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nkt_hf.errors import DataError
from nkt_hf.labels import LABELS, find_label


def classification_scores(
    references: Sequence[int] | np.ndarray, predictions: Sequence[int] | np.ndarray, names: Sequence[str] = LABELS
) -> dict[str, float]:
    """Return `accuracy`, `macro_f1`, `f1_<label>`, `majority_accuracy` and `majority_macro_f1`.

    Macro-F1 averages over the labels that occur among the references or the predictions, as scikit-learn's does. The
    majority baseline always answers the commonest reference.
    """
    from sklearn.metrics import f1_score  # It takes most of a second to import.

    gold, predicted = np.asarray(references), np.asarray(predictions)
    if len(gold) != len(predicted) or not len(gold):
        raise DataError(f"Expected one prediction for each reference, and got {len(predicted)} for {len(gold)}.")
    present = np.union1d(gold, predicted)
    if unknown := set(present.tolist()) - set(range(len(names))):
        raise DataError(f"The label {unknown.pop()!r} is not an index into {', '.join(names)}.")
    per_label = f1_score(gold, predicted, labels=present, average=None, zero_division=0)
    majority = np.full_like(gold, np.bincount(gold).argmax())
    return {
        "accuracy": float((gold == predicted).mean()),
        "macro_f1": float(per_label.mean()),
        **{f"f1_{names[label]}": float(score) for label, score in zip(present, per_label, strict=True)},
        "majority_accuracy": float((gold == majority).mean()),
        "majority_macro_f1": float(f1_score(gold, majority, average="macro", zero_division=0)),
    }


def label_numbers(labels: Iterable[Any]) -> list[int]:
    """Return labels, given as whole numbers or by name, as numbers. A probability or a truth value is refused."""
    numbers = []
    for label in labels:
        value = label.tolist() if hasattr(label, "tolist") else label
        if isinstance(value, str):
            value = int(value) if value.isdecimal() else find_label(value)
        if isinstance(value, bool) or not isinstance(value, int | float) or not float(value).is_integer():
            raise DataError(
                f"A label is 0, 1 or 2, or one of {', '.join(LABELS)}, and one is {label!r:.60}. "
                "Turn probabilities or logits into labels with argmax."
            )
        numbers.append(int(value))
    return numbers
