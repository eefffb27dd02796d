"""The table of columns that change the loss. Each holds a log-probability for each label, and acts in training only."""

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
    """A row's loss is `gold_share` times the cross-entropy of `logits`, plus `added`. It counts 1 + alpha times.

    Attributes:
        own_logits: The model's logits, as rows by classes or tokens.
        logits: Those that the gold label's cross-entropy is taken over.
        places: Where each label stands among them.
        sizes: The size of each row's label system.
        args: The trainer's arguments.
        gold_share: How much that cross-entropy counts.
        added: A further loss for each row.
    """

    own_logits: Tensor
    logits: Tensor
    places: Tensor
    sizes: Tensor
    args: TrainingArguments
    gold_share: float
    added: Tensor

    @classmethod
    def plain(cls, logits: Tensor, places: Tensor, sizes: Tensor, args: TrainingArguments) -> "LossParts":
        flat = logits.flatten(0, -2)
        return cls(flat, flat, places, sizes, args, 1.0, flat.new_zeros(len(flat)))


def product_of_experts(parts: LossParts, shortcut: Tensor) -> LossParts:
    """Add each label's log-probability under the probe to that label's logit.

    Chance is taken off, so that a language model's label words keep their standing against the rest of its vocabulary.
    """
    over_chance = shortcut[:, : len(parts.places)] + math.log(shortcut.shape[1])
    return replace(parts, logits=parts.logits.index_add(1, parts.places, over_chance.to(parts.logits.dtype)))


def pull_toward_teacher(parts: LossParts, teacher: Tensor) -> LossParts:
    """Give `teacher_weight` of the loss to KL(teacher || model), within each row's label system."""
    weight = getattr(parts.args, "teacher_weight", TEACHER_WEIGHT)  # The stock arguments lack it.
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
