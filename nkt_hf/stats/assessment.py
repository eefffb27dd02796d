"""A model's answers on labelled rows, and all the scores that follow from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nkt_hf.stats import intervals
from nkt_hf.stats.calibration import calibration_error, coverage_curve, fit_temperature, log_probabilities
from nkt_hf.stats.classification import classification_scores


@dataclass(frozen=True)
class Assessment:
    """Each row's label, label system, group, logits and whether its evidence was cut."""

    gold: np.ndarray
    sizes: np.ndarray
    groups: np.ndarray
    logits: np.ndarray
    truncated: np.ndarray
    temperature: float

    @property
    def probabilities(self) -> np.ndarray:
        return np.exp(log_probabilities(self.logits, self.sizes, self.temperature))

    @property
    def predicted(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1)

    def best_temperature(self) -> float:
        return fit_temperature(self.logits, self.sizes, self.gold)

    def scores(self) -> dict[str, Any]:
        """Return `classification_scores` with intervals, `calibration_error`, `coverage`, `rows` and `truncated`."""
        predicted, confidence = self.predicted, self.probabilities.max(axis=1)
        scores: dict[str, Any] = {"rows": len(self.gold), **classification_scores(self.gold, predicted)}
        for metric in (intervals.accuracy, intervals.macro_f1):
            found = intervals.estimate(metric, self.gold, predicted, self.groups)
            scores |= {f"{metric.__name__}_low": found.low, f"{metric.__name__}_high": found.high}
        return scores | {
            "calibration_error": calibration_error(confidence, predicted == self.gold),
            "coverage": coverage_curve(confidence, predicted == self.gold),
            "truncated": int(self.truncated.sum()),
        }
