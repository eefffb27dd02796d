"""`run`, where the released examples import it from."""

from nkt_hf.cli.train import print_results
from nkt_hf.job import Job, Results, steps


def run(job: Job) -> Results:
    """Run a job and print its results."""
    return steps.run(job, on_results=print_results)
