"""Load a model's weights, with a clear error if the load fails or any weight is missing."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from os import PathLike
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors import SafetensorError
from transformers import PreTrainedConfig, PreTrainedModel

from nkt_hf.errors import CheckpointError, NktError
from nkt_hf.models.shipped import location

# By default Transformers swaps some layers for kernels, which a GPU's first step fetches from the Hub.
STOCK_LAYERS = {"use_kernels": False}
# By default Transformers asks on the terminal whether to run a repository's own code.
NO_REMOTE_CODE = {"trust_remote_code": False}
# A smaller model keeps its fp32 weights under bf16 autocast, so that it can be saved or trained with no loss.
_BF16_WEIGHTS_FROM = 500_000_000


def load_weights(
    auto_class: Any, name: str, config: PreTrainedConfig, new_head: bool, for_bf16: bool, **hub: Any
) -> PreTrainedModel:
    """Load in fp32, or in bf16 if the model is large and will be scored in it.

    Missing weights are an error, except in a `new_head`: Transformers would make them random.
    """
    in_bf16 = for_bf16 and _count_weights(auto_class, config) >= _BF16_WEIGHTS_FROM
    model, report = auto_class.from_pretrained(
        name,
        config=config,
        dtype=torch.bfloat16 if in_bf16 else torch.float32,
        weights_only=True,  # A .bin file is a pickle, which could otherwise run code.
        ignore_mismatched_sizes=new_head,
        output_loading_info=True,
        **STOCK_LAYERS,
        **NO_REMOTE_CODE,
        **hub,
    )
    missing = report["missing_keys"]
    if new_head:
        missing = [key for key in missing if key.startswith(f"{model.base_model_prefix}.") and "pooler" not in key]
    if missing:
        raise CheckpointError(f"{name} lacks {len(missing)} of its weights, such as {min(missing)}.")
    return model


def _count_weights(auto_class: Any, config: PreTrainedConfig) -> int:
    with torch.device("meta"):
        return auto_class.from_config(deepcopy(config), **NO_REMOTE_CODE).num_parameters()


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
    except (UnpicklingError, EOFError) as error:
        raise CheckpointError(
            f"Cannot load {name}: its .bin file is damaged or holds more than weights, and could run code. "
            "Download it again, or use a copy in safetensors."
        ) from error
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        if isinstance(error.__cause__ or error, LocalEntryNotFoundError):
            reason = "it is no folder here, and the Hub cannot be reached"
            advice = "Check the name and the connection."
        elif "trust_remote_code" in str(error):
            reason = "it needs code from its own repository, and nkt_hf runs none"
            advice = "If you trust that code, use the model through Transformers, with trust_remote_code=True."
        elif isinstance(error, SafetensorError) or Path(name).is_dir():
            advice = "The folder is not a whole model or adapter. Copy, download or train it again."
        else:
            advice = "Check the folder or the Hub id. For a private model, run `hf auth login`."
        raise CheckpointError(f"Cannot load {name}: {reason}. {advice}") from error
