"""Stop training when the validation score no longer improves."""

from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments


class EarlyStopping(TrainerCallback):
    """Stops after `patience` evaluations without a new best.

    Unlike `EarlyStoppingCallback`, it reads the log history at every step. So a run that had already stopped does
    not train further when it is resumed.
    """

    def __init__(self, patience: int) -> None:
        self.patience = patience

    def _is_over(self, args: TrainingArguments, state: TrainerState) -> bool:
        name = f"eval_{args.metric_for_best_model.removeprefix('eval_')}"
        scores = [entry[name] for entry in state.log_history if name in entry]
        if not scores:
            return False
        best = max(scores) if args.greater_is_better else min(scores)
        evaluations_since_best = len(scores) - 1 - scores.index(best)
        return evaluations_since_best >= self.patience

    def on_evaluate(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        control.should_training_stop |= self._is_over(args, state)

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if self._is_over(args, state):
            control.should_training_stop = True
            control.should_evaluate = control.should_save = False

    on_epoch_end = on_step_end
