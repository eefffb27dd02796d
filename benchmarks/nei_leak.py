"""Can the shape of the evidence alone tell which rows are NEI? Chance is a balanced accuracy of 0.5.

python -m benchmarks.nei_leak fever_sent:train
"""

import argparse
import re

import numpy as np
from datasets import Dataset
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from nkt_hf.data.schema import codes, column
from nkt_hf.data.specs import load_spec
from nkt_hf.labels import NOT_ENOUGH_INFO


def shape(evidence: str) -> list[int]:
    """Emptiness, length in words and sentences, and whether and how often a title leads a sentence."""
    titled = bool(re.match(r"[^.:]+: ", evidence))
    return [not evidence, len(evidence.split()), evidence.count(" . "), titled, len(re.findall(r"\S: ", evidence))]


def leak(rows: Dataset, emptied: bool = False) -> float:
    """Return the out-of-fold balanced accuracy. `emptied` leaves NEI evidence empty, as FEVER publishes it."""
    is_nei = np.array(rows[:]["label"]) == NOT_ENOUGH_INFO
    texts = ["" if nei and emptied else text for text, nei in zip(rows[:]["evidence"], is_nei, strict=True)]
    classifier = HistGradientBoostingClassifier(class_weight="balanced", random_state=0)
    # Many claims share one text. With it on both sides, its length would name it, and so its label.
    groups = codes(column(rows, "evidence"))[0]
    predicted = cross_val_predict(
        classifier, np.array(list(map(shape, texts))), is_nei, groups=groups, cv=GroupKFold(5)
    )
    return float(balanced_accuracy_score(is_nei, predicted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="+", help="Files or catalog names of three-way rows.")
    for spec in parser.parse_args().data:
        rows = load_spec(spec)
        print(
            f"{spec}: {leak(rows):.3f} on {len(rows):,} rows ({leak(rows, emptied=True):.3f} with empty NEI evidence)"
        )


if __name__ == "__main__":
    main()
