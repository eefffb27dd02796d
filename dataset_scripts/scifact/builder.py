"""SciFact: scientific claims, checked against the abstracts that they cite."""

import random
import re

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.download import Download
from nkt_hf.data.catalog.sources import SourceFile
from nkt_hf.data.files.records import Record
from nkt_hf.errors import DataError

_ARCHIVE = Download(
    "data.tar.gz",
    "https://scifact.s3-us-west-2.amazonaws.com/release/latest/data.tar.gz",
    "11c621288d41ac144d29b13b0f8503b3820b7d6e8b1f6ff24dff335c196d76be",
)
_CORPUS = SourceFile("corpus.jsonl", _ARCHIVE, "b8d6c89624cb2ed74dee8938effc4f5d8bd2086887880af8110d64be4ceade62")
_TRAIN = SourceFile("claims_train.jsonl", _ARCHIVE, "f4c8fa82d8bd0653a9cc8d61a6ea48c25eacea64e90af5dbf390ebb1b74372f0")
_DEV = SourceFile("claims_dev.jsonl", _ARCHIVE, "86f0435d08fdb65d1aa41d1472684f57e6e71930626497bdf4d7a9ec1a632217")
_SPLITS = {"train": {"corpus": _CORPUS, "train": _TRAIN}, "validation": {"corpus": _CORPUS, "dev": _DEV}}


class Builder(RowsBuilder):
    FOLDER = "scifact"
    HOMEPAGE = "https://github.com/allenai/scifact"
    LICENCE = "claims CC BY 4.0, abstracts ODC-By 1.0"
    CITATION = "Wadden et al. (EMNLP 2020). Fact or Fiction: Verifying Scientific Claims."
    BUILDER_CONFIGS = (
        Edition("scifact_sent", files=_SPLITS, description="One row per claim and abstract, with its rationales."),
        Edition("scifact_para", files=_SPLITS, description="One row per claim and abstract, with the whole abstract."),
        Edition(
            "scifact_sent.rationales",
            files=_SPLITS,
            num_labels=2,
            description="One row per rationale, so supports and refutes only.",
        ),
        Edition(
            "scifact_sent.nkt",
            files={"train": _SPLITS["train"] | _SPLITS["validation"]},
            num_labels=2,
            description="One row per rationale of train and dev together, as NKT counts. Do not score it on dev.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        abstracts = {str(paper["doc_id"]): paper["abstract"] for paper in files["corpus"].records()}
        claims = [claim for name, file in files.items() if name != "corpus" for claim in file.records()]
        sizes = [len(_cited(rationales)) for claim in claims for rationales in claim["evidence"].values()] or [2]
        for claim in claims:
            # A claim without evidence gives one row, on the first abstract that it cites.
            for paper, rationales in (claim["evidence"] or {str(claim["cited_doc_ids"][0]): []}).items():
                if paper not in abstracts:
                    raise DataError(f"{files['corpus'].name} lacks abstract {paper}, which claim {claim['id']} cites.")
                abstract, key = abstracts[paper], f"{claim['id']}-{paper}"
                if self.edition.edition:
                    picks = {f"{key}-{index}": item["sentences"] for index, item in enumerate(rationales)}
                elif self.edition.entry == "scifact_para":
                    picks = {key: range(len(abstract))}
                else:
                    size = random.Random(key).choice(sizes)
                    picks = {key: _cited(rationales) or _nearest(claim["claim"], abstract, size)}
                for name, numbers in picks.items():
                    yield {
                        "id": name,
                        "claim": claim["claim"],
                        "evidence": " ".join(abstract[number].strip() for number in numbers),
                        "label": rationales[0]["label"] if rationales else "not_enough_info",
                    }


def _cited(rationales: list[Record]) -> list[int]:
    return sorted({number for rationale in rationales for number in rationale["sentences"]})


def _nearest(claim: str, abstract: list[str], size: int) -> list[int]:
    """Return the sentences that share most words with an NEI claim, which has no rationale."""
    words = set(re.findall(r"\w+", claim.lower()))
    shared = [len(words.intersection(re.findall(r"\w+", sentence.lower()))) for sentence in abstract]
    return sorted(sorted(range(len(abstract)), key=lambda number: -shared[number])[:size])
