"""The flags of `nkt check`, and the texts that they name."""

import argparse
import logging
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nkt_hf.cli import model_options as models
from nkt_hf.cli.data_options import add_common_options, assignment, fraction
from nkt_hf.data.files import limits
from nkt_hf.data.files.decoding import decode
from nkt_hf.data.files.loaded import records_of
from nkt_hf.data.files.tables import SUFFIXES, numbered
from nkt_hf.data.files.text_rows import TextColumns, TextRow
from nkt_hf.data.specs import file_of, in_catalog, load_spec
from nkt_hf.errors import DataError

logger = logging.getLogger(__name__)

_STANDARD_INPUT = "-"


def parse_flags(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("nkt check", description="Check each sentence of a text against its sources.")
    parser.add_argument(
        "data",
        nargs="?",
        default=_STANDARD_INPUT,
        help="A text, Markdown or Word file; a table or a JSON Lines log of texts; or - for standard input (default).",
    )
    parser.add_argument("--sources", type=Path, nargs="+", help="Documents or JSON files to check the text against.")
    parser.add_argument("--question", help="The question that the text answers.")
    parser.add_argument("--lines", action="store_true", help="Take each line as one claim.")
    gate = parser.add_argument_group("limits, past which the exit status is 3")
    gate.add_argument(
        "--min-supported",
        type=fraction,
        metavar="SHARE",
        help="The least share of a text's claims that must be supported. A text with no claim fails.",
    )
    gate.add_argument(
        "--fail-on",
        nargs="+",
        action="extend",
        default=[],
        choices=("refutes", "not_enough_info", "no_claim"),
        metavar="LABEL",
        help="refutes or not_enough_info fails if any sentence has that label, and no_claim if a text has no claim.",
    )
    models.add_verdict_options(parser, may_cut=False)
    table = parser.add_argument_group("reading a table and printing results")
    table.add_argument(
        "--column",
        metavar="ROLE=NAME",
        action="append",
        default=[],
        type=assignment,
        help="Your column for the text, the question or the sources, as in text=Reply.",
    )
    table.add_argument("--encoding", help="The encoding of a table, if not UTF-8, UTF-16 or Windows-1252.")
    table.add_argument("--sheet", help="The sheet of a workbook, if several have texts.")
    add_common_options(table)

    flags = parser.parse_args(argv)
    if flags.sources and models.searches(flags):
        parser.error("give either --sources or --documents")
    if not (is_table(flags) or flags.sources or models.searches(flags)):
        parser.error("name what to check the text against, with --sources or --documents")
    if flags.data == _STANDARD_INPUT and sys.stdin.isatty():
        parser.error("name the file to check, or pipe a text in")
    models.check_verdict_options(parser, flags)
    text = file_of(input_file(flags))
    if any(path.exists() and text.exists() and path.samefile(text) for path in flags.sources or ()):
        parser.error("the text is among its own --sources, and would support itself")
    models.check_out(flags, text, *(flags.sources or ()), suffixes=[".html"])
    return flags


def input_file(flags: argparse.Namespace) -> str:
    """Standard input may be redirected from a file, which must be neither the output nor a source."""
    return "/dev/stdin" if flags.data == _STANDARD_INPUT else flags.data


def is_table(flags: argparse.Namespace) -> bool:
    """A .txt file is a text here, though other commands read it as a table."""
    suffix = Path(flags.data.lower().removesuffix(".gz")).suffix
    return in_catalog(flags.data) or (suffix in SUFFIXES and suffix != ".txt")


def read_texts(flags: argparse.Namespace) -> list[TextRow]:
    """Return every text. With --sources or --documents, the rows' own sources are ignored."""
    has_shared_sources = bool(flags.sources) or models.searches(flags)
    rows = _table_rows(flags, not has_shared_sources) if is_table(flags) else [_one_text(flags.data)]
    columns = rows[0].columns
    if has_shared_sources and "sources" in columns:
        logger.warning("The column %r is not read, since the flags name the sources.", columns["sources"])
    elif columns:
        logger.info("Reading %s.", ", ".join(f"the {role} from {name!r}" for role, name in columns.items()))
    return [replace(row, question=row.question or flags.question) for row in rows]


def _table_rows(flags: argparse.Namespace, needs_sources: bool) -> list[TextRow]:
    columns = TextColumns({role: name or None for role, name in flags.column}, needs_sources)
    if not in_catalog(flags.data):
        return columns.read_file(Path(flags.data), flags.encoding, flags.sheet)
    records = records_of(load_spec(flags.data, "validation", flags.data_dir))
    return columns.read(numbered(records, flags.data), flags.data)


def _one_text(data: str) -> TextRow:
    from nkt_hf.documents.texts import read_text

    if data == _STANDARD_INPUT:
        name, content = Path("Standard input"), sys.stdin.buffer.read(limits.MAX_DOCUMENT + 1)
        limits.check_size(name, limits.MAX_DOCUMENT, len(content))
        text = decode(content, name, "If its letters look wrong, send it as UTF-8.", False)
    else:
        name, text = Path(data), read_text(Path(data))
    if not text.strip():
        raise DataError(f"{name} has no text to check.")
    return TextRow(str(name), {}, text)
