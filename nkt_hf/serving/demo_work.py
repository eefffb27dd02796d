"""What the demo's buttons do, apart from Gradio. A visitor's work is in their own `Review`, and nowhere else."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nkt_hf.data.files.pairs import read_pairs
from nkt_hf.data.files.reviewed import CONFIRMED, CORRECTED_EVIDENCE, CORRECTION
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.data.files.writing import write_records
from nkt_hf.errors import DataError
from nkt_hf.checking.texts import TextChecker
from nkt_hf.documents.texts import Source, read_sources
from nkt_hf.checking.results import TextVerdict
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.progress import without_progress
from nkt_hf.reports.audit import audit
from nkt_hf.reports.text_tables import sentence_records
from nkt_hf.reports.texts import WORDS, texts_page

MOST_CLAIMS = 256
_CLAIMS_AT_ONCE = 4
_SHOWN_CHARACTERS = 70


@dataclass
class Review:
    """A checked text, and the correction and the evidence that a visitor gave to some sentences, by their places."""

    row: TextRow
    result: TextVerdict
    corrections: dict[int, tuple[str, str]] = field(default_factory=dict)

    def page(self, model_name: str) -> str:
        page = texts_page([self.row], [self.result], model_name, own_sources=False, template="checked_texts.html")
        return as_inert(page)

    def choices(self) -> list[tuple[str, int]]:
        """Name each claim for a list. Those most worth reviewing come first."""
        claims = [(place, one) for place, one in enumerate(self.result.sentences) if one.claim]
        claims.sort(key=lambda pair: -pair[1].doubt)
        return [(f"{WORDS[one.label]}: {one.text[:_SHOWN_CHARACTERS]}", place) for place, one in claims]

    def state_of(self, place: int) -> tuple[str, str]:
        """Return a sentence's correction and evidence, as they stand."""
        correction, evidence = self.corrections.get(place, (CONFIRMED, ""))
        return correction, evidence or self.result.sentences[place].evidence

    def correct(self, place: int, correction: str, evidence: str) -> None:
        is_new = evidence.strip() != self.result.sentences[place].evidence.strip()
        self.corrections[place] = correction, evidence.strip() if is_new else ""

    def write(self, path: Path) -> None:
        records = sentence_records([self.row], [self.result])
        for place, (correction, evidence) in self.corrections.items():
            records[place] |= {CORRECTION: correction, CORRECTED_EVIDENCE: evidence}
        write_records(records, path)


def check(
    checker: TextChecker,
    text: str,
    question: str,
    pasted: str,
    files: Sequence[Path],
    on_progress: Callable[[int, int], object],
) -> Review:
    """Check a text against what was pasted and uploaded, or with neither against the server's documents."""
    sources: list[Source] = [*([pasted] if pasted.strip() else []), *files]
    if not sources and checker.search is None:
        raise DataError("Paste a source or upload one, so that there is something to check the text against.")
    answers: list[Verdict] = []
    with without_progress():
        plan = checker.plan(text, read_sources(sources) if sources else None, question, max_rows=MOST_CLAIMS)
        claims = [(plan, claim) for claim in plan.flat_claims]
        for start in range(0, len(claims), _CLAIMS_AT_ONCE):
            on_progress(start, len(claims))
            answers += checker.answers(claims[start : start + _CLAIMS_AT_ONCE])
    return Review(TextRow("The text", {}, text, question or None), plan.result(answers))


def audit_frame(path: Path) -> str:
    """Return the audit's page in a frame, which keeps its styles apart and runs no script."""
    with without_progress():
        page = audit(read_pairs(path), name=path.name).to_html()
    style = "width: 100%; height: 80vh; border: 0"
    return as_inert(f'<iframe title="The audit" sandbox style="{style}" srcdoc="{html.escape(page)}"></iframe>')


def alert(error: Exception, files: Sequence[Path] = ()) -> str:
    """Word an error for a visitor, who knows a file by its name and not by where it was stored."""
    message = str(error)
    for path in files:
        message = message.replace(str(path), path.name)
    style = "padding: .6rem .8rem; border-left: 5px solid #a63715; background: #fdebe4; color: #1c2330"
    return as_inert(f'<p role="alert" style="{style}">{html.escape(message)}</p>')


def as_inert(markup: str) -> str:
    """Gradio fills templates in the browser, so a visitor's `{{` and `${` must not look like theirs."""
    return markup.replace("{{", "&#123;&#123;").replace("${", "$&#123;")
