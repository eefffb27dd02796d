"""Save and push a trainer's model with its record and card, and without the Hub token."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

from transformers import Trainer, TrainerState, TrainingArguments

from nkt_hf.data.hub import Destination
from nkt_hf.disk import write_text
from nkt_hf.markdown import markdown_table, percent
from nkt_hf.models.card import CARD_NAME, model_card, settings_table
from nkt_hf.models.record_lookup import attach_record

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


class PublishingMixin(Trainer):
    """The part of `WeightedTrainer` that saves and pushes."""

    def _attach_record(self) -> None:
        if self.record is not None:
            attach_record(self.model, self.record)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Save the model with its tokenizer and record. No file holds the Hub token."""
        if self.args.hub_token:
            self.args.hub_token = UnsavedToken(self.args.hub_token)
        self._attach_record()
        super().save_model(output_dir, _internal_call)
        if self.record is not None and self.args.should_save:
            self.record.save(output_dir or self.args.output_dir)

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        """Also create the branch, and refuse a public repository where a private one is asked for."""
        super().init_hf_repo(token, private)
        args = self.args
        private = args.hub_private_repo if private is None else private
        if self.is_world_process_zero() and (private or args.hub_revision):
            Destination(self.hub_model_id, "model", private, token or args.hub_token, args.hub_revision).create()

    def create_model_card(
        self,
        language: str | None = None,
        license: str | None = None,
        tags: str | list[str] | None = None,
        model_name: str | None = None,
        finetuned_from: str | None = None,
        tasks: str | list[str] | None = None,
        dataset_tags: str | list[str] | None = None,
        dataset: str | list[str] | None = None,
        dataset_args: str | list[str] | None = None,
    ) -> None:
        """Write a card with the prompt, data, settings and last scores. Without a record, use `Trainer`'s."""
        if self.record is None:
            stock = (language, license, tags, model_name, finetuned_from, tasks, dataset_tags, dataset, dataset_args)
            super().create_model_card(*stock)
            return
        if not self.is_world_process_zero():
            return
        folder, state = Path(self.args.output_dir), self.state
        kept_best = self.args.load_best_model_at_end and state.best_global_step is not None
        scores = _logged_scores(state, state.best_global_step if kept_best else state.global_step)
        if scores and kept_best:
            scores += f"\n\n{PICKED_NOTE.format('the evaluation set')}"
        card = model_card(
            self.hub_model_id or self.args.hub_model_id or model_name or folder.absolute().name,
            self.model,
            self.record,
            scores=scores,
            settings=settings_table(card_settings(self.args) | {"steps": state.global_step}),
            language=language,
            license=license,
            tags=_as_list(tags),
            base_model=finetuned_from,
            datasets=_as_list(dataset_tags) or None,
        )
        write_text(folder / CARD_NAME, card)


class UnsavedToken(str):
    """A Hub token that is pickled as None.

    `Trainer` pickles its arguments into `training_args.bin` and uploads that. It also reads the token from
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


def _logged_scores(state: TrainerState, step: int) -> str:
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


def _as_list(values: str | Sequence[str] | None) -> list[str]:
    return [values] if isinstance(values, str) else list(values or ())
