"""Find the checkpoint to resume from: the last complete one that was trained with this job's settings."""

import json
import logging
import math
from collections.abc import Iterator
from pathlib import Path

from accelerate.utils import gather_object
from transformers import TrainingArguments
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR

from nkt_hf.data import schema
from nkt_hf.errors import OptionError
from nkt_hf.job.code_identity import training_code
from nkt_hf.job.fingerprint import Stamp
from nkt_hf.job.folder import RESULTS_NAME, checkpoints_in, step_of
from nkt_hf.job.results import recorded_settings
from nkt_hf.job.rows import JobRows
from nkt_hf.job.settings import Job
from nkt_hf.retrieval.long_evidence import SELECTION_OPTIONS
from nkt_hf.training.trainer import WeightedTrainer

logger = logging.getLogger(__name__)

# These affect how the job is run and scored, but not what it learns.
_HARMLESS = {"eval_data", "max_eval_rows", "score_before", "cpu_threads", "bf16", "label_offsets"}
# These change the learning rate schedule, so they may differ only with --resume_from_checkpoint.
_LENGTH = {"num_train_epochs", "max_steps"}
# The training arguments that affect the weights and are not on the card.
_SHAPING_ARGUMENTS = (
    *("optim", "optim_args", "optim_target_modules", "adam_beta1", "adam_beta2", "adam_epsilon", "max_grad_norm"),
    *("lr_scheduler_kwargs", "label_smoothing_factor", "neftune_noise_alpha"),
    *("data_seed", "dataloader_drop_last", "train_sampling_strategy"),
    *("load_best_model_at_end", "metric_for_best_model", "greater_is_better", "save_only_model"),
)
# A user who names a checkpoint may have mended a fault in their code, and may resume with it.
_CODE = "training code"
_NEW_RUN = "For a new run, choose another --out or add --resume_from_checkpoint no."


def job_stamp(job: Job, trainer: WeightedTrainer, rows: JobRows) -> Stamp:
    """Return the settings that a checkpoint must match to be resumed by this job."""
    arguments = trainer.args.to_dict()
    details = {"starting model": job.model_identity, **{name: arguments[name] for name in _SHAPING_ARGUMENTS}}
    details["reading of long evidence"] = trainer.args.selection
    details[_CODE] = training_code(type(trainer), type(trainer.model))
    if trainer.args.load_best_model_at_end and rows.watched is not None:
        sets = rows.watched.values() if isinstance(rows.watched, dict) else [rows.watched]
        details["data that picks the best checkpoint"] = [schema.content_digest(one) for one in sets]
    settings = recorded_settings(job, trainer, rows)
    return Stamp(settings, details=json.loads(json.dumps(details)), predates_remedies=job.predates_remedies)


def checkpoint_to_resume(args: TrainingArguments, job: Stamp) -> str | None:
    """Return the checkpoint that `resume_from_checkpoint` names, or else the last one of this job's unfinished run.

    The main process decides, so that machines without a shared folder agree.
    """
    outcome: str | OptionError | None = None
    if args.process_index == 0:
        try:
            outcome = _chosen(args, job)
        except OptionError as error:
            outcome = error
    outcome = gather_object([outcome])[0]
    if isinstance(outcome, OptionError):
        raise outcome
    if outcome is None:
        return None

    checkpoint = Path(outcome)
    stamp = Stamp.read(checkpoint)
    is_here = stamp is not None
    if stamp is not None and args.local_process_index == 0 and args.process_index > 0:
        is_here = stamp.damaged_file(checkpoint) is None
    if not all(gather_object([is_here])):
        raise OptionError(
            f"Cannot resume from {checkpoint}: some machines lack a complete copy. Copy it to each, or restart with "
            "--resume_from_checkpoint no. A shared folder or --save_on_each_node prevents this."
        )
    logger.info("Resuming from %s.", checkpoint)
    return outcome


def resumable(args: TrainingArguments) -> Iterator[tuple[Path, Stamp]]:
    """Yield the stamped checkpoints that `resume_from_checkpoint` allows, newest first."""
    asked, folder = args.resume_from_checkpoint, Path(args.output_dir)
    if asked in ("no", "false") or (_is_finished(args) and not asked):
        return
    for checkpoint in [Path(asked)] if _names_a_folder(asked) else reversed(checkpoints_in(folder)):
        if stamp := Stamp.read(checkpoint):
            yield checkpoint, stamp


def _is_finished(args: TrainingArguments) -> bool:
    return Path(args.output_dir, RESULTS_NAME).exists()


def _planned_steps(stamp: Stamp) -> int:
    settings = stamp.settings
    if settings.get("max_steps", 0) > 0:
        return settings["max_steps"]
    steps_per_epoch = math.ceil(settings.get("rows", 0) / settings.get("rows_per_step", 1))
    return math.ceil(settings.get("num_train_epochs", 0) * steps_per_epoch)


def _names_a_folder(asked: str | None) -> bool:
    return bool(asked) and asked not in ("last", "true", "no", "false")


def _chosen(args: TrainingArguments, job: Stamp) -> str | None:
    asked = args.resume_from_checkpoint
    allowed = _HARMLESS | (_LENGTH if asked else set()) | ({_CODE} if _names_a_folder(asked) else set())
    for checkpoint, saved in resumable(args):
        change = _first_change(saved, job, allowed)
        if not change and _planned_steps(job) < min(step_of(checkpoint), _planned_steps(saved)):
            change = f"it is past step {_planned_steps(job)}, which is now the last"
        # A job that dropped the remedies in order to resume must not start a new run without them.
        if change and (asked or job.predates_remedies):
            raise OptionError(f"Cannot resume from {checkpoint}: {change}. {_NEW_RUN}")
        if change:
            logger.warning("%s is another job's, so this one starts anew: %s.", checkpoint, change)
            return None
        damaged = _damaged_file(checkpoint, saved)
        if damaged is None:
            if _is_finished(args) and not _names_a_folder(asked) and _planned_steps(job) <= _planned_steps(saved):
                logger.warning("This run is finished, so its weights are kept and only scored again. %s", _NEW_RUN)
            return str(checkpoint)
        logger.warning("%s is damaged, so %s cannot be resumed.", damaged, checkpoint.name)
    if _names_a_folder(asked):
        raise OptionError(f"{asked} is not a complete checkpoint-N folder of a job. Name another, or `last`.")
    if job.predates_remedies:
        raise OptionError(f"{args.output_dir} has no complete checkpoint to resume from. {_NEW_RUN}")
    return None


def _first_change(saved: Stamp, job: Stamp, allowed: set[str]) -> str | None:
    """Describe the first difference between two stamps that is not `allowed`."""
    before = saved.settings | saved.details
    now = job.settings | {name: job.details.get(name) for name in saved.details}
    ignored = allowed.union(SELECTION_OPTIONS)  # `details` has these, with their full paths.
    if saved.details.get("starting model") == job.details.get("starting model"):
        ignored.add("model")  # Its folder may have been renamed.
        if all(stamp.get("teacher") == stamp.get("model") for stamp in (before, now)):
            ignored.add("teacher")
    if before.get("data") == now.get("data"):
        ignored.add("neutralization")  # It only names the weights, which the hash of the data covers.
    # Compare the data last, because a setting that changed the data is the more useful cause to name.
    for name in sorted(before | now, key=lambda name: name.startswith("data")):
        if name not in ignored and before.get(name) != now.get(name):
            return f"its {name} was {before.get(name)!r}, and is now {now.get(name)!r}"
    return None


def _damaged_file(checkpoint: Path, stamp: Stamp) -> Path | None:
    """Return a damaged file of this checkpoint, or of the best one, which `load_best_model_at_end` will need."""
    damaged = stamp.damaged_file(checkpoint)
    if damaged is not None:
        return checkpoint / damaged
    best = checkpoint.with_name(f"{PREFIX_CHECKPOINT_DIR}-{stamp.best_step}")
    best_stamp = None if best == checkpoint else Stamp.read(best)
    damaged = best_stamp.damaged_file(best) if best_stamp else None
    return None if damaged is None else best / damaged
