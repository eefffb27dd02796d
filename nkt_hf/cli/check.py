"""`nkt check`."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence

from nkt_hf.checking.results import TextVerdict
from nkt_hf.cli import loading
from nkt_hf.cli.check_options import input_file, is_table, parse_flags, read_texts
from nkt_hf.data.files.records import as_json
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.reports.gate import failed_limits
from nkt_hf.reports.text_tables import text_record
from nkt_hf.reports.texts import summary_line, text_lines
from nkt_hf.runs.runner import Runner
from nkt_hf.runs.tasks import TextTask

logger = logging.getLogger(__name__)

_PAST_A_LIMIT = 3


def main(argv: Sequence[str]) -> int:
    flags = parse_flags(argv)
    rows, task = read_texts(flags), TextTask(flags.sources or [], flags.lines)
    loading.warn_of_unread(task.shared_sources.unread if task.shared_sources else {})
    runner = Runner(task, lambda: rows, flags.out, is_table(flags))
    results: list[TextVerdict] = []

    def collect(row: TextRow, answer: TextVerdict | str) -> None:
        if not isinstance(answer, str):
            results.append(answer)
        if not flags.out:
            title = row.place if runner.is_table else None
            _print(flags, as_json(text_record(row, answer)) if flags.json else text_lines(answer, title))

    with loading.out_lock(flags):
        runner.run(loading.load_models(flags, input_file(flags)), loading.is_main(flags), collect, flags.doubtful_first)
    if not loading.is_main(flags):
        return 0
    if flags.out or len(rows) > 1:
        logger.info("%s", summary_line(results))
    if flags.out and flags.json:
        unread = results[0].unread if results else {}
        _print(flags, as_json({"texts": len(rows), "errors": runner.failures, "unread": unread, "out": str(flags.out)}))
    if without_claims := sum(not result.claims for result in results):
        logger.warning("%s of the texts make no claim, so nothing in them was checked.", f"{without_claims:,}")
    failed = failed_limits(results, flags.min_supported, flags.fail_on)
    for message in failed:
        logger.error("%s", message)
    return 1 if runner.failures else _PAST_A_LIMIT if failed else 0


def _print(flags: argparse.Namespace, text: str) -> None:
    """With a limit set, go on checking after a pipe such as `| head` closes, so that the exit status is right."""
    try:
        print(text, flush=True)
    except BrokenPipeError:
        if not (flags.fail_on or flags.min_supported):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
