"""The figures of a transfer study, and the map of domains."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from nkt_hf.reports.plots import literal


def heat_map(panels: Mapping[str, pd.DataFrame], score: str, marks: str) -> Figure:
    """Draw each panel's sources by targets, one below the other and on one scale."""
    heights = [panel.source.nunique() + 2.5 for panel in panels.values()]
    scores = 100 * pd.concat(panels.values())[["score", "majority"]].astype(float).stack().dropna()
    low, high = (scores.min(), scores.max()) if scores.nunique() > 1 else (0, 100)
    width = 3 + 1.25 * max(3, *(panel.target.nunique() for panel in panels.values()))
    figure = Figure((width, 0.6 + 0.42 * sum(heights)), layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, panel) in zip(grid, panels.items(), strict=True):
        rows, columns = list(panel.source.unique()), list(panel.sort_values("column").target.unique())
        cells = {(line.source, line.target): (line.score, line.mark) for line in panel.itertuples()}
        if majority := panel.groupby("target").majority.first().dropna().to_dict():
            rows.append("Majority class")
            cells |= {(rows[-1], target): (value, "") for target, value in majority.items()}
        values = np.array([[100 * cells.get((row, column), (np.nan,))[0] for column in columns] for row in rows])
        image = axes.imshow(values, cmap="Blues", vmin=low, vmax=high, aspect="auto")
        for (row, column), (value, mark) in cells.items():
            text = "failed" if np.isnan(value) else f"{100 * value:.1f}{mark}"
            colour = "white" if 100 * value > low + 0.6 * (high - low) else "black"
            axes.text(columns.index(column), rows.index(row), text, ha="center", va="center", color=colour)
        axes.set_xticks(
            range(len(columns)), [literal(name).replace("_", " ").replace(" ", "\n", 1) for name in columns]
        )
        axes.set_yticks(range(len(rows)), map(literal, rows))
        axes.set_title(literal(title), fontsize=10)
        axes.tick_params(length=0, labelsize=9)
    figure.colorbar(image, ax=grid, label=score, shrink=1 / len(panels) ** 0.5)
    figure.supxlabel(f"Trained on the row, scored on the column. {marks}", fontsize=8, wrap=True)
    return figure


def size_curves(cells: pd.DataFrame, score: str) -> Figure | None:
    """Draw each target's score against the number of rows trained on, if the study has several sizes."""
    scored = cells.dropna(subset="score").astype({"spread": float}).sort_values(["column", "trained_rows"])
    curves = [
        (key, line)
        for key, line in scored.groupby(["target", "source", "model", "shots"], sort=False)
        if line["size"].nunique() > 1
    ]
    targets = list(dict.fromkeys(key[0] for key, _ in curves))
    if not targets:
        return None
    columns = min(len(targets), 4)
    rows = math.ceil(len(targets) / columns)
    figure = Figure((max(7, 3.3 * columns), 1 + 3 * rows), layout="constrained")
    grid = {target: figure.add_subplot(rows, columns, at) for at, target in enumerate(targets, 1)}
    colours: dict[str, str] = {}
    handles: dict[str, Any] = {}
    for (target, source, model, shots), line in curves:
        name = source
        if cells.backbone.nunique() > 1:
            name += f", {model}"
        if shots not in (0, "all"):
            name += f", {shots} shots"
        colour = colours.setdefault(name, f"C{len(colours)}")
        handles[literal(name)] = grid[target].errorbar(
            line.trained_rows, 100 * line.score, 100 * line.spread.fillna(0), marker="o", color=colour
        )
        grid[target].set(title=literal(target), xscale="log", xlabel="Rows trained on", ylabel=score)
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=4, frameon=False)
    return figure


def domain_plot(points: pd.DataFrame, model: str) -> Figure:
    """Pan's Figure 1: a dot for each row, and a named marker at each dataset's centroid."""
    figure = Figure((10, 7), layout="constrained")
    axes, palette = figure.subplots(), colormaps["tab20"]([*range(0, 20, 2), *range(1, 20, 2)])
    for number, (name, own) in enumerate(points.groupby("dataset", sort=False), 1):
        colour, centre = palette[(number - 1) % len(palette)], (own.x.mean(), own.y.mean())
        axes.scatter(own.x, own.y, 12, color=colour, alpha=0.6, linewidths=0)
        axes.scatter(*centre, 230, color=colour, edgecolors="black", zorder=3, label=f"{number}. {literal(name)}")
        axes.text(*centre, str(number), ha="center", va="center_baseline", weight="bold", fontsize=9, zorder=4)
    axes.set(xticks=[], yticks=[], title=f"t-SNE of the first token's vector in {literal(model)}, with centroids")
    figure.legend(loc="outside right center", frameon=False, markerscale=0.7)
    return figure
