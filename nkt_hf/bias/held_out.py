"""Measure what weights do to a shortcut, on held-out rows that are scored without weights.

Scoring a classifier under the weights that were fitted on the same rows shows only that the weighted set is balanced.
"""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset
from scipy.special import softmax

from nkt_hf.bias import probe
from nkt_hf.bias.experts import logits_beside_expert
from nkt_hf.bias.folds import FOLDS, folds_of, usable_rows
from nkt_hf.bias.methods import METHODS, Options
from nkt_hf.bias.neutralization import fit_column
from nkt_hf.bias.ngrams import count_words_and_bigrams
from nkt_hf.data import schema
from nkt_hf.labels import NOT_ENOUGH_INFO
from nkt_hf.progress import tracked
from nkt_hf.stats import intervals

# With this many held-out rows the score is good to about a point, and no further fold is run.
_ENOUGH_ROWS = 5000
_LEAST_ROWS = 30


def held_out_leak(rows: Dataset, groups: np.ndarray, others: dict[str, Dataset], method: str | None) -> dict[str, Any]:
    """Fit a claim-only classifier with and without weights, and score both on other rows, unweighted.

    The held-out rows are the first split of `others` that has the same labels, or else folds of `rows` by `groups`.
    """
    labels, names = schema.label_codes(rows)
    claims = schema.texts(rows, "claim")
    usable = usable_rows(labels, groups)
    kept_names = [names[label] for label in np.unique(labels[usable])]
    gold = np.full(len(rows), -1)
    gold[usable] = np.unique(labels[usable], return_inverse=True)[1]

    split, other_gold = next(_comparable(others, kept_names), (None, None))
    if split is None or other_gold is None:
        parts = _folds(usable, gold, groups)
    else:
        parts = [(usable, len(rows) + np.flatnonzero(other_gold >= 0))]
        claims = pa.chunked_array([*claims.chunks, *schema.texts(others[split], "claim").chunks])
        gold = np.concatenate([gold, other_gold])
        groups = np.concatenate([groups, schema.groups(others[split])])
    features = probe.features(count_words_and_bigrams(claims))

    logits: dict[str, list[np.ndarray]] = {"plain": [], "weighted": []}
    for seen, held in tracked(parts, "Scoring held-out rows", "folds"):
        weights, shortcut = _weights_of(rows, method, seen)
        with probe.repeatable():
            logits["plain"].append(probe.fitted_logits(features, gold, seen, held, np.ones(len(seen))))
            if shortcut is None:
                logits["weighted"].append(probe.fitted_logits(features, gold, seen, held, weights))
            else:
                assert features is not None
                expert = shortcut[:, _shortcut_indices(rows, kept_names)]
                training = features[seen], gold[seen], probe.balanced(gold[seen], weights), expert
                logits["weighted"].append(logits_beside_expert(*training, features[held], probe.INVERSE_PENALTY))
    scored = np.concatenate([held for _, held in parts])
    found: dict[str, Any] = {
        view: _scores(np.concatenate(own), gold[scored], groups[scored]) for view, own in logits.items()
    }
    chance = 1 / len(kept_names)
    plain, weighted = found["plain"]["p_gold"], found["weighted"]["p_gold"]
    has_shortcut = found["plain"]["low"] > chance and plain > chance
    removed = (plain - weighted) / (plain - chance) if has_shortcut else None
    return {"split": split, "rows": len(scored), "chance": chance, **found, "removed": removed}


def _weights_of(rows: Dataset, method: str | None, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the weights and any shortcut of the chosen rows, refitted on those rows. A user's own are not refitted."""
    if method is None or len(chosen) == len(rows):
        return 1 + schema.alphas(rows)[chosen], schema.shortcuts(rows)[chosen] if schema.has_shortcut(rows) else None
    values, _ = fit_column(rows.select(chosen), method, Options())
    return (1 + values, None) if METHODS[method].column == "alpha" else (np.ones(len(chosen)), values)


def _shortcut_indices(rows: Dataset, names: list[str]) -> list[int]:
    """Return each label's index in a `shortcut`. not_supported uses the index of not_enough_info."""
    numbers, own_names = schema.label_codes(rows)
    labels, _ = schema.task_labels(rows)
    return [min(NOT_ENOUGH_INFO, int(labels[numbers == own_names.index(name)][0])) for name in names]


def _comparable(others: dict[str, Dataset], names: list[str]) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each labelled split that has all these labels, with its rows' labels as indices into `names`, or -1."""
    for split, rows in others.items():
        if "label" not in rows.column_names or len(rows) < _LEAST_ROWS or schema.is_unlabelled(rows).any():
            continue
        labels, own_names = schema.label_codes(rows)
        gold = np.array([names.index(name) if name in names else -1 for name in own_names])[labels]
        if set(gold) >= set(range(len(names))):
            yield split, gold


def _folds(usable: np.ndarray, gold: np.ndarray, groups: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    fold = folds_of(gold[usable], groups[usable], seed=2)
    parts: list[tuple[np.ndarray, np.ndarray]] = []
    for number in range(FOLDS):
        if np.count_nonzero(fold < number) < _ENOUGH_ROWS:
            parts.append((usable[fold != number], usable[fold == number]))
    return parts


def _scores(logits: np.ndarray, gold: np.ndarray, groups: np.ndarray) -> dict[str, float]:
    """Return the balanced accuracy with its interval, and the gold label's probability, macro-averaged."""
    accuracy = intervals.estimate(intervals.balanced_accuracy, gold, logits.argmax(axis=1), groups)
    p_gold = softmax(logits, axis=1)[np.arange(len(gold)), gold]
    return asdict(accuracy) | {"p_gold": float(np.mean([p_gold[gold == label].mean() for label in np.unique(gold)]))}
