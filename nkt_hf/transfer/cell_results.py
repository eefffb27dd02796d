"""Train the model of one cell of the grid, and score it."""

from pathlib import Path
from typing import Any

from datasets import Dataset

from nkt_hf.checking.verifier import Verifier
from nkt_hf.data import schema
from nkt_hf.data.statistics import overlap
from nkt_hf.evaluation.outcomes import READERS, Outcome, outcome, reader_options
from nkt_hf.inference.reader import PairReader
from nkt_hf.job.validation import ROW_SETTINGS
from nkt_hf.training.fitting import fit
from nkt_hf.transfer.design import Cell
from nkt_hf.transfer.stages import Stage, Stages


class CellRunner:
    """Runs cells. A source's model is trained once and saved. A model that is fine-tuned on a target is not saved."""

    def __init__(self, stages: Stages) -> None:
        self.stages = stages
        self.study = stages.study
        self._reader_options = reader_options(self.study.task, stages.precision, stages.encoder, stages.selection)
        self._last_loaded: dict[str, PairReader] = {}
        self._failed_models: dict[str, Exception] = {}

    def result(self, cell: Cell) -> dict[str, Any]:
        """Run a cell, and return the content of its JSON file."""
        stages = self.stages.of(cell)
        rows = self.stages.materials.evaluated(cell.target)
        reader = self._reader(cell)
        found = outcome(reader, rows, self.study.max_eval_rows, self.study.exhaustive)
        if self.study.free_decoding and isinstance(reader, Verifier) and reader.model.can_generate():
            found.scores["outside_label_system"] = reader.outside_label_system(rows)
        overlaps = [overlap(stage.rows, {"evaluated": rows})["evaluated"] for stage in stages]
        datasets = [*(stage.rows for stage in stages), rows]
        return {
            "cell": str(cell),
            "long_evidence": self.stages.selection["long_evidence"],
            "trained_rows": [len(stage.rows) for stage in stages],
            "settings": [stage.recorded_settings for stage in stages],
            "shared_rows": {kind: max((one[kind] for one in overlaps), default=0) for kind in ("claim", "evidence")},
            "checkpoint_sources": [] if stages else [entry["name"] for entry in reader.record.datasets],
            "caveats": [line for data in datasets for line in schema.caveats_in(data.info)],
            "scores": found.scores,
            "gold": found.gold.tolist(),
            "predicted": found.predicted.tolist(),
            "groups": found.groups.tolist(),
            **_row_details(rows, found),
        }

    def _reader(self, cell: Cell) -> PairReader:
        on_source, on_target = self.stages.on_source(cell), self.stages.on_target(cell)
        start = cell.model if on_source is None else str(self._kept_model(cell, on_source))
        if on_target is not None or start not in self._last_loaded:
            self._last_loaded.clear()  # Free the last model before the next is loaded.
        if on_target is not None:
            return self._trained(start, on_target, cell.seed)
        if start not in self._last_loaded:
            self._last_loaded[start] = READERS[self.study.task].from_pretrained(start, **self._reader_options)
        return self._last_loaded[start]

    def _kept_model(self, cell: Cell, stage: Stage) -> Path:
        """Return the folder of a source's model. If training failed, raise the same error for its other cells."""
        key = self.stages.model_key(cell, [stage])
        if key in self._failed_models:
            raise self._failed_models[key]

        def train_into(folder: Path) -> None:
            self._trained(cell.model, stage, cell.seed).save_pretrained(folder)

        try:
            return self.stages.folder.once("models", key, train_into)
        except Exception as error:
            self._failed_models[key] = error
            raise

    def _trained(self, start: str, stage: Stage, seed: int) -> PairReader:
        arguments = {name: value for name, value in stage.settings.items() if name not in ROW_SETTINGS}
        rows = self.stages.weighted_rows(stage, seed)
        trained = fit(start, self.study.task, rows, arguments | self.stages.selection, seed)
        return READERS[self.study.task](trained.model, trained.tokenizer, trained.record, **self._reader_options)


def _row_details(rows: Dataset, found: Outcome) -> dict[str, Any]:
    """Return a verifier's row ids and probabilities, in the order of `gold`."""
    if found.probabilities is None:
        return {}
    return {"ids": schema.column(rows, "id").to_pylist(), "probabilities": found.probabilities.round(6).tolist()}
