"""Find the default verifier: a LoRA adapter on `defaults.NLI` that ships in this package."""

from os import PathLike
from pathlib import Path

from nkt_hf.models import defaults

FOLDER = Path(__file__).with_name("verifier")


def is_shipped(name: str | PathLike[str]) -> bool:
    return str(name) == defaults.VERIFIER


def location(name: str | PathLike[str]) -> str:
    """Return the folder or the Hub id to read a model from. Show and store the name, and never this path."""
    return str(FOLDER if is_shipped(name) else name)


def default_at(default: str, revision: str | None) -> str:
    """Return the model to load when none is named. The adapter has no revisions, so a revision means its plain base."""
    return defaults.NLI if revision and is_shipped(default) else default
