"""Attach a record to a model, and find it again after the model is saved, pushed or merged.

The stock `save_pretrained` and `push_to_hub` do not write `nkt_config.json`. So the record is also copied into the
model's config, an adapter's config and, for an adapter that is merged later, the tokenizer's config.
"""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import (
    HFValidationError,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from packaging.version import Version
from transformers import PreTrainedConfig, PreTrainedTokenizerBase
from transformers.utils import ADAPTER_CONFIG_NAME, CONFIG_NAME

from nkt_hf.errors import CheckpointError
from nkt_hf.models.adapters import Model, adapter_configs
from nkt_hf.models.record import RECORD_KEY, RECORD_NAME, TOKENIZER_CONFIG_NAME, ModelRecord, read_json
from nkt_hf.models.shipped import location

logger = logging.getLogger(__name__)

# This package needs this version of Transformers, so a model that an older version saved has no record.
_FIRST_TRANSFORMERS = Version("5.27")


class _UnreachableError(Exception):
    """Neither the Hub nor the cache can say whether a file exists."""


def attach_record(model: Model, record: ModelRecord) -> None:
    """Put the record where the model's own `save_pretrained` writes it."""
    setattr(model.config, RECORD_KEY, record.to_dict())
    for config in adapter_configs(model):
        # The one free-form field of an adapter's config. PEFT itself uses it only where there is no task type.
        if config.task_type is not None:
            config.auto_mapping = {RECORD_KEY: record.to_dict()}


def record_in_config(config: PreTrainedConfig) -> ModelRecord | None:
    return _copy_in(vars(config), config.name_or_path)


def record_of(model: Model, tokenizer: PreTrainedTokenizerBase) -> ModelRecord | None:
    """Return the record of a model that is loaded already, or None if it is a plain one."""
    adapters = adapter_configs(model)
    for config in adapters:
        if record := _copy_in(config.auto_mapping, "The adapter"):
            return record

    own = record_in_config(model.config)
    from_tokenizer = _copy_in(tokenizer.init_kwargs, tokenizer.name_or_path)
    if own is None or adapters:  # Some stored checkpoints have only `nkt_config.json`, so look in their folder.
        name = model.config.name_or_path
        if own is None and (Path(name).is_dir() or not _predates_records(model.config.transformers_version)):
            own = find_record(name)
        if from_tokenizer is None and tokenizer.name_or_path != name:
            from_tokenizer = find_record(tokenizer.name_or_path)
    if adapters and own and from_tokenizer and from_tokenizer.datasets == own.datasets:
        return from_tokenizer  # The other is the base model's.
    return _later(own, from_tokenizer)


def find_record(name: str, **hub: Any) -> ModelRecord | None:
    """Return the record of a folder or a Hub id, or None for a plain model."""
    if not name:
        return None
    adapter = read_settings(name, ADAPTER_CONFIG_NAME, **hub)
    config = None if adapter else read_settings(name, CONFIG_NAME, **hub)
    copy = _copy_in(adapter.get("auto_mapping") if adapter else config, name)
    try:
        path = _fetch(name, RECORD_NAME, **hub)
    except _UnreachableError as error:
        if copy is None and not (config and _predates_records(config.get("transformers_version"))):
            raise CheckpointError(
                f"Cannot load {name}: the Hub cannot be reached, and without its {RECORD_NAME} the model may get "
                "the wrong prompt. Check the name and the connection, or load it from a folder. For a model that is "
                "loaded already, pass record=."
            ) from error
        path = None
    own = _reconciled(ModelRecord.read(path) if path else None, copy, name)
    return _later(own, _copy_in(read_settings(name, TOKENIZER_CONFIG_NAME, **hub), name))


def read_settings(name: str, file: str, **hub: Any) -> dict[str, Any] | None:
    """Return one of a model's JSON files, or None. A network error is left for `from_pretrained` to report."""
    try:
        path = _fetch(name, file, **hub)
    except _UnreachableError:
        return None
    return read_json(path) if path else None


def _fetch(name: str, file: str, **hub: Any) -> Path | None:
    """Return the path of one of a model's files, or None if it is known to have no such file."""
    name = location(name)
    if Path(name).is_dir():
        return Path(name, file) if Path(name, file).is_file() else None
    try:
        return Path(hf_hub_download(name, file, **hub))
    except (RemoteEntryNotFoundError, RepositoryNotFoundError, RevisionNotFoundError, HFValidationError):
        return None
    except Exception as error:  # The client's HTTP, transport and offline errors share no other base.
        # The cache remembers a file that the Hub did not have.
        if try_to_load_from_cache(name, file, hub.get("cache_dir"), hub.get("revision")) is None:
            raise _UnreachableError from error
        return None


def _copy_in(settings: dict[str, Any] | None, place: str) -> ModelRecord | None:
    fields = (settings or {}).get(RECORD_KEY)
    return None if fields is None else ModelRecord.from_dict(fields, f"The record of {place}")


def _predates_records(transformers_version: str | None) -> bool:
    return transformers_version is None or Version(transformers_version) < _FIRST_TRANSFORMERS


def _reconciled(in_file: ModelRecord | None, in_config: ModelRecord | None, name: str) -> ModelRecord | None:
    """Prefer the file if only its calibration or `max_length` differs. Otherwise it is left from other weights."""
    if in_file is None or in_config is None:
        return in_file or in_config
    if in_file == replace(in_config.with_calibration_of(in_file), max_length=in_file.max_length):
        return in_file
    logger.warning("%s: %s is not the record that was saved with the weights, and is passed over.", name, RECORD_NAME)
    return in_config


def _later(own: ModelRecord | None, from_tokenizer: ModelRecord | None) -> ModelRecord | None:
    """Return the newer record. A merged adapter has its base's config, and its own record in the tokenizer."""
    if own is None or from_tokenizer is None:
        return own or from_tokenizer
    count = len(own.datasets)
    trained_further = len(from_tokenizer.datasets) > count and from_tokenizer.datasets[:count] == own.datasets
    return from_tokenizer if trained_further else own
