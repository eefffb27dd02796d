"""Convert the usual formats of rankings and gold ids into one, and refuse ambiguous input."""

import math
from collections.abc import Iterable, Mapping, Set
from numbers import Integral, Real
from typing import Any

from nkt_hf.errors import DataError

# The ids, best first, and the grade of each gold id. Ids are compared as text.
Query = tuple[list[str], dict[str, float]]
# Joins the two parts of an id such as [page, line].
_PAIR_MARK = "\0"


def as_queries(predictions: Any, references: Any) -> list[Query]:
    """Pair each query's prediction with its reference: by position, or by query id in a TREC run and its qrels."""
    if isinstance(predictions, Mapping) != isinstance(references, Mapping):
        raise DataError("Give both predictions and references by query id, or both as lists.")
    if isinstance(predictions, Mapping):
        run = {str(query): ranking for query, ranking in predictions.items()}
        if not run.keys() & set(map(str, references)):
            raise DataError("No query id of the predictions is among those of the references.")
        return [as_query(run.get(str(query), []), gold) for query, gold in references.items()]
    predictions, references = _listed(predictions), _listed(references)
    if len(predictions) != len(references):
        raise DataError(f"Expected one ranking for each query, and got {len(predictions)} for {len(references)}.")
    return list(map(as_query, predictions, references))


def as_query(prediction: Any, reference: Any) -> Query:
    ranking, grades = _read_query(prediction, reference)
    if len({_PAIR_MARK in item for item in (*ranking, *grades)}) > 1:
        raise DataError("A query has both [page, line] pairs and single ids, which never match. Use one kind.")
    return ranking, grades


def _read_query(prediction: Any, reference: Any) -> Query:
    if isinstance(prediction, Mapping):
        # Ties go to the later id in the alphabet, as in trec_eval.
        scored = sorted(((_number(score), _id(item)) for item, score in prediction.items()), reverse=True)
        return [item for _, item in scored], _grades(reference, len(scored))
    if isinstance(prediction, Set):
        raise DataError("A ranking needs an order, and a set has none.")
    items = _listed(prediction)
    if any(isinstance(item, float) for item in items):
        return _from_scores(items, reference)
    grades = _grades(reference, len(items))
    if any(map(_is_hit, items)) and not all(map(str.isdecimal, grades)):
        raise DataError(
            "A Hit goes by its index, so its gold ids must be indexes too. Or pass [hit.text for hit in hits]."
        )
    return [_id(item.index if _is_hit(item) else item) for item in items], grades


def _from_scores(scores: list[Any], reference: Any) -> Query:
    """Rank candidates by their scores. Gold candidates lose ties, so a constant scorer gains nothing."""
    labels = [] if isinstance(reference, Mapping | Set) else _listed(reference)
    is_label = [isinstance(label, Real) and float(label) >= 0 and float(label).is_integer() for label in labels]
    if len(labels) != len(scores) or not all(is_label):
        raise DataError(
            "These predictions are scores. Each needs its label beside it, as 0 or 1 or a higher grade. "
            "Or give ranked ids, or a dict of scores by id."
        )
    order = sorted(range(len(scores)), key=lambda at: (-_number(scores[at]), labels[at]))
    return [str(at) for at in order], {str(at): float(label) for at, label in enumerate(labels) if label}


def _grades(reference: Any, candidates: int) -> dict[str, float]:
    if isinstance(reference, Mapping):
        return {_id(item): _number(grade) for item, grade in reference.items() if _number(grade) > 0}
    items = _listed(reference)
    if len(items) == candidates > 2 and all(isinstance(item, Real) and item in (0, 1) for item in items):
        raise DataError(
            f"The reference {items!r:.60} looks like a label for each candidate, and the predictions like ids. "
            "Give scores as floats, or give the gold ids."
        )
    return {_id(item.index if _is_hit(item) else item): 1.0 for item in items}


def _plain(value: Any) -> Any:
    """Turn a tensor or an array into Python numbers."""
    return value.tolist() if hasattr(value, "tolist") else value


def _listed(values: Any) -> list[Any]:
    values = _plain(values)
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise DataError(f"Each query needs a list of ids, and one has {values!r:.60}.")
    return [_plain(value) for value in values]


def _is_hit(item: Any) -> bool:
    return all(hasattr(item, name) for name in ("index", "text", "score"))


def _id(item: Any) -> str:
    item = _plain(item)
    parts = _listed(item) if isinstance(item, list | tuple) and len(item) == 2 else [item]
    if any(isinstance(part, bool) or not isinstance(part, str | Integral) for part in parts):
        raise DataError(
            "An id is a string or an integer, or a [page, line] pair of them, "
            f"and one is the {type(item).__name__} {item!r:.60}."
        )
    return _PAIR_MARK.join(map(str, parts))


def _number(value: Any) -> float:
    value = _plain(value)
    if not isinstance(value, Real) or math.isnan(value):
        raise DataError(f"A score or a grade must be a number, and one is {value!r:.60}.")
    return float(value)
