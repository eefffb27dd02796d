"""Resume a job from its own last whole checkpoint. Another job's would end up under this one's card and prompt."""

import json
import logging
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR

from nkt_hf.disk import write_text
from nkt_hf.errors import OptionError
from nkt_hf.job.folder import RESULTS_NAME, checkpoints_in

logger = logging.getLogger(__name__)

_NAME = "nkt_job.json"
_MAY_CHANGE = {"num_train_epochs", "eval_data", "max_eval_rows", "score_before", "cpu_threads", "bf16", "max_steps"}


class JobStamp(TrainerCallback):
    """Marks each checkpoint as whole once it is, with its files' sizes and the settings that shape the weights."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings

    def on_save(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if torch.distributed.is_initialized():
            torch.distributed.barrier()  # Each process saves its own random state.
        if args.should_save:
            folder = Path(args.output_dir, f"{PREFIX_CHECKPOINT_DIR}-{state.global_step}")
            sizes = {path.name: path.stat().st_size for path in folder.iterdir() if path.is_file()}
            sizes.pop(_NAME, None)
            write_text(folder / _NAME, json.dumps({"settings": self.settings, "files": sizes}, indent=2) + "\n")


def checkpoint_to_resume(args: TrainingArguments, settings: dict[str, Any]) -> str | None:
    """Return the checkpoint that was asked for. Unasked, a run that was cut off goes on if it is this very job."""
    asked, folder = args.resume_from_checkpoint, Path(args.output_dir)
    if asked in ("no", "false"):
        return None
    names_a_folder = asked and asked not in ("last", "true")
    candidates = [Path(asked)] if names_a_folder else checkpoints_in(folder)
    whole = [(path, saved) for path in candidates if (saved := _saved_settings(path)) is not None]
    if not whole:
        if names_a_folder:
            raise OptionError(f"{asked} is not a whole checkpoint-N folder of a job. Name another, or `last`.")
        return None
    checkpoint, saved = whole[-1]
    is_finished = (folder / RESULTS_NAME).exists()
    if not asked and (is_finished or saved != settings):
        return None
    # Other settings change the data too, and name the cause better.
    for name in sorted({**saved, **settings}.keys() - _MAY_CHANGE, key=lambda name: (name == "data", name)):
        if saved.get(name) != settings.get(name):
            raise OptionError(
                f"Cannot resume from {checkpoint}: its {name} was {saved.get(name)!r}, and is now "
                f"{settings.get(name)!r}. For a new run, choose another --output_dir."
            )
    logger.info("Resuming from %s.", checkpoint)
    return str(checkpoint)


def _saved_settings(checkpoint: Path) -> dict[str, Any] | None:
    """Return the settings of a checkpoint, or None if it was cut off while it was saved or deleted."""
    try:
        stamp = json.loads((checkpoint / _NAME).read_text())
        is_whole = all((checkpoint / name).stat().st_size == size for name, size in stamp["files"].items())
    except (OSError, ValueError, KeyError):
        return None
    return stamp["settings"] if is_whole else None
