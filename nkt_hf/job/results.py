"""Score a job's model before and after training, write its card and results, and push it."""

import html
import json
import logging
from dataclasses import asdict, dataclass, field
from typing import Any

from datasets import Dataset

from nkt_hf.checking.verifier import Verifier
from nkt_hf.data import schema
from nkt_hf.data.specs import public_name
from nkt_hf.disk import saving_to, write_text
from nkt_hf.evaluation.outcomes import READERS, Outcome, gain, outcome, reader_options
from nkt_hf.inference.reader import PairReader
from nkt_hf.job.folder import RESULTS_NAME
from nkt_hf.job.rows import OTHER_MATERIAL, JobRows
from nkt_hf.job.settings import Job
from nkt_hf.labels import EVIDENCE_LEARNING
from nkt_hf.models.card import CARD_NAME, model_card, settings_table
from nkt_hf.models.publishing import push_folder, push_handler
from nkt_hf.models.record import RECORD_NAME, ModelRecord
from nkt_hf.reports.tables import comparison_table, gain_lines
from nkt_hf.training.publishing import PICKED_NOTE, card_settings
from nkt_hf.training.trainer import WeightedTrainer

logger = logging.getLogger(__name__)

Outcomes = dict[str, Outcome]
_RANKER_SETTINGS = ("negatives", "mined_negatives", "encoder")
_OTHER_MATERIAL_NOTE = (
    "The other material is {} model-written rows that ship with nkt_hf (`starter`, validation split) and were not "
    "trained on. So few rows show only a large loss."
)


@dataclass(frozen=True)
class Results:
    """A job's settings and, for each evaluated dataset, its scores `before` and `after` and the `gain` between them.

    `picked_by` names the evaluated dataset that also picked the best checkpoint, if one did. `other_material` says what
    the rows are that are scored under the name "other material", if there are any. `overlaps` has a sentence for each
    scored dataset that has training rows in it.
    """

    checkpoint: str
    settings: dict[str, Any]
    before: dict[str, dict[str, Any]]
    after: dict[str, dict[str, Any]]
    gain: dict[str, dict[str, float]]
    picked_by: str | None = None
    other_material: str | None = None
    overlaps: list[str] = field(default_factory=list)

    def as_markdown(self) -> str:
        """Return the scores as a table, then say whether training helped and what the model forgot."""
        if not self.after:
            return ""
        gains = dict(self.gain)
        forgetting = (
            f"{_forgetting_line(gains.pop(OTHER_MATERIAL))} {self.other_material}" if self.other_material else ""
        )
        note = PICKED_NOTE.format(html.escape(self.picked_by, quote=False)) if self.picked_by else ""
        overlaps = html.escape(" ".join(self.overlaps), quote=False)
        return "\n\n".join(
            filter(None, [comparison_table(self.before, self.after), gain_lines(gains), forgetting, note, overlaps])
        )


def _forgetting_line(change: dict[str, float]) -> str:
    value, low, high = (100 * change[key] for key in ("value", "low", "high"))
    interval = f"(95% interval of the change: {low:+.1f} to {high:+.1f})"
    if value >= 0:
        return f"On other material the model lost nothing: its macro-F1 changed by {value:+.1f} points {interval}."
    doubt = "" if high < 0 else ", which may be chance"
    return f"On other material the model lost {-value:.1f} points of macro-F1{doubt} {interval}."


def evaluate_start(job: Job, trainer: WeightedTrainer, rows: JobRows) -> Outcomes:
    """Score the starting model on the evaluated rows, with the prompt that it is about to be trained on."""
    if not (job.settings.score_before and _scored_sets(rows)):
        return {}
    logger.info("Scoring the starting model.")
    model = trainer.model.to(job.training.device)
    reader_class = READERS[job.settings.task]
    reader = reader_class(model, trainer.processing_class, trainer.prompter.record, distributed=True, **_options(job))
    return _scored(job, reader, rows)


def evaluate_saved(job: Job, rows: JobRows) -> Outcomes:
    """Load the saved model, calibrate it on the validation rows if there are any, and score it."""
    # On several machines only the main process scores, because the others may not have the saved model.
    on_one_machine = job.training.world_size == job.local_processes
    if not (_scored_sets(rows) or rows.validation) or not (job.is_main or on_one_machine):
        return {}
    reader = READERS[job.settings.task].from_pretrained(
        job.folder, device=job.training.device, distributed=on_one_machine, **_options(job)
    )
    if rows.validation and isinstance(reader, Verifier):
        temperature = reader.calibrate(rows.validation, job.settings.label_offsets)
        logger.info("Calibrated on the validation rows: the temperature is %.2f.", temperature)
        if job.is_main:
            reader.record.save(job.folder)
    return _scored(job, reader, rows)


def _options(job: Job) -> dict[str, Any]:
    return reader_options(job.settings.task, job.precision, job.encoder, job.training.selection)


def _scored_sets(rows: JobRows) -> dict[str, Dataset]:
    return rows.evaluated | ({OTHER_MATERIAL: rows.other_material} if rows.other_material else {})


def _scored(job: Job, reader: PairReader, rows: JobRows) -> Outcomes:
    return {name: outcome(reader, data, job.settings.max_eval_rows) for name, data in _scored_sets(rows).items()}


def recorded_settings(job: Job, trainer: WeightedTrainer, rows: JobRows) -> dict[str, Any]:
    """Return the settings for the card and the checkpoints. Of a local path, only the last part is kept."""
    settings = asdict(job.settings)
    for name in ("model", "encoder"):
        settings[name] = public_name(settings[name])
    for name in ("train_data", "eval_data", "validation_data"):
        settings[name] = " ".join(map(public_name, settings[name]))
    settings["train_data"] = rows.script_data or settings["train_data"]
    settings["shares"] = " ".join(f"{share:g}" for share in settings["shares"])
    del settings["inference_handler"], settings["teacher"]
    if rows.teacher:
        settings |= {"teacher": public_name(rows.teacher), "teacher_weight": trainer.args.teacher_weight}
    unused = () if job.settings.task == EVIDENCE_LEARNING else _RANKER_SETTINGS
    record = trainer.prompter.record
    return {name: value for name, value in settings.items() if value not in (None, "") and name not in unused} | {
        "neutralization": rows.weighting,
        "rows": len(rows.train),
        "data": rows.digest,
        "label_adaptation": record.label_adaptation,
        "max_length": record.max_length,
        **{name: public_name(value) for name, value in trainer.args.selection.items() if value},
        **card_settings(trainer.args),
    }


def write_report(job: Job, trainer: WeightedTrainer, rows: JobRows, before: Outcomes, after: Outcomes) -> Results:
    """Write the card, and then `nkt_results.json`, which marks the job as finished."""
    other_material = after.get(OTHER_MATERIAL) if OTHER_MATERIAL in before else None
    results = Results(
        checkpoint=str(job.folder),
        settings=recorded_settings(job, trainer, rows) | {"steps": trainer.state.global_step},
        before={name: found.scores for name, found in before.items()},
        after={name: found.scores for name, found in after.items()},
        gain={name: asdict(gain([after[name]], [before[name]])) for name in after if name in before},
        picked_by=_picked_by(trainer, rows),
        other_material=_OTHER_MATERIAL_NOTE.format(len(other_material.gold)) if other_material else None,
        overlaps=rows.overlap_notes(),
    )
    if not job.is_main:
        return results
    name = job.destination.repo_id if job.destination else job.folder.absolute().name
    caveats = [line for data in rows.evaluated.values() for line in schema.caveats_in(data.info)]
    record = ModelRecord.read(job.folder / RECORD_NAME)
    card = model_card(name, trainer.model, record, results.as_markdown(), settings_table(results.settings), caveats)
    with saving_to(job.folder):
        write_text(job.folder / CARD_NAME, card)
        write_text(job.folder / RESULTS_NAME, json.dumps(asdict(results) | {"checkpoint": name}, indent=2) + "\n")
    return results


def _picked_by(trainer: WeightedTrainer, rows: JobRows) -> str | None:
    """Return the evaluated dataset that picked the best checkpoint, or None if the validation rows did."""
    args = trainer.args
    if not args.load_best_model_at_end or rows.validation or not rows.evaluated:
        return None
    named = [name for name in rows.evaluated if name in args.metric_for_best_model]
    return max(named, key=len) if len(rows.evaluated) > 1 and named else next(iter(rows.evaluated))


def push(job: Job) -> None:
    """Upload the model with its card and results, if the job has `push_to_hub`."""
    if job.destination:
        push_folder(job.folder, job.destination, "Train with nkt_hf", also=[RESULTS_NAME])
        if job.settings.inference_handler:
            push_handler(job.destination)
        logger.info("Pushed to %s.", job.destination.repo_id)
