"""The columns of a row, and the checks that every stage applies to rows it is given."""

import hashlib
import json
import logging
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from datasets import ClassLabel, Dataset, DatasetDict, DatasetInfo, Features, List, Value

from nkt_hf.errors import DataError, RowError
from nkt_hf.labels import (
    CLAIM_VERIFICATION,
    EVIDENCE_LABELS,
    EVIDENCE_LEARNING,
    GOLD_LABELS,
    LABEL_SYSTEMS,
    LABELS,
    NOT_ENOUGH_INFO,
    NOT_SUPPORTED,
    TASK_LABELS,
    UNLABELLED,
    find_label,
)
from nkt_hf.spans import Range, parsed_ranges

logger = logging.getLogger(__name__)

FEATURES = Features(
    {
        "id": Value("string"),
        "claim": Value("string"),
        "evidence": Value("string"),
        "label": ClassLabel(names=list(LABELS)),
        "num_labels": Value("int64"),
        "source": Value("string"),
        "group": Value("string"),
    }
)
EVIDENCE_FEATURES = Features({**FEATURES, "label": ClassLabel(names=list(EVIDENCE_LABELS))})
# For datasets that also have the label not_supported. The other labels keep their numbers.
SUPPORT_FEATURES = Features({**FEATURES, "label": ClassLabel(names=list(GOLD_LABELS))})
ALPHA = Value("float64")
# Columns with a log-probability for each label: the probe's, and a teacher's.
SHORTCUT, TEACHER = "shortcut", "teacher"
# The column with the [start, end] offsets of the words in a claim that its evidence does not support.
SPANS = "spans"
SPAN_FEATURES = Features({**SUPPORT_FEATURES, SPANS: List(List(Value("int64")))})
RENAME_SPANS = f"If the column '{SPANS}' means something else, rename it."
_FILLED_LIST = re.compile(r"\s*\[\s*[^\s\]]")

# Prefixes of lines in `Dataset.info.description`: how the rows differ from a published split, and a source's licence.
CAVEAT = "Partial data: "
TERMS = "Terms of "


def terms_in(info: DatasetInfo) -> dict[str, str]:
    """Return the licence of each source of a corpus that is known to have one."""
    lines = (line.removeprefix(TERMS) for line in (info.description or "").splitlines() if line.startswith(TERMS))
    return {name: terms for name, _, terms in (line.partition(": ") for line in lines)}


def features_for(labels: Iterable[int]) -> Features:
    """Return the standard columns of claims that have these labels."""
    return SUPPORT_FEATURES if NOT_SUPPORTED in labels else FEATURES


def caveats_in(info: DatasetInfo) -> list[str]:
    """Return the ways in which a dataset differs from its published split. Cards repeat them."""
    lines = (info.description or "").splitlines()
    return list(dict.fromkeys(line for line in lines if line.startswith(CAVEAT)))


def require_columns(rows: Dataset, names: Sequence[str]) -> None:
    if isinstance(rows, DatasetDict):
        raise DataError(f"Expected one split, and got a DatasetDict. Pick one of its splits: {', '.join(rows)}.")
    if missing := [name for name in names if name not in rows.column_names]:
        raise DataError(
            f"The rows have no {' or '.join(map(repr, missing))} column. Found: {', '.join(rows.column_names)}. "
            "Rename the column, or read the file with nkt_hf.read_pairs(path, columns=...)."
        )


def column(rows: Dataset, name: str) -> pa.ChunkedArray:
    """Return one column as Arrow, in the order that `select`, `filter` or `shuffle` left the rows in."""
    require_columns(rows, [name])
    return rows.select_columns(name).with_format("arrow")[:].column(name)


def texts(rows: Dataset, name: str) -> pa.ChunkedArray:
    """Return a column of text, with missing values as empty strings."""
    values = column(rows, name)
    if values.type not in (pa.string(), pa.large_string(), pa.null()):
        raise DataError(f"The {name!r} column must hold text, and holds {values.type}.")
    return pc.fill_null(values.cast(pa.large_string()), "")


def claims_and_evidence(rows: Dataset) -> tuple[list[str], list[str]]:
    return texts(rows, "claim").to_pylist(), texts(rows, "evidence").to_pylist()


def codes(values: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """Dictionary-encode a column. Return the indices, and the distinct values in order of appearance."""
    encoded = pc.dictionary_encode(values, null_encoding="encode").combine_chunks()
    return encoded.indices.to_numpy(), encoded.dictionary


def refuse_rows(
    rows: Dataset, bad: np.ndarray, problem: str, values: Sequence[object] | np.ndarray | None = None
) -> None:
    """Raise an error that names the first of the `bad` rows, if there is one."""
    if not bad.any():
        return
    first = int(bad.argmax())
    row = rows.with_format(None)[first]
    more = f" The same holds for {bad.sum() - 1:,} more." if bad.sum() > 1 else ""
    problem = problem.format(None if values is None else values[first])
    raise RowError(first, problem + more, row.get("claim"), row.get("id"))


def alphas(rows: Dataset) -> np.ndarray:
    """Return each row's alpha, which is 0 where the column is absent."""
    if "alpha" not in rows.column_names:
        return np.zeros(len(rows))
    try:
        values = column(rows, "alpha").cast(pa.float64()).to_numpy()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise DataError(f"The 'alpha' column must hold one number a row: {error}") from error
    refuse_rows(rows, ~((values >= -1) & (values < np.inf)), "alpha is {}, and must be a number from -1 up.", values)
    return values


def has_log_probabilities(rows: Dataset, name: str) -> bool:
    """Say whether the column exists and holds log-probabilities: as lists or, from a spreadsheet, as JSON text."""
    if name not in rows.column_names or not len(rows):
        return False
    first = next((cell.as_py() for cell in column(rows, name) if cell.is_valid), None)
    return isinstance(first, list) or (isinstance(first, str) and first.startswith(("[-", "[0")))


def log_probabilities(rows: Dataset, name: str) -> np.ndarray:
    """Return each row's log-probability for each label of its task. Without a value, they are uniform."""
    width = len(TASK_LABELS[task_of(rows)])
    uniform = np.full(width, -np.log(width))
    if not has_log_probabilities(rows, name):
        return np.tile(uniform, (len(rows), 1))
    try:
        cells = [uniform if cell is None else cell for cell in column(rows, name).to_pylist()]
        values = np.array([json.loads(cell) if isinstance(cell, str) else cell for cell in cells], dtype=np.float64)
        values = values.reshape(len(rows), width)
    except (ValueError, TypeError) as error:
        raise DataError(f"The '{name}' column must hold {width} log-probabilities a row: {error}") from error
    is_valid = np.isfinite(values) & (values <= 0)
    refuse_rows(rows, is_valid.sum(axis=1) < width, f"its {name} is no log-probability.")
    return values


def has_shortcut(rows: Dataset) -> bool:
    return has_log_probabilities(rows, SHORTCUT)


def shortcuts(rows: Dataset) -> np.ndarray:
    return log_probabilities(rows, SHORTCUT)


def has_spans(rows: Dataset) -> bool:
    """Say whether any row has spans: a list that is not empty or, from a spreadsheet, its JSON text."""
    cells = column(rows, SPANS).to_pylist() if SPANS in rows.column_names else ()
    return any(_FILLED_LIST.match(str(cell)) for cell in cells)


def spans(rows: Dataset) -> list[list[Range]]:
    """Return the offsets of each claim's unsupported words. They are empty for rows that have no spans."""
    if not has_spans(rows):
        return [[]] * len(rows)
    cells = column(rows, SPANS).to_pylist()
    found = list(map(parsed_ranges, cells, texts(rows, "claim").to_pylist()))
    problem = f"its spans must be [start, end] offsets within the claim, as in [[0, 4]], not {{!r:.60}}. {RENAME_SPANS}"
    refuse_rows(rows, np.array([own is None for own in found]), problem, cells)
    return [own or [] for own in found]


def is_unlabelled(rows: Dataset) -> np.ndarray:
    values = column(rows, "label")
    if isinstance(rows.features["label"], ClassLabel):
        return pc.fill_null(values, UNLABELLED).to_numpy() == UNLABELLED
    return values.is_null().to_numpy()


def label_codes(rows: Dataset) -> tuple[np.ndarray, list[str]]:
    """Return each row's label as a number and the labels' names, whichever labels the rows use."""
    refuse_rows(rows, is_unlabelled(rows), "it has no label.")
    values, feature = column(rows, "label"), rows.features["label"]
    if isinstance(feature, ClassLabel):
        return values.to_numpy(), list(feature.names)
    numbers, names = codes(values)
    return numbers, [str(name) for name in names.to_pylist()]


def label_system_sizes(rows: Dataset, default: int) -> np.ndarray:
    """Return each row's `num_labels`, or the default if there is no such column."""
    if "num_labels" not in rows.column_names:
        return np.full(len(rows), default)
    sizes = column(rows, "num_labels").to_numpy()
    refuse_rows(rows, ~np.isin(sizes, list(LABEL_SYSTEMS)), "num_labels is {}, and must be 2 or 3.", sizes)
    return sizes.astype(np.int64)


def verification_labels(rows: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's index into GOLD_LABELS and the size of its label system.

    Labels are matched by name. Bare integers are taken to be in the order of LABELS, with a warning. Without a
    `num_labels` column, the rows are three-way if any of them is not_enough_info or not_supported.
    """
    numbers, names = label_codes(rows)
    has_names = isinstance(rows.features["label"], ClassLabel)
    if has_names or not pa.types.is_integer(column(rows, "label").type):
        meanings = [find_label(name) for name in names]
    else:
        logger.warning(
            "The labels are bare numbers, and are read as 0 supports, 1 refutes and 2 not_enough_info. MNLI's order is "
            "another. To say what they mean, use nkt_hf.read_pairs(rows, labels=...)."
        )
        meanings = [{"0": 0, "1": 1, "2": 2}.get(name) for name in names]
    labels = np.array([UNLABELLED if label is None else label for label in meanings], dtype=np.int64)[numbers]
    problem = f"the label '{{}}' is not one of {', '.join(GOLD_LABELS)}."
    refuse_rows(rows, labels == UNLABELLED, problem, np.array(names, dtype=object)[numbers])
    sizes = label_system_sizes(rows, default=3 if (labels >= NOT_ENOUGH_INFO).any() else 2)
    is_outside = (labels >= NOT_ENOUGH_INFO) & (sizes == 2)
    refuse_rows(rows, is_outside, "it is two-way (num_labels is 2), so it cannot be {}.", np.array(GOLD_LABELS)[labels])
    return labels, sizes


def task_of(rows: Dataset) -> str:
    """Return the task of the rows. Evidence learning is recognized by its label names."""
    names = getattr((getattr(rows, "features", None) or {}).get("label"), "names", ())
    return EVIDENCE_LEARNING if tuple(names) == EVIDENCE_LABELS else CLAIM_VERIFICATION


def task_labels(rows: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's index into its task's labels, and the size of its label system."""
    if task_of(rows) == EVIDENCE_LEARNING:
        return label_codes(rows)[0], np.full(len(rows), len(EVIDENCE_LABELS))
    return verification_labels(rows)


def groups(rows: Dataset, text: str = "claim") -> np.ndarray:
    """Return a number for each row's `group`, or for its text where there is no such column."""
    return codes(column(rows, "group" if "group" in rows.column_names else text))[0]


def source_codes(rows: Dataset) -> np.ndarray:
    """Return a number for each row's `source`."""
    return codes(column(rows, "source"))[0] if "source" in rows.column_names else np.zeros(len(rows), np.int64)


def rows_by_source(rows: Dataset) -> dict[str, np.ndarray]:
    """Return the row indices of each `source`, in order of appearance."""
    if "source" not in rows.column_names:
        return {"the rows": np.arange(len(rows))}
    numbers, names = codes(column(rows, "source"))
    members = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers)))[:-1]
    return dict(zip(map(str, names), members, strict=True))


def content_digest(rows: Dataset) -> str:
    """Hash the texts, labels, weights and spans of the rows, independently of their layout in memory."""
    hasher = hashlib.sha256(np.column_stack([*task_labels(rows), alphas(rows).round(6)]).tobytes())
    if has_shortcut(rows):
        hasher.update(shortcuts(rows).round(4).tobytes())
    if has_spans(rows):
        hasher.update(repr(column(rows, SPANS).to_pylist()).encode())
    for name in ("claim", "evidence"):
        for text in texts(rows, name).cast(pa.large_binary()):
            hasher.update(text.as_py() + b"\0")
    return hasher.hexdigest()[:16]


def with_column(rows: Dataset, name: str, values: np.ndarray) -> Dataset:
    """Add a column from a 1-D or 2-D array. An existing column of that name is replaced in the same position."""
    order = list(dict.fromkeys([*rows.column_names, name]))
    kept = rows.remove_columns(name) if name in rows.column_names else rows
    return kept.add_column(name, values if values.ndim == 1 else values.tolist()).select_columns(order)


def digest(table: pa.Table) -> str:
    """Hash a table's content one batch at a time, to avoid copying the table."""
    hasher = hashlib.sha256(table.schema.serialize())
    for batch in table.to_batches(2**14):
        hasher.update(batch.serialize())
    return hasher.hexdigest()[:16]
