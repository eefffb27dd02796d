"""What the demo's buttons do, apart from Gradio. A visitor's work is in their own `Review`, and nowhere else."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nkt_hf.checking.results import NO_CLAIM, TextVerdict
from nkt_hf.checking.texts import TextChecker
from nkt_hf.data.files.pairs import read_pairs
from nkt_hf.data.files.reviewed import CONFIRMED, CORRECTED_EVIDENCE, CORRECTION
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.data.files.writing import write_records
from nkt_hf.documents.sources import Sources, read_sources
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.progress import without_progress
from nkt_hf.reports.audit import audit
from nkt_hf.reports.text_tables import sentence_records
from nkt_hf.reports.texts import WORDS, finding, texts_page

MOST_CLAIMS = 256
_CLAIMS_AT_ONCE = 4
_SHOWN_CHARACTERS = 70


@dataclass
class Review:
    """A checked text, with a visitor's corrections: a label and evidence, by the sentence's index."""

    row: TextRow
    result: TextVerdict
    corrections: dict[int, tuple[str, str]] = field(default_factory=dict)

    def page(self, model_name: str) -> str:
        page = texts_page([self.row], [self.result], model_name, own_sources=False, template="checked_texts.html")
        return _escape_templates(page)

    def choices(self) -> list[tuple[str, int]]:
        """Return each claim's title and index for the dropdown, the most doubtful first."""
        claims = [(place, one) for place, one in enumerate(self.result.sentences) if one.label != NO_CLAIM]
        claims.sort(key=lambda pair: -pair[1].doubt)
        return [(f"{WORDS[finding(one)]}: {one.text[:_SHOWN_CHARACTERS]}", place) for place, one in claims]

    def state_of(self, place: int) -> tuple[str, str]:
        """Return a sentence's current correction and evidence."""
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
    checker: TextChecker, text: str, question: str, sources: Sources | None, on_progress: Callable[[int, int], object]
) -> Review:
    """Check a text against the sources, or if they are None against the server's documents."""
    answers: list[Verdict] = []
    with without_progress():
        plan = checker.plan(text, None if sources is None else read_sources(sources), question, max_rows=MOST_CLAIMS)
        claims = [(plan, claim) for claim in plan.queries]
        for start in range(0, len(claims), _CLAIMS_AT_ONCE):
            on_progress(start, len(claims))
            answers += checker.answers(claims[start : start + _CLAIMS_AT_ONCE])
    return Review(TextRow("The text", {}, text, question or None), plan.result(answers))


def audit_frame(path: Path) -> str:
    """Return the audit's page in a frame, which keeps its styles apart and runs no script."""
    with without_progress():
        page = audit(read_pairs(path), name=path.name).to_html()
    style = "width: 100%; height: 80vh; border: 0"
    return _escape_templates(
        f'<iframe title="The audit" sandbox style="{style}" srcdoc="{html.escape(page)}"></iframe>'
    )


def alert(error: Exception, files: Sequence[Path] = ()) -> str:
    """Return an error as HTML. An upload is called by its name, and not by its path on the server."""
    message = str(error)
    for path in files:
        message = message.replace(str(path), path.name)
    style = "padding: .6rem .8rem; border-left: 5px solid #a63715; background: #fdebe4; color: #1c2330"
    return _escape_templates(f'<p role="alert" style="{style}">{html.escape(message)}</p>')


def _escape_templates(markup: str) -> str:
    """Escape `{{` and `${`, which Gradio would evaluate as templates in the browser."""
    return markup.replace("{{", "&#123;&#123;").replace("${", "$&#123;")
