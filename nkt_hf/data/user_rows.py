"""Read what a command needs from a user's table, and keep each record as it is, to be handed back with the results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from datasets import Dataset

from nkt_hf.data import schema
from nkt_hf.data.files.loaded import records_of
from nkt_hf.data.files.records import Record
from nkt_hf.data.files.roles import TableOptions
from nkt_hf.data.files.tables import numbered
from nkt_hf.data.files.text_rows import TextColumns, TextRow
from nkt_hf.data.specs import TWO_WAY, in_catalog, load_spec, own_table
from nkt_hf.labels import NOT_ENOUGH_INFO

Row = tuple[str, str, int]


@dataclass(frozen=True)
class Claim:
    """A user's record and its place. `row` is its claim, evidence and `num_labels`, or why it cannot be read."""

    place: str
    record: Record
    row: Row | str

    @property
    def kept_columns(self) -> Record:
        return self.record

    @property
    def texts(self) -> tuple[str, str]:
        """The claim and its evidence. A record that cannot be read shows its place instead."""
        return (self.place, "") if isinstance(self.row, str) else self.row[:2]


def read_claims(
    spec: str, num_labels: int | None, data_dir: str | None, options: TableOptions, with_evidence: bool
) -> Iterator[Claim]:
    """Yield each record's claim. Its label system is `num_labels`, or else its own column's, or else three-way."""

    def row(values: Record) -> Row:
        return values["claim"], values.get("evidence", ""), num_labels or values.get("num_labels") or 3

    if not with_evidence:
        options = replace(options, columns={**options.columns, "evidence": None})
    table = None if spec.endswith(TWO_WAY) else own_table(spec, "validation")
    if table is None:
        for number, record in enumerate(records_of(load_spec(spec, "validation", data_dir, options)), 1):
            yield Claim(f"{spec}, row {number}", record, row(record))
        return
    for pair in options.read(table, ("claim", "evidence", "num_labels"), strict=False):
        yield Claim(pair.place, pair.record, pair.problem or row(pair.values))


def labelled_claims(spec: str, data_dir: str | None, options: TableOptions) -> Dataset:
    """Load labelled claims, for which a column of evidence is optional."""
    table = own_table(spec, "validation")
    if table is not None and "evidence" not in options.columns:
        first = next(options.read(table, ["claim"]))
        if not options.candidates("evidence", list(first.record)):
            options = replace(options, columns={**options.columns, "evidence": None})
    return load_spec(spec, "validation", data_dir, options)


def read_text_rows(spec: str, data_dir: str | None, options: TableOptions, with_sources: bool) -> list[TextRow]:
    """Return the texts of a table or of a catalog dataset. `with_sources` requires a column of sources."""
    columns = TextColumns(options.columns, with_sources)
    if not in_catalog(spec):
        return columns.read_file(Path(spec), options.encoding, options.sheet)
    return columns.read(numbered(records_of(load_spec(spec, "validation", data_dir)), spec), spec)


def weighted_records(spec: str, options: TableOptions, rows: Dataset, column: str) -> Iterator[Record]:
    """Yield a spec's records with the alpha and the `column` of its weighted `rows`.

    A user's table keeps its own columns, and other data has the standard ones.
    """
    table = own_table(spec, "train")
    if table is None:
        yield from records_of(rows)
        return
    is_two_way = spec.endswith(TWO_WAY)
    kept = (pair for pair in options.read(table) if not (is_two_way and pair.values["label"] >= NOT_ENOUGH_INFO))
    values = schema.alphas(rows) if column == "alpha" else schema.log_probabilities(rows, column)
    for pair, alpha, value in zip(kept, schema.alphas(rows).tolist(), values.tolist(), strict=True):
        changed: Record = {pair.names.get("alpha", "alpha"): alpha, pair.names.get(column, column): value}
        if is_two_way and "num_labels" in pair.names:
            changed[pair.names["num_labels"]] = 2
        yield pair.record | changed
