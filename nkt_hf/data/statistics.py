"""Describe datasets: their sizes and labels (Pan's Table 1), and the text that two of them share."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np
import pyarrow.compute as pc
from datasets import Dataset

from nkt_hf.data import schema
from nkt_hf.data.splits import words_of

# This also splits at a colon, so that FEVER's "Title: sentence" matches the same sentence in another dataset.
_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+")
_WORDS_IN_A_SENTENCE = 6


def split_statistics(rows: Dataset) -> dict[str, Any]:
    """Return the number of rows, that of each label, and the mean length of the texts in space-separated words."""
    labels, names = schema.label_codes(rows)
    counts = dict(zip(names, np.bincount(labels, minlength=len(names)).tolist(), strict=True))
    words = {
        f"{name}_words": pc.mean(pc.count_substring_regex(schema.texts(rows, name), r"\S+")).as_py()
        for name in ("claim", "evidence")
    }
    return {"rows": len(rows), "labels": counts, **words}


def overlap(train: Dataset, evaluated: Mapping[str, Dataset]) -> dict[str, dict[str, int]]:
    """Count the evaluated rows whose text the training rows have too, whatever its case, spacing and punctuation.

    `claim` and `evidence` count whole texts, `pair` both in one row, and `sentence` any evidence sentence of six words
    or more. Empty evidence is shared with nothing.
    """
    seen: dict[str, set[int]] = {kind: set() for kind in ("claim", "evidence", "sentence", "pair")}
    for keys in _keys(train):
        for kind, found in keys.items():
            seen[kind].update(found)
    report = {}
    for name, rows in evaluated.items():
        shared = np.array([[not seen[kind].isdisjoint(keys[kind]) for kind in seen] for keys in _keys(rows)])
        report[name] = {"rows": len(rows), **dict(zip(seen, shared.sum(axis=0).tolist(), strict=True))}
    return report


def rows_trained_on(train: Dataset, evaluated: Dataset) -> int:
    """Count the evaluated rows that have exactly a training row's claim and evidence. It is quick on any corpus."""
    has_claim = pc.is_in(schema.texts(train, "claim"), schema.texts(evaluated, "claim").combine_chunks())
    candidates = (schema.texts(train, name).filter(has_claim).to_pylist() for name in ("claim", "evidence"))
    seen = set(zip(*candidates, strict=True))
    return sum(pair in seen for pair in zip(*schema.claims_and_evidence(evaluated), strict=True))


def _keys(rows: Dataset) -> Iterator[dict[str, list[int]]]:
    for claim, evidence in zip(schema.texts(rows, "claim"), schema.texts(rows, "evidence"), strict=True):
        sentences = [words_of(part) for part in _SENTENCE_END.split(evidence.as_py())]
        claim_words, evidence_words = words_of(claim.as_py()), tuple(chain(*sentences))
        yield {
            "claim": [hash(claim_words)],
            "evidence": [hash(evidence_words)] if evidence_words else [],
            "sentence": [hash(words) for words in sentences if len(words) >= _WORDS_IN_A_SENTENCE],
            "pair": [hash((claim_words, evidence_words))],
        }
