"""A trainer's forward pass: on packed rows where the model allows it, and on padded rows otherwise."""

from contextlib import nullcontext
from functools import cached_property

import torch
from torch import Tensor, nn
from transformers import Trainer

from nkt_hf.errors import OptionError
from nkt_hf.models.adapters import base_model
from nkt_hf.models.backbone import Batch
from nkt_hf.models.forward import AnswerLogits
from nkt_hf.models.label_systems import LABEL_SYSTEM, within_label_system
from nkt_hf.models.matmul.routing import quick_linears
from nkt_hf.training.collator import model_columns, packable_lengths

_COMPILE_FROM_ROWS = 100_000


class ForwardMixin(Trainer):
    """The part of `WeightedTrainer` that computes logits."""

    model_wrapped: nn.Module
    _answer_logits: AnswerLogits | None = None

    @property
    def answer_logits(self) -> AnswerLogits:
        """The module that runs the packed forward pass."""
        if self._answer_logits is None or self._answer_logits.model is not self.model:  # `model_init` makes new ones.
            self._answer_logits = AnswerLogits(self.model)
        return self._answer_logits

    @property
    def _packs(self) -> bool:
        # FSDP and DeepSpeed gather weights around the stock layers' `forward`, and DataParallel splits the batch.
        sharded = self.is_fsdp_enabled or self.is_deepspeed_enabled or self.args.n_gpu > 1
        return getattr(self.args, "packing", True) and not sharded and self.answer_logits.packs

    def _should_compile(self) -> bool:
        args = self.args
        asked = getattr(args, "compile_packs", None)
        if asked is not None:
            return asked
        if args.max_steps > 0:
            rows = args.max_steps * args.train_batch_size * args.gradient_accumulation_steps
        else:
            rows = len(self.train_dataset) * args.num_train_epochs / args.world_size
        return args.torch_compile or (args.device.type == "cuda" and rows >= _COMPILE_FROM_ROWS)

    def _prepare_packing(self) -> None:
        """Before training, compile the packed forward pass and wrap it for DDP, where those apply."""
        if not self._packs:
            return
        if self._should_compile():
            # A CUDA graph reuses its gradient buffers, which breaks gradient accumulation and DDP.
            alone = self.args.gradient_accumulation_steps == self.accelerator.num_processes == 1
            wants_graphs = getattr(self.args, "cuda_graphs", False) and self.args.device.type == "cuda"
            self.answer_logits.compile_packs(cuda_graphs=wants_graphs and alone)
        if self.accelerator.num_processes > 1 and self.model_wrapped is self.model:
            self.model_wrapped = self.accelerator.prepare_model(self.answer_logits)

    def _logits(self, model: nn.Module, batch: Batch) -> Tensor:
        """Return the fp32 logits of the batch's answers. `model` may be wrapped, as by DDP."""
        inputs = model_columns(batch)
        if "claim_lengths" in batch:
            if not (self._packs and "lengths" in batch):
                raise OptionError("Spans need packing, and rows that are padded on the right. Or remove their column.")
            inputs["claim_lengths"] = batch["claim_lengths"]
        is_wrapped = isinstance(getattr(model, "module", None), AnswerLogits)
        # Under DDP, gradients are averaged only if the forward pass went through the wrapper.
        needs_wrapper = self.accelerator.num_processes > 1 and torch.is_grad_enabled()
        if is_wrapped or (self._packs and not needs_wrapper):
            forward = model if is_wrapped else self.answer_logits
            with self.accelerator.autocast():
                return forward(inputs, batch.get("lengths") or packable_lengths(batch))
        is_plain = getattr(self.args, "packing", True) and not base_model(self.model).is_activation_checkpointing
        with quick_linears(self.args.device) if is_plain else nullcontext():
            return model(**self.backbone.model_inputs(self.model, inputs)).logits.float()

    @cached_property
    def _label_ids(self) -> Tensor:
        return torch.tensor(self.prompter.label_ids(), device=self.args.device)

    def _label_logits(self, logits: Tensor, batch: Batch) -> Tensor:
        return within_label_system(self.backbone.label_logits(logits, self._label_ids), batch[LABEL_SYSTEM])
