"""A job's output folder: what may be in it already, and what a new run removes."""

import logging
import shutil
from pathlib import Path

from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR
from transformers.utils import ADAPTER_CONFIG_NAME, CONFIG_NAME

from nkt_hf.errors import OptionError
from nkt_hf.models.card import CARD_NAME
from nkt_hf.models.record import RECORD_NAME

logger = logging.getLogger(__name__)

RESULTS_NAME = "nkt_results.json"


def check_folder(folder: Path, is_adapter: bool) -> None:
    if (folder / CARD_NAME).exists() and not (folder / RECORD_NAME).exists():
        raise OptionError(f"{folder} has a README.md, which the model card would replace. Choose another --output_dir.")
    # A folder with both a model and an adapter would load as the one that was not just trained.
    other_config, other_kind = (CONFIG_NAME, "a full model") if is_adapter else (ADAPTER_CONFIG_NAME, "an adapter")
    if (folder / other_config).exists():
        raise OptionError(f"{folder} holds {other_kind}. Choose another --output_dir.")


def checkpoints_in(folder: Path) -> list[Path]:
    """Return the `checkpoint-N` folders, oldest first."""
    return sorted(filter(step_of, folder.glob(f"{PREFIX_CHECKPOINT_DIR}-*")), key=step_of)


def step_of(checkpoint: Path) -> int:
    number = checkpoint.name.removeprefix(f"{PREFIX_CHECKPOINT_DIR}-")
    return int(number) if number.isdecimal() else 0


def clear_checkpoints(folder: Path, resumed: str | None) -> None:
    """Delete the checkpoints that this run will write again, which a later resume would take for its own."""
    steps_done = step_of(Path(resumed)) if resumed else 0
    for checkpoint in checkpoints_in(folder):
        if step_of(checkpoint) > steps_done:
            logger.info("Removing %s, which this run replaces.", checkpoint)
            shutil.rmtree(checkpoint)
