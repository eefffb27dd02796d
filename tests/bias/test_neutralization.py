import json
import math
import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from datasets import Dataset, concatenate_datasets
from scipy.optimize import approx_fprime
from support.processes import python

import nkt_hf
from nkt_hf import lmi_table, neutralize
from nkt_hf.bias import ngrams
from nkt_hf.bias.methods import build_objective
from nkt_hf.data import schema
from nkt_hf.errors import DataError, OptionError


def planted(seed=0, shares=(0.5, 0.5), size=600):
    """Rows in which "is never" leans to refutes, and "only zebras" occurs with refutes alone."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(len(shares), size, p=shares)
    claims = []
    for number, label in enumerate(labels):
        phrase = "is never" if rng.random() < (0.5 if label == 1 else 0.1) else f"w{number}"
        phrase = "only zebras" if label == 1 and rng.random() < 0.1 else phrase
        claims.append(f"a b c d e f g h i j n{number} {phrase}")
    return Dataset.from_dict({"claim": claims, "label": labels}).cast_column("label", schema.FEATURES["label"])


def having(rows, phrase):
    return np.array([phrase in claim for claim in rows[:]["claim"]])


def objective_of(rows, method="nkt", target="uniform"):
    return build_objective(schema.texts(rows, "claim"), np.array(rows[:]["label"]), method, target, 50, 1.0)


def test_lmi_agrees_with_a_plain_count(starter, monkeypatch):
    monkeypatch.setattr(ngrams, "_TEXTS_AT_ONCE", 7)
    extra = Dataset.from_dict({"evidence": ["Ünï_1 Мир—café's!", "", None] * 5, "label": [0, 1, 1] * 5})
    rows = concatenate_datasets(
        [starter["train"].select_columns(["evidence", "label"]), extra.cast_column("label", schema.FEATURES["label"])]
    )
    tokens = [re.findall(r"\w+", (text or "").lower()) for text in rows["evidence"]]
    common = sorted(Counter(t for row in tokens for t in row).items(), key=lambda item: (-item[1], item[0]))[:10]
    kept = [[t for t in row if t not in dict(common)] for row in tokens]
    joint = Counter(
        (" ".join(pair), label) for row, label in zip(kept, rows["label"], strict=True) for pair in pairwise(row)
    )
    table = lmi_table(rows, top_k=100, column="evidence")
    assert {"ünï_1 мир", "café s"} < set(table.ngram)
    for row in table.itertuples():
        label = rows.features["label"].str2int(row.label)
        count = sum(joint[row.ngram, other] for other in range(3))
        prior = sum(n for (_, other), n in joint.items() if other == label) / joint.total()
        assert (row.count, row.p_label) == (count, joint[row.ngram, label] / count)
        assert row.lmi == pytest.approx(joint[row.ngram, label] / joint.total() * math.log(row.p_label / prior))


def test_table_1_of_the_paper(real_data):
    table = lmi_table(nkt_hf.load("scifact_sent", data_dir=real_data, edition="nkt"))
    assert list(zip(table.ngram, (table.lmi * 1e6).round(), strict=True)) == [
        *[("higher longitudinal", 573), ("has higher", 573), ("can be", 453)],
        *[("requires hypothalamic", 420), ("balance requires", 420)],
        *[
            ("has no", 1373),
            ("no known", 1030),
            ("solely by", 944),
            ("obesity determined", 944),
            ("determined solely", 944),
        ],
    ]


def test_eq_6_falls_as_far_as_a_reference_solver_takes_it(real_data):
    rows = neutralize(nkt_hf.load("scifact_sent/nkt", "train", real_data), target="uniform")
    objective, group = objective_of(rows)
    alpha = np.bincount(group, rows[:]["alpha"]) / objective.size
    assert objective.value(alpha * 0) == pytest.approx(97.18, abs=0.005)
    assert objective.value(alpha) <= 93.39


@pytest.mark.parametrize("method", ["nkt", "schuster"])
def test_the_objective_is_the_papers_formula_row_by_row(method):
    rows = planted()
    objective, group = objective_of(rows, method)
    alpha = np.random.default_rng(0).uniform(-0.9, 1, len(objective.size))
    weight, labels, expected = 1 + alpha[group], np.array(rows[:]["label"]), 0
    for has in (having(rows, "is never"), having(rows, "only zebras")):
        b = np.array([weight[has & (labels == label)].sum() for label in (0, 1)]) / weight[has].sum()
        g = b * weight[has].sum() / weight.sum()
        expected += max(b + (b - 1 / 2) * g if method == "nkt" else b)
    assert objective.value(alpha) == pytest.approx(expected + np.linalg.norm(alpha[group]) / math.sqrt(len(rows)))


@pytest.mark.parametrize("method", ["nkt", "schuster"])
def test_the_gradient_is_the_objectives(method):
    objective, _ = objective_of(planted(shares=(0.5, 0.3, 0.2)), method, "prior")
    alpha = np.random.default_rng(0).uniform(-0.5, 0.5, len(objective.size))
    numeric = approx_fprime(alpha, lambda point: objective.smoothed(point, 0.1)[0], 1e-7)
    np.testing.assert_allclose(objective.smoothed(alpha, 0.1)[1], numeric, atol=1e-6)


def test_a_single_label_ngram_loses_weight_under_nkt_and_not_under_schuster():
    rows = planted()
    alone = having(rows, "only zebras")
    assert schema.alphas(neutralize(rows, "nkt", strength=0.1))[alone].max() < -0.5
    assert schema.alphas(neutralize(rows, "nkt"))[alone].max() < -0.01
    schuster = schema.alphas(neutralize(rows, "schuster", strength=0.1))
    assert schuster.min() == schuster[alone].max() == 0
    assert schuster.max() == 1


@pytest.mark.parametrize(("target", "share"), [("prior", 0.25), ("uniform", 0.5)])
def test_a_phrase_is_brought_to_the_targets_share(target, share):
    rows = neutralize(planted(shares=(0.75, 0.25), size=4000), target=target, strength=0.1)
    table = lmi_table(rows, weighted=True).set_index("ngram")
    assert table.p_label["is never"] > 0.53
    assert table.p_label_weighted["is never"] == pytest.approx(share, abs=0.015)


def test_starters_give_away_phrase_is_removed_and_only_train_changes(starter):
    weighted = neutralize(starter)
    assert weighted["validation"] is starter["validation"]
    assert "alpha" not in starter["train"].column_names
    phrase = lmi_table(weighted, weighted=True).set_index("ngram").loc["at all"]
    assert phrase.p_label > 0.8
    assert phrase.p_label_weighted < 0.55


@pytest.mark.parametrize("seed", range(5))
def test_alpha_is_in_range_and_follows_its_row_whatever_the_order(seed):
    rows = planted(seed, shares=(0.6, 0.1, 0.3), size=300)
    first = neutralize(rows, strength=seed / 10)
    assert -0.99 <= min(first["alpha"]) < 0 < max(first["alpha"]) <= 1
    assert neutralize(first, strength=seed / 10)[:] == first[:]
    shuffled = neutralize(rows.shuffle(seed), strength=seed / 10)
    np.testing.assert_allclose(shuffled.sort("claim")[:]["alpha"], first.sort("claim")[:]["alpha"], atol=0.02)


def test_each_source_is_solved_apart():
    parts = [
        planted(1).add_column("source", ["two"] * 600),
        planted(2, (0.3, 0.3, 0.4)).add_column("source", ["three"] * 600),
    ]
    order = np.arange(1200).reshape(2, -1).T.ravel()
    together = neutralize(concatenate_datasets(parts).select(order))[:]["alpha"]
    assert [together[0::2], together[1::2]] == [neutralize(part)[:]["alpha"] for part in parts]


@pytest.mark.parametrize(
    ("claims", "labels"), [(["", None], [0, 1]), (["one"], [0]), (planted()[:]["claim"], [1] * 600)]
)
def test_rows_with_nothing_to_cancel_keep_alpha_0(claims, labels):
    rows = Dataset(pa.table({"claim": claims, "label": labels}))
    assert set(neutralize(rows)["alpha"]) == {0}
    assert lmi_table(rows, weighted=True).empty


@pytest.mark.parametrize(
    "options", [{"method": "x"}, {"target": "x"}, {"top_k": 0}, {"strength": -1}, {"strength": math.nan}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        neutralize(planted(), **options)


def test_bad_rows_are_explained(starter):
    with pytest.raises(DataError, match=r"no 'text' column. Found: claim, label"):
        neutralize(planted(), column="text")
    with pytest.raises(DataError, match="Row 0: it has no label"):
        neutralize(planted().map(lambda row: {"label": -1}))
    with pytest.raises(DataError, match="no rows"):
        neutralize(planted().select([]))


def test_neither_the_import_the_help_nor_neutralizing_loads_torch(tmp_path):
    script = """
import contextlib, sys
import nkt_hf
from nkt_hf.cli import main
with contextlib.suppress(SystemExit):
    main(["--help"])
assert not {"torch", "datasets"} & set(sys.modules)
assert main(["neutralize", "starter", "--out", "weighted.csv"]) == 0
assert "torch" not in sys.modules
"""
    assert "at all" in python("-c", script, cwd=tmp_path).stdout


@pytest.mark.parametrize("method", ["nkt", "probe"])
def test_rows_that_a_split_column_holds_out_do_not_shape_the_weights(method):
    train, test = planted(), planted(seed=1, size=200)
    table = concatenate_datasets([test, train]).add_column("Split", ["Test"] * len(test) + ["train"] * len(train))
    alone = neutralize(train, method)["alpha"][:]
    assert any(alone)
    assert neutralize(table, method)["alpha"][:] == [0.0] * len(test) + alone
    assert neutralize(train.add_column("split", ["test"] * len(train)), method)["alpha"][:] == alone


def test_the_command_reports_on_the_training_rows_alone(nkt, tmp_path):
    train, test = (rows.to_pandas().assign(evidence="It is so.") for rows in (planted(), planted(seed=1, size=200)))
    table = pd.concat([test.assign(split="test"), train.assign(split="train")])
    reports = []
    for name, rows in (("alone.csv", train), ("both.csv", table)):
        rows.replace({"label": {0: "supports", 1: "refutes"}}).to_csv(tmp_path / name, index=False)
        report = json.loads(nkt("neutralize", tmp_path / name, "--json")[1])
        reports.append((report["rows"], report["effective_size"], [one["p_label"] for one in report["phrases"]]))
    assert reports[0] == reports[1]
