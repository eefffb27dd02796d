"""Add our columns to a user's record, without taking the name of one of theirs."""

from collections.abc import Collection, Iterable

from nkt_hf.data.files.records import Record

_PREFIX = "nkt_"


def free_prefix(names: Iterable[str], taken: Collection[str]) -> str:
    """Return what to put before the names so that none of them is taken: nothing, or `nkt_` once or more."""
    prefix, names = "", list(names)
    while any(prefix + name in taken for name in names):
        prefix += _PREFIX
    return prefix


def with_columns(record: Record, added: Record, taken: Collection[str] | None = None) -> Record:
    """`taken` has the columns of the whole table, where they may be more than this record's."""
    prefix = free_prefix(added, record if taken is None else taken)
    return record | {prefix + name: value for name, value in added.items()}
