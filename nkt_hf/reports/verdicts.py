"""Verdicts and ranked passages, for a terminal and as a page."""

from collections import Counter
from collections.abc import Sequence

from nkt_hf.data.specs import public_name
from nkt_hf.inference.ranker import Hit
from nkt_hf.inference.verdicts import Citation, Verdict
from nkt_hf.labels import LABELS
from nkt_hf.reports.pages import render
from nkt_hf.retrieval.index import PassageIndex

_WORDS = dict(zip(LABELS, ("Supported", "Refuted", "Not enough information"), strict=True))
_SAYS = dict(zip(LABELS, ("supports the claim", "refutes the claim", "does not settle it"), strict=True))


def verdicts_page(rows: Sequence[tuple[str, str, Verdict | str]], model: str, index: PassageIndex | None = None) -> str:
    """Return a page for claims with their evidence and verdicts, for a reader who does not code.

    A claim that could not be checked has the reason in place of a verdict.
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
    notes = {
        "no evidence": not has_evidence,
        "the evidence was cut": verdict.truncated,
        "unsure": verdict.unsure,
        "passages disagree": verdict.disputed,
    }
    head = f"{verdict.label:16}{verdict.probabilities[verdict.label]:4.0%}  {_one_line(claim)}"
    cited = [one for one in verdict.passages if one.label in LABELS[:2]] or verdict.passages[:1]
    lines = [f"    {passage.label:16}{_quoted(passage)}" for passage in cited]
    return "\n".join([head + "".join(f" ({note})" for note, holds in notes.items() if holds), *lines])


def hit_lines(claim: str, hits: Sequence[Hit]) -> str:
    return "\n".join([_one_line(claim), *(f"    {hit.score:6.2f}  {_quoted(hit)}" for hit in hits)])


def _quoted(passage: Hit | Citation) -> str:
    return (f"{passage.file}, {passage.position}: " if passage.file else "") + _one_line(passage.text)


def _one_line(text: str) -> str:
    return " ".join(text.split())
