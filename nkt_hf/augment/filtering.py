"""Filter generated claims, and measure how many have the intended label."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from datasets import Dataset

from nkt_hf.augment.generation import Generation, write_claims
from nkt_hf.checking.verifier import Verifier
from nkt_hf.data import schema
from nkt_hf.data.specs import public_name
from nkt_hf.data.splits import words_of
from nkt_hf.labels import label_system
from nkt_hf.models.precision import Device

logger = logging.getLogger(__name__)

_FEWEST_WORDS = 3


@dataclass(frozen=True)
class Augmented:
    """`all` has every generated row with a non-empty claim, and `filtered` those that pass the filter."""

    all: list[dict[str, Any]]
    filtered: list[dict[str, Any]]
    report: dict[str, Any]


def augment(
    target: Dataset, generator: str, settings: Generation, device: Device = None, precision: str | None = None
) -> Augmented:
    """Write claims for the target's evidence, and filter them. Its own claims and labels are not read."""
    written = write_claims(target, generator, settings, device, precision)
    marks = {"source": "generated", "generated_by": public_name(generator), "labelling": "model-labelled"}
    rows: list[dict[str, Any]] = [
        {name: (row | marks)[name] for name in (*schema.FEATURES, "entity", "generated_by", "labelling")}
        for row in written
        if row["claim"]
    ]
    asked = [(row["claim"], row["evidence"], row["num_labels"]) for row in rows]
    checkers = {"filter": settings.filter}
    if settings.judge is not None:
        checkers["judge"] = settings.judge
    for role, name in checkers.items():
        logger.info("The %s is %s.", role, name)
        verdicts = Verifier.from_pretrained(name, device=device, precision=precision).stream(asked, len(asked))
        for row, verdict in zip(rows, verdicts, strict=True):
            row |= {f"{role}_label": verdict.label, f"{role}_p": verdict.probabilities[row["label"]]}
    reasons = reasons_to_drop(rows)
    rows = [row | {"dropped": reason} for row, reason in zip(rows, reasons, strict=True)]
    kept = [row for row in rows if not row["dropped"]]
    report: dict[str, Any] = {
        "passages": len({row["group"] for row in written}),
        "written": len(written),
        "without_entity": sum(not row["entity"] for row in written),
        "dropped": dict(Counter(filter(None, reasons)) + Counter(empty=len(written) - len(rows))),
        "kept": len(kept),
        "models": {role: public_name(name) for role, name in checkers.items()},
        "confusion": {"filter, all": confusion(rows, "filter_label")},
    }
    if settings.judge is not None:
        report["confusion"] |= {
            "judge, all": confusion(rows, "judge_label"),
            "judge, kept": confusion(kept, "judge_label"),
        }
    return Augmented(rows, kept, report)


def reasons_to_drop(rows: Sequence[dict[str, Any]]) -> list[str]:
    """Return the reason to drop each row, or "" to keep it. The kept rows are balanced by label."""
    reasons, seen = [], set()
    for row in rows:
        words, evidence = (" ".join(words_of(row[name])) for name in ("claim", "evidence"))
        if len(words.split()) < _FEWEST_WORDS:
            reasons.append("too short")
        elif f" {words} " in f" {evidence} ":
            reasons.append("copy")
        elif row["filter_label"] != row["label"]:
            reasons.append("wrong label")
        else:
            reasons.append("duplicate" if words in seen else "")
            seen.add(words)
    for at in _beyond_the_rarest_label(rows, passed=[at for at, reason in enumerate(reasons) if not reason]):
        reasons[at] = "balance"
    return reasons


def _beyond_the_rarest_label(rows: Sequence[dict[str, Any]], passed: list[int]) -> list[int]:
    """Return the least confident rows to drop, so that every label has as many rows as the rarest."""
    surest_first = sorted(passed, key=lambda at: -rows[at]["filter_p"])
    labels = dict.fromkeys(row["label"] for row in rows)
    by_label = {label: [at for at in surest_first if rows[at]["label"] == label] for label in labels}
    if lost := [label for label, places in by_label.items() if not places]:
        logger.warning("No claim of %s passed the filter, so the rows that are kept lack it.", " or ".join(lost))
    rarest = min((len(places) for places in by_label.values() if places), default=0)
    return [at for places in by_label.values() for at in places[rarest:]]


def confusion(rows: Sequence[dict[str, Any]], column: str) -> dict[str, Any]:
    """Count the desired labels against a model's, and give the share that agree."""
    labels = label_system(max((row["num_labels"] for row in rows), default=3))
    counts = Counter((row["label"], row[column]) for row in rows)
    agreement = sum(counts[label, label] for label in labels) / len(rows) if rows else None
    return {"agreement": agreement, "counts": {one: {other: counts[one, other] for other in labels} for one in labels}}
