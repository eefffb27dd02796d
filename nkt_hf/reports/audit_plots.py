"""The figures of an audit."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

_COLOURS = {"plain": "#b3401b", "weighted": "#2a6fb0"}


def classifier_plot(classifiers: Mapping[str, Any]) -> Figure | None:
    bars = [(text, view, found) for text, found in classifiers.items() for view in _COLOURS if view in found]
    if not bars:
        return None
    figure = Figure((8, 0.9 + 0.42 * len(bars)), layout="constrained")
    axes = figure.subplots()
    for place, (text, view, found) in enumerate(bars):
        score, name = found[view], f"{text.capitalize()} alone" + (", weighted" if view == "weighted" else "")
        axes.barh(name, score["value"], 0.6, color=_COLOURS[view])
        axes.plot([score["low"], score["high"]], [name, name], color="black")
        axes.text(max(score["high"], found["chance"]) + 0.01, place, f"{score['value']:.1%}", va="center")
    axes.axvline(bars[0][2]["chance"], color="black", linestyle=":")
    axes.set(xlim=(0, 1.1), xticks=[0, 0.2, 0.4, 0.6, 0.8, 1])
    axes.set_xlabel("Balanced accuracy out of fold, with its 95% interval. The dotted line is chance.")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def weight_plot(weights: Mapping[str, Any] | None) -> Figure | None:
    if weights is None:
        return None
    figure = Figure((8, 2.4), layout="constrained")
    axes = figure.subplots()
    axes.stairs(weights["histogram"]["rows"], weights["histogram"]["edges"], fill=True, color=_COLOURS["weighted"])
    axes.set(xlabel="alpha: a row counts 1 + alpha times", ylabel="Rows")
    axes.spines[["top", "right"]].set_visible(False)
    return figure
