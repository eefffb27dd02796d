"""Resume a job from its own last whole checkpoint. Another job's would end up under this one's card and prompt."""

import json
import logging
import shutil
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR

from nkt_hf.disk import replacing
from nkt_hf.errors import OptionError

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
            with replacing(folder / _NAME) as scratch:
                scratch.write_text(json.dumps({"settings": self.settings, "files": sizes}, indent=2) + "\n")

    def checkpoint_to_resume(self, args: TrainingArguments, finished: bool = False) -> str | None:
        """Return the checkpoint that was asked for. Unasked, a run that was cut off goes on if it is this very job."""
        asked = args.resume_from_checkpoint
        if asked in ("no", "false"):
            return None
        if asked and asked not in ("last", "true"):
            if (stamp := _stamp(Path(asked))) is None:
                raise OptionError(f"{asked} is not a whole checkpoint-N folder of a job. Name another, or `last`.")
            folder = Path(asked)
        else:
            whole = [(path, stamp) for path in _checkpoints(args) if (stamp := _stamp(path)) is not None]
            if not whole or (not asked and (finished or whole[-1][1] != self.settings)):
                return None
            folder, stamp = whole[-1]
        for name in sorted({**stamp, **self.settings}.keys() - _MAY_CHANGE, key=lambda name: (name == "data", name)):
            if stamp.get(name) != self.settings.get(name):
                raise OptionError(
                    f"Cannot resume from {folder}: its {name} was {stamp.get(name)!r}, and is now "
                    f"{self.settings.get(name)!r}. For a new run, choose another --output_dir."
                )
        logger.info("Resuming from %s.", folder)
        return str(folder)


def clear_checkpoints(args: TrainingArguments, resumed: str | None) -> None:
    """Delete the checkpoints that this run will write again, which a later resume would take for its own."""
    done = _step(Path(resumed)) if resumed else 0
    for folder in _checkpoints(args):
        if _step(folder) > done:
            logger.info("Removing %s, which this run replaces.", folder)
            shutil.rmtree(folder)


def _step(folder: Path) -> int:
    number = folder.name.removeprefix(f"{PREFIX_CHECKPOINT_DIR}-")
    return int(number) if number.isdecimal() else 0


def _checkpoints(args: TrainingArguments) -> list[Path]:
    return sorted(filter(_step, Path(args.output_dir).glob(f"{PREFIX_CHECKPOINT_DIR}-*")), key=_step)


def _stamp(folder: Path) -> dict[str, Any] | None:
    """Return the settings of a checkpoint, or None if it was cut off while it was saved or deleted."""
    try:
        stamp = json.loads((folder / _NAME).read_text())
        is_whole = all((folder / name).stat().st_size == size for name, size in stamp["files"].items())
    except (OSError, ValueError, KeyError):
        return None
    return stamp["settings"] if is_whole else None
