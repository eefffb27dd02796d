"""A stamp says that a checkpoint is whole, and which job it belongs to."""

import json
import zipfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR

from nkt_hf.disk import sha256_of, write_text
from nkt_hf.job.folder import STAMP_NAME, files_in

_TORCH_ARCHIVES = (".pt", ".pth", ".bin")


@dataclass(frozen=True)
class Stamp:
    """What `nkt_job.json` holds. Release 0.1.0 wrote only the first two fields.

    Attributes:
        settings: The job's settings, as its card lists them.
        files: The size of each file.
        details: What else shapes the weights: a hash of the starting model, and more of the trainer's arguments.
        hashes: The SHA-256 of each file.
        best_step: The step of the checkpoint that the run would end with, if it keeps its best.
    """

    settings: dict[str, Any]
    files: dict[str, int] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    hashes: dict[str, str] = field(default_factory=dict)
    best_step: int | None = None

    @classmethod
    def read(cls, checkpoint: Path) -> "Stamp | None":
        """Return None for a checkpoint that was cut off while it was saved or deleted."""
        try:
            return cls(**json.loads((checkpoint / STAMP_NAME).read_text()))
        except (OSError, ValueError, TypeError):
            return None

    def damaged_file(self, checkpoint: Path) -> str | None:
        """Return a file that is not as it was saved, if there is one."""
        for name, size in self.files.items():
            path = checkpoint / name
            if not path.is_file() or path.stat().st_size != size:
                return name
            if name in self.hashes and sha256_of(path) != self.hashes[name]:
                return name
            if name not in self.hashes and path.suffix in _TORCH_ARCHIVES and not zipfile.is_zipfile(path):
                return name
        return None


class Stamping(TrainerCallback):
    """Stamps each checkpoint once it is saved."""

    def __init__(self, job: Stamp) -> None:
        self.job = job

    def on_save(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if torch.distributed.is_initialized():
            torch.distributed.barrier()  # Each process saves its own random state.
        if not args.should_save:
            return
        folder = Path(args.output_dir, f"{PREFIX_CHECKPOINT_DIR}-{state.global_step}")
        names = [name for name in files_in(folder) if name != STAMP_NAME]
        stamp = Stamp(
            settings=self.job.settings,
            files={name: (folder / name).stat().st_size for name in names},
            details=self.job.details,
            hashes={name: sha256_of(folder / name) for name in names},
            best_step=state.best_global_step if args.load_best_model_at_end else None,
        )
        write_text(folder / STAMP_NAME, json.dumps(asdict(stamp), indent=2) + "\n")
