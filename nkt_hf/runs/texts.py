"""The task of `nkt check`: texts against their own sources, shared sources or documents."""

import hashlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from nkt_hf.checking.results import TextVerdict
from nkt_hf.claims.statements import statements
from nkt_hf.data.files.records import Record
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.documents.finding import find_documents
from nkt_hf.documents.texts import read_sources
from nkt_hf.errors import DataError
from nkt_hf.reports.text_tables import sentence_records, text_record
from nkt_hf.reports.texts import texts_page
from nkt_hf.runs.task import Answered, Models

if TYPE_CHECKING:
    from nkt_hf.checking.texts import Plan, TextChecker


class TextTask:
    """The `Task` for texts. `files` are the sources of all, if they bring none. `by_line` makes each line a claim."""

    unit, claims_per_item, result_type = "texts", 16, TextVerdict

    def __init__(self, files: Sequence[Path], by_line: bool) -> None:
        self.files, self.by_line = files, by_line
        self.shared_sources = read_sources(files) if files else None
        if self.shared_sources and self.shared_sources.unread and not self.shared_sources.passages:
            name, cause = next(iter(self.shared_sources.unread.items()))
            raise DataError(f"There is nothing to check against. {name} cannot be read: {cause}")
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
