"""What the backbones of sequence-to-sequence and decoder-only models share: a prompt, and a one-token answer."""

import logging
from collections.abc import Mapping
from dataclasses import replace

from torch import Tensor

from nkt_hf.errors import OptionError
from nkt_hf.labels import find_task_label
from nkt_hf.models.adapters import Model
from nkt_hf.models.backbone import Backbone, Tokenizer
from nkt_hf.models.record import ModelRecord

logger = logging.getLogger(__name__)

_USAGE = """\
Without nkt_hf, ask for one token. {legend}.

```python
from transformers import {auto_class}, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained({name!r})
model = {auto_class}.from_pretrained({name!r}){needs}
{templates}
{example}
```

nkt_hf also cuts the evidence to fit {max_length} tokens, spells out any character that the vocabulary lacks,
keeps the answer to the row's labels, and {calibration}."""


class LanguageModel(Backbone):
    """A backbone that predicts a label word.

    Attributes:
        example: The last lines of the model card's example, which prompt the model and print its answer.
    """

    example: str

    def default_length(self, model: Model, tokenizer: Tokenizer) -> int:
        """Return the `max_length` of a model that has no record."""
        return ModelRecord.max_length

    def record_for(
        self, model: Model, tokenizer: Tokenizer, task: str, stored: ModelRecord | None, labels: Mapping[str, str]
    ) -> ModelRecord:
        default = replace(ModelRecord.for_task(task), max_length=self.default_length(model, tokenizer))
        record = stored if stored and stored.templates else default
        meanings = {word: label for label, word in record.label_words.items()}
        if unknown := sorted(labels.keys() - meanings.keys()):
            logger.warning("labels= names %s, but this model answers %s.", ", ".join(unknown), ", ".join(meanings))
        if not labels.keys() & meanings.keys():
            return record
        words = {find_task_label(labels.get(word, label), record.task): word for word, label in meanings.items()}
        wanted = record.label_words.keys()
        if words.keys() != wanted:
            raise OptionError(f"labels= must give each of {', '.join(wanted)} one of {', '.join(meanings)}.")
        return replace(record, label_words={label: words[label] for label in wanted})

    def label_logits(self, logits: Tensor, label_ids: Tensor) -> Tensor:
        return logits[:, 0, label_ids]

    def usage(self, name: str, record: ModelRecord, is_adapter: bool) -> str:
        return _USAGE.format(
            name=name,
            auto_class=self.auto_class.__name__,
            needs="  # needs peft" if is_adapter else "",
            templates="\n".join(f"{system.replace('-', '_')} = {text!r}" for system, text in record.templates.items()),
            example=self.example,
            legend=record.legend(),
            max_length=record.max_length,
            calibration=record.calibration(),
        )
