"""Measure what each ingredient of a training recipe adds: python -m benchmarks.ingredients --help.

Each arm adapts a public verifier on one mix, with one thing changed. It is scored on validation rows alone.
"""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import Dataset
from sklearn.metrics import roc_auc_score

import nkt_hf
from nkt_hf.checking.verifier import Verifier
from nkt_hf.cli import report_errors
from nkt_hf.data import schema
from nkt_hf.data.specs import load_spec, source_name
from nkt_hf.data.splits import sample
from nkt_hf.labels import LABELS, NOT_ENOUGH_INFO, REFUTES, SUPPORTS
from nkt_hf.models import defaults
from nkt_hf.models.precision import default_device
from nkt_hf.stats.classification import classification_scores

_LARGE = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
_CONTRASTS = "contrasts"
_MIX = {"vitaminc:test": 45, "covidfact:train": 31, "scifact_sent:train": 15, "cg2c:train": 9}
_REPLAY = {"vitaminc:test": 35, "covidfact:train": 15, "fever_sent/partial:train": 13, "mnli/partial:train": 13}
_GROUNDING = {"vitaminc:test": 35, "covidfact:train": 25, "scifact_sent:train": 10, "cg2c:train": 30}
# No arm trains on Climate-FEVER or PubHealth, which stand for a user's own domain.
_SCORED = {
    "FEVER": ("fever_sent/partial:validation", 300),
    "SciFact": ("scifact_sent:validation", 321),
    "COVID-Fact": ("covidfact:validation", 250),
    "Climate-FEVER": ("climate_fever_sent:validation:two-way", 545),
    "PubHealth": ("pubhealth/partial:train:two-way", 257),
}
_MAX_LENGTH = 256


@dataclass(frozen=True)
class Arm:
    """What to train, and on what. Weights are fitted on the whole of each source, before the rows are drawn.

    With no shares, the model is scored as it is.
    """

    shares: Mapping[str, float] = field(default_factory=_MIX.copy)
    method: str | None = None
    overlap: bool = False
    teacher: bool = False
    two_way_share: float = 0.0
    model: str = defaults.NLI
    freeze_layers: int = 6


_ARMS = {
    "untrained": Arm({}),
    "mix": Arm(),
    "two-way": Arm(two_way_share=0.5),
    "nkt": Arm(method="nkt"),
    "probe": Arm(method="probe"),
    "poe": Arm(method="poe"),
    "overlap": Arm(method="poe", overlap=True),
    "teacher": Arm(teacher=True),
    "contrasts": Arm(_MIX | {_CONTRASTS: 25}),
    "replay": Arm(_MIX | _REPLAY),
    "large-untrained": Arm({}, model=_LARGE),
    "large-grounding": Arm(_GROUNDING, two_way_share=0.5, model=_LARGE, freeze_layers=18),
}


@cache
def _source(spec: str, precision: str) -> Dataset:
    if spec == _CONTRASTS:
        judge = Verifier.from_pretrained(defaults.NLI, precision=precision)
        return nkt_hf.contrastive_rows(sample(load_spec("scifact_sent:train:two-way"), 200), judge)
    return load_spec(spec)


def _training_rows(arm: Arm, flags: argparse.Namespace) -> Dataset:
    sources = {source_name(spec): _source(spec, flags.precision) for spec in arm.shares}
    rows = nkt_hf.build_cv_corpus(sources, two_way_share=arm.two_way_share, seed=flags.seed)
    if arm.method:
        rows = nkt_hf.neutralize(rows, arm.method, overlap=arm.overlap)
    rows = nkt_hf.mix(rows, dict(zip(sources, arm.shares.values(), strict=True)), flags.rows, flags.seed)
    if arm.teacher:
        rows = nkt_hf.add_teacher(rows, Verifier.from_pretrained(arm.model, precision=flags.precision))
    return rows


def _train(arm: Arm, flags: argparse.Namespace, folder: str) -> None:
    args = nkt_hf.WeightedTrainingArguments(
        folder,
        num_train_epochs=1,
        per_device_train_batch_size=8,
        learning_rate=2e-5,
        warmup_steps=0.05,
        freeze_layers=arm.freeze_layers,
        max_length=_MAX_LENGTH,
        bf16=flags.precision == "bf16",
        use_cpu=default_device().type == "cpu",
        save_strategy="no",
        seed=flags.seed,
    )
    trainer = nkt_hf.WeightedClassifierTrainer(arm.model, args, train_dataset=_training_rows(arm, flags))
    trainer.train()
    trainer.save_model()


def _answers(verifier: Verifier) -> pd.DataFrame:
    """Return each scored row's set, its label, and its three-way probabilities."""
    parts = []
    for name, (spec, size) in _SCORED.items():
        rows = sample(load_spec(spec), size)
        verdicts = verifier.predict(list(rows["claim"]), list(rows["evidence"]))
        answers = pd.DataFrame([verdict.probabilities for verdict in verdicts])
        parts.append(answers.assign(set=name, label=schema.verification_labels(rows)[0]))
    return pd.concat(parts)


def _scores(answers: pd.DataFrame) -> dict[str, float]:
    """Return each set's two-way macro-F1, their mean, the mean AUC, and the three-way sets' macro-F1."""
    f1, auc = {}, []
    for name, rows in answers[answers["label"] != NOT_ENOUGH_INFO].groupby("set", sort=False):
        margin = np.log(rows[LABELS[SUPPORTS]] / rows[LABELS[REFUTES]])
        predicted = np.where(margin > 0, SUPPORTS, REFUTES)
        f1[str(name)] = classification_scores(rows["label"].to_numpy(), predicted)["macro_f1"]
        auc.append(roc_auc_score(rows["label"] == SUPPORTS, margin))
    scores = f1 | {"Mean": float(np.mean(list(f1.values()))), "Mean AUC": float(np.mean(auc))}
    for name, rows in answers.groupby("set", sort=False):
        if (rows["label"] == NOT_ENOUGH_INFO).any():
            predicted = rows[list(LABELS)].to_numpy().argmax(axis=1)
            scores[f"{name} three-way"] = classification_scores(rows["label"].to_numpy(), predicted)["macro_f1"]
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--out", type=Path, required=True, help="Keeps each arm's model and answers, so that a run can go on."
    )
    parser.add_argument("--arms", nargs="+", choices=list(_ARMS), default=list(_ARMS))
    parser.add_argument("--rows", type=int, default=1000, help="How many rows each arm trains on.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--precision", choices=["fp32", "bf16"], default="bf16")
    flags = parser.parse_args()
    flags.out.mkdir(parents=True, exist_ok=True)

    for name in flags.arms:
        arm, kept = _ARMS[name], flags.out / f"{name}-{flags.rows}-{flags.seed}-{flags.precision}.csv"
        if not kept.exists():
            model = arm.model
            if arm.shares:
                model = str(kept.with_suffix(""))
                _train(arm, flags, model)
            verifier = Verifier.from_pretrained(model, precision=flags.precision, max_length=_MAX_LENGTH)
            _answers(verifier).to_csv(kept, index=False)
        scores = _scores(pd.read_csv(kept))
        print(f"{name}: " + ", ".join(f"{key} {100 * value:.1f}" for key, value in scores.items()), flush=True)


if __name__ == "__main__":
    raise SystemExit(report_errors(main))
