"""A model's answers on labelled rows, and all the scores that follow from them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nkt_hf.labels import NOT_SUPPORTED
from nkt_hf.stats import intervals
from nkt_hf.stats.calibration import (
    Offsets,
    calibration_error,
    coverage_curve,
    fit_temperature,
    log_probabilities,
    with_not_supported,
    with_offsets,
)
from nkt_hf.stats.classification import as_labelled, classification_scores


def label_scores(gold: np.ndarray, predicted: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
    """Return `rows` and `classification_scores`, with intervals. With not_supported, also balanced accuracy."""
    predicted = as_labelled(gold, predicted)
    scores: dict[str, Any] = {"rows": len(gold), **classification_scores(gold, predicted)}
    balanced = [intervals.balanced_accuracy] if NOT_SUPPORTED in gold else []
    for metric in (intervals.accuracy, intervals.macro_f1, *balanced):
        found, name = intervals.estimate(metric, gold, predicted, groups), metric.__name__
        scores |= {name: scores.get(name, found.value), f"{name}_low": found.low, f"{name}_high": found.high}
    return scores


@dataclass(frozen=True)
class Assessment:
    """Each row's label, label system, group, logits and whether its evidence was too long to be read whole."""

    gold: np.ndarray
    sizes: np.ndarray
    groups: np.ndarray
    logits: np.ndarray
    truncated: np.ndarray
    temperature: float
    offsets: Offsets = field(default_factory=dict)

    @property
    def log_probabilities(self) -> np.ndarray:
        return log_probabilities(with_offsets(self.logits, self.sizes, self.offsets), self.sizes, self.temperature)

    @property
    def probabilities(self) -> np.ndarray:
        return np.exp(self.log_probabilities)

    @property
    def predicted(self) -> np.ndarray:
        return as_labelled(self.gold, self.probabilities.argmax(axis=1))

    @property
    def confidence(self) -> np.ndarray:
        """The probability of each row's predicted label."""
        log_chances = with_not_supported(self.log_probabilities, self.gold)
        return np.exp(log_chances[np.arange(len(self.gold)), self.predicted])

    def best_temperature(self) -> float:
        return fit_temperature(with_offsets(self.logits, self.sizes, self.offsets), self.sizes, self.gold)

    def scores(self) -> dict[str, Any]:
        """Return `classification_scores` with intervals, `calibration_error`, `coverage`, `rows` and `truncated`."""
        predicted, confidence = self.predicted, self.confidence
        return label_scores(self.gold, predicted, self.groups) | {
            "calibration_error": calibration_error(confidence, predicted == self.gold),
            "coverage": coverage_curve(confidence, predicted == self.gold),
            "truncated": int(self.truncated.sum()),
        }
