"""Adapt a checkpoint to a target dataset, which may be a catalog name or a file of yours.

    accelerate launch examples/finetune.py --model runs/cv --train_data covidfact --eval_data covidfact:test

`--help` lists the other flags.
"""

import sys
from pathlib import Path

from nkt_hf.cli import report_errors
from nkt_hf.cli.job_options import parse_job
from nkt_hf.job.steps import run

RECIPE = Path(__file__).parent / "recipes" / "finetune.yaml"

if __name__ == "__main__":
    sys.exit(report_errors(lambda: run(parse_job(sys.argv[1:], recipe=RECIPE))))
