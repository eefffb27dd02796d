"""The stamp in each `checkpoint-N` folder: which job saved it, and the hashes that show it to be complete."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR

from nkt_hf.disk import sha256_of, write_text
from nkt_hf.job.folder import STAMP_NAME, files_in


@dataclass(frozen=True)
class Stamp:
    """The content of `nkt_job.json`.

    Attributes:
        settings: The job's settings, as its card lists them.
        files: The size of each file.
        details: What else affects the weights: a hash of the starting model, and more training arguments.
        hashes: The SHA-256 of each file.
        best_step: The step of the best checkpoint so far, with `load_best_model_at_end`.
        predates_remedies: Whether the run was started by a release that had no default remedies for forgetting.
    """

    settings: dict[str, Any]
    files: dict[str, int] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    hashes: dict[str, str] = field(default_factory=dict)
    best_step: int | None = None
    predates_remedies: bool = False

    @classmethod
    def read(cls, checkpoint: Path) -> "Stamp | None":
        """Return None if the checkpoint has no valid stamp, as when a run was killed while saving it."""
        try:
            return cls(**_upgraded(json.loads((checkpoint / STAMP_NAME).read_text())))
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def damaged_file(self, checkpoint: Path) -> str | None:
        """Return the name of a file that is missing or has changed since it was saved, if there is one."""
        for name, size in self.files.items():
            path = checkpoint / name
            if not path.is_file() or path.stat().st_size != size:
                return name
        return next((name for name, digest in self.hashes.items() if sha256_of(checkpoint / name) != digest), None)


def _upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """Fill in what the stamp of an earlier release lacks."""
    if "predates_remedies" in stored:
        return stored
    return stored | {"predates_remedies": True, "settings": {"probe_overlap": False} | stored["settings"]}


class Stamping(TrainerCallback):
    """Writes the stamp into each checkpoint, after its other files."""

    def __init__(self, job: Stamp) -> None:
        self.job = job

    def on_save(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if torch.distributed.is_initialized():
            torch.distributed.barrier()  # Each process saves its own random state.
        if not args.should_save:
            return
        folder = Path(args.output_dir, f"{PREFIX_CHECKPOINT_DIR}-{state.global_step}")
        names = [name for name in files_in(folder) if name != STAMP_NAME]
        stamp = replace(
            self.job,
            files={name: (folder / name).stat().st_size for name in names},
            hashes={name: sha256_of(folder / name) for name in names},
            best_step=state.best_global_step if args.load_best_model_at_end else None,
        )
        write_text(folder / STAMP_NAME, json.dumps(asdict(stamp), indent=2) + "\n")
