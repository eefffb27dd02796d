"""PubHealth: health claims, each with the explanation that a fact-checker wrote."""

import csv

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.download import Download
from nkt_hf.data.catalog.sources import LocalFile, SourceFile
from nkt_hf.data.files.limits import MAX_CELL
from nkt_hf.errors import DataError

_ARCHIVE = Download(
    "PUBHEALTH.zip",
    "https://drive.google.com/uc?export=download&id=1eTtRs5cUlBP5dXsx-FTAlmXuB6JQi2qj",
    "3f0a5541f4a60c09a138a896621402893ce4b3a37060363d9257010c2c27fc3a",
)
_PARTS = {"train": "train", "validation": "dev", "test": "test"}
_COLUMNS = [
    "claim_id",
    "claim",
    "date_published",
    "explanation",
    "fact_checkers",
    "main_text",
    "sources",
    "label",
    "subjects",
]


class Builder(RowsBuilder):
    FOLDER = "pubhealth"
    HOMEPAGE = "https://github.com/neemakot/Health-Fact-Checking"
    LICENCE = "MIT; the text comes from fact-checking and news sites"
    CITATION = "Kotonya and Toni (EMNLP 2020). Explainable Automated Fact-Checking for Public Health Claims."
    BUILDER_CONFIGS = (
        Edition(
            "pubhealth",
            files={split: {"claims": SourceFile(f"{part}.tsv", _ARCHIVE)} for split, part in _PARTS.items()},
            description="Claims rated true, false or unproven. The evidence often tells the label.",
        ),
        Edition(
            "pubhealth.partial",
            files={
                "train": {"claims": SourceFile("train_or_dev.sample.reshaped.jsonl")},
                "test": {"claims": SourceFile("test.reshaped.jsonl")},
            },
            description="Stand-ins for train and test.",
            caveat="reshaped copies; train is a small sample of train or dev, and test lacks three records.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        file = files["claims"]
        for index, row in enumerate(file.records() if self.edition.edition else _tsv_records(file)):
            # This leaves out `mixture`, as both papers do, and upstream's short and shifted rows.
            if row.get("label") in ("true", "false", "unproven"):
                key = f"{index}-{row['claim_id']}"
                yield {"id": key, "claim": row["claim"], "evidence": row["explanation"], "label": row["label"]}


def _tsv_records(file: LocalFile) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    reader = csv.reader(file.lines(), delimiter="\t")
    if next(reader, [])[-len(_COLUMNS) :] != _COLUMNS:
        raise DataError(f"{file.name}, line 1: expected the header {' '.join(_COLUMNS)}.")
    for cells in reader:
        # The rows of test.tsv start with an index, whether or not the header has a cell for it.
        yield dict(zip(_COLUMNS, cells[-len(_COLUMNS) :], strict=False))
