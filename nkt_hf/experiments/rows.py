"""The rows that a job trains on and scores."""

from typing import Any

import numpy as np
from datasets import Dataset

from nkt_hf.bias.neutralization import METHODS, neutralize
from nkt_hf.data import schema
from nkt_hf.data.corpora import build_cv_corpus, sample_per_source, show_as_two_way
from nkt_hf.data.specs import load_spec, public_name, source_name
from nkt_hf.errors import OptionError
from nkt_hf.experiments.settings import Job


def training_rows(job: Job) -> tuple[Dataset, str]:
    """Join, sample and weight the training data. Return it with a few words on where its alpha came from."""
    settings, seed = job.settings, job.training.seed
    if settings.neutralization not in (choices := ("auto", "none", *METHODS)):
        raise OptionError(f"neutralization must be one of {', '.join(choices)}, not {settings.neutralization!r}.")
    names = _distinct([source_name(spec) for spec in settings.train_data])
    parts = {
        name: load_spec(spec, "train", job.data_dir, job.table)
        for name, spec in zip(names, settings.train_data, strict=True)
    }
    rows = build_cv_corpus(parts) if len(parts) > 1 else parts[names[0]]
    schema.verification_labels(rows)
    if settings.max_rows_per_source is not None:
        rows = sample_per_source(rows, settings.max_rows_per_source, seed)

    options: dict[str, Any] = {name: getattr(settings, name) for name in ("target", "top_k", "strength")}
    options = {name: value for name, value in options.items() if value is not None}
    keeps = settings.neutralization == "auto" and not options
    given = [name for name, part in parts.items() if keeps and "alpha" in part.column_names]
    method = "nkt" if settings.neutralization == "auto" else settings.neutralization
    if method == "none":
        rows = rows.select_columns([name for name in rows.column_names if name != "alpha"])
    elif len(given) == len(parts):
        method = "the data's own alpha"
    else:  # Fitted on the rows that are trained on.
        fitted = schema.alphas(neutralize(rows, method, **options))
        kept = np.isin([source.partition("/")[0] for source in schema.column(rows, "source").to_pylist()], given)
        rows = schema.with_column(rows, "alpha", np.where(kept, schema.alphas(rows), fitted))
        method += f", and their own alpha for {', '.join(given)}" if given else ""
    return show_as_two_way(rows, settings.two_way_share, seed), method


def evaluation_rows(job: Job) -> dict[str, Dataset]:
    """Return each evaluated dataset under the name that the card shows."""
    specs, limit = job.settings.eval_data, job.settings.max_eval_rows
    evaluated = {}
    for name, spec in zip(_distinct([public_name(spec) for spec in specs]), specs, strict=True):
        rows = load_spec(spec, "validation", job.data_dir, job.table)
        schema.verification_labels(rows)
        evaluated[name] = rows if limit is None else sample_per_source(rows, limit)
    return evaluated


def _distinct(names: list[str]) -> list[str]:
    return [f"{name}_{number}" if names.count(name) > 1 else name for number, name in enumerate(names, 1)]
