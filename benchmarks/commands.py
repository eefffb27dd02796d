"""Whole commands against their rivals, taking turns. `--against` names another checkout of this project.

python -m benchmarks.commands claim
python -m benchmarks.commands memory --against ../another-checkout
python -m benchmarks.commands texts --against ../another-checkout
python -m benchmarks.commands index vitaminc:test --against ../another-checkout
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import nkt_hf
from nkt_hf.data.specs import load_spec
from nkt_hf.markdown import markdown_table
from nkt_hf.models import defaults
from nkt_hf.progress import tracked

_CLAIM, _EVIDENCE = "Mars has no moons.", "Mars has two moons."
_VERIFY = "-m", "nkt_hf", "verify", "--claim", _CLAIM, "--evidence", _EVIDENCE
_PIPELINE = f"""
from transformers import pipeline
print(pipeline("text-classification", {defaults.NLI!r})({{"text": {_EVIDENCE!r}, "text_pair": {_CLAIM!r}}}))
"""
# These print their own seconds, without the imports and the loading of the model.
_INDEX = """
import json, sys, time
from nkt_hf import PassageIndex
texts = json.load(sys.stdin)
encoder = PassageIndex.from_texts(texts[:1]).encoder
start = time.perf_counter()
PassageIndex.from_texts(texts, encoder)
print(time.perf_counter() - start)
"""
_TEXTS = f"""
import json, sys, time
from nkt_hf import Verifier
rows, verifier = json.load(sys.stdin), Verifier.from_pretrained()
verifier.check_text({_CLAIM!r}, {_EVIDENCE!r})
start = time.perf_counter()
verifier.check_texts(rows["claim"], rows["evidence"], questions=rows["question"])
print(time.perf_counter() - start)
"""


def _whole_seconds(*argv: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *argv], check=True, capture_output=True)
    return time.perf_counter() - start


def _own_seconds(program: str, inputs: Any, checkout: Path | None) -> float:
    """Started in a checkout, Python imports that checkout's package."""
    command = [sys.executable, "-c", program]
    return float(subprocess.check_output(command, input=json.dumps(inputs), cwd=checkout, text=True))


def _peak_of_check(answer: dict[str, str], checkout: Path | None) -> float:
    """Return the peak resident memory of `nkt check`, in GiB on Linux."""
    with TemporaryDirectory() as scratch:
        text, source = Path(scratch, "answer.txt"), Path(scratch, "source.txt")
        text.write_text(answer["claim"])
        source.write_text(answer["evidence"])
        command = [sys.executable, "-m", "nkt_hf", "check", str(text), "--sources", str(source)]
        with subprocess.Popen(command, cwd=checkout, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_maxrss / 2**20


def _answers(count: int) -> dict[str, list[str]]:
    rows = nkt_hf.load("ragtruth/partial", "test").filter(lambda row: row["source"] == "ragtruth/qa")
    return rows.shuffle(0).select_columns(["claim", "evidence", "question"])[:count]


def race(ours: Callable[[], float], rival: Callable[[], float], rounds: int, unit: str = "seconds") -> None:
    played = [(ours(), rival()) for _ in tracked(range(rounds), "Measuring", "rounds")]
    figures = [*map(median, zip(*played, strict=True)), median(theirs / own for own, theirs in played)]
    print(markdown_table([f"Ours, {unit}", "The rival", "Rival / ours"], [[f"{value:.2f}" for value in figures]]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("claim", help="`nkt verify --claim` from a cold start, against a stock pipeline.")
    memory = commands.add_parser("memory", help="The peak memory of `nkt check` on one RAGTruth answer.")
    texts = commands.add_parser("texts", help="`check_texts` on RAGTruth answers.")
    texts.add_argument("--answers", type=int, default=50)
    index = commands.add_parser("index", help="Indexing passages.")
    index.add_argument("data", help="Rows whose distinct evidence gives the passages.")
    index.add_argument("--passages", type=int, default=10_000)
    for command in (memory, texts, index):
        command.add_argument("--against", type=Path, required=True)
    flags = parser.parse_args()

    if flags.command == "claim":
        race(partial(_whole_seconds, *_VERIFY), partial(_whole_seconds, "-c", _PIPELINE), flags.rounds)
        return
    if flags.command == "memory":
        measure = partial(_peak_of_check, {name: column[0] for name, column in _answers(1).items()})
    elif flags.command == "texts":
        measure = partial(_own_seconds, _TEXTS, _answers(flags.answers))
    else:
        passages = list(dict.fromkeys(load_spec(flags.data).shuffle(0)["evidence"]))[: flags.passages]
        print(f"{len(passages):,} passages")
        measure = partial(_own_seconds, _INDEX, passages)
    unit = "GiB" if flags.command == "memory" else "seconds"
    race(partial(measure, None), partial(measure, flags.against), flags.rounds, unit)


if __name__ == "__main__":
    main()
