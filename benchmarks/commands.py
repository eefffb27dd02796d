"""Whole commands against their rivals, taking turns: one claim from a cold start, and indexing.

python -m benchmarks.commands claim
python -m benchmarks.commands index vitaminc:test --against ../another-checkout
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from nkt_hf.data.specs import load_spec
from nkt_hf.markdown import markdown_table
from nkt_hf.models import defaults
from nkt_hf.progress import tracked

_CLAIM, _EVIDENCE = "Mars has no moons.", "Mars has two moons."
_PIPELINE = f"""
from transformers import pipeline
print(pipeline("text-classification", {defaults.NLI!r})({{"text": {_EVIDENCE!r}, "text_pair": {_CLAIM!r}}}))
"""
# It prints its own seconds, without the imports and the loading of the encoder.
_INDEX = """
import json, sys, time
from pathlib import Path
from nkt_hf import PassageIndex
texts = json.loads(Path(sys.argv[1]).read_text())
encoder = PassageIndex.from_texts(texts[:1]).encoder
start = time.perf_counter()
PassageIndex.from_texts(texts, encoder)
print(time.perf_counter() - start)
"""


def _python(*argv: str, folder: Path | None = None) -> str:
    """Started in a checkout, Python imports that checkout's package."""
    return subprocess.run([sys.executable, *argv], cwd=folder, check=True, capture_output=True, text=True).stdout


def _whole_seconds(*argv: str) -> float:
    start = time.perf_counter()
    _python(*argv)
    return time.perf_counter() - start


def _index_seconds(texts: Path, checkout: Path | None) -> float:
    return float(_python("-c", _INDEX, str(texts), folder=checkout))


def race(ours: Callable[[], float], rival: Callable[[], float], rounds: int) -> None:
    played = [(ours(), rival()) for _ in tracked(range(rounds), "Timing", "rounds")]
    figures = [*map(median, zip(*played, strict=True)), median(theirs / own for own, theirs in played)]
    print(markdown_table(["Ours, seconds", "The rival", "Times as fast"], [[f"{value:.2f}" for value in figures]]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("claim", help="`nkt verify --claim` against a stock pipeline.")
    index = commands.add_parser("index", help="Indexing here against another checkout.")
    index.add_argument("data", help="Rows whose distinct evidence gives the passages.")
    index.add_argument("--against", type=Path, required=True)
    index.add_argument("--passages", type=int, default=10_000)
    flags = parser.parse_args()

    if flags.command == "claim":
        ours = partial(_whole_seconds, "-m", "nkt_hf", "verify", "--claim", _CLAIM, "--evidence", _EVIDENCE)
        race(ours, partial(_whole_seconds, "-c", _PIPELINE), flags.rounds)
        return
    with TemporaryDirectory() as scratch:
        passages = list(dict.fromkeys(load_spec(flags.data).shuffle(0)["evidence"]))[: flags.passages]
        texts = Path(scratch, "texts.json")
        texts.write_text(json.dumps(passages))
        print(f"{len(passages):,} passages")
        race(partial(_index_seconds, texts, None), partial(_index_seconds, texts, flags.against), flags.rounds)


if __name__ == "__main__":
    main()
