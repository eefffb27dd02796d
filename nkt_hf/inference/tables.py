"""Verify a whole table, of any length, and hand its records back with their verdicts."""

from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path

from nkt_hf.data.pairs import TableOptions
from nkt_hf.data.specs import file_of, is_file, load_spec
from nkt_hf.data.tables import Record
from nkt_hf.data.writing import records_of
from nkt_hf.inference.verifier import Row, Verifier
from nkt_hf.labels import LABELS

Claims = Iterator[tuple[Record, Row]]


def read_claims(spec: str, num_labels: int | None, data_dir: str | None, options: TableOptions) -> Claims:
    """Yield each record as it is, with what to ask about it. A file's labels are neither needed nor read.

    A row's label system is `num_labels`, or else its own `num_labels` column, or else three-way.
    """
    if is_file(spec) and file_of(spec) == Path(spec):
        found = ((pair.record, pair.values) for pair in options.read(Path(spec), ("claim", "evidence", "num_labels")))
    else:
        found = ((record, record) for record in records_of(load_spec(spec, "validation", data_dir, options)))
    for record, row in found:
        yield record, (row["claim"], row.get("evidence", ""), num_labels or row.get("num_labels") or 3)


def with_verdicts(
    claims: Iterable[tuple[Record, Row]], verifier: Verifier, total: int | None = None
) -> Iterator[Record]:
    """Yield each record with `verdict`, `p_<label>` and `truncated`. If it has one, they get the prefix `nkt_`."""
    records, rows = tee(claims)
    for verdict, (record, _) in zip(verifier.stream((row for _, row in rows), total), records, strict=True):
        probabilities = {f"p_{label}": verdict.probabilities.get(label, 0.0) for label in LABELS}
        added: Record = {"verdict": verdict.label, **probabilities, "truncated": verdict.truncated}
        while added.keys() & record.keys():
            added = {f"nkt_{name}": value for name, value in added.items()}
        yield record | added
