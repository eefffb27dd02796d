"""Add our columns to a user's record, without overwriting one of theirs."""

from collections.abc import Collection

from nkt_hf.data.files.records import Record

_PREFIX = "nkt_"


def renamed(ours: Record, taken: Collection[str], alone: Collection[str] = ()) -> Record:
    """Return our columns under names that are not taken. If one is taken, all get the prefix `nkt_`, once or more.

    A column in `alone` does not rename the others when it is taken. Programs find `verdict` under its name then.

    >>> renamed({"verdict": "supports", "unsure": False}, ["claim", "verdict"])
    {'nkt_verdict': 'supports', 'nkt_unsure': False}
    >>> renamed({"verdict": "supports", "reason": None}, ["claim", "reason"], alone=["reason"])
    {'verdict': 'supports', 'nkt_reason': None}
    """
    prefix = _free_prefix(ours.keys() - set(alone), taken)
    return {_free_prefix([prefix + name], taken) + prefix + name: value for name, value in ours.items()}


def _free_prefix(names: Collection[str], taken: Collection[str]) -> str:
    prefix = ""
    while any(prefix + name in taken for name in names):
        prefix += _PREFIX
    return prefix
