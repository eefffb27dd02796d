"""Decide whether the default remedies for forgetting apply to a job. `parse_job` turns them on for a user's table."""

import logging
from dataclasses import replace

from accelerate.utils import gather_object
from transformers import PreTrainedConfig
from transformers.utils import CONFIG_NAME

from nkt_hf.data.specs import public_name
from nkt_hf.job.resuming import resumable
from nkt_hf.job.settings import Job, JobSettings
from nkt_hf.labels import CLAIM_VERIFICATION
from nkt_hf.models.backbone import saved_class_ends_with
from nkt_hf.models.classifier.classes import class_names
from nkt_hf.models.record_lookup import find_record, read_settings
from nkt_hf.models.weights import explained, model_name

logger = logging.getLogger(__name__)


def settle_remedies(job: Job) -> Job:
    """Turn the default remedies off if the starting model is no verifier yet, or the run was started without them."""
    if not job.default_remedies:
        return job
    if not _is_verifier(model_name(job.settings.model)):
        return _without_remedies(job)
    if gather_object([_resumes_older_run(job)])[0]:  # Every process follows the main one.
        logger.warning(
            "%s holds a run that an earlier release started with no remedy for forgetting. It continues with the "
            "same settings. To start again with the remedies, add --resume_from_checkpoint no.",
            job.folder,
        )
        return replace(_without_remedies(job), predates_remedies=True)
    logger.info(
        "Limiting forgetting with %s. For plain training, add --teacher_weight 0 --two_way_share 0.",
        " ".join(f"--{name} {getattr(job.settings, name)}" for name in job.default_remedies),
    )
    return job


def _without_remedies(job: Job) -> Job:
    plain = {name: getattr(JobSettings, name) for name in job.default_remedies}
    return replace(job, settings=replace(job.settings, **plain), default_remedies=())


def _is_verifier(name: str) -> bool:
    """Say whether the model is a verifier's checkpoint, or a classifier with NLI labels."""
    with explained(name):
        if record := find_record(name):
            return record.task == CLAIM_VERIFICATION
        stored = read_settings(name, CONFIG_NAME) or {}
        config = PreTrainedConfig(architectures=stored.get("architectures"), id2label=stored.get("id2label"))
    has_head = saved_class_ends_with(config, "ForSequenceClassification")
    return has_head and class_names(config, CLAIM_VERIFICATION, {}) is not None


def _resumes_older_run(job: Job) -> bool:
    train_data = " ".join(map(public_name, job.settings.train_data))
    for _, stamp in resumable(job.training):
        return stamp.predates_remedies and stamp.settings.get("train_data") == train_data
    return False
