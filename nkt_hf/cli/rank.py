"""`nkt rank`."""

import argparse
import json
import logging
from collections.abc import Sequence
from pathlib import Path

from nkt_hf.cli import loading
from nkt_hf.cli import model_options as models
from nkt_hf.cli.data_options import DATA_HELP, OUT_HELP, add_table_options, load_data, table_options
from nkt_hf.data import schema
from nkt_hf.data.files.records import as_json
from nkt_hf.data.files.writing import check_sheet_row, is_workbook, write_records
from nkt_hf.data.specs import file_of, naming_lines
from nkt_hf.data.user_rows import read_claims
from nkt_hf.errors import DataError
from nkt_hf.models import defaults

logger = logging.getLogger(__name__)


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("nkt rank", description="Find the most relevant passages for each claim.")
    parser.add_argument("data", nargs="?", help=DATA_HELP)
    parser.add_argument("--claim", help="One claim, in place of data.")
    parser.add_argument("--out", type=Path, help=f"{OUT_HELP} It has a row for each claim and passage.")
    models.add_model_options(parser, defaults.RANKER)
    search = models.add_search_options(parser)
    search.add_argument("--passages", help="Data whose distinct evidence is searched (default: that of the claims).")
    search.add_argument("--top-k", type=int, default=5, help="How many passages to give for a claim.")
    search.add_argument(
        "--exhaustive", action="store_true", help="Have the model read every passage, as the paper does."
    )
    add_table_options(parser)
    flags = parser.parse_args(argv)
    has_documents, pool = models.searches(flags), flags.passages or flags.data
    if (flags.data is None) == (flags.claim is None):
        parser.error("give either data or --claim")
    if (has_documents and flags.passages) or not (has_documents or pool):
        parser.error("give either --documents or --passages")
    models.check_out(flags, *(file_of(spec) for spec in (flags.data, flags.passages) if spec))

    from nkt_hf.reports.claim_tables import HIT_COLUMNS, hit_records
    from nkt_hf.reports.verdicts import hit_lines
    from nkt_hf.retrieval.index import PassageIndex

    asked = [({"claim": flags.claim}, flags.claim)]
    if flags.data is not None:
        asked = []
        for claim in read_claims(flags.data, None, flags.data_dir, table_options(flags), with_evidence=False):
            if isinstance(claim.row, str):
                raise DataError(f"{claim.place}: {claim.row}")
            if is_workbook(flags.out):
                check_sheet_row([*claim.record.values(), *HIT_COLUMNS], (len(asked) + 1) * flags.top_k, claim.place)
            asked.append((claim.record, claim.row[0]))
    ranker = loading.load_ranker(flags, flags.model)
    if has_documents:
        index = loading.load_index(flags, [flags.data])
    else:
        texts = schema.texts(load_data(flags, pool, "validation"), "evidence").unique().to_pylist()
        index = PassageIndex.from_texts(list(filter(str.strip, texts)), None if flags.exhaustive else ranker.encoder)
    with naming_lines([flags.data] if flags.data else [], table_options(flags)):
        found = ranker.rank_many([claim for _, claim in asked], index, flags.top_k, flags.exhaustive)
    records = hit_records([record for record, _ in asked], found)
    if not loading.is_main(flags):
        return
    if flags.out:
        write_records(records, flags.out)
        logger.info("Saved the passages of %s claims to %s.", f"{len(asked):,}", flags.out)
        if flags.json:
            print(json.dumps({"rows": len(asked), "out": str(flags.out)}))
    elif flags.json:
        print(*map(as_json, records), sep="\n")
    else:
        print(*(hit_lines(claim, hits) for (_, claim), hits in zip(asked, found, strict=True)), sep="\n")
