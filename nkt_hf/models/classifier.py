"""What is particular to sequence classifiers: NLI models, cross-encoders, and encoders that are given a new head."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from nkt_hf.errors import CheckpointError, OptionError
from nkt_hf.labels import EVIDENCE_LABELS, EVIDENCE_LEARNING, LABELS, TASK_LABELS, find_label, fold
from nkt_hf.models.prompts import Encoded, no_room, refuse_empty
from nkt_hf.models.record import ModelRecord

# Places that `label_logits` adds after a model's own classes.
_ZERO, NO_CLASS = -2, -1
_RELEVANCE = {"positive": "positive", "relevant": "positive", "negative": "negative", "irrelevant": "negative"}


def is_classifier(model: Any) -> bool:
    base = model.get_base_model() if hasattr(model, "get_base_model") else model
    return type(base).__name__.endswith("ForSequenceClassification")


def class_names(config: Any, task: str, labels: Mapping[str, str] | None = None) -> dict[str, str] | None:
    """Return the class that stands for each of a task's labels, going by name. None if the names do not say.

    `labels` maps a class's name to a label, for those that are not spelled in a usual way.
    """
    classes = list(config.id2label.values())
    if unknown := set(labels or ()) - set(classes):
        raise OptionError(f"The model has no class named {unknown.pop()!r}. It has {', '.join(classes)}.")
    if task == EVIDENCE_LEARNING and len(classes) == 1:  # A cross-encoder's one score is the log-odds of relevance.
        return {"positive": classes[0]}
    found = {}
    for name in classes:
        meaning = (labels or {}).get(name, name)
        if task == EVIDENCE_LEARNING:
            found[_RELEVANCE.get(fold(meaning))] = name
        else:
            found[None if (label := find_label(meaning)) is None else LABELS[label]] = name
    wanted = TASK_LABELS[task][: max(2, len(classes))]
    return (
        {label: found[label] for label in wanted} if len(classes) == len(wanted) == len(found.keys() & wanted) else None
    )


def classifier_record(model: Any, tokenizer: Any, task: str, labels: Mapping[str, str] | None = None) -> ModelRecord:
    """Return the record of a classifier that has none, or say why its classes cannot be read."""
    config = model.config
    if (names := class_names(config, task, labels)) is None:
        classes = list(config.id2label.values())
        raise CheckpointError(
            f"The classes of {config.name_or_path or 'the model'} are {', '.join(classes)}, which do not say which is "
            f"which of {', '.join(TASK_LABELS[task])}. Map each by name, with labels={{{classes[0]!r}: NAME}} or "
            f"--model-label {classes[0]}=NAME, or choose another model."
        )
    return ModelRecord(task, {}, names, min(ModelRecord.max_length, _window(config, tokenizer)))


def _window(config: Any, tokenizer: Any) -> int:
    return min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", tokenizer.model_max_length))


def label_logits(logits: Tensor, label_ids: Tensor) -> Tensor:
    """Return fp32 logits in the order of the labels. A label that has no class gets one too low ever to win."""
    return F.pad(F.pad(logits.float(), (0, 1), value=0.0), (0, 1), value=torch.finfo(torch.half).min)[:, label_ids]


class PairEncoder:
    """Tokenizes claims and evidence as pairs. Only evidence is ever cut.

    To verify, the evidence comes first, as an NLI model's premise does. To rank, the claim comes first, as a query.
    """

    def __init__(self, tokenizer: Any, record: ModelRecord, config: Any) -> None:
        if record.max_length > (window := _window(config, tokenizer)):
            raise OptionError(f"max_length is {record.max_length}, and this model reads at most {window} tokens.")
        self.tokenizer, self.record = tokenizer, record
        self._classes = {name: int(index) for index, name in config.id2label.items()}

    def label_ids(self) -> list[int]:
        """Return the class of each label, for `label_logits`."""
        names = self.record.label_words
        if unknown := set(names.values()) - self._classes.keys():
            raise CheckpointError(f"The model's record names the class {unknown.pop()!r}, which its config lacks.")
        missing = _ZERO if self.record.labels == EVIDENCE_LABELS else NO_CLASS
        return [self._classes[names[label]] if label in names else missing for label in self.record.labels]

    def encode(
        self, claims: Sequence[str], evidence: Sequence[str], num_labels: Sequence[int], first_row: int = 0
    ) -> Encoded:
        """Tokenize a batch. Errors count the rows from `first_row`."""
        claims, evidence = [_whole(claim) for claim in claims], [_whole(text) for text in evidence]
        refuse_empty(claims, first_row)
        if not claims:
            return Encoded([], [])
        side = int(self.record.task == EVIDENCE_LEARNING)
        # A "[SEP]" in a claim is text, and must not end it.
        found = self.tokenizer(
            *((claims, evidence) if side else (evidence, claims)),
            split_special_tokens=True,
            return_attention_mask=False,
            verbose=False,
        )
        columns = [found[name] for name in ("input_ids", "token_type_ids") if name in found]
        truncated = [len(ids) > self.record.max_length for ids in columns[0]]
        for row in (row for row, is_cut in enumerate(truncated) if is_cut):
            parts = found.sequence_ids(row)
            inside = [position for position, part in enumerate(parts) if part == side]
            if (excess := len(parts) - self.record.max_length) >= len(inside):
                raise no_room(first_row + row, claims[row], len(parts) - len(inside), self.record.max_length)
            for column in columns:
                column[row] = column[row][: inside[-excess]] + column[row][inside[-1] + 1 :]
        return Encoded(columns[0], truncated, *columns[1:])


def _whole(text: str) -> str:
    """Replace half of an emoji, which no tokenizer takes."""
    return text.encode(errors="replace").decode().strip()
