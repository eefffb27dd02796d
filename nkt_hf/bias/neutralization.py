"""Weight rows so that their give-away phrases tell less about the label (NKT section 4.1)."""

import logging
import math
from typing import TypeVar

import numpy as np
from datasets import Dataset, DatasetDict

from nkt_hf.bias.lmi import training_rows
from nkt_hf.bias.methods import METHODS, Options, Source
from nkt_hf.data import schema
from nkt_hf.data.splits import is_for_training
from nkt_hf.errors import DataError, OptionError
from nkt_hf.labels import TASK_LABELS
from nkt_hf.progress import tracked

logger = logging.getLogger(__name__)
Rows = TypeVar("Rows", Dataset, DatasetDict)

TARGETS = ("prior", "uniform")


def neutralize(
    dataset: Rows,
    method: str = "nkt",
    target: str = "prior",
    top_k: int = 50,
    strength: float = 1.0,
    column: str = "claim",
    overlap: bool = False,
) -> Rows:
    """Add an `alpha` column, so that rows weighted by 1 + alpha carry less bias. Each `source` is solved separately.

    Args:
        dataset: Rows with a `label`. Of a `DatasetDict`, only the train split changes. An existing `alpha` is replaced.
        method: `nkt` is Eqs. 4-6. `schuster` is Eqs. 2-3, which only raise weights. `probe` down-weights the rows that
            a classifier gets right from the text alone. `poe` changes no alpha: it stores that classifier's
            log-probabilities as `shortcut`, which the trainers add to the logits. These two ignore the next three.
        target: The label shares that a neutral phrase has: `prior` (those of the rows) or `uniform` (the paper's).
        top_k: How many bigrams of each label to cancel.
        strength: The penalty on alpha: lambda = strength / sqrt(rows). A higher one keeps alpha nearer to 0.
        column: The text to look in.
        overlap: Let `probe` and `poe` also see the share of a claim's words that its evidence has.

    Example:
        >>> rows = nkt_hf.neutralize(nkt_hf.load("starter", "train"))
        >>> refutes = nkt_hf.lmi_table(rows, top_k=1, weighted=True).query("label == 'refutes'").iloc[0]
        >>> print(f"{refutes.ngram}: {refutes.p_label:.0%} refutes, and {refutes.p_label_weighted:.0%} when weighted")
        at all: 86% refutes, and 50% when weighted
    """
    for name, value, choices in (("method", method, METHODS), ("target", target, TARGETS)):
        if value not in choices:
            raise OptionError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    if not 0 <= strength < math.inf:
        raise OptionError(f"strength must be 0 or more, not {strength}.")
    chosen = METHODS[method]
    if overlap and not chosen.sees_overlap:
        seeing = " or ".join(name for name, other in METHODS.items() if other.sees_overlap)
        raise OptionError(f"The method {method} cannot see the overlap of claim and evidence. Choose {seeing}.")
    rows, name = training_rows(dataset), chosen.column
    if name != "alpha" and name in rows.column_names and not schema.has_log_probabilities(rows, name):
        raise DataError(f"The rows have a column '{name}' of their own, which {method} would replace. Rename it.")
    values, untouched = fit_column(rows, method, Options(target, top_k, strength, column, overlap))
    if name != "alpha":
        rows = schema.with_column(rows, "alpha", schema.alphas(rows))
    weighted = schema.with_column(rows, name, values)
    if untouched:
        outcome = "alpha stays 0" if name == "alpha" else f"there is no {name}"
        logger.warning("%s in %s, so %s there.", chosen.nothing_found, ", ".join(untouched[:3]), outcome)
    if len(untouched) > 3:
        logger.warning(
            "The same holds for %d more values of `source`, each of which is weighted separately. If that column does "
            "not name datasets, drop it or pass --column source=.",
            len(untouched) - 3,
        )
    return DatasetDict({**dataset, "train": weighted}) if isinstance(dataset, DatasetDict) else weighted


def fit_column(rows: Dataset, method: str, options: Options) -> tuple[np.ndarray, list[str]]:
    """Return each row's value of the method's column, and the sources in which there was nothing to cancel."""
    if METHODS[method].column == "alpha":
        labels, values = schema.label_codes(rows)[0], np.zeros(len(rows))
    else:
        width = len(TASK_LABELS[schema.task_of(rows)])
        labels, values = schema.task_labels(rows)[0], np.full((len(rows), width), -np.log(width))
    texts, untouched = schema.texts(rows, options.column), []
    is_fitted = is_for_training(rows)  # A test row's label must not shape the weights of training rows.
    for name, own_rows in tracked(schema.rows_by_source(rows).items(), "Neutralizing", "sources"):
        members = own_rows[is_fitted[own_rows]]
        if not len(members):
            continue
        are_adjacent = members[-1] - members[0] < len(members)  # Then the texts need no copy.
        own_texts = texts.slice(members[0], len(members)) if are_adjacent else texts.take(members)
        fitted = METHODS[method].fit(Source(rows.select(members), own_texts, labels[members], options))
        if fitted is None:
            untouched.append(name)
        else:
            values[members] = fitted
    return values, untouched
