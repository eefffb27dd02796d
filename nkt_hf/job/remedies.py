"""The defaults that keep a verifier from forgetting when it is trained on a user's table.

The starting model is its own teacher, and half the supports and refutes rows are trained as two-way.
docs/results.md has the measurements.
"""

import logging
from dataclasses import replace
from typing import Any

from accelerate.utils import gather_object
from transformers import PreTrainedConfig
from transformers.utils import CONFIG_NAME

from nkt_hf.data.specs import public_name
from nkt_hf.job.resuming import resumable
from nkt_hf.job.settings import Job
from nkt_hf.labels import CLAIM_VERIFICATION
from nkt_hf.models.backbone import has_class_suffix
from nkt_hf.models.classifier.classes import class_names
from nkt_hf.models.record_lookup import find_record, read_settings
from nkt_hf.models.weights import explained, model_name

logger = logging.getLogger(__name__)

REMEDIES = ("teacher", "teacher_weight", "two_way_share")
_TEACHER_WEIGHT = 0.3  # Below 0.5, so that a user's label outweighs a teacher that is confidently wrong.
_TWO_WAY_SHARE = 0.5


def with_remedies(job: Job) -> Job:
    """Fill in `job.default_remedies`, unless the starting model is no verifier yet or the run began without them."""
    if not job.default_remedies or not _is_verifier(model_name(job.settings.model)):
        return job
    if gather_object([_resumes_older_run(job)])[0]:  # Every process follows the main one.
        logger.warning(
            "%s holds a run that an earlier release started with no remedy for forgetting. It continues with the "
            "same settings. To start again with the remedies, add --resume_from_checkpoint no.",
            job.folder,
        )
        return replace(job, predates_remedies=True)
    defaults = {"teacher": job.settings.model, "teacher_weight": _TEACHER_WEIGHT, "two_way_share": _TWO_WAY_SHARE}
    chosen: dict[str, Any] = {name: defaults[name] for name in job.default_remedies}
    logger.info(
        "Limiting forgetting with %s. For plain training, add --teacher_weight 0 --two_way_share 0.",
        " ".join(f"--{name} {value}" for name, value in chosen.items()),
    )
    job.training.teacher_weight = chosen.pop("teacher_weight", job.training.teacher_weight)
    return replace(job, settings=replace(job.settings, **chosen))


def _is_verifier(name: str) -> bool:
    """Say whether the model is a verifier's checkpoint, or a classifier with NLI labels."""
    with explained(name):
        if record := find_record(name):
            return record.task == CLAIM_VERIFICATION and not record.is_supported_or_not
        stored = read_settings(name, CONFIG_NAME) or {}
        config = PreTrainedConfig(architectures=stored.get("architectures"), id2label=stored.get("id2label"))
    has_head = has_class_suffix(config, "ForSequenceClassification")
    return has_head and class_names(config, CLAIM_VERIFICATION, {}) is not None


def _resumes_older_run(job: Job) -> bool:
    train_data = " ".join(map(public_name, job.settings.train_data))
    for _, stamp in resumable(job.training):
        return stamp.predates_remedies and stamp.settings.get("train_data") == train_data
    return False
