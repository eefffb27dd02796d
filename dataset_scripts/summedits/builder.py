"""SummEdits: summaries in several domains, with small edits that people judged."""

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB, text_id
from nkt_hf.data.catalog.sources import SourceFile
from nkt_hf.data.schema import SUPPORT_FEATURES

_URL = f"{GITHUB}/salesforce/factualNLG/0da1dfa62c783218d26208c1796d3a2605bec745/data/summedits"
_SHA256 = {
    "ectsum": "dc255beb81ff1194b9069dfe03c1f888e0c5357c117e304bb44baaaa381a718b",
    "news": "aa06a1998cf7bfe6e40f8a79e0c10a1f77528165d8659056202c0ed679191c8e",
    "podcast": "3d6c777190ff1cad633fed48b52856774e078d8a8b78ae00189df7abb506f8dc",
    "qmsumm": "011e2b70ba291d1a75d14526fcacb156f70cb6ed66b375143768389b6db67bff",
    "sales_call": "81381ad89c8e3dd8450ee6355f847e8b76cbb134e126d5568a79a33334bb1fef",
    "sales_email": "8267fffdd318e513bde0f7efbd9226f908f1a5a2944f783902fdd0d6b0b8ccef",
    "samsum": "1d65ca667e646c7cc1cde9e6b35bdf43531eeea9191c692a9ac9ec0aa84eb5b5",
    "scitldr": "b4d359277bafa11587505f0332797266b69c316c713db17376f0d99413e4b350",
}
_FILES = {domain: SourceFile.at(_URL, f"summedits_{domain}.json", sha256) for domain, sha256 in _SHA256.items()}
_SPLITS = {"validation": "evaluation", "test": "test"}


class Builder(RowsBuilder):
    FOLDER = "summedits"
    HOMEPAGE = "https://github.com/salesforce/factualNLG"
    LICENCE = "Apache-2.0; the documents keep their own terms, some of them non-commercial"
    RESTRICTED = True
    CITATION = (
        "Laban and others (EMNLP 2023). "
        "SummEdits: Measuring LLM Ability at Factual Reasoning Through The Lens of Summarization."
    )
    FEATURES = SUPPORT_FEATURES
    BUILDER_CONFIGS = (
        Edition(
            "summedits",
            files=dict.fromkeys(_SPLITS, _FILES),
            description="One row per summary, grouped by document.",
            caveat="Eight of the ten domains: billsum and shakespeare are left out.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        for domain, file in files.items():
            for number, row in enumerate(file.document()):
                if row["split"] == _SPLITS[split]:
                    yield {
                        "id": f"{domain}-{number}",
                        "part": domain,
                        "claim": row["summary"],
                        "evidence": row["doc"],
                        "label": "supports" if row["label"] else "not_supported",
                        "group": text_id(row["doc"]),
                    }
