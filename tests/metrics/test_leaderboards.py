"""Each expected value is worked out from the official scorers' definitions."""

import json

import evaluate
import numpy as np
import pytest

import nkt_hf
from nkt_hf.errors import NktError

NEI = "NOT ENOUGH INFO"
A, B, C = ["Mars", 0], ["Phobos", 2], ["Deimos", 1]
OTHERS = [["Venus", line] for line in range(5)]


@pytest.fixture(scope="module")
def fever():
    return evaluate.load(nkt_hf.metric_path("fever_score"))


@pytest.fixture(scope="module")
def scifact():
    return evaluate.load(nkt_hf.metric_path("scifact"))


def fever_gold(label):
    """A and B settle the claim together, and C does so alone."""
    sets = [[[None, None]]] if label == NEI else [[A, B], [C]]
    return {"label": label, "evidence": [[[9, None, *sentence] for sentence in one] for one in sets]}


def fever_line(label, evidence):
    return {"predicted_label": label, "predicted_evidence": evidence}


@pytest.mark.parametrize(
    ("gold", "label", "evidence", "expected"),
    [
        ("SUPPORTS", "supports", [B, A], [1, 1, 1, 1, 1]),
        ("SUPPORTS", "SUPPORTS", [A], [0, 1, 1, 0, 0]),
        ("SUPPORTS", "REFUTES", [C], [0, 0, 1, 1, 1]),
        ("REFUTES", "REFUTES", [*OTHERS[:4], C], [1, 1, 1 / 5, 1, 1 / 3]),
        ("REFUTES", "REFUTES", [*OTHERS, C], [0, 1, 0, 0, 0]),
        ("REFUTES", "REFUTES", [C, C, ["Deimos", 2]], [1, 1, 2 / 3, 1, 4 / 5]),
        ("REFUTES", "REFUTES", [], [0, 1, 1, 0, 0]),
        (NEI, NEI, OTHERS, [1, 1, 1, 0, 0]),
        (NEI, "SUPPORTS", [], [0, 0, 1, 0, 0]),
    ],
    ids=["whole set", "half a set", "wrong label", "fifth", "sixth", "repeated", "none", "nei", "missed nei"],
)
def test_fever_scores_one_claim(fever, gold, label, evidence, expected):
    found = fever.compute(predictions=[fever_line(label, evidence)], references=[fever_gold(gold)])
    names = ["fever_score", "label_accuracy", "evidence_precision", "evidence_recall", "evidence_f1"]
    assert found == pytest.approx(dict(zip(names, expected, strict=True)))


def test_fevers_evidence_scores_are_means_over_the_claims_that_have_evidence(fever):
    fever.add(prediction=fever_line("SUPPORTS", [*OTHERS, ("Deimos", np.int64(1))]), reference=fever_gold("SUPPORTS"))
    fever.add(prediction=fever_line("REFUTES", [A]), reference=fever_gold("REFUTES"))
    fever.add(prediction=fever_line(NEI, OTHERS), reference=fever_gold(NEI))
    assert list(fever.compute(max_evidence=None).values()) == pytest.approx([2 / 3, 1, 7 / 12, 1 / 2, 7 / 13])


def rationale(label, *sentences):
    return {"label": label, "sentences": list(sentences)}


GOLD = {"evidence": {"40": [rationale("SUPPORT", 1, 2), rationale("SUPPORT", 6)], "41": None}}
NAMES = ("abstract_label_only", "abstract_rationalized", "sentence_selection", "sentence_label")


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ({40: rationale("SUPPORT", 6, 2, 1)}, [1, 1, 1, 1]),
        ({"40": rationale("SUPPORT", 1)}, [1, 0, 0, 0]),
        ({"40": rationale("SUPPORT", 1, 6)}, [1, 1, 2 / 5, 2 / 5]),
        ({"40": rationale("SUPPORT", 0, 3, 6)}, [1, 1, 1 / 3, 1 / 3]),
        ({"40": rationale("SUPPORT", 0, 3, 4, 6)}, [1, 0, 2 / 7, 2 / 7]),
        ({"40": rationale("SUPPORT", 6, 6)}, [1, 1, 2 / 5, 2 / 5]),
        ({"40": rationale("CONTRADICT", 1, 2)}, [0, 0, 4 / 5, 0]),
        ({"41": rationale("SUPPORT", 6)}, [0, 0, 0, 0]),
        ({}, [0, 0, 0, 0]),
    ],
    ids=["all", "half", "half and a whole", "third", "fourth", "repeated", "wrong label", "wrong abstract", "none"],
)
def test_scifact_scores_one_claim(scifact, evidence, expected):
    found = scifact.compute(predictions=[{"evidence": evidence}], references=[GOLD])
    assert [found[f"{name}_f1"] for name in NAMES] == pytest.approx(expected)


def test_scifact_counts_over_all_claims_together(scifact):
    predictions = [{"40": rationale("SUPPORT", 6), "7": rationale("SUPPORT", 0)}, {"8": rationale("SUPPORT", 0, 1)}, {}]
    references = [GOLD, {"evidence": {}}, GOLD]
    found = scifact.compute(predictions=[{"evidence": one} for one in predictions], references=references)
    assert (found["abstract_rationalized_precision"], found["abstract_rationalized_recall"]) == (1 / 3, 1 / 2)
    assert (found["sentence_label_precision"], found["sentence_label_recall"]) == (1 / 4, 1 / 6)


@pytest.mark.parametrize(
    ("name", "predictions", "references", "message"),
    [
        ("fever", [fever_line("not_enough_info", [])], [fever_gold(NEI)], "Prediction 1 .* at predicted_label"),
        ("fever", [fever_line(NEI, [["Mars", "0"]])], [fever_gold(NEI)], "at predicted_evidence.0.1"),
        ("fever", [fever_line(NEI, [])], [{"id": 1, "claim": "Mars is red."}], "Reference 1 .* at label"),
        ("fever", [fever_line(NEI, [])] * 2, [fever_gold(NEI)], "got 2 for 1"),
        ("scifact", [{"evidence": {"40": rationale("REFUTES", 1)}}], [GOLD], "at evidence.40.label"),
        ("scifact", [{"id": 1, "evidence": {}}], [GOLD | {"id": 2}], "same order"),
        ("scifact", [0], [GOLD], "at the record"),
        ("scifact", [], [], "got 0 for 0"),
    ],
)
def test_other_input_is_refused(request, name, predictions, references, message):
    with pytest.raises(NktError, match=message):
        request.getfixturevalue(name).compute(predictions=predictions, references=references)


def test_the_real_gold_evidence_scores_one(real_data, fever, scifact):
    claims = [json.loads(line) for line in (real_data / "scifact/claims_dev.jsonl").read_text().splitlines()]
    predictions = [
        {
            abstract: rationale(own[0]["label"], *(number for one in own for number in one["sentences"]))
            for abstract, own in claim["evidence"].items()
        }
        for claim in claims
    ]
    found = scifact.compute(predictions=[{"evidence": one} for one in predictions], references=claims)
    assert found["abstract_label_only_f1"] == found["sentence_label_f1"] == 1

    claims = [json.loads(line) for line in (real_data / "fever/paper_dev.jsonl").read_text().splitlines()]
    predictions = [fever_line(one["label"], [item[2:] for item in one["evidence"][0] if item[2]]) for one in claims]
    assert set(fever.compute(predictions=predictions, references=claims, max_evidence=None).values()) == {1}
