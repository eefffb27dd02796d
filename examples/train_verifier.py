"""Train the default verifier: a LoRA adapter on DeBERTa that also marks the unsupported words of a claim.

    NKT_DATA_DIR=... torchrun --nproc-per-node 2 examples/train_verifier.py runs/verifier

Run it again to resume. It leaves the files of nkt_hf/models/verifier in runs/verifier/shipped.
"""

import argparse
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from datasets import Dataset, load_from_disk
from nkt_hf.examples import verifier_rows
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer, set_seed
from transformers.trainer_utils import get_last_checkpoint
from transformers.utils import ADAPTER_CONFIG_NAME, ADAPTER_SAFE_WEIGHTS_NAME

import nkt_hf
from nkt_hf.models import cpu, defaults
from nkt_hf.models.matmul.prepared import PreparedWeights
from nkt_hf.models.record import RECORD_NAME, ModelRecord
from nkt_hf.models.record_lookup import attach_record

Source = Callable[[nkt_hf.Verifier], Dataset]
REVISION = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
# Every linear layer of the top six blocks, and the pooler. PEFT trains the classifier in full.
ADAPTED = r".*layer\.([6-9]|10|11)\..*(_proj|dense)|pooler\.dense"
LAST_STAGE_SHARE = 0.7


def kept(build: Source, folder: Path, teacher: Path | None = None) -> Dataset:
    """Build one source's rows, unless an earlier run has. Their teacher is an earlier stage, or else the base model."""
    done = folder / "rows" / build.__name__
    if not done.exists():
        if teacher:
            verifier = nkt_hf.Verifier.from_pretrained(teacher, precision="int8")
        else:
            verifier = nkt_hf.Verifier.from_pretrained(defaults.NLI, revision=REVISION)
        build(verifier).save_to_disk(f"{done}.partial")
        Path(f"{done}.partial").rename(done)
    return load_from_disk(done)


@contextmanager
def frozen_layers_in_int8(trainer: nkt_hf.WeightedTrainer, rows: Dataset) -> Iterator[None]:
    """Run the blocks below the adapter by the quick path of scoring. They need no gradient."""
    frozen = PreparedWeights(trainer.model, torch.bfloat16 if trainer.args.bf16 else torch.float32)
    some = rows[:: len(rows) // 16]
    batch = trainer.processing_class(some["evidence"], some["claim"], padding=True, return_tensors="pt")
    lengths = batch["attention_mask"].sum(1).tolist()
    frozen.use_int8(frozen.quantize(lambda: trainer.answer_logits(dict(batch), lengths)))
    with frozen.in_use():
        yield


def adapter(start: Path | None) -> PeftModel:
    """Return a new adapter on the base model, or the one that an earlier stage left."""
    # Few rows are seen twice, so dropout would only cost time.
    base = AutoModelForSequenceClassification.from_pretrained(
        defaults.NLI, revision=REVISION, dtype="float32", hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0
    )
    if start is None:
        lora = LoraConfig(task_type="SEQ_CLS", r=16, lora_alpha=32, target_modules=ADAPTED)
        return get_peft_model(base, lora, revision=REVISION)
    model = PeftModel.from_pretrained(base, start, is_trainable=True)
    attach_record(model, ModelRecord.read(start / RECORD_NAME))
    return model


def train(
    sources: Sequence[Source], folder: Path, start: Path | None = None, teacher: Path | None = None, **settings: Any
) -> None:
    """Train one stage for one epoch, unless an earlier run has."""
    if (folder / RECORD_NAME).exists():
        return
    with PartialState(cpu=True).main_process_first():
        rows = verifier_rows.together([kept(build, folder, teacher) for build in sources])
    set_seed(42)
    args = nkt_hf.WeightedTrainingArguments(
        str(folder),
        num_train_epochs=1,
        per_device_train_batch_size=24 // PartialState().num_processes,
        warmup_steps=0.04,
        use_cpu=True,
        bf16=cpu.has_bf16(),
        ddp_find_unused_parameters=False,
        logging_steps=25,
        save_steps=50,
        save_total_limit=2,
        **settings,
    )
    trainer = nkt_hf.WeightedClassifierTrainer(
        adapter(start),
        args,
        train_dataset=rows,
        processing_class=AutoTokenizer.from_pretrained(defaults.NLI, revision=REVISION),
    )
    with frozen_layers_in_int8(trainer, rows):
        trainer.train(resume_from_checkpoint=get_last_checkpoint(folder))
    trainer.save_model()
    PartialState().wait_for_everyone()


def blend(earlier: Path, later: Path, folder: Path) -> None:
    """Go only part of the way to a later stage's weights, so that less is forgotten (Wortsman et al., 2022)."""
    export(later, folder)
    start, end = (load_file(stage / ADAPTER_SAFE_WEIGHTS_NAME) for stage in (earlier, later))
    blended = {name: start[name].lerp(end[name], LAST_STAGE_SHARE) for name in end}
    save_file(blended, folder / ADAPTER_SAFE_WEIGHTS_NAME, {"format": "pt"})


def calibrate(rows: Dataset, folder: Path) -> None:
    verifier = nkt_hf.Verifier.from_pretrained(folder, precision="int8")
    verifier.calibrate(rows, offsets=True)
    replace(verifier.record, english_only=True).save(folder)


def export(folder: Path, shipped: Path) -> None:
    """Leave out the tokenizer, which is the base model's."""
    shipped.mkdir(exist_ok=True)
    for name in (ADAPTER_CONFIG_NAME, ADAPTER_SAFE_WEIGHTS_NAME, RECORD_NAME):
        shutil.copy(folder / name, shipped)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="Where the rows, the checkpoints and the adapter go.")
    folder = parser.parse_args().folder
    first, second, third = folder / "first", folder / "second", folder / "third"
    train(verifier_rows.FIRST_STAGE, first, learning_rate=5e-4)
    train(verifier_rows.SECOND_STAGE, second, start=first, learning_rate=2.5e-4, teacher_weight=1)
    train(verifier_rows.THIRD_STAGE, third, start=second, teacher=second, learning_rate=2.5e-4, teacher_weight=1)
    if PartialState(cpu=True).is_main_process:
        blend(second, third, folder / "shipped")
        calibrate(kept(verifier_rows.validation, folder), folder / "shipped")


if __name__ == "__main__":
    main()
