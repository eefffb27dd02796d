"""The backbone of token classifiers that mark the unsupported words of a claim, as LettuceDetect's do."""

from collections.abc import Mapping

import torch
from torch import Tensor
from transformers import AutoModelForTokenClassification, PreTrainedConfig, PreTrainedModel

from nkt_hf.errors import OptionError
from nkt_hf.labels import REFUTES, SUPPORTS
from nkt_hf.models.adapters import Model, base_model
from nkt_hf.models.backbone import Batch, Prompter, Tokenizer, has_class_suffix
from nkt_hf.models.classifier.backbone import Classifier
from nkt_hf.models.record import ModelRecord
from nkt_hf.models.record_lookup import record_in_config

_HEAD = "ForTokenClassification"


class TokenClassifier(Classifier):
    auto_class = AutoModelForTokenClassification
    peft_task = "TOKEN_CLS"
    pipeline_tag = "token-classification"
    span_threshold = 0.5  # As in LettuceDetect.

    def recognizes(self, config: PreTrainedConfig) -> bool:
        """A tagger that is not known to mark spans is a plain encoder, which `Classifier` can give a head."""
        record = record_in_config(config) if has_class_suffix(config, _HEAD) else None
        return record is not None and record.marks_spans and record.is_supported_or_not

    def owns(self, model: PreTrainedModel) -> bool:
        return has_class_suffix(model, _HEAD)

    def prepare_head(
        self, config: PreTrainedConfig, task: str, stored: ModelRecord | None, labels: Mapping[str, str], may_add: bool
    ) -> bool:
        return False

    def record_for(
        self, model: Model, tokenizer: Tokenizer, task: str, stored: ModelRecord | None, labels: Mapping[str, str]
    ) -> ModelRecord:
        return super().record_for(model, tokenizer, task, _checked(stored, model), labels)

    def prompter(self, model: Model, tokenizer: Tokenizer, record: ModelRecord) -> Prompter:
        return super().prompter(model, tokenizer, _checked(record, model))

    def model_inputs(self, model: Model, batch: Batch) -> Batch:
        return {name: value for name, value in batch.items() if name != "claim_lengths"}

    def marks_spans(self, model: Model) -> bool:
        return True

    def answer_logits(self, logits: Tensor, batch: Batch) -> Tensor:
        """A claim is as supported as its least supported token. Its last token is the separator, which has no say."""
        ends = batch["attention_mask"].sum(1, keepdim=True)
        lengths = ends.new_tensor(batch["claim_lengths"])[:, None]
        rows = torch.arange(len(logits), device=logits.device)[:, None]
        offsets = torch.arange(max(batch["claim_lengths"]), device=logits.device)
        tokens = logits[rows, torch.minimum(ends - lengths + offsets, ends - 2)]
        least_supported = (tokens[..., REFUTES:].logsumexp(-1) - tokens[..., SUPPORTS]).argmax(1, keepdim=True)
        return torch.cat([tokens[rows, least_supported], tokens], dim=1)

    def prepare_training(self, model: Model, fp16: bool, fsdp: bool) -> None:
        raise OptionError("A token classifier cannot be trained. Pass its folder or Hub id, and it gets a new head.")

    def usage(self, name: str, record: ModelRecord, is_adapter: bool) -> str:
        return ""


def _checked(record: ModelRecord | None, model: Model) -> ModelRecord:
    if record is None or not record.marks_spans:
        raise OptionError(
            f"A {type(base_model(model)).__name__} has no head that can answer, unless its record has marks_spans=True."
        )
    return record
