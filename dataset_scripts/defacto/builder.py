"""DeFacto: one-sentence summaries of news, and people's minimal corrections of the wrong ones."""

import re
from difflib import SequenceMatcher

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB
from nkt_hf.data.catalog.sources import SourceFile
from nkt_hf.data.schema import SPAN_FEATURES

_URL = f"{GITHUB}/microsoft/DeFacto/a7e70a2fab6b6953f88a2e56d5b14feb4ff5beef/data"
_PARTS = {"train": "train", "validation": "val", "test": "test"}


class Builder(RowsBuilder):
    FOLDER = "defacto"
    HOMEPAGE = "https://github.com/microsoft/DeFacto"
    LICENCE = "MIT; the articles are the BBC's"
    CITATION = (
        "Liu and others (ACL 2023). On Improving Summarization Factual Consistency from Natural Language Feedback."
    )
    FEATURES = SPAN_FEATURES
    BUILDER_CONFIGS = (
        Edition(
            "defacto",
            files={split: {"rows": SourceFile.at(_URL, f"{part}.jsonl", None)} for split, part in _PARTS.items()},
            description="A wrong summary is followed by its correction. `spans` has the words that were changed.",
        ),
        Edition(
            "defacto.partial",
            files={split: {"rows": SourceFile(f"{part}.filtered.jsonl")} for split, part in _PARTS.items()},
            description="Without the articles that other test sets have.",
            caveat="The test split lacks 25 summaries.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        for number, row in enumerate(files["rows"].records()):
            shared = {"evidence": row["article"], "group": row["doc_id"]}
            summary = row["candidate"].strip()
            correction = row["feedback"]["summary"].strip() if row["has_error"] else summary
            if row["has_error"] and correction in ("", summary):
                continue
            if row["has_error"]:
                wrong = {"claim": summary, "label": "not_supported", "spans": _changed(summary, correction)}
                yield {"id": f"{number}-wrong", **shared, **wrong}
            yield {"id": f"{number}-right", **shared, "claim": correction, "label": "supports", "spans": []}


def _changed(summary: str, correction: str) -> list[list[int]]:
    """Return the offsets of the summary's words that the correction replaces or deletes."""
    words = list(re.finditer(r"\w+", summary))
    matcher = SequenceMatcher(None, [word[0].lower() for word in words], re.findall(r"\w+", correction.lower()))
    changes = [(first, end) for change, first, end, _, _ in matcher.get_opcodes() if change in ("replace", "delete")]
    return [[words[first].start(), words[end - 1].end()] for first, end in changes]
