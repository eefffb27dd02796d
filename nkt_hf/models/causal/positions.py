"""Find the positions of a batch's answers, so that the LM head is computed only there.

A batch gives its answers in one of two ways:

- `input_ids` are prompts. The answer is the next token, and `labels`, if there are any, hold one token for each row.
- `labels` have the shape of `input_ids`, with -100 outside the answer, as Transformers has it for causal models. The
  token at position i is then predicted from position i - 1.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from nkt_hf.errors import DataError
from nkt_hf.labels import IGNORED
from nkt_hf.models.backbone import Batch


@dataclass(frozen=True)
class RightPadding:
    """A collator that needs no pad token, which many decoders lack.

    >>> batch = RightPadding(pad_id=0)([{"input_ids": [7, 8], "labels": [5]}, {"input_ids": [9], "labels": [6]}])
    >>> {name: values.tolist() for name, values in batch.items()}
    {'input_ids': [[7, 8], [9, 0]], 'attention_mask': [[1, 1], [1, 0]], 'labels': [[5], [6]]}
    """

    pad_id: int

    def __call__(self, rows: list[dict[str, Any]]) -> dict[str, Tensor]:
        rows = [{"attention_mask": [1] * len(row["input_ids"]), **row} for row in rows]
        padding = {"input_ids": self.pad_id, "attention_mask": 0, "token_type_ids": 0, "labels": IGNORED}
        return {
            name: pad_sequence([torch.as_tensor(row[name]) for row in rows], batch_first=True, padding_value=value)
            for name, value in padding.items()
            if name in rows[0]
        }


def padded_on_the_right(batch: Batch) -> Batch:
    """Move left padding to the right. On the left, it would shift the positions of a model such as GPT-2."""
    mask = batch.get("attention_mask")
    if mask is None or mask.ndim != 2:
        return batch
    order = mask.argsort(dim=1, descending=True, stable=True)
    return {
        name: values.gather(1, order) if getattr(values, "shape", None) == mask.shape else values
        for name, values in batch.items()
    }


def answers(batch: Batch) -> tuple[Tensor, Tensor | None]:
    """Return the positions that predict the answers, and the target tokens, both of shape (rows, answer tokens).

    The batch is padded on the right.
    """
    input_ids, labels = batch["input_ids"], batch.get("labels")
    if labels is None or labels.shape[1:] == (1,):
        mask = batch.get("attention_mask", torch.ones_like(input_ids))
        return mask.sum(dim=1, keepdim=True).long() - 1, labels
    if labels.shape != input_ids.shape:
        raise DataError(
            "For a decoder-only model, a row's `labels` are one token that follows its `input_ids`, or are as long as "
            f"they are, with -100 over the prompt. This batch has {tuple(labels.shape)} for {tuple(input_ids.shape)}."
        )
    next_tokens = labels[:, 1:]
    is_answer = next_tokens != IGNORED
    longest = max(1, int(is_answer.sum(dim=1).max()))
    positions = is_answer.int().argsort(dim=1, descending=True, stable=True)[:, :longest]
    return positions, next_tokens.gather(1, positions)
