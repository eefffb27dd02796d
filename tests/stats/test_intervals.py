import numpy as np
import pytest

from nkt_hf.stats import intervals

ROWS = 200


def gain(rng, seeds, seed_spread, advantage=0.0):
    """Simulate two methods. Rows differ in how hard they are for each, and seeds in how good a model they give."""
    hardness = rng.normal(0, 1, ROWS)

    def runs(skill):
        own = hardness + rng.normal(0, 0.3, ROWS)
        chances = 1 / (1 + np.exp(own - skill - rng.normal(0, seed_spread, (seeds, 1))))
        return list((rng.random((seeds, ROWS)) < chances).astype(int))

    gold = np.ones(ROWS, dtype=int)
    return intervals.paired_difference(intervals.accuracy, gold, runs(0.7 + advantage), runs(0.7), np.arange(ROWS))


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr(intervals, "_DRAWS", 200)


@pytest.mark.parametrize("seed_spread", [0.0, 0.3, 1.0])
@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_a_paired_interval_holds_its_level_where_the_methods_are_equal(seeds, seed_spread):
    rng = np.random.default_rng(0)
    found = [gain(rng, seeds, seed_spread) for _ in range(400)]
    assert np.mean([not one.low <= 0 <= one.high for one in found]) <= 0.065


def test_a_real_gain_is_still_found():
    rng = np.random.default_rng(0)
    assert np.mean([gain(rng, 5, 0.1, advantage=1.0).low > 0 for _ in range(50)]) > 0.9
