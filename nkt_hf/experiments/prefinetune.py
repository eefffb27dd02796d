"""The main job: neutralize rows, train on them, score the result and publish it (NKT sections 4.1, 4.2 and 4.4)."""

import json
import logging
import os
import sys
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import joblib
import torch
from transformers import set_seed

from nkt_hf.bias.summary import worst_phrases
from nkt_hf.data import schema
from nkt_hf.data.hub import Destination
from nkt_hf.data.specs import public_name
from nkt_hf.errors import OptionError
from nkt_hf.experiments.resuming import JobStamp
from nkt_hf.experiments.rows import evaluation_rows, training_rows
from nkt_hf.experiments.settings import Job
from nkt_hf.inference.verifier import Verifier
from nkt_hf.models.checkpoint import load_checkpoint
from nkt_hf.models.record import RECORD_NAME
from nkt_hf.reports.model_card import model_card
from nkt_hf.reports.tables import comparison_table, phrase_table
from nkt_hf.training.trainer import WeightedSeq2SeqTrainer

logger = logging.getLogger(__name__)

RESULTS_NAME = "nkt_results.json"
_MODEL_FILES = [
    "config.json",
    "generation_config.json",
    "model*.safetensors*",
    "adapter_config.json",
    "adapter_model.safetensors",
]
_PUBLISHED = [*_MODEL_FILES, "tokenizer*.json", RECORD_NAME, RESULTS_NAME, "README.md"]
_CARD_SETTINGS = (
    "learning_rate",
    "num_train_epochs",
    "warmup_steps",
    "weight_decay",
    "lr_scheduler_type",
    "bf16",
    "seed",
)


@dataclass(frozen=True)
class Results:
    """What a job did. `before` and `after` hold the scores of each evaluated dataset."""

    checkpoint: str
    settings: dict[str, Any]
    before: dict[str, dict[str, float]]
    after: dict[str, dict[str, float]]


def run(job: Job) -> Results:
    """Run the job in every process of the launch. The main one writes, prints and pushes."""
    settings, args = job.settings, job.training
    folder, is_main = Path(args.output_dir), args.process_index == 0
    local_processes = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    if args.device.type == "cpu":
        _set_threads(settings.cpu_threads, local_processes)
    destination = None
    if args.push_to_hub and is_main:
        repo_id = args.hub_model_id or folder.absolute().name
        destination = Destination(repo_id, "model", args.hub_private_repo, args.hub_token, args.hub_revision).create()
    # The stock trainer would push at every save, and would pickle the token into the checkpoint.
    args.push_to_hub, args.hub_token = False, None

    with args.main_process_first(desc="preparing rows"):
        (rows, weighting), evaluated = training_rows(job), evaluation_rows(job)
    if is_main and "alpha" in rows.column_names and len(phrases := worst_phrases(rows, top_k=1)):
        logger.info("The worst phrase of each label, before and after weighting:\n%s", phrase_table(phrases))

    set_seed(args.seed)
    loaded = load_checkpoint(settings.model, trainable=True)
    model = _with_lora(loaded.model, settings.lora_rank)
    is_adapter = hasattr(model, "peft_config")
    _check_folder(folder, is_adapter)
    if destination and is_adapter and Path(model.name_or_path).is_dir():
        logger.warning("Warning: the adapter's base is a folder here, so others cannot load it. Push the base first.")
    if len(evaluated) > 1 and (best := args.metric_for_best_model) and not any(name in best for name in evaluated):
        args.metric_for_best_model = f"{next(iter(evaluated))}_{best.removeprefix('eval_')}"  # The first set decides.
    during = evaluated if len(evaluated) != 1 else next(iter(evaluated.values()))
    trainer = WeightedSeq2SeqTrainer(model, args, None, rows, during or None, loaded.tokenizer, record=loaded.record)
    assert trainer.record is not None
    recorded = _recorded_settings(job, trainer) | {"neutralization": weighting, "rows": len(rows)}
    trainer.add_callback(stamp := JobStamp(recorded))
    resume = stamp.checkpoint_to_resume(args)

    def score(verifier: Verifier) -> dict[str, dict[str, float]]:
        return {name: verifier.evaluate(data) for name, data in evaluated.items()}

    before = {}
    if settings.score_before and evaluated:
        logger.info("Scoring %s before training.", settings.model)
        before = score(Verifier(model.to(args.device), loaded.tokenizer, trainer.record, distributed=True))
    logger.info("Training on %s rows.", f"{len(rows):,}")
    with redirect_stdout(sys.stderr):  # The trainer prints its log, and standard output is for the results.
        trainer.train(resume_from_checkpoint=resume)
    trainer.save_model()
    trainer.accelerator.wait_for_everyone()

    # What is scored is what was saved. A machine that does not share the folder leaves the scoring to the main one.
    one_machine = args.world_size == local_processes
    after = {}
    if evaluated and (is_main or one_machine):
        logger.info("Scoring the checkpoint.")
        after = score(Verifier.from_pretrained(folder, device=args.device, distributed=one_machine))
    results = Results(str(folder), recorded | {"steps": trainer.state.global_step}, before, after)
    if is_main:
        caveats = [line for data in evaluated.values() for line in schema.caveats_in(data.info)]
        name = destination.repo_id if destination else folder.absolute().name
        base = public_name(model.name_or_path)
        card = model_card(name, base, is_adapter, trainer.record, results.settings, before, after, caveats)
        (folder / "README.md").write_text(card, encoding="utf-8")
        (folder / RESULTS_NAME).write_text(json.dumps(asdict(results) | {"checkpoint": name}, indent=2) + "\n")
        _print(results, job.json)
        if destination:
            destination.push(folder, "Train with nkt_hf", _PUBLISHED, replaces=_MODEL_FILES)
            logger.info("Pushed to %s.", destination.repo_id)
    return results


def _set_threads(asked: int | None, local_processes: int) -> None:
    """`accelerate launch` gives a process one thread, as suits a GPU. That would leave a CPU's other cores idle."""
    if asked is None and "ACCELERATE_MIXED_PRECISION" in os.environ and torch.get_num_threads() == 1:
        asked = joblib.cpu_count(only_physical_cores=True) // local_processes
    if asked is not None:
        torch.set_num_threads(max(1, asked))
    logger.info("Running on the CPU, with %d thread(s) a process.", torch.get_num_threads())


def _check_folder(folder: Path, is_adapter: bool) -> None:
    if (folder / "README.md").exists() and not (folder / RECORD_NAME).exists():
        raise OptionError(f"{folder} has a README.md, which the model card would replace. Choose another --output_dir.")
    # A folder with both a model and an adapter would load as the one that was not just trained.
    if (folder / ("config.json" if is_adapter else "adapter_config.json")).exists():
        raise OptionError(
            f"{folder} holds {'a full model' if is_adapter else 'an adapter'}. Choose another --output_dir."
        )


def _with_lora(model: Any, rank: int | None) -> Any:
    if rank is None:
        return model
    from peft import LoraConfig, get_peft_model

    if hasattr(model, "peft_config"):
        raise OptionError("The model is an adapter already, and is trained further as one. Leave out --lora_rank.")
    return get_peft_model(model, LoraConfig(task_type="SEQ_2_SEQ_LM", r=rank, lora_alpha=2 * rank))


def _recorded_settings(job: Job, trainer: WeightedSeq2SeqTrainer) -> dict[str, Any]:
    args, settings = job.training, asdict(job.settings)
    settings["model"] = public_name(settings["model"])
    for name in ("train_data", "eval_data"):
        settings[name] = " ".join(map(public_name, settings[name]))
    stock = args.to_dict()
    return {name: value for name, value in settings.items() if value is not None} | {
        "label_adaptation": trainer.prompter.record.label_adaptation,
        "max_length": trainer.prompter.record.max_length,
        "rows_per_step": args.train_batch_size * args.gradient_accumulation_steps * args.world_size,
        **{name: stock[name] for name in _CARD_SETTINGS},
    }


def _print(results: Results, as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(results), indent=2))
        return
    if results.after:
        print(comparison_table(results.before, results.after))
    print(f"Saved to {results.checkpoint}. Check claims with: nkt verify CLAIMS.csv --model {results.checkpoint}")
