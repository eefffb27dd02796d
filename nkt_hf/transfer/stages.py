"""The training runs that lead to a cell's model, and the key under which its result is stored.

Keys are part of the stored format: after a change to how they are computed, users' stored results are not found.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from datasets import Dataset

from nkt_hf.bias.folds import linked_groups
from nkt_hf.bias.methods import METHODS, POE, RELEASED
from nkt_hf.bias.neutralization import neutralize
from nkt_hf.data import schema
from nkt_hf.data.splits import few_shot, sample
from nkt_hf.errors import DataError
from nkt_hf.job.code_identity import training_code
from nkt_hf.job.rows import for_task, joined
from nkt_hf.job.settings import JobSettings
from nkt_hf.job.validation import row_settings
from nkt_hf.job.weighting import name_of, weighted
from nkt_hf.labels import EVIDENCE_LEARNING
from nkt_hf.models.precision import precision_after_training
from nkt_hf.models.work_folder import key_of, model_identity
from nkt_hf.retrieval.index import as_encoder
from nkt_hf.retrieval.long_evidence import CUT, SELECT
from nkt_hf.training.loss_columns import loss_columns_of
from nkt_hf.transfer.design import ALL, Cell, Shots, Size, Source, Target
from nkt_hf.transfer.generated import stored_claims
from nkt_hf.transfer.materials import Materials
from nkt_hf.transfer.store import Store

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Stage:
    """One training run: its unweighted rows, its settings, and the labels that have fewer rows than `shots`."""

    rows: Dataset
    settings: Mapping[str, Any]
    short_labels: Mapping[str, int] | None = None

    @cached_property
    def identity(self) -> list[Any]:
        # Weights are fitted by source and by group, so those are part of the data.
        groups, sources = schema.groups(self.rows), schema.source_codes(self.rows)
        return [schema.content_digest(self.rows), key_of([groups.tolist(), sources.tolist()]), self.recorded_settings]

    @property
    def recorded_settings(self) -> dict[str, Any]:
        """The settings as JSON holds them: a user's function or class is given by its name."""
        return {name: name_of(value) if callable(value) else value for name, value in self.settings.items()}

    @property
    def neutralization(self) -> Any:
        """The name of the weighting, or a user's function."""
        return self.settings.get("neutralization", "none")


class Stages:
    """Computes each cell's training runs and key, and caches what cells share."""

    def __init__(self, materials: Materials, folder: Store) -> None:
        self.materials = materials
        self.study = materials.study
        self.folder = folder
        self.precision = precision_after_training(self.study.training.get("bf16"))
        self.encoder = as_encoder(self.study.encoder, precision=self.precision)
        self._model_identity = cache(model_identity)
        self._weighted_by_user: dict[tuple[Stage, int], Dataset] = {}
        # Hash the code before any training, which may change the values that it refers to.
        self._code: dict[type | None, str | None] = {None: training_code()}
        self._code |= {trainer: training_code(trainer) for trainer in self.study.trainers}
        for name in ("_source_stage", "_self_stage", "_target_stage", "_evaluated_identity", "_generated", "_run"):
            setattr(self, name, cache(getattr(self, name)))

    @cached_property
    def selection(self) -> dict[str, Any]:
        """Return the options for long evidence. By default, a folder whose cells cut it keeps cutting it."""
        study = self.study
        choice: str | None = study.long_evidence
        if study.task == EVIDENCE_LEARNING:
            choice = CUT
        elif choice is None and self.folder.has_cells_that_only_cut():
            logger.info("This folder's cells cut long evidence, so the others do. To select, set long_evidence.")
            choice = CUT
        models = {"evidence_encoder": study.evidence_encoder, "evidence_ranker": study.evidence_ranker}
        return {"long_evidence": choice or SELECT, **models}

    def on_source(self, cell: Cell) -> Stage | None:
        """Return the cell's first run, whose model other cells share. For SELF, that is the run on the whole target."""
        if cell.is_in_domain:
            size = self.study.max_self_rows if cell.size == ALL else cell.size
            return self._self_stage(cell.target, size, cell.seed)
        source = cell.source
        if not (source.data or source.generated):
            return None
        return self._source_stage(source, cell.target if source.generated else None, cell.size, cell.seed)

    def on_target(self, cell: Cell) -> Stage | None:
        """Return the run on the target's rows that follows, if the cell has shots."""
        if cell.is_in_domain or not cell.shots:
            return None
        return self._target_stage(cell.target, cell.shots, cell.seed)

    def of(self, cell: Cell) -> list[Stage]:
        return [stage for stage in (self.on_source(cell), self.on_target(cell)) if stage is not None]

    def model_key(self, cell: Cell, stages: list[Stage]) -> str:
        """Return the key of the cell's model after these runs."""
        encoder = self._model_identity(self.study.encoder) if self.study.task == EVIDENCE_LEARNING else None
        runs = [self._run(stage, cell.seed) for stage in stages]
        seed = cell.seed if stages else None
        parts: list[Any] = [self.study.task, self._model_identity(cell.model), encoder, runs, seed]
        if self.selection["long_evidence"] == SELECT:
            selectors = self.study.evidence_encoder, self.study.evidence_ranker
            parts.append([SELECT, *(name and self._model_identity(name) for name in selectors)])
        return key_of(*parts)

    def key(self, cell: Cell) -> str:
        return key_of(self.model_key(cell, self.of(cell)), self._evaluated_identity(cell.target))

    def weighted_rows(self, stage: Stage, seed: int) -> Dataset:
        """Return the rows that a stage trains on. Those of a user's weighting are kept, since its key needs them."""
        if (stage, seed) in self._weighted_by_user:
            return self._weighted_by_user[stage, seed]
        settings = self._row_settings(stage)
        rows = for_task(stage.rows, settings, seed, self.encoder)
        with_own_alpha = list(schema.rows_by_source(rows)) if "alpha" in rows.column_names else []
        function = stage.neutralization if callable(stage.neutralization) else neutralize
        return weighted(rows, settings, seed, with_own_alpha, function)[0]

    def _row_settings(self, stage: Stage) -> JobSettings:
        return row_settings({"neutralization": "none", **stage.settings}, self.study.task)

    def _run(self, stage: Stage, seed: int) -> list[Any]:
        """Return a stage's identity, and what its settings do not say: a user's weights and code, and the folds."""
        identity, name = list(stage.identity), self._row_settings(stage).weighting_method
        if callable(stage.neutralization) or METHODS.get(name) is not RELEASED.get(name):
            rows = self._weighted_by_user[stage, seed] = self.weighted_rows(stage, seed)
            columns = [schema.log_probabilities(rows, column).round(4).tolist() for column in loss_columns_of(rows)]
            identity.append(key_of(schema.content_digest(rows), columns))
        elif name in ("probe", POE):
            linked = linked_groups(stage.rows)
            if (linked != schema.groups(stage.rows)).any():
                identity.append(key_of(linked.tolist()))
        if code := self._code[stage.settings.get("trainer")]:
            identity.append(code)
        return identity

    def _source_stage(self, source: Source, target: Target | None, size: Size, seed: int) -> Stage:
        if target is None:
            rows = self.materials.source_rows(source)
        elif source.generated == "matched":
            rows = sample(self.materials.source_rows(source), len(self._generated(target)["all"]), seed)
        elif source.generated in self._generated(target):
            generated = self._generated(target)[source.generated]
            rows = joined(self.materials.source_parts(source) | {"generated": generated}, self.study.task)
        else:
            raise DataError(f"No claim that was generated for {target.name} passed the filter.")
        limit = None if size == ALL else size
        return Stage(sample(rows, limit, seed), self.study.training | source.training)

    def _self_stage(self, target: Target, size: int | None, seed: int) -> Stage:
        settings = self.study.training | self.study.target_training | self.study.self_training
        return Stage(sample(self.materials.training_part(target), size, seed), settings)

    def _target_stage(self, target: Target, shots: Shots, seed: int) -> Stage:
        # Keep the prompt that the source's model was trained with.
        inherited = {name: value for name, value in self.study.training.items() if name != "label_adaptation"}
        settings = inherited | self.study.target_training
        rows = self.materials.training_part(target)
        if shots == ALL:
            return Stage(sample(rows, self.study.max_self_rows, seed), settings)
        few_rows, short_labels = few_shot(rows, shots, seed)
        return Stage(few_rows, settings, short_labels)

    def _generated(self, target: Target) -> dict[str, Dataset]:
        return stored_claims(self.materials, target, self.folder)

    def _evaluated_identity(self, target: Target) -> list[Any]:
        study = self.study
        identity: list[Any] = [
            Stage(self.materials.evaluated(target), {}).identity,
            "bf16" if self.precision == "bf16" else None,
            study.free_decoding,
        ]
        if study.task == EVIDENCE_LEARNING:
            identity += [study.max_eval_rows, study.exhaustive]
        return identity
