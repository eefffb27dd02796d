"""How much of the claim-only shortcut each weighting removes, on rows that no weight has touched.

    python -m benchmarks.probe fever_sent

A classifier that shares no code with the probe is fitted on the training split under each weighting. It is scored on
the validation split, unweighted.
"""

import argparse

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold
from tqdm import tqdm

import nkt_hf
from nkt_hf.bias.experts import logits_beside_expert
from nkt_hf.bias.methods import METHODS, POE
from nkt_hf.data import schema
from nkt_hf.data.specs import load_spec
from nkt_hf.markdown import markdown_table


def class_balanced(labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights * weights.sum() / (labels.max() + 1) / np.bincount(labels, weights)[labels]


def fitted(features: sparse.csr_matrix, labels: np.ndarray, weights: np.ndarray) -> LogisticRegression:
    return LogisticRegression(solver="newton-cg", tol=1e-5).fit(features, labels, class_balanced(labels, weights))


def balance(features: sparse.csr_matrix, labels: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> float:
    """Return the balanced accuracy out of fold, under the weights. It shows only how balanced the weighted set is."""
    predicted = np.zeros_like(labels)
    for seen, held in GroupKFold(5, shuffle=True, random_state=7).split(features, groups=groups):
        predicted[held] = fitted(features[seen], labels[seen], weights[seen]).predict(features[held])
    return balanced_accuracy_score(labels, predicted, sample_weight=weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("held_out", nargs="?", help="The rows to score (default: the data's validation split).")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    flags = parser.parse_args()
    rows, held_out = load_spec(flags.data), load_spec(flags.held_out or flags.data, "validation")
    if schema.content_digest(rows) == schema.content_digest(held_out):
        parser.error(f"{flags.data} has no other split. Name the held-out rows after it.")
    labels, gold = (schema.verification_labels(split)[0] for split in (rows, held_out))
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), min_df=2)
    features = vectorizer.fit_transform(rows[:]["claim"])
    held_features = vectorizer.transform(held_out[:]["claim"])
    chance = 1 / (labels.max() + 1)

    lines, p_gold = [], {}
    for method in tqdm(("none", *flags.methods), "Weightings", disable=None):
        neutral = rows if method == "none" else nkt_hf.neutralize(rows, method)
        weights = 1 + schema.alphas(neutral)
        if method == POE:
            seen = features, labels, class_balanced(labels, weights), schema.shortcuts(neutral)[:, : labels.max() + 1]
            probabilities = softmax(logits_beside_expert(*seen, held_features, c=1), axis=1)
        else:
            probabilities = fitted(features, labels, weights).predict_proba(held_features)
        p_gold[method] = np.mean([probabilities[gold == label, label].mean() for label in np.unique(gold)])
        lines.append(
            [
                method,
                f"{balanced_accuracy_score(gold, probabilities.argmax(axis=1)):.3f}",
                f"{p_gold[method]:.3f}",
                f"{(p_gold['none'] - p_gold[method]) / (p_gold['none'] - chance):.0%}",
                f"{weights.mean() ** 2 / np.square(weights).mean():.0%}",
                f"{balance(features, labels, schema.groups(rows), weights):.3f}" if method != POE else "",
            ]
        )
    header = [
        "Held-out balanced accuracy",
        "Held-out p(gold)",
        "Removed",
        "Effective size",
        "Balance of the weighted set",
    ]
    print(f"Fitted on {len(rows):,} rows, and scored on {len(held_out):,}. Chance is {chance:.3f}.")
    print(markdown_table(["Weights", *header], lines))


if __name__ == "__main__":
    main()
