"""Keep a row's logits to its own label system."""

import torch
from torch import Tensor

# The column with the size of a row's label system. Only rows that a prompter tokenized have it.
LABEL_SYSTEM = "nkt_label_system"
# The logit of a label that the model has no class for. It never wins, and unlike minus infinity it can be subtracted.
IMPOSSIBLE_LOGIT = torch.finfo(torch.half).min


def within_label_system(logits: Tensor, sizes: Tensor) -> Tensor:
    """Rule out the labels that lie outside each row's label system."""
    is_outside = torch.arange(logits.shape[1], device=logits.device) >= sizes[:, None]
    return logits.masked_fill(is_outside, -torch.inf)
