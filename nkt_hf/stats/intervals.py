"""95% bootstrap intervals. Whole groups are resampled, because the rows of one group are not independent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

# Scores confusion matrices of shape (..., gold label, predicted label).
Metric = Callable[[np.ndarray], np.ndarray]

_DRAWS = 2000
_MOST_UNITS = 2000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def accuracy(confusion: np.ndarray) -> np.ndarray:
    return confusion.trace(axis1=-2, axis2=-1) / confusion.sum(axis=(-2, -1))


def balanced_accuracy(confusion: np.ndarray) -> np.ndarray:
    return _mean_ratio(confusion.diagonal(axis1=-2, axis2=-1), confusion.sum(-1))


def macro_f1(confusion: np.ndarray) -> np.ndarray:
    return _mean_ratio(2 * confusion.diagonal(axis1=-2, axis2=-1), confusion.sum(-1) + confusion.sum(-2))


def _mean_ratio(hits: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Average over the labels that occur."""
    return (hits / np.where(totals > 0, totals, 1)).sum(-1) / (totals > 0).sum(-1)


def estimate(
    metric: Metric, gold: np.ndarray, predicted: np.ndarray, groups: np.ndarray, weights: np.ndarray | None = None
) -> Estimate:
    """Return a score with its interval."""
    scores = _resampled(metric, gold, [predicted], groups, weights)[0]
    return _summary(scores[0], scores[1:])


def paired_difference(
    metric: Metric, gold: np.ndarray, runs: Sequence[np.ndarray], baselines: Sequence[np.ndarray], groups: np.ndarray
) -> Estimate:
    """Return the mean score of `runs` minus that of `baselines`, which are paired by seed and predict the same rows.

    The interval adds two margins in quadrature: a bootstrap over the rows, and Student's t over the seeds. A bootstrap
    would understate the spread of two or three seeds. With one seed, the interval covers the rows alone.
    """
    scores = _resampled(metric, gold, [*runs, *baselines], groups, None)
    seeds = len(runs)
    gains = scores[:seeds] - scores[seeds:]
    by_seed, by_resample = gains[:, 0], gains[:, 1:].mean(axis=0)
    over_rows = _summary(by_seed.mean(), by_resample)
    if seeds == 1:
        return over_rows
    seed_margin = stdtrit(seeds - 1, 0.975) * by_seed.std(ddof=1) / np.sqrt(seeds)
    value = over_rows.value
    below = float(np.hypot(value - over_rows.low, seed_margin))
    above = float(np.hypot(over_rows.high - value, seed_margin))
    return Estimate(value, value - below, value + above)


def _resampled(
    metric: Metric, gold: np.ndarray, runs: Sequence[np.ndarray], groups: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    """Return each run's score on the rows as they are, and then on each resample."""
    rng, groups = np.random.default_rng(0), np.unique(groups, return_inverse=True)[1]
    # Merge the groups at random into at most `_MOST_UNITS` units. That bounds the work, and keeps the variance.
    units = min(groups.max() + 1, _MOST_UNITS)
    unit = (rng.permutation(groups.max() + 1) % units)[groups]
    counts = np.vstack([np.ones(units), rng.multinomial(units, np.full(units, 1 / units), _DRAWS)])
    size = int(max(np.max(gold), *map(np.max, runs))) + 1
    tables = (np.bincount((unit * size + gold) * size + run, weights, units * size**2) for run in runs)
    return np.array([metric((counts @ table.reshape(units, -1)).reshape(-1, size, size)) for table in tables])


def _summary(value: float, draws: np.ndarray) -> Estimate:
    return Estimate(float(value), *np.quantile(draws, [0.025, 0.975]).tolist())
