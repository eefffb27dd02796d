"""Draw training rows from several sources at set shares."""

import logging
import math
from collections.abc import Mapping

import numpy as np
from datasets import Dataset

from nkt_hf.data import schema
from nkt_hf.data.corpora import source_rng
from nkt_hf.errors import DataError, OptionError

logger = logging.getLogger(__name__)


def mix(rows: Dataset, shares: Mapping[str, float], size: int | None = None, seed: int = 0) -> Dataset:
    """Return `size` rows of a corpus, of which each source has its share.

    Whole groups are drawn, so that contrasting rows stay together. Only a source's last group may be cut.
    A source with too few rows is repeated, so split off held-out rows before you mix.

    Args:
        rows: A corpus, as `build_cv_corpus` gives.
        shares: A number for each of its sources. They need not add up to 1. `name` also stands for `name/part`.
        size: By default, as many rows as the corpus has.
        seed: Picks the groups.

    Example:
        >>> starter = nkt_hf.load("starter")
        >>> corpus = nkt_hf.build_cv_corpus({"one": starter["train"], "other": starter["validation"]})
        >>> nkt_hf.mix(corpus, {"one": 3, "other": 1}, size=100)[:]["source"].count("other")
        25
    """
    size = len(rows) if size is None else size
    if size < 1:
        raise OptionError(f"The number of rows to draw must be at least 1, not {size}.")
    if not (all(0 <= share < math.inf for share in shares.values()) and any(shares.values())):
        raise OptionError(f"Each share must be 0 or more, and one above 0. They are {list(shares.values())}.")
    numbers, names = schema.codes(schema.column(rows, "source"))
    owners = [name if name in shares else name.partition("/")[0] for name in map(str, names)]
    if unshared := [name for name in owners if name not in shares]:
        raise OptionError(f"The source {unshared[0]} has no share. Give it one, or 0 to leave it out.")
    ends = np.rint(np.cumsum(list(shares.values())) / sum(shares.values()) * size).astype(int)
    groups, drawn = schema.groups(rows), []
    for name, count in zip(shares, np.diff(ends, prepend=0).tolist(), strict=True):
        members = np.flatnonzero(np.array([owner == name for owner in owners], dtype=bool)[numbers])
        if count and not len(members):
            raise DataError(f"{name} has a share and no rows. The sources are {', '.join(dict.fromkeys(owners))}.")
        if count > len(members):
            logger.info("%s has %d rows, which are repeated to make %d.", name, len(members), count)
        own = np.unique(groups[members], return_inverse=True)[1]
        place_of_group = source_rng(seed, name).permutation(len(members))
        drawn.append(np.resize(members[np.argsort(place_of_group[own], kind="stable")], count))
    return rows.select(np.sort(np.concatenate(drawn)))
