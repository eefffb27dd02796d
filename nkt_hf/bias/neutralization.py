"""Weight rows so that their give-away phrases tell less about the label (NKT section 4.1)."""

import logging
import math
from collections.abc import Iterator
from typing import TypeVar

import numpy as np
import pyarrow as pa
from datasets import Dataset, DatasetDict
from scipy.special import log_softmax

from nkt_hf.bias.experts import log_ratios
from nkt_hf.bias.lmi import top_bigrams, training_rows
from nkt_hf.bias.ngrams import count_bigrams
from nkt_hf.bias.objective import Objective
from nkt_hf.bias.probe import probe_alpha
from nkt_hf.bias.solver import solve
from nkt_hf.data import schema
from nkt_hf.errors import DataError, OptionError
from nkt_hf.labels import TASK_LABELS
from nkt_hf.progress import tracked

logger = logging.getLogger(__name__)
Rows = TypeVar("Rows", Dataset, DatasetDict)

# Eq. 3 sets no upper bound. Here it has Eq. 6's, which is what the `alpha` column allows.
BOUNDS = {"nkt": (-0.99, 1.0), "schuster": (0.0, 1.0)}
POE = "poe"
METHODS = (*BOUNDS, "probe", POE)
TARGETS = ("prior", "uniform")


def neutralize(
    dataset: Rows,
    method: str = "nkt",
    target: str = "prior",
    top_k: int = 50,
    strength: float = 1.0,
    column: str = "claim",
) -> Rows:
    """Add an `alpha` column, so that rows weighted by 1 + alpha carry less bias. Each `source` is solved apart.

    Args:
        dataset: Rows with a `label`. Of a `DatasetDict`, only the train split changes. An existing `alpha` is replaced.
        method: `nkt` is Eqs. 4-6. `schuster` is Eqs. 2-3, which only raise weights. `probe` cancels all that a
            classifier learns from the text, and has no use for the next three options. Nor has `poe`, which changes no
            alpha: it adds `shortcut`, that classifier's log-probabilities, which the trainers add to the logits.
        target: The label shares that a neutral phrase has: `prior` (those of the rows) or `uniform` (the paper's).
        top_k: How many bigrams of each label to cancel.
        strength: The penalty on alpha, as lambda times the root of the number of rows. More keeps alpha nearer to 0.
        column: The text to look in.

    Example:
        >>> rows = nkt_hf.neutralize(nkt_hf.load("starter", "train"))
        >>> refutes = nkt_hf.lmi_table(rows, top_k=1, weighted=True).query("label == 'refutes'").iloc[0]
        >>> print(f"{refutes.ngram}: {refutes.p_label:.0%} refutes, and {refutes.p_label_weighted:.0%} when weighted")
        at all: 86% refutes, and 50% when weighted
    """
    for name, value, choices in (("method", method, METHODS), ("target", target, TARGETS)):
        if value not in choices:
            raise OptionError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    if not 0 <= strength < math.inf:
        raise OptionError(f"strength must be 0 or more, not {strength}.")
    rows = training_rows(dataset)
    if method == POE:
        if schema.SHORTCUT in rows.column_names and not schema.has_shortcut(rows):
            raise DataError(
                f"The rows have a column '{schema.SHORTCUT}' of their own, which poe would replace. Rename it."
            )
        shortcut, untouched = fit_shortcut(rows, column)
        weighted = schema.with_column(schema.with_column(rows, "alpha", schema.alphas(rows)), schema.SHORTCUT, shortcut)
    else:
        alpha, untouched = fit_alpha(rows, method, target, top_k, strength, column)
        weighted = schema.with_column(rows, "alpha", alpha)
    if untouched:
        finding = (
            "The probe finds no leak" if method not in BOUNDS else "No phrase occurs five times and leans to a label"
        )
        outcome = "there is no shortcut" if method == POE else "alpha stays 0"
        logger.warning("%s in %s, so %s there.", finding, ", ".join(untouched[:3]), outcome)
    if len(untouched) > 3:
        logger.warning(
            "The same holds for %d more values of `source`, each of which is weighted apart. If that column does not "
            "name datasets, drop it or pass --column source=.",
            len(untouched) - 3,
        )
    return DatasetDict({**dataset, "train": weighted}) if isinstance(dataset, DatasetDict) else weighted


def fit_alpha(
    rows: Dataset, method: str, target: str = "prior", top_k: int = 50, strength: float = 1.0, column: str = "claim"
) -> tuple[np.ndarray, list[str]]:
    """Return each row's alpha, and the sources in which there was nothing to cancel."""
    labels, _ = schema.label_codes(rows)
    texts = schema.texts(rows, column)
    alpha, untouched = np.zeros(len(rows)), []
    groups = schema.groups(rows, column) if method == "probe" else None
    for source, members in tracked(list(sources(rows)), "Neutralizing", "sources"):
        if groups is not None:
            alpha[members] = probe_alpha(_take(texts, members), labels[members], groups[members])
            has_bias = alpha[members].any()
        else:
            objective, group = build_objective(_take(texts, members), labels[members], method, target, top_k, strength)
            has_bias = objective.contains.shape[1] > 0
            if has_bias:
                alpha[members] = solve(objective, *BOUNDS[method])[group]
        if not has_bias:
            untouched.append(source)
    return alpha, untouched


def fit_shortcut(rows: Dataset, column: str = "claim") -> tuple[np.ndarray, list[str]]:
    """Return each row's log-probability for each label of its task, and the sources in which there was no leak."""
    labels, _ = schema.task_labels(rows)
    texts, groups = schema.texts(rows, column), schema.groups(rows, column)
    width = len(TASK_LABELS[schema.task_of(rows)])
    ratios, untouched = np.zeros((len(rows), width)), []
    for source, members in tracked(list(sources(rows)), "Neutralizing", "sources"):
        ratios[members] = log_ratios(_take(texts, members), labels[members], groups[members], width)
        if not ratios[members].any():
            untouched.append(source)
    return log_softmax(ratios, axis=1), untouched


def sources(rows: Dataset) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name and the row numbers of each source."""
    if "source" not in rows.column_names:
        yield "the rows", np.arange(len(rows))
        return
    numbers, names = schema.codes(schema.column(rows, "source"))
    order = np.argsort(numbers, kind="stable")
    yield from zip(map(str, names), np.split(order, np.cumsum(np.bincount(numbers))[:-1]), strict=True)


def build_objective(
    texts: pa.ChunkedArray, labels: np.ndarray, method: str, target: str, top_k: int, strength: float
) -> tuple[Objective, np.ndarray]:
    """Return the objective of one source, and each row's group: the rows with its label and its n-grams of V."""
    _, labels, rows_per_label = np.unique(labels, return_inverse=True, return_counts=True)
    num_labels = len(rows_per_label)
    bigrams = count_bigrams(texts)
    vocabulary = np.unique(np.concatenate(top_bigrams(bigrams, bigrams.by_label(labels, num_labels), top_k)))
    contains = bigrams.counts[:, vocabulary].astype(bool).sorted_indices()

    # The n-grams of a text are a slice of `indices`, so those bytes name its pattern.
    width = contains.indices.itemsize
    buffers = [None, pa.py_buffer(contains.indptr.astype(np.int64) * width), pa.py_buffer(contains.indices)]
    pattern, _ = schema.codes(pa.chunked_array([pa.Array.from_buffers(pa.large_binary(), contains.shape[0], buffers)]))
    key = pattern[bigrams.text].astype(np.int64) * num_labels + labels
    _, first, group, size = np.unique(key, return_index=True, return_inverse=True, return_counts=True)

    share = rows_per_label / len(labels) if target == "prior" else np.full(num_labels, 1 / num_labels)
    penalty = strength / math.sqrt(len(labels))
    return Objective(contains[bigrams.text[first]], labels[first], size, share, penalty, method == "nkt"), group


def _take(texts: pa.ChunkedArray, members: np.ndarray) -> pa.ChunkedArray:
    """A source's rows are usually adjacent, and then need no copy."""
    return texts.slice(members[0], len(members)) if members[-1] - members[0] < len(members) else texts.take(members)
