import evaluate
import numpy as np
import pytest

import nkt_hf
from nkt_hf.errors import DataError, OptionError
from nkt_hf.stats.classification import classification_scores


def test_the_metric_module_gives_scores_worked_out_by_hand():
    metric = evaluate.load(nkt_hf.metric_path("claim_verification"))
    assert metric.compute(references=[0, 0, 0, 1, 2], predictions=[0, 0, 1, 1, 1]) == pytest.approx(
        {
            **{"accuracy": 0.6, "macro_f1": 1.3 / 3, "f1_supports": 0.8, "f1_refutes": 0.5, "f1_not_enough_info": 0},
            **{"majority_accuracy": 0.6, "majority_macro_f1": 0.25},
        }
    )


def test_two_way_rows_average_over_two_labels():
    scores = classification_scores([0, 1], [0, 1])
    assert scores["macro_f1"] == 1
    assert "f1_not_enough_info" not in scores


@pytest.mark.parametrize(("references", "predictions"), [([], []), ([0], [0, 1]), ([-1], [0])])
def test_bad_labels_are_refused(references, predictions):
    with pytest.raises(DataError):
        classification_scores(references, predictions)


def test_an_unknown_metric_lists_the_known():
    with pytest.raises(OptionError, match="claim_verification"):
        nkt_hf.metric_path("bleu")


def test_the_module_takes_names_and_whole_floats_and_refuses_probabilities():
    metric = evaluate.load(nkt_hf.metric_path("claim_verification"))
    metric.add(prediction="supports", reference=0)
    assert metric.compute(predictions=np.array([1.0, 2.0, 0.0]), references=["refutes", 1, 0])["accuracy"] == 0.75
    for predictions in ([0.9, 0.2], [[0.9, 0.1], [0.2, 0.8]], [True, False]):
        with pytest.raises(DataError, match="argmax"):
            metric.compute(predictions=predictions, references=[1, 0])
