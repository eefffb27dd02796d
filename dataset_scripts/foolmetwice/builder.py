"""FoolMeTwice: claims that players of a game wrote to fool each other."""

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB
from nkt_hf.data.catalog.sources import SourceFile

_URL = f"{GITHUB}/google-research/fool-me-twice/d9db753e5acf91c0d9bf543db327ab655661eb94/dataset"
_FILES = {
    "train": ("train.jsonl", "1f47e035650aa5734301afb36a94afa610af73ac908fd4c4009e281b9956a311"),
    "validation": ("dev.jsonl", "eeb36a4757fb86412f1d7ad5197ffd6ffa837c1cf7fb3c0067d82d0b65257229"),
    "test": ("test.jsonl", "4a45aa8edd45ea8ff54eb66be06e8c6113873c22496b209925dd5b529ce00721"),
}


class Builder(RowsBuilder):
    FOLDER = "foolmetwice"
    HOMEPAGE = "https://github.com/google-research/fool-me-twice"
    LICENCE = "Apache-2.0; the evidence is Wikipedia text"
    CITATION = (
        "Eisenschlos, Dhingra, Bulian, Börschinger and Boyd-Graber (NAACL 2021). "
        "Fool Me Twice: Entailment from Wikipedia Gamification."
    )
    BUILDER_CONFIGS = (
        Edition(
            "foolmetwice",
            files={split: {"claims": SourceFile.at(_URL, *file)} for split, file in _FILES.items()},
            num_labels=2,
            description="The official splits, with the gold evidence.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        for row in files["claims"].records():
            evidence = " ".join(item["text"] for item in row["gold_evidence"])
            yield {"id": row["id"], "claim": row["text"], "evidence": evidence, "label": row["label"]}
