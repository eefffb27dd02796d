"""`nkt neutralize`."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from nkt_hf.bias.methods import METHODS
from nkt_hf.bias.neutralization import TARGETS, neutralize
from nkt_hf.bias.summary import weight_summary, worst_phrases
from nkt_hf.cli.data_options import DATA_HELP, OUT_HELP, add_table_options, load_data, table_options
from nkt_hf.data.files.writing import check_output, write_records
from nkt_hf.data.specs import file_of, naming_lines
from nkt_hf.data.splits import training_part
from nkt_hf.data.user_rows import weighted_records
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
    parser.add_argument("--top-k", type=int, default=50, help="How many phrases of each label to cancel.")
    parser.add_argument("--strength", type=float, default=1.0, help="The penalty on alpha.")
    parser.add_argument("--text", choices=("claim", "evidence"), default="claim", help="Where to look for phrases.")
    parser.add_argument("--overlap", action="store_true", help="Let probe or poe see the overlap with the evidence.")
    parser.add_argument("--show", type=int, default=5, help="How many phrases of each label to print.")
    add_table_options(parser)
    flags = parser.parse_args(argv)
    if flags.out:
        check_output(flags.out, file_of(flags.data))

    rows = load_data(flags, flags.data, "train")
    with naming_lines([flags.data], table_options(flags)):
        rows = neutralize(rows, flags.method, flags.target, flags.top_k, flags.strength, flags.text, flags.overlap)
    fitted = training_part(rows)
    phrases, summary = worst_phrases(fitted, flags.show, flags.text), weight_summary(fitted)
    column = METHODS[flags.method].column
    if flags.out:
        write_records(weighted_records(flags.data, table_options(flags), rows, column), flags.out)
    if flags.json:
        print(json.dumps({**summary, "phrases": phrases.to_dict("records")}, indent=2))
        return
    if column != "alpha":
        print(f"{len(fitted):,} rows, each with the probe's log-probabilities as its {column}.")
    else:
        if len(phrases):
            print(phrase_table(phrases))
        line = "{rows:,} rows, alpha from {alpha_min:.2f} to {alpha_max:.2f}, effective size {effective_size:.0%}."
        print(line.format(**summary))
    print(f"Saved to {flags.out}." if flags.out else "Add --out FILE to save the weights.")
