"""The rows that the default verifier is trained and calibrated on. `train_verifier.py` uses them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from datasets import Dataset, DatasetInfo, Features, List, Value
from nkt_hf.examples.omissions import shortened, with_omissions
from nkt_hf.examples.retractions import framed

import nkt_hf
from nkt_hf.data import schema
from nkt_hf.data.corpora import sample_per_source, show_as_two_way
from nkt_hf.documents.sources import source_passages
from nkt_hf.labels import NOT_ENOUGH_INFO, REFUTES, SUPPORTS
from nkt_hf.retrieval.terms import shared, terms

Row = dict[str, Any]
_COLUMNS = Features({**schema.SPAN_FEATURES, "alpha": schema.ALPHA, "teacher": List(Value("float64"))})
_RETRACTIONS = "twins/retractions"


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
    texts = _load("twins")
    rows = nkt_hf.sentence_rows(texts, base)
    # Only a source that is read whole is sure to have all that its claims rest on.
    sources = {row["group"]: row["evidence"] for row in texts}
    rows = rows.filter(lambda row: base.selector.index(sources[row["group"]]).is_short)
    rows = schema.with_column(rows, "source", np.full(len(rows), "twins"))
    return nkt_hf.neutralize(rows, method="probe", overlap=True)


def copies(base: nkt_hf.Verifier) -> Dataset:
    """Sentences of the twins' own sources. Their true claims are reworded, and a copy must not come to look false."""
    rng = np.random.default_rng(0)

    def copied(row: Row) -> Row:
        passages = source_passages(row["evidence"])
        return {"claim": passages[rng.integers(len(passages))].text, "source": "twins/copies"}

    rows = _load("twins").filter(lambda row: row["source"] not in ("twins/tables", "twins/talk"))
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


def omissions(base: nkt_hf.Verifier) -> Dataset:
    """RAGTruth's sentences again, and twins of the supported ones whose evidence lacks a part of the claim.

    After the first stage, the model passes a long sentence if most of it is supported.
    """
    texts = _sample(nkt_hf.load("ragtruth/partial", "train"), lambda row: 1 if "summary" in row["source"] else 0.3)
    sentences = nkt_hf.sentence_rows(texts.add_column("whole", list(texts["evidence"])), base).shuffle(seed=0)
    rng = np.random.default_rng(0)
    paired, reworded, marked = [], [], []
    for row in sentences:
        overlap = shared(row["claim"], row["evidence"])
        unselected = terms(row["claim"]) & terms(row["whole"]) - terms(row["evidence"])
        row = shortened(row, rng.integers(400, 1100))
        if row["label"] != SUPPORTS:
            marked += [row] * (overlap > 0.4)
        elif len(unselected) > 1:  # Its evidence may not bear out all of it.
            continue
        elif found := list(with_omissions(row))[:2]:
            paired += [row, *(twin | {"source": "ragtruth/omissions"} for twin in found)]
        elif 0.55 < overlap < 0.85:  # Without these, any word that the evidence lacks would look unsupported.
            reworded.append(row)
    return Dataset.from_list(paired[:1900] + reworded[:650] + marked[:450], sentences.features, sentences.info)


def two_way(base: nkt_hf.Verifier) -> Dataset:
    """Two-way rows that only the base model labels, most of them with evidence that does not settle the claim.

    After the first stage, a two-way claim that is supported only in part is often refuted.
    """
    parts = []
    for name, size in (("mnli/partial", 700), ("fever_sent/partial", 500), ("scifact_sent", 250)):
        rows = nkt_hf.load(name, "train").shuffle(seed=1)
        rows = _sample(
            rows.select(range(min(len(rows), 5000))), lambda row: 1 if row["label"] == NOT_ENOUGH_INFO else 0.3
        )
        parts.append(rows.select(range(size)))

    def best_sentence(row: Row) -> Row:
        sentences = (passage.text for passage in source_passages(row["evidence"]))
        return {"evidence": max(sentences, key=lambda sentence: shared(row["claim"], sentence))}

    parts.append(nkt_hf.load("cg2c", "train[1400:1700]").map(best_sentence))
    parts.append(nkt_hf.load("defacto/partial", "train").shuffle(seed=1).select(range(400)).map(best_sentence))
    # The teacher has all of the loss. As refutes with no spans, a row gives its tokens no target.
    rows = together(parts).map(lambda row: {"label": REFUTES, "num_labels": 2, "spans": None})
    return nkt_hf.add_teacher(rows.remove_columns("teacher"), base)


def replay(base: nkt_hf.Verifier) -> Dataset:
    """A sample of the first stage's other kinds of row, so that the second does not undo them."""
    sizes = {"twins": 1200, "infotabs": 120, "cg2c": 250}
    samples = [_load(name).shuffle(seed=1).select(range(size)) for name, size in sizes.items()]
    parts = [nkt_hf.sentence_rows(rows, base) for rows in samples]
    parts += [
        nkt_hf.load(name, "train").shuffle(seed=2).select(range(200)) for name in ("fever_sent/partial", "mnli/partial")
    ]
    return together(list(map(_as_one_source, parts)))


def retractions(teacher: nkt_hf.Verifier) -> Dataset:
    """Sources that state a claim and then take it back, or confirm it. There are few, so each is seen twice."""
    rows = nkt_hf.load("twins", "train").filter(lambda row: row["source"] == _RETRACTIONS)
    return together([nkt_hf.sentence_rows(rows, teacher)] * 2)


def frames(teacher: nkt_hf.Verifier) -> Dataset:
    """The twins' claims, as myths, rumours and facts."""
    claims = _load("twins")
    shared_columns = {"num_labels": 3, "source": "twins/frames"}
    rows = [row | shared_columns for row in framed(claims["claim"], sources=600)]
    return Dataset.from_list(rows, info=DatasetInfo(license=claims.info.license))


def unchanged(teacher: nkt_hf.Verifier) -> Dataset:
    """Rows of the earlier kinds with the model's own answers, so that the last stage changes nothing else."""
    sizes = {"ragtruth/partial": 350, "twins": 450, "defacto/partial": 60, "cg2c": 60, "infotabs": 40}
    parts = []
    for name, size in sizes.items():
        sentences = nkt_hf.sentence_rows(_load(name).shuffle(seed=3).select(range(2 * size)), teacher)
        parts.append(sentences.shuffle(seed=3).select(range(size)))
    for name in ("fever_sent/partial", "mnli/partial"):
        parts.append(show_as_two_way(_load(name).shuffle(seed=3).select(range(200)), 0.5))
    return nkt_hf.add_teacher(together(list(map(_as_one_source, parts))).remove_columns("teacher"), teacher)


FIRST_STAGE = (ragtruth, twins, copies, defacto, cg2c, infotabs, fever, mnli)
SECOND_STAGE = (omissions, two_way, replay)
THIRD_STAGE = (retractions, frames, unchanged)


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


def _load(name: str) -> Dataset:
    """Return a train split, without the twins that are kept for the last stage."""
    return nkt_hf.load(name, "train").filter(lambda source: source != _RETRACTIONS, input_columns="source")


def _as_one_source(rows: Dataset) -> Dataset:
    return schema.with_column(rows, "source", np.full(len(rows), rows[0]["source"].partition("/")[0]))


def _sample(rows: Dataset, chance: Callable[[Row], float]) -> Dataset:
    chances = np.array([chance(row) for row in rows])
    return rows.select(np.flatnonzero(np.random.default_rng(0).random(len(rows)) < chances))


def together(parts: list[Dataset]) -> Dataset:
    """Join rows that have different columns, and keep each source's terms for the model's card."""
    lines = [line for part in parts for line in schema.caveats_in(part.info)]
    for part in parts:
        if part.info.license:
            lines.append(f"{schema.TERMS}{part[0]['source'].partition('/')[0]}: {part.info.license}")
        else:  # It is joined already.
            lines += [line for line in part.info.description.splitlines() if line.startswith(schema.TERMS)]
    rows = [{"alpha": 0.0} | row for part in parts for row in part]
    standard = [{name: row.get(name) for name in _COLUMNS} for row in rows]
    return Dataset.from_list(standard, _COLUMNS, DatasetInfo("\n".join(lines), features=_COLUMNS))
