"""Find the default verifier and the default ranker: LoRA adapters on public models, which ship in this package."""

from os import PathLike
from pathlib import Path

from nkt_hf.models import defaults

# It has a folder for each adapter, named by what follows the colon.
FOLDER = Path(__file__).parent
BASES = {defaults.VERIFIER: defaults.NLI, defaults.RANKER: defaults.CROSS_ENCODER}


def is_shipped(name: str | PathLike[str]) -> bool:
    return str(name) in BASES


def location(name: str | PathLike[str]) -> str:
    """Return the folder or the Hub id to read a model from. Show and store the name, and never this path."""
    return str(FOLDER / str(name).partition(":")[2] if is_shipped(name) else name)


def default_at(default: str, revision: str | None) -> str:
    """Return the model to load when none is named. An adapter has no revisions, so a revision means its plain base."""
    return BASES.get(default, default) if revision else default
