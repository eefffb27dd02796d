"""WiCE: sentences of Wikipedia against the web pages that they cite."""

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB
from nkt_hf.data.catalog.sources import SourceFile
from nkt_hf.data.schema import SUPPORT_FEATURES

_URL = f"{GITHUB}/ryokamoi/wice/ddeb6c183665e2a20c5f03c5aa07f03888b9870f/data/entailment_retrieval"
_FILES = {
    "train": ("claim/train.jsonl", None),
    "validation": ("claim/dev.jsonl", "67531ca79bde4c81d3752fb69d9cb0d3d6763de5c3028f548b83ef053a6f8042"),
    "test": ("claim/test.jsonl", "4c91b9e9590cfcd8f8a0f7288b5ff315af8ade946d7bf26f50fbd671bb86dbe8"),
}


class Builder(RowsBuilder):
    FOLDER = "wice"
    HOMEPAGE = "https://github.com/ryokamoi/wice"
    LICENCE = "ODC-BY; the text is under Wikipedia's CC BY-SA and the Common Crawl terms"
    CITATION = "Kamoi, Goyal, Rodriguez and Durrett (EMNLP 2023). WiCE: Real-World Entailment for Claims in Wikipedia."
    FEATURES = SUPPORT_FEATURES
    BUILDER_CONFIGS = (
        Edition(
            "wice",
            files={split: {"claims": SourceFile.at(_URL, *file)} for split, file in _FILES.items()},
            description="Whole claims. One that is partially supported counts as not supported.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        for row in files["claims"].records():
            label = "not_supported" if row["label"] == "partially_supported" else row["label"]
            key = row["meta"]["id"]
            yield {"id": key, "claim": row["claim"], "evidence": "\n".join(row["evidence"]), "label": label}
