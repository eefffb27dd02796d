"""The official scores of FEVER (Thorne et al., 2018) and SciFact (Wadden et al., 2020).

A prediction is a line of a submission file, and a reference is a line of the dataset's file of claims. Both are JSON.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, StrictInt, ValidationError

from nkt_hf.errors import DataError, OptionError

# FEVER reads a claim's first five sentences. SciFact's abstract score reads the first three of each abstract.
FEVER_SENTENCES = 5
_ABSTRACT_SENTENCES = 3

_FeverLabel = Annotated[
    Literal["SUPPORTS", "REFUTES", "NOT ENOUGH INFO"], BeforeValidator(lambda label: str(label).upper())
]


class _Line(BaseModel):
    id: int | str | None = None


class _FeverPrediction(_Line):
    predicted_label: _FeverLabel
    predicted_evidence: list[tuple[str, StrictInt]]


class _FeverReference(_Line):
    label: _FeverLabel
    # Sets of sentences, each of which settles the claim. A sentence is two annotation ids, its page and its line.
    evidence: list[list[tuple[Any, Any, str | None, int | None]]]


class _Rationale(BaseModel):
    label: Literal["SUPPORT", "CONTRADICT"]
    sentences: list[StrictInt]


class _ScifactPrediction(_Line):
    evidence: dict[str, _Rationale]


class _ScifactReference(_Line):
    # `datasets` gives each claim every abstract of the file as a key, with None for those of other claims.
    evidence: dict[str, list[_Rationale] | None]


Prediction = TypeVar("Prediction", bound=_Line)
Reference = TypeVar("Reference", bound=_Line)


def fever_scores(
    predictions: Sequence[str], references: Sequence[str], max_evidence: int | None = FEVER_SENTENCES
) -> dict[str, float]:
    """Return the FEVER score, the label accuracy, and the precision, recall and F1 of the evidence."""
    if max_evidence is not None and max_evidence < 1:
        raise OptionError(f"max_evidence must be at least 1, or None for no limit, and is {max_evidence}.")
    right_labels, right_claims, precisions, recalls = [], [], [], []
    for predicted, gold in _paired(predictions, _FeverPrediction, references, _FeverReference):
        found = predicted.predicted_evidence[:max_evidence]
        gold_sets = [{(page, line) for _, _, page, line in sentences} for sentences in gold.evidence]
        has_whole_set = any(one.issubset(found) for one in gold_sets)
        needs_evidence = gold.label != "NOT ENOUGH INFO"
        right_labels.append(predicted.predicted_label == gold.label)
        right_claims.append(right_labels[-1] and (has_whole_set or not needs_evidence))
        if needs_evidence:
            is_gold = [any(sentence in one for one in gold_sets) for sentence in found]
            precisions.append(fmean(is_gold or [1]))
            recalls.append(has_whole_set or not gold_sets)
    return {
        "fever_score": fmean(right_claims),
        "label_accuracy": fmean(right_labels),
        **_with_f1("evidence", fmean(precisions or [1]), fmean(recalls or [0])),
    }


def scifact_scores(predictions: Sequence[str], references: Sequence[str]) -> dict[str, float]:
    """Return precision, recall and F1 for abstracts and for sentences, counted over all claims together."""
    in_gold: Counter[str] = Counter()
    in_predictions: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for predicted, gold in _paired(predictions, _ScifactPrediction, references, _ScifactReference):
        for rationales in filter(None, gold.evidence.values()):
            in_gold.update(abstract=1, sentence=sum(len(one.sentences) for one in rationales))
        for abstract, found in predicted.evidence.items():
            in_predictions.update(abstract=1, sentence=len(found.sentences))
            right.update(_right_in_abstract(found, gold.evidence.get(abstract) or []))
    scores: dict[str, float] = {}
    for name in ("abstract_label_only", "abstract_rationalized", "sentence_selection", "sentence_label"):
        unit = name.partition("_")[0]
        scores |= _with_f1(name, _share(right[name], in_predictions[unit]), _share(right[name], in_gold[unit]))
    return scores


def _right_in_abstract(found: _Rationale, rationales: list[_Rationale]) -> dict[str, int]:
    """Count what one predicted abstract gets right. A sentence counts only with the rest of its rationale."""
    has_label = any(one.label == found.label for one in rationales)
    gold_sets = [set(one.sentences) for one in rationales]
    has_rationale = any(one.issubset(found.sentences[:_ABSTRACT_SENTENCES]) for one in gold_sets)
    sentences = len({number for one in gold_sets if one.issubset(found.sentences) for number in one})
    return {
        "abstract_label_only": int(has_label),
        "abstract_rationalized": int(has_label and has_rationale),
        "sentence_selection": sentences,
        "sentence_label": sentences if has_label else 0,
    }


def _paired(
    predictions: Sequence[str], prediction: type[Prediction], references: Sequence[str], reference: type[Reference]
) -> Iterator[tuple[Prediction, Reference]]:
    """Yield each claim's prediction and reference. As in the official scorers, they must be in the same order."""
    for number, (ours, theirs) in enumerate(zip(predictions, references, strict=True), 1):
        predicted = _parsed(prediction, ours, f"Prediction {number}")
        gold = _parsed(reference, theirs, f"Reference {number}")
        if None not in (predicted.id, gold.id) and predicted.id != gold.id:
            raise DataError(
                f"Prediction {number} has the id {predicted.id!r}, and its reference {gold.id!r}. "
                "Give both in the same order."
            )
        yield predicted, gold


def _parsed(kind: type[Prediction], line: str, place: str) -> Prediction:
    try:
        return kind.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "the record"
        raise DataError(f"{place} is not in the official format, at {field}: {first['msg']}.") from error


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _with_f1(name: str, precision: float, recall: float) -> dict[str, float]:
    f1 = _share(2 * precision * recall, precision + recall)
    return {f"{name}_precision": precision, f"{name}_recall": recall, f"{name}_f1": f1}
