"""Scores for predicted labels, with the majority baseline that they have to beat."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nkt_hf.errors import DataError
from nkt_hf.labels import GOLD_LABELS, LABELS, NOT_ENOUGH_INFO, NOT_SUPPORTED, REFUTES, SUPPORTS, find_label


def as_labelled(gold: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """In rows that are labelled supported or not, an answer of refutes or not_enough_info counts as not_supported.

    >>> as_labelled(np.array([0, 3, 3, 3]), np.array([1, 0, 1, 2])).tolist()
    [3, 0, 3, 3]
    """
    return np.where(
        is_supported_or_not(gold) & np.isin(predicted, (REFUTES, NOT_ENOUGH_INFO)), NOT_SUPPORTED, predicted
    )


def is_supported_or_not(gold: np.ndarray) -> np.ndarray:
    """Mask the rows that are labelled supports or not_supported. It is all False if no row is not_supported."""
    return np.isin(gold, (SUPPORTS, NOT_SUPPORTED)) & (NOT_SUPPORTED in gold)


def classification_scores(
    references: Sequence[int] | np.ndarray, predictions: Sequence[int] | np.ndarray, names: Sequence[str] = GOLD_LABELS
) -> dict[str, float]:
    """Return `accuracy`, `macro_f1`, `f1_<label>`, `majority_accuracy` and `majority_macro_f1`.

    Macro-F1 averages over the labels that occur among the references or the predictions, as scikit-learn's does. The
    majority baseline always answers the commonest reference.
    """
    from sklearn.metrics import f1_score  # It takes most of a second to import.

    gold, predicted = np.asarray(references), np.asarray(predictions)
    if len(gold) != len(predicted) or not len(gold):
        raise DataError(f"Expected one prediction for each reference, and got {len(predicted)} for {len(gold)}.")
    if NOT_SUPPORTED in predicted and NOT_SUPPORTED not in gold and set(gold.tolist()) != {SUPPORTS}:
        raise DataError("The label 3 is not_supported, which cannot be scored against refutes or not_enough_info.")
    predicted = as_labelled(gold, predicted)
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
    """Return labels, given as whole numbers or by name, as numbers. A probability or a boolean is refused."""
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
