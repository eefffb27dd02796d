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
        # 1. Load. With --validation_share, `rows.validation` is held out for early stopping and calibration.
        rows = steps.load_rows(job)

        # 2. Neutralize. Rows that already have an `alpha` keep it.
        rows = steps.weight_rows(job, rows, nkt_hf.neutralize)

        # 3. Build the trainer. A checkpoint keeps the prompt that it was pre-finetuned with.
        model, tokenizer = steps.load_model(job)
        trainer_class = nkt_hf.trainer_for(model)  # WeightedSeq2SeqTrainer for T5; other models have their own.
        trainer = trainer_class(
            model=model,
            args=steps.training_arguments(job, model, rows),
            train_dataset=rows.train,
            eval_dataset=rows.watched,
            processing_class=tokenizer,
        )

        # 4. Run `trainer.train()`, resuming an unfinished run. Then score, save and, with --push_to_hub, push.
        steps.run_trainer(job, trainer, rows, on_results=nkt_hf.print_results)


if __name__ == "__main__":
    sys.exit(report_errors(main))
