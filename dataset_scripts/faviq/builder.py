"""FaVIQ: claims made from ambiguous questions, each with a retrieved Wikipedia passage."""

from nkt_hf.data.catalog.builder import NO_LICENCE, Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.download import Download
from nkt_hf.data.catalog.sources import SourceFile

# This archive has no known hash, so a download is only checked to be a complete zip file.
_ARCHIVE = Download("faviq_a_set_v1.2.zip", "https://nlp.cs.washington.edu/ambigqa/data/faviq_a_set_v1.2.zip", None)


class Builder(RowsBuilder):
    FOLDER = "faviq"
    HOMEPAGE = "https://faviq.github.io"
    LICENCE = NO_LICENCE
    CITATION = (
        "Park, Min, Kang, Zettlemoyer and Hajishirzi (ACL 2022). "
        "FaVIQ: FAct Verification from Information-seeking Questions."
    )
    BUILDER_CONFIGS = (
        Edition(
            "faviq",
            files={
                "train": {"claims": SourceFile("train.jsonl", _ARCHIVE)},
                "validation": {"claims": SourceFile("dev.jsonl", _ARCHIVE)},
            },
            num_labels=2,
            description="The A set, with each claim's positive passage.",
        ),
        Edition(
            "faviq.partial",
            files={"validation": {"claims": SourceFile("faviq_a_set.sample.jsonl")}},
            num_labels=2,
            description="A stand-in for the A set.",
            caveat="a sample of the A set, whose original split is not recorded.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        for row in files["claims"].records():
            passage = row["positive_evidence"]["text"]
            evidence = "" if passage == "N/A" else passage
            yield {"id": row["id"], "claim": row["claim"], "evidence": evidence, "label": row["label"]}
