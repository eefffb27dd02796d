"""Pre-finetune T5 to verify claims: NKT+CV.

    accelerate launch examples/prefinetune_cv.py              # the starter set, in minutes
    accelerate launch examples/prefinetune_cv.py --recipe cv  # the whole corpus; cv_paper has the paper's method

Flags override the recipe, and `--help` lists them. `nkt train` runs the same steps. Copy this file to change one.
"""

import sys

import nkt_hf
from nkt_hf import job as steps
from nkt_hf.cli import report_errors


def main() -> None:
    with steps.start(nkt_hf.parse_job(sys.argv[1:], recipe="starter")) as job:
        # 1. Load labelled claims. For a file, use nkt_hf.read_pairs. --train_data or --recipe replaces this dataset.
        dataset = nkt_hf.load("starter", split="train")
        rows = steps.load_rows(job, default=dataset)

        # 2. Neutralize: add `alpha`, the row weights that cancel the claims' give-away phrases.
        # To try other weights, pass your own `my_weights(rows)`, which returns the rows with an `alpha` column.
        rows = steps.weight_rows(job, rows, nkt_hf.neutralize)

        # 3. Build the trainer. It weights each row's loss by 1 + alpha (Eq. 7).
        model, tokenizer = steps.load_model(job)
        is_seq2seq = model.config.is_encoder_decoder and model.can_generate()  # --model may name any kind.
        trainer_class = nkt_hf.WeightedSeq2SeqTrainer if is_seq2seq else nkt_hf.trainer_for(model)
        trainer = trainer_class(
            model=model,
            args=steps.training_arguments(job, model, rows),
            train_dataset=rows.train,
            eval_dataset=rows.watched,
            processing_class=tokenizer,
        )

        # 4. Run `trainer.train()`, resuming an unfinished run. Then score, save and, with --push_to_hub, push.
        results = steps.run_trainer(job, trainer, rows, on_results=nkt_hf.print_results)

    if job.is_main and results.settings["train_data"] == "starter":
        print("That was the small, model-written starter set. For the whole corpus, on a GPU, run:", file=sys.stderr)
        print(f"  accelerate launch {sys.argv[0]} --recipe cv  # examples/recipes/cv.yaml", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(report_errors(main))
