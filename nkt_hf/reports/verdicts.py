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

SUPPORTS, REFUTES, UNKNOWN = LABELS
_WORDS = dict(zip(LABELS, ("Supported", "Refuted", "Not enough information"), strict=True))
_CAUSES = {
    True: "its evidence was found",
    False: "its evidence was not found",
    None: "the row gives no evidence, so whether it was found is not known",
}
_SAYS = dict(zip(LABELS, ("supports the claim", "refutes the claim", "does not settle it"), strict=True))


def key_passages(verdict: Verdict) -> dict[str, Citation]:
    """Return the passage that decided, or one for each side of a dispute, keyed by its role."""
    if verdict.disputed:
        first = {passage.label: passage for passage in reversed(verdict.passages)}
        return {"supported by": first[SUPPORTS], "refuted by": first[REFUTES]}
    role = "nearest" if verdict.label == UNKNOWN else "by"
    return {role: verdict.passages[0]} if verdict.passages else {}


def unsupported_words(verdict: Verdict) -> str:
    return "; ".join(span.text for span in verdict.spans)


def verdicts_page(
    rows: Sequence[tuple[str, str, Verdict | str]], model: str, index: "PassageIndex | None" = None
) -> str:
    """Return a page for claims with their evidence and verdicts, for a reader who does not code.

    A claim that could not be checked has its error message in place of a verdict.
    """
    verdicts = [verdict for _, _, verdict in rows if isinstance(verdict, Verdict)]
    counts = Counter(verdict.label for verdict in verdicts)
    return render(
        "verdicts.html",
        rows=rows,
        counts={label: counts[label] for label in LABELS if counts[label]},
        failures=len(rows) - counts.total(),
        has_spans=any(verdict.spans for verdict in verdicts),
        model=public_name(model),
        cites=index is not None,
        unreadable=index.unreadable if index else {},
        words=_WORDS,
        says=_SAYS,
        key_passages=key_passages,
    )


def verdict_lines(claim: str, verdict: Verdict, has_evidence: bool = True) -> str:
    """Return a claim with its label and probability, and under it the reason, the spans and the key passages."""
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
    lines = [f"    {one_line(verdict.reason)}"] if verdict.reason else []
    lines += [f"    {'unsupported':16}{one_line(unsupported_words(verdict))}"] if verdict.spans else []
    lines += [f"    {passage.label:16}{quoted(passage)}" for passage in key_passages(verdict).values()]
    return "\n".join([head + "".join(f" ({note})" for note, holds in notes.items() if holds), *lines])


def hit_lines(claim: str, hits: Sequence["Hit"]) -> str:
    return "\n".join([one_line(claim), *(f"    {hit.score:6.2f}  {quoted(hit)}" for hit in hits)])


def quoted(passage: "Hit | Citation") -> str:
    source = f"{passage.file}, {passage.position}: " if passage.file else ""
    return source + (f"[{passage.context}] " if passage.context else "") + one_line(passage.text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def printable(text: str) -> str:
    """Replace the control characters, which would move a terminal's cursor and could overwrite a verdict."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)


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
