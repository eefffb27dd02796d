"""Reduce a study's cells to one line for each model, size, number of shots, source and target."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nkt_hf.data.catalog.registry import entry_of
from nkt_hf.data.specs import public_name, source_name
from nkt_hf.evaluation.outcomes import Outcome, gain
from nkt_hf.labels import CLAIM_VERIFICATION, GOLD_LABELS
from nkt_hf.transfer.design import ALL, SELF, SELF_FEW_SHOT, Cell, Study
from nkt_hf.transfer.grid import Entry
from nkt_hf.transfer.papers import paper_figure, published
from nkt_hf.transfer.report import LAYOUT_COLUMNS, RANKING_BASELINES, TransferReport

_MEANS = ("accuracy", *(f"f1_{label}" for label in GOLD_LABELS), "outside_label_system")
COLUMNS = (
    *("model", "size", "shots", "source", "target", "seeds", "score", "spread", "majority", "drop", "paper"),
    *("gain", "gain_low", "gain_high", *_MEANS, "trained_rows", "evaluated_rows"),
    *("shared", "single_class", "short_labels", "error"),
    *RANKING_BASELINES.values(),
    *LAYOUT_COLUMNS,
)


def summarize(study: Study, entries: Sequence[Entry]) -> TransferReport:
    runs: dict[Cell, list[Entry]] = defaultdict(list)
    for entry in entries:
        runs[replace(entry.cell, seed=0)].append(entry)
    lines = [_line(study, cell, own) | _gain(study, cell, runs) for cell, own in runs.items()]
    whole = [line for line in lines if line["source"] == SELF and "score" in line]
    in_domain = {(line["backbone"], line["size"], line["target"]): line["score"] for line in whole}
    for line in lines:
        own = in_domain.get((line["backbone"], line["size"], line["target"]))
        if "score" in line and own is not None:
            line["drop"] = own - line["score"]
    caveats = [caveat for entry in entries if entry.result for caveat in entry.result["caveats"]]
    return TransferReport(
        study.name,
        study.main_score,
        pd.DataFrame(lines, columns=COLUMNS),
        study.baseline,
        {name: published()[name]["title"] for name in study.paper},
        list(dict.fromkeys(caveats)),
    )


def _line(study: Study, cell: Cell, entries: list[Entry]) -> dict[str, Any]:
    results = [entry.result for entry in entries if entry.result]
    if results and not results[0]["trained_rows"]:
        results = results[:1]  # A model that is not trained is scored once, whatever the seeds.
    name, target = cell.source.name, cell.target.name
    line = {
        "model": public_name(cell.model),
        # A source with its own checkpoint goes in the first backbone's table.
        "backbone": public_name(study.models[0] if cell.source.checkpoint else cell.model),
        "own_model": bool(cell.source.checkpoint),
        "size": cell.size,
        "shots": cell.shots,
        "source": SELF_FEW_SHOT if name == SELF and cell.shots != ALL else name,
        "target": target,
        "column": study.targets.index(cell.target),
        "seeds": len(results),
        "paper": paper_figure(study.paper, name, target, model=cell.model, size=cell.size, shots=cell.shots),
        "error": next((entry.error for entry in entries if entry.error), None),
    }
    if not results:
        return line
    scores = pd.DataFrame([result["scores"] for result in results])
    short = next(entry.short_labels or {} for entry in entries if entry.result)
    return line | {
        "score": scores[study.main_score].mean(),
        "spread": scores[study.main_score].std(),
        "majority": results[0]["scores"].get(f"majority_{study.main_score}"),
        **{name: scores[name].mean() for name in (*_MEANS, *RANKING_BASELINES.values()) if name in scores},
        "trained_rows": sum(results[0]["trained_rows"]),
        "evaluated_rows": len(results[0]["gold"]),
        "shared": _shared(cell, results),
        "single_class": study.task == CLAIM_VERIFICATION and any(len(set(one["predicted"])) == 1 for one in results),
        "short_labels": ", ".join(f"{label} has {count}" for label, count in short.items()) or None,
    }


def _shared(cell: Cell, results: list[dict[str, Any]]) -> str | None:
    """Describe the overlap of evaluated and training rows. For a checkpoint, only dataset names can be compared."""
    counts = {kind: max(result["shared_rows"][kind] for result in results) for kind in ("claim", "evidence")}
    if any(counts.values()):
        return "{claim:,} have their claim and {evidence:,} their evidence in the training rows".format(**counts)
    name = source_name(cell.target.data)
    if name in map(entry_of, results[0]["checkpoint_sources"]):
        return f"the checkpoint was trained on {name}"
    return None


def _gain(study: Study, cell: Cell, runs: dict[Cell, list[Entry]]) -> dict[str, float]:
    """Return the paired difference from the baseline's cell, over the seeds that both have."""
    baseline = next((source for source in study.sources if source.name == study.baseline), None)
    if baseline is None or cell.source.name in (SELF, baseline.name):
        return {}
    model = baseline.checkpoint or (study.models[0] if cell.source.checkpoint else cell.model)
    other = replace(cell, source=baseline, model=model, size=cell.size if baseline.data else ALL)
    ours, theirs = _by_seed(runs[cell]), _by_seed(runs.get(other, []))
    seeds = sorted(ours.keys() & theirs.keys())
    if not seeds:
        return {}
    found = gain([ours[seed] for seed in seeds], [theirs[seed] for seed in seeds], study.main_score)
    return {"gain": found.value, "gain_low": found.low, "gain_high": found.high}


def _by_seed(entries: list[Entry]) -> dict[int, Outcome]:
    return {entry.cell.seed: _outcome(entry.result) for entry in entries if entry.result}


def _outcome(result: dict[str, Any]) -> Outcome:
    return Outcome(result["scores"], *(np.array(result[name]) for name in ("gold", "predicted", "groups")))
