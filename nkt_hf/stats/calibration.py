"""Measure a verifier's calibration, and fit a temperature and label offsets to improve it."""

from typing import TypeAlias

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax

from nkt_hf.errors import DataError
from nkt_hf.labels import GOLD_LABELS, LABEL_SYSTEMS, NOT_SUPPORTED, REFUTES, SUPPORTS
from nkt_hf.stats.classification import is_supported_or_not

COVERAGES = (0.25, 0.5, 0.75, 0.9, 1.0)
_BINS = 10
_TEMPERATURES = (0.05, 50.0)
# A log-probability below this marks a label that the classifier has no class for.
_IMPOSSIBLE = -1e4
# Maps a label system's name to the values that are added to its labels' logits.
Offsets: TypeAlias = dict[str, list[float]]


def log_probabilities(logits: np.ndarray, sizes: np.ndarray, temperature: float) -> np.ndarray:
    """Return the log-softmax of each row over its first `sizes` labels, which are its label system."""
    return log_softmax(np.where(np.arange(logits.shape[1]) < sizes[:, None], logits / temperature, -np.inf), axis=1)


def with_not_supported(log_chances: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Add a column for not_supported. In rows of that label system, it pools refutes and not_enough_info."""
    is_pooled = is_supported_or_not(gold)
    pooled = np.where(is_pooled, np.logaddexp.reduce(log_chances[:, REFUTES:], axis=1), -np.inf)
    others = np.where(is_pooled[:, None], -np.inf, log_chances[:, REFUTES:])
    return np.column_stack([log_chances[:, SUPPORTS], others, pooled])


def with_offsets(logits: np.ndarray, sizes: np.ndarray, offsets: Offsets) -> np.ndarray:
    for size, system in LABEL_SYSTEMS.items():
        if system in offsets:
            logits = logits + np.outer(sizes == size, np.pad(offsets[system], (0, logits.shape[1] - size)))
    return logits


def _targets(log_chances: np.ndarray, gold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a mask of each row's possible labels, and its smoothed target probabilities.

    The label smoothing is 1 / (rows + 2), as in Platt scaling. Without it, a small set with no errors would drive the
    temperature to 0.
    """
    possible = log_chances > _IMPOSSIBLE
    is_gold, doubt = np.arange(possible.shape[1]) == gold[:, None], 1 / (len(gold) + 2)
    return possible, np.where(is_gold, 1 - doubt, doubt / (possible.sum(axis=1, keepdims=True) - 1).clip(1))


def fit_temperature(logits: np.ndarray, sizes: np.ndarray, gold: np.ndarray) -> float:
    """Return the temperature under which the gold labels are likeliest. It changes no verdict."""

    def scaled(temperature: float) -> np.ndarray:
        return with_not_supported(log_probabilities(logits, sizes, temperature), gold)

    possible, targets = _targets(scaled(1.0), gold)

    def loss(log_temperature: float) -> float:
        return -float(targets[possible] @ scaled(np.exp(log_temperature))[possible])

    return float(np.exp(minimize_scalar(loss, bounds=np.log(_TEMPERATURES), method="bounded").x))


def fit_offsets(logits: np.ndarray, sizes: np.ndarray, gold: np.ndarray, sources: np.ndarray) -> tuple[float, Offsets]:
    """Return the temperature and the offsets under which the gold labels are likeliest.

    Each source counts the same, and within it each label, so that the offsets do not learn one dataset's label shares.
    The offset of supports is 0, and a standard normal prior keeps the others small on few rows.
    """
    systems = np.unique(sizes).tolist()
    for size in systems:
        _check_labels(gold[sizes == size], size)
    weights = _balanced(gold, np.unique(sources * len(GOLD_LABELS) + sizes, return_inverse=True)[1])

    def calibration(values: np.ndarray) -> tuple[float, Offsets]:
        temperature = float(np.exp(values[0]))
        parts = np.split(values[1:] * temperature, np.cumsum([size - 1 for size in systems])[:-1])
        return temperature, {
            LABEL_SYSTEMS[size]: [0.0, *own.tolist()] for size, own in zip(systems, parts, strict=True)
        }

    def scaled(values: np.ndarray) -> np.ndarray:
        temperature, offsets = calibration(values)
        return with_not_supported(log_probabilities(with_offsets(logits, sizes, offsets), sizes, temperature), gold)

    start = np.zeros(1 + sum(systems) - len(systems))
    possible, targets = _targets(scaled(start), gold)
    targets = (weights[:, None] * targets)[possible]

    def loss(values: np.ndarray) -> float:
        return float(np.square(values[1:]).sum() / 2 - targets @ scaled(values)[possible])

    bounds = [tuple(np.log(_TEMPERATURES)), *[(None, None)] * (len(start) - 1)]
    return calibration(minimize(loss, start, method="L-BFGS-B", bounds=bounds).x)


def _check_labels(gold: np.ndarray, size: int) -> None:
    """Require rows of every label. A missing label would get an offset that rules it out."""
    present = set(gold.tolist())
    if present != {SUPPORTS, NOT_SUPPORTED} and (missing := sorted(set(range(size)) - present)):
        raise DataError(
            f"Offsets need rows of every label, and no {LABEL_SYSTEMS[size]} row is {GOLD_LABELS[missing[0]]}. "
            "Add some, or fit the temperature alone."
        )


def _balanced(gold: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Give each part the same total weight, and within it each label. The mean is 1."""
    counts = np.zeros((parts.max() + 1, len(GOLD_LABELS)))
    np.add.at(counts, (parts, gold), 1)
    weights = 1 / counts[parts, gold] / np.count_nonzero(counts, axis=1)[parts]
    return weights / weights.mean()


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
