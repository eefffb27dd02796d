import json

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import balanced_accuracy_score, f1_score

from nkt_hf import Verifier
from nkt_hf.stats import intervals
from nkt_hf.stats.calibration import calibration_error, coverage_curve, fit_temperature


def test_a_known_temperature_is_recovered_from_mixed_label_systems():
    rng = np.random.default_rng(0)
    logits, sizes = rng.normal(0, 2, (4000, 3)), rng.integers(2, 4, 4000)
    gold = np.array([rng.choice(size, p=softmax(row[:size])) for row, size in zip(logits, sizes, strict=True)])
    assert fit_temperature(3 * logits, sizes, gold) == pytest.approx(3, rel=0.06)


def test_calibration_error_and_coverage_by_hand():
    confidence, correct = np.array([0.95, 0.95, 0.65, 0.55]), np.array([True, False, True, False])
    assert calibration_error(confidence, correct) == pytest.approx((0.9 + 0.35 + 0.55) / 4)
    assert [tuple(point.values()) for point in coverage_curve(confidence, correct)] == [
        (0.95, 0.5, 0.5),
        (0.65, 0.75, 2 / 3),
        (0.55, 1, 0.5),
    ]


def test_intervals_surround_scikit_learns_scores_and_widen_for_grouped_rows():
    rng = np.random.default_rng(0)
    gold, predicted, weights, alone = *rng.integers(3, size=(2, 400)), rng.random(400), np.arange(400)
    assert intervals.estimate(intervals.macro_f1, gold, predicted, alone).value == pytest.approx(
        f1_score(gold, predicted, average="macro")
    )
    balanced = intervals.estimate(intervals.balanced_accuracy, gold, predicted, alone, weights)
    assert balanced.value == pytest.approx(balanced_accuracy_score(gold, predicted, sample_weight=weights))
    plain = intervals.estimate(intervals.accuracy, gold, predicted, alone)
    assert plain.high - plain.low == pytest.approx(3.92 * np.sqrt(plain.value * (1 - plain.value) / 400), rel=0.1)
    repeated = intervals.estimate(intervals.accuracy, *(np.repeat(one, 9) for one in (gold, predicted, alone)))
    assert repeated == plain
    assert intervals.paired_difference(intervals.accuracy, gold, [predicted], [predicted], alone) == intervals.Estimate(
        0, 0, 0
    )


def test_the_temperature_is_saved_and_changes_no_verdict(nkt, berts, starter, tmp_path):
    flags = ("starter:train", "--eval-data", "starter", "--model", berts.nli, "--out", tmp_path / "out", "--json")
    report = json.loads(nkt("calibrate", *flags)[1])
    before, after = (report[side]["starter"] for side in ("before", "after"))
    assert after["calibration_error"] < before["calibration_error"]
    assert after["accuracy"] == before["accuracy"]
    loaded = Verifier.from_pretrained(tmp_path / "out")
    assert loaded.record.temperature == report["temperature"] != 1
    assert loaded.evaluate(starter["validation"])["calibration_error"] == pytest.approx(after["calibration_error"])


def test_a_threshold_marks_verdicts_unsure_and_leaves_their_labels(berts, starter):
    asked = starter["validation"]["claim"], starter["validation"]["evidence"]
    plain = Verifier.from_pretrained(berts.nli).predict(*asked)
    chances = [max(verdict.probabilities.values()) for verdict in plain]
    marked = Verifier.from_pretrained(berts.nli, threshold=np.median(chances)).predict(*asked)
    assert [verdict.unsure for verdict in marked] == [chance < np.median(chances) for chance in chances]
    assert [verdict.label for verdict in marked] == [verdict.label for verdict in plain]
