"""Tables that read as well in a terminal as in Markdown."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from nkt_hf.labels import LABELS

Scores = Mapping[str, Mapping[str, float]]


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[html.escape(str(cell), quote=False).replace("|", r"\|") for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)


def score_table(scores: Scores) -> str:
    """Lay out each dataset's scores, in percent."""
    labels = [label for label in LABELS if any(f"f1_{label}" in found for found in scores.values())]
    header = [
        "Data",
        "Rows",
        "Accuracy",
        "Macro-F1",
        *(f"F1 {label}" for label in labels),
        "Majority accuracy / macro-F1",
    ]
    keys = ["accuracy", "macro_f1", *(f"f1_{label}" for label in labels)]
    rows = [
        [name, f"{found['rows']:,}", *(_percent(found.get(key)) for key in keys), _pair(found, "majority_")]
        for name, found in scores.items()
    ]
    return markdown_table(header, rows)


def comparison_table(before: Scores, after: Scores) -> str:
    """Lay out accuracy and macro-F1 before and after training, in percent."""
    rows = [
        [name, f"{found['rows']:,}", _pair(found, "majority_"), _pair(before.get(name, {})), _pair(found)]
        for name, found in after.items()
    ]
    return markdown_table(["Accuracy / macro-F1", "Rows", "Majority class", "Before", "After"], rows)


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


def _percent(value: float | None) -> str:
    return "-" if value is None else f"{100 * value:.1f}"


def _pair(found: Mapping[str, float], prefix: str = "") -> str:
    return f"{_percent(found.get(prefix + 'accuracy'))} / {_percent(found.get(prefix + 'macro_f1'))}"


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
