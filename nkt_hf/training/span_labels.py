"""Turn a `spans` column into a target for each token of a claim, and compute the loss on those tokens."""

import numpy as np
import torch
import torch.nn.functional as F
from datasets import Dataset
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from nkt_hf.data import schema
from nkt_hf.errors import RowError
from nkt_hf.labels import IGNORED, REFUTES, SUPPORTS
from nkt_hf.models.tokenizing import claim_tokens
from nkt_hf.spans import NOWHERE, Range

# The column with 1 for each unsupported token of the claim, and 0 for each other one.
SPAN_LABELS = "nkt_span_labels"
# Most tokens are easy, so their mean loss is small beside that of the row's label.
_SPAN_WEIGHT = 2.0


def span_labels(rows: Dataset, labels: np.ndarray, tokenizer: PreTrainedTokenizerBase) -> list[list[int]]:
    """Return the targets of each claim's tokens. An unsupported row with no spans has none, since they are unknown."""
    claims = schema.texts(rows, "claim").to_pylist()
    targets = []
    for number, (spans, tokens) in enumerate(zip(schema.spans(rows), claim_tokens(tokenizer, claims), strict=True)):
        if spans and labels[number] == SUPPORTS:
            problem = f"it is labelled supports, and has spans of unsupported words. {schema.RENAME_SPANS}"
            raise RowError(number, problem, claims[number])
        is_known = bool(spans) or labels[number] == SUPPORTS
        targets.append([_target(token, spans) if is_known else IGNORED for token in tokens])
    return targets


def _target(token: Range, spans: list[Range]) -> int:
    return IGNORED if token == NOWHERE else int(any(start < token[1] and token[0] < end for start, end in spans))


def span_loss(label_logits: Tensor, targets: Tensor, alpha: Tensor) -> Tensor:
    """Return the sum over rows of (1 + alpha) times the mean binary cross-entropy of the claim's tokens.

    `label_logits` has shape (rows, tokens, labels). A token is unsupported if it has any label but supports.
    """
    log_odds = label_logits[..., REFUTES:].logsumexp(-1) - label_logits[..., SUPPORTS]
    is_target = targets != IGNORED
    losses = F.binary_cross_entropy_with_logits(log_odds, targets.clamp(min=0).to(log_odds.dtype), reduction="none")
    per_row = torch.where(is_target, losses, 0).sum(1) / is_target.sum(1).clamp(min=1)
    return _SPAN_WEIGHT * ((1 + alpha) * per_row).sum()
