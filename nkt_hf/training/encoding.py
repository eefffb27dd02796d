"""Tokenize raw rows for the trainer."""

import inspect
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset, Features, IterableDataset, List, Value, concatenate_datasets
from datasets.fingerprint import Hasher

from nkt_hf.data import schema
from nkt_hf.data.download import cache_folder
from nkt_hf.models import prompts
from nkt_hf.models.prompts import Prompter

# The size of a row's label system. Only rows that were tokenized here have this column.
LABEL_SYSTEM = "nkt_label_system"
_TEXT = ("claim", "evidence", "num_labels")


def column_names(rows: Any) -> list[str]:
    """Return the columns of any kind of dataset that the trainer takes."""
    return list(getattr(rows, "column_names", None) or next(iter(rows), {}))


def is_raw(rows: Any) -> bool:
    names = column_names(rows)
    return "claim" in names and "input_ids" not in names


def encode_rows(rows: Any, prompter: Prompter) -> Any:
    """Return `input_ids`, `labels` (the label word's token), `alpha` and the label system, after checking every row."""
    if isinstance(rows, IterableDataset):
        schema.require_columns(Dataset.from_list(list(rows.take(1))), ["num_labels"])

        def encode(batch: dict[str, list[Any]], numbers: list[int]) -> dict[str, Any]:
            text, targets = _checked(Dataset.from_dict(batch), prompter)
            return targets.to_pydict() | _tokenize(text.to_pydict(), numbers, prompter)

        dropped = [name for name in column_names(rows) if name != "alpha"]
        return rows.map(encode, batched=True, with_indices=True, remove_columns=dropped)

    text, targets = _checked(rows if isinstance(rows, Dataset) else Dataset.from_list(list(rows)), prompter)
    # The tokens are cached by what they depend on, so that new weights or another seed do not tokenize again.
    record, tokenizer = prompter.record, prompter.tokenizer.backend_tokenizer.to_str()
    key = Hasher.hash([schema.digest(text), record.templates, record.max_length, tokenizer, inspect.getsource(prompts)])
    (folder := cache_folder() / "tokens").mkdir(parents=True, exist_ok=True)
    tokens = Dataset(text, fingerprint=key).map(
        _tokenize,
        batched=True,
        with_indices=True,
        fn_kwargs={"prompter": prompter},
        remove_columns=list(_TEXT),
        features=Features({"input_ids": List(Value("int32"))}),
        cache_file_name=str(folder / f"{key}.arrow"),
        new_fingerprint=key,
        desc="Tokenizing",
    )
    return concatenate_datasets([tokens, Dataset(targets)], axis=1)


def _checked(rows: Dataset, prompter: Prompter) -> tuple[pa.Table, pa.Table]:
    labels, sizes = schema.verification_labels(rows)
    text = pa.table([schema.texts(rows, "claim"), schema.texts(rows, "evidence"), sizes], names=_TEXT)
    words = pa.ListArray.from_arrays(np.arange(len(rows) + 1), np.array(prompter.label_ids())[labels])
    return text, pa.table({"labels": words, "alpha": schema.alphas(rows), LABEL_SYSTEM: sizes})


def _tokenize(batch: dict[str, list[Any]], numbers: list[int], prompter: Prompter) -> dict[str, list[list[int]]]:
    return {"input_ids": prompter.encode(batch["claim"], batch["evidence"], batch["num_labels"], numbers[0]).input_ids}
