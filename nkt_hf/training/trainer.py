"""A `Seq2SeqTrainer` for NKT Eq. 7."""

import inspect
import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset
from transformers import DataCollatorForSeq2Seq, EvalPrediction, Seq2SeqTrainer, Seq2SeqTrainingArguments
from transformers.modeling_outputs import Seq2SeqLMOutput

from nkt_hf.data import schema
from nkt_hf.errors import DataError, OptionError
from nkt_hf.evaluation.classification import classification_scores
from nkt_hf.models.checkpoint import find_record, load_checkpoint
from nkt_hf.models.forward import FirstToken
from nkt_hf.models.prompts import Prompter
from nkt_hf.models.record import ModelRecord
from nkt_hf.models.t5 import unite_embeddings
from nkt_hf.training.arguments import WeightedTrainingArguments
from nkt_hf.training.collator import EXTRAS, WeightedCollator, packable_lengths
from nkt_hf.training.encoding import LABEL_SYSTEM, column_names, encode_rows, is_raw
from nkt_hf.training.loss import weighted_cross_entropy

logger = logging.getLogger(__name__)

_COMPILE_FROM_ROWS = 100_000


class WeightedSeq2SeqTrainer(Seq2SeqTrainer):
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

    data_collator: Any
    eval_dataset: Any
    compute_metrics: Any
    model_wrapped: Any

    def __init__(
        self,
        model: Any = None,
        args: Seq2SeqTrainingArguments | None = None,
        data_collator: Any = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        processing_class: Any = None,
        *,
        record: ModelRecord | None = None,
        **kwargs: Any,
    ) -> None:
        args = args or WeightedTrainingArguments()
        if kwargs.get("compute_loss_func"):
            raise OptionError("compute_loss_func would replace the weighted loss, and never sees alpha. Leave it out.")
        if isinstance(model, str | PathLike):
            loaded = load_checkpoint(model, trainable=True)
            model, processing_class, record = (
                loaded.model,
                processing_class or loaded.tokenizer,
                record or loaded.record,
            )
        tokenizer = processing_class or getattr(data_collator, "tokenizer", None)
        if tokenizer is None and data_collator is None:
            raise OptionError("Pass the tokenizer as processing_class.")
        collator = data_collator or DataCollatorForSeq2Seq(tokenizer)
        super().__init__(model, args, collator, train_dataset, eval_dataset, tokenizer, **kwargs)
        if args.fp16 and self.model.config.model_type in ("t5", "mt5"):
            raise OptionError("T5 overflows in fp16, and its loss becomes NaN. Use bf16, or fp32.")

        self.loss_is_scaled_for_ga = True
        self._drops_columns = args.remove_unused_columns or data_collator is None
        self._first_token: FirstToken | None = None
        self._given_record = record
        self._prompter: Prompter | None = None
        self.train_dataset = self._prepared(train_dataset)
        if isinstance(eval_dataset, dict):
            self.eval_dataset = {name: self._prepared(rows) for name, rows in eval_dataset.items()}
        else:
            self.eval_dataset = self._prepared(eval_dataset)
        # Only rows that were worded here make a checkpoint that `Verifier` knows how to ask.
        self.record: ModelRecord | None = record
        if self.train_dataset is not train_dataset:
            self.record = replace(
                self.prompter.record, datasets=self.prompter.record.datasets + _sources(train_dataset)
            )
            self.model.generation_config.update(max_new_tokens=1, forced_bos_token_id=None, forced_eos_token_id=None)

    @property
    def prompter(self) -> Prompter:
        if self._prompter is None:
            if self.processing_class is None:
                raise OptionError("Raw rows need a tokenizer. Pass it as processing_class.")
            record = self._given_record or find_record(self.processing_class.name_or_path) or ModelRecord()
            options = (getattr(self.args, name, None) for name in ("label_adaptation", "max_length"))
            self._prompter = Prompter(self.processing_class, record.with_options(*options))
        return self._prompter

    @property
    def _base_model(self) -> Any:
        return self.model.get_base_model() if hasattr(self.model, "get_base_model") else self.model

    # Data

    def _prepared(self, rows: Any) -> Any:
        if isinstance(rows, dict):
            raise DataError(f"Expected one split, and got several. Pick one of {', '.join(rows)}.")
        if rows is not None and is_raw(rows):
            with self.args.main_process_first(desc="tokenizing"):
                return encode_rows(rows, self.prompter)
        if isinstance(rows, Dataset):
            schema.alphas(rows)
        return rows

    @contextmanager
    def _keeping_alpha(self, rows: Any) -> Iterator[None]:
        """While a data loader is built, leave it to the collator to drop unused columns, since it spares `alpha`."""
        columns = set(inspect.signature(self._base_model.forward).parameters) if self._drops_columns else None
        collator, remove = self.data_collator, self.args.remove_unused_columns
        self.data_collator = WeightedCollator(collator, columns, host_lengths=not isinstance(rows, IterableDataset))
        self.args.remove_unused_columns = False
        try:
            yield
        finally:
            self.data_collator, self.args.remove_unused_columns = collator, remove

    def get_train_dataloader(self) -> DataLoader:
        with self._keeping_alpha(self.train_dataset):
            return super().get_train_dataloader()

    def get_eval_dataloader(self, eval_dataset: Any = None) -> DataLoader:
        if isinstance(eval_dataset, str):
            rows = self.eval_dataset[eval_dataset]
        else:
            eval_dataset = self._prepared(eval_dataset)
            rows = self.eval_dataset if eval_dataset is None else eval_dataset
        with self._keeping_alpha(rows):
            return super().get_eval_dataloader(eval_dataset)

    def get_test_dataloader(self, test_dataset: Any) -> DataLoader:
        if is_raw(test_dataset) and "label" not in column_names(test_dataset):
            raise DataError(
                "The trainer predicts on labelled rows. For others, use Verifier(model, tokenizer).predict."
            )
        rows = self._prepared(test_dataset)
        with self._keeping_alpha(rows):
            return super().get_test_dataloader(rows)

    def _without_repeats(self, batch: dict[str, Any]) -> int:
        """Give no weight to the rows that Accelerate repeats to fill an epoch's last batch, and count the others."""
        state, size = self.accelerator.gradient_state, len(batch["alpha"])
        if not (self.accelerator.even_batches and state.end_of_dataloader and state.remainder > 0):
            return size
        real = min(size, max(0, state.remainder - self.accelerator.process_index * size))
        batch["alpha"][real:] = -1
        return real

    def get_batch_samples(
        self, epoch_iterator: Iterator[Any], num_batches: int, device: torch.device
    ) -> tuple[list[Any], Any]:
        """Return the micro-batches of one optimizer step, and the number of rows in it over all processes."""
        batches, rows = [], 0
        for batch in islice(epoch_iterator, num_batches):
            rows += self._without_repeats(batch)
            batches.append(batch)
        if batches and self.accelerator.num_processes > 1:
            return batches, self.accelerator.reduce(torch.full((), rows, device=device), "sum")
        return batches, rows

    # Forward pass and loss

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

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Return this micro-batch's part of the step's loss, or its own loss if the step's rows are not given."""
        logits = self._logits(model, inputs)
        alpha = inputs.get("alpha", logits.new_zeros(len(logits)))
        loss = weighted_cross_entropy(logits, inputs["labels"], alpha, self.args.label_smoothing_factor)
        if num_items_in_batch is None:
            loss = loss / len(logits)
        else:  # The processes' gradients are averaged, where Eq. 7 sums them.
            loss = loss * self.accelerator.num_processes / num_items_in_batch
        return (loss, Seq2SeqLMOutput(loss=loss, logits=logits)) if return_outputs else loss

    # Evaluation

    def evaluation_loop(
        self,
        dataloader: DataLoader,
        description: str,
        prediction_loss_only: bool | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        # `Seq2SeqTrainer` would keep the rows that were repeated to fill the last batch.
        self.gather_function = self.accelerator.gather_for_metrics
        given = self.compute_metrics
        batchwise = self.args.predict_with_generate or self.args.batch_eval_metrics
        if given is None and not batchwise and LABEL_SYSTEM in column_names(dataloader.dataset):
            self.compute_metrics, prediction_loss_only = _label_scores, None
        try:
            return super().evaluation_loop(dataloader, description, prediction_loss_only, *args, **kwargs)
        finally:
            self.compute_metrics = given

    def prediction_step(
        self,
        model: Any,
        inputs: dict[str, Any],
        prediction_loss_only: bool,
        ignore_keys: list[str] | None = None,
        **gen_kwargs: Any,
    ) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
        plain = {name: value for name, value in inputs.items() if name not in EXTRAS}
        if "labels" not in inputs:
            return super().prediction_step(model, plain, prediction_loss_only, ignore_keys, **gen_kwargs)
        real = self._without_repeats(inputs)
        with torch.no_grad():
            loss, outputs = self.compute_loss(model, inputs, return_outputs=True)
        loss, logits, labels = loss * len(outputs.logits) / max(real, 1), outputs.logits, inputs["labels"]
        if prediction_loss_only:
            return loss, None, None
        if self.args.predict_with_generate:
            return loss, *super().prediction_step(model, plain, False, ignore_keys, **gen_kwargs)[1:]
        if LABEL_SYSTEM not in inputs:
            return loss, logits, labels
        words = torch.tensor(self.prompter.label_ids(), device=logits.device)
        outside = torch.arange(len(words), device=logits.device) >= inputs[LABEL_SYSTEM][:, None]
        return loss, logits[:, 0, words].masked_fill(outside, -torch.inf), (labels == words).int().argmax(1)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        if self.record is not None and self.args.should_save:
            self.record.save(Path(output_dir or self.args.output_dir))
        super().save_model(output_dir, _internal_call)


def _label_scores(prediction: EvalPrediction) -> dict[str, float]:
    return classification_scores(prediction.label_ids, prediction.predictions.argmax(-1))


def _sources(rows: Any) -> list[dict[str, Any]]:
    """Return the record's entry for each source of the training rows."""
    if not isinstance(rows, Dataset):
        return []
    names = schema.column(rows, "source").to_pylist() if "source" in rows.column_names else ["unnamed"] * len(rows)
    entries: dict[str, dict[str, Any]] = {
        name: {"name": name, "rows": count, "caveats": []} for name, count in Counter(names).items()
    }
    for line in schema.caveats_in(rows.info):  # That of a source which was renamed goes to the first.
        named = [name for name in entries if line.startswith(f"{schema.CAVEAT}{name}")]
        entries[named[0] if named else names[0]]["caveats"].append(line)
    return list(entries.values())
