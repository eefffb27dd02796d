"""MNLI: sentence pairs from ten genres. The hypothesis is the claim, and the premise its evidence."""

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import text_id
from nkt_hf.data.catalog.download import Download
from nkt_hf.data.catalog.sources import SourceFile

_ARCHIVE = Download(
    "multinli_1.0.zip",
    "https://cims.nyu.edu/~sbowman/multinli/multinli_1.0.zip",
    "049f507b9e36b1fcb756cfd5aeb3b7a0cfcb84bf023793652987f7e7e0957822",
)
_PARTS = {"train": "train", "validation": "dev_matched", "test": "dev_mismatched"}
_STAND_INS = {"train": "train.sample", "validation": "dev_matched", "test": "dev_mismatched.sample"}


class Builder(RowsBuilder):
    FOLDER = "mnli"
    HOMEPAGE = "https://cims.nyu.edu/~sbowman/multinli/"
    LICENCE = "OANC; fiction is CC BY-SA 3.0, CC BY 3.0 or US public domain"
    CITATION = (
        "Williams, Nangia and Bowman (NAACL 2018). "
        "A Broad-Coverage Challenge Corpus for Sentence Understanding through Inference."
    )
    BUILDER_CONFIGS = (
        Edition(
            "mnli",
            files={s: {"pairs": SourceFile(f"multinli_1.0_{part}.jsonl", _ARCHIVE)} for s, part in _PARTS.items()},
            description="validation is dev matched, and test is dev mismatched.",
        ),
        Edition(
            "mnli.partial",
            files={s: {"pairs": SourceFile(f"{part}.reshaped.jsonl")} for s, part in _STAND_INS.items()},
            description="Stand-ins for train, dev matched (validation) and dev mismatched (test).",
            caveat="reshaped copies; train and test are samples, and train has lost its full stops.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        # The position is the id, because the stand-ins have no `pairID`.
        for index, row in enumerate(files["pairs"].records()):
            if row["gold_label"] != "-":  # The annotators had no majority.
                yield {
                    "id": index,
                    "claim": row["sentence2"],
                    "evidence": row["sentence1"],
                    "label": row["gold_label"],
                    "group": text_id(row["sentence1"].strip()),
                }
