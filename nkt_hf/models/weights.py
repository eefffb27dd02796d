"""Load a model's weights, with a clear error if the load fails or any weight is missing."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors import SafetensorError
from transformers import PreTrainedConfig, PreTrainedModel

from nkt_hf.errors import CheckpointError, NktError
from nkt_hf.models.record import ModelRecord

# By default Transformers swaps some layers for kernels, which a GPU's first step fetches from the Hub.
STOCK_LAYERS = {"use_kernels": False}


@dataclass(frozen=True)
class LoadRequest:
    """The arguments of `Backbone.load`.

    Attributes:
        name: Its folder or Hub id.
        config: Its config, which a backbone may change before it loads the weights.
        task: `claim_verification` or `evidence_learning`.
        record: The record that was stored for this task, if any.
        labels: The user's mapping from the model's answers to labels.
        trainable: Whether it is about to be trained.
        for_adapter: Whether an adapter is about to be loaded onto it.
        hub: `revision`, `token`, `cache_dir` or `local_files_only`.
    """

    name: str
    config: PreTrainedConfig
    task: str
    record: ModelRecord | None
    labels: Mapping[str, str]
    trainable: bool
    for_adapter: bool
    hub: Mapping[str, Any]

    def weights(self, auto_class: type, new_head: bool = False) -> PreTrainedModel:
        """Load in fp32. Missing weights are an error, except in a `new_head`: Transformers would make them random."""
        model, report = auto_class.from_pretrained(  # type: ignore[attr-defined]
            self.name,
            config=self.config,
            dtype=torch.float32,
            use_safetensors=None if self.trainable else True,  # BioBERT and SciBERT were published before safetensors.
            ignore_mismatched_sizes=new_head,
            output_loading_info=True,
            **STOCK_LAYERS,
            **self.hub,
        )
        missing = report["missing_keys"]
        if new_head:
            missing = [key for key in missing if key.startswith(f"{model.base_model_prefix}.") and "pooler" not in key]
        if missing:
            raise CheckpointError(f"{self.name} lacks {len(missing)} of its weights, such as {min(missing)}.")
        return model


def model_name(name: str | PathLike[str]) -> str:
    """Return a Hub id unchanged, and a folder as an absolute path, because adapters and indexes store the name."""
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
