"""The sets of `nkt benchmark`: texts that their source supports or does not, in a fixed random order."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from datasets import Dataset

from nkt_hf.claims.statements import CLAIM, statements
from nkt_hf.data import schema
from nkt_hf.data.catalog.registry import entry_of, find_edition
from nkt_hf.data.files.roles import TableOptions
from nkt_hf.data.specs import in_catalog, load_spec, public_name, split_of, with_split
from nkt_hf.labels import SUPPORTS
from nkt_hf.spans import Range

T = TypeVar("T")
DEFAULT_SPECS = ("wice", "ragtruth/partial", "summedits", "lfqa")
DEFAULT_SKIPPED = ("RAGTruth records",)
_TITLES = {
    "wice": "WiCE",
    "ragtruth/qa": "RAGTruth answers",
    "ragtruth/summary": "RAGTruth summaries",
    "ragtruth/data2txt": "RAGTruth records",
    "summedits": "SummEdits",
    "lfqa": "LFQA",
    "defacto": "DeFacto",
    "begin": "BEGIN",
    "contractnli": "ContractNLI",
}


@dataclass(frozen=True)
class Example:
    """The labelled part `text[start:end]` of a text. `spans` has the offsets of the text's unsupported words."""

    id: str
    text: str
    evidence: str
    question: str
    start: int
    end: int
    is_supported: bool
    spans: Sequence[Range]


def load_sets(spec: str, data_dir: str | None = None, options: TableOptions | None = None) -> dict[str, list[Example]]:
    """Return a spec's set by its title. RAGTruth and LLM-AggreFact give a set for each of their sources."""
    if not in_catalog(spec):
        return {public_name(spec): whole_texts(load_spec(spec, "validation", data_dir, options))}
    name, split = split_of(spec)
    split = split or ("test" if "test" in find_edition(name)[1].files else "validation")
    rows, entry = load_spec(with_split(spec, split), split, data_dir), entry_of(spec)
    parts = schema.rows_by_source(rows) if entry in ("ragtruth", "llm_aggrefact") else {entry: np.arange(len(rows))}
    sets = {}
    for source, members in parts.items():
        title = _TITLES.get(source, source) + ("" if split == "test" else f" ({split})")
        texts = whole_texts(rows.select(members))
        sets[title] = _sentences(texts) if entry == "ragtruth" else texts
    return sets


def whole_texts(rows: Dataset) -> list[Example]:
    """Return an example for each row. Every label but supports counts as not supported."""
    labels, _ = schema.verification_labels(rows)
    questions = schema.texts(rows, "question").to_pylist() if "question" in rows.column_names else [""] * len(rows)
    columns = rows["id"], *schema.claims_and_evidence(rows), questions, labels.tolist(), schema.spans(rows)
    examples = [
        Example(key, text, evidence, question, 0, len(text), label == SUPPORTS, spans)
        for key, text, evidence, question, label, spans in zip(*columns, strict=True)
    ]
    return shuffled(examples)


def _sentences(texts: Sequence[Example]) -> list[Example]:
    """A sentence is unsupported if a marked span touches it. Those that make no claim are left out."""
    found = []
    for text in texts:
        for one in statements(text.text, text.question):
            if one.kind == CLAIM:
                is_marked = any(start < one.end and end > one.start for start, end in text.spans)
                found.append(replace(text, start=one.start, end=one.end, is_supported=not is_marked))
    # A shuffle would draw another sample whenever one sentence is split in another way.
    return sorted(found, key=lambda one: hashlib.sha256(f"{one.id} {one.start}".encode()).digest())


def shuffled(items: Sequence[T]) -> list[T]:
    return [items[at] for at in np.random.default_rng(0).permutation(len(items))]


def balanced(examples: Sequence[Example], size: int) -> list[Example]:
    """Take the first `size / 2` examples of each label, so that a smaller sample is part of a larger one."""
    by_label = ([one for one in examples if one.is_supported == label] for label in (True, False))
    return [one for own in by_label for one in own[: size // 2]]
