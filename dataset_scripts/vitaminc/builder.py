"""VitaminC: claims against Wikipedia sentences before and after a revision."""

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB, WIKIPEDIA_LICENCE, unescape
from nkt_hf.data.catalog.download import Download
from nkt_hf.data.catalog.sources import SourceFile

_URL = f"{GITHUB}/TalSchuster/talschuster.github.io/152c9639f1e33ca295d0776b618c17884088f72f/static"


def _archive(name: str, sha256: str) -> Download:
    return Download(name, f"{_URL}/{name}", sha256)


_MAIN = _archive("vitaminc.zip", "49d82dc1690cbee420d18e2c26f687a7937710bb211845d2571430dfd4dc0337")
_REAL = _archive("vitaminc_real.zip", "04cce67d000a61fd83885d68924210dd08f3d0ac91fde9f5a4b0bfb768339418")
_SYNTHETIC = _archive("vitaminc_synthetic.zip", "39daeab516b8adbc6059f7853da9c3e9f413dd2e8933427254499925ba3d88c2")
_FILES = {
    "train": {
        "rows": SourceFile("train.jsonl", _MAIN, "446163d81ec9b654d2514e8ba5b8f2e4bd8938342e34c98e7660fe05a8a3ca39")
    },
    "validation": {
        "rows": SourceFile("dev.jsonl", _MAIN, "a3258bc959754c84bade150d3bf447fd9c91a529d93bb676f034fdafda5f26e5")
    },
    # The authors publish the test split by itself too, in two small archives.
    "test": {
        "real": SourceFile("vitaminc_real/test.jsonl", _REAL),
        "synthetic": SourceFile("vitaminc_synthetic/test.jsonl", _SYNTHETIC),
    },
}


class Builder(RowsBuilder):
    FOLDER = "vitaminc"
    HOMEPAGE = "https://github.com/TalSchuster/VitaminC"
    LICENCE = WIKIPEDIA_LICENCE
    CITATION = (
        "Schuster, Fisch and Barzilay (NAACL 2021). "
        "Get Your Vitamin C! Robust Fact Verification with Contrastive Evidence."
    )
    BUILDER_CONFIGS = (Edition("vitaminc", files=_FILES, description="The official splits, grouped by case."),)

    def rows(self, split: str, files: Files) -> Rows:
        for file in files.values():
            for row in file.records():
                yield {
                    "id": row["unique_id"],
                    "claim": unescape(row["claim"]),
                    "evidence": unescape(row["evidence"]),
                    "label": row["label"],
                    "group": row["case_id"],
                }
