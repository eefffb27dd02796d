"""Upload a saved model, and nothing else that its folder holds."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp

from nkt_hf.data.hub import Destination
from nkt_hf.models.card import CARD_NAME
from nkt_hf.models.hosting import ENDPOINT_FILES, write_endpoint_files
from nkt_hf.models.record import RECORD_NAME

# An upload deletes stale remote files with these names. Otherwise an old adapter could shadow a new full model.
MODEL_FILES = [
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "model-?????-of-?????.safetensors",
    "model.safetensors.index.json",
    "adapter_config.json",
    "adapter_model.safetensors",
    "chat_template.jinja",
    "additional_chat_templates/*.jinja",
]
_PUBLISHED = [*MODEL_FILES, "tokenizer.json", "tokenizer_config.json", RECORD_NAME, CARD_NAME]


def push_folder(folder: Path, destination: Destination, message: str, also: Sequence[str] = ()) -> str:
    """Upload the weights, the tokenizer, the record, the card and the files `also`. Return the commit's address."""
    return destination.push(folder, message, [*_PUBLISHED, *also], replaces=MODEL_FILES)


def push_handler(destination: Destination) -> str:
    """Upload what Inference Endpoints needs to run the model as this package does. Return the commit's address."""
    folder = Path(mkdtemp(prefix="nkt-handler-"))  # Kept after a failed push, whose error names it.
    write_endpoint_files(folder)
    commit = destination.push(folder, "Add the handler for Inference Endpoints", ENDPOINT_FILES, replaces=[])
    shutil.rmtree(folder)
    return commit
