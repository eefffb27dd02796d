"""Match a classifier's classes with the labels, by name and never by order."""

from collections.abc import Mapping

from transformers import PreTrainedConfig

from nkt_hf.errors import OptionError
from nkt_hf.labels import EVIDENCE_LEARNING, SUPPORTED_OR_NOT, TASK_LABELS, find_task_label
from nkt_hf.models.record import ModelRecord


def class_names(
    config: PreTrainedConfig, task: str, labels: Mapping[str, str], needs_refutes: bool = True
) -> dict[str, str] | None:
    """Return the class name of each of a task's labels, or None if the class names are not recognized.

    `labels` maps unrecognized class names, such as `LABEL_0`, to labels. Without `needs_refutes`, the classes may also
    be supported and not supported.
    """
    classes = list(config.id2label.values())
    if unknown := labels.keys() - set(classes):
        raise OptionError(f"The model has no class named {unknown.pop()!r}. It has {', '.join(classes)}.")
    if task == EVIDENCE_LEARNING and len(classes) == 1:  # A cross-encoder's one score is the log-odds of relevance.
        return {"positive": classes[0]}
    by_label = {find_task_label(labels.get(name, name), task): name for name in classes}
    wanted = TASK_LABELS[task][: max(2, len(classes))]  # A verifier with two classes lacks not_enough_info.
    if not needs_refutes and by_label.keys() == set(SUPPORTED_OR_NOT):
        wanted = SUPPORTED_OR_NOT
    if len(classes) != len(wanted) or by_label.keys() != set(wanted):
        return None
    return {label: by_label[label] for label in wanted}


def names_these_classes(record: ModelRecord | None, config: PreTrainedConfig) -> bool:
    """Say whether a record is that of a classifier with this head."""
    return record is not None and set(record.label_words.values()) <= set(config.id2label.values())
