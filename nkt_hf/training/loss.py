"""The re-weighted learning objective (NKT section 4.4)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nkt_hf.labels import IGNORED
from nkt_hf.models.label_systems import IMPOSSIBLE_LOGIT


def weighted_cross_entropy(logits: Tensor, targets: Tensor, alpha: Tensor, label_smoothing: float = 0.0) -> Tensor:
    """Eq. 7: the sum over rows of (1 + alpha) times the row's cross-entropy, which is the mean over its targets.

    `targets` hold one class for each row, or several tokens. `logits` have one more dimension, the last. The caller
    divides by the number of rows in the optimizer step.
    """
    logits = logits.flatten(0, -2)
    losses = F.cross_entropy(logits, targets.flatten(), reduction="none")
    if label_smoothing:
        losses = (1 - label_smoothing) * losses + label_smoothing * _uniform_cross_entropy(logits)
    is_target = targets.reshape(len(alpha), -1) != IGNORED
    per_row = (losses.view_as(is_target) * is_target).sum(1) / is_target.sum(1).clamp(min=1)
    return ((1 + alpha) * per_row).sum()


def _uniform_cross_entropy(logits: Tensor) -> Tensor:
    """Return the cross-entropy against a uniform distribution over the unmasked classes."""
    is_possible = logits > IMPOSSIBLE_LOGIT
    return -logits.log_softmax(1).masked_fill(~is_possible, 0).sum(1) / is_possible.sum(1)


def with_pooled_labels(logits: Tensor, is_pooled: Tensor, refutes: int, not_enough_info: int) -> Tensor:
    """Make the loss of a not_supported row -log(p(refutes) + p(not_enough_info)), which favours neither.

    Such a row's target is not_enough_info. That logit becomes the logsumexp of the two, and refutes is masked.
    `refutes` and `not_enough_info` are indices into the last dimension of `logits`.
    """
    flat = logits.flatten(0, -2)
    one, other = flat[:, refutes], flat[:, not_enough_info]
    pooled = flat.clone()
    pooled[:, not_enough_info] = torch.where(is_pooled, torch.logaddexp(one, other), other)
    pooled[:, refutes] = one.masked_fill(is_pooled, IMPOSSIBLE_LOGIT)
    return pooled.view_as(logits)
