"""RAGTruth: answers and summaries by six language models, in which annotators marked what the sources do not say."""

import json
from typing import Any

from datasets import Features, Value

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB, text_id
from nkt_hf.data.catalog.sources import SourceFile
from nkt_hf.data.files.records import Record
from nkt_hf.data.schema import SPAN_FEATURES

_URL = f"{GITHUB}/ParticleMedia/RAGTruth/c103204b9ce28d6bbad859304bf30de72b8ed8fe/dataset"
_OFFICIAL = {
    "responses": SourceFile.at(_URL, "response.jsonl", None),
    "sources": SourceFile.at(_URL, "source_info.jsonl", None),
}
_SHARED = {"test_ids": SourceFile("test_source_ids.derived.json"), "summary": SourceFile("ragtruth_summary.jsonl")}
_PARTIAL = {
    "train": {"train": SourceFile("train.derived.jsonl")},
    "validation": {**_SHARED, "qa": SourceFile("ragtruth_qa.jsonl")},
    "test": {**_SHARED, "qa_test": SourceFile("QA-test.jsonl"), "data2txt": SourceFile("ragtruth_data2txt.jsonl")},
}


class Builder(RowsBuilder):
    FOLDER = "ragtruth"
    HOMEPAGE = "https://github.com/ParticleMedia/RAGTruth"
    LICENCE = "MIT; its sources (MS MARCO, Yelp and news) have narrower terms, some of them non-commercial"
    RESTRICTED = True
    CITATION = (
        "Niu and others (ACL 2024). "
        "RAGTruth: A Hallucination Corpus for Developing Trustworthy Retrieval-Augmented Language Models."
    )
    FEATURES = Features({**SPAN_FEATURES, "question": Value("string")})
    BUILDER_CONFIGS = (
        Edition(
            "ragtruth",
            files={"train": _OFFICIAL, "test": _OFFICIAL},
            description="One row per response. `spans` has the offsets of what its source does not support.",
        ),
        Edition(
            "ragtruth.partial",
            files=_PARTIAL,
            description="Reshaped copies. The validation split has the 391 responses that are not test.",
            caveat="The test split lacks 126 of the 900 summaries, nearly all of them clean. The validation split "
            "was selected for hallucinations. The train split is a fifth of the published one, with no data2txt.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        if "train" in files:
            return _partial_train(files)
        return _official(split, files) if "responses" in files else _partial(split, files)


def _official(split: str, files: Files) -> Rows:
    sources = {source["source_id"]: source for source in files["sources"].records()}
    for response in files["responses"].records():
        if response["split"] == split:
            source = sources[response["source_id"]]
            task = source["task_type"].lower()
            yield _row(response["id"], task, source["source_info"], response["response"], response["labels"])


def _partial_train(files: Files) -> Rows:
    for row in files["train"].records():
        if not row["tuning_source"]:  # The validation split has those sources.
            task = row["task"].lower()
            source = {"question": row["question"], "passages": row["source"]} if task == "qa" else row["source"]
            yield _row(row["id"], task, source, row["response"], row["spans"])


def _partial(split: str, files: Files) -> Rows:
    test_ids = set(files["test_ids"].document())
    for number, row in enumerate(files["qa_test"].records() if "qa_test" in files else ()):
        yield _row(f"qa-{number}", "qa", row["context"], row["output"], row["hall_info"])
    for task in ("qa", "summary", "data2txt"):
        for source in files[task].records() if task in files else ():
            if (source["source_id"] in test_ids) != (split == "test"):
                continue
            for response in source["responses"]:
                key = f"{source['source_id']}-{response['model']}"
                yield _row(key, task, source["source"], response["response"], response["labels"])


def _row(key: str, task: str, source: Any, response: str, spans: list[Record]) -> Record:
    question = ""
    if task == "qa":
        question, source = source["question"], source["passages"]
    evidence = source if isinstance(source, str) else json.dumps(source, ensure_ascii=False)
    indent, length = len(response) - len(response.lstrip()), len(response.strip())  # A row's claim is stripped.
    return {
        "id": key,
        "part": task,
        "claim": response,
        "evidence": evidence,
        "label": "not_supported" if spans else "supports",
        "group": text_id(evidence),
        "question": question,
        "spans": [[max(0, span["start"] - indent), min(span["end"] - indent, length)] for span in spans],
    }
