"""Read a table of claims, of any length, and hand its records back with their verdicts."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from nkt_hf.data.files.loaded import records_of
from nkt_hf.data.files.records import Record
from nkt_hf.data.files.reviewed import CORRECTED_EVIDENCE, CORRECTION, EVIDENCE_READ
from nkt_hf.data.files.roles import TableOptions
from nkt_hf.data.specs import TWO_WAY, load_spec, own_table
from nkt_hf.runs.journal import Answer
from nkt_hf.runs.long_runs import Question
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS, label_system
from nkt_hf.reports.columns import free_prefix, with_columns

_NO_VERDICT = Verdict("", {}, False)


@dataclass(frozen=True)
class Claim:
    """A record as it is, where it stands, and what to ask about it."""

    place: str
    record: Record
    question: Question

    @property
    def texts(self) -> tuple[str, str]:
        """The claim and its evidence. A record that could not be read goes by its place."""
        return (self.place, "") if isinstance(self.question, str) else self.question[:2]


def read_claims(
    spec: str, num_labels: int | None, data_dir: str | None, options: TableOptions, with_evidence: bool = True
) -> Iterator[Claim]:
    """Yield each record's claim. A file's labels are neither needed nor read.

    A row's label system is `num_labels`, or else its own `num_labels` column, or else three-way.
    """
    if not with_evidence:
        options = replace(options, columns={**options.columns, "evidence": None})
    table = None if spec.endswith(TWO_WAY) else own_table(spec, "validation")
    if table is None:
        for number, record in enumerate(records_of(load_spec(spec, "validation", data_dir, options)), 1):
            yield Claim(f"{spec}, row {number}", record, _question(record, num_labels))
        return
    for pair in options.read(table, ("claim", "evidence", "num_labels"), strict=False):
        yield Claim(pair.place, pair.record, pair.problem or _question(pair.values, num_labels))


def _question(values: Record, num_labels: int | None) -> Question:
    return values["claim"], values.get("evidence", ""), num_labels or values.get("num_labels") or 3


@dataclass(frozen=True)
class VerdictColumns:
    """The columns that are added to a table.

    Attributes:
        taken: The table's own columns. If they have one of ours, all of ours get the prefix `nkt_`.
        cites: Name the passage that decided, and any that says the opposite.
        nested: Also give all the passages, as JSON can. A sheet gets the reviewer's columns instead.
        with_error: Give every row the column `error`, and not only those that have one.
        with_evidence: Give the evidence that was read, since it is not the rows' own in full.
    """

    taken: Collection[str]
    cites: bool
    nested: bool
    with_error: bool = False
    with_evidence: bool = False

    def of(self, answer: Answer) -> Record:
        has_failed = isinstance(answer, str)
        fields = self._fields(answer) if isinstance(answer, Verdict) else dict.fromkeys(self._fields(_NO_VERDICT))
        prefix = free_prefix(fields, self.taken)
        added = {prefix + name: value for name, value in fields.items()}
        if has_failed or self.with_error:
            name = f"{prefix}error"
            added[free_prefix([name], self.taken) + name] = answer if has_failed else None
        if self.nested:
            return added
        # These are named apart, so that a user's own `correction` does not rename the columns above.
        review = {EVIDENCE_READ: getattr(answer, "evidence", None)} if self.with_evidence else {}
        return with_columns(added, review | dict.fromkeys((CORRECTION, CORRECTED_EVIDENCE)), self.taken)

    def _fields(self, verdict: Verdict) -> Record:
        fields: Record = {
            "verdict": verdict.label,
            **{f"p_{label}": verdict.probabilities.get(label, 0.0) for label in LABELS},
            "truncated": verdict.truncated,
            "unsure": verdict.unsure,
        }
        if not self.cites:
            return fields
        other_side = set(label_system(2)) - {verdict.label} if verdict.disputed else set()
        opposing = [passage for passage in verdict.passages if passage.label in other_side]
        fields["disputed"] = verdict.disputed
        for role, passages in (("cited", verdict.passages), ("opposing", opposing)):
            for name in ("file", "position", "text", "context"):
                fields[f"{role}_{name}"] = (getattr(passages[0], name) if passages else None) or ""
        if self.nested:
            fields["passages"] = verdict.to_dict()["passages"]
        return fields
