"""Score a table a chunk at a time, resume after an interruption, and write the results."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from nkt_hf.data.files.tables import table_format
from nkt_hf.data.files.writing import check_sheet_row, is_workbook, write_records
from nkt_hf.disk import real_path, remove_scratch_files, replacing, saving_to, write_text
from nkt_hf.errors import DataError
from nkt_hf.progress import Progress, without_progress
from nkt_hf.reports.junit import junit_report
from nkt_hf.runs.journal import Journal
from nkt_hf.runs.tasks import Answered, ClaimTask, Models, TextTask

logger = logging.getLogger(__name__)

# Outputs that only `nkt check` has.
WORD, JUNIT = ".docx", ".xml"
# An interrupted run loses its last chunk, which takes a minute or so.
_CLAIMS_IN_A_CPU_CHUNK = 256
_CLAIMS_IN_A_GPU_CHUNK = 8192
_FAILURES_LOGGED = 5


class Runner:
    """Creating a runner reads the table once, so that a fault in it is found before the model is loaded.

    Args:
        task: How to score and report the items.
        read: Streams the items. It is called several times.
        out: The file to write, if any. The caller holds its lock during `run`.
        is_table: False for one claim or text, whose error stops the command.

    Attributes:
        columns: The user's columns, and whether each is filled in some row.
        rows, failures: How many items there are, and how many have got an error message.
    """

    def __init__(
        self, task: ClaimTask | TextTask, read: Callable[[], Iterable[Any]], out: Path | None, is_table: bool
    ) -> None:
        self.task, self.read, self.out, self.is_table = task, read, out, is_table
        self.rows = self.failures = 0
        self.columns: dict[str, bool] = {}
        hasher, sheet_rows = hashlib.sha256(), 0
        for item in read():
            own = item.kept_columns
            self.rows += 1
            self.columns |= {name: self.columns.get(name) or bool(value) for name, value in own.items()}
            hasher.update(self._inputs(item))
            for text in task.sheet_texts(item) if is_workbook(out) else ():
                sheet_rows += 1
                check_sheet_row([*own.values(), text], sheet_rows, item.place)
        self._digest = hasher.hexdigest()
        if sheet_rows:
            [widest] = task.sheet([(item, "An error adds a column.")], self.columns, False)
            check_sheet_row(self.columns | widest, 0, str(out))

    def run(self, models: Models, is_main: bool, on_answer: Callable[[Any, Any], None], doubtful_first: bool) -> None:
        """Call `on_answer` for each item in order: as it is scored or, with an output, as it is written.

        Under `accelerate launch` every process scores, and only the main one reports and writes.
        """
        if self.out is None:
            for items, answers in self._chunks(models, 0, is_main):
                if is_main:
                    list(self._reported(zip(items, answers, strict=True), on_answer))
        elif journal := self._fill_journal(self.out, models, is_main):
            self._write(self.out, self._reported(self._replayed(journal), on_answer), models, doubtful_first)
            journal.path.unlink(missing_ok=True)
            logger.info("Saved to %s.", self.out)
        if self.failures:
            logger.error("%s could not be checked, and have an error.", self._share(self.failures))

    def _chunks(self, models: Models, done: int, is_main: bool) -> Iterator[tuple[list[Any], list[Any]]]:
        """Yield each chunk after the first `done` items, with its answers. A single text shows its own progress."""
        from nkt_hf.inference.reader import chunks  # It imports torch, which reading the table does not need.

        claims = _CLAIMS_IN_A_CPU_CHUNK if models.verifier.model.device.type == "cpu" else _CLAIMS_IN_A_GPU_CHUNK
        size, remaining = claims // self.task.claims_per_item, islice(self.read(), done, None)
        with Progress("Checking", self.rows, self.task.unit, done, hidden=not (is_main and self.is_table)) as progress:
            for items in chunks(remaining, size, lambda item: len(self._inputs(item))):
                with without_progress() if self.is_table else nullcontext():
                    answers = self.task.answers(models, items)
                if not self.is_table and isinstance(answers[0], str):
                    raise DataError(f"{items[0].place}: {answers[0]}")
                progress.advance(len(items))
                yield items, answers

    def _fill_journal(self, out: Path, models: Models, is_main: bool) -> Journal | None:
        """Score the items that the journal lacks. Only the main process has a journal."""
        from accelerate.utils import gather_object

        journal = Journal(out, f"{self._digest} {models.key()}") if is_main else None
        done = gather_object([journal.rows if journal else 0])[0]
        if done and journal:
            logger.info("Resuming after %s.", self._share(done))
        with saving_to(out.parent):
            for _, answers in self._chunks(models, done, is_main):
                if journal:
                    journal.add([answer if isinstance(answer, str) else answer.to_dict() for answer in answers])
        return journal

    def _replayed(self, journal: Journal) -> Answered:
        """Read the table again, and yield each item with its answer from the journal."""
        hasher = hashlib.sha256()
        for item, saved in zip_longest(self.read(), journal):
            if item is None or saved is None:
                hasher.update(b"Rows were added or removed.")
                break
            hasher.update(self._inputs(item))
            yield item, saved if isinstance(saved, str) else self.task.result_type.from_dict(saved)
        if hasher.hexdigest() != self._digest:
            journal.path.unlink(missing_ok=True)  # Its answers may be those of either version.
            raise DataError("The table was changed during the run. Run the command again.")

    def _reported(self, answered: Answered, on_answer: Callable[[Any, Any], None]) -> Answered:
        for item, answer in answered:
            self.failures += isinstance(answer, str)
            if isinstance(answer, str) and self.failures <= _FAILURES_LOGGED:
                logger.warning("%s: %s", item.place, answer)
            on_answer(item, answer)
            yield item, answer

    def _write(self, out: Path, answered: Answered, models: Models, doubtful_first: bool) -> None:
        """Write a page, a commented draft, a JUnit report, JSON or a sheet, as the suffix says."""
        remove_scratch_files(real_path(out))
        if doubtful_first:  # A text has no doubt of its own, and its sheet sorts the sentences.
            answered = sorted(answered, key=lambda pair: -getattr(pair[1], "doubt", 0))
        if out.suffix.lower() == ".html":
            write_text(out, self.task.page(answered, models, out.parent))
        elif out.suffix.lower() in (WORD, JUNIT):
            with replacing(out) as scratch:
                scratch.write_bytes(_commented(answered) if out.suffix.lower() == WORD else junit_report(answered))
        elif table_format(out) in (".json", ".jsonl"):
            write_records((self.task.json_record(item, answer, self.columns) for item, answer in answered), out)
        else:
            write_records(self.task.sheet(answered, self.columns, doubtful_first), out)

    def _inputs(self, item: Any) -> bytes:
        return json.dumps(self.task.inputs(item)).encode()

    def _share(self, count: int) -> str:
        return f"{count:,} of {self.rows:,} {self.task.unit}"


def _commented(answered: Answered) -> bytes:
    """The draft is the one item, and its place is its path."""
    from nkt_hf.reports.word import commented  # It needs the extra "documents".

    [(row, result)] = answered
    return commented(Path(row.place), result)
