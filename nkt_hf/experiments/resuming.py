"""Resume a job only from its own checkpoints. Another job's would end up under this one's card and prompt."""

import json
import logging
from pathlib import Path
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR, get_last_checkpoint

from nkt_hf.errors import OptionError

logger = logging.getLogger(__name__)

_NAME = "nkt_job.json"
_MAY_CHANGE = {"num_train_epochs", "eval_data", "max_eval_rows", "score_before", "cpu_threads", "bf16"}


class JobStamp(TrainerCallback):
    """Writes the settings that shape the weights into each checkpoint, and compares them before resuming."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = {name: value for name, value in settings.items() if name not in _MAY_CHANGE}

    def on_save(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if args.should_save:
            path = Path(args.output_dir, f"{PREFIX_CHECKPOINT_DIR}-{state.global_step}", _NAME)
            path.write_text(json.dumps(self.settings, indent=2) + "\n")

    def checkpoint_to_resume(self, args: TrainingArguments) -> str | None:
        folder = args.resume_from_checkpoint
        if folder in ("last", "true"):
            # Only the main process creates the output folder, and another may get here first.
            folder = get_last_checkpoint(args.output_dir) if Path(args.output_dir).is_dir() else None
        if not folder:
            return None
        if not Path(folder, "trainer_state.json").is_file():
            raise OptionError(
                f"{folder} is not a whole checkpoint-N folder. Name another to resume from, or delete it."
            )
        then = json.loads(path.read_text()) if (path := Path(folder, _NAME)).is_file() else self.settings
        for name in {**then, **self.settings}:
            if then.get(name) != self.settings.get(name):
                raise OptionError(
                    f"Cannot resume from {folder}: its {name} was {then.get(name)!r}, and is now "
                    f"{self.settings.get(name)!r}. For a new run, choose another --output_dir."
                )
        logger.info("Resuming from %s.", folder)
        return folder
