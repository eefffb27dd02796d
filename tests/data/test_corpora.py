from collections import Counter, defaultdict

import pytest
from datasets import ClassLabel, Dataset

from nkt_hf import build_cv_corpus, build_el_corpus
from nkt_hf.data.corpora import sample_per_source
from nkt_hf.data.schema import FEATURES
from nkt_hf.errors import DataError


def test_cv_keeps_each_sources_label_system_and_maps_labels_by_name(starter):
    nli = Dataset.from_dict({"claim": ["a", "b", "c"], "evidence": ["d", None, "f"], "label": [0, 1, 2]})
    nli = nli.cast_column("label", ClassLabel(names=["entailment", "neutral", "contradiction"]))
    mine = Dataset.from_dict({"claim": ["a", "b"], "evidence": ["c", "d"], "label": ["FALSE", "true"]})
    corpus = build_cv_corpus({"nli": nli.select([2, 1, 0]), "mine": mine, "starter": starter})
    assert corpus.features == FEATURES
    assert corpus[:5]["label"] == [1, 2, 0, 1, 0]
    assert corpus[:5]["num_labels"] == [3, 3, 3, 2, 2]
    assert Counter(corpus["source"]) == {"nli": 3, "mine": 2, "starter": len(starter["train"])}
    assert len(set(corpus["id"])) == len(corpus)


def test_a_share_of_rows_is_shown_as_two_way_but_never_an_nei_row(starter):
    rows = starter["train"].filter(lambda row: row["num_labels"] == 3)
    corpus = build_cv_corpus({"a": rows}, two_way_share=0.5)
    assert {row["num_labels"] for row in corpus if row["label"] == 2} == {3}
    sizes = [row["num_labels"] for row in corpus if row["label"] != 2]
    assert sizes.count(2) / len(sizes) == pytest.approx(0.5, abs=0.12)


def test_el_has_exactly_ten_distinct_negatives_and_none_is_gold(starter):
    # Each claim has several gold texts here, some of them in NEI rows.
    crowded = Dataset.from_dict(
        {
            "claim": [f"c{n % 4}" for n in range(24)],
            "evidence": [f"e{n}" for n in range(23)] + [" "],
            "label": [0] * 18 + [2] * 5 + [1],
        }
    )
    sources = {"crowded": crowded, "starter": starter["train"]}
    corpus = build_el_corpus(sources)
    gold = defaultdict(set)
    for name, rows in sources.items():
        for row in rows:
            gold[name, row["claim"]].add(row["evidence"])
            gold[name].add(row["evidence"])
    assert len(corpus) == len(set(corpus["id"])) == 11 * (18 + sum(label != 2 for label in starter["train"]["label"]))
    for block in corpus.iter(11):
        ((source, claim),) = set(zip(block["source"], block["claim"], strict=True))
        assert block["label"] == [1] + [0] * 10
        assert block["evidence"][0] in gold[source, claim]
        assert len(set(block["evidence"][1:]) & (gold[source] - gold[source, claim])) == 10


def test_el_follows_its_seed(starter):
    first, again, other = (build_el_corpus({"a": starter}, negatives=3, seed=seed)[:] for seed in (1, 1, 2))
    assert first == again != other


def test_el_says_when_a_source_has_too_few_texts(starter):
    with pytest.raises(DataError, match=r"mine is too small for 10 negatives.*only 4"):
        build_el_corpus({"mine": starter["train"].select(range(20))})


def test_a_bad_source_is_named():
    with pytest.raises(DataError, match="mine: Row 1: the label 'maybe'"):
        build_cv_corpus(
            {"mine": Dataset.from_dict({"claim": ["a", "b"], "evidence": ["", ""], "label": ["true", "maybe"]})}
        )


def test_a_sample_is_capped_per_source(starter):
    corpus = build_cv_corpus({"big": starter["train"], "small": starter["validation"]})
    assert Counter(sample_per_source(corpus, 100)["source"]) == {"big": 100, "small": 80}
