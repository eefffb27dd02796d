"""Start a job, load its model and train it (NKT sections 4.1 to 4.4)."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import joblib
import torch
from datasets import Dataset
from transformers import IntervalStrategy, PreTrainedTokenizerBase, set_seed
from transformers.trainer_utils import SaveStrategy

from nkt_hf.data import schema
from nkt_hf.data.hub import Destination
from nkt_hf.data.specs import naming_lines
from nkt_hf.disk import locked, saving_to
from nkt_hf.job.fingerprint import Stamping
from nkt_hf.job.folder import LOCK_NAME, begin_training, check_folder, check_kind, replacing_model
from nkt_hf.job.remedies import with_remedies
from nkt_hf.job.results import Results, evaluate_saved, evaluate_start, push, write_report
from nkt_hf.job.resuming import checkpoint_to_resume, job_stamp
from nkt_hf.job.rows import JobRows, load_rows, weight_rows
from nkt_hf.job.settings import Job, JobSettings
from nkt_hf.models.adapters import Model, is_adapter
from nkt_hf.models.checkpoint import load_checkpoint
from nkt_hf.models.lora import with_lora
from nkt_hf.models.shipped import is_shipped, location
from nkt_hf.training.arguments import WeightedTrainingArguments
from nkt_hf.training.early_stopping import EarlyStopping
from nkt_hf.training.fitting import default_learning_rate
from nkt_hf.training.logs import log_as_a_command
from nkt_hf.training.trainer import WeightedTrainer
from nkt_hf.training.trainers import trainer_for

logger = logging.getLogger(__name__)

OnResults = Callable[[Job, Results], object]


def run(job: Job, on_results: OnResults | None = None) -> Results:
    """Run the whole job, as `nkt train` does. Every process of `accelerate launch` must call it."""
    with start(job) as job:
        rows = weight_rows(job, load_rows(job))
        model, tokenizer = load_model(job)
        trainer = trainer_for(model)(
            model,
            training_arguments(job, model, rows),
            train_dataset=rows.train,
            eval_dataset=rows.watched,
            processing_class=tokenizer,
        )
        return run_trainer(job, trainer, rows, on_results)


def run_trainer(job: Job, trainer: WeightedTrainer, rows: JobRows, on_results: OnResults | None = None) -> Results:
    """Train or resume, score the model before and after, write its card, and push it if the job has `push_to_hub`.

    `on_results` is called before the push, so that a failed push does not hide the scores.
    """
    rows = _as_given_to(trainer, rows)
    checkpoint = find_checkpoint(job, trainer, rows)
    before = evaluate_start(job, trainer, rows)
    train(job, trainer, rows, checkpoint)
    results = write_report(job, trainer, rows, before, evaluate_saved(job, rows))
    if on_results:
        on_results(job, results)
    push(job)
    return results


def _as_given_to(trainer: WeightedTrainer, rows: JobRows) -> JobRows:
    """A script may give the trainer other rows than `weight_rows` returned. The card must describe those."""
    given = trainer.given_train_dataset
    if not (isinstance(given, Dataset) and {"claim", "evidence", "label"} <= set(given.column_names)):
        return rows
    has_alpha = schema.alphas(given).any()
    if given is not rows.train or (rows.weighting == "none" and has_alpha):
        return replace(rows, train=given, weighting="set by the script" if has_alpha else "none")
    return rows


@contextmanager
def start(job: Job) -> Iterator[Job]:
    """Lock and check the folder, set the CPU threads and create the Hub repository, before any long work.

    Run the other steps inside the `with` block, on the job that it yields. On a user's table, that job also has the
    default remedies for forgetting.
    """
    args, settings = job.training, job.settings
    with ExitStack() as stack:
        if args.should_save:
            stack.enter_context(locked(job.folder / LOCK_NAME, job.folder))
            check_folder(job.folder, [settings.model])
        if args.device.type == "cpu":
            _set_threads(settings.cpu_threads, job.local_processes)
        if args.push_to_hub and job.is_main:
            repo_id = args.hub_model_id or job.folder.absolute().name
            destination = Destination(repo_id, "model", args.hub_private_repo, args.hub_token, args.hub_revision)
            job = replace(job, destination=destination.create())
        # The job pushes once, at the end. `Trainer` would push at every save.
        args.push_to_hub = False
        args.hub_token = None
        stack.enter_context(
            naming_lines([*settings.train_data, *settings.validation_data, *settings.eval_data], job.table)
        )
        yield with_remedies(job)


def _set_threads(asked: int | None, local_processes: int) -> None:
    """Use every core. `accelerate launch` gives each process one thread, which only suits a GPU."""
    was_launched = "ACCELERATE_MIXED_PRECISION" in os.environ
    if asked is None and was_launched and torch.get_num_threads() == 1:
        asked = joblib.cpu_count(only_physical_cores=True) // local_processes
    if asked is not None:
        torch.set_num_threads(max(1, asked))
    logger.info("Running on the CPU, with %d thread(s) a process.", torch.get_num_threads())


def load_model(job: Job) -> tuple[Model, PreTrainedTokenizerBase]:
    """Return the starting model and its tokenizer. An encoder gets a head, and `lora_rank` adds an adapter."""
    settings = job.settings
    set_seed(job.training.seed)
    logger.info("Starting from %s.", settings.model)
    model, tokenizer = _starting_model(settings)
    if job.training.should_save:
        check_folder(job.folder, [model.name_or_path])  # An adapter's base is known only now.
        check_kind(job.folder, is_adapter(model))
    if job.destination and is_adapter(model) and Path(model.name_or_path).is_dir():
        logger.warning("The adapter's base is a local folder, so others cannot load it. Push the base first.")
    return model, tokenizer


def _starting_model(settings: JobSettings) -> tuple[Model, PreTrainedTokenizerBase]:
    if settings.lora_rank is None or not is_shipped(settings.model):
        loaded = load_checkpoint(settings.model, trainable=True, task=settings.task)
        model = loaded.model if settings.lora_rank is None else with_lora(loaded.model, settings.lora_rank)
        return model, loaded.tokenizer

    # A new adapter on the merged weights would have a base that is on no Hub. So train the shipped one further.
    loaded = load_checkpoint(location(settings.model), trainable=True, task=settings.task)
    rank = loaded.model.active_peft_config.r
    if settings.lora_rank != rank:
        logger.warning(
            "%s is trained further at its own rank, %d. For rank %d, start from --model %s.",
            settings.model,
            rank,
            settings.lora_rank,
            loaded.model.name_or_path,
        )
        settings.lora_rank = rank  # For the card.
    return loaded.model, loaded.tokenizer


def training_arguments(job: Job, model: Model, rows: JobRows) -> WeightedTrainingArguments:
    """Return `job.training`, with the settings that depend on the model and the rows filled in."""
    args = job.training
    if job.picks_learning_rate:
        args.learning_rate = default_learning_rate(model, len(rows.train))
    if rows.validation:
        args.load_best_model_at_end = True
        if args.eval_strategy == "no":
            args.eval_strategy = IntervalStrategy.EPOCH
            args.save_strategy = SaveStrategy.EPOCH
        if args.metric_for_best_model is None:
            args.metric_for_best_model = "macro_f1"
            args.greater_is_better = True
    metric = args.metric_for_best_model
    if metric and isinstance(rows.watched, dict) and not any(name in metric for name in rows.watched):
        first_set = next(iter(rows.watched))
        args.metric_for_best_model = f"{first_set}_{metric.removeprefix('eval_')}"
    return args


def find_checkpoint(job: Job, trainer: WeightedTrainer, rows: JobRows) -> str | None:
    """Return the `checkpoint-N` folder to resume from, or None to start a new run."""
    return checkpoint_to_resume(trainer.args, job_stamp(job, trainer, rows))


def train(job: Job, trainer: WeightedTrainer, rows: JobRows, checkpoint: str | None = None) -> None:
    """Train, with resumable checkpoints and early stopping on any validation rows, and save the model."""
    args = trainer.args
    if rows.validation:
        trainer.add_callback(EarlyStopping(job.settings.patience))
    trainer.add_callback(Stamping(job_stamp(job, trainer, rows)))
    log_as_a_command(trainer)
    logger.info("Training on %s rows.", f"{len(rows.train):,}")
    trainer.accelerator.wait_for_everyone()  # Every process must choose its checkpoint before any is deleted.
    with saving_to(job.folder):
        if args.should_save:
            begin_training(job.folder, checkpoint)
        trainer.train(resume_from_checkpoint=checkpoint)
        if args.should_save:
            with replacing_model(job.folder) as scratch:
                trainer.save_model(str(scratch))
        else:  # A sharded model is gathered from every process.
            trainer.save_model()
    trainer.accelerator.wait_for_everyone()
