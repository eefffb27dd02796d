"""The columns that change the training loss: `shortcut` and `teacher`. Each has a log-probability for each label."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from datasets import Dataset
from torch import Tensor
from transformers import TrainingArguments

from nkt_hf.data import schema
from nkt_hf.models.label_systems import within_label_system

TEACHER_WEIGHT = 0.5


@dataclass(frozen=True)
class LossParts:
    """A row's loss is `gold_share` times the cross-entropy of `logits`, plus `added`. It is weighted by 1 + alpha.

    Attributes:
        own_logits: The model's logits, of shape (rows, classes or tokens).
        logits: The logits for the cross-entropy with the gold label.
        places: The index of each label in the logits.
        sizes: The size of each row's label system.
        args: The trainer's arguments.
        gold_share: The weight of that cross-entropy, for each row.
        added: A further loss for each row.
    """

    own_logits: Tensor
    logits: Tensor
    places: Tensor
    sizes: Tensor
    args: TrainingArguments
    gold_share: Tensor
    added: Tensor

    @classmethod
    def plain(cls, logits: Tensor, places: Tensor, sizes: Tensor, args: TrainingArguments) -> "LossParts":
        flat = logits.flatten(0, -2)
        return cls(flat, flat, places, sizes, args, flat.new_ones(len(flat)), flat.new_zeros(len(flat)))


def product_of_experts(parts: LossParts, shortcut: Tensor) -> LossParts:
    """Add each label's log-probability under the probe to that label's logit.

    Subtract log(1 / labels), so that the label words do not drop against the rest of a language model's vocabulary.
    """
    over_chance = shortcut[:, : len(parts.places)] + math.log(shortcut.shape[1])
    return replace(parts, logits=parts.logits.index_add(1, parts.places, over_chance.to(parts.logits.dtype)))


def pull_toward_teacher(parts: LossParts, teacher: Tensor) -> LossParts:
    """Give `teacher_weight` of the loss to KL(teacher || model), within each row's label system.

    A row with no teacher has uniform probabilities, and is trained on its gold label alone.
    """
    has_teacher = (teacher != teacher[:, :1]).any(1)
    weight = getattr(parts.args, "teacher_weight", TEACHER_WEIGHT) * has_teacher  # Plain `TrainingArguments` lack it.
    wanted = within_label_system(teacher[:, : len(parts.places)], parts.sizes).softmax(1)
    own = parts.own_logits.log_softmax(1)[:, parts.places].masked_fill(wanted == 0, 0)
    divergence = (wanted.xlogy(wanted) - wanted * own).sum(1)
    return replace(parts, gold_share=(1 - weight) * parts.gold_share, added=parts.added + weight * divergence)


LOSS_COLUMNS: dict[str, Callable[[LossParts, Tensor], LossParts]] = {
    schema.SHORTCUT: product_of_experts,
    schema.TEACHER: pull_toward_teacher,
}


def loss_columns_of(rows: Dataset) -> list[str]:
    return [name for name in LOSS_COLUMNS if schema.has_log_probabilities(rows, name)]
