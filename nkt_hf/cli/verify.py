"""`nkt verify`."""

import argparse
import hashlib
import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice, tee, zip_longest
from typing import TYPE_CHECKING

from nkt_hf.cli import model_options as models
from nkt_hf.cli.data_options import table_options
from nkt_hf.cli.verify_options import parse_flags
from nkt_hf.data.files.records import as_json
from nkt_hf.data.files.tables import table_format
from nkt_hf.data.files.writing import check_record, write_records
from nkt_hf.disk import locked, remove_scratch_files, saving_to, write_text
from nkt_hf.errors import DataError
from nkt_hf.models import defaults
from nkt_hf.progress import Progress

if TYPE_CHECKING:
    from nkt_hf.cli.claim_tables import Claim
    from nkt_hf.runs.journal import Answer, Journal
    from nkt_hf.runs.long_runs import LongRun
    from nkt_hf.inference.verdicts import Verdict

logger = logging.getLogger(__name__)

_FAILURES_NAMED = 5


@dataclass
class _Survey:
    """What a first pass over the table finds, before the model has spent an hour on it."""

    rows: int = 0
    columns: dict[str, None] = field(default_factory=dict)
    digest: str = ""


def main(argv: Sequence[str]) -> int:
    flags = parse_flags(argv)
    survey = _survey(flags)
    with ExitStack() as stack:
        if flags.out and models.is_main(flags):
            stack.enter_context(locked(flags.out.with_name(f".{flags.out.name}.nkt_lock"), flags.out))
        run = _load_run(flags)
        failures = _write(flags, survey, run) if flags.out else _print(flags, survey, run)
    if failures and models.is_main(flags):
        logger.error("%s of %s rows could not be scored, and have an error.", f"{failures:,}", f"{survey.rows:,}")
    return int(failures > 0 and models.is_main(flags))


def _cites(flags: argparse.Namespace) -> bool:
    return bool(flags.documents or flags.index)


def _claims(flags: argparse.Namespace) -> Iterator["Claim"]:
    from nkt_hf.cli.claim_tables import Claim, read_claims

    if flags.data is not None:
        return read_claims(flags.data, flags.num_labels, flags.data_dir, table_options(flags), not _cites(flags))
    record = {"claim": flags.claim} | ({} if _cites(flags) else {"evidence": flags.evidence})
    return iter([Claim("--claim", record, (flags.claim, flags.evidence, flags.num_labels or 3))])


def _survey(flags: argparse.Namespace) -> _Survey:
    survey, hasher, options = _Survey(), hashlib.sha256(), table_options(flags)
    unread: list[str] = []
    for claim in _claims(flags):
        survey.rows += 1
        survey.columns.update(dict.fromkeys(claim.record))
        hasher.update(json.dumps(claim.question).encode())
        if flags.out:
            check_record(claim.record, survey.rows, claim.place, flags.out)
        if _cites(flags) and not unread:
            unread = [name for name in options.candidates("evidence", list(claim.record)) if claim.record[name]]
    if unread:
        logger.warning(
            "The column %r is not read: the claims are checked against the documents. To check them against that "
            "column, leave out --documents and --index.",
            unread[0],
        )
    survey.digest = hasher.hexdigest()
    return survey


def _load_run(flags: argparse.Namespace) -> "LongRun":
    from nkt_hf.runs.long_runs import LongRun

    verifier = models.load_verifier(flags, threshold=flags.threshold)
    if not _cites(flags):
        return LongRun(verifier)
    search = models.check_options(flags, flags.ranker)
    return LongRun(verifier, models.load_index(flags, [flags.data]), search)


def _print(flags: argparse.Namespace, survey: _Survey, run: "LongRun") -> int:
    """Print each chunk's verdicts as they are found, and return the number of rows that failed."""
    from nkt_hf.cli.claim_tables import VerdictColumns
    from nkt_hf.reports.verdicts import verdict_lines

    columns = VerdictColumns(survey.columns, _cites(flags), nested=True)
    shown, asked = tee(_claims(flags))
    failures, is_main = 0, models.is_main(flags)
    with Progress("Verifying", survey.rows, "rows", hidden=not is_main) as progress:
        for answers in run.answers(claim.question for claim in asked):
            progress.advance(len(answers))
            for answer, claim in zip(answers, shown, strict=False):
                if isinstance(answer, str) and flags.data is None:
                    raise DataError(f"{claim.place}: {answer}")
                failures += isinstance(answer, str)
                if not is_main:
                    continue
                if flags.json:
                    print(as_json(claim.record | columns.of(answer)))
                elif isinstance(answer, str):
                    print(f"{'error':22}{claim.place}: {answer}")
                else:
                    text, evidence = claim.texts
                    print(verdict_lines(text, answer, has_evidence=_cites(flags) or bool(evidence.strip())))
    return failures


def _write(flags: argparse.Namespace, survey: _Survey, run: "LongRun") -> int:
    """Verify the rows that an earlier run has not, write them all, and return the number that failed."""
    from accelerate.utils import gather_object

    from nkt_hf.runs.journal import Journal
    from nkt_hf.inference.verdicts import Verdict
    from nkt_hf.job.work_folder import key_of

    journal = None
    if models.is_main(flags):
        key = key_of(survey.digest, models.verdict_key(flags, run.verifier, run.index))
        journal = Journal.beside(flags.out, key, Verdict.from_dict)
    done = gather_object([journal.rows if journal else 0])[0]
    if done and journal:
        logger.info("Going on after row %s of %s, where the last run stopped.", f"{done:,}", f"{survey.rows:,}")

    questions = (claim.question for claim in islice(_claims(flags), done, None))
    with saving_to(flags.out.parent), Progress("Verifying", survey.rows, "rows", done, journal is None) as progress:
        for answers in run.answers(questions):
            if journal:
                journal.add(answers)
            progress.advance(len(answers))
    if journal is None:
        return 0

    remove_scratch_files(flags.out)
    _save(flags, survey, run, journal)
    journal.path.unlink()
    logger.info("Saved %s verdicts to %s.", f"{survey.rows - journal.failures:,}", flags.out)
    if flags.json:
        errors = {"errors": journal.failures} if journal.failures else {}
        print(json.dumps({"rows": survey.rows, "out": str(flags.out), **errors}))
    return journal.failures


def _save(flags: argparse.Namespace, survey: _Survey, run: "LongRun", journal: "Journal[Verdict]") -> None:
    from nkt_hf.cli.claim_tables import VerdictColumns
    from nkt_hf.reports.verdicts import verdicts_page

    answered: Iterable[tuple[Claim, Answer]] = _with_answers(flags, survey, journal)
    if flags.doubtful_first:
        answered = sorted(answered, key=lambda pair: -getattr(pair[1], "doubt", 0))
    if flags.out.suffix.lower() == ".html":
        shown = [(*claim.texts, answer) for claim, answer in answered]
        write_text(flags.out, verdicts_page(shown, flags.model or defaults.VERIFIER, run.index))
        return
    is_json = table_format(flags.out) in (".json", ".jsonl")
    with_evidence = _cites(flags) or any(getattr(answer, "evidence", "") for answer in journal)
    columns = VerdictColumns(survey.columns, _cites(flags), is_json, journal.failures > 0, with_evidence)
    blank = {} if is_json else survey.columns  # A column that is first filled late still stands before ours.
    write_records((blank | claim.record | columns.of(answer) for claim, answer in answered), flags.out)


def _with_answers(
    flags: argparse.Namespace, survey: _Survey, journal: "Journal[Verdict]"
) -> Iterator[tuple["Claim", "Answer"]]:
    """Read the table again, and yield each claim with its answer. The first few that failed are logged."""
    failures, hasher = 0, hashlib.sha256()
    for claim, answer in zip_longest(_claims(flags), journal):
        if claim is None or answer is None:
            hasher.update(b"rows were added or removed")
            break
        hasher.update(json.dumps(claim.question).encode())
        failures += isinstance(answer, str)
        if isinstance(answer, str) and failures <= _FAILURES_NAMED:
            logger.warning("%s: %s", claim.place, answer)
        yield claim, answer
    if hasher.hexdigest() != survey.digest:
        raise DataError(f"{flags.data} was changed while it was verified. Run the command again.")
