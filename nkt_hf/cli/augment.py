"""`nkt augment`."""

import argparse
import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from datasets import Dataset

from nkt_hf.augment.contrasts import contrastive_rows
from nkt_hf.augment.filtering import augment
from nkt_hf.augment.generation import Generation, stored_generator
from nkt_hf.checking.verifier import Verifier
from nkt_hf.cli.data_options import DATA_HELP, OUT_HELP, add_table_options, load_data, table_options
from nkt_hf.cli.model_options import add_device_options, add_training_option, training_settings
from nkt_hf.data.files.loaded import records_of
from nkt_hf.data.files.writing import check_output, write_records
from nkt_hf.data.specs import file_of
from nkt_hf.data.splits import sample
from nkt_hf.errors import DataError
from nkt_hf.job.validation import validated
from nkt_hf.markdown import markdown_table
from nkt_hf.models.work_folder import WorkFolder
from nkt_hf.reports.tables import generation_lines
from nkt_hf.retrieval.index import PassageIndex

logger = logging.getLogger(__name__)

_NOT_FOR_CONTRASTS = ("documents", "no_filter", "generator", "source", "source_rows", "model", "ner", "judge")


def _flags(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("nkt augment", description="Write labelled claims for a domain's evidence.")
    parser.add_argument("data", nargs="?", help=f"The rows whose evidence to write for. {DATA_HELP}")
    parser.add_argument("--documents", type=Path, nargs="+", help="Folders or files to write for, in place of data.")
    parser.add_argument("--out", type=Path, required=True, help=OUT_HELP)
    parser.add_argument("--no-filter", action="store_true", help="Also write the rows that are dropped.")
    parser.add_argument("--passages", type=int, help="Write for a random sample of this many passages.")
    parser.add_argument("--seed", type=int)
    parser.add_argument(
        "--contrast",
        action="store_true",
        help="Use no generator: write the data's rows, and edits of the supported ones that flip the label.",
    )
    group = parser.add_argument_group("the generator")
    group.add_argument("--generator", help="An already trained generator.")
    group.add_argument("--source", help=f"The rows to train one on (default: {Generation.source}).")
    group.add_argument("--source-rows", type=int, help="Train on a random sample of them.")
    group.add_argument("--model", help=f"The model to fine-tune (default: {Generation.model}).")
    group.add_argument("--work", type=Path, default=Path("runs/transfer"), help="The folder that caches generators.")
    add_training_option(group)
    group = parser.add_argument_group("the other models")
    group.add_argument("--ner", help=f"The entity tagger (default: {Generation.ner}).")
    group.add_argument("--filter", help=f"The verifier that must agree with a label (default: {Generation.filter}).")
    group.add_argument("--judge", help="Another verifier, to measure the labels before and after the filter.")
    add_device_options(group)
    add_table_options(parser)
    flags = parser.parse_args(argv)
    if (flags.data is None) == (flags.documents is None):
        parser.error("give either data or --documents")
    if flags.contrast and (given := [name for name in _NOT_FOR_CONTRASTS if getattr(flags, name)]):
        parser.error(f"--contrast edits labelled rows, and cannot be used with --{given[0].replace('_', '-')}")
    check_output(flags.out, *(file_of(spec) for spec in (flags.data, flags.source) if spec), *(flags.documents or ()))
    return flags


def main(argv: Sequence[str]) -> None:
    flags = _flags(argv)
    given: dict[str, Any] = {setting.name: getattr(flags, setting.name) for setting in fields(Generation)}
    settings = validated(Generation, given | {"training": training_settings(flags)})
    if flags.contrast:
        _write_contrasts(settings, flags)
        return
    if flags.documents:
        texts = [passage.full_text for passage in PassageIndex.from_documents(flags.documents, None).passages]
        target = Dataset.from_dict({"evidence": texts, "num_labels": [3] * len(texts)})
    else:
        target = load_data(flags, flags.data, "train")
    work = WorkFolder(flags.work)
    generator = flags.generator or stored_generator(settings, work, flags.data_dir, table_options(flags))
    found = augment(target, str(generator), settings, flags.device, flags.precision)
    print(json.dumps(found.report, indent=2) if flags.json else generation_lines(found.report))
    rows = found.all if flags.no_filter else found.filtered
    if not rows:
        raise DataError("No claim passed the filter. Train the generator on more rows, or see them with --no-filter.")
    write_records(rows, flags.out)
    logger.info("Saved %s generated, model-labelled rows to %s.", f"{len(rows):,}", flags.out)


def _write_contrasts(settings: Generation, flags: argparse.Namespace) -> None:
    rows = sample(load_data(flags, flags.data, "train"), settings.passages, settings.seed)
    verifier = Verifier.from_pretrained(settings.filter, device=flags.device, precision=flags.precision)
    found = contrastive_rows(rows, verifier, settings.seed)
    counts = Counter(filter(None, found[:]["edit"]))
    if not counts:
        raise DataError("No edited row passed the filter. The edits need supported claims in English.")
    print(json.dumps(counts, indent=2) if flags.json else markdown_table(["Edit", "Rows"], counts.most_common()))
    write_records(records_of(found), flags.out)
    logger.info(
        "Saved %s rows to %s, of which %s are model-labelled.", f"{len(found):,}", flags.out, f"{counts.total():,}"
    )
