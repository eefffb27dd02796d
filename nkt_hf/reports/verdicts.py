"""Verdicts and ranked passages, for a terminal and as a page."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from nkt_hf.data.specs import public_name
from nkt_hf.inference.verdicts import Citation, Verdict
from nkt_hf.labels import LABELS
from nkt_hf.markdown import markdown_table, percent
from nkt_hf.reports.pages import render

if TYPE_CHECKING:
    from nkt_hf.inference.ranker import Hit
    from nkt_hf.retrieval.index import PassageIndex

_WORDS = dict(zip(LABELS, ("Supported", "Refuted", "Not enough information"), strict=True))
_CAUSES = {
    True: "its evidence was found",
    False: "its evidence was not found",
    None: "the row gives no evidence, so whether it was found is not known",
}
_SAYS = dict(zip(LABELS, ("supports the claim", "refutes the claim", "does not settle it"), strict=True))


def verdicts_page(
    rows: Sequence[tuple[str, str, Verdict | str]], model: str, index: "PassageIndex | None" = None
) -> str:
    """Return a page for claims with their evidence and verdicts, for a reader who does not code.

    A claim that could not be checked has its error message in place of a verdict.
    """
    counts = Counter(verdict.label for _, _, verdict in rows if isinstance(verdict, Verdict))
    return render(
        "verdicts.html",
        rows=rows,
        counts={label: counts[label] for label in LABELS if counts[label]},
        failures=len(rows) - counts.total(),
        model=public_name(model),
        cites=index is not None,
        documents=len(index.hashes) if index else 0,
        unreadable=index.unreadable if index else {},
        words=_WORDS,
        says=_SAYS,
    )


def verdict_lines(claim: str, verdict: Verdict, has_evidence: bool = True) -> str:
    """Return a claim with its label and probability, and under it the reason and the passages that decided."""
    notes = {
        "no evidence": not has_evidence,
        "the evidence was too long to read whole": verdict.truncated,
        "unsure": verdict.unsure,
        "passages disagree": verdict.disputed,
    }
    probability = verdict.probabilities[verdict.label]
    # The probabilities are the model's own, so that of a withheld verdict's label would mislead.
    shown = f"{probability:.0%}" if probability == max(verdict.probabilities.values()) else ""
    head = f"{verdict.label:16}{shown:>4}  {one_line(claim)}"
    cited = [one for one in verdict.passages if one.label in LABELS[:2]] or verdict.passages[:1]
    if verdict.truncated and all(passage.file is None for passage in cited):  # Sentences of long evidence are many.
        cited = cited[:1]
    lines = [f"    {one_line(verdict.reason)}"] if verdict.reason else []
    lines += [f"    {passage.label:16}{quoted(passage)}" for passage in cited]
    return "\n".join([head + "".join(f" ({note})" for note, holds in notes.items() if holds), *lines])


def hit_lines(claim: str, hits: Sequence["Hit"]) -> str:
    return "\n".join([one_line(claim), *(f"    {hit.score:6.2f}  {quoted(hit)}" for hit in hits)])


def quoted(passage: "Hit | Citation") -> str:
    source = f"{passage.file}, {passage.position}: " if passage.file else ""
    return source + (f"[{passage.context}] " if passage.context else "") + one_line(passage.text)


def one_line(text: str) -> str:
    """Collapse white space, and replace the control characters that would move a terminal's cursor."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", " ".join(text.split()))


def document_scores_text(scores: Mapping[str, Mapping[str, Any]]) -> str:
    """Return the table of `nkt evaluate --documents`, and under it each error with the passages that were cited."""
    header = ["Data", "Rows", "Accuracy", "Macro-F1", "Majority class", "False or unsupported, yet supported"]
    table, lines = [], []
    for name, found in scores.items():
        shares = (percent(found[key]) for key in ("accuracy", "macro_f1", "majority_accuracy"))
        wrongly = f"{found['wrongly_supported']:,} of {found['false_or_unsupported']:,}"
        table.append([name, f"{found['rows']:,}", *shares, wrongly])
        for error in found["errors"]:
            cause = _CAUSES[error["evidence_found"]] if error["label"] in LABELS[:2] else "there is no evidence to find"
            verdict = verdict_lines(error["claim"], Verdict.from_dict(error["verdict"]))
            lines.append(f"\nShould be {error['label']}; {cause}.\n{verdict}")
    return "\n".join([markdown_table(header, table), *lines])
