"""The figures of an audit."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

_COLOURS = {"plain": "#b3401b", "weighted": "#2a6fb0", "balance": "#9aa3b1"}


def classifier_plot(classifiers: Mapping[str, Any], held_out: Mapping[str, Any] | None) -> Figure | None:
    measured = {text: found for text, found in classifiers.items() if "plain" in found}
    if not measured:
        return None
    chance = next(iter(measured.values()))["chance"]
    bars = [(f"{text.capitalize()} alone", "plain", found["plain"]) for text, found in measured.items()]
    if held_out:
        bars += [
            ("Claim alone on held-out rows, without weights", "plain", held_out["plain"]),
            ("Claim alone on held-out rows, with weights", "weighted", held_out["weighted"]),
        ]
    bars += [
        (f"Balance of the weighted set, by the {text}", "balance", found["weighted"])
        for text, found in measured.items()
        if "weighted" in found
    ]
    figure = Figure((9, 0.9 + 0.42 * len(bars)), layout="constrained")
    axes = figure.subplots()
    for place, (name, kind, score) in enumerate(bars):
        axes.barh(name, score["value"], 0.6, color=_COLOURS[kind])
        axes.plot([score["low"], score["high"]], [name, name], color="black")
        axes.text(max(score["high"], chance) + 0.01, place, f"{score['value']:.1%}", va="center")
    axes.axvline(chance, color="black", linestyle=":")
    axes.set(xlim=(0, 1.1), xticks=[0, 0.2, 0.4, 0.6, 0.8, 1])
    axes.set_xlabel("Balanced accuracy, with its 95% interval. Dotted: chance.")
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
