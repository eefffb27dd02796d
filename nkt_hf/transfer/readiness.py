"""What a dry run checks: that a cell's models and data exist. No weights or datasets are downloaded."""

import logging
from pathlib import Path

from huggingface_hub import hf_hub_download, is_offline_mode
from huggingface_hub.errors import (
    HFValidationError,
    LocalEntryNotFoundError,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
)
from transformers.utils import ADAPTER_CONFIG_NAME, CONFIG_NAME

from nkt_hf.data.catalog.registry import make_builder
from nkt_hf.data.files.roles import TableOptions
from nkt_hf.data.specs import catalog_split, in_catalog, load_spec
from nkt_hf.errors import CheckpointError
from nkt_hf.job.rows import joined
from nkt_hf.models.weights import explained, model_name

logger = logging.getLogger(__name__)


def check_model(name: str) -> None:
    """Raise unless the folder or the Hub has the config of a model or an adapter."""
    place = model_name(name)
    with explained(name):
        if not any(_has_file(place, file) for file in (CONFIG_NAME, ADAPTER_CONFIG_NAME)):
            raise CheckpointError(f"There is no model named {name}, here or on the Hub. Check the name.")


def _has_file(name: str, file: str) -> bool:
    if Path(name).is_dir():
        return Path(name, file).is_file()
    try:
        hf_hub_download(name, file)
    except (RemoteEntryNotFoundError, RepositoryNotFoundError, HFValidationError):
        return False
    except LocalEntryNotFoundError:
        if not is_offline_mode():
            raise
        logger.warning("%s was not checked: it is no folder here, and HF_HUB_OFFLINE is set.", name)
    return True


def check_data(spec: str, split: str, task: str, data_dir: str | None, table: TableOptions) -> None:
    """Raise if a user's table cannot be read, or if a catalog file is missing and cannot be downloaded."""
    if not in_catalog(spec):
        joined({spec: load_spec(spec, split, data_dir, table)}, task)
        return
    builder = make_builder(*catalog_split(spec, split), data_dir)
    builder.check_files()
    if builder.needs_download():
        logger.info("%s will be downloaded.", spec)
