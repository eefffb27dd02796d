"""A job's output folder. A job refuses to start if it would delete or replace what this package did not write."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from transformers.trainer import TRAINER_STATE_NAME, TRAINING_ARGS_NAME
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR
from transformers.utils import ADAPTER_CONFIG_NAME, CONFIG_NAME

from nkt_hf.disk import remove_scratch_files
from nkt_hf.errors import OptionError
from nkt_hf.models.card import CARD_NAME
from nkt_hf.models.publishing import MODEL_FILES
from nkt_hf.models.record import RECORD_NAME, ModelRecord

logger = logging.getLogger(__name__)

RESULTS_NAME = "nkt_results.json"
# Written into a checkpoint after its other files.
STAMP_NAME = "nkt_job.json"
LOCK_NAME = ".nkt_lock"
# Exists from the start of training until the model is saved. It shows that a half-written checkpoint is ours.
_TRAINING_MARK = ".nkt_training"
_SCRATCH = ".saving"

_SAVED_MODEL = [*MODEL_FILES, "tokenizer.json", "tokenizer_config.json", TRAINING_ARGS_NAME, RECORD_NAME]
# The other files that Transformers, Accelerate, DeepSpeed and this package write into a checkpoint.
_TRAINING_STATE = [
    *(CARD_NAME, STAMP_NAME, TRAINER_STATE_NAME, "scheduler.pt", "scaler.pt", "rng_state*.pth"),
    *("optimizer.pt", "optimizer.bin", "optimizer_0/*", "pytorch_model_fsdp*"),
    *("global_step*/*", "latest", "zero_to_fp32.py", ".*.part", ".tmp*"),
]


def check_folder(folder: Path, starting_models: Sequence[str]) -> None:
    """Raise if training in this folder would delete or replace a user's file, or the starting model."""
    # `Trainer` deletes old `checkpoint-*` folders, even those that do not end in a number.
    for checkpoint in sorted(folder.glob(f"{PREFIX_CHECKPOINT_DIR}-*")):
        if not (checkpoint.is_dir() or step_of(checkpoint)):
            continue
        if any(Path(model).resolve().is_relative_to(checkpoint.resolve()) for model in starting_models):
            raise OptionError(
                f"Training would delete {checkpoint}, which is the starting model. Choose another --out. To resume "
                "that run, give its original --model and --resume_from_checkpoint."
            )
        _refuse(_foreign_in_checkpoint(checkpoint), "delete")
    _refuse(_foreign_model_file(folder), "replace")


def check_kind(folder: Path, is_adapter: bool) -> None:
    """Refuse to save an adapter beside a full model, or the reverse, because the old one might be loaded."""
    other_config, other_kind = (CONFIG_NAME, "a full model") if is_adapter else (ADAPTER_CONFIG_NAME, "an adapter")
    if (folder / other_config).exists():
        raise OptionError(f"{folder} holds {other_kind}. Choose another --output_dir.")


def _refuse(path: Path | None, fate: str) -> None:
    if path is not None:
        raise OptionError(
            f"Training would {fate} {path}, which no job of nkt_hf wrote. Move it, or choose another --out."
        )


def _foreign_in_checkpoint(checkpoint: Path) -> Path | None:
    """Return the checkpoint itself if no job wrote it, or a file that someone added to it, or None."""
    if checkpoint.is_symlink() or not checkpoint.is_dir() or not step_of(checkpoint):
        return checkpoint
    for name in files_in(checkpoint):
        if not any(fnmatch(name, pattern) for pattern in [*_SAVED_MODEL, *_TRAINING_STATE]):
            return checkpoint / name
    # A job saves its record before the trainer state, so a state without a record is another trainer's.
    is_another_trainers = (checkpoint / TRAINER_STATE_NAME).exists() and not (checkpoint / RECORD_NAME).exists()
    is_half_written = (checkpoint.parent / _TRAINING_MARK).exists() and not is_another_trainers
    return None if (checkpoint / STAMP_NAME).exists() or is_half_written else checkpoint


def _foreign_model_file(folder: Path) -> Path | None:
    card = folder / CARD_NAME
    if not _holds_a_trained_model(folder):
        return next((path for name in [*_SAVED_MODEL, CARD_NAME] for path in sorted(folder.glob(name))), None)
    return card if card.exists() and b"nkt_hf" not in card.read_bytes() else None


def _holds_a_trained_model(folder: Path) -> bool:
    """Say whether a job trained the folder's model. A record from `nkt calibrate` lists no training data."""
    if (folder / RESULTS_NAME).exists():
        return True
    return (folder / RECORD_NAME).exists() and bool(ModelRecord.read(folder / RECORD_NAME).datasets)


def files_in(folder: Path) -> list[str]:
    """Return the relative path of each file under the folder."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir())


def checkpoints_in(folder: Path) -> list[Path]:
    """Return the `checkpoint-N` folders, oldest first."""
    return sorted(filter(step_of, folder.glob(f"{PREFIX_CHECKPOINT_DIR}-*")), key=step_of)


def step_of(checkpoint: Path) -> int:
    number = checkpoint.name.removeprefix(f"{PREFIX_CHECKPOINT_DIR}-")
    return int(number) if number.isdecimal() else 0


def begin_training(folder: Path, resumed: str | None) -> None:
    """Mark the folder as in training, and delete old results and the checkpoints after the resumed step."""
    if (folder / RECORD_NAME).exists():
        logger.warning("%s holds a trained model, which this run replaces when it ends.", folder)
    (folder / _TRAINING_MARK).touch()
    (folder / RESULTS_NAME).unlink(missing_ok=True)
    for name in (RECORD_NAME, CONFIG_NAME, CARD_NAME, RESULTS_NAME):
        remove_scratch_files(folder / name)
    steps_done = step_of(Path(resumed)) if resumed else 0
    for checkpoint in checkpoints_in(folder):
        if step_of(checkpoint) > steps_done:
            logger.info("Removing %s, which this run replaces.", checkpoint)
            shutil.rmtree(checkpoint)


@contextmanager
def replacing_model(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder to save into, then move its files in. A failed save leaves the old model intact."""
    scratch = folder / _SCRATCH
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        yield scratch
        # Move the record first, because it marks the other files as ours. Skip PEFT's card.
        names = sorted(set(files_in(scratch)) - {CARD_NAME}, key=lambda name: name != RECORD_NAME)
        old_files = {path for pattern in _SAVED_MODEL for path in folder.glob(pattern)}
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            (scratch / name).replace(folder / name)
        for path in old_files - {folder / name for name in names}:  # An old chat template would change the prompt.
            path.unlink()
        (folder / _TRAINING_MARK).unlink(missing_ok=True)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
