"""Verify a whole table, of any length, and hand its records back with their verdicts."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace

from nkt_hf.data.files.loaded import records_of
from nkt_hf.data.files.records import Record
from nkt_hf.data.files.roles import TableOptions
from nkt_hf.data.specs import TWO_WAY, load_spec, own_table
from nkt_hf.inference.reader import Row
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS, label_system

Claims = Iterator[tuple[Record, Row]]


def read_claims(
    spec: str, num_labels: int | None, data_dir: str | None, options: TableOptions, with_evidence: bool = True
) -> Claims:
    """Yield each record as it is, with what to ask about it. A file's labels are neither needed nor read.

    A row's label system is `num_labels`, or else its own `num_labels` column, or else three-way.
    """
    if not with_evidence:
        options = replace(options, columns={**options.columns, "evidence": None})
    if not spec.endswith(TWO_WAY) and (table := own_table(spec, "validation")) is not None:
        found = ((pair.record, pair.values) for pair in options.read(table, ("claim", "evidence", "num_labels")))
    else:
        found = ((record, record) for record in records_of(load_spec(spec, "validation", data_dir, options)))
    for record, row in found:
        yield record, (row["claim"], row.get("evidence", ""), num_labels or row.get("num_labels") or 3)


def verdict_fields(verdict: Verdict, cites: bool = False, nested: bool = False) -> Record:
    """Return a verdict as columns. With `cites` they name the passage that decided, and any that says the opposite."""
    probabilities = {f"p_{label}": verdict.probabilities.get(label, 0.0) for label in LABELS}
    fields: Record = {
        "verdict": verdict.label,
        **probabilities,
        "truncated": verdict.truncated,
        "unsure": verdict.unsure,
    }
    if not cites:
        return fields
    against = [
        one for one in verdict.passages if verdict.disputed and one.label in set(label_system(2)) - {verdict.label}
    ]
    fields["disputed"] = verdict.disputed
    for prefix, passages in (("cited", verdict.passages), ("opposing", against)):
        for name in ("file", "position", "text"):
            fields[f"{prefix}_{name}"] = (getattr(passages[0], name) if passages else None) or ""
    return fields | ({"passages": [asdict(passage) for passage in verdict.passages]} if nested else {})


def extended(pairs: Iterable[tuple[Record, Record]]) -> Iterator[Record]:
    """Yield each record with its added fields. If it has one of them already, they all get the prefix `nkt_`."""
    for record, added in pairs:
        while added.keys() & record.keys():
            added = {f"nkt_{name}": value for name, value in added.items()}
        yield record | added
