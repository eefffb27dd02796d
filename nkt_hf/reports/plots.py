"""Figures of a model's scores. They are drawn without pyplot, so they need no display and leave no global state."""

import base64
import io
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from nkt_hf.disk import replacing
from nkt_hf.reports.tables import Scores

SUFFIXES = (".png", ".svg", ".pdf")


def literal(text: object) -> str:
    """Keep Matplotlib from reading a user's dollar signs as mathematics."""
    return str(text).replace("$", r"\$")


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=110)


def as_data_url(figure: Figure) -> str:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=110)
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def recall_curves(scores: Scores) -> Figure:
    """NKT's Figure 3: recall at k of each method, on each dataset."""
    figure = Figure((1 + 4 * max(len(scores), 1.5), 4.6), layout="constrained")
    for axes, (name, study) in zip(figure.subplots(1, len(scores), squeeze=False)[0], scores.items(), strict=True):
        claims = study["methods"]["random"]["claims"]
        for method, found in study["methods"].items():
            if found["claims"] == claims:
                points = {int(key[7:]): value for key, value in found.items() if key.startswith("recall@")}
                axes.plot(list(points), list(points.values()), marker="o", markersize=3, label=literal(method))
        axes.set(xscale="log", xlabel="k", ylabel="Recall at k", ylim=(0, 1.02))
        axes.set_title(f"{literal(name)}\n{claims:,} claims, pool of {study['pool']:,}", fontsize=10)
        axes.set_xticks(list(points), map(str, points))
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def coverage_curves(scores: Scores) -> Figure:
    """The accuracy of the most confident verdicts, against the share of them that is kept."""
    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, found in scores.items():
        points = [[point[key] for point in found["coverage"]] for key in ("coverage", "accuracy")]
        axes.plot(*points, marker="o", label=literal(name))
    axes.set(xlabel="Verdicts kept, most confident first", ylabel="Their accuracy")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure
