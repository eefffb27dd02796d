"""What the demo's buttons do, apart from Gradio. A visitor's work is in their own `Review`, and nowhere else."""

import html
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from nkt_hf.checking.results import NO_CLAIM, TextVerdict
from nkt_hf.checking.texts import TextChecker
from nkt_hf.data.files.pairs import read_pairs
from nkt_hf.data.files.reviewed import CORRECTED_EVIDENCE, CORRECTION
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.data.files.writing import write_records
from nkt_hf.errors import DataError
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.progress import without_progress
from nkt_hf.reports.audit import audit
from nkt_hf.reports.text_tables import sentence_records
from nkt_hf.reports.texts import WORDS, finding, texts_page
from nkt_hf.serving.demo_errors import for_visitors
from nkt_hf.serving.preparing import prepared_plan

MOST_CLAIMS = 256
_CLAIMS_AT_ONCE = 4
_SHOWN_CHARACTERS = 70


@dataclass
class Review:
    """A checked text, with a visitor's corrections: a label and evidence, by the sentence's index."""

    row: TextRow
    result: TextVerdict
    corrections: dict[int, tuple[str | None, str]] = field(default_factory=dict)

    def page(self, model_name: str) -> str:
        page = texts_page([self.row], [self.result], model_name, own_sources=False, template="checked_texts.html")
        return _escape_templates(page)

    def choices(self) -> list[tuple[str, int]]:
        """Return each claim's title and index for the dropdown, the most doubtful first."""
        claims = [(place, one) for place, one in enumerate(self.result.sentences) if one.label != NO_CLAIM]
        claims.sort(key=lambda pair: -pair[1].doubt)
        return [(f"{WORDS[finding(one)]}: {one.text[:_SHOWN_CHARACTERS]}", place) for place, one in claims]

    def state_of(self, place: int) -> tuple[str | None, str]:
        """Return a sentence's correction, if one was chosen, and its evidence."""
        correction, evidence = self.corrections.get(place, (None, ""))
        return correction, evidence or self.result.sentences[place].evidence

    def corrected(self, place: int, correction: str | None, evidence: str) -> "Review":
        is_new = evidence.strip() != self.result.sentences[place].evidence.strip()
        corrections = self.corrections | {place: (correction, evidence.strip() if is_new else "")}
        return replace(self, corrections={at: own for at, own in corrections.items() if any(own)})

    def tally(self) -> str:
        reviewed = sum(correction is not None for correction, _ in self.corrections.values())
        return f"{reviewed} of {len(self.result.claims)} claims reviewed."

    def write(self, path: Path) -> None:
        records = sentence_records([self.row], [self.result])
        for place, (correction, evidence) in self.corrections.items():
            records[place] |= {CORRECTION: correction or "", CORRECTED_EVIDENCE: evidence}
        write_records(records, path)


def check(
    checker: TextChecker,
    text: str,
    question: str,
    pasted: str,
    uploads: Sequence[Path],
    on_progress: Callable[[int, int], object],
) -> Review:
    """Check a text against the pasted source and the uploads. With neither, any documents of the server are used."""
    with TemporaryDirectory() as folder:
        files = _named_apart(uploads, Path(folder))
        given: list[str | Path] = [pasted, *files] if pasted.strip() else [*files]
        sources = None if checker.search and not given else given
        plan = prepared_plan(checker, text, sources, question, MOST_CLAIMS)
    plan = replace(plan, unread={name: for_visitors(cause, files) for name, cause in plan.unread.items()})
    claims = [(plan, claim) for claim in plan.queries]
    answers: list[Verdict] = []
    with without_progress():
        for start in range(0, len(claims), _CLAIMS_AT_ONCE):
            on_progress(start, len(claims))
            answers += checker.answers(claims[start : start + _CLAIMS_AT_ONCE])
    return Review(TextRow("The text", {}, text, question or None), plan.result(answers))


def _named_apart(uploads: Sequence[Path], folder: Path) -> list[Path]:
    """Copy uploads into one folder, so that each is cited by its name. A second `a.pdf` becomes `a (2).pdf`."""
    copies = []
    for upload in uploads:
        if not upload.is_file():
            raise DataError(f"{upload.name} is no longer on the server. Upload it again.")
        names = (upload.name if number == 1 else f"{upload.stem} ({number}){upload.suffix}" for number in count(1))
        free = next(name for name in names if not (folder / name).exists())
        copies.append(shutil.copyfile(upload, folder / free))
    return copies


def audit_frame(path: Path) -> str:
    """Return the audit's page in a frame, which keeps its styles apart and runs no script."""
    with without_progress():
        page = audit(read_pairs(path), name=path.name).to_html()
    style = "width: 100%; height: 80vh; border: 0"
    return _escape_templates(
        f'<iframe title="The audit" sandbox style="{style}" srcdoc="{html.escape(page)}"></iframe>'
    )


def alert(error: Exception, files: Sequence[Path] = ()) -> str:
    """Return an error as HTML, in words for a visitor."""
    message = for_visitors(str(error), files)
    style = "padding: .6rem .8rem; border-left: 5px solid #a63715; background: #fdebe4; color: #1c2330"
    return _escape_templates(f'<p role="alert" style="{style}">{html.escape(message)}</p>')


def _escape_templates(markup: str) -> str:
    """Escape `{{` and `${`, which Gradio would evaluate as templates in the browser."""
    return markup.replace("{{", "&#123;&#123;").replace("${", "$&#123;")
