"""The labels, the label systems that group them, and the ways in which datasets spell them."""

import re

from nkt_hf.errors import OptionError

LABELS = ("supports", "refutes", "not_enough_info")
SUPPORTS, REFUTES, NOT_ENOUGH_INFO = range(3)
# Some datasets say only whether a claim is supported. Their other label stands for refutes and not_enough_info
# together. Such rows are asked three-way, and no verdict has this label.
NOT_SUPPORTED = 3
GOLD_LABELS = (*LABELS, "not_supported")
# The labels of a model that answers supported or not. Its "not" does not claim that the evidence refutes.
SUPPORTED_OR_NOT = (LABELS[SUPPORTS], LABELS[NOT_ENOUGH_INFO])
UNLABELLED = -1
# The `ignore_index` of the cross-entropy, as in Transformers.
IGNORED = -100

EVIDENCE_LABELS = ("negative", "positive")
NEGATIVE, POSITIVE = range(2)

CLAIM_VERIFICATION, EVIDENCE_LEARNING = "claim_verification", "evidence_learning"
TASK_LABELS: dict[str, tuple[str, ...]] = {CLAIM_VERIFICATION: LABELS, EVIDENCE_LEARNING: EVIDENCE_LABELS}

# A system of n labels holds the first n of LABELS. Its name is the label adaptation prefix (NKT 4.2).
LABEL_SYSTEMS = {2: "two-way", 3: "three-way"}

_SPELLINGS = {
    SUPPORTS: "supports support supported entailment entails entailed true",
    REFUTES: "refutes refute refuted contradiction contradict contradicts contradicted false",
    NOT_ENOUGH_INFO: "not_enough_info not_enough_information notenoughinfo nei noinfo neutral unproven unverifiable",
    NOT_SUPPORTED: "not_supported unsupported not_entailment non_entailment",
}
_BY_SPELLING = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_RELEVANCE = {"positive": "positive", "relevant": "positive", "negative": "negative", "irrelevant": "negative"}


def fold(name: object) -> str:
    """Normalize a label or a column name: ' Not Enough-Info' gives 'not_enough_info'."""
    return re.sub(r"[\s_]+|(?<=\w)-", "_", str(name).strip().casefold())


def fold_label(spelling: object) -> str:
    """Normalize a label, which may end in a full stop."""
    return fold(str(spelling).strip().removesuffix("."))


def find_label(spelling: object) -> int | None:
    """Return the label for a known spelling. Numbers give None, because datasets order their labels differently."""
    return _BY_SPELLING.get(fold_label(spelling))


def find_task_label(spelling: object, task: str) -> str | None:
    """Return the name of the task's label for a known spelling of a model's answer, or None."""
    if task == EVIDENCE_LEARNING:
        return _RELEVANCE.get(fold_label(spelling))
    label = find_label(spelling)
    if label is None:
        return None
    return LABELS[NOT_ENOUGH_INFO if label == NOT_SUPPORTED else label]


def is_in_label_system(label: int, num_labels: int) -> bool:
    """A two-way row is supports or refutes. A three-way row may have any label."""
    return label < num_labels or num_labels == len(LABELS)


def label_system(num_labels: int) -> tuple[str, ...]:
    """Return the names of the labels that a two-way or a three-way row can have."""
    if num_labels not in LABEL_SYSTEMS:
        raise OptionError(f"num_labels must be 2 (two-way) or 3 (three-way), not {num_labels!r}.")
    return LABELS[: int(num_labels)]
