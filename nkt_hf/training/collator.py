"""Wrap any collator, so that each batch also has its rows' alpha."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from nkt_hf.errors import DataError
from nkt_hf.labels import IGNORED
from nkt_hf.models.backbone import Batch, Collator
from nkt_hf.models.label_systems import LABEL_SYSTEM
from nkt_hf.training.encoding import LABEL
from nkt_hf.training.loss_columns import LOSS_COLUMNS
from nkt_hf.training.span_labels import SPAN_LABELS

# The columns that are for the trainer, and not for the model.
_EXTRAS = ("alpha", LABEL, LABEL_SYSTEM, SPAN_LABELS, "lengths", "claim_lengths")
_PACKABLE = {"input_ids", "attention_mask", "token_type_ids", "labels", "decoder_input_ids"}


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

    inner: Collator
    columns: Container[str] | None = None
    host_lengths: bool = True

    def __call__(self, rows: list[dict[str, Any]]) -> Batch:
        alpha = torch.tensor([float(row.get("alpha", 0.0)) for row in rows], dtype=torch.float64)
        is_valid = (alpha >= -1) & alpha.isfinite()
        if not is_valid.all():
            raise DataError(f"A row's alpha is {alpha[~is_valid][0].item()}, and must be a number from -1 up.")
        kept = [name for name in model_columns(rows[0]) if self.columns is None or name in self.columns]
        collated = self.inner([{name: row[name] for name in kept} for row in rows])
        # For unlabelled rows, `DataCollatorForSeq2Seq` gives `labels` as None.
        batch = {name: values for name, values in collated.items() if values is not None}
        batch["alpha"] = alpha.float()
        for name in (LABEL, LABEL_SYSTEM):
            if name in rows[0]:
                batch[name] = torch.tensor([row[name] for row in rows])
        for name in LOSS_COLUMNS:
            if LABEL in rows[0] and name in rows[0]:
                batch[name] = torch.stack([torch.as_tensor(row[name], dtype=torch.float32) for row in rows])
        if SPAN_LABELS in rows[0]:
            targets = [torch.as_tensor(row[SPAN_LABELS]) for row in rows]
            batch[SPAN_LABELS] = pad_sequence(targets, batch_first=True, padding_value=IGNORED)
            batch["claim_lengths"] = list(map(len, targets))
        lengths = packable_lengths(batch) if self.host_lengths else None
        if lengths:
            batch["lengths"] = lengths
        return batch


def model_columns(batch: Mapping[str, Any]) -> Batch:
    return {name: values for name, values in batch.items() if name not in _EXTRAS and name not in LOSS_COLUMNS}


def packable_lengths(batch: Mapping[str, Any]) -> list[int] | None:
    """Return the rows' lengths if each answer is one token or class, and the inputs are padded on the right."""
    if not {"input_ids", "attention_mask"} <= model_columns(batch).keys() <= _PACKABLE:
        return None
    if any(batch[name].shape[1:] not in ((), (1,)) for name in ("labels", "decoder_input_ids") if name in batch):
        return None
    mask = batch["attention_mask"]
    is_padded_on_the_right = mask[:, 0].all() and (mask[:, 1:] <= mask[:, :-1]).all()
    return mask.sum(1).tolist() if is_padded_on_the_right else None
