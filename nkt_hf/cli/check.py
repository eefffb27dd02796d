"""`nkt check`."""

import argparse
import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from nkt_hf.cli import model_options as models
from nkt_hf.cli.check_options import is_table, parse_flags, read_texts, searches
from nkt_hf.data.files.records import as_json
from nkt_hf.data.files.tables import table_format
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.data.files.writing import check_record, write_records
from nkt_hf.disk import locked, remove_scratch_files, saving_to, write_text
from nkt_hf.errors import DataError
from nkt_hf.models import defaults
from nkt_hf.progress import Progress

if TYPE_CHECKING:
    from nkt_hf.runs.long_runs import TextRun
    from nkt_hf.checking.results import TextVerdict

logger = logging.getLogger(__name__)

_PAST_THE_LIMIT = 3
_FAILURES_NAMED = 5


def main(argv: Sequence[str]) -> int:
    from nkt_hf.reports.text_tables import kept_columns

    flags = parse_flags(argv)
    rows = read_texts(flags)
    for number, row in enumerate(rows if flags.out else (), 1):
        check_record(kept_columns(row), number, row.place, flags.out)
    with ExitStack() as stack:
        if flags.out and models.is_main(flags):
            stack.enter_context(locked(flags.out.with_name(f".{flags.out.name}.nkt_lock"), flags.out))
        run = _load_run(flags)
        answers = _write(flags, rows, run) if flags.out else _print(flags, rows, run)
    return _status(flags, rows, answers) if models.is_main(flags) else 0


def _load_run(flags: argparse.Namespace) -> "TextRun":
    from nkt_hf.runs.long_runs import TextRun
    from nkt_hf.documents.texts import read_sources

    sources = read_sources(flags.sources) if flags.sources else None
    verifier = models.load_verifier(flags, threshold=flags.threshold)
    if not searches(flags):
        return TextRun(verifier, sources, None, {"model_only": flags.model_only}, flags.lines)
    index = models.load_index(flags, [flags.data])
    return TextRun(verifier, None, index, models.check_options(flags, flags.ranker), flags.lines)


def _answers(
    flags: argparse.Namespace, rows: list[TextRow], run: "TextRun", done: int = 0
) -> Iterator[list["TextVerdict | str"]]:
    """Yield the answers of a few texts at a time. A single text shows the progress of its sentences."""
    if not is_table(flags):
        for answers in run.answers(rows[done:], shows_progress=True):
            if isinstance(answers[0], str):
                raise DataError(f"{rows[0].place}: {answers[0]}")
            yield answers
        return
    with Progress("Checking", len(rows), "texts", done, hidden=not models.is_main(flags)) as progress:
        for answers in run.answers(rows[done:]):
            progress.advance(len(answers))
            yield answers


def _print(flags: argparse.Namespace, rows: list[TextRow], run: "TextRun") -> list["TextVerdict | str"]:
    from nkt_hf.reports.text_tables import text_record
    from nkt_hf.reports.texts import text_lines

    found: list[TextVerdict | str] = []
    for answers in _answers(flags, rows, run):
        for row, answer in zip(rows[len(found) :], answers, strict=False):
            if models.is_main(flags):
                title = row.place if is_table(flags) else None
                print(as_json(text_record(row, answer)) if flags.json else text_lines(answer, title), flush=True)
        found += answers
    return found


def _write(flags: argparse.Namespace, rows: list[TextRow], run: "TextRun") -> list["TextVerdict | str"]:
    """Check the texts that an earlier run has not, and write them all."""
    from accelerate.utils import gather_object

    from nkt_hf.runs.journal import Journal
    from nkt_hf.checking.results import TextVerdict
    from nkt_hf.job.work_folder import key_of

    journal = None
    if models.is_main(flags):
        asked = [(row.text, row.question, row.sources, row.problem) for row in rows]
        options = repr(run.sources), flags.lines, flags.model_only
        key = key_of(asked, options, models.verdict_key(flags, run.verifier, run.index))
        journal = Journal.beside(flags.out, key, TextVerdict.from_dict)
    done = gather_object([journal.rows if journal else 0])[0]
    if done and journal:
        logger.info("Going on after text %s of %s, where the last run stopped.", f"{done:,}", f"{len(rows):,}")
    with saving_to(flags.out.parent):
        for answers in _answers(flags, rows, run, done):
            if journal:
                journal.add(answers)
    if journal is None:
        return []
    found = list(journal)
    remove_scratch_files(flags.out)
    _save(flags, rows, found, run)
    journal.path.unlink()
    logger.info("Saved to %s.", flags.out)
    if flags.json:
        print(as_json({"texts": len(rows), "errors": journal.failures, "out": str(flags.out)}))
    return found


def _save(flags: argparse.Namespace, rows: list[TextRow], answers: list["TextVerdict | str"], run: "TextRun") -> None:
    from nkt_hf.documents.finding import find_documents
    from nkt_hf.reports.text_tables import sentence_records, text_record
    from nkt_hf.reports.texts import texts_page

    out: Path = flags.out
    if out.suffix.lower() == ".html":
        roots = flags.sources or [path for path in (run.index.documents if run.index else ()) if Path(path).exists()]
        unreadable = run.index.unreadable if run.index else {}
        model = flags.model or defaults.VERIFIER
        own_sources = not (flags.sources or searches(flags))
        write_text(out, texts_page(rows, answers, model, find_documents(roots), out.parent, unreadable, own_sources))
    elif table_format(out) in (".json", ".jsonl"):
        write_records(map(text_record, rows, answers), out)
    else:
        write_records(sentence_records(rows, answers, flags.doubtful_first), out)


def _status(flags: argparse.Namespace, rows: list[TextRow], answers: list["TextVerdict | str"]) -> int:
    from nkt_hf.reports.texts import summary_line

    failed = [(row, answer) for row, answer in zip(rows, answers, strict=True) if isinstance(answer, str)]
    results = [answer for answer in answers if not isinstance(answer, str)]
    for row, problem in failed[:_FAILURES_NAMED]:
        logger.warning("%s: %s", row.place, problem)
    if flags.out or len(rows) > 1:
        logger.info("%s", summary_line(results))
    if silent := sum(not result.claims for result in results):
        logger.warning("%s of the texts make no claim, so nothing in them was checked.", f"{silent:,}")
    if failed:
        logger.error("%s of %s texts could not be checked, and have an error.", f"{len(failed):,}", f"{len(rows):,}")
        return 1
    below = sum(result.supported_share < (flags.min_supported or 0) for result in results)
    if below:
        logger.error(
            "%s of %s texts are below --min-supported %g.", f"{below:,}", f"{len(rows):,}", flags.min_supported
        )
    return _PAST_THE_LIMIT if below else 0
