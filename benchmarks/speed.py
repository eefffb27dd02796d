"""Rows per second of training and scoring: ours, the stock default, the best stock set-up and inference engines.

    python -m benchmarks.speed --model base                  # built from a config, on made-up rows: no download
    python -m benchmarks.speed --model google/flan-t5-small --data fever_sent mnli

Each contestant lives in a process of its own. After a warm-up they take turns, round by round, so that a slow spell of
the machine falls on all of them. The engines need the `benchmark` extra. The task `claim` scores one row a call.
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
from transformers import AutoConfig, AutoTokenizer

from benchmarks import contestants as ways
from benchmarks import engines
from benchmarks.isolation import isolated, new_process, peak_gib
from benchmarks.workload import SIZES, make_rows, save_model, useful_flops, with_evidence_of
from nkt_hf.markdown import markdown_table
from nkt_hf.progress import tracked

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
            for name in tracked(contestants, "Warming up", "contestants")
        }
        played = [
            {name: process.submit(_play).result() for name, process in processes.items()}
            for _ in tracked(range(rounds), "Timing", "rounds")
        ]
    results = {}
    for name in contestants:
        seconds = [one[name][0] for one in played]
        _, labels, memory = played[-1][name]
        rate = len(setup.rows) / median(seconds)
        results[name] = {
            "rows_per_second": rate,
            "milliseconds_per_row": 1000 / rate,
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
        "ms a row": "{milliseconds_per_row:,.1f}",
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


def trainers(frozen_layers: int | None, precisions: list[str]) -> Contestants:
    found: Contestants = {
        _DEFAULT: partial(ways.train_stock, tuned=False),
        _BEST: partial(ways.train_stock, tuned=True),
        "ours": ways.train_ours,
    }
    if "bf16" in precisions and not ways.ON_GPU:
        found["ours, bf16"] = partial(ways.train_ours, bf16=True)
    if frozen_layers is not None:
        found[f"ours, {frozen_layers} layers frozen"] = partial(ways.train_ours, freeze_layers=frozen_layers)
    return found


def scorers(setup: ways.Setup, precisions: list[str]) -> Contestants:
    return {
        _DEFAULT: partial(ways.score_stock, tuned=False),
        _BEST: partial(ways.score_stock, tuned=True),
        **({"stock generate": ways.score_by_generating} if setup.is_t5 else {}),
        "ours": partial(ways.score_ours, precision=None),
        **{f"ours, {precision}": partial(ways.score_ours, precision=precision) for precision in precisions},
        **(_t5_engines(setup, precisions) if setup.is_t5 else _classifier_engines(setup, precisions)),
    }


def _t5_engines(setup: ways.Setup, precisions: list[str]) -> Contestants:
    if ways.DEVICE not in ("cpu", "cuda") or not _is_installed("ctranslate2"):
        return {}
    kinds = ["bfloat16" if ways.ON_GPU else "float32", *(["int8"] if "int8" in precisions else [])]
    for kind in kinds:  # Not in the contestant's process, whose peak memory is reported.
        isolated(engines.convert_for_ctranslate2, setup, kind)
    return {f"CTranslate2, {kind}": partial(engines.score_ctranslate2, compute_type=kind) for kind in kinds}


def _classifier_engines(setup: ways.Setup, precisions: list[str]) -> Contestants:
    if ways.ON_GPU or not all(map(_is_installed, ("onnx", "onnxruntime", "openvino"))):
        return {}
    isolated(engines.export_to_onnx, setup, "int8" in precisions)
    found: Contestants = {}
    for precision in dict.fromkeys(["fp32", *precisions]):
        if precision != "bf16":
            found[f"ONNX Runtime, {precision}"] = partial(engines.score_onnx_runtime, precision=precision)
        if precision != "int8":
            found[f"OpenVINO, {precision}"] = partial(engines.score_openvino, precision=precision)
    return found


def _is_installed(package: str) -> bool:
    if not find_spec(package):
        print(f'{package} is left out. Install it with: pip install ".[benchmark]"', file=sys.stderr)
    return bool(find_spec(package))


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
    parser.add_argument("--tasks", nargs="+", choices=("train", "score", "claim"), default=["train", "score"])
    parser.add_argument("--train-rows", type=int, default=4096 if gpu else 128)
    parser.add_argument("--train-batch", type=int, default=128 if gpu else 32)
    parser.add_argument("--score-rows", type=int, default=32768 if gpu else 384)
    parser.add_argument("--score-batch", type=int, default=512 if gpu else 32, help="Ours sizes its own batches.")
    parser.add_argument("--claim-rows", type=int, default=16)
    parser.add_argument("--longest", type=int, help="Draw only rows with at most this many characters of evidence.")
    parser.add_argument("--evidence-tokens", type=int, help="Join or cut each row's evidence to this length.")
    parser.add_argument("--freeze-layers", type=int, help="Also train with this many of the lowest layers frozen.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--precisions", nargs="*", default=[], help="Also score in these: fp32, bf16, int8.")
    parser.add_argument(
        "--compile", action=argparse.BooleanOptionalAction, default=bool(gpu), help="As a long GPU job does."
    )
    parser.add_argument("--cuda-graphs", action="store_true", help="Add CUDA graphs to what is compiled.")
    parser.add_argument(
        "--peak-tflops", type=float, default=next((v for k, v in _PEAK_TFLOPS.items() if k in (gpu or "")), None)
    )
    parser.add_argument("--json", type=Path, help="Also write the results to this file.")
    parser.set_defaults(claim_batch=1)
    flags = parser.parse_args(argv)

    report = {}
    print(f"{flags.model} on {gpu or f'{torch.get_num_threads()} CPU threads'}, torch {torch.__version__}")
    with TemporaryDirectory() as scratch:
        save_model(flags.model, folder := Path(scratch))
        for task in flags.tasks:
            rows = make_rows(flags.data, getattr(flags, f"{task}_rows"), flags.longest)
            if flags.evidence_tokens:
                rows = with_evidence_of(rows, flags.evidence_tokens, AutoTokenizer.from_pretrained(folder))
            setup = ways.Setup(folder, rows, getattr(flags, f"{task}_batch"), flags.compile, flags.cuda_graphs)
            lengths = np.array([len(ids) for ids in setup.prompts()])
            flops = useful_flops(AutoConfig.from_pretrained(folder), lengths)
            if task == "train":
                contestants, passes = trainers(flags.freeze_layers, flags.precisions), 3
            else:
                contestants, passes = scorers(setup, flags.precisions), 1
            report[task] = race(contestants, setup, flags.rounds, passes * flops, flags.peak_tflops)
            tokens = f"{lengths.mean():.0f} tokens on average and {lengths.max()} at most"
            print(f"\n{len(rows):,} rows of {tokens}, batch {setup.batch_size}")
            print(table(task, report[task]), flush=True)
    if flags.json:
        flags.json.write_text(json.dumps(report, indent=2))
    return report


if __name__ == "__main__":
    main()
