"""NKT's claim verification corpus (section 4.2, Table 2): four sources joined and neutralized."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import datasets
import pyarrow as pa

from nkt_hf.bias.neutralization import neutralize
from nkt_hf.data.catalog.builder import Edition, Files, RowsBuilder
from nkt_hf.data.catalog.registry import build, make_builder
from nkt_hf.data.corpora import build_cv_corpus, two_way
from nkt_hf.data.schema import ALPHA, FEATURES, caveats_in

_SOURCES = {
    None: ("fever_sent", "mnli", "pubhealth", "scifact_sent/rationales"),
    "nkt": ("fever_sent", "mnli", "pubhealth", "scifact_sent/nkt"),
    "small": ("fever_sent/small", "mnli", "pubhealth", "scifact_sent/rationales"),
    "partial": ("fever_sent/partial", "mnli/partial", "pubhealth/partial", "scifact_sent/rationales"),
}
_NOTES = {
    None: "SciFact dev is left out, because it is Pan's test set.",
    "nkt": "SciFact dev is included, as in the paper's count. Do not score it on SciFact.",
    "small": "FEVER comes from its small edition, which needs no Wikipedia dump.",
    "partial": "FEVER, MNLI and PubHealth come from their stand-ins.",
}


def editions(entry: str, summary: str) -> tuple[Edition, ...]:
    return tuple(
        Edition(f"{entry}.{name}" if name else entry, files={"train": {}}, description=f"{summary} {note}")
        for name, note in _NOTES.items()
    )


class Builder(RowsBuilder):
    HOMEPAGE = ""
    LICENCE = "those of FEVER, MNLI, PubHealth and SciFact"
    CITATION = "Feng, Chiang, Lee and Kuang. NKT: Evidence-aware Inference for Neutralized Zero-shot Transfer."
    FEATURES = datasets.Features({**FEATURES, "alpha": ALPHA})
    BUILDER_CONFIGS = editions("cv", "FEVER, MNLI, PubHealth and SciFact, with alpha fitted on the claims.")

    def corpus(self, sources: dict[str, datasets.Dataset]) -> datasets.Dataset:
        return neutralize(build_cv_corpus(sources))

    @cached_property
    def _parts(self) -> list[RowsBuilder]:
        return [make_builder(name, "train", self.user_dir) for name in _SOURCES[self.edition.edition]]

    def inputs(self) -> Any:
        return [part.fingerprint for part in self._parts]

    def needs_download(self) -> bool:
        return any(part.needs_download() for part in self._parts)

    def check_files(self) -> None:
        for part in self._parts:
            part.check_files()

    def caveats(self) -> list[str]:
        return [line for part in self._parts for line in caveats_in(part.info)]

    def _info(self) -> datasets.DatasetInfo:
        info = super()._info()
        info.citation = " ".join([self.CITATION, *(part.CITATION for part in self._parts)])
        info.license = ". ".join(f"{part.edition.entry}: {part.LICENCE}" for part in self._parts)
        return info

    def tables(self, split: str, files: Files) -> Iterator[pa.Table]:
        sources = {part.edition.entry: build(part, "train") for part in self._parts}
        sources["pubhealth"] = two_way(sources["pubhealth"])
        yield from self.corpus(sources).with_format("arrow").iter(10_000)
