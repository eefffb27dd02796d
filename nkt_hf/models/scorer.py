"""Score prompts in batches of similar length, and return the scores in the order given."""

import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from accelerate.utils.memory import clear_device_cache, should_reduce_batch_size

from nkt_hf.errors import CheckpointError, OptionError
from nkt_hf.models import cpu
from nkt_hf.models.adapters import Model
from nkt_hf.models.forward import AnswerLogits
from nkt_hf.models.kept import kept_tensors
from nkt_hf.models.matmul import int8
from nkt_hf.models.matmul.prepared import PreparedWeights
from nkt_hf.models.packing import send
from nkt_hf.models.precision import choose_precision
from nkt_hf.models.registry import backbone_of
from nkt_hf.models.work_folder import key_of

logger = logging.getLogger(__name__)

Prompts = Sequence[Sequence[int]]
_TOKENS_PER_CPU_BATCH = 1024
_TOKENS_PER_GPU_BATCH = 65536
# Without packing, padding costs time, so each row of a batch must have this share of the longest row's length.
_LEAST_FILL = 0.6
_COMPILE_AFTER_ROWS = 1_000_000


class Scorer:
    """Computes the logits of a model's labels.

    Args:
        model: A model of any backbone, on its device.
        label_ids: The prompter's `label_ids`. None gives the logits of the whole vocabulary, or of all classes.
        precision: `fp32`, `bf16` or `int8`. By default as `choose_precision` says.
        batch_size: The most rows in a batch. By default only the number of tokens is limited.
        cuda_graphs: Add CUDA graphs once the packed path is compiled.
        typical: The prompts to calibrate int8 on.
    """

    def __init__(
        self,
        model: Model,
        label_ids: Sequence[int] | None,
        precision: str | None = None,
        batch_size: int | None = None,
        cuda_graphs: bool = False,
        typical: Prompts = (),
    ) -> None:
        self.device = model.device
        self.precision = choose_precision(precision, model)
        if batch_size is not None and batch_size < 1:
            raise OptionError(f"batch_size must be at least 1, not {batch_size}.")
        if self.precision == "int8":
            _check_int8(model, typical)
        if precision is None and self.precision == "bf16" and self.device.type == "cpu":
            logger.info("Scoring in bf16, which this CPU runs twice as fast. --precision fp32 gives exact scores.")
        self.forward = AnswerLogits(model)
        # With int8, the other operations run in bf16 if the CPU has it.
        self._in_bf16 = self.precision == "bf16" or (self.precision == "int8" and cpu.has_bf16())
        self._weights = PreparedWeights(model, torch.bfloat16 if self._in_bf16 else model.dtype)
        self._typical = typical
        self.label_ids = None if label_ids is None else torch.tensor(label_ids, device=self.device)
        self.batch_size = batch_size
        self.cuda_graphs = cuda_graphs
        self.max_tokens = _TOKENS_PER_CPU_BATCH if self.device.type == "cpu" else _TOKENS_PER_GPU_BATCH
        self._pad_id = getattr(model.config.get_text_config(), "pad_token_id", None) or 0
        self._rows_scored = 0

    def logits(
        self,
        prompts: Prompts,
        on_batch: Callable[[int], object] | None = None,
        token_type_ids: Prompts | None = None,
        claim_lengths: Sequence[int] | None = None,
    ) -> np.ndarray:
        """Return fp32 logits, with shape (prompts, labels). `on_batch` is called with the size of each batch.

        With `claim_lengths`, the shape is (prompts, 1 + longest claim, labels), as in `AnswerLogits`.
        """
        if not prompts:
            return np.empty((0, 0 if self.label_ids is None else len(self.label_ids)), dtype=np.float32)
        self._rows_scored += len(prompts)
        if self.device.type == "cuda" and self._rows_scored >= _COMPILE_AFTER_ROWS:
            self.forward.compile_packs(self.cuda_graphs)

        lengths = np.array([len(prompt) for prompt in prompts])
        longest_first = np.argsort(-lengths, kind="stable")
        parts, done = [], 0
        in_training = [module for module in self.forward.model.modules() if module.training]
        if in_training:
            self.forward.eval()
        try:
            self._prepare()
            while done < len(prompts):
                rows = self._next_batch(longest_first[done:], lengths)
                try:
                    parts.append(self._score(rows, prompts, token_type_ids, claim_lengths))
                except (RuntimeError, MemoryError) as error:
                    if len(rows) == 1 or not _is_out_of_memory(error):
                        raise
                    logger.warning("Out of memory on %d rows, so batches are halved.", len(rows))
                    self.max_tokens = len(rows) // 2 * int(lengths[rows[0]])
                    clear_device_cache()
                    continue
                done += len(rows)
                if on_batch:
                    on_batch(len(rows))
        finally:
            for module in in_training:
                module.training = True

        if claim_lengths is not None:
            parts = [F.pad(part, (0, 0, 0, 1 + max(claim_lengths) - part.shape[1])) for part in parts]
        logits = torch.cat(parts).cpu().numpy()[np.argsort(longest_first)]
        if not np.isfinite(logits).all():
            raise CheckpointError("The model's scores are not finite. Its weights are damaged, or it is T5 in fp16.")
        return logits

    @property
    def _prepares(self) -> bool:
        return self.device.type == "cpu" and self.forward.packs

    def _prepare(self) -> None:
        """Drop the prepared weights if the model has changed since the last call, and calibrate int8 again."""
        if self._prepares and self._weights.is_stale() and self.precision == "int8":
            self._weights.use_int8(self._quantized())

    def _quantized(self) -> dict[str, torch.Tensor]:
        return self._weights.quantize(lambda: self._score(np.arange(len(self._typical)), self._typical))

    def keep_int8_in(self, folder: Path) -> None:
        """Read the quantized layers from the folder that the model was just loaded from, or else write them there."""
        if self.precision != "int8":
            return
        self._weights.is_stale()  # From here on, a change to the model has it quantized again.
        key = key_of(int8.VERSION, cpu.has_int8_sums(), self._in_bf16, self._typical)
        self._weights.use_int8(kept_tensors(folder, key, self._quantized))

    def _next_batch(self, remaining: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Return the first of the remaining rows, which are sorted from the longest down."""
        longest = lengths[remaining[0]]
        rows = remaining[: max(1, self.max_tokens // longest)][: self.batch_size]
        return rows if self.forward.packs else rows[lengths[rows] >= _LEAST_FILL * longest]

    @torch.no_grad()
    def _score(
        self,
        rows: np.ndarray,
        prompts: Prompts,
        token_type_ids: Prompts | None = None,
        claim_lengths: Sequence[int] | None = None,
    ) -> torch.Tensor:
        lengths = [len(prompts[row]) for row in rows]
        is_token = np.arange(max(lengths)) < np.array(lengths)[:, None]

        def padded(column: Prompts, padding: int) -> np.ndarray:
            array = np.full(is_token.shape, padding, dtype=np.int64)
            array[is_token] = np.concatenate([column[row] for row in rows])
            return array

        arrays = {"input_ids": padded(prompts, self._pad_id), "attention_mask": is_token.astype(np.int64)}
        if token_type_ids:
            arrays["token_type_ids"] = padded(token_type_ids, 0)
        batch = dict(zip(arrays, send(self.device, *arrays.values()), strict=True))
        if claim_lengths is not None:
            batch["claim_lengths"] = [claim_lengths[row] for row in rows]
        with (
            torch.autocast(self.device.type, torch.bfloat16, enabled=self._in_bf16),
            self._weights.in_use() if self._prepares else nullcontext(),
        ):
            logits = self.forward(batch, lengths, self.label_ids)
        return logits.flatten(1) if claim_lengths is None else logits


def _check_int8(model: Model, typical: Prompts) -> None:
    if model.device.type != "cpu":
        raise OptionError("int8 scoring runs on the CPU only. Pass device='cpu', or use bf16.")
    if not backbone_of(model).holds_in_int8(model):
        raise OptionError(f"int8 is not known to keep the verdicts of {model.config.model_type}. Use fp32 or bf16.")
    if not typical:
        raise OptionError("int8 needs some typical prompts.")


def _is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or should_reduce_batch_size(error)
