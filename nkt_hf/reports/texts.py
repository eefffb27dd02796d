"""Checked texts, for a terminal and as a page."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from nkt_hf.checking.results import NO_CLAIM, SentenceVerdict, TextVerdict
from nkt_hf.data.files.records import as_text
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.data.specs import public_name
from nkt_hf.documents.sources import source_name
from nkt_hf.inference.verdicts import Citation
from nkt_hf.labels import LABELS
from nkt_hf.reports.pages import render
from nkt_hf.reports.verdicts import key_passages, one_line, printable, quoted, unsupported_words

SUPPORTS, REFUTES, UNKNOWN = LABELS
# Two kinds of not_enough_info that a reader should not take for "the sources do not mention it".
DISPUTED, WITHHELD = "disputed", "withheld"
WORDS = {
    SUPPORTS: "Supported",
    REFUTES: "Refuted",
    DISPUTED: "Disputed",
    WITHHELD: "Not confirmed",
    UNKNOWN: "Not in the sources",
}
_TEXT_WORDS = {SUPPORTS: "Supported", REFUTES: "Refuted", UNKNOWN: "Not all supported", NO_CLAIM: "No claim"}
_LETTERS = re.compile(r"[^\W\d_]+")


def finding(sentence: SentenceVerdict) -> str:
    """Return a claim's key in `WORDS`: its label, unless the sources disagree or the model's label was withheld."""
    if sentence.label != UNKNOWN:
        return sentence.label
    if sentence.disputed:
        return DISPUTED
    return WITHHELD if sentence.probabilities[UNKNOWN] < max(sentence.probabilities.values()) else UNKNOWN


def summary_line(results: Sequence[TextVerdict]) -> str:
    """Count the claims of some texts by verdict, and say what was not checked or not read."""
    counts = Counter(finding(sentence) for result in results for sentence in result.claims)
    head = f"Supported: {counts[SUPPORTS]:,} of {counts.total():,} claims."
    others = {words: counts[key] for key, words in WORDS.items() if key != SUPPORTS}
    if counts:
        others["Texts with no claim"] = sum(not result.claims for result in results)
    else:
        head = "There is no claim to check."
    others["Sources or pages not read"] = len({name for result in results for name in result.unread})
    return " ".join([head, *(f"{words}: {count:,}." for words, count in others.items() if count)])


def text_lines(answer: TextVerdict | str, title: str | None) -> str:
    """Return each sentence with its verdict and evidence, and then a summary. A string `answer` is an error."""
    lines = [f"{title}:"] if title else []
    if isinstance(answer, str):
        lines.append(f"{'error':22}{one_line(answer)}")
    else:
        lines += [line for sentence in answer.sentences for line in _sentence_lines(sentence)]
        lines += [f"{'not read':22}{name}: {one_line(cause)}" for name, cause in answer.unread.items()]
        lines += filter(None, [_citation_scores(answer), summary_line([answer])])
    shown = "\n".join(map(printable, lines))
    return shown + "\n" if title else shown


def _sentence_lines(sentence: SentenceVerdict) -> list[str]:
    if sentence.label == NO_CLAIM:
        return [f"{f'({sentence.kind})':22}{one_line(sentence.text)}"]
    note = " (disputed)" if sentence.disputed else " (unsure)" if sentence.unsure else ""
    details = [("reason", one_line(sentence.reason))] if sentence.reason else []
    details += [("unsupported", one_line(unsupported_words(sentence)))] if sentence.spans else []
    details += [(role, quoted(passage)) for role, passage in key_passages(sentence).items()]
    details += [("rightly cites" if right else "wrongly cites", name) for name, right in sentence.cited_sources.items()]
    head = f"{sentence.label:16}{_confidence(sentence):>4}  {one_line(sentence.text)}{note}"
    return [head, *(f"{role:>20}  {detail}" for role, detail in details)]


def _confidence(sentence: SentenceVerdict) -> str:
    """Return the label's probability, or nothing if the label is not the model's answer to some evidence."""
    is_the_models = sentence.passages and finding(sentence) == sentence.label
    return f"{sentence.probabilities[sentence.label]:.0%}" if is_the_models else ""


def _citation_scores(result: TextVerdict) -> str:
    precision, recall = result.citation_precision, result.citation_recall
    if precision is None or recall is None:
        return ""
    return f"Citation precision: {precision:.0%}. Citation recall: {recall:.0%}."


def _needs_attention(sentence: SentenceVerdict) -> bool:
    return sentence.label not in (SUPPORTS, NO_CLAIM) or sentence.unsure or sentence.cited_correctly is False


def _headline(results: Sequence[TextVerdict], failures: int) -> str:
    claims = [sentence for result in results for sentence in result.claims]
    if flagged := sum(map(_needs_attention, claims)):
        counted = "The one claim" if len(claims) == 1 else f"{flagged:,} of {len(claims):,} claims"
        return f"{counted} {'needs' if flagged == 1 else 'need'} your attention"
    if not claims:
        return "Nothing was checked"
    return "Some texts could not be checked" if failures else "The sources support every claim"


def _is_settled(answer: TextVerdict | str) -> bool:
    """A text with an error, or with no claims, also needs attention."""
    return not isinstance(answer, str) and bool(answer.claims) and not any(map(_needs_attention, answer.claims))


def _was_reworded(sentence: SentenceVerdict) -> bool:
    """Say whether the checked claim differs from the sentence by more than markup and citation marks."""
    return _LETTERS.findall(sentence.claim) != _LETTERS.findall(sentence.text)


@dataclass(frozen=True)
class _Links:
    """Gives a passage's link: to its file, or to its source as shown under the text."""

    files: Mapping[str, Path]
    folder: Path
    has_own_sources: bool

    def __call__(self, passage: Citation, text_number: int) -> str | None:
        if self.has_own_sources:
            return "#" + _anchor(text_number, passage.file or "")
        if passage.file is None or passage.file not in self.files:
            return None
        relative = Path(os.path.relpath(self.files[passage.file], self.folder))
        address = "./" + quote(relative.as_posix(), errors="surrogateescape")
        page = re.match(r"page (\d+)", passage.position or "")
        return f"{address}#page={page[1]}" if page else address


def _anchor(text_number: int, source: str) -> str:
    return f"text-{text_number}-{source.replace(' ', '-')}"


def texts_page(
    rows: Sequence[TextRow],
    answers: Sequence[TextVerdict | str],
    model: str,
    files: Mapping[str, Path] | None = None,
    folder: Path = Path(),
    unreadable: Mapping[str, str] | None = None,
    own_sources: bool = True,
    embedded: bool = False,
    waiting: Sequence[str] = (),
) -> str:
    """Return a page with each text's sentences, and their evidence beside them. It needs no script.

    Args:
        rows: The texts.
        answers: The result of each, or its error.
        model: The model's name.
        files: The sources' files, by the names that cite them. They are linked from the page's `folder`.
        unreadable: The documents that could not be read, with the cause. The results' `unread` are shown too.
        own_sources: Whether each row's own sources were read. They are then shown under its text.
        embedded: Whether it becomes part of the demo's page.
        waiting: The sentences of the one text that are still being checked.
    """
    results = [answer for answer in answers if not isinstance(answer, str)]
    # Sources that all texts share are listed once, at the top.
    unread = {name: cause for result in results if not own_sources for name, cause in result.unread.items()}
    return render(
        "texts.html",
        embedded,
        waiting=waiting,
        headline=_headline(results, len(answers) - len(results)),
        texts=list(zip(rows, answers, strict=True)),
        summary=summary_line(results),
        failures=len(answers) - len(results),
        has_spans=any(sentence.spans for result in results for sentence in result.claims),
        model=public_name(model),
        unread={**(unreadable or {}), **unread},
        own_sources=own_sources,
        link=_Links(files or {}, folder, own_sources),
        anchor=_anchor,
        source_name=source_name,
        as_text=as_text,
        finding=finding,
        confidence=_confidence,
        key_passages=key_passages,
        citation_scores=_citation_scores,
        needs_attention=_needs_attention,
        is_settled=_is_settled,
        was_reworded=_was_reworded,
        words=WORDS,
        text_words=_TEXT_WORDS,
    )
