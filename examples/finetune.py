"""Adapt a checkpoint to a target dataset, which may be a catalog name or a file of yours.

    accelerate launch examples/finetune.py --model runs/cv --train_data covidfact --eval_data covidfact:test

Flags override the recipe, and `--help` lists them. `nkt train` runs the same steps. Copy this file to change one.
"""

import sys

import nkt_hf
from nkt_hf import job as steps
from nkt_hf.cli import report_errors


def main() -> None:
    with steps.start(nkt_hf.parse_job(sys.argv[1:], recipe="finetune")) as job:
        # 1. Load. With --validation_share, `rows.validation` picks the best epoch and fits the temperature.
        rows = steps.load_rows(job)

        # 2. Neutralize. Rows that bring their own `alpha` keep it, and the others get one.
        rows = steps.weight_rows(job, rows, nkt_hf.neutralize)

        # 3. Train. A checkpoint keeps the prompt that it was pre-finetuned with.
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

        # 4. Evaluate the saved model beside the one that it started from, and write its card.
        after = steps.evaluate_saved(job, rows)
        results = steps.write_report(job, trainer, rows, before, after)
        nkt_hf.print_results(job, results)

        # 5. Push it, if the flags have --push_to_hub.
        steps.push(job)


if __name__ == "__main__":
    sys.exit(report_errors(main))
