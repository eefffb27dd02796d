"""Checked texts, for a terminal and as a page."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.data.specs import public_name
from nkt_hf.documents.outline import plain
from nkt_hf.documents.sentences import sentence_spans
from nkt_hf.checking.aboutness import Claim, Terms
from nkt_hf.documents.texts import source_name
from nkt_hf.checking.results import NO_CLAIM, SentenceVerdict, TextVerdict
from nkt_hf.inference.verdicts import Citation
from nkt_hf.labels import LABELS
from nkt_hf.reports.pages import render
from nkt_hf.reports.verdicts import one_line, quoted

# A sign stands beside each word, so that a verdict can be told at a glance without its colour.
SIGNS = dict(zip(LABELS, "✓✗?", strict=True))
WORDS = {**dict(zip(LABELS, ("Supported", "Refuted", "Not in the sources"), strict=True)), NO_CLAIM: "No claim"}


def summary_line(results: Sequence[TextVerdict]) -> str:
    """Count the claims of some texts by their verdict."""
    counts = Counter(sentence.label for result in results for sentence in result.claims)
    if not counts:
        return "There is no claim to check."
    supported, *others = LABELS
    rest = "".join(f" {WORDS[label]}: {counts[label]:,}." for label in others if counts[label])
    return f"Supported: {counts[supported]:,} of {counts.total():,} claims.{rest}"


def text_lines(answer: TextVerdict | str, title: str | None) -> str:
    """Return each sentence with its verdict, and under it the passage that decided."""
    lines = [f"{title}:"] if title else []
    if isinstance(answer, str):
        return "\n".join([*lines, f"{'error':22}{answer}", ""])
    for sentence in answer.sentences:
        if sentence.label == NO_CLAIM:
            lines.append(f"{f'({sentence.kind})':22}{one_line(sentence.text)}")
            continue
        note = " (unsure)" if sentence.unsure else ""
        lines.append(
            f"{sentence.label:16}{sentence.probabilities[sentence.label]:4.0%}  {one_line(sentence.text)}{note}"
        )
        role = "nearest" if sentence.label == LABELS[-1] else "by"
        lines += [f"{role:>20}  {quoted(passage)}" for passage in sentence.passages[:1]]
    return "\n".join([*lines, summary_line([answer]), *([""] if title else [])])


@dataclass(frozen=True)
class _Links:
    """Where a citation leads: to its file, or to its source at the foot of the text."""

    files: Mapping[str, Path]
    folder: Path
    has_own_sources: bool

    def __call__(self, passage: Citation, text_number: int) -> str | None:
        if self.has_own_sources:
            return "#" + anchor(text_number, passage.file or "")
        if passage.file is None or passage.file not in self.files:
            return None
        relative = Path(os.path.relpath(self.files[passage.file], self.folder))
        address = "./" + quote(relative.as_posix(), errors="surrogateescape")
        page = re.fullmatch(r"page (\d+)", passage.position or "")
        return f"{address}#page={page[1]}" if page else address


def anchor(text_number: int, source: str) -> str:
    return f"text-{text_number}-{source.replace(' ', '-')}"


def deciding_part(sentence: SentenceVerdict) -> tuple[str, str, str]:
    """Split the passage that decided around its sentence that has most of the claim."""
    text, claim = sentence.passages[0].text, Claim(sentence.claim)
    start, end = max(sentence_spans(text), key=lambda span: claim.shared(Terms.of(text[slice(*span)])), default=(0, 0))
    return text[:start], text[start:end], text[end:]


def texts_page(
    rows: Sequence[TextRow],
    answers: Sequence[TextVerdict | str],
    model: str,
    files: Mapping[str, Path] | None = None,
    folder: Path = Path(),
    unreadable: Mapping[str, str] | None = None,
    own_sources: bool = True,
    template: str = "texts.html",
) -> str:
    """Return a page with each text's sentences, and their evidence beside them. It needs no script.

    Args:
        rows: The texts.
        answers: The verdict of each, or why it has none.
        model: The model's name.
        files: The sources' files, by the names that cite them. They are linked from the page's `folder`.
        unreadable: Why each of some documents was left out.
        own_sources: Whether each row's own sources were read. They are then shown under its text.
        template: `texts.html` is the whole page, and `checked_texts.html` its content alone.
    """
    return render(
        template,
        texts=list(zip(rows, answers, strict=True)),
        summary=summary_line([answer for answer in answers if not isinstance(answer, str)]),
        model=public_name(model),
        unreadable=unreadable or {},
        own_sources=own_sources,
        link=_Links(files or {}, folder, own_sources),
        anchor=anchor,
        source_name=source_name,
        deciding_part=deciding_part,
        plain=plain,
        words=WORDS,
        signs=SIGNS,
    )
