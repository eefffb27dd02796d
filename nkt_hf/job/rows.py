"""Load and weight a job's training rows, and load its validation and evaluation rows."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial

from datasets import Dataset

from nkt_hf.bias import neutralization
from nkt_hf.bias.summary import worst_phrases
from nkt_hf.checking.verifier import Verifier
from nkt_hf.data import schema
from nkt_hf.data.catalog.registry import load
from nkt_hf.data.corpora import build_cv_corpus, build_el_corpus, sample_per_source
from nkt_hf.data.mixing import mix
from nkt_hf.data.specs import distinct, load_spec, public_name, source_name
from nkt_hf.data.splits import hold_out, training_part
from nkt_hf.data.statistics import rows_trained_on
from nkt_hf.errors import OptionError
from nkt_hf.inference.teaching import add_teacher
from nkt_hf.job.settings import Job, JobSettings
from nkt_hf.job.weighting import Neutralizer, weighted, without_columns
from nkt_hf.labels import CLAIM_VERIFICATION, EVIDENCE_LEARNING
from nkt_hf.models.checkpoint import load_checkpoint
from nkt_hf.models.precision import ready_to_predict
from nkt_hf.reports.tables import phrase_table
from nkt_hf.retrieval.index import mine_negatives
from nkt_hf.retrieval.scores import Encoder

logger = logging.getLogger(__name__)

HELD_OUT = "held out"
OTHER_MATERIAL = "other material"
_ENOUGH_TO_SPLIT = 40


@dataclass(frozen=True)
class JobRows:
    """The data of a job. Change a part with `dataclasses.replace`.

    Attributes:
        train: The rows to train on.
        validation: The rows for early stopping and calibration, if any.
        evaluated: The datasets that are scored before and after training, by their names on the card.
        watched: The trainer's `eval_dataset`, if it evaluates during training.
        with_own_alpha: The sources that came with an `alpha` column.
        weighting: The name of the weighting, for the card.
        teacher: The model whose probabilities were added to `train`, if any.
        other_material: Rows unrelated to the user's table. Their scores show what the model forgot.
        script_data: The name of the training data, if the script passed it in.
    """

    train: Dataset
    validation: Dataset | None
    evaluated: dict[str, Dataset]
    watched: Dataset | dict[str, Dataset] | None = None
    with_own_alpha: Collection[str] = ()
    weighting: str = "none"
    teacher: str | None = None
    other_material: Dataset | None = None
    script_data: str | None = None

    @cached_property
    def digest(self) -> str:
        """A hash of the training rows. A checkpoint is resumed only if it has the same one."""
        return schema.content_digest(self.train)

    def overlap_notes(self) -> list[str]:
        """Return a sentence for each scored dataset that has training rows in it."""
        scored = self.evaluated | ({"the validation data": self.validation} if self.validation else {})
        return [
            f"{count:,} of the {len(rows):,} rows of {name} are training rows too, so its scores may be too high."
            for name, rows in scored.items()
            if (count := rows_trained_on(self.train, rows))
        ]


def load_rows(job: Job, default: Dataset | None = None) -> JobRows:
    """Load, join, sample and split the job's data. For a ranker, add negatives to the training rows.

    `default` is a dataset from `nkt_hf.load` or `nkt_hf.read_pairs`. It is trained on unless a flag names other data or
    another recipe.
    """
    settings, seed = job.settings, job.training.seed
    with job.training.main_process_first(desc="loading rows"):
        if default is not None and job.uses_default_data:
            script_data = " ".join(schema.rows_by_source(default))
            parts = {script_data: default}
        else:
            script_data, parts = None, _named_sources(job, settings.train_data, "train")
        parts = {name: training_part(rows) for name, rows in parts.items()}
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
        other_material = _other_material(job, train, validation)
    rows = JobRows(
        train,
        validation,
        evaluated,
        watched=_watched(job, validation, evaluated),
        with_own_alpha=_sources_with_alpha(parts, train),
        other_material=other_material,
        script_data=script_data,
    )
    for note in rows.overlap_notes() if job.is_main else ():
        logger.warning("%s", note)
    return rows


def weight_rows(job: Job, rows: JobRows, neutralize: Neutralizer = neutralization.neutralize) -> JobRows:
    """Add `alpha` to the training rows, and the teacher's probabilities if the job has a teacher.

    Args:
        job: The job.
        rows: What `load_rows` returned.
        neutralize: `nkt_hf.neutralize`, or your own function, which the card then names. Yours is called as
            `neutralize(rows)`, or as `neutralize(rows, method, column=..., **options)` if it takes those. It returns
            the rows with `alpha`. `--neutralization none` skips it.
    """
    with job.training.main_process_first(desc="weighting rows"):
        train, weighting = weighted(rows.train, job.settings, job.training.seed, rows.with_own_alpha, neutralize)
    if job.is_main and schema.alphas(train).any():
        phrases = worst_phrases(train, 1, job.settings.biased_column)
        if len(phrases):
            logger.info("The worst phrase of each label, before and after weighting:\n%s", phrase_table(phrases))
    rows = replace(rows, train=train, weighting=weighting)
    keeps_own_teacher = "teacher" in job.default_remedies and schema.has_log_probabilities(train, schema.TEACHER)
    if job.settings.teacher is None or keeps_own_teacher:
        return rows
    logger.info("Scoring the training rows with the teacher, %s.", job.settings.teacher)
    train = add_teacher(without_columns(train, schema.TEACHER), _teacher(job))
    return replace(rows, train=train, teacher=job.settings.teacher)


def _teacher(job: Job) -> Verifier:
    loaded = load_checkpoint(str(job.settings.teacher))
    model = ready_to_predict(loaded.model, job.training.device)
    options = {"precision": job.precision, **job.training.selection}
    return Verifier(model, loaded.tokenizer, loaded.record, distributed=True, **options)


def joined(parts: dict[str, Dataset], task: str) -> Dataset:
    """Check that the datasets suit the task, and concatenate them."""
    for name, rows in parts.items():
        if schema.task_of(rows) != EVIDENCE_LEARNING:
            continue
        if task == CLAIM_VERIFICATION:
            raise OptionError(f"{name} holds rows for a ranker. Add --task evidence_learning.")
        if len(parts) > 1:
            raise OptionError(f"{name} has its negatives already, and cannot be joined. Name its sources instead.")
    rows = build_cv_corpus(parts) if len(parts) > 1 else next(iter(parts.values()))
    schema.task_labels(rows)  # Refuses a row with no label.
    return rows


def for_task(rows: Dataset, settings: JobSettings, seed: int, encoder: Encoder | None) -> Dataset:
    """For a ranker, turn labelled claims into positive and negative pairs. `encoder` mines the negatives."""
    if schema.task_of(rows) == settings.task:
        if settings.mined_negatives:
            raise OptionError("mined_negatives needs --task evidence_learning, and rows of claims to mine from.")
        return rows
    parts = {name: rows.select(members) for name, members in schema.rows_by_source(rows).items()}
    miner = partial(mine_negatives, encoder=encoder)
    return build_el_corpus(parts, settings.negatives, seed, mined=settings.mined_negatives, miner=miner)


def _sources_with_alpha(parts: dict[str, Dataset], train: Dataset) -> list[str]:
    """Return the values of `source` that came with an alpha. In a joined corpus they may be `part/source`."""
    if "alpha" not in train.column_names:
        return []
    sources = list(schema.rows_by_source(train))
    if len(parts) == 1:
        return sources
    return [source for source in sources if "alpha" in parts[source.partition("/")[0]].column_names]


def _split(rows: Dataset, settings: JobSettings, seed: int) -> tuple[Dataset, Dataset | None, Dataset | None]:
    """Return the rows to train on, the validation rows and the test rows."""
    total, validation, test = len(rows), None, None
    if (settings.test_share or settings.validation_share) and total < _ENOUGH_TO_SPLIT:
        logger.warning("%d rows are too few to hold any out, so there is no held-out score or calibration.", total)
        return rows, None, None
    if settings.test_share:
        rows, test = hold_out(rows, settings.test_share, seed)
    if settings.validation_share:
        rows, validation = hold_out(rows, settings.validation_share * total / len(rows), seed)
    return rows, validation, test


def _named_sources(job: Job, specs: list[str], split: str) -> dict[str, Dataset]:
    """Load each dataset, by the name that becomes its `source`. `split` is the default split."""
    names = distinct([source_name(spec) for spec in specs])
    return {name: load_spec(spec, split, job.data_dir, job.table) for name, spec in zip(names, specs, strict=True)}


def _validation_rows(job: Job) -> Dataset:
    settings = job.settings
    rows = joined(_named_sources(job, settings.validation_data, "validation"), settings.task)
    return rows if settings.max_eval_rows is None else sample_per_source(rows, settings.max_eval_rows)


def _evaluated_rows(job: Job) -> dict[str, Dataset]:
    """Load each dataset of `eval_data`. A ranker's are not sampled, because all their evidence is its pool."""
    settings = job.settings
    names = distinct([public_name(spec) for spec in settings.eval_data])
    evaluated = {}
    for name, spec in zip(names, settings.eval_data, strict=True):
        rows = joined({name: load_spec(spec, "validation", job.data_dir, job.table)}, settings.task)
        if settings.max_eval_rows is not None and settings.task == CLAIM_VERIFICATION:
            rows = sample_per_source(rows, settings.max_eval_rows)
        evaluated[name] = rows
    return evaluated


def _other_material(job: Job, train: Dataset, validation: Dataset | None) -> Dataset | None:
    """Return the validation rows of `starter`, which ship with the package, without any that the job learns from."""
    if not (job.on_own_table and job.settings.score_before):
        return None
    seen = {claim for rows in (train, validation) if rows for claim in schema.texts(rows, "claim").to_pylist()}
    rows = load("starter", "validation")
    unseen = [index for index, claim in enumerate(rows["claim"]) if claim not in seen]
    return rows.select(unseen) if unseen else None


def _watched(
    job: Job, validation: Dataset | None, evaluated: dict[str, Dataset]
) -> Dataset | dict[str, Dataset] | None:
    args = job.training
    if validation:  # Only these pick the best checkpoint, so that the reported scores stay unbiased.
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
