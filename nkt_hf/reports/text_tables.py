"""Checked texts as records: one for each text in JSON, and one for each sentence in a sheet."""

from collections.abc import Iterator, Sequence

from nkt_hf.data.files.records import Record
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.inference.text_verdicts import NO_CLAIM, SentenceVerdict, TextVerdict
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


def sentence_records(rows: Sequence[TextRow], answers: Sequence[TextVerdict | str]) -> Iterator[Record]:
    taken = {name for row in rows for name in kept_columns(row)}
    for number, (row, answer) in enumerate(zip(rows, answers, strict=True), 1):
        whole: Record = {"text_number": number, "text_verdict": None, "supported_share": None}
        if isinstance(answer, str):
            added = [whole | dict.fromkeys(_fields(_NO_SENTENCE)) | {"error": answer}]
        else:
            whole |= {"text_verdict": answer.label, "supported_share": answer.supported_share}
            added = [whole | _fields(sentence) for sentence in answer.sentences or [_NO_SENTENCE]]
        yield from (with_columns(kept_columns(row), fields, taken) for fields in added)


def _fields(sentence: SentenceVerdict) -> Record:
    cited = sentence.passages[0] if sentence.passages else None
    return {
        "sentence": sentence.text,
        "verdict": sentence.label,
        **{f"p_{label}": sentence.probabilities.get(label) for label in LABELS},
        "unsure": sentence.unsure,
        **{f"cited_{name}": getattr(cited, name, None) or "" for name in ("file", "position", "text")},
        "kind": sentence.kind,
        "start": sentence.start,
        "end": sentence.end,
        "checked_claim": sentence.claim,
        "evidence_read": sentence.evidence,
    }
