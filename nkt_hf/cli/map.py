"""`nkt map`."""

import argparse
import json
import logging
from collections.abc import Sequence
from pathlib import Path

from nkt_hf.cli.data_options import DATA_HELP, add_table_options, load_data
from nkt_hf.cli.model_options import add_device_options
from nkt_hf.data.files.writing import check_output
from nkt_hf.data.specs import distinct, file_of, public_name
from nkt_hf.models import defaults
from nkt_hf.reports import plots
from nkt_hf.reports.tables import distance_table
from nkt_hf.transfer.plots import domain_plot

logger = logging.getLogger(__name__)


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("nkt map", description="Plot datasets in an encoder's space, with distances.")
    parser.add_argument("data", nargs="+", help=f"{DATA_HELP} The split is validation by default.")
    parser.add_argument("--out", type=Path, help="The plot, as .png, .svg or .pdf.")
    parser.add_argument("--model", default=defaults.CLASSIFIER, help="An encoder (default: %(default)s).")
    parser.add_argument("--max-rows", type=int, default=300, help="The rows to sample of each dataset.")
    parser.add_argument("--seed", type=int, default=0)
    add_device_options(parser)
    add_table_options(parser)
    flags = parser.parse_args(argv)
    if flags.out:
        check_output(flags.out, *map(file_of, flags.data), suffixes=plots.SUFFIXES, tables=False)

    from nkt_hf.transfer.domain_map import domain_map

    rows = [load_data(flags, spec, "validation") for spec in flags.data]
    datasets = dict(zip(distinct(list(map(public_name, flags.data))), rows, strict=True))
    found = domain_map(datasets, flags.model, flags.max_rows, flags.seed, flags.device, flags.precision)
    if flags.json:
        print(json.dumps({"distances": found.distances.to_dict(), "nearest": found.nearest()}, indent=2))
    else:
        print(distance_table(found.distances, found.nearest()))
    if flags.out:
        plots.save(domain_plot(found.points, public_name(flags.model)), flags.out)
        logger.info("Saved to %s.", flags.out)
