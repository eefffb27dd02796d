"""The audit's plain counts: length, negation and overlap by label, and rows that repeat or contradict each other."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nkt_hf.bias.folds import text_codes
from nkt_hf.data.splits import words_of

_NEGATION = r"(?i)\b(no|not|never|none|neither|nor|nothing|nobody|cannot|without)\b|n['’]t\b"
_EXAMPLES = 5


def overlap_shares(claims: pa.ChunkedArray, evidence: pa.ChunkedArray) -> np.ndarray:
    """Return the share of each claim's words that its evidence has."""
    shared = []
    for claim, text in zip(claims.to_pylist(), evidence.to_pylist(), strict=True):
        words = set(words_of(claim))
        shared.append(len(words.intersection(words_of(text))) / max(len(words), 1))
    return np.array(shared)


def surface_features(claims: pa.ChunkedArray, evidence: pa.ChunkedArray) -> dict[str, np.ndarray]:
    """Return each row's lengths, whether its claim has a negation, and the share of its words in the evidence."""
    values = {
        "claim_words": pc.count_substring_regex(claims, r"\S+").to_numpy(),
        "evidence_words": pc.count_substring_regex(evidence, r"\S+").to_numpy(),
        "negation": pc.match_substring_regex(claims, _NEGATION).to_numpy(),
        "overlap": overlap_shares(claims, evidence),
    }
    return values | {"no_evidence": values["evidence_words"] == 0}


def surface_by_label(
    values: Mapping[str, np.ndarray],
    labels: np.ndarray,
    names: list[str],
    views: Mapping[str, np.ndarray],
) -> dict[str, dict[str, Any]]:
    """Return, under each view's weights, each label's share and its mean of each of `surface_features`."""
    return {
        view: {
            names[label]: {
                "rows": int((labels == label).sum()),
                "share": float(weights[labels == label].sum() / weights.sum()),
                **{name: float(np.average(one, weights=weights * (labels == label))) for name, one in values.items()},
            }
            for label in np.unique(labels)
        }
        for view, weights in views.items()
    }


def repeats(
    claims: pa.ChunkedArray, evidence: pa.ChunkedArray, labels: np.ndarray, names: list[str], weights: np.ndarray
) -> dict[str, dict[str, Any]]:
    """Find `duplicates`, which repeat an earlier row, and `conflicts`, whose texts have another label elsewhere."""
    claim, text = text_codes(claims)[0], text_codes(evidence)[0]
    pair = np.unique(claim.astype(np.int64) * len(labels) + text, return_inverse=True)[1]
    kinds, first = np.unique(pair * len(names) + labels, return_index=True)
    found = {
        "duplicates": ~np.isin(np.arange(len(labels)), first),
        "conflicts": np.bincount(kinds // len(names))[pair] > 1,
    }
    report = {}
    for name, is_one in found.items():
        examples = [np.flatnonzero(pair == number) for number in list(dict.fromkeys(pair[is_one]))[:_EXAMPLES]]
        report[name] = {
            "rows": int(is_one.sum()),
            "weighted_share": float(weights[is_one].sum() / weights.sum()),
            "examples": [
                {
                    "rows": rows[:10].tolist(),
                    "claim": claims[rows[0]].as_py(),
                    "labels": [names[label] for label in np.unique(labels[rows])],
                }
                for rows in examples
            ],
        }
    return report
