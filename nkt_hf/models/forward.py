"""One call that gives the logits of a model's first answer token, by the quickest path that the model allows."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from nkt_hf.models.packing import Pack, pack
from nkt_hf.models.t5 import find_t5, first_logits

logger = logging.getLogger(__name__)


def has_bf16(device: torch.device) -> bool:
    """Say whether bf16 is the quick choice. On a CPU it is left to the user, since many run it slower than fp32."""
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


class FirstToken(nn.Module):
    """Runs a sequence-to-sequence model for one decoder step. T5 is packed; other models take their own `forward`.

    It is a module so that DDP can wrap it. It adds no weights, and leaves the model as it is.

    Args:
        model: The model, or a PEFT model around it.
        fixed_shapes: Use the fixed layout of `packing`. By default it is used off the CPU, and when compiled.
    """

    def __init__(self, model: nn.Module, fixed_shapes: bool | None = None) -> None:
        super().__init__()
        self.model = model
        self.fixed_shapes = fixed_shapes
        self.packs = find_t5(model) is not None
        self._compiled: Callable[..., Tensor] | None = None

    def compile_packs(self, cuda_graphs: bool, **options: Any) -> None:
        """Compile the packed path from the next call on. `options` go to `torch.compile`."""
        if self._compiled is None:
            self._compiled = torch.compile(first_logits, mode="reduce-overhead" if cuda_graphs else None, **options)

    def forward(
        self, inputs: dict[str, Tensor], lengths: Sequence[int] | None, token_ids: Tensor | None = None
    ) -> Tensor:
        """Return fp32 logits as rows by decoder positions by `token_ids`, or by the whole vocabulary.

        Args:
            inputs: The model's own arguments.
            lengths: The rows' lengths, if they are padded on the right and one decoder position is wanted.
                None runs the model's own `forward`.
            token_ids: The tokens to score.
        """
        if self.packs and lengths is not None:
            input_ids = inputs["input_ids"]
            fixed = self.fixed_shapes
            if fixed is None:
                fixed = input_ids.device.type != "cpu" or self._compiled is not None
            return self._run(pack(input_ids, lengths, fixed), token_ids)[: len(lengths), None]
        logits = self.model(**inputs).logits
        return (logits if token_ids is None else logits[..., token_ids]).float()

    def _run(self, rows: Pack, token_ids: Tensor | None) -> Tensor:
        t5 = find_t5(self.model)
        if self._compiled is not None:
            try:
                torch.compiler.cudagraph_mark_step_begin()
                return self._compiled(t5, rows, token_ids).clone()  # A CUDA graph's next run overwrites its output.
            except torch.OutOfMemoryError:
                raise
            except RuntimeError as error:  # A machine may have no compiler. A fault of the model is raised again below.
                logger.warning("torch.compile failed, so the job goes on without it: %s", str(error).partition("\n")[0])
                self._compiled = None
        return first_logits(t5, rows, token_ids)
