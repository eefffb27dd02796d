"""`nkt verify`."""

import argparse
import json
import logging
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import tee
from pathlib import Path

from nkt_hf.cli import model_options as models
from nkt_hf.cli.data_options import DATA_HELP, OUT_HELP, add_table_options, table_options
from nkt_hf.data.files.records import as_text
from nkt_hf.data.files.writing import check_output, write_records
from nkt_hf.data.specs import file_of
from nkt_hf.disk import write_text
from nkt_hf.models import defaults

logger = logging.getLogger(__name__)


def _flags(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("nkt verify", description="Check each claim against its evidence or documents.")
    parser.add_argument("data", nargs="?", help=DATA_HELP)
    parser.add_argument("--claim", help="One claim to check, in place of data.")
    parser.add_argument("--evidence", default="", help="The evidence for --claim.")
    parser.add_argument("--out", type=Path, help=f"{OUT_HELP} .html is a page. Without it, the verdicts are printed.")
    parser.add_argument(
        "--num-labels",
        "--num_labels",
        type=int,
        choices=(2, 3),
        help="2 rules out not_enough_info (default: the row's own, or 3).",
    )
    parser.add_argument("--threshold", type=float, default=0.0, help="Mark a verdict less likely than this as unsure.")
    models.add_model_options(parser)
    search = models.add_search_options(parser)
    search.add_argument("--ranker", help="An NKT+EL checkpoint or a cross-encoder, to reorder the passages found.")
    search.add_argument("--top-k", "--top_k", type=int, help="The most passages to read for a claim.")
    search.add_argument("--min-similarity", "--min_similarity", type=float, help="The cosine that makes one relevant.")
    add_table_options(parser)
    flags = parser.parse_args(argv)
    if (flags.data is None) == (flags.claim is None):
        parser.error("give either data or --claim")
    if flags.ranker and not (flags.documents or flags.index):
        parser.error("--ranker needs --documents or --index")
    if flags.out:
        inputs = [file_of(flags.data)] if flags.data else []
        check_output(flags.out, *inputs, *(flags.documents or ()), suffixes=[".html"])
    return flags


def main(argv: Sequence[str]) -> None:
    flags = _flags(argv)
    cites = bool(flags.documents or flags.index)

    from nkt_hf.cli.claim_tables import Claims, extended, read_claims, verdict_fields
    from nkt_hf.inference.verdicts import Verdict
    from nkt_hf.reports.verdicts import verdict_lines, verdicts_page

    def claims() -> Claims:
        if flags.data is None:
            record = {"claim": flags.claim} | ({} if cites else {"evidence": flags.evidence})
            return iter([(record, (flags.claim, flags.evidence, flags.num_labels or 3))])
        return read_claims(flags.data, flags.num_labels, flags.data_dir, table_options(flags), not cites)

    # A first pass finds a bad line before the model has spent an hour on the lines above it.
    total = sum(1 for _ in claims())
    verifier = models.load_verifier(flags, threshold=flags.threshold)
    index = models.load_index(flags) if cites else None
    records, rows = tee(claims())
    verdicts: Iterable[Verdict]
    if index is None:
        verdicts = verifier.stream((row for _, row in rows), total)
    else:
        texts, _, sizes = zip(*(row for _, row in rows), strict=True)
        search = {name: value for name in ("top_k", "min_similarity") if (value := getattr(flags, name)) is not None}
        ranker = models.load_ranker(flags, flags.ranker) if flags.ranker else None
        verdicts = verifier.check(texts, index, sizes, ranker=ranker, **search)
    answered = ((record, row, verdict) for verdict, (record, row) in zip(verdicts, records, strict=True))
    nested = not flags.out or ".json" in flags.out.name.lower()
    table = extended((record, verdict_fields(verdict, cites, nested)) for record, _, verdict in answered)

    if not models.is_main(flags):
        deque(answered, maxlen=0)
    elif flags.out:
        if flags.out.suffix.lower() == ".html":
            shown = [(claim, evidence, verdict) for _, (claim, evidence, _), verdict in answered]
            write_text(flags.out, verdicts_page(shown, flags.model or defaults.VERIFIER, index))
        else:
            write_records(table, flags.out)
        logger.info("Saved %s verdicts to %s.", f"{total:,}", flags.out)
        if flags.json:
            print(json.dumps({"rows": total, "out": str(flags.out)}))
    elif flags.json:
        for record in table:
            print(as_text(record))
    else:
        for _, (claim, _, _), verdict in answered:
            print(verdict_lines(claim, verdict))
