"""Load a model, its tokenizer and its record from a folder or a Hub id."""

import logging
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

from transformers import AutoConfig, AutoTokenizer, PreTrainedConfig, PreTrainedTokenizerBase
from transformers.utils import ADAPTER_CONFIG_NAME

from nkt_hf.errors import CheckpointError, OptionError
from nkt_hf.labels import CLAIM_VERIFICATION, EVIDENCE_LEARNING
from nkt_hf.models.adapters import Model, merged
from nkt_hf.models.backbone import Backbone
from nkt_hf.models.known import known_record
from nkt_hf.models.record import RECORD_KEY, TOKENIZER_CONFIG_NAME, ModelRecord
from nkt_hf.models.record_lookup import attach_record, find_record, read_settings, record_in_config
from nkt_hf.models.registry import backbone_for, backbone_of, backbone_with
from nkt_hf.models.shipped import BASES, is_shipped
from nkt_hf.models.weights import NO_REMOTE_CODE, explained, load_weights, model_name, without_load_report

logger = logging.getLogger(__name__)

HUB_OPTIONS = ("revision", "token", "cache_dir", "local_files_only")
_WRONG_TASK = {
    CLAIM_VERIFICATION: "This model was trained for evidence_learning: it ranks passages, and cannot verify claims. "
    "Give it to EvidenceRanker, `nkt rank` or --ranker.",
    EVIDENCE_LEARNING: "This model was trained for claim_verification, and cannot rank passages. "
    "Give it to Verifier or `nkt verify`.",
}


@dataclass(frozen=True)
class Checkpoint:
    """A loaded model. An adapter is a `PeftModel` around its base; a plain model has the default record."""

    model: Model
    tokenizer: PreTrainedTokenizerBase
    record: ModelRecord


def load_checkpoint(
    name: str | PathLike[str],
    trainable: bool = False,
    task: str = CLAIM_VERIFICATION,
    labels: Mapping[str, str] | None = None,
    backbone: Backbone | None = None,
    for_bf16: bool = False,
    **hub: Any,
) -> Checkpoint:
    """Load a model of any backbone, or an adapter for one.

    A shipped adapter is merged into its base, so it is trained in full, and saved as a model that stands alone.

    Args:
        name: The folder, the Hub id or the name of a shipped adapter.
        trainable: Load for training. This also accepts a model of the other task, and an encoder with no head. A
            model that answers supported or not gets a new head or the default prompt.
        task: `claim_verification` or `evidence_learning`.
        labels: Maps the model's class names or label words to labels, and overrides its record.
        backbone: The preferred backbone, if several can load the model.
        for_bf16: The model will be scored in bf16, so a large one is loaded in it. An adapter is always loaded in fp32,
            because merging it in bf16 would round much of it away.
        hub: Any of `HUB_OPTIONS`.
    """
    is_default = is_shipped(name)
    if is_default and hub.get("revision"):
        raise OptionError(f"{name} is part of nkt_hf and has no revisions. Leave it out, or name {BASES[str(name)]}.")
    shown = str(name) if is_default else model_name(name)
    name = model_name(name)
    with explained(shown):
        stored = find_record(name, **hub)
        if stored and (is_default or not trainable):
            check_task(stored, task)

        adapter = read_settings(name, ADAPTER_CONFIG_NAME, **hub)
        base_name, base_hub, description = name, hub, name
        if adapter:
            base_name = adapter["base_model_name_or_path"]
            base_hub = hub | {"revision": adapter.get("revision")}
            description = f"{base_name}, the base model of the adapter {shown}"
            backbone = backbone_with("peft_task", adapter.get("task_type")) or backbone

        with explained(description):
            config = AutoConfig.from_pretrained(base_name, **NO_REMOTE_CODE, **base_hub)
            stored = stored or record_in_config(config)
            if stored is None and not trainable and task == CLAIM_VERIFICATION:
                stored = known_record(config)
            if stored and trainable and stored.is_supported_or_not:
                stored = ModelRecord(datasets=stored.datasets)
            if stored:
                setattr(config, RECORD_KEY, stored.to_dict())  # The choice of a backbone may depend on it.
            for_task = stored if stored and stored.task == task else None
            backbone = backbone_for(config, backbone)
            new_head = backbone.prepare_head(config, task, for_task, labels or {}, may_add=trainable or bool(adapter))
            if new_head and not adapter:
                logger.info("%s has no classes for this task, so it gets a new head.", name)
            with without_load_report() if new_head and adapter else nullcontext():  # The adapter has the head.
                model = load_weights(
                    backbone.auto_class, base_name, config, new_head, for_bf16 and not adapter, **base_hub
                )

        if adapter and read_settings(name, TOKENIZER_CONFIG_NAME, **hub) is None:  # PEFT saves no tokenizer.
            tokenizer = _load_tokenizer(base_name, config, base_hub)
        else:
            tokenizer = _load_tokenizer(name, config, hub)
        if adapter:
            from peft import PeftModel

            model = PeftModel.from_pretrained(model, name, is_trainable=trainable, **hub)
        if is_default:
            model = merged(model).requires_grad_(True)  # PEFT froze the base.

    record = record_for_task(model, tokenizer, task, stored, labels)
    if stored or labels:
        attach_record(model, record)
    return Checkpoint(model, tokenizer, record)


def record_for_task(
    model: Model,
    tokenizer: PreTrainedTokenizerBase,
    task: str,
    stored: ModelRecord | None,
    labels: Mapping[str, str] | None = None,
) -> ModelRecord:
    """Return the model's record for a task. From a stored record of the other task, keep only the datasets."""
    for_task = stored if stored and stored.task == task else None
    record = backbone_of(model).record_for(model, tokenizer, task, for_task, labels or {})
    return replace(record, datasets=stored.datasets) if stored else record


def check_task(record: ModelRecord, task: str) -> None:
    if record.task != task:
        raise CheckpointError(_WRONG_TASK[task])


def _load_tokenizer(name: str, config: PreTrainedConfig, hub: Mapping[str, Any]) -> PreTrainedTokenizerBase:
    tokenizer = AutoTokenizer.from_pretrained(name, **NO_REMOTE_CODE, **hub)
    # Without its files, Transformers builds a tokenizer that holds little but the special tokens.
    if len(tokenizer) < min(10 + len(tokenizer.all_special_ids), config.get_text_config().vocab_size / 2):
        raise CheckpointError(f"{name} lacks its tokenizer's files. Copy or download it again.")
    return tokenizer
