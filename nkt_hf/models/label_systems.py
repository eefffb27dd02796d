"""Mask the logits of labels that are outside a row's label system."""

import torch
from torch import Tensor

# The column with the size of a row's label system. Only rows that a prompter tokenized have it.
LABEL_SYSTEM = "nkt_label_system"
# The logit of a label that the model has no class for. It is finite, because subtracting minus infinity gives NaN.
IMPOSSIBLE_LOGIT = torch.finfo(torch.half).min


def within_label_system(logits: Tensor, sizes: Tensor) -> Tensor:
    """Set the logits of labels outside each row's label system to minus infinity."""
    is_outside = torch.arange(logits.shape[1], device=logits.device) >= sizes[:, None]
    return logits.masked_fill(is_outside, -torch.inf)
