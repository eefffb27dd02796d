"""A command's log on standard error. The libraries' messages appear only with `--verbose`."""

import argparse
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

_LIBRARIES = (
    "accelerate",
    "bm25s",
    "datasets",
    "huggingface_hub",
    "matplotlib",
    "peft",
    "sentence_transformers",
    "transformers",
)
# Transformers is imported only by the commands that run a model, and then takes its level from here.
_TRANSFORMERS_LEVEL = "TRANSFORMERS_VERBOSITY"


class _Handler(logging.Handler):
    """Writes above any progress bar, and drops a repeated warning, since a command may read a file twice."""

    def __init__(self) -> None:
        super().__init__()
        self._warnings: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = self.format(record)
        if message not in self._warnings:
            tqdm.write(message, file=sys.stderr)
        if record.levelno == logging.WARNING:
            self._warnings.add(message)


@contextmanager
def command_log() -> Iterator[None]:
    """Configure logging for a command, and restore the previous settings afterwards."""
    import datasets
    from huggingface_hub import utils as hub_utils

    own, handler = logging.getLogger("nkt_hf"), _Handler()
    levels = {name: logging.getLogger(name).level for name in ("nkt_hf", *_LIBRARIES)}
    users_level = os.environ.get(_TRANSFORMERS_LEVEL)
    had_bars = datasets.is_progress_bar_enabled() and not hub_utils.are_progress_bars_disabled()
    own.setLevel(logging.INFO)
    own.addHandler(handler)
    if users_level is None:
        _set_library_level(logging.ERROR)
    if not sys.stderr.isatty():
        _show_library_bars(False)
    try:
        with warnings.catch_warnings(action=None if sys.warnoptions else "ignore"):
            yield
    finally:
        own.removeHandler(handler)
        for name, level in levels.items():
            logging.getLogger(name).setLevel(level)
        if users_level is None:
            del os.environ[_TRANSFORMERS_LEVEL]
        if had_bars:
            _show_library_bars(True)


def _set_library_level(level: int) -> None:
    os.environ[_TRANSFORMERS_LEVEL] = logging.getLevelName(level).lower()
    for name in _LIBRARIES:
        logging.getLogger(name).setLevel(level)


def _show_library_bars(shown: bool) -> None:
    import datasets
    from huggingface_hub import utils as hub_utils

    transformers = sys.modules.get("transformers")  # If it is imported later, it follows the Hub's client.
    with warnings.catch_warnings(action="ignore"):  # They warn if an environment variable overrides this.
        if shown:
            datasets.enable_progress_bars()
            hub_utils.enable_progress_bars()
        else:
            datasets.disable_progress_bars()
            hub_utils.disable_progress_bars()
        if transformers and shown:
            transformers.logging.enable_progress_bar()
        elif transformers:
            transformers.logging.disable_progress_bar()


class _Quiet(argparse.Action):
    def __call__(self, *args: Any, **kwargs: Any) -> None:
        logging.getLogger("nkt_hf").setLevel(logging.WARNING)
        _show_library_bars(False)


class _Verbose(argparse.Action):
    def __call__(self, *args: Any, **kwargs: Any) -> None:
        logging.getLogger("nkt_hf").setLevel(logging.DEBUG)
        _set_library_level(logging.WARNING)
        warnings.simplefilter("default")


def add_log_options(parser: argparse._ActionsContainer) -> None:
    switch: dict[str, Any] = {"nargs": 0, "default": argparse.SUPPRESS}
    parser.add_argument("--quiet", action=_Quiet, help="Log only warnings and errors, and no progress.", **switch)
    parser.add_argument(
        "--verbose", action=_Verbose, help="Also log the libraries' notices, and an error's traceback.", **switch
    )
