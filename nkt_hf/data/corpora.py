"""The two pre-finetuning corpora of NKT: claim verification (section 4.2) and evidence learning (section 4.3)."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from datasets import Dataset, DatasetDict, DatasetInfo, Features
from scipy import sparse

from nkt_hf.data import schema
from nkt_hf.errors import DataError, OptionError
from nkt_hf.labels import NEGATIVE, NOT_ENOUGH_INFO, NOT_SUPPORTED, POSITIVE, REFUTES
from nkt_hf.progress import tracked

Sources = Mapping[str, Dataset | DatasetDict]
# Takes claims, a pool of texts and a count. Returns the indices of that many texts for each claim, best first.
Miner = Callable[[Sequence[str], Sequence[str], int], np.ndarray]
_POSITIVES_PER_TABLE = 4096
_SPARE_CANDIDATES = 20


def build_cv_corpus(sources: Sources, two_way_share: float = 0.0, seed: int = 0) -> Dataset:
    """Join datasets of rows into one claim verification corpus, in which each row keeps its label system.

    Args:
        sources: Datasets by the name that becomes their rows' `source`, or `name/source` in one that has several.
            A `DatasetDict` gives its train split.
        two_way_share: The share of three-way supports and refutes rows to present as two-way, so that the model
            cannot learn the prefix as a sign of the domain.
        seed: Picks those rows.

    The corpus has `alpha`, `shortcut` or `spans` only if a source does. `neutralize` adds the first two.

    Example:
        >>> starter = nkt_hf.load("starter")
        >>> corpus = nkt_hf.build_cv_corpus({"one": starter["train"], "other": starter["validation"]})
        >>> len(corpus), corpus.unique("source")
        (402, ['one', 'other'])
    """
    parts = _train_splits(sources)
    weighted = any("alpha" in rows.column_names for rows in parts.values())
    marked = any(map(schema.has_spans, parts.values()))
    tables = []
    for name, rows in parts.items():
        table = _standard_table(name, rows, marked)
        if "source" in rows.column_names and len(pc.unique(own := schema.texts(rows, "source"))) > 1:
            own = pc.binary_join_element_wise(name, own.cast(pa.string()), "/")
            table = table.set_column(table.column_names.index("source"), "source", own)
        tables.append(table.append_column("alpha", pa.array(schema.alphas(rows))) if weighted else table)
    features = schema.features_for({label for table in tables for label in table["label"].unique().to_pylist()})
    if marked:
        features = Features({**features, schema.SPANS: schema.SPAN_FEATURES[schema.SPANS]})
    if weighted:
        features = Features({**features, "alpha": schema.ALPHA})
    corpus = _corpus(tables, features, parts)
    if any(map(schema.has_shortcut, parts.values())):
        corpus = schema.with_column(
            corpus, schema.SHORTCUT, np.concatenate(list(map(schema.shortcuts, parts.values())))
        )
    return show_as_two_way(corpus, two_way_share, seed)


def build_el_corpus(
    sources: Sources, negatives: int = 10, seed: int = 0, *, mined: int = 0, miner: Miner | None = None
) -> Dataset:
    """Pair each supported or refuted claim with its own evidence and with `negatives` other texts.

    The negatives of a row are distinct, are drawn evenly from the distinct evidence of its source's positives, and are
    never a text that any row pairs with the same claim. Rows without evidence give no positive.

    Args:
        sources: Datasets by the name that becomes their rows' `source`. A `DatasetDict` gives its train split.
        negatives: How many negative rows follow each positive one.
        seed: Picks the negatives.
        mined: How many of the negatives are hard ones: the texts that `miner` finds nearest to the claim. A text that
            contains the row's evidence, or is part of it, is skipped.
        miner: A retriever, such as `nkt_hf.mine_negatives`.

    Add `alpha` with `neutralize(corpus, column="evidence")`.

    Example:
        >>> corpus = nkt_hf.build_el_corpus({"starter": nkt_hf.load("starter", "train")}, negatives=2)
        >>> corpus.features["label"].int2str(corpus[:3]["label"])
        ['positive', 'negative', 'negative']
    """
    if negatives < 1:
        raise OptionError(f"negatives must be at least 1, not {negatives}.")
    if not 0 <= mined <= negatives or (mined and miner is None):
        raise OptionError(f"mined must be from 0 to negatives ({negatives}), and needs a miner. It is {mined}.")
    parts = _train_splits(sources)
    tables = [
        table
        for name, rows in parts.items()
        for table in _pairs(name, _standard_table(name, rows), negatives, seed, mined, miner)
    ]
    return _corpus(tables, schema.EVIDENCE_FEATURES, parts)


def two_way(rows: Dataset) -> Dataset:
    """Return the supports and refutes rows, as a two-way dataset."""
    labels, _ = schema.verification_labels(rows)
    if NOT_SUPPORTED in labels and REFUTES not in labels:
        raise DataError("These rows say only whether a claim is supported, so they have no two-way form.")
    kept = rows.select(np.flatnonzero(labels < NOT_ENOUGH_INFO))
    if not len(kept):
        raise DataError("Every row is not_enough_info or not_supported, so none is left as two-way.")
    return schema.with_column(kept, "num_labels", np.full(len(kept), 2))


def show_as_two_way(rows: Dataset, share: float, seed: int = 0) -> Dataset:
    """Move a random share of the supports and refutes rows to the two-way label system."""
    if not 0 <= share <= 1:
        raise OptionError(f"two_way_share must be from 0 to 1, not {share}.")
    if not share:
        return rows
    labels, sizes = schema.verification_labels(rows)
    shown = (labels < NOT_ENOUGH_INFO) & (np.random.default_rng(seed).random(len(rows)) < share)
    return schema.with_column(rows, "num_labels", np.where(shown, 2, sizes))


def sample_per_source(rows: Dataset, limit: int, seed: int = 0) -> Dataset:
    """Return at most `limit` random rows of each source, in their original order."""
    if limit < 1:
        raise OptionError(f"The number of rows to keep must be at least 1, not {limit}.")
    picks = [source_rng(seed, name).permutation(own)[:limit] for name, own in schema.rows_by_source(rows).items()]
    return rows.select(np.sort(np.concatenate(picks)))


def source_rng(seed: int, source: str) -> np.random.Generator:
    """Return a random generator for one source, so that adding another source does not change its sample."""
    return np.random.default_rng([seed, zlib.crc32(source.encode())])


def _train_splits(sources: Sources) -> dict[str, Dataset]:
    if not sources:
        raise DataError("A corpus needs at least one source, as in {'fever': rows}.")
    if lacking := [name for name, rows in sources.items() if isinstance(rows, DatasetDict) and "train" not in rows]:
        raise DataError(f"{lacking[0]} has no train split. Pass the split that you mean.")
    return {name: rows["train"] if isinstance(rows, DatasetDict) else rows for name, rows in sources.items()}


def _standard_table(name: str, rows: Dataset, with_spans: bool = False) -> pa.Table:
    """Return the standard columns, with ids that stay unique beside other sources."""
    try:
        labels, sizes = schema.verification_labels(rows)
        claims, evidence = schema.texts(rows, "claim"), schema.texts(rows, "evidence")
        spans = pa.array(schema.spans(rows), pa.list_(pa.list_(pa.int64()))) if with_spans else None
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    ids = schema.column(rows, "id") if "id" in rows.column_names else pa.array(np.arange(len(rows)))
    columns = {
        "id": pc.binary_join_element_wise(name, ids.cast(pa.string()), "/"),
        "claim": claims,
        "evidence": evidence,
        "label": labels,
        "num_labels": sizes,
        "source": pa.repeat(name, len(rows)),
        "group": schema.column(rows, "group") if "group" in rows.column_names else claims,
    }
    table = pa.table(columns).cast(schema.FEATURES.arrow_schema).replace_schema_metadata()
    return table if spans is None else table.append_column(schema.SPANS, spans)


def _corpus(tables: list[pa.Table], features: Features, parts: Mapping[str, Dataset]) -> Dataset:
    caveats = dict.fromkeys(line for rows in parts.values() for line in schema.caveats_in(rows.info))
    terms = [f"{schema.TERMS}{name}: {rows.info.license}" for name, rows in parts.items() if rows.info.license]
    description = "\n".join([*caveats, *terms])
    table = pa.concat_tables(tables).cast(features.arrow_schema)
    # Without a fingerprint, `Dataset` pickles the whole table to hash it, which doubles the peak memory.
    return Dataset(
        table, info=DatasetInfo(description=description, features=features), fingerprint=schema.digest(table)
    )


def _pairs(
    name: str, table: pa.Table, negatives: int, seed: int, mined: int, miner: Miner | None
) -> Iterator[pa.Table]:
    """Yield the evidence learning rows of one source: each positive, then its negatives."""
    table = table.combine_chunks()
    claim, _ = schema.codes(table["claim"])
    text, distinct = schema.codes(table["evidence"])
    has_text = pc.not_equal(pc.utf8_trim_whitespace(table["evidence"]), "").to_numpy()
    positives = np.flatnonzero((table["label"].to_numpy() < NOT_ENOUGH_INFO) & has_text)
    if not len(positives):
        raise DataError(f"{name} has no supports or refutes row with evidence, so it gives no positive.")
    pool = np.unique(text[positives])
    gold = sparse.csr_array((np.ones(len(text), dtype=bool), (claim, text)))[:, pool]
    available = len(pool) - np.diff(gold.indptr)[claim[positives]]
    if (fewest := available.min()) < negatives:
        raise DataError(
            f"{name} is too small for {negatives} negatives: row {table['id'][positives[available.argmin()]]} has only "
            f"{fewest} evidence texts that are not its claim's own. Lower `negatives`, or add rows."
        )
    rng, near = source_rng(seed, name), np.full((len(positives), mined), -1)
    if miner is not None and mined:
        candidates, asked = distinct.take(pool).to_pylist(), table.take(positives)
        ranked = miner(asked["claim"].to_pylist(), candidates, mined + _SPARE_CANDIDATES)
        for row, (own, best) in enumerate(zip(asked["evidence"].to_pylist(), ranked, strict=True)):
            best = best[~gold[np.full(len(best), claim[positives[row]]), best]]
            best = [place for place in best if own not in candidates[place] and candidates[place] not in own][:mined]
            near[row, : len(best)] = best
    for start in tracked(range(0, len(positives), _POSITIVES_PER_TABLE), f"Negatives for {name}", "batches"):
        rows = positives[start : start + _POSITIVES_PER_TABLE]
        texts = np.column_stack([text[rows], pool[_draw(gold, claim[rows], near[start:][: len(rows)], negatives, rng)]])
        repeated = table.drop_columns("evidence").take(np.repeat(rows, 1 + negatives))
        rank = np.tile(np.arange(1 + negatives), len(rows))
        yield pa.table(
            {
                "id": pc.binary_join_element_wise(repeated["id"], pa.array(rank).cast(pa.string()), "/"),
                "claim": repeated["claim"],
                "evidence": distinct.take(texts.ravel()),
                "label": np.where(rank == 0, POSITIVE, NEGATIVE),
                "num_labels": np.full(len(rank), 2),
                "source": repeated["source"],
                "group": repeated["group"],
            }
        )


def _draw(
    gold: sparse.csr_array, claims: np.ndarray, given: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return `count` distinct non-gold pool indices for each claim: those `given`, and then random ones."""
    picks = np.full((len(claims), count), -1, dtype=np.int64)
    picks[:, : given.shape[1]] = given
    for slot in range(count):
        pending = np.flatnonzero(picks[:, slot] < 0)
        while len(pending):
            drawn = picks[pending, slot] = rng.integers(gold.shape[1], size=len(pending))
            pending = pending[gold[claims[pending], drawn] | (picks[pending, :slot] == drawn[:, None]).any(axis=1)]
    return picks
