"""The trainer's own settings, on top of the stock ones."""

from dataclasses import dataclass, field

from transformers import Seq2SeqTrainingArguments


@dataclass
class WeightedTrainingArguments(Seq2SeqTrainingArguments):
    """`Seq2SeqTrainingArguments` with the settings of the weighted trainers, which take the stock classes too."""

    label_adaptation: bool | None = field(
        default=None,
        metadata={"help": "Start prompts with two-way or three-way. By default on, or as the checkpoint was trained."},
    )
    max_length: int | None = field(
        default=None,
        metadata={"help": "The most tokens in a prompt; evidence is cut to fit. By default 512, or the checkpoint's."},
    )
    packing: bool = field(
        default=True,
        metadata={"help": "Pack the rows and run one decoder step, where the model is T5. The loss is the same."},
    )
    compile_packs: bool | None = field(
        default=None,
        metadata={"help": "Compile the packed path. By default, on a GPU when the job is long enough to repay it."},
    )
    logging_nan_inf_filter: bool = field(
        default=False, metadata={"help": "Hide non-finite losses from the log. That waits for the GPU in every step."}
    )
