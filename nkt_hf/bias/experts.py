"""The product of experts (`method="poe"`).

The probe's log-probabilities are added to a model's logits while it trains. Rows that the probe already gets right then
give little gradient. Prediction uses the model alone. Unlike weights, this does not reduce the effective sample size.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

from nkt_hf.labels import NOT_ENOUGH_INFO, NOT_SUPPORTED, REFUTES

_ITERATIONS = 200


def log_ratios(labels: np.ndarray, usable: np.ndarray, logits: np.ndarray, width: int) -> np.ndarray:
    """Return log(p_probe / p_chance), of shape (rows, width). It is 0 for rows and labels that cannot be probed."""
    ratios = np.zeros((len(labels), width))
    if not len(usable):
        return ratios
    known = np.unique(labels[usable])
    for label, values in zip(known, log_softmax(logits, axis=1).T + np.log(len(known)), strict=True):
        stands_for = {REFUTES, NOT_ENOUGH_INFO} - set(known) if label == NOT_SUPPORTED else {label}
        for place in stands_for:
            ratios[usable, place] = values
    return ratios


def logits_beside_expert(
    seen: sparse.csr_array,
    labels: np.ndarray,
    weights: np.ndarray,
    expert: np.ndarray,
    held: sparse.csr_array,
    c: float,
) -> np.ndarray:
    """Fit a logistic regression with the `expert` added to its logits, and score the rows `held` without it.

    scikit-learn's `LogisticRegression` takes no offset. `c` is the same as its `C`.
    """
    shape = seen.shape[1] + 1, expert.shape[1]
    is_gold = np.eye(shape[1])[labels]
    penalty = (2 if shape[1] == 2 else 1) / c  # For two labels, scikit-learn has one logit and this has two.

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, intercepts = flat.reshape(shape)[:-1], flat.reshape(shape)[-1]
        log_chances = log_softmax(seen @ slopes + intercepts + expert, axis=1)
        errors = weights[:, None] * (np.exp(log_chances) - is_gold)
        value = -weights @ (log_chances * is_gold).sum(axis=1) + penalty * np.square(slopes).sum() / 2
        return value, np.vstack([seen.T @ errors + penalty * slopes, errors.sum(axis=0)]).ravel()

    start = np.zeros(shape).ravel()
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS}).x.reshape(shape)
    return held @ found[:-1] + found[-1]
