"""`nkt train`."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from nkt_hf.cli.job_options import parse_job
from nkt_hf.job.results import Results
from nkt_hf.job.settings import Job
from nkt_hf.job.steps import run
from nkt_hf.labels import EVIDENCE_LEARNING


def main(argv: Sequence[str]) -> None:
    run(parse_job(argv, prog="nkt train"), on_results=print_results)


def print_results(job: Job, results: Results) -> None:
    """Print a job's scores and what to do next, or with `--json` all its results. Only the main process prints.

    Example:
        >>> from nkt_hf.job import run
        >>> job = nkt_hf.parse_job(["starter", "--max_steps", "1", "--out", "runs/printed"])
        >>> nkt_hf.print_results(job, run(job))
        Saved to runs/printed. Check claims with: nkt verify CLAIMS.csv --model runs/printed
    """
    if not job.is_main:
        return
    if job.json:
        print(json.dumps(asdict(results), indent=2))
        return
    if results.after:
        print(results.as_markdown())
    if job.settings.task == EVIDENCE_LEARNING:
        use = "Rank passages with: nkt rank CLAIMS.csv --documents FOLDER"
    else:
        use = "Check claims with: nkt verify CLAIMS.csv"
    print(f"Saved to {results.checkpoint}. {use} --model {results.checkpoint}")
