"""A `Trainer` for NKT Eq. 7 on encoder classifiers, such as the RoBERTa of Pan et al. and NKT's BERT+EL."""

from typing import Any

import torch
from torch import Tensor
from transformers import DataCollatorWithPadding

from nkt_hf.models.classifier import is_classifier, label_logits
from nkt_hf.training.collator import EXTRAS
from nkt_hf.training.encoding import LABEL_SYSTEM
from nkt_hf.training.loss import weighted_cross_entropy
from nkt_hf.training.trainer import WeightedSeq2SeqTrainer
from nkt_hf.training.weighting import WeightedTraining, within_label_system


class WeightedClassifierTrainer(WeightedTraining):
    """Trains a sequence classifier on rows that count 1 + alpha times each, as `WeightedSeq2SeqTrainer` does T5.

    It takes the same arguments and the same rows. Given a folder or a Hub id, it keeps a head whose classes are named
    for the rows' task, and otherwise adds one. A classifier has no prefix to adapt its labels by, so the softmax of a
    raw row covers that row's own label system.
    """

    classifies = True
    default_collator = DataCollatorWithPadding

    def _logits(self, model: Any, batch: dict[str, Any]) -> Tensor:
        logits = model(**{name: value for name, value in batch.items() if name not in (*EXTRAS, "labels")}).logits
        if LABEL_SYSTEM not in batch:
            return logits.float()
        classes = torch.tensor(self.prompter.label_ids(), device=logits.device)
        return within_label_system(label_logits(logits, classes), batch[LABEL_SYSTEM])

    def _weighted_sum(self, logits: Tensor, labels: Tensor, alpha: Tensor) -> Tensor:
        loss = weighted_cross_entropy(logits[:, None], labels[:, None], alpha)
        if smoothing := self.args.label_smoothing_factor:  # Over the row's own labels: the others have no probability.
            inside = logits.isfinite()
            spread = -logits.log_softmax(1).masked_fill(~inside, 0).sum(1) / inside.sum(1)
            loss = (1 - smoothing) * loss + smoothing * ((1 + alpha) * spread).sum()
        return loss


def trainer_class(model: Any) -> type[WeightedTraining]:
    return WeightedClassifierTrainer if is_classifier(model) else WeightedSeq2SeqTrainer
