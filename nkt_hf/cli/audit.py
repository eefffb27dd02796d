"""`nkt audit`."""

import argparse
import json
import logging
from collections.abc import Sequence
from pathlib import Path

from nkt_hf.bias.methods import METHODS
from nkt_hf.cli.data_options import DATA_HELP, add_table_options, load_data, table_options
from nkt_hf.data.files.writing import check_output
from nkt_hf.data.specs import file_of, load_splits, naming_lines, public_name
from nkt_hf.reports.audit import audit

logger = logging.getLogger(__name__)

OVER_THE_LIMIT = 3


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("nkt audit", description="Find out what gives a dataset's labels away.")
    parser.add_argument("data", help=DATA_HELP)
    parser.add_argument("others", nargs="*", help="Other splits, to count the rows that they share with it.")
    parser.add_argument("--out", type=Path, help="The whole report, as .html or .json.")
    parser.add_argument(
        "--method", choices=(*METHODS, "none"), default="probe", help="The weights to try, if the rows have no alpha."
    )
    parser.add_argument("--top-k", type=int, default=5, help="How many phrases of each label to list.")
    limits = parser.add_argument_group(f"limits, past which the exit status is {OVER_THE_LIMIT}")
    limits.add_argument("--max-leak", type=float, help="How far above chance the claim alone may score, as in 0.05.")
    limits.add_argument(
        "--max-shared", type=float, help="The largest share of a split that may occur in another, as in 0.01."
    )
    add_table_options(parser)
    flags = parser.parse_args(argv)
    if any(limit is not None and not 0 <= limit < 1 for limit in (flags.max_leak, flags.max_shared)):
        parser.error("a limit is a share, from 0 up to 1, as in 0.05")
    if flags.out:
        check_output(flags.out, *map(file_of, [flags.data, *flags.others]), suffixes=[".html", ".json"], tables=False)

    splits = load_splits(flags.data, flags.data_dir, table_options(flags))
    for spec in flags.others:
        splits[spec if public_name(spec) in splits else public_name(spec)] = load_data(flags, spec, "validation")
    with naming_lines([flags.data, *flags.others], table_options(flags)):
        report = audit(splits, None if flags.method == "none" else flags.method, flags.top_k, public_name(flags.data))
    print(json.dumps(report.to_dict(), indent=2) if flags.json else report)
    if flags.out:
        if flags.out.suffix.lower() == ".html":
            report.to_html(flags.out)
        else:
            report.to_json(flags.out)
        logger.info("Saved to %s.", flags.out)
    failures = report.failures(flags.max_leak, flags.max_shared)
    for failure in failures:
        logger.error("Failed: %s", failure)
    return OVER_THE_LIMIT if failures else 0
