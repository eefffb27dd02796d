"""The forward pass: packed if the model's backbone supports that, and otherwise the model's own."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from nkt_hf.models.adapters import Model, base_model
from nkt_hf.models.backbone import Batch, PackedPath
from nkt_hf.models.matmul.routing import quick_linears
from nkt_hf.models.packing import Pack, pack
from nkt_hf.models.precision import in_fp32
from nkt_hf.models.registry import backbone_of

logger = logging.getLogger(__name__)


class AnswerLogits(nn.Module):
    """Runs a model on packed rows if its backbone can, and otherwise through the model's own `forward`.

    It is a module so that DDP can wrap it. It adds no weights, and does not modify the model.

    Args:
        model: The model, or a PEFT model around it.
        fixed_shapes: Use the fixed layout of `packing`. By default it is used off the CPU, and when compiled.
    """

    def __init__(self, model: Model, fixed_shapes: bool | None = None) -> None:
        super().__init__()
        self.model = model
        self.backbone = backbone_of(model)
        self.fixed_shapes = fixed_shapes
        self._packed_path = self.backbone.packed_path(model)
        self._compiled_path: PackedPath | None = None

    @property
    def packs(self) -> bool:
        return self._packed_path is not None

    def compile_packs(self, cuda_graphs: bool, **options: Any) -> None:
        """Compile the packed path from the next call on. `options` go to `torch.compile`."""
        if self.packs and self._compiled_path is None:
            mode = "reduce-overhead" if cuda_graphs else None
            self._compiled_path = torch.compile(self._packed_path, mode=mode, **options)

    def forward(self, batch: Batch, lengths: Sequence[int] | None, label_ids: Tensor | None = None) -> Tensor:
        """Return fp32 logits, with shape (rows, labels) if `label_ids` are given, and otherwise the model's shape.

        Args:
            batch: Padded rows. With `claim_lengths`, a model that `marks_spans` also gives the logits of each claim's
                tokens. They follow the row's own, in the shape (rows, 1 + longest claim, labels).
            lengths: The rows' lengths, if they are padded on the right and each answer is one token. None runs the
                model's own `forward`.
            label_ids: What the prompter's `label_ids` gives.
        """
        # Gradient checkpointing reruns a layer outside this block, and both runs must use the same kernels.
        repeats_layers = torch.is_grad_enabled() and base_model(self.model).is_activation_checkpointing
        is_routed = not repeats_layers and self._compiled_path is None
        with quick_linears(self.model.device) if is_routed else nullcontext():
            if self._packed_path is None or lengths is None:
                return self._stock_logits(batch, label_ids)
            return self._packed_logits(self._packed_path, batch, lengths, label_ids)

    def _stock_logits(self, batch: Batch, label_ids: Tensor | None) -> Tensor:
        with in_fp32([] if label_ids is None else self.backbone.head(base_model(self.model))):
            logits = self.model(**self.backbone.model_inputs(self.model, batch)).logits.float()
        if label_ids is None:
            return logits
        return self.backbone.answer_logits(self.backbone.label_logits(logits, label_ids), batch)

    def _packed_logits(
        self, path: PackedPath, batch: Batch, lengths: Sequence[int], label_ids: Tensor | None
    ) -> Tensor:
        input_ids = batch["input_ids"]
        fixed = self.fixed_shapes
        if fixed is None:
            fixed = input_ids.device.type != "cpu" or self._compiled_path is not None
        rows = pack(input_ids, lengths, fixed, batch.get("token_type_ids"), batch.get("claim_lengths"))
        model = base_model(self.model)
        with in_fp32(self.backbone.head(model) if label_ids is not None and model.dtype == torch.bfloat16 else []):
            return self._run(path, rows, label_ids)[: len(lengths)]

    def _run(self, packed_path: PackedPath, rows: Pack, label_ids: Tensor | None) -> Tensor:
        model = base_model(self.model)
        if self._compiled_path is not None:
            try:
                torch.compiler.cudagraph_mark_step_begin()
                # A CUDA graph's next run overwrites its output.
                return self._compiled_path(model, rows, label_ids).clone()
            except torch.OutOfMemoryError:
                raise
            except RuntimeError as error:  # There may be no compiler. An error in the model is raised again below.
                logger.warning("torch.compile failed, so the job goes on without it: %s", str(error).partition("\n")[0])
                self._compiled_path = None
        return packed_path(model, rows, label_ids)
