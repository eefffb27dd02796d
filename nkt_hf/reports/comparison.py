"""The comparison of two verifiers, for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from nkt_hf.markdown import markdown_table, percent
from nkt_hf.reports.verdicts import one_line

_SHOWN = 10
_SCORES = {"accuracy": "Accuracy", "macro_f1": "Macro-F1", "balanced_accuracy": "Balanced accuracy"}


def comparison_text(models: Sequence[str], comparisons: Mapping[str, Mapping[str, Any]]) -> str:
    """Lay out what `evaluation.comparison.compare` gave for each dataset, in percent."""
    scores = [
        [name, _SCORES[score], *(percent(own[score]) for own in found["scores"]), _signed(difference)]
        for name, found in comparisons.items()
        for score, difference in found["differences"].items()
    ]
    parts = ["A is {}, and B is {}.".format(*models), markdown_table(["Data", "Score", "A", "B", "B - A"], scores)]
    for name, found in comparisons.items():
        slices = [
            [
                *(one["slice"], f"{one['rows']:,}", *map(percent, one["accuracy"]), _signed(one["difference"])),
                " / ".join(map(percent, one["wrongly_supported"])),
            ]
            for one in found["slices"]
        ]
        parts.append(markdown_table([f"Accuracy on {name}", "Rows", "A", "B", "B - A", "Wrongly supported"], slices))
        differing = found["disagreements"]
        more = " --out FILE.json has them all." if len(differing) > _SHOWN else ""
        lines = [
            "  {} ({}): A {}, B {}. {}".format(row["id"], row["label"], *row["verdicts"], one_line(row["claim"]))
            for row in differing[:_SHOWN]
        ]
        parts.append("\n".join([f"They disagree on {len(differing):,} rows of {name}.{more}", *lines]))
    return "\n\n".join(parts)


def _signed(difference: Mapping[str, float]) -> str:
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * difference[key] for key in ("value", "low", "high")))
