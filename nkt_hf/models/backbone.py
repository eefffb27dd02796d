"""The protocol that each kind of model implements. Code outside a backbone never checks a model's kind."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from torch import Tensor, nn
from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

from nkt_hf.errors import OptionError
from nkt_hf.models.adapters import Model
from nkt_hf.models.packing import Pack
from nkt_hf.models.record import ModelRecord

Tokenizer: TypeAlias = PreTrainedTokenizerBase
Batch = dict[str, Any]
Collator = Callable[[list[dict[str, Any]]], Mapping[str, Any]]
# Takes the model, packed rows and optional label ids. Returns fp32 logits: the labels', or without ids all of them.
PackedPath = Callable[[PreTrainedModel, Pack, Tensor | None], Tensor]


@dataclass(frozen=True)
class Encoded:
    """A tokenized batch. Only classifiers that use `token_type_ids` have them."""

    input_ids: list[list[int]]
    truncated: list[bool]
    token_type_ids: list[list[int]] | None = None


class Prompter(Protocol):
    """Tokenizes rows for one model."""

    tokenizer: Tokenizer
    record: ModelRecord

    def encode(
        self, claims: Sequence[str], evidence: Sequence[str], num_labels: Sequence[int], first_row: int = 0
    ) -> Encoded:
        """Tokenize a batch, and truncate only the evidence. Errors number the rows from `first_row`."""

    def label_ids(self) -> list[int]:
        """Return each label's index in the model's logits: a token id, or a class."""

    def targets(self, labels: np.ndarray) -> np.ndarray:
        """Return the `labels` column to train on, for these gold labels."""


class Backbone(Protocol):
    """One kind of model. A subclass is listed in `registry.BACKBONES`, and inherits the optional methods.

    Attributes:
        auto_class: The `AutoModelFor...` class that loads it.
        trainer: The public name of the trainer that takes this kind.
        peft_task: The `task_type` of its PEFT adapters.
        pipeline_tag: The task that the Hub lists it under.
        span_threshold: The probability at which a word of an unsupported claim is marked. 0.3 gives the default
            verifier a higher F1 than 0.5 on validation rows.
    """

    auto_class: type
    trainer: str
    peft_task: str
    pipeline_tag: str = "text-generation"
    span_threshold: float = 0.3

    # Loading

    def recognizes(self, config: PreTrainedConfig) -> bool:
        """Say whether a saved model with this config can be loaded as this kind."""

    def owns(self, model: PreTrainedModel) -> bool:
        """Say whether a loaded model is of this kind. Check its class, since `config.architectures` may be stale."""

    def prepare_head(
        self, config: PreTrainedConfig, task: str, stored: ModelRecord | None, labels: Mapping[str, str], may_add: bool
    ) -> bool:
        """Optional. If the task needs a new head and `may_add` allows one, configure it and return True."""
        return False

    # Rows to tokens

    def record_for(
        self, model: Model, tokenizer: Tokenizer, task: str, stored: ModelRecord | None, labels: Mapping[str, str]
    ) -> ModelRecord:
        """Return the `stored` record if it fits the model, and otherwise a default one.

        `labels` is the user's own mapping from the model's answers to labels, and overrides both.
        """

    def prompter(self, model: Model, tokenizer: Tokenizer, record: ModelRecord) -> Prompter: ...

    def collator(self, tokenizer: Tokenizer) -> Collator:
        """Return the default data collator."""

    # Tokens to logits

    def model_inputs(self, model: Model, batch: Batch) -> Batch:
        """Return the arguments of the model's `forward` for a padded batch."""

    def label_logits(self, logits: Tensor, label_ids: Tensor) -> Tensor:
        """Select the labels' logits from the model's output, with shape (rows, labels)."""

    def answer_logits(self, logits: Tensor, batch: Batch) -> Tensor:
        """Optional. If the model gives label logits for every token, return the row's and then those of its claim."""
        return logits

    def head(self, model: PreTrainedModel) -> list[nn.Module]:
        """Optional. Return the last linear layer, which gives the logits. An adapter may hold several copies of it."""
        return [model.get_output_embeddings()]

    def packed_path(self, model: Model) -> PackedPath | None:
        """Optional. Return a function that computes the same logits on packed rows, if this model supports it."""
        return None

    def marks_spans(self, model: Model) -> bool:
        """Optional. Say whether the model can also give the logits of a claim's tokens."""
        return False

    def holds_in_int8(self, model: Model) -> bool:
        """Optional. Say whether int8 has been measured to preserve this model's verdicts."""
        return False

    # Training

    def loss_inputs(self, logits: Tensor, batch: Batch, label_ids: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return the logits and targets for the cross-entropy. `label_ids` is None if the user tokenized the rows."""

    def learning_rate(self, rows: int, is_adapter: bool) -> float:
        """Return the default learning rate."""

    def lora_options(self, model: PreTrainedModel) -> dict[str, Any]:
        """Optional. Return the arguments of `LoraConfig` that differ from PEFT's own."""
        return {}

    def prepare_training(self, model: Model, fp16: bool, fsdp: bool) -> None:
        """Optional. Prepare the model for these training settings, or raise an error if it cannot use them."""
        return None

    def usage(self, name: str, record: ModelRecord, is_adapter: bool) -> str:
        """Optional. Return the model card's section on using the model with Transformers alone."""
        return ""


def check_trainable(record: ModelRecord) -> None:
    if record.is_supported_or_not:
        raise OptionError(
            "This model answers supported or not, and cannot learn refutes as it is loaded. Give the trainer its "
            "folder or Hub id, and it is trained with all three labels."
        )


def has_class_suffix(found: PreTrainedModel | PreTrainedConfig, *suffixes: str) -> bool:
    """Say whether a model's class or base classes, or a config's `architectures`, have a name like `*ForCausalLM`."""
    if isinstance(found, PreTrainedConfig):
        return any(name.endswith(suffixes) for name in found.architectures or ())
    return any(kind.__name__.endswith(suffixes) for kind in type(found).__mro__)
