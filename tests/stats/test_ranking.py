import evaluate
import numpy as np
import pytest
import pytrec_eval

import nkt_hf
from nkt_hf.errors import NktError


@pytest.fixture
def metric():
    return evaluate.load(nkt_hf.metric_path("prf_at_k"))


@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_pytrec_eval(metric, seed):
    rng = np.random.default_rng(seed)
    rankings, gold = ([rng.permutation(20)[: rng.integers(1, most)] for _ in range(40)] for most in (15, 5))
    judged = {str(query): dict.fromkeys(map(str, items), 1) for query, items in enumerate(gold)}
    run = {
        str(query): {str(item): -float(rank) for rank, item in enumerate(items)} for query, items in enumerate(rankings)
    }
    expected = pytrec_eval.RelevanceEvaluator(judged, {"P.1,3,50", "recall.1,3,50"}).evaluate(run).values()
    found = metric.compute(predictions=rankings, references=gold, k=[1, 3, 50])
    for k in (1, 3, 50):
        precision, recall = (np.array([query[f"{name}_{k}"] for query in expected]) for name in ("P", "recall"))
        f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
        assert [found[f"{name}@{k}"] for name in ("precision", "recall", "f1")] == pytest.approx(
            [precision.mean(), recall.mean(), f1.mean()]
        )


@pytest.mark.parametrize(
    ("predictions", "references", "expected"),
    [
        ([["a", "a", "b"]], [["a", "a", "b"]], [0.5, 0.5, 0.5]),
        ([[], ["a"]], [["a"], ["a"]], [0.25, 0.5, 1 / 3]),
        ([["a", "b"], ["a", "b"]], [[], ["a", "b"]], [1, 1, 1]),
        ([[1, "x"]], [["1"]], [0.5, 1, 2 / 3]),
    ],
    ids=["repeated ids", "short lists", "no gold item", "mixed ids"],
)
def test_edge_cases_at_2(metric, predictions, references, expected):
    assert list(metric.compute(predictions=predictions, references=references, k=2).values()) == pytest.approx(expected)


def test_queries_can_be_added_one_by_one(metric):
    metric.add(prediction=[1, 2], reference=[1])
    metric.add(predictions=[2, 1], references=[1])
    assert metric.compute()["precision@1"] == 0.5


@pytest.mark.parametrize(
    ("references", "k", "message"),
    [([["a"]], 0, "k must"), ([["a"]], 1.5, "k must"), ([[]], 1, "No query"), (["ab"], 1, "list of ids")],
)
def test_bad_input_is_explained(metric, references, k, message):
    with pytest.raises(NktError, match=message):
        metric.compute(predictions=[["a"]], references=references, k=k)
