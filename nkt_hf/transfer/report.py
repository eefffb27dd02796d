"""A transfer study as tables: Markdown, LaTeX and CSV."""

import html
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from nkt_hf.data.catalog.registry import entry_of
from nkt_hf.data.files.loaded import frame_records
from nkt_hf.data.files.writing import write_records
from nkt_hf.disk import write_text
from nkt_hf.labels import GOLD_LABELS
from nkt_hf.markdown import markdown_table, percent
from nkt_hf.reports import plots
from nkt_hf.transfer.design import SELF, SELF_FEW_SHOT
from nkt_hf.transfer.latex import latex_table
from nkt_hf.transfer.papers import paper_figure
from nkt_hf.transfer.plots import heat_map, size_curves

# These columns decide the layout of the tables, and are not written to the CSV.
LAYOUT_COLUMNS = ("column", "backbone", "own_model")
# The rows of a ranking study that need no ranker, and the score that holds each.
RANKING_BASELINES = {"Random": "random_precision@1", "Dense": "dense_precision@1"}
_SCORES = {"macro_f1": "Macro-F1", "accuracy": "Accuracy", "precision@1": "P@1"}
_MAJORITY, _MEAN = "Majority class", "Mean"
_MARKS = {
    "shared": ("†", "shares rows with its training data"),
    "single_class": ("‡", "one label predicted for every row"),
    "short_labels": ("§", "a label has fewer rows than the shots"),
}


@dataclass(frozen=True, eq=False)
class TransferReport:
    """`cells` has a line for each model, size, shots, source and target, as `docs/transfer.md` lists its columns."""

    name: str
    score: str
    cells: pd.DataFrame
    baseline: str | None
    papers: dict[str, str]
    caveats: list[str]

    def panels(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Yield the title and the lines of each table of sources by targets, with the rows SELF beside them."""
        cells = self.cells.assign(mark=self.cells.apply(_marks, axis=1))
        is_self = cells.source.isin([SELF, SELF_FEW_SHOT])
        only_self = is_self.all()
        rows = cells if only_self else cells[~is_self]
        for (backbone, size, shots), own in rows.groupby(["backbone", "size", "shots"], sort=False):
            setting = {0: "zero-shot", "all": "fine-tuned on the target"}.get(shots, f"{shots} rows of each label")
            limit = "" if size == "all" else f", at most {size:,} source rows"
            same_model = cells[cells.backbone == backbone]
            few_shot = same_model[(same_model.source == SELF_FEW_SHOT) & (same_model.shots == shots)]
            in_domain = same_model[(same_model.source == SELF) & (same_model["size"] == size)]
            panel = own if only_self else pd.concat([own, few_shot, in_domain])
            yield f"{_models_in(panel, backbone)}, {setting}{limit}", panel

    def tables(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Yield every table that has something to show, as text, with its title."""
        for title, panel in self.panels():
            sources = panel[panel.source != SELF]
            found = {
                _SCORES[self.score]: _score_table(panel, list(self.papers)),
                "Sources, best first": _ranking_table(sources),
                "Points below in-domain": _pivot(sources.dropna(subset="drop"), lambda line: percent(line["drop"])),
                f"Gain over {self.baseline}, with its 95% interval": _pivot(panel.dropna(subset="gain"), _gain_text),
                "Answers outside the label system": _pivot(
                    panel.dropna(subset="outside_label_system"), lambda line: percent(line.outside_label_system)
                ),
                "F1 of each label, as a mean over the sources": self._label_table(panel),
                "Sentence against paragraph evidence": _evidence_table(panel),
            }
            yield from ((f"{what} ({title})", table) for what, table in found.items() if not table.empty)

    def to_markdown(self) -> str:
        parts = [f"# {self.name}", html.escape(self._legend(), quote=False)]
        for title, table in self.tables():
            parts += [f"## {html.escape(title)}", markdown_table(["", *table.columns], table.itertuples())]
        if notes := [f"- {html.escape(note, quote=False)}" for note in (*self._notes(), *self.caveats)]:
            parts += ["## Notes", "\n".join(notes)]
        return "\n\n".join(parts) + "\n"

    def to_latex(self) -> str:
        """Return the tables as LaTeX, each with a caption and the label `tab:NAME-N`."""
        best = {f"{_SCORES[self.score]} ({title})": _best_cells(panel) for title, panel in self.panels()}
        parts = ["% Needs \\usepackage{booktabs,graphicx}\n"]
        for number, (title, table) in enumerate(self.tables(), 1):
            legend = f"{self._legend()} The best source of each column is in bold." if title in best else ""
            if not legend and table.map(lambda text: any(mark in text for mark, _ in _MARKS.values())).any(axis=None):
                legend = self._marks_used()
            label, rules = f"tab:{self.name}-{number}", (SELF, SELF_FEW_SHOT, _MAJORITY, "Random")
            parts.append(latex_table(table, f"{title}. {legend}", label, best.get(title, ()), rules))
        return "\n".join(parts)

    def records(self) -> list[dict[str, Any]]:
        return list(frame_records(self.cells.drop(columns=list(LAYOUT_COLUMNS))))

    def write(self, folder: Path) -> None:
        """Write the tables in each format and the plots, all under the study's name."""
        write_text(folder / f"{self.name}.md", self.to_markdown())
        write_text(folder / f"{self.name}.tex", self.to_latex())
        write_records(self.records(), folder / f"{self.name}.csv")
        plots.save(heat_map(dict(self.panels()), _SCORES[self.score], self._marks_used()), folder / f"{self.name}.png")
        curves = size_curves(self.cells, _SCORES[self.score])
        if curves is not None:
            plots.save(curves, folder / f"{self.name}_sizes.png")

    def _legend(self) -> str:
        seeds = self.cells.seeds.max()
        runs = f"the mean of {seeds} seeds ± their standard deviation" if seeds > 1 else "of one seed"
        parts = [f"Scores are in percent, and {runs}."]
        if seeds > 1 and (self.cells.seeds == 1).any():
            parts.append("A score without ± is of one run.")
        if self.cells.target.nunique() > 1:
            parts.append("Any mean is over the targets on which every row has a score.")
        if self.papers:
            parts.append(f"In brackets: {'; '.join(self.papers.values())}.")
        return " ".join([*parts, self._marks_used()]).strip()

    def _marks_used(self) -> str:
        return " ".join(f"{mark} {text}." for name, (mark, text) in _MARKS.items() if self.cells[name].any())

    def _notes(self) -> list[str]:
        notes = []
        for _, line in self.cells.iterrows():
            cell = f"{line.source} on {line.target}"
            if _holds(line.shared):
                notes.append(f"† {cell}, of {line.evaluated_rows:,.0f} evaluated rows: {line.shared}.")
            if _holds(line.short_labels):
                notes.append(f"§ {line.target}, with {line.shots} rows asked of each label: {line.short_labels}.")
            if _holds(line.error):
                notes.append(f"{cell} failed, and has {line.seeds} seed(s): {' '.join(line.error.split())}")
        return list(dict.fromkeys(notes))

    def _label_table(self, panel: pd.DataFrame) -> pd.DataFrame:
        """Pan's Table 5."""
        table: dict[str, dict[str, str]] = {}
        is_transfer = ~panel.source.isin([SELF, SELF_FEW_SHOT])
        # The paper gives F1 per label for zero-shot transfer and in-domain training, and not for few-shot.
        for side, chosen, published in (
            ("transfer", is_transfer, "zero-shot" if 0 in set(panel.shots) else None),
            ("in-domain", panel.source == SELF, "in-domain"),
        ):
            for label in GOLD_LABELS:
                for target, mean in panel[chosen].groupby("target", sort=False)[f"f1_{label}"].mean().dropna().items():
                    figure = paper_figure(list(self.papers), label, target, f1=published)
                    table.setdefault(f"{label}, {side}", {})[target] = percent(mean) + _bracketed(figure)
        return pd.DataFrame.from_dict(table, orient="index").fillna("-")


def _models_in(panel: pd.DataFrame, backbone: str) -> str:
    """Name the backbone only for the rows that were trained from it."""
    trained = panel.source[~panel.own_model]
    if len(trained) == len(panel):
        return backbone
    if trained.empty:
        return "the models named"
    if trained.isin([SELF, SELF_FEW_SHOT]).all():
        return f"the models named, with {backbone} for {SELF}"
    return f"{backbone} and the models named"


def _holds(value: Any) -> bool:
    return not pd.isna(value) and bool(value)


def _marks(line: pd.Series) -> str:
    return "".join(mark for name, (mark, _) in _MARKS.items() if _holds(line[name]))


def _bracketed(figure: float | None) -> str:
    return "" if pd.isna(figure) else f" [{percent(figure)}]"


def _gain_text(line: pd.Series) -> str:
    return f"{100 * line.gain:+.1f} ({100 * line.gain_low:+.1f} to {100 * line.gain_high:+.1f})"


def _pivot(lines: pd.DataFrame, text: Callable[[pd.Series], str]) -> pd.DataFrame:
    texts = {(line.source, line.target): text(line) for _, line in lines.iterrows()}
    rows, columns = lines.source.unique(), lines.sort_values("column").target.unique()
    return pd.DataFrame([[texts.get((row, column), "-") for column in columns] for row in rows], rows, columns)


def _score_table(panel: pd.DataFrame, papers: list[str]) -> pd.DataFrame:
    def text(line: pd.Series) -> str:
        spread = "" if pd.isna(line.spread) else f" ±{percent(line.spread)}"
        ours = percent(line.score) + spread + line.mark if line.seeds else "failed"
        return ours + _bracketed(line.paper)

    table, targets = _pivot(panel, text), panel.groupby("target")[["majority", "evaluated_rows"]].first()
    if targets.majority.notna().any():
        table.loc[_MAJORITY] = targets.majority.dropna().map(percent)
    for row, column in RANKING_BASELINES.items():
        for target, score in panel.dropna(subset=column).groupby("target")[column].first().items():
            if row not in set(panel.source):
                table.loc[row, target] = percent(score) + _bracketed(paper_figure(papers, row, target))
    table.loc["Evaluated rows"] = targets.evaluated_rows.dropna().map("{:,.0f}".format)
    scores = _scores_with_mean(panel)
    if _MEAN in scores and _MEAN not in table:
        table[_MEAN] = scores[_MEAN].dropna().map(percent)
    return table.fillna("-")


def _scores_with_mean(panel: pd.DataFrame) -> pd.DataFrame:
    """Return the scores of sources by targets. The mean is over the targets that every row has a score on."""
    scores = panel.dropna(subset="score").pivot(index="source", columns="target", values="score").astype(float)
    complete = scores.dropna(axis="columns")
    return scores.assign(**{_MEAN: complete.mean(axis="columns")}) if complete.shape[1] > 1 else scores


def _best_cells(panel: pd.DataFrame) -> set[tuple[str, str]]:
    """Return the (source, column) of each column's highest score, as it is printed. SELF is no contestant."""
    scores = _scores_with_mean(panel).drop(index=SELF, errors="ignore").round(3)
    return {(source, name) for name, column in scores.items() for source in column.index[column == column.max()]}


def _ranking_table(sources: pd.DataFrame) -> pd.DataFrame:
    scored = sources.dropna(subset="score").sort_values(["column", "score"], ascending=[True, False])
    named = {
        target: {rank: f"{one.source} ({percent(one.score)}{one.mark})" for rank, one in enumerate(own.itertuples(), 1)}
        for target, own in scored.groupby("target", sort=False)
    }
    return pd.DataFrame(named).fillna("-") if scored.source.nunique() > 1 else pd.DataFrame()


def _evidence_table(panel: pd.DataFrame) -> pd.DataFrame:
    """Compare the two forms of a dataset: as a source for the other datasets, and as a target."""
    scored = panel.dropna(subset="score")
    source, target = scored.source.map(entry_of), scored.target.map(entry_of)
    table = {}
    for family in (name.removesuffix("_sent") for name in dict.fromkeys([*source, *target]) if name.endswith("_sent")):
        forms = [f"{family}_sent", f"{family}_para"]
        others = ~source.isin([*forms, SELF, SELF_FEW_SHOT])
        for role, side, chosen in (
            ("as a source", source, ~target.isin(forms)),
            ("as a target", target, others),
            ("in-domain", target, source == SELF),
        ):
            means = [scored.score[chosen & (side == form)].mean() for form in forms]
            if not any(map(pd.isna, means)):
                table[f"{family}, {role}"] = list(map(percent, means))
    return pd.DataFrame.from_dict(table, orient="index", columns=["Sentences", "Paragraphs"])
