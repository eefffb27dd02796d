"""The task of `nkt verify`: a table of claims, each with its own evidence or against documents."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from nkt_hf.data.files.records import Record
from nkt_hf.data.user_rows import Claim, Row
from nkt_hf.errors import RowError
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.reports.claim_tables import verdict_columns
from nkt_hf.reports.verdicts import verdicts_page
from nkt_hf.runs.task import Answered, Models


@dataclass
class ClaimTask:
    """The `Task` for claims. `cites` says that they are checked against documents."""

    unit, claims_per_item, result_type = "rows", 1, Verdict

    cites: bool

    def inputs(self, item: Claim) -> Row | str:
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
        return [item.texts[0]]

    def page(self, answered: Answered, models: Models, folder: Path) -> str:
        return verdicts_page([(*item.texts, answer) for item, answer in answered], models.name, models.index)


def _problem(models: Models, asked: list[Row | str]) -> str | None:
    """Return why one of the rows cannot be scored: its claim is empty, or leaves no room for evidence."""
    rows = [row if models.index is None else (row[0], "text", 3) for row in asked if not isinstance(row, str)]
    try:
        models.verifier.prompter.encode([row[0] for row in rows], [row[1] for row in rows], [row[2] for row in rows])
    except RowError as error:
        return error.problem
    return None
