"""The backbone of sequence classifiers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification, DataCollatorWithPadding, PreTrainedConfig, PreTrainedModel

from nkt_hf.errors import CheckpointError
from nkt_hf.labels import EVIDENCE_LEARNING, TASK_LABELS
from nkt_hf.models.adapters import Model
from nkt_hf.models.backbone import Backbone, Batch, Collator, PackedPath, Prompter, Tokenizer, has_class_suffix
from nkt_hf.models.classifier import packed
from nkt_hf.models.classifier.classes import class_names, names_these_classes
from nkt_hf.models.classifier.pairs import PairPrompter
from nkt_hf.models.label_systems import IMPOSSIBLE_LOGIT, LABEL_SYSTEM, within_label_system
from nkt_hf.models.packing import Pack
from nkt_hf.models.record import ModelRecord
from nkt_hf.models.tokenizing import window

_HEAD = "ForSequenceClassification"
_USAGE = """\
Without nkt_hf, give it the {order} as a pair. {legend}.

```python
from transformers import AutoModelForSequenceClassification, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained({name!r})
model = AutoModelForSequenceClassification.from_pretrained({name!r}{classes}){needs}
print(model(**tokenizer({pair}, return_tensors="pt")).logits)
```

nkt_hf also cuts the evidence to fit {record.max_length} tokens, keeps a two-way answer to the two labels,
and {calibration}."""


class Classifier(Backbone):
    auto_class = AutoModelForSequenceClassification
    trainer = "WeightedClassifierTrainer"
    peft_task = "SEQ_CLS"
    pipeline_tag = "text-classification"

    def recognizes(self, config: PreTrainedConfig) -> bool:
        return has_class_suffix(config, _HEAD) or not config.is_encoder_decoder

    def owns(self, model: PreTrainedModel) -> bool:
        return has_class_suffix(model, _HEAD)

    def prepare_head(
        self, config: PreTrainedConfig, task: str, stored: ModelRecord | None, labels: Mapping[str, str], may_add: bool
    ) -> bool:
        """Keep the head if its classes fit the task. Otherwise configure a new one."""
        name, has_head = config.name_or_path, has_class_suffix(config, _HEAD)
        if not (has_head or may_add):
            raise CheckpointError(
                f"{name} is an encoder with no trained head. Train it first: nkt train --model {name}"
            )
        labels = {} if stored else labels  # With a record, they may name an adapter's classes.
        head_suits = has_head and (names_these_classes(stored, config) or class_names(config, task, labels))
        if head_suits or not may_add:
            return False
        config.id2label = dict(enumerate(TASK_LABELS[task]))
        config.label2id = {label: index for index, label in config.id2label.items()}
        config.problem_type = None
        return True

    def record_for(
        self, model: Model, tokenizer: Tokenizer, task: str, stored: ModelRecord | None, labels: Mapping[str, str]
    ) -> ModelRecord:
        config = model.config
        if stored and names_these_classes(stored, config):
            if not labels:
                return stored
            record = stored
        else:
            record = ModelRecord(task, {}, {}, min(ModelRecord.max_length, window(config, tokenizer)))
        meanings = {name: label for label, name in record.label_words.items()} | dict(labels)
        names = class_names(config, task, meanings, needs_refutes=False)
        if names is None:
            classes = list(config.id2label.values())
            raise CheckpointError(
                f"The classes of {config.name_or_path or 'the model'} are {', '.join(classes)}, which do not say which "
                f"is which of {', '.join(TASK_LABELS[task])}. Map each by name, with labels={{{classes[0]!r}: NAME}} "
                f"or --model-label {classes[0]}=NAME, or choose another model."
            )
        return replace(record, label_words=names)

    def prompter(self, model: Model, tokenizer: Tokenizer, record: ModelRecord) -> Prompter:
        return PairPrompter(tokenizer, record, model.config)

    def collator(self, tokenizer: Tokenizer) -> Collator:
        return DataCollatorWithPadding(tokenizer)

    def model_inputs(self, model: Model, batch: Batch) -> Batch:
        return {name: value for name, value in batch.items() if name != "labels"}

    def label_logits(self, logits: Tensor, label_ids: Tensor) -> Tensor:
        """Append two constant logits, which the ids `ZERO_LOGIT` and `NO_CLASS` select."""
        zero = torch.zeros_like(logits[..., :1])
        return torch.cat([logits, zero, zero + IMPOSSIBLE_LOGIT], dim=-1)[..., label_ids]

    def head(self, model: PreTrainedModel) -> list[nn.Module]:
        body = set(model.base_model.modules())
        layers = [layer for layer in model.modules() if layer not in body and isinstance(layer, nn.Linear)]
        return [layer for layer in layers if layer.out_features == model.config.num_labels]

    def packed_path(self, model: Model) -> PackedPath | None:
        return self._packed_logits if packed.can_pack(model) else None

    def _packed_logits(self, model: PreTrainedModel, rows: Pack, label_ids: Tensor | None) -> Tensor:
        logits = packed.class_logits(model, rows)
        return logits if label_ids is None else self.label_logits(logits, label_ids)

    def marks_spans(self, model: Model) -> bool:
        return packed.can_pack(model)

    def holds_in_int8(self, model: Model) -> bool:
        return model.config.model_type == "deberta-v2" and packed.can_pack(model)

    def loss_inputs(self, logits: Tensor, batch: Batch, label_ids: Tensor | None) -> tuple[Tensor, Tensor]:
        """A classifier has no label adaptation prefix, so mask the labels outside each row's label system."""
        if label_ids is not None:
            logits = within_label_system(self.label_logits(logits, label_ids), batch[LABEL_SYSTEM])
        return logits, batch["labels"]

    def learning_rate(self, rows: int, is_adapter: bool) -> float:
        return 2e-5

    def lora_options(self, model: PreTrainedModel) -> dict[str, Any]:
        # Save the pooler too. It may be newly initialized, and would be random again when the adapter is loaded.
        return {"modules_to_save": ["pooler", "pre_classifier"]}

    def usage(self, name: str, record: ModelRecord, is_adapter: bool) -> str:
        if record.templates:  # The example shows a plain pair.
            return ""
        claim, evidence = '"Mars has no moons."', '"Mars has two moons."'
        ranks = record.task == EVIDENCE_LEARNING
        return _USAGE.format(
            name=name,
            record=record,
            legend=record.legend(),
            calibration=record.calibration(),
            order="claim and then the passage" if ranks else "evidence and then the claim",
            pair=f"{claim}, {evidence}" if ranks else f"{evidence}, {claim}",
            classes=f", num_labels={len(record.label_words)}, ignore_mismatched_sizes=True" if is_adapter else "",
            needs="  # needs peft" if is_adapter else "",
        )
