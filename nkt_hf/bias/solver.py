"""Minimize an `Objective` within bounds."""

import numpy as np
from scipy.optimize import Bounds, minimize
from threadpoolctl import threadpool_limits

from nkt_hf.bias.objective import Objective

_SOFTNESS = (0.1, 0.03, 0.01, 0.003, 0.001)
_ITERATIONS = 300


def solve(objective: Objective, lowest: float, highest: float) -> np.ndarray:
    """Return each group's alpha, by L-BFGS-B from 0. Each round smooths the objective less than the last."""
    # Precondition the problem. A group that makes up much of an n-gram's rows has a large gradient, so its alpha is
    # rescaled by the square root of that share. Rare and common n-grams then converge at the same rate.
    rows_with_ngram = objective.size @ objective.contains
    share_per_row = objective.contains @ (1 / rows_with_ngram)
    scale = np.sqrt(objective.size * (share_per_row + 0.05 / objective.size.sum()))

    def scaled(point: np.ndarray, softness: float) -> tuple[float, np.ndarray]:
        value, gradient = objective.smoothed(point / scale, softness)
        return value, gradient / scale

    point = np.zeros(len(scale))
    # The global term's gradient is a thousandth of the local term's, so the default tolerances would stop before
    # single-label n-grams have moved. With one thread, the result does not depend on the number of cores.
    options = {"maxiter": _ITERATIONS, "ftol": 1e-13, "gtol": 1e-9}
    with threadpool_limits(1, "blas"):
        for softness in _SOFTNESS:
            bounds = Bounds(lowest * scale, highest * scale)
            point = minimize(scaled, point, (softness,), "L-BFGS-B", jac=True, bounds=bounds, options=options).x
    return np.clip(point / scale, lowest, highest)
