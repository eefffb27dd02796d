"""Hold rows out, and draw few-shot samples, so that nothing evaluated is ever trained on."""

import logging
import re

import numpy as np
import pyarrow as pa
from datasets import Dataset
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from nkt_hf.data import schema
from nkt_hf.errors import DataError, OptionError
from nkt_hf.labels import GOLD_LABELS, NOT_SUPPORTED, SUPPORTS, fold
from nkt_hf.text import word_character

logger = logging.getLogger(__name__)

_WORD = re.compile(word_character() + "+")
_HELD_OUT_SPLITS = ("test", "testing", "validation", "valid", "val", "dev", "development", "eval", "evaluation")


def words_of(text: str) -> tuple[str, ...]:
    """Return a text's words in lower case. Two texts with the same words count as the same."""
    return tuple(_WORD.findall(text.lower()))


def _claims(rows: Dataset) -> list[str]:
    return [" ".join(words_of(claim)) for claim in schema.texts(rows, "claim").to_pylist()]


def units(rows: Dataset) -> np.ndarray:
    """Return a component number for each row. Rows that share a `group` or a claim are in one component."""
    groups, claims = schema.groups(rows), schema.codes(pa.chunked_array([_claims(rows)], pa.large_string()))[0]
    size = len(rows)
    links = sparse.coo_array((np.ones(size), (groups, claims + size)), shape=(2 * size, 2 * size))
    return np.unique(connected_components(links, directed=False)[1][groups], return_inverse=True)[1]


def hold_out(rows: Dataset, share: float, seed: int = 0) -> tuple[Dataset, Dataset]:
    """Split off about `share` of the rows in whole groups, with each label near its share. Return (kept, held)."""
    if not 0 < share < 1:
        raise OptionError(f"The share of rows to hold out must be above 0 and below 1, not {share}.")
    unit, (labels, _) = units(rows), schema.task_labels(rows)
    counts = np.zeros((unit.max() + 1, labels.max() + 1))
    np.add.at(counts, (unit, labels), 1)
    if len(counts) < 2:
        raise DataError("All rows are in one group, so none can be held out. Check the `group` column.")
    lacking, is_held = share * counts.sum(axis=0), np.zeros(len(counts), dtype=bool)
    for number in np.random.default_rng(seed).permutation(len(counts)):
        if np.square(lacking - counts[number]).sum() < np.square(lacking).sum():
            is_held[number], lacking = True, lacking - counts[number]
    if is_held.all() or not is_held.any():
        is_held[counts.sum(axis=1).argmin()] ^= True
    return rows.select(np.flatnonzero(~is_held[unit])), rows.select(np.flatnonzero(is_held[unit]))


def sample(rows: Dataset, size: int | None, seed: int = 0) -> Dataset:
    """Return at most `size` random rows, in their order. For one seed, a larger sample contains every smaller one."""
    if size is None or size >= len(rows):
        return rows
    if size < 1:
        raise OptionError(f"The number of rows to keep must be at least 1, not {size}.")
    return rows.select(np.sort(np.random.default_rng(seed).permutation(len(rows))[:size]))


def marked_splits(rows: Dataset) -> np.ndarray | None:
    """Return the values of a table's `split` column, if it has one."""
    column = next((name for name in rows.column_names if fold(name) == "split"), None)
    return None if column is None else np.array([fold(value) for value in rows[column]])


def is_for_training(rows: Dataset) -> np.ndarray:
    """Return False for the rows that a `split` column marks as test or validation rows, unless it marks them all so."""
    splits = marked_splits(rows)
    is_held = np.zeros(len(rows), dtype=bool) if splits is None else np.isin(splits, _HELD_OUT_SPLITS)
    return ~is_held | is_held.all()


def training_part(rows: Dataset) -> Dataset:
    """Return the rows that a `split` column does not hold out, and say how many it does."""
    kept = np.flatnonzero(is_for_training(rows))
    if len(kept) == len(rows):
        return rows
    logger.warning("Leaving out %s rows that the column `split` holds out.", f"{len(rows) - len(kept):,}")
    return rows.select(kept)


def without_claims_of(rows: Dataset, evaluated: Dataset) -> Dataset:
    taken = set(_claims(evaluated))
    return rows.select([at for at, claim in enumerate(_claims(rows)) if claim not in taken])


def few_shot(rows: Dataset, shots: int, seed: int = 0) -> tuple[Dataset, dict[str, int]]:
    """Return `shots` random rows of each label, and the number of rows of each label that has fewer."""
    labels, sizes = schema.verification_labels(rows)
    order = np.random.default_rng(seed).permutation(len(rows))
    wanted = np.unique([SUPPORTS, *labels]) if NOT_SUPPORTED in labels else range(sizes.max())
    picks = {GOLD_LABELS[label]: order[labels[order] == label][:shots] for label in wanted}
    short = {name: len(found) for name, found in picks.items() if len(found) < shots}
    return rows.select(np.sort(np.concatenate(list(picks.values())))), short
