"""The rows that the default verifier is trained and calibrated on. `train_verifier.py` uses them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from datasets import Dataset, DatasetInfo, Features, List, Value

import nkt_hf
from nkt_hf.data import schema
from nkt_hf.data.corpora import sample_per_source, show_as_two_way
from nkt_hf.documents.sources import source_passages
from nkt_hf.labels import NOT_ENOUGH_INFO, SUPPORTS
from nkt_hf.retrieval.terms import shared

Row = dict[str, Any]
_COLUMNS = Features({**schema.SPAN_FEATURES, "alpha": schema.ALPHA, "teacher": List(Value("float64"))})


def ragtruth(base: nkt_hf.Verifier) -> Dataset:
    """Sentences of real answers and summaries. Most are plain copies of their source, and few of those are kept."""

    def chance(row: Row) -> float:
        overlap = shared(row["claim"], row["evidence"])
        if row["label"] != SUPPORTS:
            return 0.5 if overlap < 0.3 else 1.0
        if overlap < 0.5:  # The annotators left generic advice unmarked, although no source gives it.
            return 0.0
        return 0.5 if overlap < 0.8 else 0.17

    return _sample(nkt_hf.sentence_rows(nkt_hf.load("ragtruth/partial", "train"), base), chance)


def twins(base: nkt_hf.Verifier) -> Dataset:
    """Minimal pairs. The audit finds that their wording and their overlap with the source hint at the label."""
    rows = nkt_hf.sentence_rows(nkt_hf.load("twins", "train"), base)
    # Only a source that is read whole is sure to have all that its claims rest on.
    sources = {row["group"]: row["evidence"] for row in nkt_hf.load("twins", "train")}
    rows = rows.filter(lambda row: base.selector.index(sources[row["group"]]).is_short)
    rows = schema.with_column(rows, "source", np.full(len(rows), "twins"))
    return nkt_hf.neutralize(rows, method="probe", overlap=True)


def copies(base: nkt_hf.Verifier) -> Dataset:
    """Sentences of the twins' own sources. Their true claims are reworded, and a copy must not come to look false."""
    rng = np.random.default_rng(0)

    def copied(row: Row) -> Row:
        passages = source_passages(row["evidence"])
        return {"claim": passages[rng.integers(len(passages))].text, "source": "twins/copies"}

    rows = nkt_hf.load("twins", "train").filter(lambda row: row["source"] not in ("twins/tables", "twins/talk"))
    rows = _sample(rows, lambda row: 0.08 * (row["label"] == SUPPORTS))
    return nkt_hf.sentence_rows(rows.map(copied), base)


def defacto(base: nkt_hf.Verifier) -> Dataset:
    """Summaries and their corrections. A correction is shorter, so cancel what the claim alone gives away."""
    return nkt_hf.neutralize(nkt_hf.sentence_rows(nkt_hf.load("defacto/partial", "train"), base), method="probe")


def cg2c(base: nkt_hf.Verifier) -> Dataset:
    """Claims that join several sentences, against a source with and without one of their facts."""
    return nkt_hf.sentence_rows(nkt_hf.load("cg2c", "train[:1400]"), base)


def infotabs(base: nkt_hf.Verifier) -> Dataset:
    return nkt_hf.sentence_rows(_sample(nkt_hf.load("infotabs", "train"), lambda row: 0.03), base)


def fever(base: nkt_hf.Verifier) -> Dataset:
    return _taught("fever_sent/partial", base)


def mnli(base: nkt_hf.Verifier) -> Dataset:
    return _taught("mnli/partial", base)


SOURCES = (ragtruth, twins, copies, defacto, cg2c, infotabs, fever, mnli)


def validation(base: nkt_hf.Verifier) -> Dataset:
    """Rows to calibrate on: sentences of four kinds of text, and two-way claims of three domains."""
    texts = (nkt_hf.load(name, "validation") for name in ("ragtruth/partial", "wice", "defacto/partial", "twins"))
    claims = (nkt_hf.load(name, "validation") for name in ("fever_sent/partial", "scifact_sent", "mnli/partial"))
    parts = [nkt_hf.sentence_rows(sample_per_source(rows, 200), base) for rows in texts]
    parts += [show_as_two_way(rows.filter(lambda row: row["label"] != NOT_ENOUGH_INFO), 1) for rows in claims]
    parts = [schema.with_column(rows, "source", np.full(len(rows), str(number))) for number, rows in enumerate(parts)]
    return sample_per_source(together(parts), 300)


def _taught(name: str, base: nkt_hf.Verifier) -> Dataset:
    """Short claims with the base model's probabilities, half of them two-way, so that the model keeps what it knows."""
    rows = nkt_hf.load(name, "train").shuffle(seed=0).select(range(1000))
    return nkt_hf.add_teacher(show_as_two_way(rows, 0.5), base)


def _sample(rows: Dataset, chance: Callable[[Row], float]) -> Dataset:
    chances = np.array([chance(row) for row in rows])
    return rows.select(np.flatnonzero(np.random.default_rng(0).random(len(rows)) < chances))


def together(parts: list[Dataset]) -> Dataset:
    """Join rows that have different columns, and keep each source's terms for the model's card."""
    lines = [line for part in parts for line in schema.caveats_in(part.info)]
    lines += [f"{schema.TERMS}{part[0]['source'].partition('/')[0]}: {part.info.license}" for part in parts]
    rows = [{"alpha": 0.0} | row for part in parts for row in part]
    standard = [{name: row.get(name) for name in _COLUMNS} for row in rows]
    return Dataset.from_list(standard, _COLUMNS, DatasetInfo("\n".join(lines), features=_COLUMNS))
