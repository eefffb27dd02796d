"""The commands' tables of scores and statistics, in Markdown."""

import html
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from nkt_hf.labels import GOLD_LABELS
from nkt_hf.markdown import markdown_table, percent

Scores = Mapping[str, Mapping[str, Any]]


def score_table(scores: Scores) -> str:
    """Lay out each dataset's scores, in percent."""
    labels = [label for label in GOLD_LABELS if any(f"f1_{label}" in found for found in scores.values())]
    columns: dict[str, Callable[[Mapping[str, Any]], str]] = {
        "Rows": lambda found: f"{found['rows']:,}",
        "Accuracy": partial(_with_interval, key="accuracy"),
        "Balanced accuracy": partial(_with_interval, key="balanced_accuracy"),
        "Macro-F1": partial(_with_interval, key="macro_f1"),
        **{f"F1 {label}": partial(_with_interval, key=f"f1_{label}") for label in labels},
        "Majority accuracy / macro-F1": partial(_pair, prefix="majority_"),
        "Calibration error": partial(_with_interval, key="calibration_error"),
    }
    for title, key in (("Balanced accuracy", "balanced_accuracy"), ("Calibration error", "calibration_error")):
        if not any(key in found for found in scores.values()):
            del columns[title]
    rows = [[name, *(cell(found) for cell in columns.values())] for name, found in scores.items()]
    return markdown_table(["Data", *columns], rows)


def coverage_table(scores: Scores) -> str:
    """Lay out the accuracy of the verdicts that each threshold keeps."""
    rows = [
        [name, f"{point['threshold']:.3f}", percent(point["coverage"]), percent(point["accuracy"])]
        for name, found in scores.items()
        for point in found["coverage"]
    ]
    return markdown_table(["Data", "Threshold", "Verdicts kept", "Their accuracy"], rows)


def calibration_table(before: Scores, after: Scores) -> str:
    rows = [
        [name, f"{found['rows']:,}", percent(before[name]["calibration_error"]), percent(found["calibration_error"])]
        for name, found in after.items()
    ]
    return markdown_table(["Calibration error", "Rows", "Before", "After"], rows)


def comparison_table(before: Scores, after: Scores) -> str:
    """Lay out a verifier's or a ranker's scores before and after training, in percent, with 95% intervals."""
    ranks = any("pool" in found for found in after.values())
    rows = []
    for name, found in after.items():
        sides = before.get(name, {}), found
        if ranks:
            cells = [f"{found['claims']:,}", f"{found['pool']:,}", percent(found["first_stage_precision@1"])]
            rows.append([name, *cells, *(_with_interval(side, "precision@1") for side in sides)])
        else:
            cells = [" / ".join(_with_interval(side, key) for key in ("accuracy", "macro_f1")) for side in sides]
            rows.append([name, f"{found['rows']:,}", _pair(found, "majority_"), *cells])
    first = ["P@1", "Claims", "Pool", "First stage"] if ranks else ["Accuracy / macro-F1", "Rows", "Majority class"]
    return markdown_table([*first, "Before", "After"], rows)


def gain_lines(gains: Scores) -> str:
    """Say in words whether training helped on each dataset."""
    lines = []
    for name, gain in gains.items():
        size = f"{100 * gain['value']:+.1f} points (95% interval {100 * gain['low']:+.1f} to {100 * gain['high']:+.1f})"
        if gain["low"] > 0:
            finding = f"Training helped on {name}: {size}."
        elif gain["value"] > 0:
            finding = f"It is unclear whether training helped on {name}: {size} may be chance."
        else:
            finding = f"Training did not help on {name}: {size}. The starting model does at least as well there."
        lines.append(html.escape(finding, quote=False))
    return "\n".join(lines)


def ranking_table(studies: Scores, cutoffs: Sequence[int]) -> str:
    """Lay out NKT's Table 4, and the recall of its Figure 3, in percent."""
    later = [cutoff for cutoff in cutoffs if cutoff > 1]
    header = ["Data", "Pool", "Method", "Claims", "Pairs read", "P@1", "R@1", "F1@1", *(f"R@{k}" for k in later)]
    rows = [
        [
            *(name, f"{study['pool']:,}", method, f"{found['claims']:,}", f"{found['pairs']:,}"),
            *(_with_interval(found, "precision@1"), percent(found["recall@1"]), percent(found["f1@1"])),
            *(percent(found[f"recall@{k}"]) for k in later),
        ]
        for name, study in studies.items()
        for method, found in study["methods"].items()
    ]
    notes = [
        f"Alone on all of the pool of {name}, {ranker} has a P@1 of at most {percent(ceiling)}."
        for name, study in studies.items()
        for ranker, ceiling in study["exhaustive_at_most"].items()
    ]
    return "\n".join([markdown_table(header, rows), *notes])


def phrase_table(phrases: pd.DataFrame) -> str:
    """Lay out the rows of a weighted `lmi_table` that has a `source` column."""
    rows = [
        [
            *(row.source, row.ngram, row.label, f"{row.count:,.0f}"),
            *(f"{row.lmi * 1e6:,.0f}", f"{row.lmi_weighted * 1e6:,.0f}"),
            *(f"{row.p_label:.0%}", f"{row.p_label_weighted:.0%}"),
        ]
        for row in phrases.itertuples()
    ]
    return markdown_table(["Source", "Phrase", "Label", "Count", "LMI x 1e6", "after", "Label's share", "after"], rows)


def distance_table(distances: pd.DataFrame, nearest: Mapping[str, str]) -> str:
    rows = [
        [f"{number}. {name}", *(f"{value:.2f}" for value in row), nearest[name]]
        for number, (name, row) in enumerate(distances.iterrows(), 1)
    ]
    return markdown_table(["Distance", *map(str, range(1, len(rows) + 1)), "Nearest"], rows)


def generation_lines(report: Mapping[str, Any]) -> str:
    """Count the generated claims that were kept and dropped, and lay out desired against predicted labels."""
    dropped = ", ".join(f"{reason} {count:,}" for reason, count in report["dropped"].items()) or "none"
    parts = ["Wrote {written:,} claims for {passages:,} passages, and kept {kept:,}.".format(**report)]
    parts[0] += f" Dropped: {dropped}."
    for name, found in report["confusion"].items():
        role, _, rows = name.partition(", ")
        table = [[label, *counts.values()] for label, counts in found["counts"].items()]
        parts += [
            f"The {role}, {report['models'][role]}, agrees with {percent(found['agreement'])}% of {rows} labels.",
            markdown_table(["Desired, and predicted", *found["counts"]], table),
        ]
    return "\n\n".join(parts)


def _with_interval(found: Mapping[str, float], key: str) -> str:
    spread = f" ({percent(found[f'{key}_low'])}-{percent(found[f'{key}_high'])})" if f"{key}_low" in found else ""
    return percent(found.get(key)) + spread


def _pair(found: Mapping[str, float], prefix: str = "") -> str:
    return f"{percent(found.get(prefix + 'accuracy'))} / {percent(found.get(prefix + 'macro_f1'))}"


def catalog_table(listing: Sequence[Mapping[str, Any]]) -> str:
    header = ["Name", "Domain", "Claims", "Evidence", "Train / validation / test", "Labels", "Licence", "Editions"]
    return markdown_table(header, ([*list(entry.values())[:-1], ", ".join(entry["editions"])] for entry in listing))


def statistics_table(splits: Sequence[Mapping[str, Any]]) -> str:
    rows = [
        [
            *(found["name"], found["split"], f"{found['rows']:,}"),
            ", ".join(
                f"{name} {count:,} ({count / found['rows']:.0%})" for name, count in found["labels"].items() if count
            ),
            *(f"{found['claim_words']:.1f}", f"{found['evidence_words']:.1f}"),
        ]
        for found in splits
    ]
    return markdown_table(["Dataset", "Split", "Rows", "Labels", "Claim words", "Evidence words"], rows)


def overlap_table(report: Scores) -> str:
    header = ["Data", "Rows", "Same claim", "Same evidence", "Any evidence sentence", "Same claim and evidence"]
    return markdown_table(
        header, ([name, *(f"{count:,}" for count in found.values())] for name, found in report.items())
    )
