"""A `Trainer` for NKT Eq. 7, on a model of any backbone."""

import inspect
import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from datasets import Dataset
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset
from transformers import EvalPrediction, PreTrainedTokenizerBase, Trainer, TrainingArguments
from transformers.trainer_utils import EvalLoopOutput, TrainOutput
from transformers.utils import ModelOutput

from nkt_hf.data import schema
from nkt_hf.data.hub import Destination
from nkt_hf.disk import write_text
from nkt_hf.errors import DataError, OptionError
from nkt_hf.labels import CLAIM_VERIFICATION, GOLD_LABELS, LABELS, NOT_SUPPORTED, REFUTES
from nkt_hf.models.adapters import Model, base_model
from nkt_hf.models.backbone import Backbone, Batch, Collator, Prompter
from nkt_hf.models.card import CARD_NAME, model_card, settings_table
from nkt_hf.models.checkpoint import load_checkpoint, record_for_task
from nkt_hf.models.forward import AnswerLogits
from nkt_hf.models.label_systems import LABEL_SYSTEM, within_label_system
from nkt_hf.models.matmul.routing import quick_linears
from nkt_hf.models.record import ModelRecord
from nkt_hf.models.record_lookup import attach_record, record_of
from nkt_hf.models.registry import backbone_of, backbone_with
from nkt_hf.retrieval.long_evidence import SELECTION_OPTIONS, Selector
from nkt_hf.stats.classification import classification_scores
from nkt_hf.training.arguments import WeightedTrainingArguments
from nkt_hf.training.collator import WeightedCollator, model_columns, packable_lengths
from nkt_hf.training.encoding import LABEL, encode_rows
from nkt_hf.training.freezing import freeze_lower_layers
from nkt_hf.training.loss import weighted_cross_entropy, with_pooled_labels
from nkt_hf.training.loss_columns import LOSS_COLUMNS, LossParts, loss_columns_of
from nkt_hf.training.publishing import PICKED_NOTE, UnsavedToken, as_list, card_settings, logged_scores
from nkt_hf.training.raw_rows import Rows, column_names, source_entries
from nkt_hf.training.sharding import name_layers

logger = logging.getLogger(__name__)

_COMPILE_FROM_ROWS = 100_000


@dataclass
class WeightedOutput(ModelOutput):
    """A batch's loss, the logits and targets that it was taken over and, for raw rows, the logits of the labels."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    targets: Tensor | None = None
    label_logits: Tensor | None = None


class WeightedTrainer(Trainer):
    """Trains a model of any backbone on rows that count 1 + alpha times each.

    The loss of an optimizer step is the sum of its rows' weighted cross-entropies, over all micro-batches and
    processes, divided by their number.

    Datasets hold either raw rows, whose columns and labels are read as by `read_pairs`, or rows that you tokenized
    (`input_ids`, `labels`). Either may have `alpha`. Raw rows are evaluated on the labels' logits, as rows by labels,
    and get accuracy and F1 unless you pass `compute_metrics`. `predict` also takes rows with no label.

    Args:
        model: A model, a PEFT model around one, or a folder or Hub id to load.
        args: `WeightedTrainingArguments`, or the stock ones.
        record: How to word the prompts. By default as the model was trained, or else as its backbone does.

    The other arguments are `Trainer`'s.

    Example:
        >>> args = nkt_hf.WeightedTrainingArguments("runs/any")
        >>> trainer = nkt_hf.WeightedTrainer("google/flan-t5-small", args)
        >>> trainer.predict([{"premise": "Mars has two moons.", "hypothesis": "Mars has no moons."}]).predictions.shape
        (1, 3)
    """

    # A subclass that takes only one kind of model has the name that the kind's backbone gives.
    named: ClassVar[str | None] = None

    # Set by `Trainer`.
    data_collator: Collator
    train_dataset: Any
    eval_dataset: Any
    compute_metrics: Any
    model: Model
    model_wrapped: nn.Module

    def __init__(
        self,
        model: Model | str | PathLike[str] | None = None,
        args: TrainingArguments | None = None,
        data_collator: Collator | None = None,
        train_dataset: Rows | None = None,
        eval_dataset: Rows | dict[str, Rows] | None = None,
        processing_class: PreTrainedTokenizerBase | None = None,
        *,
        record: ModelRecord | None = None,
        **kwargs: Any,
    ) -> None:
        args = args or WeightedTrainingArguments()
        if kwargs.get("compute_loss_func"):
            raise OptionError("compute_loss_func would replace the weighted loss, and never sees alpha. Leave it out.")
        if isinstance(model, str | PathLike):
            own_kind = backbone_with("trainer", self.named)
            loaded = load_checkpoint(model, trainable=True, task=schema.task_of(train_dataset), backbone=own_kind)
            model = loaded.model
            processing_class = processing_class or loaded.tokenizer
            record = record or loaded.record
        if model is not None:  # Before the stock trainer makes a folder or a repository.
            self._checked_backbone(model)
        tokenizer = processing_class or getattr(data_collator, "tokenizer", None)
        if tokenizer is None and data_collator is None:
            raise OptionError("Pass the tokenizer as processing_class.")
        super().__init__(model, args, data_collator, train_dataset, eval_dataset, tokenizer, **kwargs)

        self.backbone = self._checked_backbone(self.model)
        self._prepare_model()
        self.data_collator = data_collator or self.backbone.collator(tokenizer)
        self.loss_is_scaled_for_ga = True
        self._drops_columns = args.remove_unused_columns or data_collator is None
        self._given_record = record
        self._task: str | None = None
        self._answer_logits: AnswerLogits | None = None

        self.train_dataset = self._prepared(train_dataset)
        if isinstance(eval_dataset, dict):
            self.eval_dataset = {name: self._prepared(rows) for name, rows in eval_dataset.items()}
        else:
            self.eval_dataset = self._prepared(eval_dataset)

        # The record of the trained model. Of rows that a user tokenized the prompt is unknown, unless it was given.
        self.record: ModelRecord | None = record
        if self.train_dataset is not train_dataset:
            datasets = self.prompter.record.datasets + source_entries(train_dataset)
            # A calibration belongs to the weights that it was fitted on.
            self.record = replace(self.prompter.record, datasets=datasets, temperature=1.0, offsets={})
            if self.model.can_generate():
                one_token = {"max_new_tokens": 1, "forced_bos_token_id": None, "forced_eos_token_id": None}
                self.model.generation_config.update(**one_token)

    def _prepare_model(self) -> None:
        """The launcher can set the precision too, so it is not read from `args.fp16`."""
        self.backbone.prepare_training(self.model, fp16=self.args.mixed_precision == "fp16", fsdp=self.is_fsdp_enabled)
        plain = base_model(self.model)
        # Transformers turns Hub kernels on unasked, and a GPU's first step would then download them.
        if plain.use_kernels and plain.kernel_config is None:
            plain.set_use_kernels(False)
        if getattr(self.args, "freeze_layers", None) is not None:
            freeze_lower_layers(plain, self.args.freeze_layers, self.backbone.head(plain))
        if self.is_fsdp_enabled:
            name_layers(self.accelerator.state.fsdp_plugin, plain)

    def call_model_init(self, trial: Any = None) -> Model:
        model = super().call_model_init(trial)
        if hasattr(self, "backbone"):  # The first model is made while `Trainer` is still being set up.
            self.model = model
            self._prepare_model()
        return model

    def _checked_backbone(self, model: Model) -> Backbone:
        backbone = backbone_of(model)
        if self.named not in (None, backbone.trainer):
            kind = type(base_model(model)).__name__
            raise OptionError(f"{type(self).__name__} cannot train a {kind}. Use {backbone.trainer}.")
        return backbone

    @cached_property
    def prompter(self) -> Prompter:
        """What turns raw rows into tokens."""
        tokenizer = self.processing_class
        if tokenizer is None:
            raise OptionError("Raw rows need a tokenizer. Pass it as processing_class.")
        record = self._given_record
        if record is None:
            stored = record_of(self.model, tokenizer)
            task = self._task or (stored.task if stored else CLAIM_VERIFICATION)
            record = record_for_task(self.model, tokenizer, task, stored)
        # The stock arguments have neither setting.
        label_adaptation = getattr(self.args, "label_adaptation", None)
        max_length = getattr(self.args, "max_length", None)
        return self.backbone.prompter(self.model, tokenizer, record.with_options(label_adaptation, max_length))

    @cached_property
    def _label_ids(self) -> Tensor:
        return torch.tensor(self.prompter.label_ids(), device=self.args.device)

    @cached_property
    def _label_targets(self) -> list[int]:
        """The target of each label. A classifier may lack not_enough_info, and a cross-encoder names one label."""
        count = max(2, len(self.prompter.record.label_words))
        return self.prompter.targets(np.arange(count)).ravel().tolist()

    @cached_property
    def selector(self) -> Selector:
        """What shortens evidence that does not fit the window."""
        options = {name: getattr(self.args, name) for name in SELECTION_OPTIONS if hasattr(self.args, name)}
        return Selector(**options, device=self.args.device)

    # Data

    def _prepared(self, rows: Rows | None, needs_labels: bool = True) -> Rows | None:
        """Tokenize raw rows, and check the alpha of others."""
        if rows is None:
            return None
        if isinstance(rows, dict):
            raise DataError(f"Expected one split, and got several. Pick one of {', '.join(rows)}.")
        names = column_names(rows)
        is_tokenized = "input_ids" in names or "inputs_embeds" in names
        # A collator of the user's that is handed every column may tokenize them itself.
        if is_tokenized or not ("claim" in names or self._drops_columns):
            if isinstance(rows, Dataset):
                schema.alphas(rows)
                if LABEL not in names and (found := loss_columns_of(rows)):
                    raise DataError(f"A {found[0]} acts on the labels' logits, which only raw rows say how to find.")
            return rows
        if self._task is None and (needs_labels or "label" in names):
            self._task = schema.task_of(rows)
        with self.args.main_process_first(desc="tokenizing"):
            return encode_rows(rows, self.prompter, self.selector, needs_labels)

    @contextmanager
    def _keeping_alpha(self, rows: Rows | None) -> Iterator[None]:
        """While a data loader is built, leave it to the collator to drop unused columns, since it spares `alpha`."""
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
            eval_dataset = self._prepared(eval_dataset)
            rows = self.eval_dataset if eval_dataset is None else eval_dataset
        with self._keeping_alpha(rows):
            return super().get_eval_dataloader(eval_dataset)

    def get_test_dataloader(self, test_dataset: Rows) -> DataLoader:
        rows = self._prepared(test_dataset, needs_labels=False)
        with self._keeping_alpha(rows):
            return super().get_test_dataloader(rows)

    def _without_repeats(self, batch: Batch) -> int:
        """Give no weight to the rows that Accelerate repeats to fill an epoch's last batch, and count the others."""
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
        batches, rows = [], 0
        for batch in islice(epoch_iterator, num_batches):
            rows += self._without_repeats(batch)
            batches.append(batch)
        if batches and self.accelerator.num_processes > 1:
            return batches, self.accelerator.reduce(torch.full((), rows, device=device), "sum")
        return batches, rows

    # The forward pass

    @property
    def answer_logits(self) -> AnswerLogits:
        """The module that runs the packed path."""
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

    def _logits(self, model: nn.Module, batch: Batch) -> Tensor:
        """Return the fp32 logits of the batch's answers. `model` is the trainer's, in whatever wraps it."""
        inputs = model_columns(batch)
        is_wrapped = isinstance(getattr(model, "module", None), AnswerLogits)
        # Under DDP, gradients are averaged only if the forward pass went through the wrapper.
        needs_wrapper = self.accelerator.num_processes > 1 and torch.is_grad_enabled()
        if is_wrapped or (self._packs and not needs_wrapper):
            forward = model if is_wrapped else self.answer_logits
            with self.accelerator.autocast():
                return forward(inputs, batch.get("lengths") or packable_lengths(batch))
        is_plain = getattr(self.args, "packing", True) and not base_model(self.model).is_gradient_checkpointing
        with quick_linears(self.args.device) if is_plain else nullcontext():
            return model(**self.backbone.model_inputs(self.model, inputs)).logits.float()

    def _label_logits(self, logits: Tensor, batch: Batch) -> Tensor:
        return within_label_system(self.backbone.label_logits(logits, self._label_ids), batch[LABEL_SYSTEM])

    # Training

    def train(self, *args: Any, **kwargs: Any) -> TrainOutput:
        if self.args.n_gpu > 1:
            logger.warning("Several GPUs in one process train unpacked and slowly. Start with `accelerate launch`.")
        elif self.args.device.type == "cuda" and self.args.world_size == 1 and torch.cuda.device_count() > 1:
            logger.info("Training on one GPU. To use several, start with `accelerate launch`.")
        if self._packs:
            if self._should_compile():
                # A CUDA graph reuses the memory of its gradients, which accumulation and DDP hold on to.
                alone = self.args.gradient_accumulation_steps == self.accelerator.num_processes == 1
                wants_graphs = getattr(self.args, "cuda_graphs", False) and self.args.device.type == "cuda"
                self.answer_logits.compile_packs(cuda_graphs=wants_graphs and alone)
            if self.accelerator.num_processes > 1 and self.model_wrapped is self.model:
                self.model_wrapped = self.accelerator.prepare_model(self.answer_logits)
        self._attach_record()
        output = super().train(*args, **kwargs)
        self._attach_record()  # `model_init` has made another model.
        return output

    def compute_loss(
        self,
        model: nn.Module,
        inputs: Batch,
        return_outputs: bool = False,
        num_items_in_batch: int | Tensor | None = None,
    ) -> Tensor | tuple[Tensor, WeightedOutput]:
        """Return this micro-batch's part of the step's loss, or its own loss if the step's rows are not given."""
        is_raw = LABEL_SYSTEM in inputs
        answer_logits = self._logits(model, inputs)
        logits, targets = self.backbone.loss_inputs(answer_logits, inputs, self._label_ids if is_raw else None)
        parts = None
        if self.model.training and (columns := [name for name in LOSS_COLUMNS if name in inputs]):
            parts = LossParts.plain(logits, targets.new_tensor(self._label_targets), inputs[LABEL_SYSTEM], self.args)
            for name in columns:
                parts = LOSS_COLUMNS[name](parts, inputs[name])
            logits = parts.logits.view_as(logits)
        if LABEL in inputs and len(self._label_targets) == len(LABELS):
            logits = with_pooled_labels(logits, inputs[LABEL] == NOT_SUPPORTED, *self._label_targets[REFUTES:])
        alpha = inputs.get("alpha", logits.new_zeros(len(logits)))
        loss = weighted_cross_entropy(logits, targets, alpha, self.args.label_smoothing_factor)
        if parts is not None:
            loss = parts.gold_share * loss + ((1 + alpha) * parts.added).sum()
        if num_items_in_batch is None:
            loss = loss / len(logits)
        else:  # The processes' gradients are averaged, where Eq. 7 sums them.
            loss = loss * self.accelerator.num_processes / num_items_in_batch
        if not return_outputs:
            return loss
        label_logits = self._label_logits(answer_logits, inputs) if is_raw else None
        return loss, WeightedOutput(loss, logits, targets, label_logits)

    # Evaluation

    @property
    def _generates(self) -> bool:
        """Whether predictions are generated text, and not logits."""
        return False

    def _label_scores(self, prediction: EvalPrediction) -> dict[str, float]:
        predicted = prediction.predictions.argmax(-1)
        record = self.prompter.record
        names = GOLD_LABELS if record.task == CLAIM_VERIFICATION else record.labels
        return classification_scores(prediction.label_ids, predicted, names)

    def evaluation_loop(
        self,
        dataloader: DataLoader,
        description: str,
        prediction_loss_only: bool | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> EvalLoopOutput:
        # `Seq2SeqTrainer` would keep the rows that were repeated to fill the last batch.
        self.gather_function = self.accelerator.gather_for_metrics
        given = self.compute_metrics
        has_whole_logits = not (self._generates or self.args.batch_eval_metrics)
        if given is None and has_whole_logits and LABEL in column_names(dataloader.dataset):
            self.compute_metrics = self._label_scores
            prediction_loss_only = None
        try:
            return super().evaluation_loop(dataloader, description, prediction_loss_only, *args, **kwargs)
        finally:
            self.compute_metrics = given

    @torch.no_grad()
    def prediction_step(
        self,
        model: nn.Module,
        inputs: Batch,
        prediction_loss_only: bool,
        ignore_keys: list[str] | None = None,
        **gen_kwargs: Any,
    ) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
        """Return a batch's loss, predictions and labels."""
        loss = output = None
        if "labels" in inputs:
            real_rows = self._without_repeats(inputs)
            loss, output = self.compute_loss(model, inputs, return_outputs=True)
            loss = loss * len(inputs["labels"]) / max(real_rows, 1)
        if prediction_loss_only:
            return loss, None, None
        if self._generates:
            _, tokens, labels = super().prediction_step(model, model_columns(inputs), False, ignore_keys, **gen_kwargs)
            return loss, tokens, labels
        if output is None:
            logits = self._logits(model, inputs)
            return None, self._label_logits(logits, inputs) if LABEL_SYSTEM in inputs else logits, None
        if LABEL in inputs:
            return loss, output.label_logits, inputs[LABEL]
        return loss, output.logits, output.targets

    # Saving

    def _attach_record(self) -> None:
        if self.record is not None:
            attach_record(self.model, self.record)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Save the model with its tokenizer and record. No file holds the Hub token."""
        if self.args.hub_token:
            self.args.hub_token = UnsavedToken(self.args.hub_token)
        self._attach_record()
        super().save_model(output_dir, _internal_call)
        if self.record is not None and self.args.should_save:
            self.record.save(output_dir or self.args.output_dir)

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        """Also create the branch, and refuse a public repository where a private one is asked for."""
        super().init_hf_repo(token, private)
        args = self.args
        private = args.hub_private_repo if private is None else private
        if self.is_world_process_zero() and (private or args.hub_revision):
            Destination(self.hub_model_id, "model", private, token or args.hub_token, args.hub_revision).create()

    def create_model_card(
        self,
        language: str | None = None,
        license: str | None = None,
        tags: str | list[str] | None = None,
        model_name: str | None = None,
        finetuned_from: str | None = None,
        tasks: str | list[str] | None = None,
        dataset_tags: str | list[str] | None = None,
        dataset: str | list[str] | None = None,
        dataset_args: str | list[str] | None = None,
    ) -> None:
        """Write a card with the model's prompt, data, settings and last scores. With no record, the stock one."""
        if self.record is None:
            stock = (language, license, tags, model_name, finetuned_from, tasks, dataset_tags, dataset, dataset_args)
            super().create_model_card(*stock)
            return
        if not self.is_world_process_zero():
            return
        folder, state = Path(self.args.output_dir), self.state
        kept_best = self.args.load_best_model_at_end and state.best_global_step is not None
        scores = logged_scores(state, state.best_global_step if kept_best else state.global_step)
        if scores and kept_best:
            scores += f"\n\n{PICKED_NOTE.format('the evaluation set')}"
        card = model_card(
            self.hub_model_id or self.args.hub_model_id or model_name or folder.absolute().name,
            self.model,
            self.record,
            scores=scores,
            settings=settings_table(card_settings(self.args) | {"steps": state.global_step}),
            language=language,
            license=license,
            tags=as_list(tags),
            base_model=finetuned_from,
            datasets=as_list(dataset_tags) or None,
        )
        write_text(folder / CARD_NAME, card)
