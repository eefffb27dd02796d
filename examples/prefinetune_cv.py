"""Pre-finetune T5 to verify claims: NKT+CV.

    accelerate launch examples/prefinetune_cv.py              # the starter set, in minutes
    accelerate launch examples/prefinetune_cv.py --recipe cv  # the paper's corpus

Flags override the recipe, and `--help` lists them. `nkt train` runs the same steps. Copy this file to change one.
"""

import sys

import nkt_hf
from nkt_hf import job as steps
from nkt_hf.cli import report_errors


def main() -> None:
    with steps.start(nkt_hf.parse_job(sys.argv[1:], recipe="starter")) as job:
        # 1. Load. `rows.train` is a Dataset of claims, evidence and labels. `rows.evaluated` has the sets to score.
        rows = steps.load_rows(job)

        # 2. Neutralize. Add `alpha`, the weights that cancel the claims' give-away phrases. Try a function of your own.
        rows = steps.weight_rows(job, rows, nkt_hf.neutralize)

        # 3. Train on Eq. 7, in which each row counts 1 + alpha times.
        model, tokenizer = steps.load_model(job)
        trainer_class = nkt_hf.trainer_for(model)  # WeightedSeq2SeqTrainer for T5; other models have their own.
        trainer = trainer_class(
            model,
            steps.training_arguments(job, model, rows),
            train_dataset=rows.train,
            eval_dataset=rows.watched,
            processing_class=tokenizer,
        )
        checkpoint = steps.find_checkpoint(job, trainer, rows)  # None, unless a run of this job was cut off.
        before = steps.evaluate_start(job, trainer, rows)
        steps.train(job, trainer, rows, checkpoint)

        # 4. Evaluate the model that was saved, and write its card.
        after = steps.evaluate_saved(job, rows)
        results = steps.write_report(job, trainer, rows, before, after)
        nkt_hf.print_results(job, results)

        # 5. Push it, if the flags have --push_to_hub.
        steps.push(job)

    if job.is_main and job.settings.train_data == ["starter"]:
        print("That was the small, model-written starter set. For the paper's corpus, on a GPU, run:", file=sys.stderr)
        print(f"  accelerate launch {sys.argv[0]} --recipe cv  # examples/recipes/cv.yaml", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(report_errors(main))
