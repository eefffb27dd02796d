"""Run the cells of a study that its folder does not have yet."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from datasets import Dataset
from filelock import Timeout

from nkt_hf.data import schema
from nkt_hf.data.splits import few_shot, sample
from nkt_hf.data.statistics import overlap
from nkt_hf.errors import DataError, DiskError, NktError
from nkt_hf.evaluation.outcomes import READERS, outcome
from nkt_hf.inference.reader import PairReader
from nkt_hf.inference.verifier import Verifier
from nkt_hf.job.rows import joined, prepared
from nkt_hf.job.settings import JobSettings
from nkt_hf.job.work_folder import key_of, model_identity
from nkt_hf.labels import EVIDENCE_LEARNING
from nkt_hf.retrieval.index import as_encoder
from nkt_hf.training.fitting import fit
from nkt_hf.transfer.design import ALL, ROW_SETTINGS, Cell, Source, Target
from nkt_hf.transfer.generated import stored_claims
from nkt_hf.transfer.materials import Materials
from nkt_hf.transfer.report import SELF
from nkt_hf.transfer.store import Store

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Stage:
    """One training run: its rows before they are weighted, its settings, and the labels that fell short of `shots`."""

    rows: Dataset
    settings: Mapping[str, Any]
    short: Mapping[str, int] | None = None

    @cached_property
    def identity(self) -> list[Any]:
        # Weights are fitted by source and by group, so those are part of the data.
        layout = [schema.groups(self.rows).tolist(), schema.codes(schema.column(self.rows, "source"))[0].tolist()]
        return [schema.content_digest(self.rows), key_of(layout), dict(self.settings)]


@dataclass(frozen=True)
class Entry:
    """A cell with what its folder holds for it, or with why it failed, and the labels that fell short of shots."""

    cell: Cell
    result: dict[str, Any] | None = None
    error: str | None = None
    short_labels: Mapping[str, int] | None = None

    @property
    def state(self) -> str:
        return "done" if self.result else f"cannot run: {self.error}" if self.error else "to do"


class Grid:
    """A study and its folder. Any number of processes may run the same one at once."""

    def __init__(self, materials: Materials, folder: Path) -> None:
        self.materials, self.study, self.store = materials, materials.study, Store(folder)
        self._encoder = as_encoder(self.study.encoder, precision=self._precision)
        self._loaded: tuple[str, PairReader] | None = None
        self._failed_models: dict[str, Exception] = {}
        self._model_identity = cache(model_identity)
        for name in ("_source_stage", "_target_stage", "_evaluated_identity", "_generated"):
            setattr(self, name, cache(getattr(self, name)))

    def run(self) -> list[Entry]:
        """Run what is missing, and return every cell. One that fails is logged, and tried again by the next run."""
        cells, done = list(self.study.cells()), dict[Cell, Entry]()
        units = [list(unit) for _, unit in groupby(cells, self._unit)]
        # A first pass leaves alone the sources that other workers have, and a second waits for them.
        for timeout in (0, -1):
            for unit in (unit for unit in units if unit[0] not in done):
                try:
                    with self.store.lock(key_of(repr(self._unit(unit[0])))).acquire(timeout):
                        for cell in unit:
                            done[cell] = self._attempt(cell, f"[{len(done) + 1}/{len(cells)}]")
                except Timeout:
                    continue
        return [done[cell] for cell in cells]

    def listing(self) -> Iterator[Entry]:
        """Yield every cell, with its result if the folder has it. Nothing is trained or written."""
        for cell in self.study.cells():
            if cell.source.generated or not (self.store.folder / "cells").exists():
                yield Entry(cell)  # Its key would take the data, or a generator.
                continue
            try:
                yield Entry(cell, self.store.read_cell(self._key(cell)))
            except NktError as error:
                yield Entry(cell, error=str(error))

    @staticmethod
    def _unit(cell: Cell) -> tuple[Any, ...]:
        return cell.model, cell.source.name, cell.size, cell.seed, cell.source.name == SELF and cell.target.name

    def _attempt(self, cell: Cell, count: str) -> Entry:
        try:
            key = self._key(cell)
            with self.store.lock(key):  # Two studies, or two names in one, may come to the same cell.
                if self.store.read_cell(key) is None:
                    logger.info("%s %s", count, cell)
                    self.store.write_cell(key, self._result(cell))
            short = self._target_stage(cell.target, cell.shots, cell.seed).short if cell.shots else None
            return Entry(cell, self.store.read_cell(key), short_labels=short)
        except DiskError:
            raise
        except Exception as error:  # Whatever it is, the other cells may not share it.
            reason = str(error) if isinstance(error, NktError) else f"{type(error).__name__}: {error}"
            logger.error("%s %s failed: %s", count, cell, reason)
            return Entry(cell, error=reason)

    # What a cell depends on

    def _stages(self, cell: Cell) -> list[Stage]:
        """Return the training runs that lead to a cell's model. A whole-target run of SELF counts as a source's."""
        if cell.source.name == SELF and cell.shots == ALL:
            size = self.study.max_self_rows if cell.size == ALL else int(cell.size)
            return [Stage(sample(self.materials.training_part(cell.target), size, cell.seed), self.study.training)]
        source, stages = cell.source, []
        if source.data or source.generated:
            stages.append(self._source_stage(source, cell.target if source.generated else None, cell.size, cell.seed))
        return stages + ([self._target_stage(cell.target, cell.shots, cell.seed)] if cell.shots else [])

    def _source_stage(self, source: Source, target: Target | None, size: int | str, seed: int) -> Stage:
        if target is None:
            rows = self.materials.source_rows(source)
        elif source.generated == "matched":
            rows = sample(self.materials.source_rows(source), len(self._generated(target)["all"]), seed)
        else:
            if (generated := self._generated(target).get(source.generated or "")) is None:
                raise DataError(f"No claim that was generated for {target.name} passed the filter.")
            rows = joined(self.materials.source_parts(source) | {"generated": generated}, self.study.task)
        return Stage(sample(rows, None if size == ALL else int(size), seed), {**self.study.training, **source.training})

    def _target_stage(self, target: Target, shots: int | str, seed: int) -> Stage:
        rows = self.materials.training_part(target)
        rows, short = (
            (sample(rows, self.study.max_self_rows, seed), None) if shots == ALL else few_shot(rows, int(shots), seed)
        )
        # The prompt stays as the source left it.
        inherited = {name: value for name, value in self.study.training.items() if name != "label_adaptation"}
        return Stage(rows, inherited | dict(self.study.target_training), short)

    def _generated(self, target: Target) -> dict[str, Dataset]:
        return stored_claims(self.materials, target, self.store)

    def _evaluated_identity(self, target: Target) -> list[Any]:
        rows, study = self.materials.evaluated(target), self.study
        ranking = [study.max_eval_rows, study.exhaustive] if study.task == EVIDENCE_LEARNING else []
        return [Stage(rows, {}).identity, self._precision, study.free_decoding, *ranking]

    def _model_key(self, cell: Cell, stages: list[Stage]) -> str:
        encoder = self._model_identity(self.study.encoder) if self.study.task == EVIDENCE_LEARNING else None
        trained = [stage.identity for stage in stages]
        return key_of(
            self.study.task, self._model_identity(cell.model), encoder, trained, cell.seed if stages else None
        )

    def _key(self, cell: Cell) -> str:
        return key_of(self._model_key(cell, self._stages(cell)), self._evaluated_identity(cell.target))

    # Training and scoring

    @property
    def _precision(self) -> str | None:
        return "bf16" if self.study.training.get("bf16") else None

    def _result(self, cell: Cell) -> dict[str, Any]:
        stages, rows = self._stages(cell), self.materials.evaluated(cell.target)
        reader = self._reader(cell, stages)
        found = outcome(reader, rows, self.study.max_eval_rows, self.study.exhaustive)
        if self.study.free_decoding and isinstance(reader, Verifier) and not reader.record.is_classifier:
            found.scores["outside_label_system"] = reader.outside_label_system(rows)
        shared = [overlap(stage.rows, {"": rows})[""] for stage in stages]
        return {
            "cell": str(cell),
            "trained_rows": [len(stage.rows) for stage in stages],
            "settings": [dict(stage.settings) for stage in stages],
            "shared_rows": {kind: max((one[kind] for one in shared), default=0) for kind in ("claim", "evidence")},
            "checkpoint_sources": [entry["name"] for entry in reader.record.datasets] if not stages else [],
            "caveats": [line for data in (*(s.rows for s in stages), rows) for line in schema.caveats_in(data.info)],
            "scores": found.scores,
            **{name: getattr(found, name).tolist() for name in ("gold", "predicted", "groups")},
        }

    def _reader(self, cell: Cell, stages: list[Stage]) -> PairReader:
        """Return the cell's model. A source's is trained once and kept; one tuned on the target is not kept."""
        tuned = stages[-1] if cell.shots and not (cell.source.name == SELF and cell.shots == ALL) else None
        start = cell.model
        if stages and stages[0] is not tuned:
            start = str(self._kept_model(cell, stages[0]))
        if tuned is not None:
            self._loaded = None
            return self._trained(start, tuned, cell.seed)
        if self._loaded is None or self._loaded[0] != start:
            self._loaded = None  # Frees the last one first.
            self._loaded = start, READERS[self.study.task].from_pretrained(start, **self._reader_options)
        return self._loaded[1]

    def _kept_model(self, cell: Cell, stage: Stage) -> Path:
        if (key := self._model_key(cell, [stage])) in self._failed_models:
            raise self._failed_models[key]
        try:
            return self.store.once(
                "models", key, lambda to: self._trained(cell.model, stage, cell.seed).save_pretrained(to)
            )
        except Exception as error:
            self._failed_models[key] = error
            raise

    def _trained(self, start: str, stage: Stage, seed: int) -> PairReader:
        own = {name: value for name, value in stage.settings.items() if name in ROW_SETTINGS}
        settings = replace(JobSettings(self.study.task, neutralization="none"), **own)
        weighted = ["the rows"] if "alpha" in stage.rows.column_names else []
        rows, _ = prepared(stage.rows, settings, seed, self._encoder, weighted, True)
        arguments = {name: value for name, value in stage.settings.items() if name not in own}
        done = fit(start, self.study.task, rows, arguments, seed)
        return READERS[self.study.task](done.model, done.tokenizer, done.record, **self._reader_options)

    @property
    def _reader_options(self) -> dict[str, Any]:
        ranks = self.study.task == EVIDENCE_LEARNING
        return {"precision": self._precision} | ({"encoder": self._encoder} if ranks else {})
