"""Pre-finetune T5 to rank evidence: NKT+EL.

    accelerate launch examples/prefinetune_el.py                                    # the starter set, in minutes
    accelerate launch examples/prefinetune_el.py --recipe examples/recipes/el.yaml  # the paper's corpus

Flags override the recipe, and `--help` lists them.
"""

import sys
from pathlib import Path

from nkt_hf.cli import report_errors
from nkt_hf.cli.job_options import parse_job
from nkt_hf.job.steps import run

RECIPES = Path(__file__).parent / "recipes"


def main() -> None:
    job = parse_job(["--task=evidence_learning", *sys.argv[1:]], recipe=RECIPES / "starter_el.yaml")
    run(job)
    if job.settings.train_data == ["starter"] and job.training.process_index == 0:
        print(
            "That was the small, model-written starter set. For the paper's corpus, on a GPU, run:\n"
            f"  accelerate launch {sys.argv[0]} --recipe {Path(sys.argv[0]).parent / 'recipes' / 'el.yaml'}",
            file=sys.stderr,
        )


if __name__ == "__main__":
    sys.exit(report_errors(main))
