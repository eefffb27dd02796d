"""`nkt verify`."""

import argparse
import json
import logging
import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from nkt_hf.cli import loading
from nkt_hf.cli import model_options as models
from nkt_hf.cli.data_options import DATA_HELP, add_table_options, table_options
from nkt_hf.data.files.records import as_json
from nkt_hf.data.specs import file_of
from nkt_hf.data.user_rows import Claim, read_claims
from nkt_hf.documents.corpora import sentence_id
from nkt_hf.documents.passages import joined_text
from nkt_hf.documents.readers import READERS
from nkt_hf.documents.splitting import read_passages
from nkt_hf.errors import DataError, MissingFileError, OptionError
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.reports.submissions import LEADERBOARDS
from nkt_hf.reports.verdicts import verdict_lines
from nkt_hf.runs.runner import Runner
from nkt_hf.runs.tasks import ClaimTask, SubmissionTask

logger = logging.getLogger(__name__)


def main(argv: Sequence[str]) -> int:
    flags = _parse_flags(argv)
    cites = models.searches(flags)
    task = SubmissionTask(cites, flags.submission) if flags.submission else ClaimTask(cites)
    runner = Runner(task, partial(_claims, flags), flags.out, is_table=flags.data is not None)

    def show(claim: Claim, answer: Verdict | str) -> None:
        if flags.out:
            return
        if flags.json:
            print(as_json(task.json_record(claim, answer, runner.columns)))
        elif isinstance(answer, str):
            print(f"{'error':22}{claim.place}: {answer}")
        else:
            text, evidence = claim.texts
            print(verdict_lines(text, answer, has_evidence=cites or bool(evidence.strip())))

    filled = [name for name, is_filled in runner.columns.items() if is_filled]
    if cites and not flags.submission and (unused := table_options(flags).candidates("evidence", filled)):
        logger.warning("The column %r is not read. To check against it, leave out --documents and --index.", unused[0])
    with loading.out_lock(flags):
        loaded = loading.load_models(flags, flags.data)
        if flags.submission and loaded.index:
            for passage in loaded.index.passages:
                sentence_id(passage.position)  # Refuse other documents before any claim is checked.
        runner.run(loaded, loading.is_main(flags), show, flags.doubtful_first)
    if flags.out and flags.json and loading.is_main(flags):
        errors = {"errors": runner.failures} if runner.failures else {}
        print(json.dumps({"rows": runner.rows, "out": str(flags.out), **errors}))
    return int(runner.failures > 0)


def _parse_flags(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("nkt verify", description="Check each claim against its evidence or documents.")
    parser.add_argument("data", nargs="?", help=DATA_HELP)
    parser.add_argument("--claim", help="One claim to check, in place of data.")
    parser.add_argument("--evidence", default="", help="The evidence for --claim: a text, or a file that holds it.")
    parser.add_argument(
        "--num-labels", type=int, choices=(2, 3), help="2 rules out not_enough_info (default: the row's own, or 3)."
    )
    parser.add_argument(
        "--submission", choices=LEADERBOARDS, help="Write --out in this leaderboard's format, with the evidence's ids."
    )
    models.add_verdict_options(parser, may_cut=True)
    add_table_options(parser)
    flags = parser.parse_args(argv)
    if (flags.data is None) == (flags.claim is None):
        parser.error("give either data or --claim")
    models.check_verdict_options(parser, flags)
    if flags.submission and not (flags.data and models.searches(flags) and str(flags.out).endswith(".jsonl")):
        parser.error("--submission needs a file of claims, the corpus as --documents or --index, and --out NAME.jsonl")
    if flags.submission and flags.doubtful_first:
        parser.error("a submission keeps the order of the claims, so leave out --doubtful-first")
    inputs = [file_of(flags.data)] if flags.data else []
    if os.path.isfile(flags.evidence):
        inputs.append(Path(flags.evidence))
    models.check_out(flags, *inputs, suffixes=[".html"])
    if flags.evidence and (flags.data or models.searches(flags)):
        logger.warning("--evidence is not read: it goes with --claim, and without --documents.")
    elif flags.evidence:
        flags.evidence = _evidence_text(flags.evidence)
    return flags


def _evidence_text(given: str) -> str:
    """Return the text of the file that `--evidence` names. If it names no file, it is the text itself."""
    if os.path.isdir(given):
        raise OptionError(f"--evidence {given} is a folder. Search it with --documents {given}")
    if not os.path.exists(given):
        is_file_name = len(given.split()) == 1 or given.startswith(("/", "./", "../"))
        if given.lower().endswith(tuple(READERS)) and is_file_name:
            raise MissingFileError(f"--evidence {given}: there is no such file.")
        return given
    try:
        passages = read_passages(Path(given), given)
    except DataError as error:
        raise DataError(f"--evidence {given}: {error}") from error
    logger.info("The evidence is the text of %s.", given)
    return joined_text(passages)


def _claims(flags: argparse.Namespace) -> Iterable[Claim]:
    with_evidence = not models.searches(flags)
    if flags.data is not None:
        return read_claims(flags.data, flags.num_labels, flags.data_dir, table_options(flags), with_evidence)
    record = {"claim": flags.claim} | ({"evidence": flags.evidence} if with_evidence else {})
    return [Claim("--claim", record, (flags.claim, flags.evidence, flags.num_labels or 3))]
