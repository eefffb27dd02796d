"""A grid's folder. Each result is written atomically, under a hash of its inputs."""

import json
from typing import Any

from nkt_hf.disk import write_text
from nkt_hf.errors import DataError
from nkt_hf.models.work_folder import WorkFolder

FORMAT_VERSION = 1


class Store(WorkFolder):
    """A work folder that also holds a JSON file for each cell."""

    def read_cell(self, key: str) -> dict[str, Any] | None:
        path = self.folder / "cells" / f"{key}.json"
        if not path.is_file():
            return None
        try:
            cell = json.loads(path.read_text(encoding="utf-8"))
            version = int(cell["format_version"])
        except (ValueError, KeyError, TypeError) as error:
            raise DataError(f"{path} is damaged ({error!r}). Delete it, and the cell is run again.") from error
        if version > FORMAT_VERSION:
            raise DataError(
                f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. Upgrade nkt_hf."
            )
        return cell

    def has_cells_that_only_cut(self) -> bool:
        """Say whether any stored cell lacks the field `long_evidence`. Such cells were run with long evidence cut."""
        cells = (path.read_bytes() for path in self.folder.glob("cells/*.json"))
        return any(b'"format_version": 1,' in cell and b'"long_evidence"' not in cell for cell in cells)

    def write_cell(self, key: str, cell: dict[str, Any]) -> None:
        write_text(self.folder / "cells" / f"{key}.json", json.dumps({"format_version": FORMAT_VERSION, **cell}) + "\n")
