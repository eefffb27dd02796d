"""Score prompts in batches of similar length, and return the scores in the order given."""

import copy
import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from accelerate.utils.memory import clear_device_cache, should_reduce_batch_size

from nkt_hf.errors import CheckpointError, OptionError
from nkt_hf.models.classifier import is_classifier, label_logits
from nkt_hf.models.forward import FirstToken, has_bf16
from nkt_hf.models.packing import send

logger = logging.getLogger(__name__)

Prompts = Sequence[Sequence[int]]
PRECISIONS = ("fp32", "bf16", "int8")
_TOKENS_PER_BATCH = {"cpu": 4096, "other": 65536}
_LEAST_FILL = 0.6
_COMPILE_AFTER_ROWS = 1_000_000


class Scorer:
    """Gives the logits of a few tokens as a model's first answer, or those of a classifier's classes.

    Args:
        model: A sequence-to-sequence model or a sequence classifier, on its device.
        token_ids: The tokens to score (None is all), or what `PairEncoder.label_ids` gives for a classifier.
        precision: One of PRECISIONS. By default bf16 on a GPU that has it, and otherwise fp32.
        batch_size: The most rows in a batch. By default only the number of tokens is limited.
    """

    def __init__(
        self, model: Any, token_ids: Sequence[int] | None, precision: str | None = None, batch_size: int | None = None
    ) -> None:
        self.device = model.device
        self.precision = precision or ("bf16" if has_bf16(self.device) else "fp32")
        if self.precision not in PRECISIONS:
            raise OptionError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}.")
        if self.precision == "int8" and self.device.type != "cpu":
            raise OptionError("int8 scoring runs on the CPU only. Pass device='cpu', or use bf16.")
        if batch_size is not None and batch_size < 1:
            raise OptionError(f"batch_size must be at least 1, not {batch_size}.")
        self.forward = FirstToken(_quantized(model) if self.precision == "int8" else model)
        self.classifies = is_classifier(model)
        self.token_ids = None if token_ids is None else torch.tensor(token_ids, device=self.device)
        self._width = model.config.vocab_size if token_ids is None else len(token_ids)
        self.batch_size = batch_size
        self.max_tokens = _TOKENS_PER_BATCH.get(self.device.type, _TOKENS_PER_BATCH["other"])
        self._rows_scored = 0

    def logits(
        self, prompts: Prompts, advance: Callable[[int], object] = int, token_type_ids: Prompts | None = None
    ) -> np.ndarray:
        """Return fp32 logits as prompts by tokens. `advance` is told the number of rows after each batch."""
        self._rows_scored += len(prompts)
        if self.device.type == "cuda" and self._rows_scored >= _COMPILE_AFTER_ROWS:
            self.forward.compile_packs(cuda_graphs=True)
        lengths = np.array([len(prompt) for prompt in prompts], dtype=np.int64)
        order = np.argsort(-lengths, kind="stable")
        done, parts = 0, [torch.empty(0, self._width, device=self.device)]
        was_training = self.forward.model.training
        self.forward.eval()
        try:
            while done < len(order):
                longest = int(lengths[order[done]])
                rows = order[done:][: max(1, self.max_tokens // longest)][: self.batch_size]
                if self.classifies:  # It computes on its padding too.
                    rows = rows[lengths[rows] >= _LEAST_FILL * longest]
                types = token_type_ids and [token_type_ids[row] for row in rows]
                try:
                    parts.append(self._batch([prompts[row] for row in rows], types))
                except (RuntimeError, MemoryError) as error:
                    if len(rows) == 1 or not (
                        isinstance(error, MemoryError | torch.OutOfMemoryError) or should_reduce_batch_size(error)
                    ):
                        raise
                    self.max_tokens = len(rows) // 2 * longest
                    logger.warning("Out of memory on %d rows, so batches are halved.", len(rows))
                    clear_device_cache()
                    continue
                done += len(rows)
                advance(len(rows))
        finally:
            self.forward.train(was_training)
        logits = torch.cat(parts).cpu().numpy()[np.argsort(order)]
        if not np.isfinite(logits).all():
            raise CheckpointError("The model's scores are not finite. Its weights are damaged, or it is T5 in fp16.")
        return logits

    @torch.no_grad()
    def _batch(self, prompts: Prompts, token_type_ids: Prompts | None) -> torch.Tensor:
        config = self.forward.model.config
        lengths = [len(prompt) for prompt in prompts]
        mask = np.arange(max(lengths)) < np.array(lengths)[:, None]
        input_ids = np.full(mask.shape, config.pad_token_id or 0, dtype=np.int64)
        input_ids[mask] = np.concatenate(prompts)
        arrays = {"input_ids": input_ids, "attention_mask": mask.astype(np.int64)}
        if not self.classifies:
            arrays["decoder_input_ids"] = np.full((len(prompts), 1), config.decoder_start_token_id)
        if token_type_ids:
            arrays["token_type_ids"] = np.zeros_like(input_ids)
            arrays["token_type_ids"][mask] = np.concatenate(token_type_ids)
        inputs = dict(zip(arrays, send(self.device, *arrays.values()), strict=True))
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == "bf16"):
            if self.classifies:
                return label_logits(self.forward.model(**inputs).logits, self.token_ids)
            return self.forward(inputs, lengths, self.token_ids)[:, 0]


def _quantized(model: Any) -> Any:
    """Return a copy whose encoder multiplies in int8, apart from `wo`, whose inputs have outliers in T5."""
    if not hasattr(getattr(torch.ao, "quantization", None), "quantize_dynamic"):
        raise OptionError(f"torch {torch.__version__} has dropped the int8 kernels that this uses. Use fp32 or bf16.")
    names = {
        name
        for name, module in model.named_modules()
        if type(module) is torch.nn.Linear and "encoder." in name and not name.endswith(".wo")
    }
    spec = dict.fromkeys(names, torch.ao.quantization.per_channel_dynamic_qconfig)
    return torch.ao.quantization.quantize_dynamic(copy.deepcopy(model), spec, inplace=True)
