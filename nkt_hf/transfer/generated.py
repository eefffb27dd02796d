"""The claims that a study generates for each of its targets."""

import json
import logging
from pathlib import Path

from datasets import Dataset

from nkt_hf.augment.filtering import augment
from nkt_hf.augment.generation import stored_generator
from nkt_hf.data import schema
from nkt_hf.data.files.pairs import read_pairs
from nkt_hf.data.files.writing import write_records
from nkt_hf.disk import write_text
from nkt_hf.models.precision import precision_after_training
from nkt_hf.models.work_folder import WorkFolder, key_of, model_identity
from nkt_hf.transfer.design import Target
from nkt_hf.transfer.materials import Materials

logger = logging.getLogger(__name__)


def stored_claims(materials: Materials, target: Target, store: WorkFolder) -> dict[str, Dataset]:
    """Return the claims generated for the evidence of a target's training rows. They are cached in the folder."""
    settings, rows = materials.study.generation, materials.training_part(target)
    generator = stored_generator(settings, store, materials.data_dir, materials.table)
    checkers = [name and model_identity(name) for name in (settings.filter, settings.judge)]

    def write(folder: Path) -> None:
        found = augment(
            rows, str(generator), settings, precision=precision_after_training(settings.training.get("bf16"))
        )
        write_records(found.all, folder / "all.jsonl")
        write_records(found.filtered, folder / "filtered.jsonl")
        write_text(folder / "report.json", json.dumps({"target": target.name, **found.report}, indent=2) + "\n")

    key = key_of(generator.name, checkers, settings.passages, schema.content_digest(rows))
    folder = store.once("generated", key, write)
    logger.info("The claims generated for %s, and their report, are in %s.", target.name, folder)
    return {
        name: read_pairs(folder / f"{name}.jsonl")
        for name in ("all", "filtered")
        if (folder / f"{name}.jsonl").stat().st_size
    }
