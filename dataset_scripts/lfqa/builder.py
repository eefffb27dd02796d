"""LFQA-Verification: the sentences of long answers, each judged by three people against the retrieved documents."""

from nkt_hf.data.catalog.builder import NO_LICENCE, Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.sources import SourceFile
from nkt_hf.data.schema import SUPPORT_FEATURES


class Builder(RowsBuilder):
    FOLDER = "aggrefact-parts"
    HOMEPAGE = "https://github.com/timchen0618/LFQA-Verification"
    LICENCE = NO_LICENCE
    RESTRICTED = True
    CITATION = (
        "Chen, Xu, Arora and Choi (COLM 2024). Understanding Retrieval Augmentation for Long-Form Question Answering."
    )
    FEATURES = SUPPORT_FEATURES
    BUILDER_CONFIGS = (
        Edition(
            "lfqa",
            files={"test": {"answers": SourceFile("lfqa.derived.jsonl")}},
            description="One row per sentence with a majority label. A partly supported one is not supported.",
            caveat="A reshaped copy that cannot be downloaded. Its rows are not those of LLM-AggreFact.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        for answer in files["answers"].records():
            evidence = "\n\n".join(f"{document['title']}\n\n{document['text']}" for document in answer["docs"])
            for number, sentence in enumerate(answer["sentences"]):
                if sentence["label"]:
                    yield {
                        "id": f"{answer['question_id']}-{answer['setting']}-{number}",
                        "claim": sentence["text"],
                        "evidence": evidence,
                        "label": "supports" if sentence["label"] == "supported" else "not_supported",
                        "group": answer["question_id"],
                    }
