"""The table of neutralization methods. A new entry works in `neutralize`, the audit, a job and a grid."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
from datasets import Dataset
from scipy.special import log_softmax

from nkt_hf.bias.experts import log_ratios
from nkt_hf.bias.folds import linked_groups
from nkt_hf.bias.lmi import top_bigrams
from nkt_hf.bias.ngrams import count_bigrams
from nkt_hf.bias.objective import Objective
from nkt_hf.bias.probe import probe_alpha, probe_logits
from nkt_hf.bias.solver import solve
from nkt_hf.bias.surface import overlap_shares
from nkt_hf.data import schema
from nkt_hf.labels import TASK_LABELS

POE = "poe"
# Eq. 3 sets no upper bound on alpha. We use Eq. 6's, so that the two methods compare.
BOUNDS = {"nkt": (-0.99, 1.0), "schuster": (0.0, 1.0)}


@dataclass(frozen=True)
class Options:
    """The options of `neutralize`."""

    target: str = "prior"
    top_k: int = 50
    strength: float = 1.0
    column: str = "claim"
    overlap: bool = False


@dataclass(frozen=True)
class Source:
    """The rows of one source, as a method sees them.

    Attributes:
        rows: The rows, with all their columns.
        texts: Each row's text in which to look for shortcuts.
        labels: Each row's label as a number. For a method that gives log-probabilities, it indexes the task's labels.
        options: What `neutralize` was given.
    """

    rows: Dataset
    texts: pa.ChunkedArray
    labels: np.ndarray
    options: Options

    @cached_property
    def groups(self) -> np.ndarray:
        return schema.groups(self.rows, self.options.column)

    @cached_property
    def overlap(self) -> np.ndarray | None:
        """The share of each claim's words that its evidence has, if the probe is to see it."""
        if not self.options.overlap:
            return None
        return overlap_shares(schema.texts(self.rows, "claim"), schema.texts(self.rows, "evidence"))


@dataclass(frozen=True)
class Method:
    """A way to cancel a shortcut.

    Attributes:
        fit: Gives a source's values of `column`, or None if it has nothing to cancel.
        column: `alpha`, or a column of log-probabilities that is listed in `LOSS_COLUMNS`, such as `shortcut`.
        nothing_found: The warning to log when `fit` returns None.
        sees_overlap: Whether `fit` uses `Source.overlap`.
    """

    fit: Callable[[Source], np.ndarray | None]
    column: str = "alpha"
    nothing_found: str = "The method finds nothing to cancel"
    sees_overlap: bool = False


def build_objective(
    texts: pa.ChunkedArray, labels: np.ndarray, method: str, target: str, top_k: int, strength: float
) -> tuple[Objective, np.ndarray]:
    """Return the objective of one source, and each row's group. A group's rows share a label and their n-grams of V."""
    _, labels, rows_per_label = np.unique(labels, return_inverse=True, return_counts=True)
    num_labels = len(rows_per_label)
    bigrams = count_bigrams(texts)
    vocabulary = np.unique(np.concatenate(top_bigrams(bigrams, bigrams.by_label(labels, num_labels), top_k)))
    contains = bigrams.counts[:, vocabulary].astype(bool).sorted_indices()

    # A text's n-grams are a slice of `indices`. Use the slice's bytes as a key, to group texts with equal n-grams.
    width = contains.indices.itemsize
    buffers = [None, pa.py_buffer(contains.indptr.astype(np.int64) * width), pa.py_buffer(contains.indices)]
    pattern, _ = schema.codes(pa.chunked_array([pa.Array.from_buffers(pa.large_binary(), contains.shape[0], buffers)]))
    key = pattern[bigrams.text].astype(np.int64) * num_labels + labels
    _, first, group, size = np.unique(key, return_index=True, return_inverse=True, return_counts=True)

    share = rows_per_label / len(labels) if target == "prior" else np.full(num_labels, 1 / num_labels)
    penalty = strength / math.sqrt(len(labels))
    return Objective(contains[bigrams.text[first]], labels[first], size, share, penalty, method == "nkt"), group


def _phrase_weights(method: str, source: Source) -> np.ndarray | None:
    options = source.options
    objective, group = build_objective(
        source.texts, source.labels, method, options.target, options.top_k, options.strength
    )
    return solve(objective, *BOUNDS[method])[group] if objective.contains.shape[1] else None


def _probed(source: Source) -> tuple[np.ndarray, np.ndarray]:
    linked = linked_groups(source.rows, source.options.column)
    return probe_logits(source.texts, source.labels, source.groups, linked, source.overlap)


def _probe_weights(source: Source) -> np.ndarray | None:
    alpha = probe_alpha(source.labels, *_probed(source))
    return alpha if alpha.any() else None


def _expert(source: Source) -> np.ndarray | None:
    width = len(TASK_LABELS[schema.task_of(source.rows)])
    ratios = log_ratios(source.labels, *_probed(source), width)
    return log_softmax(ratios, axis=1) if ratios.any() else None


_NO_PHRASE, _NO_LEAK = "No phrase occurs five times and leans to a label", "The probe finds no leak"
METHODS = {
    "nkt": Method(partial(_phrase_weights, "nkt"), "alpha", _NO_PHRASE),
    "schuster": Method(partial(_phrase_weights, "schuster"), "alpha", _NO_PHRASE),
    "probe": Method(_probe_weights, "alpha", _NO_LEAK, sees_overlap=True),
    POE: Method(_expert, schema.SHORTCUT, _NO_LEAK, sees_overlap=True),
}
# A grid's stored cells know these by name. Any other method is known by the values that it gives.
RELEASED = {name: METHODS[name] for name in ("nkt", "schuster", "probe", POE)}
