"""`nkt evaluate`."""

import argparse
import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from datasets import Dataset

from nkt_hf.cli import loading
from nkt_hf.cli import model_options as models
from nkt_hf.cli.data_options import DATA_HELP, add_table_options, load_data, table_options
from nkt_hf.data import schema
from nkt_hf.data.specs import distinct, file_of, naming_lines, public_name, warn_of_training_data
from nkt_hf.data.splits import sample
from nkt_hf.data.user_rows import labelled_claims
from nkt_hf.disk import write_text
from nkt_hf.labels import EVIDENCE_LEARNING
from nkt_hf.reports import plots, tables

logger = logging.getLogger(__name__)


def main(argv: Sequence[str]) -> None:
    description = "Score a verifier or rankers, beside baselines. With --model twice, compare two verifiers."
    parser = argparse.ArgumentParser("nkt evaluate", description=description)
    parser.add_argument("data", nargs="+", help=f"{DATA_HELP} The split is validation by default.")
    parser.add_argument("--max-rows", type=int, help="Score a random sample of rows, or of claims to rank.")
    parser.add_argument(
        "--out",
        type=Path,
        help="A .json file for the scores, or a .png, .svg or .pdf for the curve of coverage or of recall at k.",
    )
    parser.add_argument(
        "--texts",
        action="store_true",
        help="Check each claim as a whole text, sentence by sentence, as nkt check does.",
    )
    models.add_guard_options(parser)
    models.add_model_options(parser)
    models.add_selection_options(parser)
    search = models.add_search_options(parser)
    models.add_check_options(search)
    search.add_argument(
        "--ranker",
        nargs="*",
        help="Measure ranking with these rerankers. With --documents, give one, to reorder the passages.",
    )
    search.add_argument("--exhaustive", type=int, default=0, metavar="N", help="Also rank all passages for N claims.")
    add_table_options(parser)
    flags = parser.parse_args(argv)
    has_documents = models.searches(flags)
    if has_documents and len(flags.ranker or ()) > 1:
        parser.error("--documents takes one --ranker")
    if flags.texts and (has_documents or flags.ranker is not None):
        parser.error("--texts checks each row against its own evidence, without --documents or --ranker")
    if (flags.threshold or flags.model_only) and not (flags.texts or has_documents):
        parser.error("--threshold and --model-only need --texts or --documents. Other scores are the model's alone")
    compares = len(flags.models) > 1 and not (has_documents or flags.ranker is not None)
    if compares and (len(flags.models) > 2 or flags.texts):
        parser.error("--model compares two verifiers, without --texts")
    suffixes = [".json", *(() if has_documents or flags.texts or compares else plots.SUFFIXES)]
    models.check_out(flags, *map(file_of, flags.data), suffixes=suffixes, tables=False)
    if has_documents:
        _on_documents(flags)
        return
    data = {spec: load_data(flags, spec, "validation") for spec in flags.data}

    from nkt_hf.models.record_lookup import find_record
    from nkt_hf.reports.comparison import comparison_text

    records = {model: find_record(model, revision=flags.revision) for model in flags.models}
    for model, record in records.items():
        if record:
            warn_of_training_data(model, flags.data, [entry["name"] for entry in record.datasets])
    record = records.get(flags.model)
    draw: Callable[..., Any] | None
    with naming_lines(flags.data, table_options(flags)):
        if compares:
            scores = _comparing(flags, data)
            text, draw = comparison_text(flags.models, scores), None
        elif flags.texts:
            scores = _checking_texts(flags, data)
            text, draw = tables.score_table(scores), None
        elif flags.ranker is not None or (record and record.task == EVIDENCE_LEARNING):
            scores = _ranking(flags, data)
            text, draw = tables.ranking_table(scores, (5, 50)), plots.recall_curves
        else:
            scores = _verifying(flags, data)
            text, draw = f"{tables.score_table(scores)}\n\n{tables.coverage_table(scores)}", plots.coverage_curves
    _show(flags, scores, text, draw)


def _show(flags: argparse.Namespace, scores: dict[str, Any], text: str, draw: Callable[..., Any] | None = None) -> None:
    if not loading.is_main(flags):
        return
    print(json.dumps(scores, indent=2) if flags.json else text)
    if flags.out and flags.out.suffix.lower() == ".json":
        write_text(flags.out, json.dumps(scores, indent=2) + "\n")
    elif flags.out and draw:
        plots.save(draw(scores), flags.out)


def _on_documents(flags: argparse.Namespace) -> None:
    from nkt_hf.evaluation.documents import evaluate_on_documents
    from nkt_hf.reports.verdicts import document_scores_text

    data = {spec: labelled_claims(spec, flags.data_dir, table_options(flags)) for spec in flags.data}
    with naming_lines(flags.data, table_options(flags)):
        samples = _labelled_samples(flags, data)
        verifier, index = loading.load_verifier(flags, threshold=flags.threshold), loading.load_index(flags, flags.data)
        options = loading.check_options(flags, flags.ranker[0] if flags.ranker else None)
        options["model_only"] = flags.model_only
        scores = {spec: evaluate_on_documents(verifier, rows, index, **options) for spec, rows in samples.items()}
    _show(flags, scores, document_scores_text(scores))


def _labelled_samples(flags: argparse.Namespace, data: dict[str, Dataset]) -> dict[str, Dataset]:
    samples = {spec: sample(rows, flags.max_rows) for spec, rows in data.items()}
    for rows in samples.values():
        schema.verification_labels(rows)  # Refuses a row with no label before any is scored.
    return samples


def _verifying(flags: argparse.Namespace, data: dict[str, Dataset]) -> dict[str, Any]:
    samples = _labelled_samples(flags, data)
    verifier = loading.load_verifier(flags)
    return {spec: verifier.evaluate(rows) for spec, rows in samples.items()}


def _comparing(flags: argparse.Namespace, data: dict[str, Dataset]) -> dict[str, Any]:
    from nkt_hf.evaluation.comparison import compare

    samples = _labelled_samples(flags, data)

    def assessed(name: str) -> dict[str, Any]:
        """One model is in memory at a time."""
        verifier = loading.load_verifier(argparse.Namespace(**vars(flags) | {"model": name}))
        return {spec: verifier.assess(rows) for spec, rows in samples.items()}

    first, second = map(assessed, flags.models)
    return {spec: compare(rows, first[spec], second[spec]) for spec, rows in samples.items()}


def _checking_texts(flags: argparse.Namespace, data: dict[str, Dataset]) -> dict[str, Any]:
    from nkt_hf.evaluation.texts import evaluate_texts

    samples = _labelled_samples(flags, data)
    verifier = loading.load_verifier(flags, threshold=flags.threshold)
    return {spec: evaluate_texts(verifier, rows, flags.model_only) for spec, rows in samples.items()}


def _ranking(flags: argparse.Namespace, data: dict[str, Dataset]) -> dict[str, Any]:
    from nkt_hf.evaluation.ranking import RankingTask, study_ranking

    tasks = {spec: RankingTask.of(rows, flags.max_rows) for spec, rows in data.items()}
    names = [name for name in (flags.model, *(flags.ranker or ())) if name]
    shown = distinct([public_name(name).rpartition("/")[2] for name in names])
    rankers = {title: loading.load_ranker(flags, name) for title, name in zip(shown, names, strict=True)}
    encoder = loading.load_encoder(flags)
    return {spec: study_ranking(task, rankers, encoder, flags.exhaustive).scores() for spec, task in tasks.items()}
