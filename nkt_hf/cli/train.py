"""`nkt train`."""

from collections.abc import Sequence

from nkt_hf.cli.job_options import parse_job
from nkt_hf.job.steps import run


def main(argv: Sequence[str]) -> None:
    run(parse_job(argv, prog="nkt train"))
