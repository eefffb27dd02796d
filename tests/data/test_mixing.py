import json
from collections import Counter

import pandas as pd
import pytest

import nkt_hf
from nkt_hf import job as steps
from nkt_hf.errors import NktError


def table(name, size):
    numbers = range(size)
    claims, labels = [f"{name} ship {number} sails." for number in numbers], ["true", "false"] * (size // 2)
    return pd.DataFrame(
        {"claim": claims, "evidence": "It floats.", "label": labels, "group": [n // 2 for n in numbers]}
    )


@pytest.fixture(scope="module")
def corpus():
    return nkt_hf.build_cv_corpus(
        {name: nkt_hf.read_pairs(table(name, size)) for name, size in [("a", 200), ("b", 10)]}
    )


def test_each_source_has_its_share_in_whole_groups_and_a_small_one_is_repeated(corpus):
    mixed = nkt_hf.mix(corpus, {"a": 2, "b": 1}, size=60).to_pandas()
    large, small = mixed[mixed.source == "a"], mixed[mixed.source == "b"]
    assert len(large) == 40 and large.id.is_unique and set(large.group.value_counts()) == {2}
    assert len(small) == 20 and set(small.id.value_counts()) == {2}


def test_the_seed_picks_the_rows(corpus):
    first, same, other = (nkt_hf.mix(corpus, {"a": 1, "b": 0}, 20, seed)[:]["id"] for seed in (0, 0, 1))
    assert first == same != other


@pytest.mark.parametrize(
    ("shares", "message"),
    [
        ({"a": 1}, "b has no share"),
        ({"a": 1, "b": 1, "c": 1}, "c has a share and no rows"),
        ({"a": -1, "b": 2}, "0 or more"),
        ({"a": float("nan"), "b": 2}, "0 or more"),
        ({"a": 0, "b": 0}, "one above 0"),
    ],
)
def test_wrong_shares_are_refused(corpus, shares, message):
    with pytest.raises(NktError, match=message):
        nkt_hf.mix(corpus, shares)


def test_a_job_mixes_after_it_has_held_rows_out(tmp_path):
    table("small", 40).to_csv(tmp_path / "small.csv", index=False)
    flags = [tmp_path / "small.csv", "starter", "--shares", 3, 1, "--mixed_rows", 200, "--test_share", 0.25]
    rows = steps.load_rows(nkt_hf.parse_job([*map(str, flags), "--out", str(tmp_path / "run")]))
    assert Counter(rows.train["source"]) == {"small": 150, "starter": 50}
    assert not set(rows.train["claim"]) & set(rows.evaluated["held out"]["claim"])


def test_a_job_calibrates_on_named_rows_and_its_card_gives_each_sources_terms(nkt, berts, tmp_path):
    table("own", 40).to_csv(tmp_path / "own.csv", index=False)
    flags = ("--validation_data", "starter", "--label_offsets", "--max_steps", 2, "--out", tmp_path / "run")
    assert nkt("train", tmp_path / "own.csv", "starter", "--model", berts.nli, *flags)[0] == 0
    assert set(json.loads((tmp_path / "run/nkt_config.json").read_text())["offsets"]) == {"two-way", "three-way"}
    card = " ".join((tmp_path / "run/README.md").read_text().split())
    assert f"| starter | 322 | {nkt_hf.load('starter', 'train').info.license} |" in card
    assert "| own | 40 | not known |" in card and "Before that, it adds" in card


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("starter --shares 1 2", "a share for each"),
        ("starter --mixed_rows 5", "a share for each"),
        ("starter --label_offsets", "fitted on validation rows"),
        ("starter --validation_share 0.1 --validation_data starter", "either"),
        ("starter --neutralization nkt --probe_overlap", "probe or poe"),
        ("starter --task evidence_learning --teacher any", "not for a ranker"),
    ],
)
def test_settings_that_cannot_work_are_refused(flags, message):
    with pytest.raises(NktError, match=message):
        nkt_hf.parse_job(flags.split())
