"""Pack rows of different lengths into one flat tensor of tokens, so that little or no work is spent on padding.

Linear layers process all tokens at once. Attention processes one shelf at a time: a batch of sequences of equal
length. There are two layouts:

- `tight` suits a CPU. Each row is a sequence, and rows of equal length share a shelf. Nothing is padded or masked.
- `fixed` suits a GPU. There is one shelf, with several rows to a sequence under a block-diagonal mask. Its sizes are
  rounded up to a few values, so that compiled graphs are reused. Positions are relative or restart with each row, so
  a row's offset in its sequence has no effect.
"""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch

_SHORTEST_SEQUENCE = 256
_TOKENS_PER_SLOT = 16
# The number and the length of the sequences on each shelf.
Shelves = tuple[tuple[int, int], ...]


class Pack(NamedTuple):
    """A packed batch. A slot is the place of one row in a sequence.

    Attributes:
        input_ids: All tokens, flattened.
        token_type_ids: Their segment ids, if the batch has any.
        token_rows: The row of each token. Padding has the index `len(first_tokens)`.
        positions: The position of each token in its row.
        first_tokens: The index of each row's first token. The fixed layout pads it to a power of two.
        slot_rows: The row in each slot, sequence after sequence. An empty slot names row 0, and is never read back.
        row_slots: The slot of each row. It is as long as `first_tokens`.
        shelves: In the tight layout, the number and the length of each shelf's sequences.
        segments: In the fixed layout, each token's slot in its sequence, with shape (sequences, length). -1 is padding.
        claim_tokens: If they are asked for, the indices of the claim's tokens, with shape (rows, longest claim). A
            shorter claim repeats its row's last token.
    """

    input_ids: torch.Tensor
    token_type_ids: torch.Tensor | None
    token_rows: torch.Tensor
    positions: torch.Tensor
    first_tokens: torch.Tensor
    slot_rows: torch.Tensor
    row_slots: torch.Tensor
    shelves: Shelves = ()
    segments: torch.Tensor | None = None
    claim_tokens: torch.Tensor | None = None

    def shapes(self) -> Shelves:
        """Return the shelves of either layout. The last has the longest sequences."""
        return self.shelves if self.segments is None else (tuple(self.segments.shape),)

    def apart(self) -> torch.Tensor | None:
        """In the fixed layout, return the attention mask, which is True between tokens of different rows."""
        return None if self.segments is None else self.segments[:, None, :, None] != self.segments[:, None, None, :]


class _Layout(NamedTuple):
    """The fields of a `Pack` that depend on the rows' lengths alone, on the host."""

    token_rows: np.ndarray
    positions: np.ndarray
    first_tokens: np.ndarray
    slot_rows: np.ndarray
    row_slots: np.ndarray


def pack(
    input_ids: torch.Tensor,
    lengths: Sequence[int],
    fixed: bool,
    token_type_ids: torch.Tensor | None = None,
    claim_lengths: Sequence[int] | None = None,
) -> Pack:
    """Pack a right-padded batch. `lengths` is on the host, so that packing never waits for the device.

    `claim_lengths` says how many of each row's last tokens are its claim.
    """
    shelves: Shelves = ()
    segments = None
    if fixed:
        layout, slots = _fixed(np.asarray(lengths))
        [segments] = send(input_ids.device, slots)
    else:
        layout, shelves = _tight(np.asarray(lengths))
    is_padding = layout.token_rows >= len(lengths)
    places = np.where(is_padding, 0, layout.token_rows * input_ids.shape[1] + layout.positions)
    source, *fields = send(input_ids.device, places, *layout)
    types = None if token_type_ids is None else token_type_ids.flatten()[source]
    claims = None
    if claim_lengths is not None:
        [claims] = send(
            input_ids.device, _claim_tokens(layout.first_tokens, np.array(lengths), np.array(claim_lengths))
        )
    return Pack(
        input_ids.flatten()[source],
        types,
        **dict(zip(layout._fields, fields, strict=True)),
        shelves=shelves,
        segments=segments,
        claim_tokens=claims,
    )


def _claim_tokens(first_tokens: np.ndarray, lengths: np.ndarray, claim_lengths: np.ndarray) -> np.ndarray:
    positions = np.minimum((lengths - claim_lengths)[:, None] + np.arange(claim_lengths.max()), lengths[:, None] - 1)
    spare_rows = len(first_tokens) - len(lengths)
    return first_tokens[:, None] + np.pad(positions, ((0, spare_rows), (0, 0)))


def _tight(lengths: np.ndarray) -> tuple[_Layout, Shelves]:
    order = np.argsort(lengths, kind="stable")
    in_order = lengths[order]
    starts = in_order.cumsum() - in_order
    positions = np.arange(in_order.sum()) - starts.repeat(in_order)
    row_slots = np.argsort(order)
    shelves = tuple((len(list(rows)), length) for length, rows in groupby(in_order.tolist()))
    return _Layout(order.repeat(in_order), positions, starts[row_slots], order, row_slots), shelves


def _fixed(lengths: np.ndarray) -> tuple[_Layout, np.ndarray]:
    length = max(_SHORTEST_SEQUENCE, _power_of_two(int(lengths.max())))
    slots = length // _TOKENS_PER_SLOT
    used, taken = np.zeros(len(lengths), dtype=np.int64), np.zeros(len(lengths), dtype=np.int64)
    places = []
    for row in np.argsort(-lengths, kind="stable"):  # First fit, longest first.
        sequence = int(((used + lengths[row] <= length) & (taken < slots)).argmax())
        places.append((row, sequence, used[sequence], taken[sequence]))
        used[sequence] += lengths[row]
        taken[sequence] += 1

    sequences, rows = _rounded(int(np.count_nonzero(taken))), _power_of_two(len(lengths))
    token_rows, segments = np.full((sequences, length), rows), np.full((sequences, length), -1)
    positions = np.zeros((sequences, length), dtype=np.int64)
    slot_rows = np.zeros((sequences, slots), dtype=np.int64)
    row_slots, first_tokens = np.zeros(rows, dtype=np.int64), np.zeros(rows, dtype=np.int64)
    for row, sequence, start, slot in places:
        span = slice(start, start + lengths[row])
        token_rows[sequence, span] = row
        positions[sequence, span] = np.arange(lengths[row])
        segments[sequence, span] = slot
        slot_rows[sequence, slot] = row
        row_slots[row] = sequence * slots + slot
        first_tokens[row] = sequence * length + start
    return _Layout(token_rows.ravel(), positions.ravel(), first_tokens, slot_rows.ravel(), row_slots), segments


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
