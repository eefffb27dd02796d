"""Divide rows into folds, so that a classifier is never scored on the twin of a row that it learned from.

Datasets often pair a claim with its negation, on the same evidence. A classifier that learned from one twin gets the
other wrong, which hides a real shortcut.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from datasets import Dataset

from nkt_hf.data import schema

FOLDS = 5
# The largest share of a label's rows that shared texts may link into one group: half a fold.
_LARGEST_SHARE = 0.5 / FOLDS


def linked_groups(rows: Dataset, text: str = "claim") -> np.ndarray:
    """Return a number for each row, which is the same for rows that share a `group`, a claim or evidence.

    A link is left out if it would make a group too large for a fold, as a placeholder such as "No evidence" would.
    Groups that nothing links keep their numbers from `schema.groups`.
    """
    groups, labels = schema.groups(rows, text), schema.label_codes(rows)[0]
    counts = np.zeros((groups.max(initial=0) + 1, labels.max(initial=0) + 1), dtype=np.int64)
    np.add.at(counts, (groups, labels), 1)
    limits = np.maximum(1, _LARGEST_SHARE * counts.sum(axis=0))

    parents = list(range(len(counts)))

    def root_of(group: int) -> int:
        while parents[group] != group:
            parents[group] = parents[parents[group]]
            group = parents[group]
        return group

    for column in dict.fromkeys([text, "claim", "evidence"]):
        for sharing in _groups_that_share(rows, column, groups):
            roots = sorted(set(map(root_of, sharing)))
            total = counts[roots].sum(axis=0)
            if (total <= limits).all():
                counts[roots[0]] = total
                for root in roots:
                    parents[root] = roots[0]
    return np.array([root_of(group) for group in range(len(parents))])[groups]


def _groups_that_share(rows: Dataset, column: str, groups: np.ndarray) -> Iterator[list[int]]:
    """Yield the groups of each text that several have, the rarest text first. Empty text is shared with nothing."""
    if getattr(rows.features.get(column), "dtype", None) not in ("string", "large_string"):
        return
    numbers, distinct = text_codes(schema.texts(rows, column))
    has_text = numbers != pc.index(distinct, "").as_py()
    texts, members = np.divmod(np.unique((numbers.astype(np.int64) * len(rows) + groups)[has_text]), len(rows))
    _, starts, sizes = np.unique(texts, return_index=True, return_counts=True)
    order = np.argsort(sizes, kind="stable")
    for at in order[sizes[order] > 1]:
        yield members[starts[at] : starts[at] + sizes[at]].tolist()


def text_codes(texts: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """Number the texts, ignoring case and spacing. Return the numbers, and the distinct texts."""
    return schema.codes(pc.utf8_trim_whitespace(pc.replace_substring_regex(pc.utf8_lower(texts), r"\s+", " ")))


def usable_rows(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the rows whose label has at least one group per fold. Return none unless two labels have that many."""
    enough = [label for label in np.unique(labels) if len(np.unique(groups[labels == label])) >= FOLDS]
    return np.flatnonzero(np.isin(labels, enough if len(enough) > 1 else []))


def folds_of(labels: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """Return each row's fold. A group stays in one fold, and the folds are stratified by label."""
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(first)), labels[first]))
    return (np.argsort(order) % FOLDS)[group]
