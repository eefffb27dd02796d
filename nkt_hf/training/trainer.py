"""A `Seq2SeqTrainer` for NKT Eq. 7."""

import logging
from typing import Any

import torch
from torch import Tensor
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer

from nkt_hf.models.forward import FirstToken
from nkt_hf.models.t5 import unite_embeddings
from nkt_hf.training.collator import EXTRAS, packable_lengths
from nkt_hf.training.encoding import LABEL_SYSTEM
from nkt_hf.training.loss import weighted_cross_entropy
from nkt_hf.training.weighting import WeightedTraining, within_label_system

logger = logging.getLogger(__name__)

_COMPILE_FROM_ROWS = 100_000


class WeightedSeq2SeqTrainer(WeightedTraining, Seq2SeqTrainer):
    """Trains on rows that count 1 + alpha times each.

    The loss of an optimizer step is the sum of its rows' weighted cross-entropies, over all micro-batches and
    processes, divided by their number.

    Datasets hold either raw rows (`claim`, `evidence`, `label`), which the trainer turns into prompts, or rows that you
    tokenized (`input_ids`, `labels`). Either may have `alpha`. Raw rows are evaluated on the label words' logits, as
    rows by labels, and get accuracy and F1 unless you pass `compute_metrics`.

    Args:
        model: A sequence-to-sequence model, a PEFT model around one, or a folder or Hub id to load.
        args: `WeightedTrainingArguments`, or the stock `Seq2SeqTrainingArguments`.
        record: How to word the prompts. By default as the checkpoint that the tokenizer came from, if any.

    The other arguments are `Seq2SeqTrainer`'s.
    """

    classifies = False
    default_collator = DataCollatorForSeq2Seq
    model_wrapped: Any
    _first_token: FirstToken | None = None

    @property
    def first_token(self) -> FirstToken:
        """The module that runs the packed path."""
        if self._first_token is None or self._first_token.model is not self.model:
            self._first_token = FirstToken(self.model)
        return self._first_token

    @property
    def _packs(self) -> bool:
        # FSDP and DeepSpeed gather weights around the stock layers' `forward`, and DataParallel splits the batch.
        sharded = self.is_fsdp_enabled or self.is_deepspeed_enabled or self.args.n_gpu > 1
        return getattr(self.args, "packing", True) and not sharded and self.first_token.packs

    def train(self, *args: Any, **kwargs: Any) -> Any:
        if self.args.n_gpu > 1:
            logger.warning("Several GPUs in one process train unpacked and slowly. Start with `accelerate launch`.")
        if self.is_fsdp_enabled:
            unite_embeddings(self._base_model)
        if self._packs:
            if self._should_compile():
                # A CUDA graph reuses the memory of its gradients, which accumulation and DDP hold on to.
                alone = self.args.gradient_accumulation_steps == self.accelerator.num_processes == 1
                self.first_token.compile_packs(cuda_graphs=alone and self.args.device.type == "cuda")
            if self.accelerator.num_processes > 1 and self.model_wrapped is self.model:
                self.model_wrapped = self.accelerator.prepare_model(self.first_token)
        return super().train(*args, **kwargs)

    def _should_compile(self) -> bool:
        args = self.args
        if (asked := getattr(args, "compile_packs", None)) is not None:
            return asked
        if args.max_steps > 0:
            rows = args.max_steps * args.train_batch_size * args.gradient_accumulation_steps
        else:
            rows = len(self.train_dataset) * args.num_train_epochs / args.world_size
        return args.torch_compile or (args.device.type == "cuda" and rows >= _COMPILE_FROM_ROWS)

    def _logits(self, model: Any, batch: dict[str, Any]) -> Tensor:
        inputs = {name: value for name, value in batch.items() if name not in EXTRAS}
        wrapped = isinstance(getattr(model, "module", None), FirstToken)
        # Under DDP, gradients are averaged only if the forward pass went through the wrapper.
        if wrapped or (self._packs and (self.accelerator.num_processes == 1 or not torch.is_grad_enabled())):
            lengths = batch.get("lengths") or packable_lengths(batch)
            with self.accelerator.autocast():
                return (model if wrapped else self.first_token)(inputs, lengths)
        return model(**inputs).logits.float()

    def _weighted_sum(self, logits: Tensor, labels: Tensor, alpha: Tensor) -> Tensor:
        return weighted_cross_entropy(logits, labels, alpha, self.args.label_smoothing_factor)

    def _predictions(self, logits: Tensor, batch: dict[str, Any]) -> tuple[Tensor, Tensor]:
        if LABEL_SYSTEM not in batch:
            return logits, batch["labels"]
        words = torch.tensor(self.prompter.label_ids(), device=logits.device)
        return within_label_system(logits[:, 0, words], batch[LABEL_SYSTEM]), (batch["labels"] == words).int().argmax(1)
