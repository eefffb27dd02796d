"""`nkt neutralize`."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from nkt_hf.bias.neutralization import METHODS, TARGETS, neutralize
from nkt_hf.bias.summary import weight_summary, worst_phrases
from nkt_hf.cli.data_options import DATA_HELP, OUT_HELP, add_table_options, table_options
from nkt_hf.data.files.loaded import records_of
from nkt_hf.data.files.writing import check_output, write_records
from nkt_hf.data.specs import file_of, load_spec
from nkt_hf.reports.tables import phrase_table


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        "nkt neutralize", description="Add an alpha column that cancels give-away phrases."
    )
    parser.add_argument("data", help=DATA_HELP)
    parser.add_argument("--out", type=Path, help=OUT_HELP)
    parser.add_argument("--method", choices=METHODS, default="nkt")
    parser.add_argument(
        "--target", choices=TARGETS, default="prior", help="The label shares that a neutral phrase has."
    )
    parser.add_argument("--top-k", "--top_k", type=int, default=50, help="How many phrases of each label to cancel.")
    parser.add_argument("--strength", type=float, default=1.0, help="The penalty on alpha.")
    parser.add_argument("--text", choices=("claim", "evidence"), default="claim", help="Where to look for phrases.")
    parser.add_argument("--show", type=int, default=5, help="How many phrases of each label to print.")
    add_table_options(parser)
    flags = parser.parse_args(argv)
    if flags.out:
        check_output(flags.out, file_of(flags.data))

    rows = load_spec(flags.data, "train", flags.data_dir, table_options(flags))
    rows = neutralize(rows, flags.method, flags.target, flags.top_k, flags.strength, flags.text)
    phrases, summary = worst_phrases(rows, flags.show, flags.text), weight_summary(rows)
    if flags.out:
        write_records(records_of(rows), flags.out)
    if flags.json:
        print(json.dumps({**summary, "phrases": phrases.to_dict("records")}, indent=2))
        return
    if len(phrases):
        print(phrase_table(phrases))
    print(
        "{rows:,} rows, alpha from {alpha_min:.2f} to {alpha_max:.2f}, effective size {effective_size:.0%}.".format(
            **summary
        )
    )
    print(f"Saved to {flags.out}." if flags.out else "Add --out FILE to save the weights.")
