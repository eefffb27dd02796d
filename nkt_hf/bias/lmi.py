"""Local mutual information (NKT Eq. 1): how strongly a phrase gives a label away."""

import numpy as np
import pandas as pd
from datasets import Dataset, DatasetDict
from scipy.special import rel_entr

from nkt_hf.bias.ngrams import Ngrams, count_bigrams
from nkt_hf.data import schema
from nkt_hf.errors import DataError, OptionError

MIN_COUNT = 5


def local_mutual_information(counts: np.ndarray) -> np.ndarray:
    """Eq. 1: p(w, l) log(p(l | w) / p(l)), from counts of shape (n-grams, labels)."""
    joint = counts / max(counts.sum(), 1)
    return rel_entr(joint, joint.sum(axis=1, keepdims=True) * joint.sum(axis=0))


def top_bigrams(bigrams: Ngrams, counts: np.ndarray, top_k: int) -> list[np.ndarray]:
    """Return each label's `top_k` bigrams by LMI, of those that occur at least five times.

    Ties are in reverse alphabetical order, as in NKT Table 1.
    """
    if top_k < 1:
        raise OptionError(f"top_k must be at least 1, not {top_k}.")
    frequent = np.flatnonzero(counts.sum(axis=1) >= MIN_COUNT)
    tops = []
    for lmi in local_mutual_information(counts).T:
        leaning = frequent[lmi[frequent] > 1e-15]
        if len(leaning) > top_k:
            leaning = leaning[lmi[leaning] >= np.partition(lmi[leaning], -top_k)[-top_k]]
        tops.append(leaning[np.lexsort((bigrams.names(leaning), lmi[leaning]))[::-1][:top_k]])
    return tops


def training_rows(dataset: Dataset | DatasetDict) -> Dataset:
    """Return the rows to measure bias on: a `Dataset` itself, or the train split of a `DatasetDict`."""
    if isinstance(dataset, DatasetDict):
        if "train" not in dataset:
            raise DataError(f"There is no train split among {', '.join(dataset)}. Pass the split that you mean.")
        dataset = dataset["train"]
    if not isinstance(dataset, Dataset):
        raise DataError(f"Bias is measured on a whole `datasets.Dataset`, and this is a {type(dataset).__name__}.")
    if not len(dataset):
        raise DataError("There are no rows to measure bias on.")
    return dataset


def lmi_table(
    dataset: Dataset | DatasetDict, top_k: int = 5, column: str = "claim", weighted: bool = False
) -> pd.DataFrame:
    """List the bigrams that are most associated with each label, as in NKT Table 1.

    Args:
        dataset: Rows with a `label`. A `DatasetDict` gives its train split.
        top_k: How many bigrams to list for each label.
        column: The text to look in.
        weighted: Add `lmi_weighted` and `p_label_weighted`: the same bigrams, with each row counted 1 + alpha times.

    Returns:
        The columns `ngram`, `label`, `lmi`, `count` (occurrences under any label) and `p_label` (the label's share).

    Example:
        >>> table = nkt_hf.lmi_table(nkt_hf.load("starter"), top_k=1)
        >>> table[table.label == "refutes"].ngram.item()
        'at all'
    """
    rows = training_rows(dataset)
    labels, names = schema.label_codes(rows)
    weights = 1 + schema.alphas(rows) if weighted else None
    return top_phrases(count_bigrams(schema.texts(rows, column)), labels, names, top_k, weights).reset_index(drop=True)


def top_phrases(
    ngrams: Ngrams, labels: np.ndarray, names: list[str], top_k: int, weights: np.ndarray | None
) -> pd.DataFrame:
    """Return the table of `lmi_table`, indexed by the number of each n-gram and of its label."""
    counts = ngrams.by_label(labels, len(names))
    tops = top_bigrams(ngrams, counts, top_k)
    picked, label = np.concatenate(tops), np.repeat(np.arange(len(names)), [len(top) for top in tops])
    totals = counts[picked].sum(axis=1)
    table = pd.DataFrame(
        {
            "ngram": ngrams.names(picked),
            "label": [names[index] for index in label],
            "lmi": local_mutual_information(counts)[picked, label],
            "count": totals,
            "p_label": counts[picked, label] / totals,
        },
        index=[picked, label],
    )
    if weights is not None:
        counts = ngrams.by_label(labels, len(names), weights)
        table["lmi_weighted"] = local_mutual_information(counts)[picked, label]
        table["p_label_weighted"] = counts[picked, label] / counts[picked].sum(axis=1).clip(1e-12)
    return table
