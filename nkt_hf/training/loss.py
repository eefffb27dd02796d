"""The re-weighted learning objective (NKT section 4.4)."""

import torch.nn.functional as F
from torch import Tensor

IGNORED = -100


def weighted_cross_entropy(logits: Tensor, labels: Tensor, alpha: Tensor, label_smoothing: float = 0.0) -> Tensor:
    """Eq. 7: the sum over rows of (1 + alpha) times the row's cross-entropy, which is the mean over its target tokens.

    `logits` are rows by positions by vocabulary. The caller divides by the number of rows in the optimizer step.
    """
    losses = F.cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="none", label_smoothing=label_smoothing)
    per_row = losses.view_as(labels).sum(1) / (labels != IGNORED).sum(1).clamp(min=1)
    return ((1 + alpha) * per_row).sum()
