"""`nkt evaluate`."""

import argparse
import json
from collections.abc import Sequence

from nkt_hf.cli.model_options import add_model_options, load_verifier
from nkt_hf.data.options import DATA_HELP, add_table_options, table_options
from nkt_hf.data.specs import load_spec
from nkt_hf.reports.tables import score_table


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("nkt evaluate", description="Score a verifier, beside the majority baseline.")
    parser.add_argument("data", nargs="+", help=f"{DATA_HELP} The split is validation by default.")
    add_model_options(parser)
    add_table_options(parser)
    flags = parser.parse_args(argv)

    data = {spec: load_spec(spec, "validation", flags.data_dir, table_options(flags)) for spec in flags.data}
    verifier, is_main = load_verifier(flags)
    scores = {spec: verifier.evaluate(rows) for spec, rows in data.items()}
    if is_main:
        print(json.dumps(scores, indent=2) if flags.json else score_table(scores))
