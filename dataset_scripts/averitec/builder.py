"""AVeriTeC: claims that fact-checkers judged, with the questions and answers that settle them."""

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB
from nkt_hf.data.catalog.sources import SourceFile
from nkt_hf.data.files.records import Record

_URL = f"{GITHUB}/MichSchli/AVeriTeC/7c62d1ec8df3fb560d6efe2b85fa191135636f81/data"
_FILES = {
    "train": ("train.json", None),
    "validation": ("dev.json", "499793726b4a5406780928a3d9dedc48d6dd53de778f22437d129cacdb08e300"),
}
_CONFLICTING = "Conflicting Evidence/Cherrypicking"


class Builder(RowsBuilder):
    FOLDER = "averitec"
    HOMEPAGE = "https://github.com/MichSchli/AVeriTeC"
    LICENCE = "CC BY-NC 4.0, so for non-commercial use only"
    RESTRICTED = True
    CITATION = (
        "Schlichtkrull, Guo and Vlachos (NeurIPS 2023). "
        "AVeriTeC: A Dataset for Real-world Claim Verification with Evidence from the Web."
    )
    BUILDER_CONFIGS = (
        Edition(
            "averitec",
            files={split: {"claims": SourceFile.at(_URL, *file)} for split, file in _FILES.items()},
            description="Without the claims whose evidence conflicts. The justification gives the label away, and is "
            "left out.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        for number, row in enumerate(files["claims"].document()):
            if row["label"] == _CONFLICTING or not row["claim"].strip():
                continue
            evidence = "\n".join(map(_answered, row["questions"]))
            label = "not_enough_info" if row["label"] == "Not Enough Evidence" else row["label"]
            yield {"id": number, "claim": row["claim"], "evidence": evidence, "label": label}


def _answered(question: Record) -> str:
    """Join a question and its answers, because an answer such as "No" means nothing alone."""
    answers = (
        ". ".join(filter(None, (answer["answer"].strip(), answer.get("boolean_explanation"))))
        for answer in question["answers"]
    )
    return f"{question['question'].strip().rstrip('?')}? {' '.join(answers)}"
