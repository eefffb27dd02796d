"""Resume a job from its own last whole checkpoint. Another job's would end up under this one's card and prompt."""

import json
import logging
from pathlib import Path

from accelerate.utils import gather_object
from transformers import TrainingArguments
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR

from nkt_hf.data import schema
from nkt_hf.errors import OptionError
from nkt_hf.job.folder import RESULTS_NAME, checkpoints_in
from nkt_hf.job.results import recorded_settings
from nkt_hf.job.rows import JobRows
from nkt_hf.job.settings import Job
from nkt_hf.job.fingerprint import Stamp
from nkt_hf.retrieval.long_evidence import SELECTION_OPTIONS
from nkt_hf.training.trainer import WeightedTrainer

logger = logging.getLogger(__name__)

# These say how the job is run and scored, and not what it learns.
_HARMLESS = {"eval_data", "max_eval_rows", "score_before", "cpu_threads", "bf16", "label_offsets"}
# These are compared among a stamp's details, which the checkpoints of release 0.1.0 lack.
_HARMLESS |= set(SELECTION_OPTIONS)
# These change the schedule of the learning rate, so only a resume that was asked for may change them.
_LENGTH = {"num_train_epochs", "max_steps"}
# The trainer's arguments that shape the weights, besides those that the card lists.
_SHAPING_ARGUMENTS = (
    *("optim", "optim_args", "optim_target_modules", "adam_beta1", "adam_beta2", "adam_epsilon", "max_grad_norm"),
    *("lr_scheduler_kwargs", "label_smoothing_factor", "neftune_noise_alpha"),
    *("data_seed", "dataloader_drop_last", "train_sampling_strategy"),
    *("load_best_model_at_end", "metric_for_best_model", "greater_is_better", "save_only_model"),
)


def job_stamp(job: Job, trainer: WeightedTrainer, rows: JobRows) -> Stamp:
    """Return all that a checkpoint must share with this job to be resumed."""
    arguments = trainer.args.to_dict()
    details = {"starting model": job.model_identity, **{name: arguments[name] for name in _SHAPING_ARGUMENTS}}
    details["reading of long evidence"] = trainer.args.selection
    if trainer.args.load_best_model_at_end and rows.watched is not None:
        sets = rows.watched.values() if isinstance(rows.watched, dict) else [rows.watched]
        details["data that picks the best checkpoint"] = [schema.content_digest(one) for one in sets]
    return Stamp(recorded_settings(job, trainer, rows), details=json.loads(json.dumps(details)))


def checkpoint_to_resume(args: TrainingArguments, job: Stamp) -> str | None:
    """Return the checkpoint that was asked for. Unasked, a run that was cut off goes on if it is this very job.

    Every process gets the main one's answer, also on a machine that does not share its folder.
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
            f"Cannot resume from {checkpoint}: not every machine has it whole. Copy it to each, or start anew with "
            "--resume_from_checkpoint no. A shared folder or --save_on_each_node prevents this."
        )
    logger.info("Resuming from %s.", checkpoint)
    return outcome


def _chosen(args: TrainingArguments, job: Stamp) -> str | None:
    asked, folder = args.resume_from_checkpoint, Path(args.output_dir)
    is_finished = (folder / RESULTS_NAME).exists()
    if asked in ("no", "false") or (is_finished and not asked):
        return None
    names_a_folder = asked and asked not in ("last", "true")
    for checkpoint in [Path(asked)] if names_a_folder else reversed(checkpoints_in(folder)):
        saved = Stamp.read(checkpoint)
        if saved is None:
            continue
        change = _first_change(saved, job, _HARMLESS | _LENGTH if asked else _HARMLESS)
        if change and asked:
            raise OptionError(f"Cannot resume from {checkpoint}: {change}. For a new run, choose another --output_dir.")
        if change:
            logger.warning("%s is another job's, so this one starts anew: %s.", checkpoint, change)
            return None
        damaged = _damaged_file(checkpoint, saved)
        if damaged is None:
            return str(checkpoint)
        logger.warning("%s is damaged, so %s cannot be resumed.", damaged, checkpoint.name)
    if names_a_folder:
        raise OptionError(f"{asked} is not a whole checkpoint-N folder of a job. Name another, or `last`.")
    return None


def _first_change(saved: Stamp, job: Stamp, allowed: set[str]) -> str | None:
    before, now = dict(saved.settings), dict(job.settings)
    if saved.details:
        if before.get("model") != now.get("model") and saved.details["starting model"] == job.details["starting model"]:
            before["model"] = now["model"]  # Its folder was renamed.
        before |= saved.details
        now |= job.details
    names = [name for name in before | now if name not in allowed]
    # Other settings change the data too, and name the cause better.
    for name in sorted(names, key=lambda name: name.startswith("data")):
        if before.get(name) != now.get(name):
            return f"its {name} was {before.get(name)!r}, and is now {now.get(name)!r}"
    return None


def _damaged_file(checkpoint: Path, stamp: Stamp) -> Path | None:
    """A run that keeps its best checkpoint will load that one too."""
    damaged = stamp.damaged_file(checkpoint)
    if damaged is not None:
        return checkpoint / damaged
    best = checkpoint.with_name(f"{PREFIX_CHECKPOINT_DIR}-{stamp.best_step}")
    best_stamp = None if best == checkpoint else Stamp.read(best)
    damaged = best_stamp.damaged_file(best) if best_stamp else None
    return None if damaged is None else best / damaged
