"""Load a model, its tokenizer and its record from a folder or a Hub id."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors import SafetensorError
from transformers import (
    AutoConfig,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedTokenizerBase,
)
from transformers.utils import ADAPTER_CONFIG_NAME, cached_file

from nkt_hf.errors import CheckpointError, NktError, OptionError
from nkt_hf.labels import CLAIM_VERIFICATION, EVIDENCE_LEARNING, TASK_LABELS
from nkt_hf.models.classifier import PairEncoder, class_names, classifier_record, is_classifier
from nkt_hf.models.prompts import Prompter
from nkt_hf.models.record import RECORD_NAME, ModelRecord

logger = logging.getLogger(__name__)

RowEncoder = Prompter | PairEncoder
_WRONG_TASK = {
    CLAIM_VERIFICATION: "This model was trained for evidence_learning: it ranks passages, and cannot verify claims. "
    "Give it to EvidenceRanker, `nkt rank` or --ranker.",
    EVIDENCE_LEARNING: "This model was trained for claim_verification, and cannot rank passages. "
    "Give it to Verifier or `nkt verify`.",
}


@dataclass(frozen=True)
class Checkpoint:
    """A loaded model. An adapter is a `PeftModel` around its base; a plain model has the default record."""

    model: Any
    tokenizer: PreTrainedTokenizerBase
    record: ModelRecord


def load_checkpoint(
    name: str | PathLike[str],
    trainable: bool = False,
    task: str = CLAIM_VERIFICATION,
    labels: Mapping[str, str] | None = None,
    **hub: Any,
) -> Checkpoint:
    """Load a sequence-to-sequence model, a sequence classifier or an adapter for either, in fp32.

    Args:
        name: The folder or the Hub id.
        trainable: Load it to be trained. Then a model of the other task is taken too, an encoder gets a new head, and
            weights need not be safetensors.
        task: What it is to do.
        labels: The label that each of a classifier's classes stands for, where its name does not say.
        hub: `revision`, `token`, `cache_dir` or `local_files_only`.
    """
    name = model_name(name)
    with explained(name):
        record = find_record(name, **hub)
        if record and not trainable:
            check_task(record, task)
        config_name, config_hub = name, hub
        if is_adapter := bool(_find(name, ADAPTER_CONFIG_NAME, **hub)):
            from peft import PeftConfig, PeftModel

            config_name = PeftConfig.from_pretrained(name, **hub).base_model_name_or_path
            config_hub = {key: hub[key] for key in hub.keys() - {"revision"}}
        with explained(f"{config_name}, the base model of the adapter {name}" if is_adapter else name):
            config = AutoConfig.from_pretrained(config_name, **config_hub)
            model = _load_weights(config_name, config, task, labels, record, trainable, is_adapter, **config_hub)
        tokenizer = AutoTokenizer.from_pretrained(name, **hub)
        if len(tokenizer) < min(10 + len(tokenizer.all_special_ids), config.vocab_size / 2):
            raise CheckpointError(f"{name} lacks its tokenizer's files. Copy or download it again.")
        if is_adapter:
            model = PeftModel.from_pretrained(model, name, is_trainable=trainable, **hub)
    if record is None or record.task != task:
        record = replace(default_record(model, tokenizer, task, labels), datasets=record.datasets if record else [])
    return Checkpoint(model, tokenizer, record)


def model_name(name: str | PathLike[str]) -> str:
    """Return a Hub id as it is, and a folder in full: an adapter or an index records it, and is used from elsewhere."""
    if Path(name).is_dir():
        return str(Path(name).resolve())
    if str(name).startswith((".", "/", "~")) or str(name).count("/") > 1:
        raise CheckpointError(f"Cannot load {name}: there is no such folder.")
    return str(name)


def check_task(record: ModelRecord, task: str) -> None:
    if record.task != task:
        raise CheckpointError(_WRONG_TASK[task])


def default_record(model: Any, tokenizer: Any, task: str, labels: Mapping[str, str] | None = None) -> ModelRecord:
    return classifier_record(model, tokenizer, task, labels) if is_classifier(model) else ModelRecord.for_task(task)


def row_encoder(model: Any, tokenizer: Any, record: ModelRecord) -> RowEncoder:
    return PairEncoder(tokenizer, record, model.config) if record.is_classifier else Prompter(tokenizer, record)


def find_record(name: str, **hub: Any) -> ModelRecord | None:
    """Return a model's record, or None for a plain model or one that was never saved and so has no name."""
    path = _find(name, RECORD_NAME, **hub) if name else None
    return ModelRecord.read(Path(path)) if path else None


def ready_to_predict(model: Any, device: str | torch.device | None) -> Any:
    """Merge an adapter into its base, and move the model to the device: by default the accelerator, if there is one."""
    if hasattr(model, "merge_and_unload") and not model.active_peft_config.is_prompt_learning:
        model = model.merge_and_unload()
    try:
        return model.to(device or torch.accelerator.current_accelerator(check_available=True) or "cpu").eval()
    except (RuntimeError, AssertionError) as error:  # A torch built without CUDA raises the latter.
        raise OptionError(f"Cannot run on the device {device or 'found'}: {error}") from error


def _find(name: str, file: str, **hub: Any) -> str | None:
    """Return the path of one of a model's files, or None if it has no such file."""
    if Path(name).is_dir():
        return str(Path(name, file)) if Path(name, file).is_file() else None
    try:
        return cached_file(name, file, **hub)
    except OSError:  # If the fault is the model id or the network, loading the model will say so.
        return None


def _load_weights(
    name: str,
    config: Any,
    task: str,
    labels: Mapping[str, str] | None,
    record: ModelRecord | None,
    trainable: bool,
    is_adapter: bool,
    **hub: Any,
) -> Any:
    has_head = any(kind.endswith("ForSequenceClassification") for kind in config.architectures or ())
    classifies = has_head or not config.is_encoder_decoder
    fits = has_head and class_names(config, task, labels) is not None
    # An adapter brings the head that it was trained with.
    own = has_head and record is not None and record.task == task
    own = own and set(record.label_words.values()) <= set(config.id2label.values())  # type: ignore[union-attr]
    if new_head := classifies and not (fits or own) and (trainable or is_adapter):
        config.id2label = dict(enumerate(TASK_LABELS[task]))
        config.label2id = {label: index for index, label in config.id2label.items()}
        config.problem_type = None
        if not is_adapter:
            logger.info("%s has no classes named for this task, so it gets a head that has.", name)
    elif classifies and not has_head:
        raise CheckpointError(f"{name} is an encoder with no trained head. Train it first: nkt train --model {name}")
    kind = AutoModelForSequenceClassification if classifies else AutoModelForSeq2SeqLM
    model, report = kind.from_pretrained(
        name,
        config=config,
        dtype=torch.float32,
        use_safetensors=None if trainable else True,  # BioBERT and SciBERT were published before safetensors.
        ignore_mismatched_sizes=new_head,
        output_loading_info=True,
        **hub,
    )
    body = f"{model.base_model_prefix}." if new_head else ""
    missing = [key for key in report["missing_keys"] if key.startswith(body) and not (new_head and "pooler" in key)]
    if missing:  # Transformers would fill them with random numbers.
        raise CheckpointError(f"{name} lacks {len(missing)} of its weights, such as {min(missing)}.")
    return model


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn a failure to load a model into a short message with the way out."""
    try:
        yield
    except NktError:
        raise
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        if isinstance(error.__cause__ or error, LocalEntryNotFoundError):
            reason, advice = "it is no folder here, and the Hub cannot be reached", "Check the name and the connection."
        elif isinstance(error, SafetensorError) or Path(name).is_dir():
            advice = "The folder is not a whole model or adapter. Copy, download or train it again."
        else:
            advice = "Check the folder or the Hub id. For a private model, run `hf auth login`."
        raise CheckpointError(f"Cannot load {name}: {reason}. {advice}") from error
