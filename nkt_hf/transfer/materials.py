"""The rows of a study: what each cell trains on, and what it is scored on."""

from dataclasses import dataclass, field
from functools import cache

from datasets import Dataset

from nkt_hf.data.catalog.registry import find_edition
from nkt_hf.data.corpora import two_way
from nkt_hf.data.files.roles import TableOptions
from nkt_hf.data.specs import distinct, in_catalog, load_spec, source_name, split_of, with_split
from nkt_hf.data.splits import hold_out, sample, without_claims_of
from nkt_hf.errors import DataError
from nkt_hf.job.rows import joined
from nkt_hf.labels import CLAIM_VERIFICATION
from nkt_hf.transfer.design import Cell, Source, Study, Target

_EVALUATED_SHARE = 0.5


@dataclass(eq=False)
class Materials:
    """Loads each dataset once."""

    study: Study
    data_dir: str | None = None
    table: TableOptions = field(default_factory=TableOptions)

    def __post_init__(self) -> None:
        for name in ("_load", "_halves", "evaluated", "training_part", "source_rows"):
            setattr(self, name, cache(getattr(self, name)))

    def evaluated(self, target: Target) -> Dataset:
        """Return the rows to score a target on. Ranking keeps all of them, because they are its pool."""
        rows = self._halves(target)[1] if self._is_divided(target) else self._load(target.data, "validation")
        return sample(rows, self.study.max_eval_rows) if self.study.task == CLAIM_VERIFICATION else rows

    def training_part(self, target: Target) -> Dataset:
        """Return the target's training rows, without any whose claim is in the evaluated split."""
        if self._is_divided(target):
            return self._halves(target)[0]
        rows = self._load(_training_spec(target), "train")
        rows = without_claims_of(rows, self._load(target.data, "validation"))
        if not len(rows):
            raise DataError(f"Every training claim of {target.name} is among its evaluated ones.")
        return rows

    def source_parts(self, source: Source) -> dict[str, Dataset]:
        """Return a source's datasets. One that is also a target gives only that target's training rows, as for SELF."""
        parts = []
        for spec in source.data:
            same = [target for target in self.study.targets if target.data == spec]
            parts.append(self.training_part(same[0]) if same else self._load(spec, "train"))
        return dict(zip(distinct([source_name(spec) for spec in source.data]), parts, strict=True))

    def source_rows(self, source: Source) -> Dataset:
        return joined(self.source_parts(source), self.study.task)

    def specs_of(self, cell: Cell) -> list[tuple[str, str]]:
        """Return the data that a cell reads, each with its default split."""
        specs = [(cell.target.data, "validation"), *((spec, "train") for spec in cell.source.data)]
        if (cell.shots or cell.source.generated) and not self._is_divided(cell.target):
            specs.append((_training_spec(cell.target), "train"))
        return specs

    def _load(self, spec: str, split: str) -> Dataset:
        rows = load_spec(spec, split, self.data_dir, self.table)
        return two_way(rows) if self.study.binary else rows

    def _halves(self, target: Target) -> tuple[Dataset, Dataset]:
        return hold_out(self._load(target.data, "validation"), _EVALUATED_SHARE)

    def _is_divided(self, target: Target) -> bool:
        """Say whether to split the target in half: the study trains on it, and it has no separate training split."""
        name, split = split_of(target.data)
        splits = find_edition(name)[1].files if in_catalog(target.data) else {}
        has_own = target.train or ("train" in splits and len(splits) > 1 and not split.startswith("train"))
        is_in_a_source = any(source.generated or target.data in source.data for source in self.study.sources)
        is_trained_on = self.study.in_domain or any(self.study.shots) or is_in_a_source
        return is_trained_on and not has_own


def _training_spec(target: Target) -> str:
    return target.train or with_split(target.data, "train")
