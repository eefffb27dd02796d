"""Run the cells of a study that its folder does not have yet."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

from filelock import Timeout

from nkt_hf.errors import DiskError, NktError
from nkt_hf.models.work_folder import key_of
from nkt_hf.transfer.cell_results import CellRunner
from nkt_hf.transfer.design import SELF, Cell
from nkt_hf.transfer.materials import Materials
from nkt_hf.transfer.readiness import check_data, check_model
from nkt_hf.transfer.stages import Stages
from nkt_hf.transfer.store import Store

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """A cell with its result or its error. `short_labels` counts the rows of each label that has fewer than `shots`."""

    cell: Cell
    result: dict[str, Any] | None = None
    error: str | None = None
    short_labels: Mapping[str, int] | None = None

    @property
    def state(self) -> str:
        if self.result:
            return "done"
        return f"cannot run: {self.error}" if self.error else "to do"


class Grid:
    """A study and its folder. Any number of processes may run the same one at once."""

    def __init__(self, materials: Materials, folder: Path) -> None:
        self.study = materials.study
        self.store = Store(folder)
        self._stages = Stages(materials, self.store)
        self._runner = CellRunner(self._stages)

    def run(self) -> list[Entry]:
        """Run what is missing, and return every cell. One that fails is logged, and tried again by the next run."""
        cells = list(self.study.cells())
        by_model = [(name, list(own)) for name, own in groupby(cells, _trained_model)]
        done: dict[Cell, Entry] = {}
        # The first pass skips the models that other workers have locked, and the second waits for them.
        for waits in (False, True):
            for name, own_cells in by_model:
                if own_cells[0] in done:
                    continue
                with suppress(Timeout), self.store.lock(key_of(repr(name))).acquire(blocking=waits):
                    for cell in own_cells:
                        done[cell] = self._attempt(cell, f"[{len(done) + 1}/{len(cells)}]")
        return [done[cell] for cell in cells]

    def listing(self) -> Iterator[Entry]:
        """Yield every cell, with its result or the reason that it cannot run. Nothing is trained or written."""
        materials, fault_of = self._stages.materials, cache(_fault_of)
        check_spec = partial(check_data, task=self.study.task, data_dir=materials.data_dir, table=materials.table)
        for cell in self.study.cells():
            faults = [fault_of(check_spec, *spec) for spec in materials.specs_of(cell)]
            entry = Entry(cell) if any(faults) else self._stored(cell)
            if entry.state == "to do":
                entry = Entry(cell, error=next(filter(None, [fault_of(check_model, cell.model), *faults]), None))
            yield entry

    def _stored(self, cell: Cell) -> Entry:
        if cell.source.generated or not (self.store.folder / "cells").exists():
            return Entry(cell)  # Computing its key would load the data or train a generator.
        try:
            return Entry(cell, self.store.read_cell(self._stages.key(cell)))
        except NktError as error:
            return Entry(cell, error=str(error))

    def _attempt(self, cell: Cell, count: str) -> Entry:
        try:
            key = self._stages.key(cell)
            with self.store.lock(key):  # Different studies or sources can have the same key.
                if self.store.read_cell(key) is None:
                    logger.info("%s %s", count, cell)
                    self.store.write_cell(key, self._runner.result(cell))
            on_target = self._stages.on_target(cell)
            return Entry(cell, self.store.read_cell(key), short_labels=on_target.short_labels if on_target else None)
        except DiskError:
            raise
        except Exception as error:  # One cell's failure must not stop the others.
            reason = str(error) if isinstance(error, NktError) else f"{type(error).__name__}: {error}"
            logger.error("%s %s failed: %s", count, cell, reason)
            return Entry(cell, error=reason)


def _fault_of(check: Callable[..., None], *arguments: str) -> str | None:
    try:
        check(*arguments)
    except NktError as error:
        return str(error)
    return None


def _trained_model(cell: Cell) -> tuple[Any, ...]:
    """Name the model that a cell starts from. The cells that share one are run by one worker."""
    target = cell.target.name if cell.source.name == SELF else None
    return cell.model, cell.source.name, cell.size, cell.seed, target
