"""An audit, as plain words, JSON or a page."""

import copy
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from datasets import Dataset

from nkt_hf.bias.audit import measure
from nkt_hf.disk import write_text
from nkt_hf.errors import DataError
from nkt_hf.reports.audit_problems import problems
from nkt_hf.reports.pages import render

_SHOWN = 3
_BELOW_CHANCE = (
    " Similar texts have opposite labels in different folds, as in a symmetric set, and that can hide a leak. "
    "Give such rows one `group`, and audit again."
)


@dataclass(frozen=True)
class AuditReport:
    """What `audit` found.

    Example:
        >>> report = nkt_hf.audit(nkt_hf.load("starter"))
        >>> report.to_dict()["rows"], report.failures(max_shared=0.01)
        (322, [])
        >>> page = report.to_html("audit.html")
    """

    name: str
    findings: dict[str, Any] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        found = list(map(asdict, problems(self.findings)))
        return {"name": self.name, "problems": found, "summary": self.summary(), **copy.deepcopy(self.findings)}

    def to_json(self, path: str | PathLike[str]) -> None:
        write_text(Path(path), json.dumps(self.to_dict(), indent=2) + "\n")

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """Return one self-contained page, and write it to `path` if that is given."""
        page = audit_page(self)
        if path is not None:
            write_text(Path(path), page)
        return page

    def summary(self) -> list[str]:
        """Return the findings as sentences."""
        findings = self._classifiers(), self._phrases(), self._repeats(), self._weights(), self._overlap()
        return [*chain(*findings), *self.findings["notes"]]

    def __str__(self) -> str:
        found = [f"- {one.title}. {one.finding}\n  What to do: {one.advice}" for one in problems(self.findings)]
        head = f"{self.name}: {self.findings['rows']:,} rows"
        measured = (f"- {line}" for line in self.summary())
        return "\n".join([head, *(found or ["- No shortcut was found."]), "", "Measurements:", *measured])

    def failures(self, max_leak: float | None = None, max_shared: float | None = None) -> list[str]:
        """Return the limits that the data breaks, or that could not be checked.

        Args:
            max_leak: How far above chance the claim-only classifier may be. If the rows brought an `alpha`, this
                limits the balance of the weighted set.
            max_shared: The largest share of a split's rows whose claim or evidence may occur in an earlier split.
        """
        failed, found, weights = [], self.findings["classifiers"]["claim"], self.findings["weights"]
        if max_leak is not None and "skipped" in found:
            failed.append(f"The leak cannot be measured: {found['skipped']}.")
        elif max_leak is not None:
            score = found["weighted" if weights and weights["method"] is None else "plain"]
            leak = score["value"] - found["chance"]
            if score["leaks"] and leak > max_leak:
                failed.append(f"The claim alone scores {leak:.3f} above chance, and the limit is {max_leak}.")
            elif found["plain"]["below_chance"]:
                failed.append(f"The leak cannot be measured: the claim alone scores below chance.{_BELOW_CHANCE}")
        if max_shared is None:
            return failed
        if not self.findings["shared"]:
            failed.append("Shared rows cannot be counted: there is only one split.")
        for pair in self.findings["shared"]:
            share = max(pair["claim"], pair["evidence"]) / pair["rows"]
            if share > max_shared:
                failed.append(
                    f"{share:.3f} of {pair['split']} is in {pair['with']} too, and the limit is {max_shared}."
                )
        return failed

    def _classifiers(self) -> Iterator[str]:
        for text, found in self.findings["classifiers"].items():
            if "skipped" in found:
                yield f"No classifier was trained on the {text} alone: {found['skipped']}."
                continue
            plain = found["plain"]
            if plain["leaks"]:
                finding = "gives the label away"
            elif plain["below_chance"]:
                finding = "scores below chance, so a leak cannot be ruled out"
            elif plain["low"] > found["chance"]:
                finding = "may hint at the label, too faintly to call it a leak"
            else:
                finding = "tells no more than chance could"
            remark = _BELOW_CHANCE if plain["below_chance"] else ""
            yield (
                f"The {text} alone {finding}: "
                f"a classifier that sees nothing else scores {plain['value']:.1%} ({plain['low']:.1%} to "
                f"{plain['high']:.1%}), where chance is {found['chance']:.1%}.{remark}"
            )

    def _overlap(self) -> Iterator[str]:
        found = self.findings["overlap"]
        if "skipped" not in found and found["plain"]["leaks"]:
            yield (
                "The share of a claim's words that its evidence has predicts the label too: by it alone, a classifier "
                f"scores {found['plain']['value']:.1%}. "
                "A model may learn to accept false claims that copy their evidence."
            )

    def _phrases(self) -> Iterator[str]:
        real = [phrase for phrase in self.findings["phrases"] + self.findings["words"] if phrase["significant"]]
        for label in dict.fromkeys(phrase["label"] for phrase in real):
            own = sorted((one for one in real if one["label"] == label), key=lambda one: -one["p_label"])[:_SHOWN]
            listed = ", ".join(f'"{phrase["ngram"]}" ({phrase["p_label"]:.0%})' for phrase in own)
            yield f"These phrases point to {label}, which has {own[0]['p_label_overall']:.0%} of all phrases: {listed}."
        if not real:
            yield "No phrase leans to a label by more than chance would in this many rows."

    def _repeats(self) -> Iterator[str]:
        duplicates, conflicts = (self.findings[kind]["rows"] for kind in ("duplicates", "conflicts"))
        if duplicates or conflicts:
            yield f"Rows that repeat an earlier one: {duplicates:,}. Rows with conflicting labels: {conflicts:,}."
        for pair in self.findings["shared"]:
            if pair["claim"] or pair["evidence"]:
                yield (
                    f"Of the {pair['rows']:,} rows of {pair['split']}, {pair['claim']:,} have their claim and "
                    f"{pair['evidence']:,} their evidence in {pair['with']} too."
                )

    def _weights(self) -> Iterator[str]:
        weights, found = self.findings["weights"], self.findings["classifiers"]["claim"]
        if weights is None or "skipped" in found:
            return
        weighting = f"weights by the method {weights['method']}" if weights["method"] else "the rows' own alpha"
        if weights["alpha_min"] == weights["alpha_max"] == 0:
            if self.findings["held_out"] is None:
                yield f"Under {weighting}, every row counts the same."
            else:
                yield self._held_out(
                    "the probe's log-probabilities, in a product of experts", weights["method"] is None
                )
            return
        yield self._held_out(weighting, is_own_alpha=weights["method"] is None)
        yield (
            f"The weighted rows are worth {weights['effective_size']:.0%} of their number. Scored under the weights "
            f"themselves, the claim alone gets {found['weighted']['value']:.1%}, which is "
            f"{'still above chance' if found['weighted']['leaks'] else 'no clear leak'}. That is the balance of the "
            "weighted set, and not what a model would learn from it."
        )

    def _held_out(self, weighting: str, is_own_alpha: bool) -> str:
        found = self.findings["held_out"]
        rows = f"{found['rows']:,} held-out rows" + (f" of {found['split']}" if found["split"] else "")
        sentences = [
            f"On {rows}, the claim alone scores {found['plain']['value']:.1%} when it is trained without weights, "
            f"and {found['weighted']['value']:.1%} when it is trained under {weighting}."
        ]
        if found["removed"] is not None and found["removed"] > 0:
            sentences.append(
                f"By the gold label's probability, they remove {min(found['removed'], 1):.0%} of the shortcut."
            )
        elif found["removed"] is not None:
            sentences.append("By the gold label's probability, they remove none of the shortcut.")
        if is_own_alpha and not found["split"]:
            sentences.append("That may be optimistic if the alpha was fitted on these rows too: add a test split.")
        return " ".join(sentences)


def weights_help(report: AuditReport) -> bool:
    """Say whether the audit fitted weights of its own, and they removed some of a shortcut on held-out rows."""
    weights, held_out = report.findings["weights"], report.findings["held_out"]
    has_fitted = weights and weights["method"] and weights["alpha_min"] < weights["alpha_max"]
    return bool(has_fitted and held_out and (held_out["removed"] or 0) > 0)


def audit_page(report: AuditReport, embedded: bool = False) -> str:
    return render("audit.html", embedded, weights_help=weights_help(report), **report.to_dict())


def audit(
    dataset: Dataset | Mapping[str, Dataset], method: str | None = "probe", top_k: int = 5, name: str = "The data"
) -> AuditReport:
    """Find out whether labels can be predicted without the evidence, by which phrases, and whether weights help.

    Args:
        dataset: Labelled rows. Of several splits, train or else the first is audited, and all are compared.
        method: The `neutralize` method whose weights are tested, if the rows have no `alpha`. None tests no weights.
        top_k: How many phrases of each label to list.
        name: What the report calls the data.

    Example:
        >>> print(nkt_hf.audit(nkt_hf.load("starter"), name="starter"))
        starter: 322 rows
        - The claim alone ...
    """
    splits = dict(dataset) if isinstance(dataset, Mapping) else {"the rows": dataset}
    if not splits:
        raise DataError("There is no split to audit.")
    return AuditReport(name, measure({key: splits[key] for key in sorted(splits, key="train".__ne__)}, method, top_k))
