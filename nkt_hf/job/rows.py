"""The rows that a job trains on, stops by and is scored on."""

import logging
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from datasets import Dataset

from nkt_hf.bias.neutralization import neutralize
from nkt_hf.data import schema
from nkt_hf.data.corpora import build_cv_corpus, build_el_corpus, sample_per_source, show_as_two_way
from nkt_hf.data.specs import distinct, load_spec, public_name, source_name
from nkt_hf.data.splits import hold_out
from nkt_hf.errors import OptionError
from nkt_hf.job.settings import Job, JobSettings
from nkt_hf.labels import CLAIM_VERIFICATION, EVIDENCE_LEARNING
from nkt_hf.retrieval.index import mine_negatives
from nkt_hf.retrieval.scores import Encoder

logger = logging.getLogger(__name__)

HELD_OUT = "held out"
_ENOUGH_TO_SPLIT = 40


@dataclass(frozen=True)
class JobRows:
    """`weighting` says where the alpha of `train` came from. `validation` picks the epoch and the temperature."""

    train: Dataset
    weighting: str
    validation: Dataset | None
    evaluated: dict[str, Dataset]


def job_rows(job: Job, encoder: Encoder | None = None) -> JobRows:
    """Join, sample, split and weight the job's data. `encoder` mines negatives."""
    settings, seed = job.settings, job.training.seed
    names = distinct([source_name(spec) for spec in settings.train_data])
    parts = {
        name: load_spec(spec, "train", job.data_dir, job.table)
        for name, spec in zip(names, settings.train_data, strict=True)
    }
    rows = joined(parts, settings.task)
    if settings.max_rows_per_source is not None:
        rows = sample_per_source(rows, settings.max_rows_per_source, seed)

    evaluated, validation, total = evaluation_rows(job), None, len(rows)
    if (settings.test_share or settings.validation_share) and total < _ENOUGH_TO_SPLIT:
        logger.warning("%d rows are too few to hold any out, so the model is not checked or calibrated on them.", total)
    else:
        if settings.test_share:
            rows, evaluated[HELD_OUT] = hold_out(rows, settings.test_share, seed)
        if settings.validation_share:
            rows, validation = hold_out(rows, settings.validation_share * total / len(rows), seed)
    weighted = [name for name, part in parts.items() if "alpha" in part.column_names]
    return JobRows(
        *prepared(rows, settings, seed, encoder, weighted, len(weighted) == len(parts)), validation, evaluated
    )


def joined(parts: dict[str, Dataset], task: str) -> Dataset:
    """Return several datasets as one, after checking that they can teach the task."""
    if ready := [name for name, rows in parts.items() if schema.task_of(rows) == EVIDENCE_LEARNING]:
        if task == CLAIM_VERIFICATION:
            raise OptionError(f"{ready[0]} teaches ranking, and not verifying. Add --task evidence_learning.")
        if len(parts) > 1:
            raise OptionError(f"{ready[0]} has its negatives already, and cannot be joined. Name its sources instead.")
    rows = build_cv_corpus(parts) if len(parts) > 1 else next(iter(parts.values()))
    schema.task_labels(rows)
    return rows


def prepared(
    rows: Dataset,
    settings: JobSettings,
    seed: int,
    encoder: Encoder | None = None,
    weighted: list[str] | None = None,
    all_weighted: bool = False,
) -> tuple[Dataset, str]:
    """Add negatives if the task needs them, and alpha. Return the rows with a few words on where that came from.

    `weighted` are the sources that brought their own alpha.
    """
    column = "evidence" if settings.task == EVIDENCE_LEARNING else "claim"
    if settings.task != schema.task_of(rows):
        rows, weighted, all_weighted = with_negatives(rows, settings, seed, encoder), [], False
    elif settings.mined_negatives:
        raise OptionError("mined_negatives needs --task evidence_learning, and rows of claims to mine from.")

    options: dict[str, Any] = {name: getattr(settings, name) for name in ("target", "top_k", "strength")}
    options = {name: value for name, value in options.items() if value is not None}
    given = (weighted or []) if settings.neutralization == "auto" and not options else []
    if (method := settings.neutralization) == "auto":
        # The probe has been measured on claims alone, and has no use for the options.
        method = "probe" if column == "claim" and not options else "nkt"
    if method == "none":
        rows = rows.select_columns([name for name in rows.column_names if name != "alpha"])
    elif given and all_weighted:
        method = "the data's own alpha"
    else:  # Fitted on the rows that are trained on.
        fitted = schema.alphas(neutralize(rows, method, column=column, **options))
        kept = np.isin([source.partition("/")[0] for source in schema.column(rows, "source").to_pylist()], given)
        rows = schema.with_column(rows, "alpha", np.where(kept, schema.alphas(rows), fitted))
        method += f", and their own alpha for {', '.join(given)}" if given else ""
    return (rows if column == "evidence" else show_as_two_way(rows, settings.two_way_share, seed)), method


def with_negatives(rows: Dataset, settings: JobSettings, seed: int, encoder: Encoder | None) -> Dataset:
    numbers, names = schema.codes(schema.column(rows, "source"))
    parts = {str(name): rows.select(np.flatnonzero(numbers == number)) for number, name in enumerate(names)}
    miner = partial(mine_negatives, encoder=encoder)
    return build_el_corpus(parts, settings.negatives, seed, mined=settings.mined_negatives, miner=miner)


def evaluation_rows(job: Job) -> dict[str, Dataset]:
    """Return each evaluated dataset under the name that the card shows. A ranker keeps all the rows, as its pool."""
    specs, limit = job.settings.eval_data, job.settings.max_eval_rows
    evaluated = {}
    for name, spec in zip(distinct([public_name(spec) for spec in specs]), specs, strict=True):
        rows = joined({name: load_spec(spec, "validation", job.data_dir, job.table)}, job.settings.task)
        is_sampled = limit is not None and job.settings.task == CLAIM_VERIFICATION
        evaluated[name] = sample_per_source(rows, limit or 0) if is_sampled else rows
    return evaluated
