"""Run the models of `nkt benchmark` one at a time, and keep their answers, so that no row is checked twice."""

import argparse
import gc
import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from transformers.utils import ADAPTER_CONFIG_NAME, CONFIG_NAME

import nkt_hf
from nkt_hf.checking.texts import TextChecker
from nkt_hf.checking.verifier import Verifier
from nkt_hf.data.specs import warn_of_training_data
from nkt_hf.disk import saving_to, sha256_of
from nkt_hf.errors import OptionError
from nkt_hf.evaluation.grounding import Answer, Run, check_examples
from nkt_hf.evaluation.grounding_sets import Example
from nkt_hf.models.record_lookup import read_settings
from nkt_hf.models.shipped import location
from nkt_hf.models.work_folder import WorkFolder, key_of, model_identity
from nkt_hf.progress import Progress, without_progress
from nkt_hf.runs.journal import Journal

logger = logging.getLogger(__name__)

Sets = Mapping[str, Sequence[Example]]
# An interrupted run loses its last chunk.
_ROWS_IN_A_CPU_CHUNK, _ROWS_IN_A_GPU_CHUNK = 16, 512
# The parts of this package that a verdict depends on.
_CHECKER_PACKAGES = ("checking", "claims", "documents", "inference", "models", "retrieval", "values")
_CHECKER_MODULES = ("evaluation/grounding.py", "stats/calibration.py", "labels.py", "spans.py", "text.py")


def run_models(flags: argparse.Namespace, names: Sequence[str], sets: Sets) -> list[Run]:
    code = _code_identity()
    for name in names[1:]:
        _load(flags, name)  # A model that cannot run is refused before any other has spent time.
    return [_run(flags, name, sets, code) for name in names]


def _load(flags: argparse.Namespace, name: str) -> Verifier:
    gc.collect()  # The last model may be held by a reference cycle.
    options = {key: getattr(flags, key) for key in ("revision", "device", "precision", "batch_size", "max_length")}
    try:
        return Verifier.from_pretrained(name, labels=dict(flags.model_label), **options)
    except OptionError as error:
        raise OptionError(f"{name}: {error}") from error


def _run(flags: argparse.Namespace, name: str, sets: Sets, code: str) -> Run:
    verifier = _load(flags, name)
    warn_of_training_data(name, flags.data, [entry["name"] for entry in verifier.record.datasets])
    verifier.english_only = False  # Every model answers every row, and one foreign row must not stop the run.
    checker = verifier.text_checker(model_only=flags.model_only, threshold=flags.threshold)
    model = [_weights_identity(name, flags.revision), verifier.tokenizer.get_vocab(), verifier.record.to_dict()]
    settings = [verifier.model.device.type, verifier.scorer.precision, flags.batch_size]
    run_key = key_of(code, model, settings, flags.model_only, flags.threshold)
    verifier.check_text("It is warm.", "It is warm.")  # The first call prepares the weights, and is not timed.
    work, answers = WorkFolder(flags.out / "saved"), {}
    for title, examples in sets.items():
        logger.info("Checking %s with %s.", title, name)
        key = key_of(run_key, title)
        with work.lock(key), saving_to(work.folder):
            answers[title] = _answers(verifier, checker, examples, Journal(work.folder / key, key))
    return Run(answers, verifier.record.marks_spans)


def _answers(verifier: Verifier, checker: TextChecker, examples: Sequence[Example], journal: Journal) -> list[Answer]:
    """Check the examples that the journal lacks. Those of one chunk share its time equally."""
    device, threads = verifier.model.device, torch.get_num_threads()
    size = _ROWS_IN_A_CPU_CHUNK if device.type == "cpu" else _ROWS_IN_A_GPU_CHUNK
    ran_on = f"{device.type.upper()} in {verifier.scorer.precision} with {threads} thread{'s' if threads > 1 else ''}"
    keys = [key_of(one.text, one.evidence, one.question, one.start, one.end) for one in examples]
    saved = dict(journal)
    missing = list({key: one for key, one in zip(keys, examples, strict=True) if key not in saved}.items())
    with Progress("Checking", len(keys), "rows", len(keys) - len(missing)) as progress, without_progress():
        for at in range(0, len(missing), size):
            chunk, start = dict(missing[at : at + size]), time.perf_counter()
            found = check_examples(checker, list(chunk.values()))
            timing = {"seconds": (time.perf_counter() - start) / len(chunk), "ran_on": ran_on}
            journal.add([(key, answer | timing) for key, answer in zip(chunk, found, strict=True)])
            progress.advance(len(chunk))
    saved = dict(journal)
    return [saved[key] for key in keys]


def _weights_identity(name: str, revision: str | None) -> list[Any]:
    """Identify a model that was just loaded, and an adapter's base: a folder by its files, a Hub id by its commit."""
    adapter = read_settings(name, ADAPTER_CONFIG_NAME, revision=revision)
    base = adapter and _weights_identity(adapter["base_model_name_or_path"], adapter.get("revision"))
    if Path(location(name)).is_dir():
        return [model_identity(name), adapter, base]
    config = try_to_load_from_cache(name, ADAPTER_CONFIG_NAME if adapter else CONFIG_NAME, revision=revision)
    return [Path(str(config)).parent.name, base]  # The cache names each snapshot by its commit.


def _code_identity() -> str:
    root = Path(nkt_hf.__file__).parent
    files = [path for name in _CHECKER_PACKAGES for kind in ("*.py", "*.tsv") for path in (root / name).rglob(kind)]
    files += [root / name for name in _CHECKER_MODULES]
    return key_of(sorted(map(sha256_of, files)), torch.__version__, transformers.__version__)
