"""CREAK: true and false claims about entities, with no evidence."""

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB
from nkt_hf.data.catalog.sources import SourceFile

_URL = f"{GITHUB}/yasumasaonoe/creak/5e892b28b6dad3e87769cfc01f00a6577ca44068/data/creak"
_TRAIN = SourceFile.at(_URL, "train.json", "f71b4fa370bbbd7f4b5fc32b82231c18f9e68911c00fc513be0075dea9b90d90")
_DEV = SourceFile.at(_URL, "dev.json", "de61800bb7d0c07a9d5b8abdf4c1604db21151bdfcb13a284db112a531bf3455")
_CONTRAST = SourceFile.at(_URL, "contrast_set.json", "0fbcf6765ed967f812229941bfa81a4b66269b22fd41d07926c2ea7c53039725")


class Builder(RowsBuilder):
    FOLDER = "creak"
    HOMEPAGE = "https://github.com/yasumasaonoe/creak"
    LICENCE = "MIT"
    CITATION = (
        "Onoe, Zhang, Choi and Durrett (NeurIPS 2021 Datasets and Benchmarks). "
        "CREAK: A Dataset for Commonsense Reasoning over Entity Knowledge."
    )
    BUILDER_CONFIGS = (
        Edition(
            "creak",
            files={"train": {"claims": _TRAIN}, "validation": {"claims": _DEV}},
            num_labels=2,
            description="Claims with empty evidence. The test set has no labels, and is left out.",
        ),
        Edition("creak.contrast", files={"test": {"claims": _CONTRAST}}, num_labels=2, description="The contrast set."),
    )

    def rows(self, split: str, files: Files) -> Rows:
        for index, row in enumerate(files["claims"].records()):
            # The contrast set fills unused fields with "n/a". `explanation` gives the label away, so is no evidence.
            key = index if self.edition.edition == "contrast" else row["ex_id"]
            group = row.get("pair_id", row["sentence"])
            yield {"id": key, "claim": row["sentence"], "evidence": "", "label": row["label"], "group": group}
