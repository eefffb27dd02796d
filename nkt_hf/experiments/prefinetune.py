"""`run`, where the released examples import it from."""

from nkt_hf.job.steps import run

__all__ = ["run"]
