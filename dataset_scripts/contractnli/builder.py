"""ContractNLI: 17 fixed statements against each of 607 non-disclosure agreements."""

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.download import Download
from nkt_hf.data.catalog.sources import SourceFile

_ARCHIVE = Download("contract-nli.zip", "https://stanfordnlp.github.io/contract-nli/resources/contract-nli.zip", None)
_FILES = {
    "train": SourceFile("train.json", _ARCHIVE),
    "validation": SourceFile("dev.json", _ARCHIVE, "310af7d661d2ab50ee3700169cef524c75f39fb296bbf5a515c229eb0f42e68e"),
    "test": SourceFile("test.json", _ARCHIVE, "460267b56052a2dc5aead98eb35eadef9e6734d5723d37b4a9790e410f812387"),
}


class Builder(RowsBuilder):
    FOLDER = "contractnli"
    HOMEPAGE = "https://stanfordnlp.github.io/contract-nli/"
    LICENCE = "CC BY 4.0"
    CITATION = (
        "Koreeda and Manning (Findings of EMNLP 2021). "
        "ContractNLI: A Dataset for Document-level Natural Language Inference for Contracts."
    )
    BUILDER_CONFIGS = (
        Edition(
            "contractnli",
            files={split: {"contracts": file} for split, file in _FILES.items()},
            description="The official splits, grouped by contract. The evidence is the whole contract.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        content = files["contracts"].document()
        for contract in content["documents"]:
            for key, annotation in contract["annotation_sets"][0]["annotations"].items():
                yield {
                    "id": f"{contract['id']}-{key}",
                    "claim": content["labels"][key]["hypothesis"],
                    "evidence": contract["text"],
                    "label": "not_enough_info" if annotation["choice"] == "NotMentioned" else annotation["choice"],
                    "group": contract["id"],
                }
