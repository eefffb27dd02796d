"""The tables, the plot and the page of `nkt benchmark`, from what `evaluation.grounding.scores` gave for each model."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from nkt_hf.markdown import markdown_table, percent
from nkt_hf.reports.pages import render
from nkt_hf.reports.plots import as_data_url, literal

Scores = Mapping[str, Mapping[str, Any]]
# The first row is the header.
Table = list[list[str]]


def benchmark_text(scores: Scores, settings: str) -> str:
    tables = [markdown_table(header, rows) for header, *rows in _tables(scores)]
    return "\n\n".join([*tables, _note(scores, settings)])


def benchmark_page(scores: Scores, settings: str) -> str:
    plot = as_data_url(_accuracy_against_speed(scores))
    return render("benchmark.html", plot=plot, tables=_tables(scores), note=_note(scores, settings))


def _tables(scores: Scores) -> list[Table]:
    """Return the table of scores and, if there are several models, that of differences from the first."""
    models = scores.values()
    table = _by_set("Balanced accuracy", scores, "balanced_accuracy", "z.1f")
    for title in dict.fromkeys(title for one in models for title in one["span_f1"]):
        table.append([f"Span F1, {title}", "", *(percent(one["span_f1"].get(title)) for one in models)])
    table.append(["Calibration error", "", *(percent(one["calibration_error"]) for one in models)])
    table.append(["Rows a second", "", *(f"{one['rows_per_second']:,.2f}" for one in models)])
    first, *others = scores
    if not others:
        return [table]
    later = {name: scores[name] for name in others}
    return [table, _by_set(f"Paired difference from {first}", later, "difference", "+z.1f")]


def _by_set(heading: str, scores: Scores, score: str, style: str) -> Table:
    columns = [one["sets"] | ({"Mean": one["mean"]} if len(one["sets"]) > 1 else {}) for one in scores.values()]
    table = [[heading, "Rows", *scores]]
    for title, found in columns[0].items():
        table.append([title, f"{found['rows']:,}", *(_interval(column[title][score], style) for column in columns)])
    return table


def _interval(estimate: Mapping[str, float], style: str) -> str:
    return "{} ({} to {})".format(*(format(100 * estimate[key], style) for key in ("value", "low", "high")))


def _note(scores: Scores, settings: str) -> str:
    setups = dict.fromkeys(setup for one in scores.values() for setup in one["ran_on"])
    ran_on = f"Run on {'; and on '.join(setups)}."
    return f"Scores are in percent, with 95% intervals over documents. {settings} {ran_on}"


def _accuracy_against_speed(scores: Scores) -> Figure:
    figure = Figure((8, 4 + 0.25 * len(scores)), layout="constrained")
    axes = figure.subplots()
    for (name, found), marker in zip(scores.items(), cycle("osD^vP")):
        speed, accuracy = found["rows_per_second"], found["mean"]["balanced_accuracy"]
        [point] = axes.plot(speed, accuracy["value"], marker, markersize=8, label=literal(name))
        axes.vlines(speed, accuracy["low"], accuracy["high"], point.get_color())
    speeds = [found["rows_per_second"] for found in scores.values()]
    axes.set(xscale="log", xlim=(min(speeds) / 2, max(speeds) * 2))
    axes.set(xlabel="Rows a second (log scale)", ylabel="Mean balanced accuracy, with its 95% interval")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter=NullFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure
