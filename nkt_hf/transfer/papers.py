"""Look up the figure that a paper published for a cell."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from nkt_hf.data.catalog.registry import entry_of


@cache
def published() -> dict[str, Any]:
    return yaml.safe_load(files("nkt_hf.transfer").joinpath("papers.yaml").read_bytes())


def paper_figure(tables: Sequence[str], row: str, column: str, **cell: Any) -> float | None:
    """Return a published score as a share. An edition or a split of a dataset gets that dataset's figure."""
    for table in (published()[name] for name in tables):
        for block in table["blocks"]:
            fits = all(cell.get(name) == value for name, value in block.items() if name != "rows")
            figures = dict(zip(table["columns"], block["rows"].get(entry_of(row), ()), strict=False))
            figure = figures.get(entry_of(column))
            if fits and figure is not None:
                return figure / 100
    return None
