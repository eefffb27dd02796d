"""Checked texts as records: one for each text in JSON, and one for each sentence in a sheet."""

import textwrap
from collections.abc import Sequence

from nkt_hf.checking.results import NO_CLAIM, SentenceVerdict, TextVerdict
from nkt_hf.data.files.records import Record
from nkt_hf.data.files.reviewed import CHECKED_CLAIM, CORRECTED_EVIDENCE, CORRECTION, EVIDENCE_READ
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.labels import LABELS
from nkt_hf.reports.claim_tables import passage_columns
from nkt_hf.reports.columns import renamed
from nkt_hf.reports.verdicts import unsupported_words

_NO_SENTENCE = SentenceVerdict(NO_CLAIM, {}, False, text="", start=0, end=0, kind="")
_RENAMED_ALONE = (
    *("error", "reason", "unread", "disputed", "cited_correctly", "score", "unsupported_words", "turn"),
    *("opposing_file", "opposing_position", "opposing_text"),
)
_RENAMED_TOGETHER_IN_JSON = {"label", "supported_share", "sentences"}
# A folder may have thousands of unread files, and every row of a sheet lists them.
_LONGEST_UNREAD = 10_000


def text_record(row: TextRow, answer: TextVerdict | str) -> Record:
    """Return the row's own record, with the fields of `TextVerdict.to_dict` or with an `error`."""
    fields = {"error": answer} if isinstance(answer, str) else answer.to_dict()
    if row.turn:
        fields = {"turn": row.turn, **fields}
    elif row.record:
        fields.pop("text", None)
    return row.record | renamed(fields, row.record, alone=fields.keys() - _RENAMED_TOGETHER_IN_JSON)


def sentence_records(
    rows: Sequence[TextRow], answers: Sequence[TextVerdict | str], doubtful_first: bool = False
) -> list[Record]:
    """Return a sheet with a row for each sentence, and with empty columns for a reviewer."""
    taken = {name for row in rows for name in row.kept_columns}
    turns = [{"turn": row.turn} for row in rows] if any(row.turn for row in rows) else [{}] * len(rows)
    records = [
        (doubt, row.kept_columns | renamed({"text_number": number, **turn, **fields}, taken, _RENAMED_ALONE))
        for number, (row, turn, answer) in enumerate(zip(rows, turns, answers, strict=True), 1)
        for doubt, fields in _sentence_rows(answer)
    ]
    if doubtful_first:
        records.sort(key=lambda pair: -pair[0])
    return [record for _, record in records]


def _sentence_rows(answer: TextVerdict | str) -> list[tuple[float, Record]]:
    """Return each sentence's doubt and columns. A text that failed gets one row, which is empty but for `error`."""
    if isinstance(answer, str):
        [(_, fields)] = _sentence_rows(TextVerdict("", []))
        return [(0.0, dict.fromkeys(fields) | {"error": answer})]
    whole: Record = {"text_verdict": answer.label, "score": answer.score, "supported_share": answer.supported_share}
    unread = textwrap.shorten(" ".join(f"{name}: {cause}" for name, cause in answer.unread.items()), _LONGEST_UNREAD)
    return [(one.doubt, whole | _fields(one) | {"unread": unread}) for one in answer.sentences or [_NO_SENTENCE]]


def _fields(sentence: SentenceVerdict) -> Record:
    return {
        "sentence": sentence.text,
        "verdict": sentence.label,
        "reason": sentence.reason,
        "unsupported_words": unsupported_words(sentence),
        CORRECTION: None,
        CORRECTED_EVIDENCE: None,
        **{f"p_{label}": sentence.probabilities.get(label) for label in LABELS},
        "unsure": sentence.unsure,
        "disputed": sentence.disputed,
        "cited_correctly": sentence.cited_correctly,
        **passage_columns(sentence, ("file", "position", "text")),
        "kind": sentence.kind,
        "start": sentence.start,
        "end": sentence.end,
        CHECKED_CLAIM: sentence.claim,
        EVIDENCE_READ: sentence.evidence,
    }
