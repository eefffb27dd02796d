"""The rows that a job trains on, stops by and is scored on."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from datasets import Dataset

from nkt_hf.bias import neutralization
from nkt_hf.bias.methods import METHODS
from nkt_hf.bias.summary import worst_phrases
from nkt_hf.data import schema
from nkt_hf.data.corpora import build_cv_corpus, build_el_corpus, sample_per_source, show_as_two_way
from nkt_hf.data.mixing import mix
from nkt_hf.data.specs import distinct, load_spec, public_name, source_name
from nkt_hf.data.splits import hold_out
from nkt_hf.errors import OptionError
from nkt_hf.inference.teaching import add_teacher
from nkt_hf.checking.verifier import Verifier
from nkt_hf.job.settings import Job, JobSettings
from nkt_hf.labels import CLAIM_VERIFICATION, EVIDENCE_LEARNING
from nkt_hf.reports.tables import phrase_table
from nkt_hf.retrieval.index import mine_negatives
from nkt_hf.retrieval.scores import Encoder

logger = logging.getLogger(__name__)

HELD_OUT = "held out"
_ENOUGH_TO_SPLIT = 40
# Takes rows, a method, `column=` and any of `target=`, `top_k=` and `strength=`. Returns the rows with `alpha`.
Neutralizer = Callable[..., Dataset]


@dataclass(frozen=True)
class JobRows:
    """The data of a job. Change a part with `dataclasses.replace`.

    Attributes:
        train: The rows to train on.
        validation: The rows that pick the epoch and fit the temperature, if any.
        evaluated: The rows that are scored before and after training, by the name that the card shows.
        watched: The trainer's `eval_dataset`: the rows that are scored during training, if any.
        with_own_alpha: The sources that brought their own alpha.
        weighting: Where the alpha of `train` came from, in a few words.
    """

    train: Dataset
    validation: Dataset | None
    evaluated: dict[str, Dataset]
    watched: Dataset | dict[str, Dataset] | None = None
    with_own_alpha: Collection[str] = ()
    weighting: str = "none"

    @cached_property
    def digest(self) -> str:
        """A hash of the training rows, by which a checkpoint is known to be of the same data."""
        return schema.content_digest(self.train)


def load_rows(job: Job) -> JobRows:
    """Load, join, sample and split the job's data. For a ranker, add negatives to the training rows."""
    settings, seed = job.settings, job.training.seed
    with job.training.main_process_first(desc="loading rows"):
        parts = _named_sources(job, settings.train_data, "train")
        train = joined(parts, settings.task)
        if settings.max_rows_per_source is not None:
            train = sample_per_source(train, settings.max_rows_per_source, seed)
        evaluated = _evaluated_rows(job)
        train, validation, test = _split(train, settings, seed)
        if test is not None:
            evaluated[HELD_OUT] = test
        if settings.validation_data:
            validation = _validation_rows(job)
        if settings.shares:
            train = mix(train, dict(zip(parts, settings.shares, strict=True)), settings.mixed_rows, seed)
        train = for_task(train, settings, seed, job.encoder)
    with_own_alpha = _sources_with_alpha(parts, train)
    return JobRows(train, validation, evaluated, _watched(job, validation, evaluated), with_own_alpha)


def weight_rows(job: Job, rows: JobRows, neutralize: Neutralizer = neutralization.neutralize) -> JobRows:
    """Give the training rows the `alpha` that the job asks for, and log what it does to their worst phrases.

    `neutralize` is called on the rows that are trained on, unless the job keeps the data's own alpha or wants none.
    If the job has a teacher, the rows get its probabilities too.
    """
    with job.training.main_process_first(desc="weighting rows"):
        train, weighting = weighted(rows.train, job.settings, job.training.seed, rows.with_own_alpha, neutralize)
    if job.is_main and "alpha" in train.column_names and not _leaves_alpha(weighting):
        phrases = worst_phrases(train, 1, job.settings.biased_column)
        if len(phrases):
            logger.info("The worst phrase of each label, before and after weighting:\n%s", phrase_table(phrases))
    if job.settings.teacher:
        logger.info("Asking the teacher, %s.", job.settings.teacher)
        options = {"device": job.training.device, "precision": job.precision, **job.training.selection}
        train = add_teacher(train, Verifier.from_pretrained(job.settings.teacher, distributed=True, **options))
    return replace(rows, train=train, weighting=weighting)


def _leaves_alpha(method: str) -> bool:
    return method in METHODS and METHODS[method].column != "alpha"


def joined(parts: dict[str, Dataset], task: str) -> Dataset:
    """Return several datasets as one, after checking that they can teach the task."""
    for name, rows in parts.items():
        if schema.task_of(rows) != EVIDENCE_LEARNING:
            continue
        if task == CLAIM_VERIFICATION:
            raise OptionError(f"{name} teaches ranking, and not verifying. Add --task evidence_learning.")
        if len(parts) > 1:
            raise OptionError(f"{name} has its negatives already, and cannot be joined. Name its sources instead.")
    rows = build_cv_corpus(parts) if len(parts) > 1 else next(iter(parts.values()))
    schema.task_labels(rows)  # Refuses a row with no label.
    return rows


def for_task(rows: Dataset, settings: JobSettings, seed: int, encoder: Encoder | None) -> Dataset:
    """Add negatives to claims that are to teach ranking. `encoder` mines them."""
    if schema.task_of(rows) == settings.task:
        if settings.mined_negatives:
            raise OptionError("mined_negatives needs --task evidence_learning, and rows of claims to mine from.")
        return rows
    numbers, names = schema.codes(schema.column(rows, "source"))
    parts = {str(name): rows.select(np.flatnonzero(numbers == number)) for number, name in enumerate(names)}
    miner = partial(mine_negatives, encoder=encoder)
    return build_el_corpus(parts, settings.negatives, seed, mined=settings.mined_negatives, miner=miner)


def weighted(
    rows: Dataset,
    settings: JobSettings,
    seed: int,
    with_own_alpha: Collection[str],
    neutralize: Neutralizer = neutralization.neutralize,
) -> tuple[Dataset, str]:
    """Return the rows with their alpha and their share of two-way rows, and a few words on where alpha came from."""
    method, options = settings.weighting_method, settings.weighting_options
    if settings.probe_overlap:
        options["overlap"] = True
    keeps_own = settings.neutralization == "auto" and not options
    kept_sources = list(with_own_alpha) if keeps_own else []
    is_kept = (
        np.isin(schema.column(rows, "source").to_pylist(), kept_sources) if kept_sources else np.zeros(len(rows), bool)
    )

    if not keeps_own:
        rows = rows.select_columns([name for name in rows.column_names if name != schema.SHORTCUT])

    description = method
    if method == "none":
        rows = rows.select_columns([name for name in rows.column_names if name != "alpha"])
    elif _leaves_alpha(method):
        unweighted = schema.with_column(rows, "alpha", np.zeros(len(rows)))
        rows = neutralize(unweighted, method, column=settings.biased_column, **options)
    elif is_kept.all():
        description = "the data's own alpha" + (" and shortcut" if schema.has_shortcut(rows) else "")
    else:
        fitted = schema.alphas(neutralize(rows, method, column=settings.biased_column, **options))
        rows = schema.with_column(rows, "alpha", np.where(is_kept, schema.alphas(rows), fitted))
        if kept_sources:
            names = dict.fromkeys(source.partition("/")[0] for source in kept_sources)
            description += f", and their own alpha for {', '.join(names)}"
    if settings.task == CLAIM_VERIFICATION:
        rows = show_as_two_way(rows, settings.two_way_share, seed)
    return rows, description


def source_names(rows: Dataset) -> list[str]:
    return schema.column(rows, "source").unique().to_pylist()


def _sources_with_alpha(parts: dict[str, Dataset], train: Dataset) -> list[str]:
    """Return the values of `source` whose rows brought an alpha. Joined, a part's own sources are `part/source`."""
    if "alpha" not in train.column_names:
        return []
    if len(parts) == 1:
        return source_names(train)
    return [source for source in source_names(train) if "alpha" in parts[source.partition("/")[0]].column_names]


def _split(rows: Dataset, settings: JobSettings, seed: int) -> tuple[Dataset, Dataset | None, Dataset | None]:
    """Return the rows to train on, the validation rows and the test rows."""
    total, validation, test = len(rows), None, None
    if (settings.test_share or settings.validation_share) and total < _ENOUGH_TO_SPLIT:
        logger.warning("%d rows are too few to hold any out, so the model is not checked or calibrated on them.", total)
        return rows, None, None
    if settings.test_share:
        rows, test = hold_out(rows, settings.test_share, seed)
    if settings.validation_share:
        rows, validation = hold_out(rows, settings.validation_share * total / len(rows), seed)
    return rows, validation, test


def _named_sources(job: Job, specs: list[str], split: str) -> dict[str, Dataset]:
    """Load each under the name that becomes its rows' `source`. `split` is for those that name none."""
    names = distinct([source_name(spec) for spec in specs])
    return {name: load_spec(spec, split, job.data_dir, job.table) for name, spec in zip(names, specs, strict=True)}


def _validation_rows(job: Job) -> Dataset:
    settings = job.settings
    rows = joined(_named_sources(job, settings.validation_data, "validation"), settings.task)
    return rows if settings.max_eval_rows is None else sample_per_source(rows, settings.max_eval_rows)


def _evaluated_rows(job: Job) -> dict[str, Dataset]:
    """Return each dataset of `eval_data`. A ranker keeps all the rows, as its pool."""
    settings = job.settings
    names = distinct([public_name(spec) for spec in settings.eval_data])
    evaluated = {}
    for name, spec in zip(names, settings.eval_data, strict=True):
        rows = joined({name: load_spec(spec, "validation", job.data_dir, job.table)}, settings.task)
        if settings.max_eval_rows is not None and settings.task == CLAIM_VERIFICATION:
            rows = sample_per_source(rows, settings.max_eval_rows)
        evaluated[name] = rows
    return evaluated


def _watched(
    job: Job, validation: Dataset | None, evaluated: dict[str, Dataset]
) -> Dataset | dict[str, Dataset] | None:
    args = job.training
    if validation:  # It alone picks the checkpoint, so that the reported rows are never tuned on.
        watched = {"validation": validation}
    elif args.eval_strategy != "no" or args.eval_on_start:
        watched = evaluated
    else:
        return None
    if not watched and args.eval_strategy != "no":
        raise OptionError("Evaluation during training needs --eval_data, or enough rows for --validation_share.")
    one_negative = replace(job.settings, negatives=1, mined_negatives=0)
    watched = {name: for_task(rows, one_negative, seed=0, encoder=None) for name, rows in watched.items()}
    if len(watched) == 1:
        return next(iter(watched.values()))
    return watched or None
