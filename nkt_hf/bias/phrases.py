"""The audit's give-away phrases, each with examples and a significance test."""

from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.stats import binom

from nkt_hf.bias.lmi import MIN_COUNT, top_phrases
from nkt_hf.bias.ngrams import Ngrams

SIGNIFICANCE = 0.01
_EXAMPLES = 2


def p_values(ngrams: Ngrams, labels: np.ndarray, size: int, groups: np.ndarray) -> np.ndarray:
    """Return the p-value of each n-gram's association with each label, of shape (n-grams, labels).

    It is a binomial test with Bonferroni's correction. A group counts once for each label, since its rows repeat words.
    """
    keys, cluster = np.unique(groups.astype(np.int64) * size + labels, return_inverse=True)
    texts_of = sparse.csr_array((np.ones(len(labels)), (cluster, ngrams.text)), (len(keys), ngrams.counts.shape[0]))
    counts = (texts_of @ ngrams.counts).astype(bool).T @ np.eye(size)[keys % size]
    chance, tested = np.ones(counts.shape), counts.sum(axis=1) >= MIN_COUNT
    tail = binom.sf(
        counts[tested] - 1, counts[tested].sum(axis=1, keepdims=True), counts.sum(axis=0) / max(counts.sum(), 1)
    )
    chance[tested] = np.minimum(1, tail * tail.size)
    return chance


def give_aways(
    ngrams: Ngrams,
    texts: pa.ChunkedArray,
    labels: np.ndarray,
    names: list[str],
    groups: np.ndarray,
    weights: np.ndarray | None,
    top_k: int,
) -> list[dict[str, Any]]:
    """List each label's `top_k` n-grams by LMI, with their counts before and after weighting."""
    counts, chance = ngrams.by_label(labels, len(names)), p_values(ngrams, labels, len(names), groups)
    table = top_phrases(ngrams, labels, names, top_k, weights)
    found = table.to_dict("records")
    for entry, (ngram, label) in zip(found, table.index, strict=True):
        has_ngram = ngrams.counts[:, [ngram]].toarray().ravel()[ngrams.text] > 0
        rows = np.flatnonzero(has_ngram & (labels == label))
        rows = rows[np.sort(np.unique(groups[rows], return_index=True)[1])[:_EXAMPLES]]
        entry["p_label_overall"] = float(counts[:, label].sum() / counts.sum())
        entry["p_value"] = float(chance[ngram, label])
        entry["significant"] = entry["p_value"] < SIGNIFICANCE
        entry["examples"] = [{"row": int(row), "text": texts[row].as_py()} for row in rows]
    return found
