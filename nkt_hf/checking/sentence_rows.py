"""Make training rows by the checker's own steps, so that a model learns on what it will be shown."""

from collections.abc import Iterator
from typing import Any

from datasets import Dataset, Features

from nkt_hf.checking.questions import Case
from nkt_hf.checking.texts import TextChecker
from nkt_hf.checking.verifier import Verifier
from nkt_hf.data import schema
from nkt_hf.documents.sources import read_sources
from nkt_hf.errors import DataError, RowError
from nkt_hf.labels import SUPPORTS
from nkt_hf.progress import tracked, without_progress
from nkt_hf.spans import NOWHERE, realigned


def sentence_rows(rows: Dataset, verifier: Verifier) -> Dataset:
    """Split labelled texts into one row a sentence, whose evidence is what `check_text` would select for it.

    A sentence that one of the text's `spans` touches keeps the text's label, and any other is supported. An
    unsupported text with no spans is left out if it has several sentences, since its wrong one is unknown.

    Args:
        rows: Each has a text as `claim`, its source as `evidence`, and a `label`. `spans` has the [start, end] offsets
            of its unsupported words, and `question` what it answers. Other columns are kept.
        verifier: Its tokenizer and selection are used. Its model is not run.

    Example:
        >>> rows = nkt_hf.sentence_rows(nkt_hf.load("twins", "validation[:6]"), nkt_hf.Verifier.from_pretrained())
        >>> [row["label"] == 0 for row in rows] == [not row["spans"] for row in rows]
        True
    """
    labels, _ = schema.verification_labels(rows)
    checker = verifier.text_checker()
    found: list[dict[str, Any]] = []
    for number, row in enumerate(tracked(rows, "Selecting evidence", "texts")):
        try:
            with without_progress():
                found += _sentences(row | {"label": int(labels[number])}, checker)
        except DataError as error:
            raise RowError(number, str(error), row["claim"]) from error
    info = rows.info.copy()
    info.features = Features({**rows.features, **{name: schema.SPAN_FEATURES[name] for name in ("label", "spans")}})
    return Dataset.from_dict({name: [row.get(name) for row in found] for name in info.features}, info.features, info)


def _sentences(row: dict[str, Any], checker: TextChecker) -> Iterator[dict[str, Any]]:
    plan = checker.plan(row["claim"], read_sources(row["evidence"]), row.get("question"))
    assert plan.index is not None
    claims = [(one, claim) for one, own in zip(plan.statements, plan.claims, strict=True) for claim in own]
    marked = row.get(schema.SPANS) or []
    is_unmarked = row["label"] != SUPPORTS and not marked
    if is_unmarked and len(claims) > 1:
        return
    evidence = checker.judge.evidence([Case(claim, plan.index) for _, claim in claims])
    for (sentence, claim), selected in zip(claims, evidence, strict=True):
        text = plan.text[sentence.start : sentence.end]
        within = ((max(0, start - sentence.start), max(0, end - sentence.start)) for start, end in marked)
        own = [(start, end) for start, end in within if any(map(str.isalnum, text[start:end]))]
        spans = realigned(own, text, claim)
        # The claim of a "No" is its opposite, and the wrong words may be some that a claim leaves out.
        if selected and not sentence.denies and NOWHERE not in spans:
            label = row["label"] if own or is_unmarked else SUPPORTS
            yield row | {"claim": claim, "evidence": selected, "label": label, "spans": list(map(list, spans))}
