"""CG2C, from FactCG: model-written claims against a document that supports each, and an edited one that does not."""

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB
from nkt_hf.data.catalog.sources import SourceFile
from nkt_hf.data.schema import SUPPORT_FEATURES

_URL = f"{GITHUB}/derenlei/FactCG/41f185413312ed9b3904ec03963fe899693498e0/data/training_stage2"
_FILE = SourceFile.at(_URL, "CG2C_doc.json", "0a16f6040a1ca00effcdeaa9d72cf7d3f20c40c7865e49c03c9dffa1282315ce")
_LABELS = {0: "not_supported", 1: "supports"}


class Builder(RowsBuilder):
    FOLDER = "factcg-cg2c"
    HOMEPAGE = "https://github.com/derenlei/FactCG"
    LICENCE = "MIT"
    CITATION = "Lei et al. (2025). FactCG: Enhancing Fact Checkers with Graph-Based Multi-Hop Data. arXiv 2501.17144."
    FEATURES = SUPPORT_FEATURES
    BUILDER_CONFIGS = (
        Edition(
            "cg2c", files={"train": {"rows": _FILE}}, description="Model-written and model-labelled training rows."
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        for number, row in enumerate(files["rows"].records()):
            label = _LABELS.get(row["orig_label"], row["orig_label"])
            yield {"id": number, "claim": " ".join(row["text_b"]), "evidence": row["text_a"], "label": label}
