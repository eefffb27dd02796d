"""What differs between a table of claims and a table of texts: how to score an item, and how to report it."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nkt_hf.checking.results import TextVerdict
from nkt_hf.claims.statements import statements
from nkt_hf.data.files.records import Record
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.data.user_rows import Claim, Row
from nkt_hf.documents.finding import find_documents
from nkt_hf.documents.sources import ReadSources, read_sources
from nkt_hf.documents.splitting import NO_TEXT
from nkt_hf.errors import DataError, RowError
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS, NOT_ENOUGH_INFO
from nkt_hf.reports.claim_tables import verdict_columns
from nkt_hf.reports.submissions import submission_record
from nkt_hf.reports.text_tables import sentence_records, text_record
from nkt_hf.reports.texts import texts_page
from nkt_hf.reports.verdicts import verdicts_page

if TYPE_CHECKING:
    from nkt_hf.checking.texts import Plan, TextChecker
    from nkt_hf.checking.verifier import Verifier
    from nkt_hf.retrieval.index import PassageIndex

# Items with their answers. An item has a `place` and `kept_columns`. An answer is a verdict or an error message.
Answered = Iterable[tuple[Any, Any]]


@dataclass(frozen=True)
class Models:
    """A loaded verifier and its name, the index to search if any, and the options of `Verifier.check`.

    `key` hashes them all for the journal. It is a function because it reads the weights.
    """

    verifier: "Verifier"
    name: str
    index: "PassageIndex | None"
    options: Mapping[str, Any]
    key: Callable[[], str]

    @property
    def checker(self) -> "TextChecker":
        return self.verifier.text_checker(self.index, **self.options)


@dataclass
class ClaimTask:
    """The task of `nkt verify`. `cites` says that the claims are checked against documents."""

    # `claims_per_item` is a rough number that sizes the chunks.
    unit, claims_per_item, result_type = "rows", 1, Verdict

    cites: bool

    def inputs(self, item: Claim) -> Row | str:
        """Return all that an item's answer depends on besides the models, as plain data."""
        return item.row

    def answers(self, models: Models, items: list[Claim]) -> list[Verdict | str]:
        asked = [item.row for item in items]
        if _problem(models, asked):  # Tokenizing row by row is slow, so it is done only to find the bad rows.
            asked = [_problem(models, [row]) or row for row in asked]
        rows = [row for row in asked if not isinstance(row, str)]
        if models.index is None:
            verdicts = models.verifier.stream(rows)
        else:
            claims, sizes = [claim for claim, _, _ in rows], [size for _, _, size in rows]
            verdicts = iter(models.verifier.check(claims, models.index, sizes, **models.options))
        return [row if isinstance(row, str) else next(verdicts) for row in asked]

    def json_record(self, item: Claim, answer: Verdict | str, columns: Collection[str]) -> Record:
        return item.record | verdict_columns(answer, columns, self.cites, is_json=True)

    def sheet(self, answered: Answered, columns: Collection[str], doubtful_first: bool) -> Iterator[Record]:
        blank = dict.fromkeys(columns)  # A column of the user's that is first filled late still comes before ours.
        for item, answer in answered:
            yield blank | item.record | verdict_columns(answer, columns, self.cites, is_json=False)

    def sheet_texts(self, item: Claim) -> list[str]:
        """Return the claim or the sentence of each row that an item will take in a sheet."""
        return [item.texts[0]]

    def page(self, answered: Answered, models: Models, folder: Path) -> str:
        return verdicts_page([(*item.texts, answer) for item, answer in answered], models.name, models.index)


@dataclass
class SubmissionTask(ClaimTask):
    """The task of `nkt verify --submission`, whose records are in a leaderboard's format."""

    leaderboard: str

    def inputs(self, item: Claim) -> Row | str:
        """The runner asks for every item's inputs before it loads the model, so a missing id is found early."""
        if item.record.get("id") in (None, ""):
            raise DataError(f"{item.place}: a submission needs each claim's id, in the column `id`.")
        return item.row

    def json_record(self, item: Claim, answer: Verdict | str, columns: Collection[str]) -> Record:
        """A leaderboard needs a line for every claim, so one that failed is submitted as not enough info."""
        verdict = Verdict(LABELS[NOT_ENOUGH_INFO], {}, truncated=False) if isinstance(answer, str) else answer
        return submission_record(self.leaderboard, item.record["id"], verdict)


def _problem(models: Models, asked: list[Row | str]) -> str | None:
    """Return why one of the rows cannot be scored: its claim is empty, too long, or in a foreign language."""
    rows = [row if models.index is None else (row[0], "text", 3) for row in asked if not isinstance(row, str)]
    try:
        models.verifier.prompter.encode([row[0] for row in rows], [row[1] for row in rows], [row[2] for row in rows])
        for row in rows:
            models.verifier.checked_language(row)
    except RowError as error:
        return error.problem
    return None


class TextTask:
    """The task of `nkt check`. `files` are the sources of all texts, if any. `by_line` makes each line a claim."""

    unit, claims_per_item, result_type = "texts", 16, TextVerdict

    def __init__(self, files: Sequence[Path], by_line: bool) -> None:
        self.files, self.by_line = files, by_line
        self.shared_sources = _read_shared(files) if files else None
        self._shared_digest = hashlib.sha256(ascii(self.shared_sources).encode()).hexdigest()

    def inputs(self, item: TextRow) -> tuple[object, ...]:
        return item.text, item.question, item.sources, item.problem, self._shared_digest, self.by_line

    def answers(self, models: Models, items: list[TextRow]) -> list[TextVerdict | str]:
        checker = models.checker
        plans = [item.problem or self._plan(checker, item, models.index is not None) for item in items]
        results = iter(checker.verdicts([plan for plan in plans if not isinstance(plan, str)]))
        return [plan if isinstance(plan, str) else next(results) for plan in plans]

    def _plan(self, checker: "TextChecker", item: TextRow, searches: bool) -> "Plan | str":
        try:
            sources = None if searches else self.shared_sources or read_sources(item.sources)
            return checker.plan(item.text, sources, item.question, self.by_line)
        except DataError as error:
            return str(error)

    def json_record(self, item: TextRow, answer: TextVerdict | str, columns: Collection[str]) -> Record:
        return text_record(item, answer)

    def sheet(self, answered: Answered, columns: Collection[str], doubtful_first: bool) -> list[Record]:
        rows, answers = zip(*answered, strict=True)
        return sentence_records(rows, answers, doubtful_first)

    def sheet_texts(self, item: TextRow) -> list[str]:
        return [item.text[one.start : one.end] for one in statements(item.text, item.question, self.by_line)] or [""]

    def page(self, answered: Answered, models: Models, folder: Path) -> str:
        rows, answers = zip(*answered, strict=True)
        index = models.index
        roots = self.files if index is None else [path for path in index.documents if Path(path).exists()]
        unreadable, own_sources = index.unreadable if index else {}, index is None and not self.files
        return texts_page(rows, answers, models.name, find_documents(roots), folder, unreadable, own_sources)


def _read_shared(files: Sequence[Path]) -> ReadSources:
    """Empty files support nothing. If a damaged one leaves nothing to check against, that is an error."""
    sources = read_sources(files)
    for name, cause in sources.unread.items():
        if cause != NO_TEXT and not sources.passages:
            raise DataError(f"There is nothing to check against. {name} cannot be read: {cause}")
    return sources
