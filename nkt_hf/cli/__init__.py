"""The `nkt` command. Each subcommand is a module with a `main(argv)`, imported only when it is run."""

import argparse
import atexit
import gc
import io
import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from nkt_hf import __version__
from nkt_hf.cli.logs import command_log
from nkt_hf.errors import NktError

logger = logging.getLogger(__name__)

_ALLOCATIONS_PER_COLLECTION = 100_000
COMMANDS = {
    "datasets": "list, measure, export and push the catalog",
    "neutralize": "add weights that cancel give-away phrases",
    "audit": "find out whether a dataset can be passed without its evidence",
    "train": "train a verifier or a ranker on weighted rows",
    "verify": "check claims against their evidence, or against documents",
    "check": "check each sentence of a text against its sources",
    "rank": "find the most relevant passages for each claim",
    "serve": "serve a verifier over HTTP",
    "demo": "open a page on which people check texts and correct verdicts",
    "evaluate": "score a verifier or a ranker on labelled rows",
    "benchmark": "compare checkers on the same rows, by accuracy and speed",
    "calibrate": "fit the temperature of a verifier",
    "transfer": "measure which training data transfers to which target",
    "augment": "write training claims for a domain's evidence",
    "map": "plot how near datasets lie to each other",
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="nkt",
        description="Fact verification that holds up outside its training data.",
        epilog="commands:\n" + "\n".join(f"  {name:12}{summary}" for name, summary in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="see `nkt COMMAND --help`")
    argv = sys.argv[1:] if argv is None else argv
    command = parser.parse_args(argv[:1]).command
    return report_errors(lambda: import_module(f"nkt_hf.cli.{command}").main(argv[1:]))


def report_errors(work: Callable[[], object]) -> int:
    """Run a command with its log on standard error, and return its exit status. A user's error gets no traceback."""
    _print_any_text()
    with _rare_collections(), command_log():
        try:
            status = work()
        except BrokenPipeError:
            return 0
        except (NktError, OSError) as error:
            logger.debug("The error was raised here:", exc_info=True)
            print(f"error: {error}", file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            return 130
    return status if isinstance(status, int) else 0


def _print_any_text() -> None:
    """Write UTF-8 to a file or a pipe, also on Windows. A terminal gets escapes for the letters that it lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Collect garbage less often, since scanning the objects of torch and Transformers takes seconds."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)  # Skip the scan at exit too.
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
