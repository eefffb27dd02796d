"""`nkt transfer`."""

import argparse
import json
import logging
from collections.abc import Sequence
from pathlib import Path

from nkt_hf.cli.data_options import add_table_options, table_options
from nkt_hf.cli.model_options import add_selection_options, add_training_option, training_settings
from nkt_hf.errors import OptionError
from nkt_hf.job.recipes import read_recipe, recipe_names
from nkt_hf.job.validation import without_empty
from nkt_hf.models import defaults
from nkt_hf.retrieval.long_evidence import SELECTION_OPTIONS
from nkt_hf.transfer.design import Study, make_study
from nkt_hf.transfer.grid import Grid
from nkt_hf.transfer.materials import Materials
from nkt_hf.transfer.summary import summarize

logger = logging.getLogger(__name__)

_SETTINGS = ("sources", "targets", "models", "seeds", "sizes", "shots", "binary", "in_domain", "max_eval_rows")


def _flags(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("nkt transfer", description="Train on each source, and score on each target.")
    names = ", ".join(recipe_names("studies"))
    parser.add_argument("--recipe", help=f"A YAML file of one or more studies, or one of {names}. Flags override it.")
    parser.add_argument("--study", nargs="+", help="Run only the recipe's studies of these names.")
    parser.add_argument("--out", type=Path, default=Path("runs/transfer"), help="The folder of results and reports.")
    parser.add_argument("--dry-run", action="store_true", help="List and check the cells, and run none.")
    group = parser.add_argument_group("the study")
    group.add_argument("--sources", nargs="+", help="Data to train on, a mixture as a+b, or a model as model:NAME.")
    group.add_argument("--targets", nargs="+", help="Data to score on.")
    group.add_argument("--models", nargs="+", help=f"The backbones (default: {defaults.CLASSIFIER}).")
    group.add_argument("--seeds", nargs="+")
    group.add_argument("--sizes", nargs="+", help="The most rows of a source to train on, or all.")
    group.add_argument("--shots", nargs="+", help="The target's rows of each label to train on next: 0, 50, all.")
    group.add_argument("--binary", action="store_true", default=None, help="Keep only supports and refutes rows.")
    group.add_argument(
        "--in-domain", action=argparse.BooleanOptionalAction, help="Also train on each target alone (default: yes)."
    )
    group.add_argument("--max-eval-rows", type=int, help="Score a random sample of each target.")
    add_training_option(group)
    add_selection_options(parser)
    add_table_options(parser)
    return parser.parse_args(argv)


def _studies(flags: argparse.Namespace) -> list[Study]:
    given = without_empty({name: getattr(flags, name) for name in (*_SETTINGS, *SELECTION_OPTIONS)})
    recipes = read_recipe(flags.recipe, "studies") if flags.recipe else [{}]
    studies = [make_study(recipe | given, training_settings(flags)) for recipe in recipes]
    names = [study.name for study in studies]
    if len(set(names)) < len(names):
        raise OptionError(f"{flags.recipe}: each study needs a `name` of its own, for its reports' files.")
    if unknown := set(flags.study or ()) - set(names):
        raise OptionError(f"There is no study named {unknown.pop()!r}. There is {', '.join(names)}.")
    return [study for study in studies if study.name in (flags.study or names)]


def main(argv: Sequence[str]) -> int:
    flags = _flags(argv)
    printed, failed = {}, 0
    for study in _studies(flags):
        grid = Grid(Materials(study, flags.data_dir, table_options(flags)), flags.out)
        if flags.dry_run:
            entries = list(grid.listing())
            printed[study.name] = [{"cell": str(entry.cell), "state": entry.state} for entry in entries]
            done = sum(entry.result is not None for entry in entries)
            lines = [f"{study.name}: {len(entries):,} cells, of which {done:,} are done."]
            text = "\n".join([*lines, *(f"  {entry.cell}: {entry.state}" for entry in entries)])
        else:
            entries = grid.run()
            report = summarize(study, entries)
            report.write(flags.out)
            logger.info("Saved the reports as %s.*", flags.out / study.name)
            printed[study.name], text = report.records(), report.to_markdown()
        failed += sum(entry.error is not None for entry in entries)
        if not flags.json:
            print(text, flush=True)
    if flags.json:
        print(json.dumps(printed, indent=2))
    if failed and flags.dry_run:
        logger.error("%d cell(s) cannot run.", failed)
    elif failed:
        logger.error("%d cell(s) failed. The same command tries them again.", failed)
    return int(failed > 0)
