"""Check this machine's accelerator: parity with the stock model, a short training run, a resume, and the speed table.

    python -m benchmarks.gpu

The models are built from configs, so nothing is downloaded. Without an accelerator it runs small, on the CPU. The exit
status is 1 if a check fails.
"""

import argparse
import json
import shutil
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from safetensors.torch import load_file
from transformers import AutoConfig

import nkt_hf
from benchmarks import speed
from benchmarks.contestants import DEVICE, ON_GPU
from benchmarks.workload import SIZES, make_rows, save_model
from nkt_hf.cli import report_errors
from nkt_hf.data.files.writing import write_records
from nkt_hf.job import run
from nkt_hf.markdown import markdown_table
from nkt_hf.models.checkpoint import load_checkpoint
from nkt_hf.models.forward import AnswerLogits
from nkt_hf.models.registry import backbone_of

_PARITY_ROWS = 16
_STEPS = 40
_MODELS = ["small", "deberta-base"] if ON_GPU else ["tiny", "deberta-tiny"]


@dataclass(frozen=True)
class Check:
    """A measured value, which must not exceed its limit."""

    name: str
    value: float
    limit: float

    @property
    def passed(self) -> bool:
        return bool(self.value <= self.limit)


def distance(found: list[torch.Tensor], expected: list[torch.Tensor]) -> float:
    """Return the length of the difference, as a share of the expected tensors' length."""
    one, other = (torch.cat([tensor.flatten().float() for tensor in side]) for side in (found, expected))
    return float((one - other).norm() / other.norm())


def parity(model_folder: Path, work: Path) -> Iterator[Check]:
    """Compare the packed path, in the layout that a GPU takes, with the stock forward pass."""
    loaded, rows = load_checkpoint(model_folder), make_rows([], _PARITY_ROWS)[:]
    model = loaded.model.to(DEVICE).eval()
    prompter = backbone_of(model).prompter(model, loaded.tokenizer, loaded.record)
    prompts = prompter.encode(rows["claim"], rows["evidence"], rows["num_labels"]).input_ids
    batch = dict(loaded.tokenizer.pad({"input_ids": prompts}, return_tensors="pt").to(DEVICE))
    label_ids = torch.tensor(prompter.label_ids(), device=DEVICE)
    forward = AnswerLogits(model, fixed_shapes=True)

    def logits_and_gradients(lengths: list[int] | None) -> tuple[torch.Tensor, list[torch.Tensor]]:
        model.zero_grad()
        logits = forward(batch, lengths, label_ids)
        logits.log_softmax(1)[:, 0].sum().backward()
        return logits.detach(), [weight.grad.clone() for weight in model.parameters()]

    stock_logits, stock_gradients = logits_and_gradients(None)
    logits, gradients = logits_and_gradients([len(prompt) for prompt in prompts])
    yield Check("fp32 logits against the stock model's", distance([logits], [stock_logits]), 1e-4)
    yield Check("fp32 gradients against the stock model's", distance(gradients, stock_gradients), 1e-4)
    in_bf16 = nkt_hf.Verifier(model, loaded.tokenizer, precision="bf16").scorer.logits(prompts)
    yield Check("bf16 logits against fp32", distance([torch.from_numpy(in_bf16)], [stock_logits.cpu()]), 0.1)


def training(model_folder: Path, work: Path) -> Iterator[Check]:
    """Run the job on rows whose label one word gives. Then cut it back to its middle, and give the command again."""
    rng, words = np.random.default_rng(0), {"supports": "w1", "refutes": "w2"}
    records = [
        {
            "claim": f"w{rng.integers(10, 999)}",
            "evidence": " ".join([words[label]] * rng.integers(2, 30)),
            "label": label,
        }
        for label in rng.choice(list(words), 256).tolist()
    ]
    write_records(records, work / "rows.jsonl")
    out = work / "out"
    settings = {
        "model": model_folder,
        "eval_data": work / "rows.jsonl",
        "validation_share": 0,
        "neutralization": "none",
        "learning_rate": _learning_rate(model_folder),
        "max_steps": _STEPS,
        "save_steps": _STEPS // 2,
        "output_dir": out,
    }
    flags = [str(work / "rows.jsonl"), *(f"--{name}={value}" for name, value in settings.items())]
    results = run(nkt_hf.parse_job(flags))
    yield Check("Error rate after a short training run", 1 - results.after["rows.jsonl"]["accuracy"], 0.1)

    middle = load_file(out / f"checkpoint-{_STEPS // 2}/model.safetensors")
    whole = {name: weight.clone() for name, weight in load_file(out / "model.safetensors").items()}
    shutil.rmtree(out / f"checkpoint-{_STEPS}")
    (out / "nkt_results.json").unlink()
    (mark := out / f"checkpoint-{_STEPS // 2}/nkt_job.json").touch()
    stamped = mark.stat().st_mtime_ns
    run(nkt_hf.parse_job(flags))
    yield Check("Checkpoints that the resumed run wrote again", float(mark.stat().st_mtime_ns != stamped), 0)
    resumed = load_file(out / "model.safetensors")
    changes = ([weights[name] - middle[name] for name in whole] for weights in (resumed, whole))
    # A GPU sums in no fixed order, so two runs differ a little.
    yield Check("Resumed run's update against the whole run's", distance(*changes), 0.1 if ON_GPU else 1e-6)


def _learning_rate(model_folder: Path) -> float:
    """A toy learns at a high rate. A deep model that normalizes after each block, as DeBERTa does, needs a low one."""
    config = AutoConfig.from_pretrained(model_folder)
    if config.num_hidden_layers <= 2:
        return 1e-2
    return 1e-3 if config.is_encoder_decoder else 1e-4


def checked(stage: Callable[[Path, Path], Iterator[Check]], model: str) -> list[Check]:
    """Run one stage. A fault in it is a failed check, and the other stages still run."""
    checks = []
    with TemporaryDirectory() as scratch:
        save_model(model, Path(scratch, "model"))
        try:
            for check in stage(Path(scratch, "model"), Path(scratch)):
                checks.append(Check(f"{model}: {check.name}", check.value, check.limit))
        except Exception:
            traceback.print_exc()
            checks.append(Check(f"{model}: faults in {stage.__name__}", 1, 0))
    return checks


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--models", nargs="+", choices=SIZES, default=_MODELS)
    parser.add_argument("--compile", action="store_true", help="Also compile in the speed table, which takes minutes.")
    parser.add_argument("--cuda-graphs", action="store_true", help="Compile, with CUDA graphs.")
    parser.add_argument("--json", type=Path, help="Also write the results to this file.")
    flags = parser.parse_args()

    checks = [check for model in flags.models for stage in (parity, training) for check in checked(stage, model)]
    lines = ([one.name, f"{one.value:.2g}", f"{one.limit:g}", "passed" if one.passed else "FAILED"] for one in checks)
    print(
        markdown_table([f"On {speed.accelerator_name() or 'the CPU'}", "Value", "Limit", "Result"], lines), end="\n\n"
    )

    sizes = ["--train-rows=2048", "--score-rows=8192"] if ON_GPU else ["--train-rows=4", "--score-rows=12"]
    options = [*sizes, "--rounds=2" if ON_GPU else "--rounds=1"]
    options.append("--compile" if flags.compile or flags.cuda_graphs else "--no-compile")
    options += ["--cuda-graphs"] if flags.cuda_graphs else []
    tables = {model: speed.main([f"--model={model}", *options]) for model in flags.models}
    if flags.json:
        report = {"checks": [asdict(one) | {"passed": one.passed} for one in checks], "speed": tables}
        flags.json.write_text(json.dumps(report, indent=2))
    return int(not all(check.passed for check in checks))


if __name__ == "__main__":
    sys.exit(report_errors(main))
