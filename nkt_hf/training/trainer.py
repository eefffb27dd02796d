"""A `Trainer` with the weighted loss of NKT Eq. 7, for every kind of model."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase, TrainingArguments
from transformers.trainer_utils import TrainOutput
from transformers.utils import ModelOutput

from nkt_hf.data import schema
from nkt_hf.errors import OptionError
from nkt_hf.labels import LABELS, NOT_SUPPORTED, REFUTES
from nkt_hf.models.adapters import Model, base_model
from nkt_hf.models.backbone import Backbone, Batch, Collator
from nkt_hf.models.checkpoint import load_checkpoint
from nkt_hf.models.label_systems import LABEL_SYSTEM
from nkt_hf.models.record import ModelRecord
from nkt_hf.models.registry import backbone_of, backbone_with
from nkt_hf.training.arguments import WeightedTrainingArguments
from nkt_hf.training.encoding import LABEL
from nkt_hf.training.evaluation import EvaluationMixin
from nkt_hf.training.forward import ForwardMixin
from nkt_hf.training.freezing import freeze_lower_layers
from nkt_hf.training.loaders import LoaderMixin
from nkt_hf.training.loss import weighted_cross_entropy, with_pooled_labels
from nkt_hf.training.loss_columns import LOSS_COLUMNS, LossParts
from nkt_hf.training.publishing import PublishingMixin
from nkt_hf.training.raw_rows import Rows, column_names, source_entries
from nkt_hf.training.sharding import name_layers
from nkt_hf.training.span_labels import SPAN_LABELS, span_loss

logger = logging.getLogger(__name__)


@dataclass
class WeightedOutput(ModelOutput):
    """A batch's loss, with the logits and targets of its cross-entropy. Only raw rows have `label_logits`."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    targets: Tensor | None = None
    label_logits: Tensor | None = None


class WeightedTrainer(LoaderMixin, ForwardMixin, EvaluationMixin, PublishingMixin):
    """Trains any kind of model, weighting each row's loss by 1 + alpha.

    The loss of an optimizer step is the sum of its rows' weighted cross-entropies, over all micro-batches and
    processes, divided by their number.

    A dataset holds raw rows, which are read as by `read_pairs`, or tokenized rows (`input_ids`, `labels`). Either may
    have `alpha`. For raw rows, predictions are the label logits, of shape (rows, labels), and the default metrics are
    accuracy and F1. `predict` also takes rows with no label. A `spans` column teaches a classifier to mark the
    unsupported words of a claim.

    Args:
        model: A model, a PEFT model around one, or a folder or Hub id to load.
        args: `WeightedTrainingArguments`, or any `TrainingArguments`.
        record: The prompt and label words. By default the checkpoint's, or else the default for this kind of model.

    The other arguments are `Trainer`'s.

    Example:
        >>> args = nkt_hf.WeightedTrainingArguments("runs/any")
        >>> trainer = nkt_hf.WeightedTrainer("google/flan-t5-small", args)
        >>> trainer.predict([{"premise": "Mars has two moons.", "hypothesis": "Mars has no moons."}]).predictions.shape
        (1, 3)
    """

    # A subclass for one kind of model sets this to that kind's `Backbone.trainer`.
    named: ClassVar[str | None] = None

    # Set by `Trainer`.
    train_dataset: Any
    eval_dataset: Any
    model: Model

    def __init__(
        self,
        model: Model | str | PathLike[str] | None = None,
        args: TrainingArguments | None = None,
        data_collator: Collator | None = None,
        train_dataset: Rows | None = None,
        eval_dataset: Rows | dict[str, Rows] | None = None,
        processing_class: PreTrainedTokenizerBase | None = None,
        *,
        record: ModelRecord | None = None,
        **kwargs: Any,
    ) -> None:
        args = args or WeightedTrainingArguments()
        if kwargs.get("compute_loss_func"):
            raise OptionError("compute_loss_func would replace the weighted loss, and never sees alpha. Leave it out.")
        if isinstance(model, str | PathLike):
            own_kind = backbone_with("trainer", self.named)
            loaded = load_checkpoint(model, trainable=True, task=schema.task_of(train_dataset), backbone=own_kind)
            model = loaded.model
            processing_class = processing_class or loaded.tokenizer
            record = record or loaded.record
        if model is not None:  # Fail before `Trainer` creates a folder or a repository.
            self._checked_backbone(model)
        tokenizer = processing_class or getattr(data_collator, "tokenizer", None)
        if tokenizer is None and data_collator is None:
            raise OptionError("Pass the tokenizer as processing_class.")
        super().__init__(model, args, data_collator, train_dataset, eval_dataset, tokenizer, **kwargs)

        self.backbone = self._checked_backbone(self.model)
        self._prepare_model()
        self.data_collator = data_collator or self.backbone.collator(tokenizer)
        self.loss_is_scaled_for_ga = True
        self._drops_columns = args.remove_unused_columns or data_collator is None
        self._given_record = record

        self.given_train_dataset = train_dataset
        self.train_dataset = self._prepare_rows(train_dataset, to_train=True)
        if isinstance(eval_dataset, dict):
            self.eval_dataset = {name: self._prepare_rows(rows) for name, rows in eval_dataset.items()}
        else:
            self.eval_dataset = self._prepare_rows(eval_dataset)

        # The record to save. With tokenized rows the prompt is unknown, so it is only what the user passed.
        self.record: ModelRecord | None = record
        if self.train_dataset is not train_dataset:
            datasets = self.prompter.record.datasets + source_entries(train_dataset)
            # Training makes the calibration stale, and the spans too unless they are trained again.
            marks_spans = SPAN_LABELS in column_names(self.train_dataset)
            self.record = replace(
                self.prompter.record,
                datasets=datasets,
                temperature=1.0,
                offsets={},
                marks_spans=marks_spans,
                english_only=False,  # The rows may be in any language.
            )
            if self.model.can_generate():
                one_token = {"max_new_tokens": 1, "forced_bos_token_id": None, "forced_eos_token_id": None}
                self.model.generation_config.update(**one_token)

    def _prepare_model(self) -> None:
        # Read `mixed_precision` and not `fp16`, because `accelerate launch` can set it too.
        self.backbone.prepare_training(self.model, fp16=self.args.mixed_precision == "fp16", fsdp=self.is_fsdp_enabled)
        plain = base_model(self.model)
        # Transformers enables Hub kernels by default, which would be downloaded in the first step on a GPU.
        if plain.use_kernels and plain.kernel_config is None:
            plain.set_use_kernels(False)
        if getattr(self.args, "freeze_layers", None) is not None:
            freeze_lower_layers(plain, self.args.freeze_layers, self.backbone.head(plain))
        if self.is_fsdp_enabled:
            name_layers(self.accelerator.state.fsdp_plugin, plain)

    def call_model_init(self, trial: Any = None) -> Model:
        model = super().call_model_init(trial)
        if hasattr(self, "backbone"):  # The first model is made while `Trainer` is still being set up.
            self.model = model
            self._prepare_model()
        return model

    def _checked_backbone(self, model: Model) -> Backbone:
        backbone = backbone_of(model)
        if self.named not in (None, backbone.trainer):
            kind = type(base_model(model)).__name__
            raise OptionError(f"{type(self).__name__} cannot train a {kind}. Use {backbone.trainer}.")
        return backbone

    def train(self, *args: Any, **kwargs: Any) -> TrainOutput:
        if self.args.n_gpu > 1:
            logger.warning("Several GPUs in one process train unpacked and slowly. Start with `accelerate launch`.")
        elif self.args.device.type == "cuda" and self.args.world_size == 1 and torch.cuda.device_count() > 1:
            logger.info("Training on one GPU. To use several, start with `accelerate launch`.")
        self._prepare_packing()
        self._attach_record()
        output = super().train(*args, **kwargs)
        self._attach_record()  # `model_init` has made another model.
        return output

    @cached_property
    def _label_targets(self) -> list[int]:
        """The token or class of each label. Some classifiers have two classes, and a cross-encoder has one."""
        count = max(2, len(self.prompter.record.label_words))
        return self.prompter.targets(np.arange(count)).ravel().tolist()

    def compute_loss(
        self,
        model: nn.Module,
        inputs: Batch,
        return_outputs: bool = False,
        num_items_in_batch: int | Tensor | None = None,
    ) -> Tensor | tuple[Tensor, WeightedOutput]:
        """Return the batch's weighted loss, divided by the rows of the optimizer step, or else by its own rows."""
        is_raw = LABEL_SYSTEM in inputs
        answer_logits, token_logits = self._logits(model, inputs), None
        if SPAN_LABELS in inputs:
            answer_logits, token_logits = answer_logits[:, 0], answer_logits[:, 1:]
        logits, targets = self.backbone.loss_inputs(answer_logits, inputs, self._label_ids if is_raw else None)
        parts = None
        if self.model.training and (columns := [name for name in LOSS_COLUMNS if name in inputs]):
            parts = LossParts.plain(logits, targets.new_tensor(self._label_targets), inputs[LABEL_SYSTEM], self.args)
            for name in columns:
                parts = LOSS_COLUMNS[name](parts, inputs[name])
            logits = parts.logits.view_as(logits)
        if LABEL in inputs and len(self._label_targets) == len(LABELS):
            logits = with_pooled_labels(logits, inputs[LABEL] == NOT_SUPPORTED, *self._label_targets[REFUTES:])
        alpha = inputs.get("alpha", logits.new_zeros(len(logits)))
        gold_alpha = alpha if parts is None else (1 + alpha) * parts.gold_share - 1
        loss = weighted_cross_entropy(logits, targets, gold_alpha, self.args.label_smoothing_factor)
        if parts is not None:
            loss = loss + ((1 + alpha) * parts.added).sum()
        if self.model.training and token_logits is not None:
            label_logits = self.backbone.label_logits(token_logits, self._label_ids)
            loss = loss + span_loss(label_logits, inputs[SPAN_LABELS], alpha)
        if num_items_in_batch is None:
            loss = loss / len(logits)
        else:  # DDP averages the gradients over processes, and Eq. 7 needs their sum.
            loss = loss * self.accelerator.num_processes / num_items_in_batch
        if not return_outputs:
            return loss
        label_logits = self._label_logits(answer_logits, inputs) if is_raw else None
        return loss, WeightedOutput(loss, logits, targets, label_logits)
