"""Train the default ranker: a LoRA adapter on a small cross-encoder, with mined negatives and a listwise loss.

    NKT_DATA_DIR=... python examples/train_ranker.py runs/ranker

Run it again to resume. It leaves the files of nkt_hf/models/ranker in runs/ranker/shipped.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from datasets import Dataset
from nkt_hf.examples.train_verifier import export
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForSequenceClassification, AutoTokenizer, set_seed
from transformers.trainer_utils import get_last_checkpoint

import nkt_hf
from nkt_hf.data.specs import load_spec
from nkt_hf.labels import NEGATIVE, POSITIVE
from nkt_hf.models import cpu, defaults

REVISION = "233902d25c440f23af6f7d6e94d2946bac0bee0a"
# The paper's four sources.
SOURCES = {
    "mnli": "mnli/partial:train",
    "fever_sent": "fever_sent/partial:train[:900]",
    "scifact_sent": "scifact_sent/rationales:train[:600]",
    "pubhealth": "pubhealth/partial:train",
}
# A list is a claim's own evidence, followed by the three other texts that the first stage likes best.
LIST_LENGTH, LISTS_PER_BATCH = 4, 12
# Every linear layer of the top four blocks, and the pooler. PEFT trains the classifier in full.
ADAPTED = r".*layer\.[2-5]\..*(query|key|value|dense)|.*pooler\.dense"
POINTWISE_WEIGHT = 0.3


class ListwiseTrainer(nkt_hf.WeightedClassifierTrainer):
    """Teaches the model to put the first row of each list first. The usual loss keeps its scores log-odds."""

    def compute_loss(
        self, model: torch.nn.Module, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        pointwise, output = super().compute_loss(model, inputs, True, num_items_in_batch)
        logits = output["label_logits"]
        lists = (logits[:, POSITIVE] - logits[:, NEGATIVE]).view(-1, LIST_LENGTH)
        loss = -F.log_softmax(lists, dim=1)[:, 0].mean() + POINTWISE_WEIGHT * pointwise
        return (loss, output) if return_outputs else loss


def shuffled_lists() -> Dataset:
    sources = {name: load_spec(spec) for name, spec in SOURCES.items()}
    negatives = LIST_LENGTH - 1
    rows = nkt_hf.build_el_corpus(sources, negatives, mined=negatives, miner=nkt_hf.mine_negatives)
    lists = np.arange(len(rows)).reshape(-1, LIST_LENGTH)
    return rows.select(np.random.default_rng(0).permutation(lists).ravel())


def adapter() -> PeftModel:
    # No row is seen twice, so dropout would only cost time.
    base = AutoModelForSequenceClassification.from_pretrained(
        defaults.CROSS_ENCODER, revision=REVISION, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0
    )
    lora = LoraConfig(task_type="SEQ_CLS", r=16, lora_alpha=32, target_modules=ADAPTED)
    return get_peft_model(base, lora, revision=REVISION)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="Where the checkpoints and the adapter go.")
    folder = parser.parse_args().folder
    set_seed(42)
    args = nkt_hf.WeightedTrainingArguments(
        str(folder),
        num_train_epochs=1,
        per_device_train_batch_size=LISTS_PER_BATCH * LIST_LENGTH,
        train_sampling_strategy="sequential",  # A batch must hold whole lists.
        learning_rate=6e-4,
        warmup_steps=0.05,
        use_cpu=True,
        bf16=cpu.has_bf16(),
        logging_steps=25,
        save_steps=100,
        save_total_limit=2,
    )
    tokenizer = AutoTokenizer.from_pretrained(defaults.CROSS_ENCODER, revision=REVISION)
    trainer = ListwiseTrainer(adapter(), args, train_dataset=shuffled_lists(), processing_class=tokenizer)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(folder))
    trainer.save_model()
    export(folder, folder / "shipped")


if __name__ == "__main__":
    main()
