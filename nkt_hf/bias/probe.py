"""A classifier that sees one text of each row, and the weights that cancel what it learns (`method="probe"`)."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
from joblib import Parallel, delayed
from scipy import sparse
from scipy.optimize import brentq, minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from nkt_hf.bias.folds import FOLDS, folds_of, usable_rows
from nkt_hf.bias.ngrams import Ngrams, count_words_and_bigrams
from nkt_hf.bias.phrases import SIGNIFICANCE, p_values
from nkt_hf.progress import tracked

LOWEST, HIGHEST = 0.01, 2.0
INVERSE_PENALTY = 2.0
_ITERATIONS = 50
_MOST_FEATURES = 100_000
_MOST_PHRASES = 100
_OVERLAP_BINS = 10
_THREADS_FROM_ROWS = 5000
# The log-likelihood ratio that chance reaches about once in a thousand datasets.
_LEAST_EVIDENCE = 5.0


def features(ngrams: Ngrams) -> sparse.csr_array | None:
    """Return each row's tf-idf over the most frequent words and bigrams. None if no two rows share any."""
    rows_with = np.bincount(ngrams.text, minlength=ngrams.counts.shape[0]) @ ngrams.counts.astype(bool)
    kept = np.argsort(-rows_with, kind="stable")[: min(_MOST_FEATURES, np.count_nonzero(rows_with >= 2))]
    if not len(kept):
        return None
    counts = ngrams.counts[:, np.sort(kept)].astype(np.float32)[ngrams.text]
    return sparse.csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts))


def overlap_features(shares: np.ndarray) -> sparse.csr_array:
    """One-hot encode the overlap in tenths, because a label's probability need not be monotonic in it."""
    tenths = (shares * _OVERLAP_BINS).astype(int)
    return sparse.csr_array(sparse.eye_array(_OVERLAP_BINS + 1, dtype=np.float32, format="csr")[tenths])


def balanced(labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Scale the weights so that every label has the same total, and their mean is 1."""
    totals = np.bincount(labels, weights)
    return weights * len(labels) / len(totals) / totals[labels]


def _classifier() -> LogisticRegression:
    """Newton's method converges on these features several times sooner than L-BFGS."""
    return LogisticRegression(C=INVERSE_PENALTY, solver="newton-cg", max_iter=_ITERATIONS)


def fitted_logits(
    rows: sparse.csr_array, labels: np.ndarray, seen: np.ndarray, held: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Fit a class-balanced logistic regression on the rows `seen`, which have these weights, and score those `held`."""
    size = labels.max() + 1
    logits = np.zeros((len(held), size))
    if len(np.unique(labels[seen][weights > 0])) == size:
        model = _classifier().fit(rows[seen], labels[seen], sample_weight=balanced(labels[seen], weights))
        first = 1 if size == 2 else 0  # Two labels get one logit, that of the second against the first.
        logits[:, first:] = model.decision_function(rows[held]).reshape(len(held), -1)
    return logits


@contextmanager
def repeatable() -> Iterator[None]:
    """Use one BLAS thread, so that the result does not depend on the number of cores."""
    with threadpool_limits(1), warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        yield


def out_of_fold_logits(
    rows: sparse.csr_array, labels: np.ndarray, groups: np.ndarray, weights: np.ndarray, seed: int
) -> np.ndarray:
    """Score each row by a class-balanced logistic regression that saw nothing of its group. Labels count from 0."""
    fold = folds_of(labels, groups, seed)

    def fit(number: int) -> np.ndarray:
        seen, held = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
        return fitted_logits(rows, labels, seen, held, weights[seen])

    logits = np.zeros((len(labels), labels.max() + 1))
    with repeatable():
        workers = Parallel(-1 if len(labels) >= _THREADS_FROM_ROWS else 1, prefer="threads", return_as="generator")
        fits = workers(map(delayed(fit), range(FOLDS)))
        for number, part in enumerate(tracked(fits, "Probing", "folds", FOLDS)):
            logits[fold == number] = part
    return logits


def probe_logits(
    texts: pa.ChunkedArray, labels: np.ndarray, groups: np.ndarray, linked: np.ndarray, overlap: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that can be probed, and their calibrated logits. Both are empty if there is no leak.

    Significance is counted in `groups`, and the folds go by the `linked` groups.
    """
    usable = usable_rows(labels, linked)
    nothing = usable[:0], np.zeros((0, 0))
    if not len(usable):
        return nothing
    ngrams = count_words_and_bigrams(texts)
    rows = features(ngrams)
    if overlap is not None:
        bins = overlap_features(overlap)
        rows = bins if rows is None else sparse.hstack([rows, bins], format="csr")
    if rows is None:
        return nothing
    own = np.unique(labels[usable], return_inverse=True)[1]
    logits = out_of_fold_logits(rows[usable], own, linked[usable], np.ones(len(own)), seed=0)
    logits *= _calibration_scale(logits, own, groups[usable])
    phrases = _significant_phrases(ngrams, labels, groups)[usable]
    if phrases.nnz:
        logits = _with_phrases(logits, phrases, own)
    return (usable, logits) if logits.any() else nothing


def probe_alpha(labels: np.ndarray, usable: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Weight each row by 1 / p(its label) under `probe_logits`, within Eq. 6's range. Each label keeps its total."""
    alpha = np.zeros(len(labels))
    if not len(usable):
        return alpha
    own = np.unique(labels[usable], return_inverse=True)[1]
    inverse = 1 / softmax(logits, axis=1)[np.arange(len(own)), own].clip(1e-6)
    for label in range(own.max() + 1):
        alpha[usable[own == label]] = _with_mean_one(inverse[own == label]) - 1
    return alpha


def _calibration_scale(logits: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> float:
    """Return the factor that calibrates the logits, or 0 if they are not significantly better than chance."""
    weights = balanced(labels, np.ones(len(labels)))

    def loss(factor: float) -> float:
        return -float(weights @ log_softmax(factor * logits, axis=1)[np.arange(len(labels)), labels])

    best = minimize_scalar(loss, bounds=(0, 3), method="bounded")
    # Correct for the effective sample size: up-weighted rows, and rows of one group and label, are not independent.
    cluster = np.unique(groups.astype(np.int64) * logits.shape[1] + labels, return_inverse=True)[1]
    independent = len(labels) / np.square(np.bincount(cluster, weights)).sum()
    return float(best.x) if (loss(0) - best.fun) * independent > _LEAST_EVIDENCE else 0.0


def _significant_phrases(ngrams: Ngrams, labels: np.ndarray, groups: np.ndarray) -> sparse.csr_array:
    """Return which rows contain each of the most significant n-grams."""
    chance = p_values(ngrams, labels, labels.max() + 1, groups).min(axis=1)
    kept = np.argsort(chance, kind="stable")[: min(_MOST_PHRASES, np.count_nonzero(chance < SIGNIFICANCE))]
    return sparse.csr_array(ngrams.counts[:, kept].astype(bool)[ngrams.text], dtype=np.float64)


def _with_phrases(logits: np.ndarray, phrases: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Refit on the logits and a feature for each phrase. On few rows, calibration shrinks real phrases too."""
    rows = sparse.hstack([sparse.csr_array(logits), phrases], format="csr")
    with repeatable():
        model = _classifier().fit(rows, labels, sample_weight=balanced(labels, np.ones(len(labels))))
    return np.log(model.predict_proba(rows).clip(1e-12))


def _with_mean_one(weights: np.ndarray) -> np.ndarray:
    def scaled(log_scale: float) -> np.ndarray:
        return (np.exp(log_scale) * weights).clip(LOWEST, HIGHEST)

    return scaled(brentq(lambda log_scale: scaled(log_scale).mean() - 1, -20, 1))
