import evaluate
import numpy as np
import pytest
import pytrec_eval
import torch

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
    found = metric.compute(predictions=predictions, references=references, k=2)
    assert [found[f"{name}@2"] for name in ("precision", "recall", "f1")] == pytest.approx(expected)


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


@pytest.mark.parametrize("seed", range(3))
def test_a_trec_run_with_ties_and_grades_agrees_with_pytrec_eval(metric, seed):
    rng = np.random.default_rng(seed)
    run = {
        f"q{query}": {f"d{item}": float(rng.integers(6)) for item in rng.permutation(20)[:12]} for query in range(30)
    }
    qrels = {
        query: {f"d{item}": grade for grade, item in enumerate(rng.permutation(20)[:4])} for query in reversed(run)
    }
    names = {"P_1": "precision@1", "recip_rank": "mrr", "ndcg_cut_1": "ndcg@1", "ndcg_cut_5": "ndcg@5"}
    expected = pytrec_eval.RelevanceEvaluator(qrels, {"P.1", "recip_rank", "ndcg_cut.1,5"}).evaluate(run).values()
    found = metric.compute(predictions=run, references=qrels, k=[1, 5])
    for theirs, ours in names.items():
        assert found[ours] == pytest.approx(np.mean([query[theirs] for query in expected]))
    assert found["mrr@1"] == found["precision@1"] < found["mrr@5"] < found["mrr"]


@pytest.mark.parametrize(
    ("predictions", "references"),
    [
        ([[0.1, 0.9, 0.3], [0.8, 0.2, 0.1]], [[0, 1, 0], [0, 1, 0]]),
        (torch.tensor([[0.1, 0.9], [0.5, 0.5]]), torch.tensor([[False, True], [True, False]])),
        (torch.tensor([[4, 2], [2, 4]]), [list(torch.tensor([4])), {4}]),
        ([[nkt_hf.Hit(at, "text", 1.0) for at in order] for order in ((4, 2), (2, 4))], [[4], [4]]),
        ([{"a": 0.1, "b": 0.9}, {"a": 2, "b": 1}], [["b"], {"a": 0, "b": 1}]),
        ([[["A", 1], ["A", 11]], [("A1", 1), ("A", 11)]], [[("A", 1)], [["A", "11"]]]),
        ([{("A", 0): 0.9, ("A", 1): 0.1}, np.array([[40, 1], [40, 2]])], [{("A", 0)}, {(40, 2): 1}]),
    ],
    ids=["scores", "tensors with a tie", "tensors of ids", "hits", "dicts", "pairs", "pairs in dicts and arrays"],
)
def test_each_form_that_can_mean_one_thing_is_read(metric, predictions, references):
    found = metric.compute(predictions=predictions, references=references)
    assert (found["precision@1"], found["mrr"]) == (0.5, 0.75)


def test_a_query_that_the_run_lacks_scores_nothing(metric):
    assert metric.compute(predictions={1: ["a"]}, references={"1": ["a"], "2": ["b"]})["precision@1"] == 0.5


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        ([[0.1, 0.9]], [[1]], "needs its label"),
        ([[3, 9, 1]], [[0, 1, 0]], "looks like a label"),
        ([[0.1, float("nan")]], [[0, 1]], "must be a number"),
        ([[nkt_hf.Hit(0, "text", 1.0)]], [["text"]], "goes by its index"),
        ([[("a", 0.9)]], [["a"]], "string or an integer"),
        ([[("a", 9)]], [["a"]], "never match"),
        ([[["a", 9]]], [["a", 9]], "never match"),
        ([[["a", 9]]], [[[None, None, "a", 9]]], "string or an integer"),
        ([{"a", "b"}], [["a"]], "needs an order"),
        ({"q1": ["a"]}, [["a"]], "both"),
        ({"q1": ["a"]}, {"1": ["a"]}, "No query id"),
    ],
)
def test_any_other_form_is_refused(metric, predictions, references, message):
    with pytest.raises(NktError, match=message):
        metric.compute(predictions=predictions, references=references)
