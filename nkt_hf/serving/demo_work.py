"""What the demo's buttons do, apart from Gradio. A visitor's work is in their own `Visit`, and nowhere else."""

import html
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nkt_hf.bias.neutralization import neutralize
from nkt_hf.checking.results import NO_CLAIM, SentenceVerdict, TextVerdict
from nkt_hf.checking.texts import TextChecker
from nkt_hf.data import schema
from nkt_hf.data.files.reviewed import CORRECTED_EVIDENCE, CORRECTION
from nkt_hf.data.files.roles import TableOptions
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.data.files.writing import write_records
from nkt_hf.data.specs import load_spec, load_splits, naming_lines
from nkt_hf.data.user_rows import weighted_records
from nkt_hf.errors import DataError
from nkt_hf.progress import without_progress
from nkt_hf.reports.audit import audit, audit_page, weights_help
from nkt_hf.reports.text_tables import sentence_records
from nkt_hf.reports.texts import WORDS, finding, texts_page
from nkt_hf.serving.demo_errors import for_visitors
from nkt_hf.serving.preparing import prepared_plan

MOST_CLAIMS = 256
_SENTENCES_AT_ONCE = 4
_SHOWN_CHARACTERS = 70


@dataclass(frozen=True)
class Inputs:
    """What a visitor has entered."""

    text: str
    question: str
    source: str
    files: list[Path]


@dataclass(frozen=True)
class Review:
    """A text that is checked, or is being checked.

    Attributes:
        row, result: The text, and the verdicts so far.
        waiting: The sentences that have no verdict yet.
        corrections: A visitor's label and evidence, by the sentence's index.
    """

    row: TextRow
    result: TextVerdict
    waiting: list[str]
    corrections: dict[int, tuple[str | None, str]] = field(default_factory=dict)

    def page(self, model_name: str) -> str:
        page = texts_page([self.row], [self.result], model_name, own_sources=False, embedded=True, waiting=self.waiting)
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


@dataclass
class Visit:
    """One visitor's state.

    Attributes:
        shown_for: The inputs that the result or message on the page belongs to.
        review: The last check that finished, with its corrections.
        place: The index of the sentence that is being corrected.
        drafts: The last upload of the text, by its text, if that was a Word file.
    """

    shown_for: Inputs | None = None
    review: Review | None = None
    place: int = 0
    drafts: dict[str, Path] = field(default_factory=dict)


def check(checker: TextChecker, inputs: Inputs) -> Iterator[Review]:
    """Yield the review so far, a few sentences at a time. With no sources, any documents of the server are used."""
    with TemporaryDirectory() as folder:
        files = _named_apart(inputs.files, Path(folder))
        given: list[str | Path] = [inputs.source, *files] if inputs.source.strip() else [*files]
        sources = None if checker.search and not given else given
        plan = prepared_plan(checker, inputs.text, sources, inputs.question, MOST_CLAIMS)
    row = TextRow("The text", {}, inputs.text, inputs.question or None)
    unread = {name: for_visitors(cause, files) for name, cause in plan.unread.items()}
    done: list[SentenceVerdict] = []
    while True:
        waiting = [inputs.text[one.start : one.end] for one in plan.statements[len(done) :]]
        yield Review(row, TextVerdict(inputs.text, done, unread), waiting)
        if not waiting:
            return
        part = slice(len(done), len(done) + _SENTENCES_AT_ONCE)
        with without_progress():
            [result] = checker.verdicts([replace(plan, statements=plan.statements[part], claims=plan.claims[part])])
        done = done + result.sentences


def _named_apart(uploads: Sequence[Path], folder: Path) -> list[Path]:
    """Copy uploads into one folder, so that each is cited by its name. A second `a.pdf` becomes `a (2).pdf`."""
    copies = []
    for upload in uploads:
        names = (upload.name if number == 1 else f"{upload.stem} ({number}){upload.suffix}" for number in count(1))
        free = next(name for name in names if not (folder / name).exists())
        copies.append(shutil.copyfile(_still_there(upload), folder / free))
    return copies


def _still_there(upload: Path) -> Path:
    if not upload.is_file():
        raise DataError(f"{upload.name} is no longer on the server. Upload it again.")
    return upload


def write_commented(draft: Path, result: TextVerdict, folder: Path) -> Path:
    """Write a Word draft into `folder` with the check's comments, and return its path."""
    from nkt_hf.reports.word import commented  # It needs the extra "documents".

    out = folder / f"checked-{draft.name}"
    out.write_bytes(commented(_still_there(draft), result))
    return out


def audit_table(path: Path, folder: Path) -> tuple[str, Path | None]:
    """Return the audit's page. If weights help, also write the table into `folder` with them, and return its path."""
    spec, options = str(path), TableOptions()
    with without_progress(), naming_lines([spec], options):
        splits = load_splits(spec)
        report = audit(splits, name=path.name)
        page = _escape_templates(audit_page(report, embedded=True))
        if not weights_help(report):
            return page, None
        weighted = neutralize(splits[report.findings["split"]], report.findings["weights"]["method"])
    alpha_of, rows = dict(zip(weighted["id"], schema.alphas(weighted), strict=True)), load_spec(spec)
    alphas = np.array([alpha_of.get(name, 0.0) for name in rows["id"]])  # The other splits are not weighted.
    out = folder / f"weighted-{path.name}"
    write_records(weighted_records(spec, options, schema.with_column(rows, "alpha", alphas), "alpha"), out)
    return page, out


def alert(error: Exception, files: Sequence[Path] = ()) -> str:
    """Return an error as HTML, in words for a visitor."""
    message = for_visitors(str(error), files)
    style = "padding: .6rem .8rem; border-left: 5px solid #a63715; background: #fdebe4; color: #1c2330"
    return _escape_templates(f'<p role="alert" style="{style}">{html.escape(message)}</p>')


def _escape_templates(markup: str) -> str:
    """Escape `{{` and `${`, which Gradio would evaluate as templates in the browser."""
    return markup.replace("{{", "&#123;&#123;").replace("${", "$&#123;")
