"""For each precision on a CPU: how many labels agree with fp32, and where the time goes.

    python -m benchmarks.precision google/flan-t5-small --data foolmetwice:validation covidfact:validation

The best rate is that of one large product through the same kernel, timed right after the profile.
"""

import argparse
import timeit
from functools import partial

import numpy as np
import torch
from datasets import Dataset

import nkt_hf
from benchmarks.workload import make_rows, useful_flops
from nkt_hf.markdown import markdown_table
from nkt_hf.models import cpu
from nkt_hf.models.matmul.floats import FloatProduct
from nkt_hf.models.precision import PRECISIONS

_LINEAR_KERNELS = ("_linear_pointwise", "qlinear_pointwise", "::addmm", "::mm")
_ATTENTION_KERNELS = ("::bmm", "scaled_dot_product")
_PROFILED_ROWS = 64
_SIDE = 2048


def best_rate(precision: str) -> float:
    """Return the most floating-point operations a second that one large product reaches."""
    dtype = torch.float32 if precision == "fp32" else torch.bfloat16
    product = FloatProduct(torch.randn(_SIDE, _SIDE), None, dtype)
    multiply = partial(product, torch.randn(_SIDE, _SIDE, dtype=dtype), gelu=False)
    return 2 * _SIDE**3 / min(timeit.repeat(multiply, number=1, repeat=10))


def profile(verifier: nkt_hf.Verifier, rows: Dataset, precision: str) -> list[str]:
    """Return the time's shares of linear layers and of attention, and the products' rate against the best."""
    verifier.assess(rows)
    with torch.profiler.profile() as profiler:
        verifier.assess(rows)
    seconds = {event.key: event.self_cpu_time_total / 1e6 for event in profiler.key_averages()}
    linear, attention = (
        sum(spent for name, spent in seconds.items() if any(kernel in name for kernel in kernels))
        for kernels in (_LINEAR_KERNELS, _ATTENTION_KERNELS)
    )
    prompts = verifier.prompter.encode(rows[:]["claim"], rows[:]["evidence"], rows[:]["num_labels"]).input_ids
    flops = len(rows) * useful_flops(verifier.model.config, np.array([len(prompt) for prompt in prompts]))
    rate, total = flops / (linear + attention), sum(seconds.values())
    best = "-" if precision == "int8" else f"{best_rate(precision) / 1e9:.0f}"
    return [f"{linear / total:.0%}", f"{attention / total:.0%}", f"{rate / 1e9:.0f}", best]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="A folder or a Hub id.")
    parser.add_argument("--data", nargs="*", default=[], help="Files or catalog names to draw rows from evenly.")
    parser.add_argument("--rows", type=int, default=1000)
    flags = parser.parse_args()

    rows = make_rows(flags.data, flags.rows)
    columns = [rows[:][name] for name in ("claim", "evidence", "num_labels")]
    labels, lines = {}, []
    for precision in (one for one in PRECISIONS if one != "bf16" or cpu.has_bf16()):
        verifier = nkt_hf.Verifier.from_pretrained(flags.model, device="cpu", precision=precision)
        labels[precision] = np.array([verdict.label for verdict in verifier.predict(*columns)])
        agreement = f"{np.mean(labels[precision] == labels['fp32']):.1%}"
        lines.append([precision, agreement, *profile(verifier, rows.take(min(_PROFILED_ROWS, len(rows))), precision)])
    header = [flags.model, "Same labels", "Linear layers", "Attention's products", "GFLOP/s", "Best GFLOP/s"]
    print(markdown_table(header, lines))


if __name__ == "__main__":
    main()
