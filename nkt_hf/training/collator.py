"""Carry each row's alpha past a collator that knows nothing of it."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from nkt_hf.errors import DataError
from nkt_hf.training.encoding import LABEL_SYSTEM

EXTRAS = ("alpha", LABEL_SYSTEM, "lengths")
_PACKABLE = {"input_ids", "attention_mask", "labels", "decoder_input_ids"}


@dataclass
class WeightedCollator:
    """Collates with `inner`, and adds `alpha`, any label system and, if the batch can be packed, `lengths`.

    With `DataCollatorForSeq2Seq` inside, the rows `{"input_ids": [7, 8, 1], "labels": [5], "alpha": 0.5}` and
    `{"input_ids": [9, 1], "labels": [6]}` give `input_ids` `[[7, 8, 1], [9, 1, 0]]`, its `attention_mask`, `labels`
    `[[5], [6]]`, `alpha` `[0.5, 0.0]` and `lengths` `[3, 2]`.

    Attributes:
        inner: Any collator.
        columns: The columns to hand to it. None hands it all.
        host_lengths: Give `lengths` as a list, which stays on the host. Accelerate can split a streamed batch among
            processes only if it is all tensors.
    """

    inner: Callable[[list[dict[str, Any]]], Mapping[str, Any]]
    columns: Container[str] | None = None
    host_lengths: bool = True

    def __call__(self, rows: list[Mapping[str, Any]]) -> dict[str, Any]:
        alpha = torch.tensor([float(row.get("alpha", 0.0)) for row in rows], dtype=torch.float64)
        if (bad := ~((alpha > -1) & (alpha <= 1))).any():
            raise DataError(f"A row's alpha is {alpha[bad][0].item()}, and must be above -1 and at most 1.")
        kept = [name for name in rows[0] if name not in EXTRAS and (self.columns is None or name in self.columns)]
        batch = dict(self.inner([{name: row[name] for name in kept} for row in rows]))
        batch["alpha"] = alpha.float()
        if LABEL_SYSTEM in rows[0]:
            batch[LABEL_SYSTEM] = torch.tensor([row[LABEL_SYSTEM] for row in rows])
        if self.host_lengths and (lengths := packable_lengths(batch)):
            batch["lengths"] = lengths
        return batch


def packable_lengths(batch: Mapping[str, Any]) -> list[int] | None:
    """Return the rows' lengths if each target is one token and the inputs are plain tokens, padded on the right."""
    names = batch.keys() - set(EXTRAS)
    if not {"input_ids", "attention_mask", "labels"} <= names <= _PACKABLE or batch["labels"].shape[1:] != (1,):
        return None
    mask = batch["attention_mask"]
    return mask.sum(1).tolist() if mask[:, 0].all() and (mask[:, 1:] <= mask[:, :-1]).all() else None
