"""Measure how well a dataset's labels can be predicted from shortcuts, such as the claim alone."""

import logging
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from datasets import Dataset
from scipy import sparse

from nkt_hf.bias import probe
from nkt_hf.bias.folds import FOLDS, linked_groups, usable_rows
from nkt_hf.bias.held_out import held_out_leak
from nkt_hf.bias.lmi import training_rows
from nkt_hf.bias.neutralization import neutralize
from nkt_hf.bias.ngrams import count_bigrams, count_words_and_bigrams
from nkt_hf.bias.phrases import give_aways
from nkt_hf.bias.summary import weight_summary
from nkt_hf.bias.surface import repeats, surface_by_label, surface_features
from nkt_hf.data import schema
from nkt_hf.data.statistics import overlap
from nkt_hf.errors import DataError
from nkt_hf.stats import intervals

logger = logging.getLogger(__name__)

_LEAST_ROWS = 30
_LEAST_LEAK = 0.02
_MOST_REWEIGHTED = 4
# On few rows, another draw of folds moves a score by points. So average over several.
_FEW_ROWS, _DRAWS = 5000, 5


def measure(splits: Mapping[str, Dataset], method: str | None, top_k: int) -> dict[str, Any]:
    """Audit the first split, and count what the splits share. The result is plain data, as `docs/audit.md` lists it."""
    split, rows = next(iter(splits.items()))
    labels, names = schema.label_codes(training_rows(rows))
    claims, groups, ones = schema.texts(rows, "claim"), schema.groups(rows), np.ones(len(rows))
    if "evidence" not in rows.column_names:
        rows = rows.add_column("evidence", [""] * len(rows))
    evidence, linked = schema.texts(rows, "evidence"), linked_groups(rows)
    if "alpha" in rows.column_names:
        method = None
    if method is not None:
        logger.info("Fitting weights by the method %s.", method)
        rows = neutralize(rows, method)
    weights = 1 + schema.alphas(rows) if "alpha" in rows.column_names else None
    if weights is not None and (unweighted := set(labels) - set(labels[weights > 0])):
        raise DataError(f"Every {names[min(unweighted)]} row has the weight 0. Drop those rows, or their alpha.")
    views = {"plain": ones} | ({} if weights is None else {"weighted": weights})

    classifiers, ngrams = {}, {"claim": count_words_and_bigrams(claims), "evidence": count_words_and_bigrams(evidence)}
    for text, counted in ngrams.items():
        logger.info("Training classifiers on the %s alone.", text)
        classifiers[text] = _partial_input(probe.features(counted), labels, linked, views)
    surface = surface_features(claims, evidence)
    overlap_bins = probe.overlap_features(surface["overlap"]) if surface["overlap"].any() else None
    by_overlap = _partial_input(overlap_bins, labels, linked, {"plain": ones})
    held_out = None
    is_corrected = schema.alphas(rows).any() or (schema.has_shortcut(rows) and np.ptp(schema.shortcuts(rows)) > 0)
    if weights is not None and is_corrected and "skipped" not in classifiers["claim"]:
        logger.info("Scoring the claim alone on held-out rows.")
        other_splits = {name: splits[name] for name in list(splits)[1:]}
        held_out = held_out_leak(rows, linked, other_splits, method)
    bigrams = give_aways(count_bigrams(claims), claims, labels, names, groups, weights, top_k)
    listed = {(phrase["ngram"], phrase["label"]) for phrase in bigrams}
    others = give_aways(ngrams["claim"], claims, labels, names, groups, weights, top_k)
    order = list(splits)
    shared = [
        {"split": later, "with": earlier, **counts}
        for at, earlier in enumerate(order[:-1])
        for later, counts in overlap(splits[earlier], {name: splits[name] for name in order[at + 1 :]}).items()
    ]
    return {
        "split": split,
        "rows": len(rows),
        "groups": len(np.unique(linked)),
        "notes": _notes(rows, labels, names, linked),
        "classifiers": classifiers,
        "overlap": by_overlap,
        "phrases": bigrams,
        "words": [one for one in others if one["significant"] and (one["ngram"], one["label"]) not in listed],
        "surface": surface_by_label(surface, labels, names, views),
        **repeats(claims, evidence, labels, names, ones if weights is None else weights),
        "shared": shared,
        "weights": None if weights is None else _weights(rows, labels, names, method),
        "held_out": held_out,
    }


def _partial_input(
    features: sparse.csr_array | None, labels: np.ndarray, groups: np.ndarray, views: Mapping[str, np.ndarray]
) -> dict[str, Any]:
    """Return the balanced accuracy of a classifier that is fitted and scored under each view's weights."""
    usable = usable_rows(labels, groups)
    if len(np.unique(labels)) < 2:
        return {"skipped": "all rows have one label"}
    if len(usable) < _LEAST_ROWS:
        return {"skipped": f"that takes {_LEAST_ROWS} rows, and two labels with {FOLDS} groups each"}
    if features is None:
        return {"skipped": "the texts are empty, or share no words"}
    gold = np.unique(labels[usable], return_inverse=True)[1]
    result: dict[str, Any] = {"chance": 1 / int(gold.max() + 1)}
    # Seed 0 gives the folds that the probe's weights were fitted with.
    seeds = range(1, 1 + (_DRAWS if len(usable) < _FEW_ROWS else 1))
    for view, weights in views.items():
        scored = gold, groups[usable], weights[usable]
        predicted = [probe.out_of_fold_logits(features[usable], *scored, seed).argmax(1) for seed in seeds]
        all_gold, all_groups, all_weights = (np.tile(values, len(seeds)) for values in scored)
        found = intervals.estimate(
            intervals.balanced_accuracy, all_gold, np.concatenate(predicted), all_groups, all_weights
        )
        # Require three standard errors. Folds share training rows, so the interval understates the noise.
        margin = max(_LEAST_LEAK, 3 * (found.high - found.low) / 3.92)
        excess = found.value - result["chance"]
        result[view] = asdict(found) | {"leaks": excess > margin, "below_chance": excess < -margin}
    return result


def _weights(rows: Dataset, labels: np.ndarray, names: list[str], method: str | None) -> dict[str, Any]:
    alpha = schema.alphas(rows)
    counts, edges = np.histogram(alpha, bins=20, range=(-1, max(1, alpha.max())))
    order = np.argsort(alpha, kind="stable")
    ends = {"lowest": order[alpha[order] < 0], "highest": order[alpha[order] > 0][::-1]}
    shown = rows.with_format(None).select_columns(["claim", "evidence"])
    return {
        "method": method,
        **weight_summary(rows),
        "histogram": {"edges": edges.round(6).tolist(), "rows": counts.tolist()},
        **{
            end: [
                {"row": row, "label": names[labels[row]], "alpha": float(alpha[row]), **shown[row]}
                for row in picks[:_MOST_REWEIGHTED].tolist()
            ]
            for end, picks in ends.items()
        },
    }


def _notes(rows: Dataset, labels: np.ndarray, names: list[str], groups: np.ndarray) -> list[str]:
    notes, usable = schema.caveats_in(rows.info), usable_rows(labels, groups)
    rare = sorted(set(labels) - set(labels[usable]))
    if len(usable) and rare:
        notes.append(f"The classifiers leave out {', '.join(names[label] for label in rare)}: it has too few groups.")
    count = len(schema.rows_by_source(rows))
    if count > 1:
        notes.append(
            f"The rows come from {count} sources. A classifier gains from telling them apart, which weights do not "
            "cancel, so audit each source by itself too."
        )
    text = "".join(schema.texts(rows, "claim")[:1000].to_pylist())
    if sum(char.isalpha() and not char.isascii() for char in text) > 0.01 * len(text):
        notes.append(
            "The claims may not be English. Negation is counted in English only; the rest holds in any language."
        )
    return notes
