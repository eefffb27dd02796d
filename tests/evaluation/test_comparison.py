import json

import numpy as np
import pandas as pd

import nkt_hf
from nkt_hf.evaluation.comparison import compare
from nkt_hf.stats.assessment import Assessment


def test_a_gain_is_found_in_the_slice_that_has_it():
    table = {
        "claim": ["Ice is hot", "Cats do not fly"] * 20,
        "evidence": "Ice is not hot",
        "label": ["false", "true"] * 20,
    }
    rows = nkt_hf.read_pairs(pd.DataFrame(table))
    gold = np.array([1, 0] * 20)
    first, second = (
        Assessment(gold, np.full(40, 2), np.arange(40), np.eye(3)[answers], np.zeros(40), 1.0)
        for answers in (np.zeros(40, int), gold)
    )
    found = compare(rows, first, second)
    gain = found["differences"]["accuracy"]
    assert 0 < gain["low"] < gain["value"] == 0.5
    slices = {one["slice"]: one for one in found["slices"]}
    high = slices["overlap 75% or more"]
    assert (high["rows"], high["accuracy"], high["wrongly_supported"]) == (20, [0, 1], [1, 0])
    assert slices["negation in the claim"]["difference"]["value"] == 0
    assert [(row["id"], row["verdicts"]) for row in found["disagreements"]][1] == ("2", ["supports", "refutes"])


def test_the_command_gives_each_models_own_scores(nkt, berts, tiny_folder, tmp_path):
    models = (berts.nli, tiny_folder)
    status, output, _ = nkt(
        "evaluate", "starter", "--model", models[0], "--model", models[1], "--out", tmp_path / "o.json"
    )
    alone = [json.loads(nkt("evaluate", "starter", "--model", name, "--json")[1])["starter"] for name in models]
    assert (status, "They disagree on" in output) == (0, True)
    assert json.loads((tmp_path / "o.json").read_text())["starter"]["scores"] == alone
