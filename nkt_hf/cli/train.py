"""`nkt train`."""

from collections.abc import Sequence

from nkt_hf.experiments.prefinetune import run
from nkt_hf.experiments.settings import parse_job


def main(argv: Sequence[str]) -> None:
    run(parse_job(argv, prog="nkt train"))
