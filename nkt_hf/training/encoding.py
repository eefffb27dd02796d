"""Tokenize raw rows for the trainer."""

import logging
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset, Features, IterableDataset, List, Value, concatenate_datasets
from datasets.fingerprint import Hasher

from nkt_hf.data import schema
from nkt_hf.data.cache import cache_folder
from nkt_hf.data.code_files import code_files
from nkt_hf.errors import DataError
from nkt_hf.labels import EVIDENCE_LEARNING, NOT_ENOUGH_INFO, NOT_SUPPORTED
from nkt_hf.models.backbone import Prompter
from nkt_hf.models.label_systems import LABEL_SYSTEM
from nkt_hf.retrieval.long_evidence import Selector
from nkt_hf.training.loss_columns import loss_columns_of
from nkt_hf.training.raw_rows import Rows, column_names, from_records, standardized
from nkt_hf.training.span_labels import SPAN_LABELS, span_labels

logger = logging.getLogger(__name__)

# The column with the index of a row's label. `labels` holds the model's target: a token or a class.
LABEL = "nkt_label"
_TEXT = ("claim", "evidence", "num_labels")


def encode_rows(
    rows: Rows, prompter: Prompter, selector: Selector, needs_labels: bool = True, with_spans: bool = False
) -> Dataset | IterableDataset:
    """Check every row. Return `input_ids`, `alpha`, the label system and, for labelled rows, `labels`.

    `with_spans` adds a target for each token of the claim, from the column `spans`. A stream gets none.
    """
    if isinstance(rows, IterableDataset):
        return _encode_stream(rows, prompter, selector, needs_labels)
    rows = standardized(rows if isinstance(rows, Dataset) else from_records(list(rows)))
    if not len(rows):
        raise DataError("There are no rows.")
    text, targets = _checked(rows, prompter, with_labels=needs_labels or _all_labelled(rows))
    if with_spans and not schema.has_spans(rows):
        logger.warning("The rows' spans are not trained on, since no row has offsets such as [[0, 4]].")
    elif with_spans:
        by_token = span_labels(rows, targets[LABEL].to_numpy(), prompter.tokenizer)
        targets = targets.append_column(SPAN_LABELS, pa.array(by_token))
    return concatenate_datasets([_cached_tokens(text, prompter, selector), Dataset(targets)], axis=1)


def _encode_stream(
    rows: IterableDataset, prompter: Prompter, selector: Selector, needs_labels: bool
) -> IterableDataset:
    names = column_names(rows)
    if "num_labels" not in names:
        raise DataError(
            "A stream needs a 'num_labels' column, because its labels cannot be listed in advance. "
            "Add it with rows.map(lambda row: {'num_labels': 3}), or 2 for two-way rows."
        )
    first = standardized(from_records(list(rows.take(1)), rows.features))
    with_labels = needs_labels or _all_labelled(first)

    def encode(batch: dict[str, list[Any]], numbers: list[int]) -> dict[str, Any]:
        records: list[Any] = [dict(zip(batch, values, strict=True)) for values in zip(*batch.values(), strict=True)]
        text, targets = _checked(standardized(from_records(records, rows.features)), prompter, with_labels)
        return targets.to_pydict() | _tokenize(text.to_pydict(), numbers, prompter, selector)

    kept = ["alpha", *(loss_columns_of(first) if with_labels else [])]
    dropped = [name for name in names if name not in kept]
    return rows.map(encode, batched=True, with_indices=True, remove_columns=dropped)


def _all_labelled(rows: Dataset) -> bool:
    unlabelled = int(schema.is_unlabelled(rows).sum())
    if 0 < unlabelled < len(rows):
        logger.warning("%s of the rows have no label, so there are predictions and no scores.", f"{unlabelled:,}")
    return not unlabelled


def _checked(rows: Dataset, prompter: Prompter, with_labels: bool) -> tuple[pa.Table, pa.Table]:
    """Return the columns that are tokenized, and those that the loss needs."""
    ranks = prompter.record.task == EVIDENCE_LEARNING
    targets: dict[str, Any] = {"alpha": schema.alphas(rows)}
    if with_labels:
        targets |= {name: _as_arrow(schema.log_probabilities(rows, name)) for name in loss_columns_of(rows)}
        if ranks and schema.task_of(rows) != EVIDENCE_LEARNING:
            raise DataError(
                "Evidence learning takes rows labelled negative and positive. Make them with build_el_corpus."
            )
        labels, sizes = schema.task_labels(rows) if ranks else schema.verification_labels(rows)
        answers = np.where(labels == NOT_SUPPORTED, NOT_ENOUGH_INFO, labels)  # The loss pools it with refutes.
        targets |= {LABEL: labels, "labels": _as_arrow(prompter.targets(answers))}
    else:
        sizes = np.full(len(rows), 2) if ranks else schema.label_system_sizes(rows, default=3)
    text = pa.table([schema.texts(rows, "claim"), schema.texts(rows, "evidence"), sizes], names=_TEXT)
    return text, pa.table(targets | {LABEL_SYSTEM: sizes})


def _as_arrow(values: np.ndarray) -> pa.Array:
    """Return a column of numbers, or of lists if there are two dimensions."""
    if values.ndim == 1:
        return pa.array(values)
    return pa.ListArray.from_arrays(np.arange(0, values.size + 1, values.shape[1]), values.ravel())


def _cached_tokens(text: pa.Table, prompter: Prompter, selector: Selector) -> Dataset:
    """Tokenize with a cache that is keyed by text, prompt and tokenizer, so that a new alpha or seed reuses it."""
    record = prompter.record
    # The first row's tokens give the column names, and put the chat template into the key.
    first_row = _tokenize(text.slice(0, 1).to_pydict(), [0], prompter, selector)
    code = [path.read_bytes() for part in (prompter, selector) for path in code_files(type(part).__module__)]
    vocabulary = prompter.tokenizer.backend_tokenizer.to_str()
    prompt = record.task, record.templates, record.max_length
    key = Hasher.hash([schema.digest(text), prompt, selector.identity, vocabulary, code, first_row])
    folder = cache_folder() / "tokens"
    folder.mkdir(parents=True, exist_ok=True)
    return Dataset(text, fingerprint=key).map(
        _tokenize,
        batched=True,
        with_indices=True,
        fn_kwargs={"prompter": prompter, "selector": selector},
        remove_columns=list(_TEXT),
        features=Features(dict.fromkeys(first_row, List(Value("int32")))),
        cache_file_name=str(folder / f"{key}.arrow"),
        new_fingerprint=key,
        desc="Tokenizing",
    )


def _tokenize(
    batch: dict[str, list[Any]], numbers: list[int], prompter: Prompter, selector: Selector
) -> dict[str, list[list[int]]]:
    encoded, _ = selector.encode(prompter, batch["claim"], batch["evidence"], batch["num_labels"], numbers[0])
    columns = {"input_ids": encoded.input_ids}
    if encoded.token_type_ids:
        columns["token_type_ids"] = encoded.token_type_ids
    return columns
