"""Keep a shipped model in the cache, merged and quantized, so that a later start only maps its files.

Mapped weights take memory only once they are read, and most of an embedding table never is.
"""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from huggingface_hub import constants as hub_constants
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers.utils import ADAPTER_CONFIG_NAME, SAFE_WEIGHTS_NAME

from nkt_hf.errors import CheckpointError
from nkt_hf.models import shipped
from nkt_hf.models.checkpoint import Checkpoint, load_checkpoint
from nkt_hf.models.record import read_json
from nkt_hf.models.work_folder import WorkFolder, key_of, model_identity

logger = logging.getLogger(__name__)


def load_kept(name: str, task: str, **hub: Any) -> tuple[Checkpoint, Path | None]:
    """Return a shipped model and its folder in the cache. If the cache is of no use, it is merged in memory."""
    adapter = read_json(Path(shipped.location(name), ADAPTER_CONFIG_NAME))
    cache = WorkFolder(Path(hub_constants.HF_ASSETS_CACHE, "nkt_hf"))

    def merge(folder: Path) -> None:
        merged = load_checkpoint(name, task=task, **hub)
        logger.info("Keeping %s in %s, for a quicker start.", name, folder.parent)
        for part in (merged.model, merged.tokenizer):
            part.save_pretrained(folder)

    try:
        folder = cache.once("models", key_of(model_identity(name), adapter, task), merge)
    except OSError as error:
        logger.info("%s cannot be kept in the cache: %s", name, error)
        return load_checkpoint(name, task=task, **hub), None
    try:
        loaded = load_checkpoint(folder, task=task)
    except CheckpointError:
        shutil.rmtree(folder, ignore_errors=True)  # It is damaged, and the next start makes it again.
        return load_checkpoint(name, task=task, **hub), None
    # Cards and adapters name the model that this one came from.
    base = adapter["base_model_name_or_path"]
    loaded.model.name_or_path = loaded.model.config.name_or_path = loaded.tokenizer.name_or_path = base
    return loaded, folder


def kept_tensors(folder: Path, key: str, compute: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    """Return tensors that depend only on the model in `folder` and on `key`."""
    try:
        kept = WorkFolder(folder).once("tensors", key, lambda new: save_file(compute(), new / SAFE_WEIGHTS_NAME))
        return load_file(kept / SAFE_WEIGHTS_NAME)
    except (OSError, SafetensorError):
        shutil.rmtree(folder / "tensors" / key, ignore_errors=True)
        return compute()
