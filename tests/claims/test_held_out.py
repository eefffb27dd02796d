"""Measure the skipping of sentences on model-written rows that were never trained or tuned on. Run with `-s`."""

import csv
from importlib.resources import files
from pathlib import Path

import pytest

from nkt_hf.claims.statements import statements

with Path(__file__).with_name("held_out.tsv").open(encoding="utf-8") as file:
    ROWS = list(csv.DictReader(file, delimiter="\t", restval=""))


def is_right(row):
    """A row with a fact must have it in a claim, and any other row must have no claim."""
    claims = "".join(one.claim for one in statements(row["text"]))
    return row["fact"].lower() in claims.lower() if row["fact"] else not claims


@pytest.mark.parametrize(
    ("kind", "floor"),
    [("pleasantry", 0.8), ("refusal", 0.85), ("label", 0.9), ("wrapped", 0.9), ("headed", 0.85), ("plain", 0.95)],
)
def test_remarks_are_skipped_and_facts_are_checked(kind, floor):
    results = [is_right(row) for row in ROWS if row["kind"] == kind]
    print(f"{kind}: {sum(results)} of {len(results)}")
    assert sum(results) >= floor * len(results)


def test_no_row_is_a_training_example():
    lines = files("nkt_hf.claims").joinpath("clauses.tsv").read_text("utf-8").lower().splitlines()
    examples = {line.split("\t")[1].strip("#: ") for line in lines}
    assert [row["text"] for row in ROWS if row["text"].lower().strip("#:.!? ") in examples] == []
