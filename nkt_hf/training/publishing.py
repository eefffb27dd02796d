"""What a trainer writes beside the weights: its card, and arguments that hold no token."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from transformers import TrainerState, TrainingArguments

from nkt_hf.markdown import markdown_table, percent

PICKED_NOTE = "The rows of {} also picked the best checkpoint, so their score is likely too high."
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


class UnsavedToken(str):
    """A Hub token that is pickled as None.

    The stock trainer pickles its arguments into `training_args.bin` and uploads that. It also reads the token from
    them for every push, so the token cannot just be removed.
    """

    def __reduce__(self) -> tuple[Callable[[], None], tuple[()]]:
        return type(None), ()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def card_settings(args: TrainingArguments) -> dict[str, Any]:
    """Return the training arguments that a card lists."""
    values = args.to_dict() | {"bf16": args.mixed_precision == "bf16"}  # The launcher may have set it.
    rows_per_step = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
    frozen = {} if values.get("freeze_layers") is None else {"freeze_layers": values["freeze_layers"]}
    return {"rows_per_step": rows_per_step, **{name: values[name] for name in _CARD_SETTINGS}, **frozen}


def logged_scores(state: TrainerState, step: int) -> str:
    """Return a table of the scores that were logged at a step, or nothing if there are none."""
    scores = {
        name.removeprefix("eval_"): value
        for entry in state.log_history
        if entry.get("step") == step
        for name, value in entry.items()
        if name.startswith("eval_") and ("accuracy" in name or "f1" in name)
    }
    if not scores:
        return ""
    return markdown_table(
        ["On the evaluated rows", "Percent"], ([name, percent(value)] for name, value in scores.items())
    )


def as_list(values: str | Sequence[str] | None) -> list[str]:
    return [values] if isinstance(values, str) else list(values or ())
