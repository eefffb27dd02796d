"""Lay out rows of uneven length as one run of tokens, so that little or no work is spent on padding.

Linear layers see the whole run. Attention sees it as shelves, each some sequences of one length. There are two layouts:

- `tight` suits a CPU. Each row is a sequence, and rows of equal length share a shelf. Nothing is padded or masked.
- `fixed` suits a GPU. There is one shelf, with several rows to a sequence under a block-diagonal mask. Its sizes are
  rounded up to a few values, so that compiled graphs are reused. T5's positions are relative, so a row does not notice
  where in a sequence it starts.
"""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch

_SHORTEST_SEQUENCE = 256
_TOKENS_PER_SLOT = 16


class Pack(NamedTuple):
    """A batch as a run of tokens. A slot is a place for one row in a sequence.

    Attributes:
        input_ids: The run.
        slot_rows: The row in each slot, sequence after sequence. An empty slot names row 0, and is never read back.
        row_slots: The slot of each row. In the fixed layout it is longer than the batch.
        shelves: In the tight layout, the number and the length of each shelf's sequences.
        segments: In the fixed layout, each token's slot within its sequence, as sequences by positions. -1 is padding.
    """

    input_ids: torch.Tensor
    slot_rows: torch.Tensor
    row_slots: torch.Tensor
    shelves: tuple[tuple[int, int], ...] = ()
    segments: torch.Tensor | None = None


def pack(input_ids: torch.Tensor, lengths: Sequence[int], fixed: bool) -> Pack:
    """Pack a batch that is padded on the right. The lengths come from the host, so that the device is never awaited."""
    layout = _fixed if fixed else _tight
    return layout(input_ids, np.asarray(lengths))


def _tight(input_ids: torch.Tensor, lengths: np.ndarray) -> Pack:
    order = np.argsort(lengths, kind="stable")
    tokens = np.concatenate([row * input_ids.shape[1] + np.arange(lengths[row]) for row in order])
    shelves = tuple((len(list(rows)), length) for length, rows in groupby(lengths[order].tolist()))
    source, slot_rows, row_slots = send(input_ids.device, tokens, order, np.argsort(order))
    return Pack(input_ids.flatten()[source], slot_rows, row_slots, shelves)


def _fixed(input_ids: torch.Tensor, lengths: np.ndarray) -> Pack:
    length = max(_SHORTEST_SEQUENCE, _power_of_two(int(lengths.max())))
    slots = length // _TOKENS_PER_SLOT
    used, taken = np.zeros(len(lengths), dtype=np.int64), np.zeros(len(lengths), dtype=np.int64)
    places = []
    for row in np.argsort(-lengths, kind="stable"):  # First fit, longest first.
        sequence = int(((used + lengths[row] <= length) & (taken < slots)).argmax())
        places.append((row, sequence, used[sequence], taken[sequence]))
        used[sequence] += lengths[row]
        taken[sequence] += 1

    sequences = _rounded(int(np.count_nonzero(taken)))
    tokens, segments = np.zeros((sequences, length), dtype=np.int64), np.full((sequences, length), -1)
    slot_rows = np.zeros((sequences, slots), dtype=np.int64)
    row_slots = np.zeros(_power_of_two(len(lengths)), dtype=np.int64)
    for row, sequence, start, slot in places:
        span = slice(start, start + lengths[row])
        tokens[sequence, span] = row * input_ids.shape[1] + np.arange(lengths[row])
        segments[sequence, span] = slot
        slot_rows[sequence, slot], row_slots[row] = row, sequence * slots + slot
    source, slot_rows, row_slots, segments = send(
        input_ids.device, tokens.ravel(), slot_rows.ravel(), row_slots, segments
    )
    return Pack(input_ids.flatten()[source], slot_rows, row_slots, segments=segments)


def _power_of_two(size: int) -> int:
    return 1 << (size - 1).bit_length()


def _rounded(size: int) -> int:
    """Round up to one of four values per doubling (8, 10, 12, 14, 16, 20, ...), which wastes under a fifth."""
    step = max(1, _power_of_two(size) // 8)
    return math.ceil(size / step) * step


def send(device: torch.device, *arrays: np.ndarray) -> list[torch.Tensor]:
    """Copy arrays to the device without waiting for it."""
    tensors = [torch.from_numpy(array) for array in arrays]
    if device.type == "cuda":
        return [tensor.pin_memory().to(device, non_blocking=True) for tensor in tensors]
    return [tensor.to(device) for tensor in tensors]
