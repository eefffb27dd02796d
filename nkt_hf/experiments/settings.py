"""`parse_job`, where the released examples import it from."""

from nkt_hf.cli.job_options import parse_job

__all__ = ["parse_job"]
