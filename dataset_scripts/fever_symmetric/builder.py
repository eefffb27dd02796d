"""FEVER-Symmetric: pairs from FEVER dev, rewritten so that each claim is both supported and refuted."""

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB, WIKIPEDIA_LICENCE, unescape
from nkt_hf.data.catalog.sources import SourceFile

_URL = f"{GITHUB}/TalSchuster/FeverSymmetric/fa25d17e73ea0694edc78133ec654b9f32f6db73"


def _file(version: str, part: str, sha256: str) -> dict[str, SourceFile]:
    return {"pairs": SourceFile.at(_URL, f"symmetric_{version}/fever_symmetric_{part}.jsonl", sha256)}


_DEV = _file("v0.2", "dev", "1d43d016da9264de2139cd10edd459ffbeac84f1fd85d60b70ab6ef63d283f81")
_TEST = _file("v0.2", "test", "b2ff560615bd3337c858bc5b09256d04f39aaa034aaae2351bb2d6345c110f83")
_GENERATED = _file("v0.1", "generated", "83a4aac042192ebc159b4478dc5316f9e25094e41ddc97c3b1cea825ad2943eb")
_FULL = _file("v0.1", "full", "6edf8b5bdc3f2fe470b98e94297ed31200a241c98b0318f905bf324345cf6897")


class Builder(RowsBuilder):
    FOLDER = "fever_symmetric"
    HOMEPAGE = "https://github.com/TalSchuster/FeverSymmetric"
    LICENCE = WIKIPEDIA_LICENCE
    CITATION = (
        "Schuster, Shah, Yeo, Filizzola, Santus and Barzilay (EMNLP 2019). Towards Debiasing Fact Verification Models."
    )
    BUILDER_CONFIGS = (
        Edition("fever_symmetric", files={"validation": _DEV, "test": _TEST}, num_labels=2, description="Version 0.2."),
        Edition(
            "fever_symmetric.v1",
            files={"test": _GENERATED},
            num_labels=2,
            description="Version 0.1: the 717 rewritten pairs that the paper scores.",
        ),
        Edition(
            "fever_symmetric.v1_full",
            files={"test": _FULL},
            num_labels=2,
            description="Version 0.1 with the 239 original pairs.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        for row in files["pairs"].records():
            evidence = row["evidence_sentence" if self.edition.edition else "evidence"]
            yield {
                "id": row["id"],
                "claim": unescape(row["claim"]),
                "evidence": unescape(evidence),
                "label": row["label"],
            }
