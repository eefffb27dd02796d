"""All that the two trainers share: rows with alpha, the loss of NKT Eq. 7, evaluation and the checkpoint's record."""

import inspect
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
from transformers import EvalPrediction, Trainer, TrainingArguments
from transformers.modeling_outputs import SequenceClassifierOutput

from nkt_hf.data import schema
from nkt_hf.errors import DataError, OptionError
from nkt_hf.labels import CLAIM_VERIFICATION
from nkt_hf.models.checkpoint import RowEncoder, default_record, find_record, load_checkpoint, row_encoder
from nkt_hf.models.classifier import is_classifier
from nkt_hf.models.record import ModelRecord
from nkt_hf.stats.classification import classification_scores
from nkt_hf.training.arguments import WeightedTrainingArguments
from nkt_hf.training.collator import EXTRAS, WeightedCollator
from nkt_hf.training.encoding import LABEL_SYSTEM, column_names, encode_rows, is_raw


class WeightedTraining(Trainer):
    """The base of the weighted trainers. A subclass says how its kind of model gives logits and a weighted loss."""

    classifies: bool
    default_collator: Any
    data_collator: Any
    eval_dataset: Any
    compute_metrics: Any

    def __init__(
        self,
        model: Any = None,
        args: TrainingArguments | None = None,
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
            loaded = load_checkpoint(model, trainable=True, task=schema.task_of(train_dataset))
            model, processing_class = loaded.model, processing_class or loaded.tokenizer
            record = record or loaded.record
        tokenizer = processing_class or getattr(data_collator, "tokenizer", None)
        if tokenizer is None and data_collator is None:
            raise OptionError("Pass the tokenizer as processing_class.")
        collator = data_collator or self.default_collator(tokenizer)
        super().__init__(model, args, collator, train_dataset, eval_dataset, tokenizer, **kwargs)
        if is_classifier(self.model) != self.classifies:
            other = "WeightedSeq2SeqTrainer" if self.classifies else "WeightedClassifierTrainer"
            raise OptionError(f"{type(self).__name__} cannot train a {type(self._base_model).__name__}. Use {other}.")
        if args.fp16 and self.model.config.model_type in ("t5", "mt5"):
            raise OptionError("T5 overflows in fp16, and its loss becomes NaN. Use bf16, or fp32.")

        self.loss_is_scaled_for_ga = True
        self._drops_columns = args.remove_unused_columns or data_collator is None
        self._given_record = record
        self._task: str | None = None
        self._prompter: RowEncoder | None = None
        self.train_dataset = self._prepared(train_dataset)
        if isinstance(eval_dataset, dict):
            self.eval_dataset = {name: self._prepared(rows) for name, rows in eval_dataset.items()}
        else:
            self.eval_dataset = self._prepared(eval_dataset)
        # Only rows that were worded here make a checkpoint that `Verifier` knows how to ask.
        self.record: ModelRecord | None = record
        if self.train_dataset is not train_dataset:
            datasets = self.prompter.record.datasets + _sources(train_dataset)
            # A temperature belongs to the weights that it was fitted on.
            self.record = replace(self.prompter.record, datasets=datasets, temperature=1.0)
            if not self.classifies:
                self.model.generation_config.update(
                    max_new_tokens=1, forced_bos_token_id=None, forced_eos_token_id=None
                )

    @property
    def prompter(self) -> RowEncoder:
        if self._prompter is None:
            if (tokenizer := self.processing_class) is None:
                raise OptionError("Raw rows need a tokenizer. Pass it as processing_class.")
            record, task = self._given_record, self._task or CLAIM_VERIFICATION
            if record is None:
                record = find_record(tokenizer.name_or_path)
                if record is None or (record.task, record.is_classifier) != (task, self.classifies):
                    record = default_record(self.model, tokenizer, task)
            options = (getattr(self.args, name, None) for name in ("label_adaptation", "max_length"))
            self._prompter = row_encoder(self.model, tokenizer, record.with_options(*options))
        return self._prompter

    @property
    def _base_model(self) -> Any:
        return self.model.get_base_model() if hasattr(self.model, "get_base_model") else self.model

    # Data

    def _prepared(self, rows: Any) -> Any:
        if isinstance(rows, dict):
            raise DataError(f"Expected one split, and got several. Pick one of {', '.join(rows)}.")
        if rows is not None and is_raw(rows):
            self._task = self._task or schema.task_of(rows)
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

    # Loss

    def _logits(self, model: Any, batch: dict[str, Any]) -> Tensor:
        raise NotImplementedError

    def _weighted_sum(self, logits: Tensor, labels: Tensor, alpha: Tensor) -> Tensor:
        raise NotImplementedError

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Return this micro-batch's part of the step's loss, or its own loss if the step's rows are not given."""
        logits = self._logits(model, inputs)
        loss = self._weighted_sum(logits, inputs["labels"], inputs.get("alpha", logits.new_zeros(len(logits))))
        if num_items_in_batch is None:
            loss = loss / len(logits)
        else:  # The processes' gradients are averaged, where Eq. 7 sums them.
            loss = loss * self.accelerator.num_processes / num_items_in_batch
        return (loss, SequenceClassifierOutput(loss=loss, logits=logits)) if return_outputs else loss

    # Evaluation

    @property
    def _generates(self) -> bool:
        return not self.classifies and self.args.predict_with_generate

    def _predictions(self, logits: Tensor, batch: dict[str, Any]) -> tuple[Tensor, Tensor]:
        """Return the logits and the labels that `compute_metrics` is given."""
        return logits, batch["labels"]

    def _label_scores(self, prediction: EvalPrediction) -> dict[str, float]:
        predicted = prediction.predictions.argmax(-1)
        return classification_scores(prediction.label_ids, predicted, self.prompter.record.labels)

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
        batchwise = self._generates or self.args.batch_eval_metrics
        if given is None and not batchwise and LABEL_SYSTEM in column_names(dataloader.dataset):
            self.compute_metrics, prediction_loss_only = self._label_scores, None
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
        loss = loss * len(outputs.logits) / max(real, 1)
        if prediction_loss_only:
            return loss, None, None
        if self._generates:
            return loss, *super().prediction_step(model, plain, False, ignore_keys, **gen_kwargs)[1:]
        return loss, *self._predictions(outputs.logits, inputs)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        if self.record is not None and self.args.should_save:
            self.record.save(Path(output_dir or self.args.output_dir))
        super().save_model(output_dir, _internal_call)


def within_label_system(logits: Tensor, sizes: Tensor) -> Tensor:
    """Rule out the labels that lie outside each row's label system."""
    return logits.masked_fill(torch.arange(logits.shape[1], device=logits.device) >= sizes[:, None], -torch.inf)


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
