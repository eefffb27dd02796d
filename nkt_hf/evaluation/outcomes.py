"""Score a verifier or a ranker on labelled rows, and compare runs on the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from datasets import Dataset

from nkt_hf.checking.verifier import Verifier
from nkt_hf.data import schema
from nkt_hf.evaluation.ranking import RankingTask, study_ranking, two_stages
from nkt_hf.inference.ranker import EvidenceRanker
from nkt_hf.inference.reader import PairReader
from nkt_hf.labels import CLAIM_VERIFICATION, EVIDENCE_LEARNING
from nkt_hf.retrieval.scores import Encoder
from nkt_hf.stats import intervals

READERS: Mapping[str, type[PairReader]] = {CLAIM_VERIFICATION: Verifier, EVIDENCE_LEARNING: EvidenceRanker}


@dataclass(frozen=True)
class Outcome:
    """A model's scores on one dataset, and the answers behind them.

    For a ranker, `gold` is all ones, and `predicted` says whether the claim's first passage was its own. It has no
    `probabilities`.
    """

    scores: dict[str, Any]
    gold: np.ndarray
    predicted: np.ndarray
    groups: np.ndarray
    probabilities: np.ndarray | None = None


def reader_options(
    task: str, precision: str | None, encoder: Encoder | None, selection: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the arguments of the task's reader. A ranker takes the encoder, and a verifier the selection."""
    if task == EVIDENCE_LEARNING:
        return {"precision": precision, "encoder": encoder}
    return {"precision": precision, **selection}


def main_score(scores: Mapping[str, Any]) -> str:
    """Return the name of the score that models are compared by."""
    return "macro_f1" if "macro_f1" in scores else "precision@1"


def gain(runs: list[Outcome], baselines: list[Outcome], score: str | None = None) -> intervals.Estimate:
    """Return the paired difference in a score, by default the main one, between runs on the same rows."""
    first = runs[0]
    metric = intervals.macro_f1 if (score or main_score(first.scores)) == "macro_f1" else intervals.accuracy
    ours = [run.predicted for run in runs]
    theirs = [baseline.predicted for baseline in baselines]
    return intervals.paired_difference(metric, first.gold, ours, theirs, first.groups)


def outcome(reader: PairReader, rows: Dataset, max_claims: int | None = None, exhaustive: bool = False) -> Outcome:
    """Verify the rows, or rank their evidence for up to `max_claims` of their claims."""
    if isinstance(reader, Verifier):
        found = reader.assess(rows)
        return Outcome(found.scores(), found.gold, found.predicted, schema.groups(rows), found.probabilities)
    assert isinstance(reader, EvidenceRanker)
    task = RankingTask.of(rows, max_claims)
    study = study_ranking(task, {"model": reader}, reader.encoder, len(task.claims) if exhaustive else 0)
    method = "model, exhaustive" if exhaustive else two_stages("model")
    methods = study.scores((1, 5))["methods"]
    scores = {"pool": len(task.pool), **methods[method], "first_stage_precision@1": methods["fused"]["precision@1"]}
    scores |= {f"{name}_precision@1": methods[name]["precision@1"] for name in ("random", "dense") if name in methods}
    right = task.first_is_gold(study.rankings[method])
    return Outcome(scores, np.ones_like(right), right, np.arange(len(right)))
