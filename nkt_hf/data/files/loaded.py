"""Tables that are not one file: a DataFrame, a `Dataset`, one saved to a folder, or one on the Hub."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from datasets import Dataset, DatasetDict, load_dataset, load_from_disk

from nkt_hf.data.files.records import Record, column_names, named_records
from nkt_hf.errors import DataError

PREFERRED_SPLITS = {"train": ("train", "validation", "test"), "validation": ("validation", "test", "train")}
_HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:/(?P<config>[\w.-]+))?")


def frame_records(frame: pd.DataFrame) -> Iterator[Record]:
    frame = frame.reset_index() if any(name not in (None, *frame.columns) for name in frame.index.names) else frame
    names = column_names([str(name) for name in frame.columns], "the DataFrame")
    for row in frame.itertuples(index=False, name=None):
        yield dict(zip(names, map(_plain, row), strict=True))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return None if pd.api.types.is_scalar(value) and pd.isna(value) else value


def records_of(rows: Dataset) -> Iterator[Record]:
    return named_records(rows.with_format("arrow").iter(4096), rows.features)


def looks_like_hub_id(name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(name)) and not Path(name.partition("/")[0]).exists()


def open_dataset(name: str, split: str | None, purpose: str | None = None) -> Dataset:
    """Return a split of a saved folder, or of `user/name[/config]` on the Hub.

    Without `split`, return the split that is preferred for `purpose`, or the only one.
    """
    try:
        if Path(name).is_dir():
            found = load_from_disk(name)
        else:
            match = _HUB_NAME.fullmatch(name)
            assert match is not None
            found = load_dataset(match["repo"], match["config"], split=split)
    except Exception as error:  # The Hub's client and the format readers share no base.
        reason = str(error).strip().partition("\n")[0]
        place = "a saved Dataset" if Path(name).is_dir() else "a file, a catalog name or a dataset on the Hub"
        raise DataError(f"Cannot read {name} as {place}: {reason}") from error
    return pick_split(found, name, split, purpose)


def pick_split(found: Dataset | DatasetDict, name: str, split: str | None, purpose: str | None = None) -> Dataset:
    if not isinstance(found, DatasetDict):
        return found
    wanted = [split] if split else [*PREFERRED_SPLITS.get(purpose or "", ()), *(found if len(found) == 1 else ())]
    if (chosen := next((option for option in wanted if option in found), None)) is None:
        raise DataError(f"{name} has the splits {', '.join(found)}. Choose one with split=, or as {name}:SPLIT.")
    return found[chosen]
