"""Rows per second of training and scoring: ours, the stock default, the best stock set-up and CTranslate2.

    python -m benchmarks.speed --model base                  # built from a config, on made-up rows: no download
    python -m benchmarks.speed --model google/flan-t5-small --data fever_sent mnli

Each contestant lives in a process of its own. After a warm-up they take turns, round by round, so that a slow spell of
the machine falls on all of them. CTranslate2 needs the `benchmark` extra.
"""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from tqdm import tqdm
from transformers import AutoConfig, AutoTokenizer

from benchmarks import contestants as ways
from benchmarks.isolation import isolated, new_process, peak_gib
from benchmarks.workload import SIZES, make_rows, save_model, useful_flops
from nkt_hf.markdown import markdown_table

Contestants = dict[str, Callable[[ways.Setup], ways.Round]]
_DEFAULT, _BEST = "stock default", "best stock"
_PEAK_TFLOPS = {"H100": 989, "H200": 989, "A100": 312}  # Dense bf16, of the SXM cards.
_round: ways.Round  # In a contestant's process, its work.


def _set_up(contestant: Callable[[ways.Setup], ways.Round], setup: ways.Setup) -> float:
    """Set a contestant up, and return the seconds of its warm-up round, which include any compiling."""
    global _round
    _round = contestant(setup)
    return _round()[0]


def _play() -> tuple[float, list[int], float]:
    return *_round(), torch.cuda.max_memory_allocated() / 2**30 if ways.DEVICE == "cuda" else peak_gib()


def race(contestants: Contestants, setup: ways.Setup, rounds: int, flops: float, peak: float | None) -> dict[str, Any]:
    with ExitStack() as stack:
        processes = {name: stack.enter_context(new_process()) for name in contestants}
        warm_up = {
            name: processes[name].submit(_set_up, contestants[name], setup).result()
            for name in tqdm(contestants, "Warming up", disable=None)
        }
        played = [
            {name: process.submit(_play).result() for name, process in processes.items()}
            for _ in tqdm(range(rounds), "Rounds", disable=None)
        ]
    results = {}
    for name in contestants:
        seconds = [one[name][0] for one in played]
        _, labels, memory = played[-1][name]
        rate = len(setup.rows) / median(seconds)
        results[name] = {
            "rows_per_second": rate,
            "slowest": len(setup.rows) / max(seconds),
            "fastest": len(setup.rows) / min(seconds),
            "against_default": median(one[_DEFAULT][0] / one[name][0] for one in played),
            "against_best": median(one[_BEST][0] / one[name][0] for one in played),
            "peak_gib": memory or None,  # On a GPU, torch does not see CTranslate2's.
            "compile_seconds": warm_up[name] - median(seconds) if setup.compiled and name == "ours" else None,
            "share_of_peak": rate * flops / (peak * 1e12) if peak else None,
            "same_labels": float(np.mean(np.equal(labels, played[-1][_DEFAULT][1]))) if labels else None,
        }
    return results


def table(task: str, results: dict[str, Any]) -> str:
    columns = {
        "Rows/s": "{rows_per_second:,.1f}",
        "Range": "{slowest:,.1f}-{fastest:,.1f}",
        "x default": "{against_default:.2f}",
        "x best stock": "{against_best:.2f}",
        "Peak GiB": "{peak_gib:.1f}",
        "Compile s": "{compile_seconds:.0f}",
        "Peak FLOPs": "{share_of_peak:.0%}",
        "Same labels": "{same_labels:.1%}",
    }

    def cell(template: str, found: dict[str, Any]) -> str:
        return "-" if found[template[1:].partition(":")[0]] is None else template.format(**found)

    return markdown_table(
        [task, *columns], ([name, *(cell(t, found) for t in columns.values())] for name, found in results.items())
    )


def scorers(folder: Path, others: list[str]) -> Contestants:
    found: Contestants = {
        _DEFAULT: partial(ways.score_stock, tuned=False),
        _BEST: partial(ways.score_stock, tuned=True),
        "ours": partial(ways.score_ours, precision=None),
        **{f"ours, {precision}": partial(ways.score_ours, precision=precision) for precision in others},
    }
    if ways.DEVICE not in ("cpu", "cuda"):
        return found
    if not find_spec("ctranslate2"):
        print('CTranslate2 is left out. Install it with: pip install ".[benchmark]"', file=sys.stderr)
        return found
    for kind in ["bfloat16" if ways.ON_GPU else "float32", *(["int8"] if "int8" in others else [])]:
        isolated(ways.convert_for_ctranslate2, folder, kind)
        found[f"CTranslate2, {kind}"] = partial(ways.score_ctranslate2, compute_type=kind)
    return found


def accelerator_name() -> str | None:
    if ways.DEVICE == "cuda":
        return torch.cuda.get_device_name()
    return ways.DEVICE if ways.ON_GPU else None


def main(argv: Sequence[str] | None = None) -> dict[str, Any]:
    gpu = accelerator_name()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--model", default="base" if gpu else "small", help=f"A folder, a Hub id, or {', '.join(SIZES)}."
    )
    parser.add_argument("--data", nargs="*", default=[], help="Files or catalog names to draw rows from evenly.")
    parser.add_argument("--tasks", nargs="+", choices=("train", "score"), default=["train", "score"])
    parser.add_argument("--train-rows", type=int, default=4096 if gpu else 128)
    parser.add_argument("--train-batch", type=int, default=128 if gpu else 32)
    parser.add_argument("--score-rows", type=int, default=32768 if gpu else 384)
    parser.add_argument("--score-batch", type=int, default=512 if gpu else 32, help="Ours sizes its own batches.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--precisions", nargs="*", default=[], help="Also score in these, such as int8.")
    parser.add_argument(
        "--compile", action=argparse.BooleanOptionalAction, default=bool(gpu), help="As a long GPU job does."
    )
    parser.add_argument("--cuda-graphs", action="store_true", help="Add CUDA graphs to what is compiled.")
    parser.add_argument(
        "--peak-tflops", type=float, default=next((v for k, v in _PEAK_TFLOPS.items() if k in (gpu or "")), None)
    )
    parser.add_argument("--json", type=Path, help="Also write the results to this file.")
    flags = parser.parse_args(argv)

    report = {}
    print(f"{flags.model} on {gpu or f'{torch.get_num_threads()} CPU threads'}, torch {torch.__version__}")
    with TemporaryDirectory() as scratch:
        save_model(flags.model, folder := Path(scratch))
        for task in flags.tasks:
            rows = make_rows(flags.data, getattr(flags, f"{task}_rows"))
            setup = ways.Setup(folder, rows, getattr(flags, f"{task}_batch"), flags.compile, flags.cuda_graphs)
            lengths = np.array([len(ids) for ids in ways.tokenize(AutoTokenizer.from_pretrained(folder), rows)])
            flops = useful_flops(AutoConfig.from_pretrained(folder), lengths)
            trainers: Contestants = {
                _DEFAULT: partial(ways.train_stock, tuned=False),
                _BEST: partial(ways.train_stock, tuned=True),
                "ours": ways.train_ours,
            }
            contestants, passes = (trainers, 3) if task == "train" else (scorers(folder, flags.precisions), 1)
            report[task] = race(contestants, setup, flags.rounds, passes * flops, flags.peak_tflops)
            tokens = f"{lengths.mean():.0f} tokens on average and {lengths.max()} at most"
            print(f"\n{len(rows):,} rows of {tokens}, batch {setup.batch_size}")
            print(table(task, report[task]), flush=True)
    if flags.json:
        flags.json.write_text(json.dumps(report, indent=2))
    return report


if __name__ == "__main__":
    main()
