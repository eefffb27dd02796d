"""Tokenize raw rows for the trainer."""

import inspect
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset, Features, IterableDataset, List, Value, concatenate_datasets
from datasets.fingerprint import Hasher

from nkt_hf.data import schema
from nkt_hf.data.cache import cache_folder
from nkt_hf.errors import DataError
from nkt_hf.labels import EVIDENCE_LEARNING
from nkt_hf.models import classifier, prompts
from nkt_hf.models.checkpoint import RowEncoder

# The size of a row's label system. Only rows that were tokenized here have this column.
LABEL_SYSTEM = "nkt_label_system"
_TEXT = ("claim", "evidence", "num_labels")


def column_names(rows: Any) -> list[str]:
    """Return the columns of any kind of dataset that the trainer takes."""
    return list(getattr(rows, "column_names", None) or next(iter(rows), {}))


def is_raw(rows: Any) -> bool:
    names = column_names(rows)
    return "claim" in names and "input_ids" not in names


def encode_rows(rows: Any, prompter: RowEncoder) -> Any:
    """Check every row. Return `input_ids`, `labels` (a label word's token, or a class), `alpha` and label system."""
    if isinstance(rows, IterableDataset):
        schema.require_columns(Dataset.from_list(list(rows.take(1))), ["num_labels"])

        def encode(batch: dict[str, list[Any]], numbers: list[int]) -> dict[str, Any]:
            text, targets = _checked(Dataset.from_dict(batch, rows.features), prompter)
            return targets.to_pydict() | _tokenize(text.to_pydict(), numbers, prompter)

        dropped = [name for name in column_names(rows) if name != "alpha"]
        return rows.map(encode, batched=True, with_indices=True, remove_columns=dropped)

    text, targets = _checked(rows if isinstance(rows, Dataset) else Dataset.from_list(list(rows)), prompter)
    # The tokens are cached by what they depend on, so that new weights or another seed do not tokenize again.
    record, tokenizer = prompter.record, prompter.tokenizer.backend_tokenizer.to_str()
    code = [inspect.getsource(module) for module in (prompts, classifier)]
    columns = list(_tokenize(text.slice(0, 1).to_pydict(), [0], prompter))
    key = Hasher.hash([schema.digest(text), record.task, record.templates, record.max_length, tokenizer, code, columns])
    (folder := cache_folder() / "tokens").mkdir(parents=True, exist_ok=True)
    tokens = Dataset(text, fingerprint=key).map(
        _tokenize,
        batched=True,
        with_indices=True,
        fn_kwargs={"prompter": prompter},
        remove_columns=list(_TEXT),
        features=Features(dict.fromkeys(columns, List(Value("int32")))),
        cache_file_name=str(folder / f"{key}.arrow"),
        new_fingerprint=key,
        desc="Tokenizing",
    )
    return concatenate_datasets([tokens, Dataset(targets)], axis=1)


def _checked(rows: Dataset, prompter: RowEncoder) -> tuple[pa.Table, pa.Table]:
    record = prompter.record
    if record.task == EVIDENCE_LEARNING and schema.task_of(rows) != record.task:
        raise DataError("Evidence learning takes rows labelled negative and positive. Make them with build_el_corpus.")
    labels, sizes = schema.task_labels(rows) if record.task == EVIDENCE_LEARNING else schema.verification_labels(rows)
    text = pa.table([schema.texts(rows, "claim"), schema.texts(rows, "evidence"), sizes], names=_TEXT)
    if record.is_classifier:
        problem = f"the model has classes for {' and '.join(record.label_words)} only."
        schema.refuse_rows(rows, np.array(prompter.label_ids())[labels] == classifier.NO_CLASS, problem)
        targets = pa.array(labels.astype(np.int64))
    else:
        targets = pa.ListArray.from_arrays(np.arange(len(rows) + 1), np.array(prompter.label_ids())[labels])
    return text, pa.table({"labels": targets, "alpha": schema.alphas(rows), LABEL_SYSTEM: sizes})


def _tokenize(batch: dict[str, list[Any]], numbers: list[int], prompter: RowEncoder) -> dict[str, list[list[int]]]:
    encoded = prompter.encode(batch["claim"], batch["evidence"], batch["num_labels"], numbers[0])
    types = {"token_type_ids": encoded.token_type_ids} if encoded.token_type_ids else {}
    return {"input_ids": encoded.input_ids, **types}
