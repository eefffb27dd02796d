"""HealthVer: claims about COVID-19 from the web, against sentences of scientific articles."""

from nkt_hf.data.catalog.builder import NO_LICENCE, Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB
from nkt_hf.data.catalog.sources import SourceFile

_URL = f"{GITHUB}/sarrouti/HealthVer/b20ac99ceed62f5264a319fa25a854df1668d85b/data"
_FILES = {
    "train": ("healthver_train.csv", None),
    "validation": ("healthver_dev.csv", "6f8ea31cbcf2ea5a2d3c82d65587d66e96de4f70e72642bbf7f61fec6ef8a93a"),
    "test": ("healthver_test.csv", None),
}


class Builder(RowsBuilder):
    FOLDER = "healthver"
    HOMEPAGE = "https://github.com/sarrouti/HealthVer"
    LICENCE = NO_LICENCE
    CITATION = (
        "Sarrouti, Ben Abacha, Mrabet and Demner-Fushman (Findings of EMNLP 2021). "
        "Evidence-based Fact-Checking of Health-related Claims."
    )
    BUILDER_CONFIGS = (
        Edition(
            "healthver",
            files={split: {"pairs": SourceFile.at(_URL, *file)} for split, file in _FILES.items()},
            description="The official splits, grouped by claim.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        for number, row in enumerate(files["pairs"].table()):
            yield {"id": number, "claim": row["claim"], "evidence": row["evidence"], "label": row["label"]}
