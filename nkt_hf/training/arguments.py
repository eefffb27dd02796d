"""The training arguments of the weighted trainers."""

import os
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import Seq2SeqTrainingArguments

from nkt_hf.errors import OptionError
from nkt_hf.models.precision import default_device, has_bf16_gpu
from nkt_hf.retrieval.long_evidence import SELECTION_OPTIONS, check_long_evidence
from nkt_hf.training.loss_columns import TEACHER_WEIGHT


@dataclass
class WeightedTrainingArguments(Seq2SeqTrainingArguments):
    """`Seq2SeqTrainingArguments` with the weighted trainers' extra settings. They take any `TrainingArguments` too.

    Example:
        >>> args = nkt_hf.WeightedTrainingArguments("runs/mine", learning_rate=3e-4, max_length=256)
        >>> args.max_length, args.packing
        (256, True)
    """

    label_adaptation: bool | None = field(
        default=None,
        metadata={"help": "Start prompts with two-way or three-way. By default on, or as the checkpoint was trained."},
    )
    max_length: int | None = field(
        default=None,
        metadata={"help": "The most tokens in a prompt. By default 512, or the checkpoint's."},
    )
    packing: bool = field(
        default=True,
        metadata={"help": "Pack rows instead of padding them, and use faster CPU kernels. The loss is the same."},
    )
    compile_packs: bool | None = field(
        default=None,
        metadata={"help": "Compile the packed forward pass. By default on for long jobs on a GPU."},
    )
    logging_nan_inf_filter: bool = field(
        default=False, metadata={"help": "Hide non-finite losses from the log. This syncs the GPU in every step."}
    )
    cuda_graphs: bool = field(
        default=False, metadata={"help": "Add CUDA graphs to the compiled forward pass. Not tested on a GPU."}
    )
    freeze_layers: int | None = field(
        default=None,
        metadata={"help": "Freeze the embeddings and this many of the lowest layers. 0 is the embeddings alone."},
    )
    long_evidence: str = field(
        default="select",
        metadata={"help": "For evidence that is too long: select the most relevant sentences, or cut its end."},
    )
    evidence_encoder: str | None = field(
        default=None, metadata={"help": "A sentence-transformers model that selects sentences together with BM25."}
    )
    evidence_ranker: str | None = field(
        default=None, metadata={"help": "An NKT+EL checkpoint or a cross-encoder that reranks the selected sentences."}
    )
    teacher_weight: float = field(
        default=TEACHER_WEIGHT,
        metadata={"help": "The weight of the distillation loss, for rows that have a teacher's probabilities."},
    )

    def __post_init__(self) -> None:
        if not 0 <= self.teacher_weight <= 1:
            raise OptionError(f"teacher_weight must be from 0 to 1, not {self.teacher_weight}.")
        check_long_evidence(self.long_evidence)
        super().__post_init__()

    @property
    def selection(self) -> dict[str, Any]:
        """The `Verifier` options that shorten long evidence as the trainer does."""
        return {name: getattr(self, name) for name in SELECTION_OPTIONS}

    @property
    def n_gpu(self) -> int:
        """A process uses one GPU. With more, `Trainer` would use DataParallel, which multiplies the batch size."""
        return min(super().n_gpu, 1)


def device_settings(use_cpu: bool, fp16: bool) -> dict[str, bool]:
    """Return the defaults that depend on the machine, given the user's own `use_cpu` and `fp16`."""
    device = torch.device("cpu") if use_cpu else default_device()
    set_by_launcher = os.environ.get("ACCELERATE_MIXED_PRECISION", "no") != "no"
    return {
        "use_cpu": device.type == "cpu",  # Without it, several CPU processes would each train alone.
        "dataloader_pin_memory": device.type == "cuda",
        "bf16": has_bf16_gpu(device) and not (fp16 or set_by_launcher),
    }
