"""Load a model's weights, with a clear error if the load fails or any weight is missing."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors import SafetensorError
from transformers import PreTrainedModel

from nkt_hf.errors import CheckpointError, NktError
from nkt_hf.models.shipped import location

# By default Transformers swaps some layers for kernels, which a GPU's first step fetches from the Hub.
STOCK_LAYERS = {"use_kernels": False}


def load_weights(auto_class: Any, name: str, new_head: bool, trainable: bool, **options: Any) -> PreTrainedModel:
    """Load in fp32. Missing weights are an error, except in a `new_head`: Transformers would make them random."""
    model, report = auto_class.from_pretrained(
        name,
        dtype=torch.float32,
        use_safetensors=None if trainable else True,  # BioBERT and SciBERT were published before safetensors.
        ignore_mismatched_sizes=new_head,
        output_loading_info=True,
        **STOCK_LAYERS,
        **options,
    )
    missing = report["missing_keys"]
    if new_head:
        missing = [key for key in missing if key.startswith(f"{model.base_model_prefix}.") and "pooler" not in key]
    if missing:
        raise CheckpointError(f"{name} lacks {len(missing)} of its weights, such as {min(missing)}.")
    return model


@contextmanager
def without_load_report() -> Iterator[None]:
    """Hide the table of missing weights that Transformers logs. `load_weights` still refuses any outside the head."""

    def is_no_report(record: logging.LogRecord) -> bool:
        return "LOAD REPORT" not in record.getMessage()

    theirs = logging.getLogger("transformers.modeling_utils")
    theirs.addFilter(is_no_report)
    try:
        yield
    finally:
        theirs.removeFilter(is_no_report)


def model_name(name: str | PathLike[str]) -> str:
    """Return a Hub id unchanged, and a folder as an absolute path, because adapters and indexes store the name."""
    name = location(name)
    if Path(name).is_dir():
        return str(Path(name).resolve())
    if str(name).startswith((".", "/", "~")) or str(name).count("/") > 1:
        raise CheckpointError(f"Cannot load {name}: there is no such folder.")
    return str(name)


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn a failure to load a model into a `CheckpointError` that says what to do."""
    try:
        yield
    except NktError:
        raise
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        if isinstance(error.__cause__ or error, LocalEntryNotFoundError):
            reason = "it is no folder here, and the Hub cannot be reached"
            advice = "Check the name and the connection."
        elif isinstance(error, SafetensorError) or Path(name).is_dir():
            advice = "The folder is not a whole model or adapter. Copy, download or train it again."
        else:
            advice = "Check the folder or the Hub id. For a private model, run `hf auth login`."
        raise CheckpointError(f"Cannot load {name}: {reason}. {advice}") from error
