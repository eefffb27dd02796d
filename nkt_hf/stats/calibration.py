"""Whether a verifier's confidence can be believed, and the temperature that makes it more so."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

COVERAGES = (0.25, 0.5, 0.75, 0.9, 1.0)
_BINS = 10
_TEMPERATURES = (0.05, 50.0)


def log_probabilities(logits: np.ndarray, sizes: np.ndarray, temperature: float) -> np.ndarray:
    """The softmax of each row is over its own label system."""
    return log_softmax(np.where(np.arange(logits.shape[1]) < sizes[:, None], logits / temperature, -np.inf), axis=1)


def fit_temperature(logits: np.ndarray, sizes: np.ndarray, gold: np.ndarray) -> float:
    """Return the temperature under which the gold labels are likeliest. It changes no verdict.

    As in Platt scaling, each label is taken to be wrong once in rows + 2 times. Otherwise a few rows that happen to be
    all right would ask for certainty.
    """
    possible = np.isfinite(log_probabilities(logits, sizes, 1.0)) & (logits > -1e4)  # A classifier may lack a class.
    is_gold, doubt = np.arange(logits.shape[1]) == gold[:, None], 1 / (len(gold) + 2)
    targets = np.where(is_gold, 1 - doubt, doubt / (possible.sum(axis=1, keepdims=True) - 1).clip(1))[possible]

    def loss(log_temperature: float) -> float:
        return -float(targets @ log_probabilities(logits, sizes, np.exp(log_temperature))[possible])

    return float(np.exp(minimize_scalar(loss, bounds=np.log(_TEMPERATURES), method="bounded").x))


def calibration_error(confidence: np.ndarray, correct: np.ndarray) -> float:
    """Return the mean gap between confidence and accuracy, over ten bins of equal width (ECE)."""
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - correct)).sum() / len(confidence))


def coverage_curve(confidence: np.ndarray, correct: np.ndarray) -> list[dict[str, float]]:
    """Return, for each of a few thresholds, the share of verdicts that reach it and the accuracy of those."""
    thresholds = np.quantile(confidence, 1 - np.array(COVERAGES), method="lower")
    return [
        {
            "threshold": float(threshold),
            "coverage": float(np.mean(confidence >= threshold)),
            "accuracy": float(correct[confidence >= threshold].mean()),
        }
        for threshold in dict.fromkeys(thresholds)
    ]
