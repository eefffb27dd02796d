"""The label not_supported is refutes or not_enough_info, and is never read as either."""

import numpy as np
import pandas as pd
import pytest
from support import families

import nkt_hf
from nkt_hf.data.corpora import two_way
from nkt_hf.data.splits import few_shot
from nkt_hf.errors import DataError
from nkt_hf.stats.assessment import Assessment


@pytest.fixture(scope="module")
def rows(starter):
    table = starter["validation"].to_pandas()[["claim", "evidence", "label"]]
    return nkt_hf.read_pairs(table.assign(label=np.where(table.label == 0, "Supported", "Not supported")))


def test_the_released_columns_keep_their_meaning(rows):
    assert rows.features["label"].names == ["supports", "refutes", "not_enough_info", "not_supported"]
    assert (set(rows["label"]), set(rows["num_labels"])) == ({0, 3}, {3})
    with pytest.raises(DataError, match="cannot be not_supported"):
        nkt_hf.read_pairs(pd.DataFrame({"claim": ["A"], "evidence": ["B"], "label": ["unsupported"]}), num_labels=2)


@pytest.mark.parametrize("family", ["t5", "deberta", "llama"])
def test_the_loss_is_that_of_the_two_labels_together(rows, family, tmp_path):
    model, tokenizer = families.make(family)
    some = rows.select(range(8))
    trainer = nkt_hf.WeightedTrainer(model, nkt_hf.WeightedTrainingArguments(tmp_path), processing_class=tokenizer)
    losses = {}
    for label in range(4):
        relabelled = some.remove_columns("label").add_column("label", [label] * 8).cast(some.features)
        losses[label] = np.array([trainer.evaluate(relabelled.select([at]))["eval_loss"] for at in range(2)])
    assert np.exp(-losses[3]) == pytest.approx(np.exp(-losses[1]) + np.exp(-losses[2]), rel=1e-4)


def test_either_answer_is_right_in_scoring():
    gold, logits = np.array([0, 0, 3, 3, 3]), 3 * np.eye(3)[[0, 2, 1, 2, 0]]
    found = Assessment(gold, np.full(5, 3), np.arange(5), logits, np.zeros(5), 1.0)
    scores = found.scores()
    assert (scores["accuracy"], scores["balanced_accuracy"]) == (0.6, pytest.approx(7 / 12))
    assert {name for name in scores if name.startswith("f1_")} == {"f1_supports", "f1_not_supported"}
    assert found.confidence[2] == pytest.approx((np.exp(3) + 1) / (np.exp(3) + 2))
    swapped = Assessment(gold, np.full(5, 3), np.arange(5), logits[:, [0, 2, 1]], np.zeros(5), 1.0)
    assert swapped.best_temperature() == pytest.approx(found.best_temperature())


def test_corpora_keep_the_label_and_never_take_it_for_refutes(rows, starter):
    corpus = nkt_hf.build_cv_corpus({"own": rows, "starter": starter["train"]}, two_way_share=1)
    assert {size for label, size in zip(corpus["label"], corpus["num_labels"], strict=True) if label == 3} == {3}
    assert 3 not in set(two_way(corpus)["label"])
    assert sum(nkt_hf.build_el_corpus({"own": rows}, negatives=1)["label"]) == list(rows["label"]).count(0)
    assert sorted(few_shot(rows, 2)[0]["label"]) == [0, 0, 3, 3]
    with pytest.raises(DataError, match="no two-way form"):
        two_way(rows)


def test_every_command_takes_such_rows(nkt, rows, berts, tmp_path):
    table = rows.to_pandas()[["claim", "evidence", "label"]]
    table.assign(label=rows.features["label"].int2str(table.label)).to_csv(path := tmp_path / "own.csv", index=False)
    model = ("--model", berts.nli)
    assert nkt("audit", path, "--out", tmp_path / "audit.html")[0] == 0
    assert nkt("neutralize", path, "--out", tmp_path / "weighted.csv")[0] == 0
    assert set(pd.read_csv(tmp_path / "weighted.csv").label) == {"supports", "not_supported"}
    assert nkt("train", path, *model, "--num_train_epochs", 1, "--out", tmp_path / "model")[0] == 0
    assert "F1 not_supported" in nkt("evaluate", path, "--model", tmp_path / "model")[1]
    assert (
        nkt("transfer", "--sources", "starter", "--targets", path, *model, "--sizes", 8, "--out", tmp_path / "g")[0]
        == 0
    )
