"""The steps of a training job. `nkt train` and the examples call them in this order.

Example:
    >>> from nkt_hf import job as steps
    >>> flags = ["starter", "--eval_data", "starter", "--max_steps", "2", "--out", "runs/steps"]
    >>> with steps.start(nkt_hf.parse_job(flags)) as job:
    ...     rows = steps.weight_rows(job, steps.load_rows(job))
    ...     model, tokenizer = steps.load_model(job)
    ...     args = steps.training_arguments(job, model, rows)
    ...     trainer = nkt_hf.trainer_for(model)(model, args, train_dataset=rows.train, processing_class=tokenizer)
    ...     results = steps.run_trainer(job, trainer, rows)
    >>> results.settings["steps"], results.after["starter"]["rows"]
    (2, 80)
"""

from nkt_hf.job.results import Results, evaluate_saved, evaluate_start, push, write_report
from nkt_hf.job.rows import JobRows, load_rows, weight_rows
from nkt_hf.job.settings import Job
from nkt_hf.job.steps import find_checkpoint, load_model, run, run_trainer, start, train, training_arguments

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
    "run_trainer",
    "start",
    "train",
    "training_arguments",
    "weight_rows",
    "write_report",
]
