"""`nkt benchmark`."""

import argparse
import json
import logging
from collections.abc import Sequence
from pathlib import Path

from nkt_hf.cli.data_options import DATA_HELP, add_table_options, table_options
from nkt_hf.cli.model_options import add_guard_options, add_model_options
from nkt_hf.data.files.writing import check_output, write_records
from nkt_hf.data.specs import distinct, file_of, naming_lines, public_name
from nkt_hf.disk import write_text
from nkt_hf.errors import DataError, MissingFileError, OptionError
from nkt_hf.evaluation.grounding_sets import DEFAULT_SKIPPED, DEFAULT_SPECS, Example, balanced, load_sets
from nkt_hf.models import defaults
from nkt_hf.models.shipped import default_at

logger = logging.getLogger(__name__)


def main(argv: Sequence[str]) -> None:
    description = "Compare checkers on the same labelled rows. Give --model for each; the first is the reference."
    parser = argparse.ArgumentParser("nkt benchmark", description=description)
    parser.add_argument("data", nargs="*", help=f"{DATA_HELP} By default, five sets of the catalog.")
    parser.add_argument("--max-rows", type=int, help="Score a fixed sample of each set, half of it supported.")
    parser.add_argument("--skip", metavar="SET", action="append", default=[], help="Leave out the set with this title.")
    out_help = "The folder for the page and the saved verdicts (default: %(default)s)."
    parser.add_argument("--out", type=Path, default=Path("runs/benchmark"), help=out_help)
    add_guard_options(parser)
    add_model_options(parser)
    add_table_options(parser)
    flags = parser.parse_args(argv)
    if flags.max_rows is not None and flags.max_rows < 2:
        parser.error("--max-rows must be at least 2")
    page, verdicts = flags.out / "benchmark.html", flags.out / "verdicts.jsonl"
    for path in (page, verdicts):
        check_output(path, *map(file_of, flags.data), suffixes=[".html"])
    names = list(dict.fromkeys(flags.models)) or [default_at(defaults.VERIFIER, flags.revision)]

    with naming_lines(flags.data, table_options(flags)):
        sets = _sets(flags)

        from nkt_hf.cli.benchmark_runs import run_models  # These import torch, so a fault in the data shows sooner.
        from nkt_hf.evaluation import grounding
        from nkt_hf.reports.benchmark import benchmark_page, benchmark_text

        runs = run_models(flags, names, sets)
    titles = distinct([public_name(name).rpartition("/")[2] for name in names])
    scores = {title: grounding.scores(sets, run, runs[0]) for title, run in zip(titles, runs, strict=True)}
    settings = f"The guards are {'off' if flags.model_only else 'on'}, and the threshold is {flags.threshold:g}."
    print(json.dumps(scores, indent=2) if flags.json else benchmark_text(scores, settings))
    write_text(page, benchmark_page(scores, settings))
    records = (
        {"model": model, "set": title, **_described(example), **answer}
        for model, run in zip(titles, runs, strict=True)
        for title, examples in sets.items()
        for example, answer in zip(examples, run.answers[title], strict=True)
    )
    write_records(records, verdicts)
    logger.info("Saved to %s.", page)


def _described(example: Example) -> dict[str, object]:
    text = example.text[example.start : example.end]
    return {"id": example.id, "text": text, "start": example.start, "is_supported": example.is_supported}


def _sets(flags: argparse.Namespace) -> dict[str, list[Example]]:
    """Load the sets that the flags name. A default set whose files are missing is left out."""
    sets: dict[str, list[Example]] = {}
    for spec in flags.data or DEFAULT_SPECS:
        try:
            found = load_sets(spec, flags.data_dir, table_options(flags))
        except MissingFileError as error:
            if flags.data:
                raise
            logger.warning("Left out %s: %s", spec, error)
            continue
        if repeated := found.keys() & sets.keys():
            raise OptionError(f"Two sets have the title {min(repeated)}. Name only one, or rename a file.")
        sets |= found
    if unknown := set(flags.skip) - sets.keys():
        raise OptionError(f"--skip {min(unknown)}: no set has that title. The sets are {', '.join(sets)}.")
    for title in [*flags.skip, *(() if flags.data else DEFAULT_SKIPPED)]:
        sets.pop(title, None)
    if not sets:
        raise DataError("There is no set to score. Name one, or a file of labelled rows.")
    for title, examples in sets.items():
        if len({one.is_supported for one in examples}) < 2:
            raise DataError(f"{title} needs both supported and unsupported rows, for a balanced accuracy.")
    return {title: balanced(own, flags.max_rows) for title, own in sets.items()} if flags.max_rows else sets
