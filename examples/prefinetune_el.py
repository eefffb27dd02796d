"""Pre-finetune T5 to rank evidence: NKT+EL.

    accelerate launch examples/prefinetune_el.py              # the starter set, in minutes
    accelerate launch examples/prefinetune_el.py --recipe el  # the paper's corpus

Flags override the recipe, and `--help` lists them. `nkt train` runs the same steps. Copy this file to change one.
"""

import sys

import nkt_hf
from nkt_hf import job as steps
from nkt_hf.cli import report_errors


def main() -> None:
    with steps.start(nkt_hf.parse_job(["--task=evidence_learning", *sys.argv[1:]], recipe="starter_el")) as job:
        # 1. Load labelled claims. For a file, use nkt_hf.read_pairs. --train_data or --recipe replaces this dataset.
        # In `rows.train`, each claim has its own evidence as a positive and other texts as negatives.
        dataset = nkt_hf.load("starter", split="train")
        rows = steps.load_rows(job, default=dataset)

        # 2. Neutralize: add `alpha`, the row weights that cancel the give-away phrases of the evidence.
        # To try other weights, pass your own `my_weights(rows)`, which returns the rows with an `alpha` column.
        rows = steps.weight_rows(job, rows, nkt_hf.neutralize)

        # 3. Build the trainer. The model learns to say whether a passage is about a claim.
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
        print("That was the small, model-written starter set. For the paper's corpus, on a GPU, run:", file=sys.stderr)
        print(f"  accelerate launch {sys.argv[0]} --recipe el  # examples/recipes/el.yaml", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(report_errors(main))
