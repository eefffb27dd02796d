"""Turn a sheet of verdicts that a person has reviewed into labelled records. No unreviewed verdict becomes a label."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from nkt_hf.data.files.records import Placed, Record, as_text
from nkt_hf.errors import DataError
from nkt_hf.labels import GOLD_LABELS, NOT_ENOUGH_INFO, find_label, fold, fold_label

logger = logging.getLogger(__name__)

# The columns that a reviewer fills in, and those that say what the model was given.
CORRECTION, CORRECTED_EVIDENCE = "correction", "corrected_evidence"
CHECKED_CLAIM, EVIDENCE_READ = "checked_claim", "evidence_read"
CONFIRMED = "ok"
CHOICES = (CONFIRMED, *GOLD_LABELS)
_CONFIRMATIONS = (CONFIRMED, "okay", "correct", "confirm", "confirmed", "agree", "right", "✓", "✔")
_PREFIX = "nkt_"


def our_column(name: str, names: Iterable[str]) -> str | None:
    """Find a column that we added. If the user's table had the name, ours is the one with the most `nkt_` prefixes."""
    found = [column for column in names if fold(column).replace(_PREFIX, "") == name]
    return max(found, key=len, default=None)


def has_verdicts(names: Sequence[str]) -> bool:
    return all(our_column(name, names) for name in ("verdict", "p_supports"))


def cell(record: Record, name: str) -> str:
    value = record.get(our_column(name, record) or "")
    return "" if value is None or value != value else as_text(value).strip()  # pandas has NaN for an empty cell.


def reviewed_records(
    records: Placed,
    own_column: Callable[[str, Sequence[str]], str | None],
    find: Callable[[str], int | None],
) -> Placed:
    """Yield the reviewed records as `claim`, `evidence`, `label` and `num_labels`, and log how many were left out.

    Args:
        records: The sheet's records.
        own_column: Given a role and the column names, returns the user's column for that role.
        find: Returns the label that a spelling stands for.
    """
    counts: Counter[str] = Counter()
    for place, record in records:
        own = {role: record.get(own_column(role, list(record)) or "") for role in ("claim", "evidence", "id", "group")}
        label = _label(record, find, place)
        # A sheet with `cited_file` was checked against documents, so the row's own evidence was not read.
        read = cell(record, EVIDENCE_READ) or (None if our_column("cited_file", record) else own["evidence"])
        evidence = cell(record, CORRECTED_EVIDENCE) or read
        claim = cell(record, CHECKED_CLAIM) or own["claim"]
        if not cell(record, CORRECTION):
            counts["with new evidence and no correction" if cell(record, CORRECTED_EVIDENCE) else "not reviewed"] += 1
        elif label is None or not claim:
            counts["with no claim or no verdict"] += 1
        elif not evidence:  # It would teach the model to judge by the claim alone.
            counts[f"with no evidence, which {CORRECTED_EVIDENCE} can give"] += 1
        else:
            counts["kept"] += 1
            size = 2 if _was_two_way(record) and label < NOT_ENOUGH_INFO else 3
            names = {role: own[role] for role in ("id", "group") if own[role] is not None}
            yield (
                place,
                {"claim": claim, "evidence": evidence, "label": GOLD_LABELS[label], "num_labels": size, **names},
            )
    kept = counts.pop("kept", 0)
    left_out = "; ".join(f"{count:,} {why}" for why, count in counts.items())
    if not kept:
        raise DataError(f"None of the reviewed rows can be used: {left_out}.")
    if counts:
        logger.warning("Using %s reviewed rows, and leaving out %s: %s.", f"{kept:,}", f"{counts.total():,}", left_out)


def _label(record: Record, find: Callable[[str], int | None], place: str) -> int | None:
    correction = cell(record, CORRECTION)
    if not correction or fold(correction) == "no_claim":
        return None
    label = find(correction)
    if label is not None:
        return label
    if fold_label(correction) not in _CONFIRMATIONS:
        raise DataError(f"{place}: the correction is {correction!r}, and must be one of {', '.join(CHOICES)}.")
    return find_label(cell(record, "verdict"))


def _was_two_way(record: Record) -> bool:
    return cell(record, "p_not_enough_info") in ("0", "0.0") and not our_column(CHECKED_CLAIM, record)
