"""The settings of a training job, from flags and YAML recipes."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from nkt_hf.bias.methods import METHODS
from nkt_hf.data.files.roles import TableOptions
from nkt_hf.data.hub import Destination
from nkt_hf.errors import OptionError
from nkt_hf.labels import CLAIM_VERIFICATION, EVIDENCE_LEARNING, TASK_LABELS
from nkt_hf.models import defaults
from nkt_hf.models.precision import precision_after_training
from nkt_hf.models.work_folder import model_identity
from nkt_hf.retrieval.index import as_encoder
from nkt_hf.retrieval.scores import Encoder
from nkt_hf.training.arguments import WeightedTrainingArguments


def _option(default: Any, text: str) -> Any:
    if isinstance(default, list):
        return field(default_factory=default.copy, metadata={"help": text})
    return field(default=default, metadata={"help": text})


@dataclass
class JobSettings:
    """The job's own settings: the data, the model and the row weights."""

    task: str = _option(CLAIM_VERIFICATION, "claim_verification for a verifier, or evidence_learning for a ranker.")
    model: str = _option(
        defaults.BACKBONE, "The folder or Hub id of the T5, decoder, encoder or checkpoint to start from."
    )
    train_data: list[str] = _option([], "Files to train on, or catalog names as name[/edition][:split][:two-way].")
    eval_data: list[str] = _option([], "Files or catalog names to score before and after training.")
    validation_data: list[str] = _option([], "Files or catalog names for early stopping and calibration.")
    shares: list[float] = _option([], "The share of the training rows to draw from each train_data, in order.")
    mixed_rows: int | None = _option(None, "How many rows to draw with --shares (default: the total number of rows).")
    max_rows_per_source: int | None = _option(None, "Train on a random sample of this many rows of each source.")
    max_eval_rows: int | None = _option(None, "Score a random sample of this many rows of each evaluated source.")
    validation_share: float = _option(0.0, "The share of the rows to hold out for early stopping and calibration.")
    test_share: float = _option(0.0, "The share of the rows to hold out and score.")
    patience: int = _option(2, "Stop after this many evaluations without a better validation score.")
    negatives: int = _option(10, "For a ranker, the negatives to add to each supported or refuted claim.")
    mined_negatives: int = _option(0, "How many of the negatives are retrieved as similar to the claim, not random.")
    encoder: str = _option(
        defaults.ENCODER, "For a ranker, the embedding model that retrieves, or none for BM25 alone."
    )
    two_way_share: float = _option(
        0.0, "The share of supports and refutes rows to train as two-way (0.5 on your own table)."
    )
    neutralization: str = _option(
        "auto",
        "nkt, schuster or probe to fit alpha; poe for a product of experts; none for no weights. "
        "auto keeps the data's alpha, or else fits probe for a verifier and nkt for a ranker.",
    )
    target: str | None = _option(
        None, "The label distribution to weight each phrase toward: prior (default) or uniform."
    )
    top_k: int | None = _option(None, "How many phrases of each label to cancel (default: 50).")
    strength: float | None = _option(None, "The penalty on alpha (default: 1).")
    probe_overlap: bool = _option(False, "Let probe or poe also see the overlap of claim and evidence.")
    teacher: str | None = _option(None, "A verifier to distil from (on your own table, the starting model).")
    label_offsets: bool = _option(False, "Calibrate with an offset for each label, as well as a temperature.")
    lora_rank: int | None = _option(None, "Train a LoRA adapter of this rank instead of the full model.")
    cpu_threads: int | None = _option(None, "The threads of each process, when training on the CPU.")
    score_before: bool = _option(True, "Score the starting model too.")
    inference_handler: bool = _option(False, "Also push a handler.py and requirements for Inference Endpoints.")

    def __post_init__(self) -> None:
        for name, choices in (("task", tuple(TASK_LABELS)), ("neutralization", ("auto", "none", *METHODS))):
            if getattr(self, name) not in choices:
                raise OptionError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}.")
        for name in ("lora_rank", "patience", "mixed_rows"):
            value = getattr(self, name)
            if value is not None and value < 1:
                raise OptionError(f"{name} must be at least 1, not {value}.")
        if min(self.validation_share, self.test_share) < 0 or self.validation_share + self.test_share >= 1:
            raise OptionError("validation_share and test_share must be 0 or more, and add up to less than 1.")
        if self.validation_share and self.validation_data:
            raise OptionError("Give either validation_share or validation_data.")
        if self.label_offsets and not (self.validation_share or self.validation_data):
            raise OptionError("label_offsets are fitted on validation rows. Give validation_data or validation_share.")
        if (self.shares or self.mixed_rows) and not 1 < len(self.shares) == len(self.train_data):
            raise OptionError(
                f"To be mixed, train_data needs several sources and a share for each. It has {len(self.train_data)}, "
                f"and shares has {len(self.shares)}."
            )
        if self.task != CLAIM_VERIFICATION and (self.teacher or self.label_offsets):
            raise OptionError("teacher and label_offsets are for a verifier, not for a ranker.")
        if self.probe_overlap and not getattr(METHODS.get(self.weighting_method), "sees_overlap", False):
            raise OptionError(f"probe_overlap needs --neutralization probe or poe, not {self.weighting_method}.")

    @property
    def biased_column(self) -> str:
        """The column to neutralize."""
        return "evidence" if self.task == EVIDENCE_LEARNING else "claim"

    @property
    def weighting_options(self) -> dict[str, Any]:
        """The options of `neutralize` that were given."""
        options = {"target": self.target, "top_k": self.top_k, "strength": self.strength}
        return {name: value for name, value in options.items() if value is not None}

    @property
    def weighting_method(self) -> str:
        """The method of `neutralize`, or `none`."""
        if self.neutralization != "auto":
            return self.neutralization
        # `probe` has only been measured on claims, and ignores target, top_k and strength.
        return "probe" if self.task == CLAIM_VERIFICATION and not self.weighting_options else "nkt"


@dataclass(frozen=True)
class Job:
    """One training job. `nkt_hf.parse_job` makes one from flags and a recipe.

    Attributes:
        settings: The data, the model and the weights.
        training: The trainer's arguments.
        table: How to read the user's files.
        data_dir: A folder of dataset files.
        json: Whether the results are printed as JSON.
        picks_learning_rate: Whether no learning rate was given, so that the kind of model sets it.
        destination: The Hub repository, once `start` has created it. Only the main process has it.
        uses_default_data: Whether `train_data` is the script's default, because no flag names data or a recipe.
        on_own_table: Whether the job trains a verifier on the user's files alone, with no recipe.
        default_remedies: The settings against forgetting that no flag gave. `start` fills them in.
        predates_remedies: Whether the job resumes a run that was started before those defaults existed.
    """

    settings: JobSettings
    training: WeightedTrainingArguments
    table: TableOptions = field(default_factory=TableOptions)
    data_dir: str | None = None
    json: bool = False
    picks_learning_rate: bool = False
    destination: Destination | None = None
    uses_default_data: bool = False
    on_own_table: bool = False
    default_remedies: tuple[str, ...] = ()
    predates_remedies: bool = False

    @property
    def folder(self) -> Path:
        return Path(self.training.output_dir)

    @property
    def is_main(self) -> bool:
        """Whether this is the process of `accelerate launch` that writes, prints and pushes."""
        return self.training.process_index == 0

    @property
    def local_processes(self) -> int:
        return int(os.environ.get("LOCAL_WORLD_SIZE", 1))

    @property
    def precision(self) -> str | None:
        """The precision that the job scores in."""
        return precision_after_training(self.training.mixed_precision == "bf16")

    @cached_property
    def model_identity(self) -> str:
        """The starting model's Hub id, or a hash of its files."""
        return model_identity(self.settings.model)

    @cached_property
    def encoder(self) -> Encoder | None:
        """The embedding model of a ranker's first stage, loaded on first use."""
        return as_encoder(self.settings.encoder, self.training.device, self.precision)
