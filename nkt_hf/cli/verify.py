"""`nkt verify`."""

import argparse
import json
import logging
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from nkt_hf.cli.model_options import add_model_options, load_verifier
from nkt_hf.data.options import DATA_HELP, OUT_HELP, add_table_options, table_options
from nkt_hf.data.specs import file_of
from nkt_hf.data.writing import check_output, write_records

logger = logging.getLogger(__name__)


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("nkt verify", description="Check each claim against its evidence.")
    parser.add_argument("data", nargs="?", help=DATA_HELP)
    parser.add_argument("--claim", help="One claim to check, in place of data.")
    parser.add_argument("--evidence", default="", help="The evidence for --claim.")
    parser.add_argument("--out", type=Path, help=f"{OUT_HELP} Without it, the verdicts are printed.")
    parser.add_argument(
        "--num-labels",
        "--num_labels",
        type=int,
        choices=(2, 3),
        help="2 rules out not_enough_info (default: the row's own, or 3).",
    )
    add_model_options(parser)
    add_table_options(parser)
    flags = parser.parse_args(argv)
    if (flags.data is None) == (flags.claim is None):
        parser.error("give either data or --claim")
    if flags.out:
        check_output(flags.out, file_of(flags.data or ""))

    from nkt_hf.inference.tables import Claims, read_claims, with_verdicts

    def claims() -> Claims:
        if flags.data is None:
            record = {"claim": flags.claim, "evidence": flags.evidence}
            return iter([(record, (flags.claim, flags.evidence, flags.num_labels or 3))])
        return read_claims(flags.data, flags.num_labels, flags.data_dir, table_options(flags))

    # A first pass finds a bad line before the model has spent an hour on the lines above it.
    total = sum(1 for _ in claims())
    verifier, is_main = load_verifier(flags)
    records = with_verdicts(claims(), verifier, total)
    if not is_main:
        deque(records, maxlen=0)
    elif flags.out:
        write_records(records, flags.out)
        logger.info("Saved %s verdicts to %s.", f"{total:,}", flags.out)
        if flags.json:
            print(json.dumps({"rows": total, "out": str(flags.out)}))
    elif flags.json:
        for record in records:
            print(json.dumps(record, ensure_ascii=False, default=str))
    else:
        for record, (_, (claim, _, _)) in zip(records, claims(), strict=True):
            *_, label, supports, refutes, unknown, truncated = record.values()
            note = " (the evidence was cut)" if truncated else ""
            print(f"{label:16}{max(supports, refutes, unknown):4.0%}  {' '.join(claim.split())}{note}")
