"""Properties of the reader, the solver, packing and the metric, on seeded random input."""

import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nkt_hf
from nkt_hf.data.files.writing import write_records
from nkt_hf.labels import LABELS
from nkt_hf.models.scorer import Scorer
from nkt_hf.stats.ranking import prf_at_k

PIECES = ["a", "é", "NA", "1", ",", ";", "\t", '"', "'", "\n", " ", "=", "-", "(", "|", "\\", "<b>", "😀", "claim"]
CELLS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).map(str.strip).filter(bool)
RECORDS = st.lists(
    st.fixed_dictionaries({"claim": CELLS, "evidence": CELLS, "label": st.sampled_from(LABELS)}), min_size=1, max_size=5
)


def read_back(path):
    rows = nkt_hf.read_pairs(path)
    return [{"claim": row["claim"], "evidence": row["evidence"], "label": LABELS[row["label"]]} for row in rows]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx"])
@given(records=RECORDS)
def test_any_table_that_is_written_reads_back(tmp_path_factory, suffix, records):
    write_records(records, path := tmp_path_factory.getbasetemp() / f"table{suffix}")
    assert read_back(path) == records


@given(
    records=RECORDS.filter(lambda rows: not any(cell.startswith("'") for row in rows for cell in row.values())),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_dialect_of_csv_reads_alike(tmp_path_factory, records, delimiter, encoding, quoting):
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    pd.DataFrame(records).to_csv(path, sep=delimiter, encoding=encoding, quoting=quoting, index=False)
    assert read_back(path) == records


@given(
    seed=st.integers(0, 99),
    size=st.integers(1, 200),
    method=st.sampled_from(["nkt", "schuster", "probe"]),
    target=st.sampled_from(["prior", "uniform"]),
    strength=st.sampled_from([0, 0.01, 1, 100]),
)
def test_alpha_stays_within_its_bounds(seed, size, method, target, strength):
    rng = np.random.default_rng(seed)
    labels = rng.choice(LABELS, size, p=rng.dirichlet([1, 1, 1]))
    claims = [
        f"a b c d e f g h i j w{rng.integers(3)} {rng.choice([label, 'x'])} {row}" for row, label in enumerate(labels)
    ]
    rows = nkt_hf.read_pairs(pd.DataFrame({"claim": claims, "label": labels}))
    alpha = np.array(nkt_hf.neutralize(rows, method, target, strength=strength)["alpha"])
    assert len(alpha) == size
    assert (alpha >= (0 if method == "schuster" else -0.99 - 1e-12)).all()
    assert (alpha <= 1).all()


@pytest.fixture(scope="module")
def model(tokenizer):
    from support.tiny import make_t5

    return make_t5(tokenizer).eval()


@given(rows=st.lists(st.lists(st.integers(3, 99), min_size=1, max_size=40), min_size=1, max_size=8))
def test_a_packed_row_is_scored_as_it_is_alone(model, rows):
    import torch

    start = torch.tensor([[0]])
    with torch.no_grad():
        alone = [model(torch.tensor([row]), decoder_input_ids=start).logits[0, 0, 3:6].numpy() for row in rows]
    assert Scorer(model, [3, 4, 5]).logits(rows) == pytest.approx(np.array(alone), abs=1e-4)


@given(
    st.lists(st.tuples(st.lists(st.integers(0, 9)), st.lists(st.integers(0, 9), min_size=1)), min_size=1, max_size=5)
)
def test_recall_never_falls_with_k_and_no_ranking_beats_the_gold_one(queries):
    rankings, gold = zip(*queries, strict=True)
    found, best = (prf_at_k(one, gold, range(1, 6)) for one in (rankings, [sorted(set(items)) for items in gold]))
    assert all(0 <= found[name] <= best[name] <= 1 for name in found)
    assert all(found[f"recall@{k}"] <= found[f"recall@{k + 1}"] for k in range(1, 5))
    as_text = [[list(map(str, items)) for items in side] for side in (rankings, gold)]
    assert prf_at_k(*as_text, range(1, 6)) == found
