import json

import pytest
from datasets import Dataset

from nkt_hf.errors import CheckpointError, OptionError
from nkt_hf.transfer.domain_map import domain_map


def test_two_halves_of_one_dataset_lie_nearer_than_another_domain(starter, berts):
    numbers = Dataset.from_dict({"claim": [f"{n} {n * 7}" for n in range(40)], "evidence": ["1 2 3"] * 40})
    found = domain_map({"one": starter["train"], "numbers": numbers, "two": starter["validation"]}, berts.encoder, 60)
    assert found.points.dataset.value_counts().to_dict() == {"one": 60, "two": 60, "numbers": 40}
    assert (found.nearest()["one"], found.nearest()["two"]) == ("two", "one")
    assert found.distances.equals(found.distances.T)


def test_the_command_prints_distances_and_draws_the_map(nkt, berts, tmp_path):
    for name, first in (("low", 0), ("high", 50)):
        rows = "".join(f"{n} {n * 7},1 2 3\n" for n in range(first, first + 30))
        (tmp_path / f"{name}.csv").write_text(f"claim,evidence\n{rows}")
    flags = ("map", "starter", tmp_path / "low.csv", tmp_path / "high.csv", "starter:train", "--model", berts.encoder)
    nearest = json.loads(nkt(*flags, "--max-rows", 60, "--json", "--out", tmp_path / "map.svg")[1])["nearest"]
    assert nearest == {
        "starter": "starter:train",
        "low.csv": "high.csv",
        "high.csv": "low.csv",
        "starter:train": "starter",
    }
    assert "2. low.csv" in (tmp_path / "map.svg").read_text()
    assert "| 2. low.csv" in nkt(*flags, "--max-rows", 5)[1]


def test_a_map_needs_two_datasets_and_an_encoder(starter, saved):
    with pytest.raises(OptionError, match="two datasets"):
        domain_map({"one": starter["train"]})
    for family in ("t5", "llama"):
        with pytest.raises(CheckpointError, match="needs an encoder"):
            domain_map(starter, str(saved(family)))
