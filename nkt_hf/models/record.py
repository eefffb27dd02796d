"""The JSON record that makes a Transformers folder or a PEFT adapter a checkpoint of this package."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from transformers.utils import ADAPTER_CONFIG_NAME, CONFIG_NAME

from nkt_hf.disk import write_text
from nkt_hf.errors import CheckpointError
from nkt_hf.labels import CLAIM_VERIFICATION, EVIDENCE_LEARNING, LABEL_SYSTEMS, SUPPORTED_OR_NOT, TASK_LABELS
from nkt_hf.stats.calibration import with_offsets

RECORD_NAME = "nkt_config.json"
# The field that holds a copy of the record in the files of Transformers and PEFT.
RECORD_KEY = "nkt_record"
TOKENIZER_CONFIG_NAME = "tokenizer_config.json"
FORMAT_VERSION = 3

# One of Flan's NLI prompts. The label word "It" is the first token of "It's impossible to say".
_QUESTION = '{evidence} Based on the paragraph above can we conclude that "{claim}"? OPTIONS: - Yes'
_THREE_OPTIONS = f"{_QUESTION} - It's impossible to say - No"
_ADAPTED = {"two-way": f"two-way {_QUESTION} - No", "three-way": f"three-way {_THREE_OPTIONS}"}
_UNADAPTED = dict.fromkeys(_ADAPTED, _THREE_OPTIONS)
_LABEL_WORDS = {"supports": "Yes", "refutes": "No", "not_enough_info": "It"}
_RELEVANCE = "Claim: {claim} Passage: {evidence} Is the passage about the claim?"


@dataclass(frozen=True)
class ModelRecord:
    """A model's prompts, label words, calibration and training data. The defaults suit a plain Flan-T5.

    Attributes:
        task: What the model was trained to do.
        templates: The prompt of each label system, with `{evidence}` and `{claim}`. Without label adaptation they
            are the same. A classifier with none is given the two texts as a pair. If its template has no `{claim}`,
            the prompt is the pair's first text.
        label_words: The one-token answer for each label, or the name of a classifier's class. A model that answers
            supported or not has none for `refutes`.
        max_length: The most tokens in a prompt.
        temperature: What the label words' logits are divided by before the softmax.
        datasets: The sources trained on, oldest first, each with its `name`, `rows`, `caveats` and any `terms`.
        offsets: For a label system, what is added to each label's logit before the temperature divides it.
        marks_spans: Whether the model was trained to mark the unsupported words of a claim.
        english_only: Whether a text in another language is refused.

    Example:
        >>> record = nkt_hf.ModelRecord(templates={"two-way": "{evidence} So is it true that {claim}"})
        >>> record.prompt("Mars has no moons?", "Mars has two moons.", num_labels=2)
        'Mars has two moons. So is it true that Mars has no moons?'
    """

    task: str = CLAIM_VERIFICATION
    templates: dict[str, str] = field(default_factory=_ADAPTED.copy)
    label_words: dict[str, str] = field(default_factory=_LABEL_WORDS.copy)
    max_length: int = 512
    temperature: float = 1.0
    datasets: list[dict[str, Any]] = field(default_factory=list)
    offsets: dict[str, list[float]] = field(default_factory=dict)
    marks_spans: bool = False
    english_only: bool = False

    @classmethod
    def for_task(cls, task: str) -> "ModelRecord":
        """Return the default record of a task."""
        if task == EVIDENCE_LEARNING:
            return cls(task, {"two-way": _RELEVANCE}, {"negative": "No", "positive": "Yes"})
        return cls()

    @property
    def labels(self) -> tuple[str, ...]:
        return TASK_LABELS[self.task]

    @property
    def is_supported_or_not(self) -> bool:
        """Whether the model cannot tell evidence that refutes a claim from evidence that does not settle it."""
        return self.label_words.keys() == set(SUPPORTED_OR_NOT)

    @property
    def label_adaptation(self) -> bool:
        return len(set(self.templates.values())) > 1

    def with_options(self, label_adaptation: bool | None = None, max_length: int | None = None) -> "ModelRecord":
        """Return the record with label adaptation switched on or off and another length limit. None changes nothing."""
        templates = self.templates
        has_prefix = self.task == CLAIM_VERIFICATION and bool(self.templates)
        if has_prefix and label_adaptation not in (None, self.label_adaptation):
            templates = dict(_ADAPTED if label_adaptation else _UNADAPTED)
        return replace(self, templates=templates, max_length=self.max_length if max_length is None else max_length)

    def template(self, num_labels: int) -> str:
        return self.templates[LABEL_SYSTEMS[num_labels]]

    def prompt(self, claim: str, evidence: str, num_labels: int) -> str:
        return self.template(num_labels).format(claim=claim, evidence=evidence)

    def evidence_start(self, claim: str, num_labels: int) -> int:
        """Return the number of characters in the prompt before its evidence."""
        return len(self.template(num_labels).partition("{evidence}")[0].format(claim=claim))

    def with_calibration_of(self, other: "ModelRecord") -> "ModelRecord":
        return replace(self, temperature=other.temperature, offsets=other.offsets)

    def shifted(self, logits: np.ndarray, num_labels: int) -> np.ndarray:
        """Add the offsets of a row's label system to its logits."""
        return with_offsets(logits[None], np.array([num_labels]), self.offsets)[0]

    def calibration(self) -> str:
        """Describe the calibration, for a model card."""
        added = " and ".join(
            f"{', '.join(f'{value:.3g}' for value in values)} in a {system} row"
            for system, values in self.offsets.items()
        )
        divides = f"divides the logits by {self.temperature:.3g}"
        return f"{divides}.\nBefore that, it adds to those of {', '.join(self.labels)}: {added}" if added else divides

    def legend(self) -> str:
        """Say what each of the model's answers means."""
        return ", ".join(f"`{word}` means {label}" for label, word in self.label_words.items())

    def to_dict(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], place: str) -> "ModelRecord":
        """Validate a stored record. A field that an older version lacks gets its default. Errors name `place`."""
        try:
            fields = dict(stored)
            version = fields.pop("format_version")
            if version > FORMAT_VERSION:
                raise CheckpointError(
                    f"{place} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
                    "Upgrade nkt_hf."
                )
            record = cls(**fields)
            if not (record.temperature > 0 and record.max_length > 0 and set(record.label_words) <= set(record.labels)):
                raise ValueError("its temperature, max_length or label_words cannot be right")
            sizes = {system: size for size, system in LABEL_SYSTEMS.items()}
            if any(len(own) != sizes[system] or not np.isfinite(own).all() for system, own in record.offsets.items()):
                raise ValueError("its offsets cannot be right")
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise _damaged(place, error) from error
        return record

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the record into the folder of a model or an adapter, and update the copies in its config files."""
        folder, fields = Path(folder), self.to_dict()
        _write_json(folder / RECORD_NAME, fields)
        if (folder / ADAPTER_CONFIG_NAME).is_file():
            _update_json(folder / TOKENIZER_CONFIG_NAME, {RECORD_KEY: fields})
            if read_json(folder / ADAPTER_CONFIG_NAME).get("task_type"):
                _update_json(folder / ADAPTER_CONFIG_NAME, {"auto_mapping": {RECORD_KEY: fields}})
        else:
            _update_json(folder / CONFIG_NAME, {RECORD_KEY: fields})

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "ModelRecord":
        return cls.from_dict(read_json(Path(path)), str(path))


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise _damaged(str(path), error) from error


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps(content, indent=2) + "\n")


def _update_json(path: Path, changes: Mapping[str, Any]) -> None:
    if path.is_file():
        _write_json(path, read_json(path) | dict(changes))


def _damaged(place: str, error: Exception) -> CheckpointError:
    return CheckpointError(f"{place} is damaged ({error!r}). Copy, download or train it again.")


def is_model_folder(path: str | PathLike[str]) -> bool:
    return any(Path(path, name).is_file() for name in (RECORD_NAME, CONFIG_NAME, ADAPTER_CONFIG_NAME))
