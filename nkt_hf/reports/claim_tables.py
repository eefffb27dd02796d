"""The columns that `nkt verify` and `nkt rank` add to a row."""

from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from nkt_hf.data.files.records import Record
from nkt_hf.data.files.reviewed import CORRECTED_EVIDENCE, CORRECTION, EVIDENCE_READ
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS
from nkt_hf.reports.columns import renamed
from nkt_hf.reports.verdicts import key_passages, unsupported_words

if TYPE_CHECKING:
    from nkt_hf.inference.ranker import Hit

HIT_COLUMNS = ("rank", "score", "file", "position", "passage")
_NO_VERDICT = Verdict("", {}, False)
_RENAMED_ALONE = ("error", "reason", "spans", "unsupported_words")


def verdict_columns(answer: Verdict | str, taken: Collection[str], cites: bool, is_json: bool) -> Record:
    """Return the columns for a row's verdict, or for its error message.

    Args:
        answer: The verdict, or why the row has none.
        taken: The names of the table's own columns.
        cites: Whether documents were searched. The passage that decided is then named, and any that contradicts it.
        is_json: JSON gets the spans and all the passages. A sheet gets the spans' words, the evidence that was read
            and a reviewer's columns instead.
    """
    verdict = _NO_VERDICT if isinstance(answer, str) else answer
    fields: Record = {
        "verdict": verdict.label,
        **{f"p_{label}": verdict.probabilities.get(label, 0.0) for label in LABELS},
        "truncated": verdict.truncated,
        "unsure": verdict.unsure,
    }
    fields |= {"spans": verdict.to_dict()["spans"]} if is_json else {"unsupported_words": unsupported_words(verdict)}
    if cites:
        fields |= {"reason": verdict.reason, "disputed": verdict.disputed}
        fields |= passage_columns(verdict, ("file", "position", "text", "context"))
    if cites and is_json:
        fields["passages"] = verdict.to_dict()["passages"]
    if isinstance(answer, str):
        fields = dict.fromkeys(fields) | {"error": answer}
    if is_json:
        return renamed(fields, taken, _RENAMED_ALONE)
    # These are renamed as a group of their own, so that a user's `correction` does not rename `verdict`.
    review = renamed({EVIDENCE_READ: verdict.evidence, CORRECTION: None, CORRECTED_EVIDENCE: None}, taken)
    if not (cites or verdict.evidence):  # The model read the row's own evidence in full.
        del review[next(iter(review))]
    return renamed(fields, taken, _RENAMED_ALONE) | review


def passage_columns(verdict: Verdict, parts: Sequence[str]) -> Record:
    """Return `cited_*` for the passage that decided. In a dispute, that one supports and `opposing_*` refutes."""
    return {
        f"{role}_{part}": getattr(passage, part, None) or ""
        for role, passage in zip_longest(("cited", "opposing"), key_passages(verdict).values())
        for part in parts
    }


def hit_records(records: Sequence[Record], found: Sequence[Sequence["Hit"]]) -> Iterator[Record]:
    """Yield each record once for each passage that was found for it."""
    names = renamed(dict.fromkeys(HIT_COLUMNS), {name for record in records for name in record})
    for record, hits in zip(records, found, strict=True):
        for rank, hit in enumerate(hits, 1):
            yield record | dict(zip(names, (rank, hit.score, hit.file, hit.position, hit.text), strict=True))
