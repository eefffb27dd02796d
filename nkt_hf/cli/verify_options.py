"""The flags of `nkt verify`."""

import argparse
import logging
import os
from collections.abc import Sequence
from pathlib import Path

from nkt_hf.cli import model_options as models
from nkt_hf.cli.data_options import DATA_HELP, OUT_HELP, add_table_options
from nkt_hf.data.files.writing import check_output
from nkt_hf.data.specs import file_of
from nkt_hf.errors import DataError, MissingFileError, OptionError

logger = logging.getLogger(__name__)


def parse_flags(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("nkt verify", description="Check each claim against its evidence or documents.")
    parser.add_argument("data", nargs="?", help=DATA_HELP)
    parser.add_argument("--claim", help="One claim to check, in place of data.")
    parser.add_argument("--evidence", default="", help="The evidence for --claim: a text, or a file that holds it.")
    parser.add_argument("--out", type=Path, help=f"{OUT_HELP} .html is a page. Without it, the verdicts are printed.")
    parser.add_argument(
        "--num-labels",
        type=int,
        choices=(2, 3),
        help="2 rules out not_enough_info (default: the row's own, or 3).",
    )
    parser.add_argument("--threshold", type=float, default=0.0, help="Mark a verdict less likely than this as unsure.")
    models.add_review_option(parser)
    models.add_model_options(parser)
    models.add_selection_options(parser)
    search = models.add_search_options(parser)
    search.add_argument("--ranker", help="An NKT+EL checkpoint or a cross-encoder, to reorder the passages found.")
    models.add_check_options(search)
    add_table_options(parser)
    flags = parser.parse_args(argv)
    if (flags.data is None) == (flags.claim is None):
        parser.error("give either data or --claim")
    if flags.doubtful_first and not flags.out:
        parser.error("--doubtful-first orders the rows of --out")
    if flags.ranker and not (flags.documents or flags.index):
        parser.error("--ranker needs --documents or --index")
    if flags.out:
        inputs = [file_of(flags.data)] if flags.data else []
        if os.path.isfile(flags.evidence):
            inputs.append(Path(flags.evidence))
        check_output(flags.out, *inputs, *(flags.documents or ()), suffixes=[".html"])
    if flags.evidence and (flags.data or flags.documents or flags.index):
        logger.warning("--evidence is not read: it goes with --claim, and without --documents.")
    elif flags.evidence:
        flags.evidence = _evidence_text(flags.evidence)
    return flags


def _evidence_text(given: str) -> str:
    """Return the text of the file that `--evidence` names, or else the text that it is."""
    from nkt_hf.documents.passages import joined_text
    from nkt_hf.documents.readers import READERS
    from nkt_hf.documents.splitting import read_passages

    if os.path.isdir(given):
        raise OptionError(f"--evidence {given} is a folder. Search it with --documents {given}")
    if not os.path.exists(given):
        is_file_name = len(given.split()) == 1 or given.startswith(("/", "./", "../"))
        if given.lower().endswith(tuple(READERS)) and is_file_name:
            raise MissingFileError(f"--evidence {given}: there is no such file.")
        return given
    try:
        passages = read_passages(Path(given), given)
    except DataError as error:
        raise DataError(f"--evidence {given}: {error}") from error
    logger.info("The evidence is the text of %s.", given)
    return joined_text(passages)
