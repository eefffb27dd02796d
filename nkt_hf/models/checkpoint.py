"""Load a model, its tokenizer and its record from a folder or a Hub id."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, PreTrainedTokenizerBase
from transformers.utils import ADAPTER_CONFIG_NAME, cached_file

from nkt_hf.errors import CheckpointError
from nkt_hf.models.record import RECORD_NAME, ModelRecord

DEFAULT_MODEL = "google/flan-t5-small"


@dataclass(frozen=True)
class Checkpoint:
    """A loaded model. An adapter is a `PeftModel` around its base; a plain model has the default record."""

    model: Any
    tokenizer: PreTrainedTokenizerBase
    record: ModelRecord


def load_checkpoint(name: str | PathLike[str], trainable: bool = False, **hub: Any) -> Checkpoint:
    """Load in fp32, from safetensors only. `hub` may hold `revision`, `token`, `cache_dir` and `local_files_only`."""
    name = str(name)
    if Path(name).is_dir():
        name = str(Path(name).resolve())  # An adapter records this as its base, and may be loaded from another folder.
    elif name.startswith((".", "/", "~")) or name.count("/") > 1:
        raise CheckpointError(f"Cannot load {name}: there is no such folder.")
    with _explained(name):
        record = find_record(name, **hub) or ModelRecord()
        tokenizer = AutoTokenizer.from_pretrained(name, **hub)
        if _find(name, ADAPTER_CONFIG_NAME, **hub):
            from peft import PeftConfig, PeftModel

            base_name = PeftConfig.from_pretrained(name, **hub).base_model_name_or_path
            with _explained(f"{base_name}, the base model of the adapter {name}"):
                base = _load_weights(base_name, **{key: hub[key] for key in hub.keys() - {"revision"}})
            model = PeftModel.from_pretrained(base, name, is_trainable=trainable, **hub)
        else:
            model = _load_weights(name, **hub)
    return Checkpoint(model, tokenizer, record)


def find_record(name: str, **hub: Any) -> ModelRecord | None:
    """Return a model's record, or None for a plain model or one that was never saved and so has no name."""
    path = _find(name, RECORD_NAME, **hub) if name else None
    return ModelRecord.read(Path(path)) if path else None


def _find(name: str, file: str, **hub: Any) -> str | None:
    """Return the path of one of a model's files, or None if it has no such file."""
    if Path(name).is_dir():
        return str(Path(name, file)) if Path(name, file).is_file() else None
    try:
        return cached_file(name, file, **hub)
    except OSError:  # If the fault is the model id or the network, loading the model will say so.
        return None


def _load_weights(name: str, **hub: Any) -> Any:
    model, report = AutoModelForSeq2SeqLM.from_pretrained(
        name, dtype=torch.float32, use_safetensors=True, output_loading_info=True, **hub
    )
    if missing := report["missing_keys"]:  # Transformers would fill them with random numbers.
        raise CheckpointError(f"{name} lacks {len(missing)} of its weights, such as {min(missing)}.")
    return model


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise CheckpointError(
            f"Cannot load {name}: {reason} Give the folder or the Hub id of a whole sequence-to-sequence model "
            f"or adapter, such as {DEFAULT_MODEL}."
        ) from error
