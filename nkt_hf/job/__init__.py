"""One training job, as a few public steps. `nkt train` and the examples call them in this order.

Example:
    >>> from nkt_hf import job as steps
    >>> flags = ["starter", "--eval_data", "starter", "--max_steps", "2", "--out", "runs/steps"]
    >>> with steps.start(nkt_hf.parse_job(flags)) as job:
    ...     rows = steps.weight_rows(job, steps.load_rows(job))
    ...     model, tokenizer = steps.load_model(job)
    ...     args = steps.training_arguments(job, model, rows)
    ...     trainer = nkt_hf.trainer_for(model)(model, args, train_dataset=rows.train, processing_class=tokenizer)
    ...     checkpoint = steps.find_checkpoint(job, trainer, rows)
    ...     before = steps.evaluate_start(job, trainer, rows)
    ...     steps.train(job, trainer, rows, checkpoint)
    ...     after = steps.evaluate_saved(job, rows)
    ...     results = steps.write_report(job, trainer, rows, before, after)
    ...     steps.push(job)
    >>> results.settings["steps"], results.after["starter"]["rows"]
    (2, 80)
"""

from nkt_hf.job.results import Results, evaluate_saved, evaluate_start, push, write_report
from nkt_hf.job.rows import JobRows, load_rows, weight_rows
from nkt_hf.job.settings import Job
from nkt_hf.job.steps import find_checkpoint, load_model, run, start, train, training_arguments

__all__ = [
    "Job",
    "JobRows",
    "Results",
    "evaluate_saved",
    "evaluate_start",
    "find_checkpoint",
    "load_model",
    "load_rows",
    "push",
    "run",
    "start",
    "train",
    "training_arguments",
    "weight_rows",
    "write_report",
]
