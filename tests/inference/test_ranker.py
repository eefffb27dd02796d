import json

import pandas as pd
import pytest
import torch
from support.processes import ROOT, python
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from nkt_hf import EvidenceRanker, PassageIndex, Verifier
from nkt_hf.errors import CheckpointError, DataError, OptionError

CLAIM = "Deimos orbits Mars."


@pytest.fixture(scope="module")
def pool(starter):
    return list(dict.fromkeys(starter["train"]["evidence"]))


@pytest.fixture
def ranker(berts):
    return EvidenceRanker.from_pretrained(berts.cross, encoder=None)


def test_a_cross_encoders_scores_are_the_stock_models(ranker, berts, pool):
    model, tokenizer = (
        kind.from_pretrained(berts.cross) for kind in (AutoModelForSequenceClassification, AutoTokenizer)
    )
    with torch.no_grad():
        expected = [model(**tokenizer(CLAIM, text, return_tensors="pt")).logits.item() for text in pool[:8]]
    hits = ranker.rank(CLAIM, pool[:8], top_k=20)
    assert [hit.score for hit in hits] == pytest.approx(sorted(expected, reverse=True), abs=1e-5)
    assert all(
        hit.text == pool[hit.index] and hit.score == pytest.approx(expected[hit.index], abs=1e-5) for hit in hits
    )


def test_two_stages_read_a_few_passages_and_the_exhaustive_mode_all(ranker, pool, monkeypatch):
    read, score = [], ranker.score
    monkeypatch.setattr(ranker, "score", lambda claims, texts: read.append(len(texts)) or score(claims, texts))
    assert "Deimos" in ranker.rank(CLAIM, pool, top_k=1)[0].text
    ranker.rank(CLAIM, pool, top_k=1, exhaustive=True)
    assert read == [ranker.depth, len(pool)]


def test_odd_arguments(ranker):
    assert ranker.rank(CLAIM, []) == []
    assert len(ranker.rank("the", PassageIndex.from_texts(["", "of"], None))) == 2
    with pytest.raises(DataError, match="one string"):
        ranker.rank(CLAIM, "One passage.")
    with pytest.raises(OptionError, match="top_k"):
        ranker.rank(CLAIM, ["a"], top_k=0)


def test_the_example_trains_a_ranker_that_the_commands_use(nkt, tiny_folder, berts, starter, tmp_path):
    flags = ("--model", tiny_folder, "--encoder", berts.encoder, "--max_steps", 2, "--mined_negatives", 1)
    done = python(ROOT / "examples/prefinetune_el.py", *flags, "--max_eval_rows", 10, cwd=tmp_path)
    assert "| P@1 " in done.stdout
    model = tmp_path / "runs/starter_el"
    assert json.loads((model / "nkt_config.json").read_text())["task"] == "evidence_learning"
    with pytest.raises(CheckpointError, match="EvidenceRanker"):
        Verifier.from_pretrained(model)

    use = ("starter", "--model", model, "--encoder", berts.encoder)
    assert nkt("rank", *use, "--top-k", 2, "--out", tmp_path / "hits.csv")[0] == 0
    hits = pd.read_csv(tmp_path / "hits.csv")
    assert hits["rank"].tolist() == [1, 2] * len(starter["validation"])
    assert set(hits.passage) <= set(starter["validation"]["evidence"])
    status, table, _ = nkt("evaluate", *use, "--max-rows", 10, "--out", tmp_path / "curve.svg")
    assert status == 0
    assert all(f"| {method} " in table for method in ("random", "BM25", "dense", "fused", "starter_el, two stages"))
    assert "pool of 20" in (tmp_path / "curve.svg").read_text()
