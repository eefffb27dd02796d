"""Climate-FEVER: claims about the climate from the web, each with five labelled Wikipedia sentences."""

from nkt_hf.data.catalog.builder import NO_LICENCE, Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB, pan_split
from nkt_hf.data.catalog.sources import SourceFile

_CLAIMS = SourceFile.at(
    f"{GITHUB}/tdiggelm/climate-fever-dataset/03de61617b10a5c1935f8e08bb0e8ac1ee775356/dataset",
    "climate-fever.jsonl",
    "8a4b9032d861be482ffb49dddfd283ffa6089e654f1e968040011882c5eb6e0b",
)
_FILES = {"train": {"claims": _CLAIMS}, "validation": {"claims": _CLAIMS}}


class Builder(RowsBuilder):
    FOLDER = "climate_fever"
    HOMEPAGE = "https://github.com/tdiggelm/climate-fever-dataset"
    LICENCE = NO_LICENCE
    CITATION = (
        "Diggelmann, Boyd-Graber, Bulian, Ciaramita and Leippold (2020). "
        "CLIMATE-FEVER: A Dataset for Verification of Real-World Climate Claims."
    )
    BUILDER_CONFIGS = (
        Edition("climate_fever_sent", files=_FILES, description="One row per evidence sentence, in Pan's split."),
        Edition("climate_fever_para", files=_FILES, description="One row per undisputed claim, in Pan's split."),
    )

    def rows(self, split: str, files: Files) -> Rows:
        for claim in pan_split(files["claims"].records(), split):
            key, text = claim["claim_id"], claim["claim"]
            sentences = [f"{item['article']} {item['evidence']}" for item in claim["evidences"]]
            if self.edition.entry == "climate_fever_sent":
                for index, (item, sentence) in enumerate(zip(claim["evidences"], sentences, strict=True)):
                    yield {"id": f"{key}-{index}", "claim": text, "evidence": sentence, "label": item["evidence_label"]}
            elif claim["claim_label"] != "DISPUTED":
                yield {"id": key, "claim": text, "evidence": " ".join(sentences), "label": claim["claim_label"]}
