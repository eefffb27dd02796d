"""Send a trainer's progress and metrics to the package's log."""

import logging
from typing import Any

from transformers import (
    PrinterCallback,
    ProgressCallback,
    Trainer,
    TrainerCallback,
    TrainerControl,
    TrainerState,
    TrainingArguments,
)

from nkt_hf.progress import Progress

logger = logging.getLogger(__name__)


class TrainingLog(TrainerCallback):
    """Replaces `Trainer`'s callbacks, which print to standard output and draw bars even in a redirected log."""

    def __init__(self, with_scores: bool) -> None:
        self.with_scores = with_scores
        self._steps = self._batches = Progress("", None, "", hidden=True)

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        hidden = not state.is_world_process_zero
        self._steps = Progress("Training", state.max_steps, "steps", state.global_step, hidden)
        self._batches = Progress("Evaluating", None, "batches", hidden=hidden)

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        self._steps.advance()

    def on_prediction_step(self, *args: Any, **kwargs: Any) -> None:
        self._batches.advance()

    def on_log(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, logs: dict[str, Any], **kwargs: Any
    ) -> None:
        if self.with_scores and state.is_world_process_zero:
            shown = {name: f"{value:.4g}" if isinstance(value, float) else value for name, value in logs.items()}
            shown.pop("total_flos", None)
            logger.info("Step %d: %s", state.global_step, shown)

    def on_train_end(self, *args: Any, **kwargs: Any) -> None:
        self._batches.close()
        self._steps.close()


def log_as_a_command(trainer: Trainer, with_scores: bool = True) -> None:
    for stock in (PrinterCallback, ProgressCallback):
        trainer.remove_callback(stock)
    trainer.add_callback(TrainingLog(with_scores))
