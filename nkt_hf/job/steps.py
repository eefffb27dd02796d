"""The main job: neutralize rows, train on them, score the result and publish it (NKT sections 4.1 to 4.4)."""

import logging
import os
import sys
from contextlib import redirect_stdout
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import joblib
import torch
from datasets import Dataset
from transformers import set_seed

from nkt_hf.bias.summary import worst_phrases
from nkt_hf.data import schema
from nkt_hf.data.hub import Destination
from nkt_hf.data.specs import public_name
from nkt_hf.disk import saving_to, staged
from nkt_hf.errors import OptionError
from nkt_hf.evaluation.outcomes import READERS, Outcome, gain, outcome
from nkt_hf.inference.verifier import Verifier
from nkt_hf.job import output
from nkt_hf.job.output import Results
from nkt_hf.job.resuming import JobStamp, clear_checkpoints
from nkt_hf.job.rows import JobRows, job_rows, with_negatives
from nkt_hf.job.settings import Job
from nkt_hf.labels import EVIDENCE_LEARNING
from nkt_hf.models.checkpoint import Checkpoint, load_checkpoint
from nkt_hf.models.classifier import is_classifier
from nkt_hf.reports.tables import phrase_table
from nkt_hf.retrieval.index import as_encoder
from nkt_hf.training.classifier import trainer_class
from nkt_hf.training.early_stopping import EarlyStopping
from nkt_hf.training.fitting import default_learning_rate
from nkt_hf.training.weighting import WeightedTraining

logger = logging.getLogger(__name__)

_CARD_SETTINGS = (
    "learning_rate",
    "num_train_epochs",
    "max_steps",
    "warmup_steps",
    "weight_decay",
    "lr_scheduler_type",
    "bf16",
    "seed",
)
_RANKER_SETTINGS = ("negatives", "mined_negatives", "encoder")


def run(job: Job) -> Results:
    """Run the job in every process of the launch. The main one writes, prints and pushes."""
    settings, args = job.settings, job.training
    folder, is_main = Path(args.output_dir), args.process_index == 0
    local_processes = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    if args.device.type == "cpu":
        set_threads(settings.cpu_threads, local_processes)
    destination = None
    if args.push_to_hub and is_main:
        repo_id = args.hub_model_id or folder.absolute().name
        destination = Destination(repo_id, "model", args.hub_private_repo, args.hub_token, args.hub_revision).create()
    # The stock trainer would push at every save, and would pickle the token into the checkpoint.
    args.push_to_hub, args.hub_token = False, None

    options: dict[str, Any] = {"precision": "bf16" if args.bf16 else None}
    if settings.task == EVIDENCE_LEARNING:
        options["encoder"] = as_encoder(settings.encoder, args.device, options["precision"])
    with args.main_process_first(desc="preparing rows"):
        rows = job_rows(job, options.get("encoder"))
    if is_main and "alpha" in rows.train.column_names:
        column = "evidence" if settings.task == EVIDENCE_LEARNING else "claim"
        if len(phrases := worst_phrases(rows.train, 1, column)):
            logger.info("The worst phrase of each label, before and after weighting:\n%s", phrase_table(phrases))

    set_seed(args.seed)
    logger.info("Starting from %s.", settings.model)
    loaded = load_checkpoint(settings.model, trainable=True, task=settings.task)
    model = _with_lora(loaded.model, settings.lora_rank)
    is_adapter = hasattr(model, "peft_config")
    output.check_folder(folder, is_adapter)
    if destination and is_adapter and Path(model.name_or_path).is_dir():
        logger.warning("Warning: the adapter's base is a folder here, so others cannot load it. Push the base first.")
    trainer = _trainer(job, replace(loaded, model=model), rows)
    recorded = _recorded_settings(job, trainer, rows)
    trainer.add_callback(stamp := JobStamp(recorded))
    resume = stamp.checkpoint_to_resume(args, finished=(folder / output.RESULTS_NAME).exists())

    def score(reader: Any) -> dict[str, Outcome]:
        return {name: outcome(reader, data, settings.max_eval_rows) for name, data in rows.evaluated.items()}

    reader_class, before = READERS[settings.task], {}
    if settings.score_before and rows.evaluated:
        logger.info("Scoring it before training.")
        asked = trainer.prompter.record
        before = score(reader_class(model.to(args.device), loaded.tokenizer, asked, distributed=True, **options))
    logger.info("Training on %s rows.", f"{len(rows.train):,}")
    _train_and_save(trainer, folder, resume)

    # What is scored is what was saved. A machine that does not share the folder leaves the scoring to the main one.
    one_machine, after, record = args.world_size == local_processes, {}, trainer.record
    if (rows.evaluated or rows.validation) and (is_main or one_machine):
        reader = reader_class.from_pretrained(folder, device=args.device, distributed=one_machine, **options)
        if rows.validation and isinstance(reader, Verifier):
            logger.info(
                "Calibrated on the validation rows: the temperature is %.2f.", reader.calibrate(rows.validation)
            )
        record, after = reader.record, score(reader)
    results = Results(
        str(folder),
        recorded | {"steps": trainer.state.global_step},
        {name: found.scores for name, found in before.items()},
        {name: found.scores for name, found in after.items()},
        {name: asdict(gain([after[name]], [before[name]])) for name in after if name in before},
    )
    if is_main and record is not None:
        caveats = [line for data in rows.evaluated.values() for line in schema.caveats_in(data.info)]
        name = destination.repo_id if destination else folder.absolute().name
        with saving_to(folder):
            record.save(folder)
            output.write_report(results, name, public_name(model.name_or_path), is_adapter, record, caveats)
        output.print_results(results, job.json)
        if destination:
            output.push(folder, destination)
    return results


def set_threads(asked: int | None, local_processes: int) -> None:
    """`accelerate launch` gives a process one thread, as suits a GPU. That would leave a CPU's other cores idle."""
    if asked is None and "ACCELERATE_MIXED_PRECISION" in os.environ and torch.get_num_threads() == 1:
        asked = joblib.cpu_count(only_physical_cores=True) // local_processes
    if asked is not None:
        torch.set_num_threads(max(1, asked))
    logger.info("Running on the CPU, with %d thread(s) a process.", torch.get_num_threads())


def _with_lora(model: Any, rank: int | None) -> Any:
    if rank is None:
        return model
    from peft import LoraConfig, get_peft_model

    if hasattr(model, "peft_config"):
        raise OptionError("The model is an adapter already, and is trained further as one. Leave out --lora_rank.")
    if not is_classifier(model):
        return get_peft_model(model, LoraConfig(task_type="SEQ_2_SEQ_LM", r=rank, lora_alpha=2 * rank))
    # A pooler may be as new as the head, and would then be random again when the adapter is loaded.
    config = LoraConfig(task_type="SEQ_CLS", r=rank, lora_alpha=2 * rank, modules_to_save=["pooler", "pre_classifier"])
    return get_peft_model(model, config)


def _trainer(job: Job, loaded: Checkpoint, rows: JobRows) -> WeightedTraining:
    settings, args = job.settings, job.training
    if job.picks_learning_rate:
        args.learning_rate = default_learning_rate(loaded.record, len(rows.train))
    during: dict[str, Dataset] = rows.evaluated if args.eval_strategy != "no" or args.eval_on_start else {}
    if rows.validation:  # It alone picks the checkpoint, so that the reported rows are never tuned on.
        during = {"validation": rows.validation}
        if args.eval_strategy == "no":
            args.eval_strategy = args.save_strategy = type(args.save_strategy)("epoch")
        if args.metric_for_best_model is None:
            args.metric_for_best_model, args.greater_is_better = "macro_f1", True
        args.load_best_model_at_end = True
    elif not during and args.eval_strategy != "no":
        raise OptionError("Evaluation during training needs --eval_data, or enough rows for --validation_share.")
    if settings.task == EVIDENCE_LEARNING:
        plain = replace(settings, mined_negatives=0, negatives=1)
        during = {
            name: data if schema.task_of(data) == settings.task else with_negatives(data, plain, 0, None)
            for name, data in during.items()
        }
    if len(during) > 1 and (best := args.metric_for_best_model) and not any(name in best for name in during):
        args.metric_for_best_model = f"{next(iter(during))}_{best.removeprefix('eval_')}"  # The first set decides.
    watched = next(iter(during.values())) if len(during) == 1 else during or None
    callbacks = [EarlyStopping(settings.patience)] if rows.validation else []
    return trainer_class(loaded.model)(
        loaded.model, args, None, rows.train, watched, loaded.tokenizer, record=loaded.record, callbacks=callbacks
    )


def _train_and_save(trainer: WeightedTraining, folder: Path, resume: str | None) -> None:
    args = trainer.args
    trainer.accelerator.wait_for_everyone()  # All have chosen their checkpoint before any is deleted.
    with saving_to(folder):
        if args.should_save:
            (folder / output.RESULTS_NAME).unlink(missing_ok=True)
            clear_checkpoints(args, resume)
        with redirect_stdout(sys.stderr):  # The trainer prints its log, and standard output is for the results.
            trainer.train(resume_from_checkpoint=resume)
        if args.should_save:
            with staged(folder) as scratch:
                trainer.save_model(str(scratch))
        else:  # A sharded model is gathered from every process.
            trainer.save_model()
    trainer.accelerator.wait_for_everyone()


def _recorded_settings(job: Job, trainer: WeightedTraining, rows: JobRows) -> dict[str, Any]:
    args, settings, record = job.training, asdict(job.settings), trainer.prompter.record
    settings |= {name: public_name(settings[name]) for name in ("model", "encoder")}
    for name in ("train_data", "eval_data"):
        settings[name] = " ".join(map(public_name, settings[name]))
    unused = () if record.task == EVIDENCE_LEARNING else _RANKER_SETTINGS
    stock = args.to_dict()
    return {name: value for name, value in settings.items() if value is not None and name not in unused} | {
        "neutralization": rows.weighting,
        "rows": len(rows.train),
        "data": schema.content_digest(rows.train),
        "label_adaptation": record.label_adaptation,
        "max_length": record.max_length,
        "rows_per_step": args.train_batch_size * args.gradient_accumulation_steps * args.world_size,
        **{name: stock[name] for name in _CARD_SETTINGS},
    }
