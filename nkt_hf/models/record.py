"""The JSON record that makes a Transformers folder or a PEFT adapter a checkpoint of this package."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from nkt_hf.disk import replacing
from nkt_hf.errors import CheckpointError
from nkt_hf.labels import CLAIM_VERIFICATION, EVIDENCE_LEARNING, LABEL_SYSTEMS, TASK_LABELS

RECORD_NAME = "nkt_config.json"
FORMAT_VERSION = 1

# One of Flan's own wordings for NLI. Of its third answer, the first token is the label word.
_QUESTION = '{evidence} Based on the paragraph above can we conclude that "{claim}"? OPTIONS: - Yes'
_THREE_OPTIONS = f"{_QUESTION} - It's impossible to say - No"
_ADAPTED = {"two-way": f"two-way {_QUESTION} - No", "three-way": f"three-way {_THREE_OPTIONS}"}
_UNADAPTED = dict.fromkeys(_ADAPTED, _THREE_OPTIONS)
_LABEL_WORDS = {"supports": "Yes", "refutes": "No", "not_enough_info": "It"}
_RELEVANCE = "Claim: {claim} Passage: {evidence} Is the passage about the claim?"


@dataclass(frozen=True)
class ModelRecord:
    """How a model is asked, and what it was trained on. The defaults suit a plain Flan-T5.

    Attributes:
        task: What the model was trained to do.
        templates: The prompt of each label system, with `{evidence}` and `{claim}`. Without label adaptation they
            are the same. A classifier has none, and is given the two texts as a pair.
        label_words: The one-token answer for each label, or the name of a classifier's class.
        max_length: The most tokens in a prompt.
        temperature: What the label words' logits are divided by before the softmax.
        datasets: The sources trained on, oldest first, each with its `name`, `rows` and `caveats`.
    """

    task: str = CLAIM_VERIFICATION
    templates: dict[str, str] = field(default_factory=_ADAPTED.copy)
    label_words: dict[str, str] = field(default_factory=_LABEL_WORDS.copy)
    max_length: int = 512
    temperature: float = 1.0
    datasets: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def for_task(cls, task: str) -> "ModelRecord":
        """Return how a plain Flan-T5 is asked to do a task."""
        if task == EVIDENCE_LEARNING:
            return cls(task, {"two-way": _RELEVANCE}, {"negative": "No", "positive": "Yes"})
        return cls()

    @property
    def labels(self) -> tuple[str, ...]:
        return TASK_LABELS[self.task]

    @property
    def is_classifier(self) -> bool:
        return not self.templates

    @property
    def label_adaptation(self) -> bool:
        return len(set(self.templates.values())) > 1

    def with_options(self, label_adaptation: bool | None = None, max_length: int | None = None) -> "ModelRecord":
        """Return the record with label adaptation switched on or off and another length limit. None changes nothing."""
        templates = self.templates
        has_prefix = self.task == CLAIM_VERIFICATION and not self.is_classifier
        if has_prefix and label_adaptation not in (None, self.label_adaptation):
            templates = dict(_ADAPTED if label_adaptation else _UNADAPTED)
        return replace(self, templates=templates, max_length=self.max_length if max_length is None else max_length)

    def template(self, num_labels: int) -> str:
        return self.templates[LABEL_SYSTEMS[num_labels]]

    def prompt(self, claim: str, evidence: str, num_labels: int) -> str:
        return self.template(num_labels).format(claim=claim, evidence=evidence)

    def save(self, folder: Path) -> None:
        with replacing(folder / RECORD_NAME) as scratch:
            scratch.write_text(json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=2) + "\n")

    @classmethod
    def read(cls, path: Path) -> "ModelRecord":
        try:
            fields = json.loads(path.read_text(encoding="utf-8"))
            if (version := fields.pop("format_version")) > FORMAT_VERSION:
                raise CheckpointError(
                    f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
                    "Upgrade nkt_hf."
                )
            record = cls(**fields)
            if not (record.temperature > 0 and record.max_length > 0 and set(record.label_words) <= set(record.labels)):
                raise ValueError("its temperature, max_length or label_words cannot be right")
            return record
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CheckpointError(f"{path} is damaged ({error!r}). Copy or download the checkpoint again.") from error
