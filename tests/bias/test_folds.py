import numpy as np
from datasets import Dataset

from nkt_hf.bias.folds import folds_of, linked_groups
from nkt_hf.data import schema


def table(claims, evidence):
    size = len(claims)
    return Dataset.from_dict(
        {"claim": claims, "evidence": evidence, "label": np.arange(size) % 2, "group": range(size)}
    )


def test_a_claim_or_evidence_links_rows_and_a_placeholder_does_not():
    claims = ["a", "b", " B", *map(str, range(97))]
    evidence = ["One  text", "one text", "other", "", "", *["No evidence"] * 95]
    assert linked_groups(table(claims, evidence)).tolist() == [0, 0, 0, *range(3, 100)]


def test_groups_that_already_cover_the_shared_texts_are_unchanged(starter):
    assert linked_groups(starter["train"]).tolist() == schema.groups(starter["train"]).tolist()


def test_a_chain_through_all_rows_still_gives_five_folds():
    rows = table([f"claim {row // 2}" for row in range(1000)], [f"text {(row + 1) // 2}" for row in range(1000)])
    linked, labels = linked_groups(rows), np.array(rows["label"])
    assert (linked[::2] == linked[1::2]).all()
    assert 2 < np.bincount(linked).max() <= 100
    sizes = np.bincount(folds_of(labels, linked, seed=0) * 2 + labels)
    assert len(sizes) == 10 and sizes.min() >= 50
