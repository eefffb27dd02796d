"""Evaluate and predict on the label logits, with accuracy and F1 as the default metrics."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import EvalPrediction, Trainer
from transformers.trainer_utils import EvalLoopOutput

from nkt_hf.labels import CLAIM_VERIFICATION, GOLD_LABELS
from nkt_hf.models.backbone import Batch
from nkt_hf.models.label_systems import LABEL_SYSTEM
from nkt_hf.stats.classification import classification_scores
from nkt_hf.training.collator import model_columns
from nkt_hf.training.encoding import LABEL
from nkt_hf.training.raw_rows import column_names


class EvaluationMixin(Trainer):
    """The part of `WeightedTrainer` that runs `evaluate` and `predict`."""

    compute_metrics: Any

    @property
    def _generates(self) -> bool:
        """Whether predictions are generated tokens instead of logits."""
        return False

    def _label_scores(self, prediction: EvalPrediction) -> dict[str, float]:
        predicted = prediction.predictions.argmax(-1)
        record = self.prompter.record
        names = GOLD_LABELS if record.task == CLAIM_VERIFICATION else record.labels
        return classification_scores(prediction.label_ids, predicted, names)

    def evaluation_loop(
        self,
        dataloader: DataLoader,
        description: str,
        prediction_loss_only: bool | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> EvalLoopOutput:
        # `Seq2SeqTrainer` would keep the rows that were repeated to fill the last batch.
        self.gather_function = self.accelerator.gather_for_metrics
        given = self.compute_metrics
        has_whole_logits = not (self._generates or self.args.batch_eval_metrics)
        if given is None and has_whole_logits and LABEL in column_names(dataloader.dataset):
            self.compute_metrics = self._label_scores
            prediction_loss_only = None
        try:
            return super().evaluation_loop(dataloader, description, prediction_loss_only, *args, **kwargs)
        finally:
            self.compute_metrics = given

    @torch.no_grad()
    def prediction_step(
        self,
        model: nn.Module,
        inputs: Batch,
        prediction_loss_only: bool,
        ignore_keys: list[str] | None = None,
        **gen_kwargs: Any,
    ) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
        """Return a batch's loss, predictions and labels."""
        loss = output = None
        if "labels" in inputs:
            real_rows = self._mask_repeated_rows(inputs)
            loss, output = self.compute_loss(model, inputs, return_outputs=True)
            loss = loss * len(inputs["labels"]) / max(real_rows, 1)
        if prediction_loss_only:
            return loss, None, None
        if self._generates:
            _, tokens, labels = super().prediction_step(model, model_columns(inputs), False, ignore_keys, **gen_kwargs)
            return loss, tokens, labels
        if output is None:
            logits = self._logits(model, inputs)
            return None, self._label_logits(logits, inputs) if LABEL_SYSTEM in inputs else logits, None
        if LABEL in inputs:
            return loss, output.label_logits, inputs[LABEL]
        return loss, output.logits, output.targets
