"""Weight a job's training rows: fit `alpha`, keep the data's own, or call a user's function."""

import inspect
import logging
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np
from datasets import Dataset

from nkt_hf.bias import neutralization
from nkt_hf.data import schema
from nkt_hf.data.corpora import show_as_two_way
from nkt_hf.errors import DataError
from nkt_hf.job.settings import JobSettings
from nkt_hf.labels import CLAIM_VERIFICATION

logger = logging.getLogger(__name__)

# Takes the rows, and returns them with `alpha`.
Neutralizer = Callable[..., Dataset]


def weighted(
    rows: Dataset,
    settings: JobSettings,
    seed: int,
    with_own_alpha: Collection[str],
    neutralize: Neutralizer = neutralization.neutralize,
) -> tuple[Dataset, str]:
    """Apply `neutralization` and `two_way_share`. Return the rows, and the name of the weighting for the card."""
    is_users = neutralize is not neutralization.neutralize
    if settings.neutralization == "none":
        if is_users:
            logger.warning("neutralization is none, so %s is not called.", name_of(neutralize))
        rows, name = without_columns(rows, "alpha", schema.SHORTCUT), "none"
    elif is_users:
        rows, name = _by_users_function(rows, settings, neutralize), name_of(neutralize)
    elif settings.neutralization == "auto" and not _options(settings) and with_own_alpha:
        rows, name = _keeping_own_alpha(rows, settings, list(with_own_alpha))
    else:
        rows, name = _fitted(rows, settings), settings.weighting_method
    if settings.task == CLAIM_VERIFICATION:
        rows = show_as_two_way(rows, settings.two_way_share, seed)
    return rows, name


def _fitted(rows: Dataset, settings: JobSettings) -> Dataset:
    options = _options(settings)
    keeps_shortcut = settings.neutralization == "auto" and not options
    rows = without_columns(rows, "alpha") if keeps_shortcut else without_columns(rows, "alpha", schema.SHORTCUT)
    return neutralization.neutralize(rows, settings.weighting_method, column=settings.biased_column, **options)


def _keeping_own_alpha(rows: Dataset, settings: JobSettings, sources: list[str]) -> tuple[Dataset, str]:
    """Keep the alpha of these sources, and fit it for the others."""
    is_kept = np.isin(schema.column(rows, "source").to_pylist(), sources)
    if is_kept.all():
        return rows, "the data's own alpha" + (" and shortcut" if schema.has_shortcut(rows) else "")
    alpha = np.where(is_kept, schema.alphas(rows), schema.alphas(_fitted(rows, settings)))
    names = ", ".join(dict.fromkeys(source.partition("/")[0] for source in sources))
    return schema.with_column(rows, "alpha", alpha), f"{settings.weighting_method}, and their own alpha for {names}"


def _by_users_function(rows: Dataset, settings: JobSettings, function: Neutralizer) -> Dataset:
    rows, options = without_columns(rows, "alpha", schema.SHORTCUT), _options(settings)
    signature = inspect.signature(function)
    try:
        call = signature.bind(rows, settings.weighting_method, column=settings.biased_column, **options)
    except TypeError:
        call = signature.bind(rows)
    result = function(*call.args, **call.kwargs)
    if not (isinstance(result, Dataset) and "alpha" in result.column_names):
        raise DataError(
            f"{name_of(function)} must return the rows with an 'alpha' column, as in rows.add_column('alpha', values)."
        )
    return result


def name_of(function: Neutralizer) -> str:
    function = function.func if isinstance(function, partial) else function
    return getattr(function, "__name__", type(function).__name__)


def _options(settings: JobSettings) -> dict[str, Any]:
    return settings.weighting_options | ({"overlap": True} if settings.probe_overlap else {})


def without_columns(rows: Dataset, *columns: str) -> Dataset:
    return rows.select_columns([name for name in rows.column_names if name not in columns])
