"""`nkt datasets`."""

import argparse
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nkt_hf.cli.data_options import DATA_HELP, add_common_options, add_table_options, load_data
from nkt_hf.cli.logs import add_log_options
from nkt_hf.data import statistics
from nkt_hf.data.catalog.export import export, push
from nkt_hf.data.catalog.listing import available_splits, catalog_listing
from nkt_hf.data.catalog.registry import CATALOG
from nkt_hf.data.hub import Destination
from nkt_hf.errors import MissingFileError
from nkt_hf.reports import tables

logger = logging.getLogger(__name__)
_NAMES = "Catalog names, as name[/edition][:split]."
_SOURCES = [name for name in CATALOG if name not in ("cv", "el")]


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("nkt datasets", description="Without an action, list the catalog.")
    parser.add_argument("--json", action="store_true", dest="list_as_json", help="Print the list as JSON.")
    add_log_options(parser)
    parser.set_defaults(action=_list, json=False)
    actions = parser.add_subparsers(metavar="ACTION")

    command = actions.add_parser("stats", help="count rows, labels and words")
    command.add_argument("names", nargs="*", help=f"{_NAMES} They are fetched. By default, what is on disk.")
    command.set_defaults(action=_stats)
    add_common_options(command)

    command = actions.add_parser("overlap", help="count the evaluated rows whose text is in the training rows")
    command.add_argument("train", help=DATA_HELP)
    command.add_argument("evaluated", nargs="+", help=f"{DATA_HELP} The split is validation by default.")
    command.set_defaults(action=_overlap)
    add_table_options(command)

    command = actions.add_parser("export", help="write a Parquet repository to a folder")
    command.add_argument("names", nargs="+", help=_NAMES)
    command.add_argument("--out", type=Path, required=True, help="The folder.")
    command.set_defaults(action=_export)
    add_common_options(command)

    command = actions.add_parser("push", help="write a Parquet repository to the Hub")
    command.add_argument("names", nargs="+", help=_NAMES)
    command.add_argument("--repo", required=True, help="The repository, as in someone/fact-verification.")
    command.add_argument(
        "--private", action="store_true", default=None, help="Keep the repository private. A public one is refused."
    )
    command.set_defaults(action=_push)
    add_common_options(command)

    flags = parser.parse_args(argv)
    result, text = flags.action(flags)
    print(json.dumps(result, indent=2) if flags.json or flags.list_as_json else text)


def _list(flags: argparse.Namespace) -> tuple[Any, str]:
    listing = catalog_listing()
    return listing, tables.catalog_table(listing)


def _stats(flags: argparse.Namespace) -> tuple[Any, str]:
    found: list[dict[str, Any]] = []
    missing = {}
    for name, split, rows in available_splits(flags.names or _SOURCES, flags.data_dir, download=bool(flags.names)):
        if isinstance(rows, MissingFileError):
            missing[name, split] = rows
        else:
            found.append({"name": name, "split": split, **statistics.split_statistics(rows)})
    for (name, _), error in missing.items():
        if flags.names and not any(line["name"] == name for line in found):
            raise error
    if missing:
        logger.info("Not on disk: %s.", ", ".join(map(":".join, missing)))
    return found, tables.statistics_table(found)


def _overlap(flags: argparse.Namespace) -> tuple[Any, str]:
    evaluated = {spec: load_data(flags, spec, "validation") for spec in flags.evaluated}
    report = statistics.overlap(load_data(flags, flags.train, "train"), evaluated)
    return report, tables.overlap_table(report)


def _export(flags: argparse.Namespace) -> tuple[Any, str]:
    return _written(str(flags.out), export(flags.names, flags.out, flags.data_dir))


def _push(flags: argparse.Namespace) -> tuple[Any, str]:
    return _written(flags.repo, push(flags.names, Destination(flags.repo, "dataset", flags.private), flags.data_dir))


def _written(place: str, configs: list[str]) -> tuple[Any, str]:
    text = f"Wrote {', '.join(configs)}. Load one with: datasets.load_dataset({place!r}, {configs[0]!r})"
    return {"repository": place, "configs": configs}, text
