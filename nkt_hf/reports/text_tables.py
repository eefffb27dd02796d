"""Checked texts as records: one for each text in JSON, and one for each sentence in a sheet."""

from collections.abc import Sequence

from nkt_hf.data.files.records import Record
from nkt_hf.data.files.reviewed import CHECKED_CLAIM, CORRECTED_EVIDENCE, CORRECTION, EVIDENCE_READ
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.checking.results import NO_CLAIM, SentenceVerdict, TextVerdict
from nkt_hf.labels import LABELS
from nkt_hf.reports.columns import with_columns

_NO_SENTENCE = SentenceVerdict(NO_CLAIM, {}, False, text="", start=0, end=0, kind="")


def text_record(row: TextRow, answer: TextVerdict | str) -> Record:
    """Return the row's own record, with the fields of `TextVerdict.to_dict` or with an `error`."""
    if isinstance(answer, str):
        return with_columns(row.record, {"error": answer})
    fields = answer.to_dict()
    if row.record:
        del fields["text"]
    return with_columns(row.record, fields)


def kept_columns(row: TextRow) -> Record:
    """Return the row's own columns but the text and the sources, which a sheet would repeat for each sentence."""
    columns = row.columns or {}
    return {
        name: value for name, value in row.record.items() if name not in (columns.get("text"), columns.get("sources"))
    }


def sentence_records(
    rows: Sequence[TextRow], answers: Sequence[TextVerdict | str], doubtful_first: bool = False
) -> list[Record]:
    """Return a sheet with a row for each sentence, and with empty columns for a reviewer."""
    taken = {name for row in rows for name in kept_columns(row)}
    has_failures = any(isinstance(answer, str) for answer in answers)
    records = []
    for number, (row, answer) in enumerate(zip(rows, answers, strict=True), 1):
        whole: Record = {"text_number": number, "text_verdict": None, "supported_share": None}
        if isinstance(answer, str):
            found = [(0.0, whole | dict.fromkeys(_fields(_NO_SENTENCE)) | {"error": answer})]
        else:
            whole |= {"text_verdict": answer.label, "supported_share": answer.supported_share}
            no_error = {"error": None} if has_failures else {}
            found = [(one.doubt, whole | _fields(one) | no_error) for one in answer.sentences or [_NO_SENTENCE]]
        records += [(doubt, with_columns(kept_columns(row), fields, taken)) for doubt, fields in found]
    if doubtful_first:
        records.sort(key=lambda pair: -pair[0])
    return [record for _, record in records]


def _fields(sentence: SentenceVerdict) -> Record:
    cited = sentence.passages[0] if sentence.passages else None
    return {
        "sentence": sentence.text,
        "verdict": sentence.label,
        CORRECTION: None,
        CORRECTED_EVIDENCE: None,
        **{f"p_{label}": sentence.probabilities.get(label) for label in LABELS},
        "unsure": sentence.unsure,
        **{f"cited_{name}": getattr(cited, name, None) or "" for name in ("file", "position", "text")},
        "kind": sentence.kind,
        "start": sentence.start,
        "end": sentence.end,
        CHECKED_CLAIM: sentence.claim,
        EVIDENCE_READ: sentence.evidence,
    }
