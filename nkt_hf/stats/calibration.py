"""Whether a verifier's confidence can be believed, and the temperature that makes it more so."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from nkt_hf.labels import REFUTES, SUPPORTS
from nkt_hf.stats.classification import is_supported_or_not

COVERAGES = (0.25, 0.5, 0.75, 0.9, 1.0)
_BINS = 10
_TEMPERATURES = (0.05, 50.0)


def log_probabilities(logits: np.ndarray, sizes: np.ndarray, temperature: float) -> np.ndarray:
    """The softmax of each row is over its own label system."""
    return log_softmax(np.where(np.arange(logits.shape[1]) < sizes[:, None], logits / temperature, -np.inf), axis=1)


def with_not_supported(log_chances: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Add a column for not_supported. In rows of that label system, it takes the probability of the other two."""
    is_pooled = is_supported_or_not(gold)
    pooled = np.where(is_pooled, np.logaddexp.reduce(log_chances[:, REFUTES:], axis=1), -np.inf)
    others = np.where(is_pooled[:, None], -np.inf, log_chances[:, REFUTES:])
    return np.column_stack([log_chances[:, SUPPORTS], others, pooled])


def fit_temperature(logits: np.ndarray, sizes: np.ndarray, gold: np.ndarray) -> float:
    """Return the temperature under which the gold labels are likeliest. It changes no verdict.

    As in Platt scaling, each label is taken to be wrong once in rows + 2 times. Otherwise a few rows that happen to be
    all right would ask for certainty.
    """

    def scaled(temperature: float) -> np.ndarray:
        return with_not_supported(log_probabilities(logits, sizes, temperature), gold)

    possible = scaled(1.0) > -1e4  # A classifier may lack a class.
    is_gold, doubt = np.arange(possible.shape[1]) == gold[:, None], 1 / (len(gold) + 2)
    targets = np.where(is_gold, 1 - doubt, doubt / (possible.sum(axis=1, keepdims=True) - 1).clip(1))[possible]

    def loss(log_temperature: float) -> float:
        return -float(targets @ scaled(np.exp(log_temperature))[possible])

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
