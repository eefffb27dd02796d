"""How much of the claim-only leak each weighting leaves, judged by a classifier that shares no code with the probe.

python -m benchmarks.probe fever_sent
"""

import argparse

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold
from tqdm import tqdm

import nkt_hf
from nkt_hf.bias.neutralization import METHODS
from nkt_hf.data import schema
from nkt_hf.data.specs import load_spec
from nkt_hf.markdown import markdown_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    rows = load_spec(parser.parse_args().data)
    labels, _ = schema.label_codes(rows)
    features = TfidfVectorizer(ngram_range=(1, 2), min_df=2).fit_transform(rows[:]["claim"])
    folds = list(GroupKFold(5, shuffle=True, random_state=7).split(features, groups=schema.groups(rows)))

    lines = []
    for method in tqdm(("none", *METHODS), "Weightings"):
        weights = np.ones(len(rows)) if method == "none" else 1 + schema.alphas(nkt_hf.neutralize(rows, method))
        balanced = weights * weights.sum() / (labels.max() + 1) / np.bincount(labels, weights)[labels]
        predicted = np.zeros_like(labels)
        for seen, held in folds:
            model = LogisticRegression(solver="newton-cg", tol=1e-5).fit(features[seen], labels[seen], balanced[seen])
            predicted[held] = model.predict(features[held])
        score = balanced_accuracy_score(labels, predicted, sample_weight=weights)
        lines.append([method, f"{score:.3f}", f"{weights.mean() ** 2 / np.square(weights).mean():.0%}"])
    print(markdown_table([f"Weights on {len(rows):,} rows", "Balanced accuracy", "Effective size"], lines))


if __name__ == "__main__":
    main()
