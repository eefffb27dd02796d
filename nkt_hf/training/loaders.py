"""Tokenize a trainer's datasets, and build data loaders that keep `alpha`."""

import inspect
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice

import torch
from datasets import Dataset
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset
from transformers import Trainer

from nkt_hf.data import schema
from nkt_hf.errors import DataError, OptionError
from nkt_hf.labels import CLAIM_VERIFICATION
from nkt_hf.models.adapters import base_model
from nkt_hf.models.backbone import Batch, Collator, Prompter
from nkt_hf.models.checkpoint import record_for_task
from nkt_hf.models.record_lookup import record_of
from nkt_hf.retrieval.long_evidence import SELECTION_OPTIONS, Selector
from nkt_hf.training.collator import WeightedCollator
from nkt_hf.training.encoding import LABEL, encode_rows
from nkt_hf.training.loss_columns import loss_columns_of
from nkt_hf.training.raw_rows import Rows, column_names

logger = logging.getLogger(__name__)


class LoaderMixin(Trainer):
    """The part of `WeightedTrainer` that turns rows into batches."""

    data_collator: Collator
    _task: str | None = None

    @cached_property
    def prompter(self) -> Prompter:
        """Builds and tokenizes the prompts of raw rows."""
        tokenizer = self.processing_class
        if tokenizer is None:
            raise OptionError("Raw rows need a tokenizer. Pass it as processing_class.")
        record = self._given_record
        if record is None:
            stored = record_of(self.model, tokenizer)
            task = self._task or (stored.task if stored else CLAIM_VERIFICATION)
            record = record_for_task(self.model, tokenizer, task, stored)
        # Plain `TrainingArguments` have neither setting.
        label_adaptation = getattr(self.args, "label_adaptation", None)
        max_length = getattr(self.args, "max_length", None)
        return self.backbone.prompter(self.model, tokenizer, record.with_options(label_adaptation, max_length))

    @cached_property
    def selector(self) -> Selector:
        """Shortens evidence that is longer than `max_length` allows."""
        options = {name: getattr(self.args, name) for name in SELECTION_OPTIONS if hasattr(self.args, name)}
        return Selector(**options, device=self.args.device)

    def _prepare_rows(self, rows: Rows | None, needs_labels: bool = True, to_train: bool = False) -> Rows | None:
        """Tokenize raw rows. For tokenized rows, only check `alpha`."""
        if rows is None:
            return None
        if isinstance(rows, dict):
            raise DataError(f"Expected one split, and got several. Pick one of {', '.join(rows)}.")
        names = column_names(rows)
        is_tokenized = "input_ids" in names or "inputs_embeds" in names
        # With remove_unused_columns=False, the user's collator may do the tokenizing.
        if is_tokenized or not ("claim" in names or self._drops_columns):
            if isinstance(rows, Dataset):
                schema.alphas(rows)
                if LABEL not in names and (found := loss_columns_of(rows)):
                    raise DataError(f"A {found[0]} column needs raw rows (claim, evidence, label), not tokenized ones.")
            return rows
        if self._task is None and (needs_labels or "label" in names):
            self._task = schema.task_of(rows)
        with_spans = to_train and schema.SPANS in names and self._trains_spans(rows)
        with self.args.main_process_first(desc="tokenizing"):
            return encode_rows(rows, self.prompter, self.selector, needs_labels, with_spans)

    def _trains_spans(self, rows: Rows) -> bool:
        can_mark = self._packs and self.backbone.marks_spans(self.model) and self._task == CLAIM_VERIFICATION
        if can_mark and not isinstance(rows, IterableDataset):
            return True
        logger.warning(
            "The rows' spans are not trained on. That needs a BERT, RoBERTa or DeBERTa classifier, packing, "
            "and rows that are not streamed."
        )
        return False

    @contextmanager
    def _keeping_alpha(self, rows: Rows | None) -> Iterator[None]:
        """Let `WeightedCollator` drop the unused columns, because `Trainer` would drop `alpha` with them."""
        columns = set(inspect.signature(base_model(self.model).forward).parameters) if self._drops_columns else None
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

    def get_eval_dataloader(self, eval_dataset: Rows | str | None = None) -> DataLoader:
        if isinstance(eval_dataset, str):
            rows = self.eval_dataset[eval_dataset]
        else:
            eval_dataset = self._prepare_rows(eval_dataset)
            rows = self.eval_dataset if eval_dataset is None else eval_dataset
        with self._keeping_alpha(rows):
            return super().get_eval_dataloader(eval_dataset)

    def get_test_dataloader(self, test_dataset: Rows) -> DataLoader:
        rows = self._prepare_rows(test_dataset, needs_labels=False)
        with self._keeping_alpha(rows):
            return super().get_test_dataloader(rows)

    def _mask_repeated_rows(self, batch: Batch) -> int:
        """Zero the weight of rows that Accelerate repeats to fill the last batch. Return the number of real rows."""
        state = self.accelerator.gradient_state
        size = len(batch["alpha"])
        if not (self.accelerator.even_batches and state.end_of_dataloader and state.remainder > 0):
            return size
        rows_on_earlier_processes = self.accelerator.process_index * size
        real = min(size, max(0, state.remainder - rows_on_earlier_processes))
        batch["alpha"][real:] = -1
        return real

    def get_batch_samples(
        self, epoch_iterator: Iterator[Batch], num_batches: int, device: torch.device
    ) -> tuple[list[Batch], int | Tensor]:
        """Return the micro-batches of one optimizer step, and the number of rows in it over all processes."""
        if 0 < self.state.max_steps <= self.state.global_step:
            return [], 0  # Resumed at its last step, `Trainer` would take one more.
        batches, rows = [], 0
        for batch in islice(epoch_iterator, num_batches):
            rows += self._mask_repeated_rows(batch)
            batches.append(batch)
        if batches and self.accelerator.num_processes > 1:
            return batches, self.accelerator.reduce(torch.full((), rows, device=device), "sum")
        return batches, rows
