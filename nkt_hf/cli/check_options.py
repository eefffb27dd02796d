"""The flags of `nkt check`, and the texts that they name."""

import argparse
import logging
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from nkt_hf.cli import model_options as models
from nkt_hf.cli.data_options import add_table_options, fraction, table_options
from nkt_hf.data.files import limits
from nkt_hf.data.files.decoding import decode
from nkt_hf.data.files.tables import SUFFIXES
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.data.specs import file_of, in_catalog
from nkt_hf.data.user_rows import read_text_rows
from nkt_hf.errors import DataError
from nkt_hf.runs.runner import JUNIT, WORD

logger = logging.getLogger(__name__)

_STANDARD_INPUT, _SAMPLE = "-", "sample"


def parse_flags(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "nkt check",
        description="Check each sentence of a text against its sources. "
        f"--out NAME{WORD} returns a Word draft with comments, and --out NAME{JUNIT} is a JUnit report.",
    )
    parser.add_argument(
        "data",
        nargs="?",
        default=_STANDARD_INPUT,
        help="A text, Markdown or Word file; a table or a JSON Lines log of texts or conversations; "
        f"- for standard input (default); or {_SAMPLE}, a short draft that comes with its source.",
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
    add_table_options(parser, of_texts=True)
    flags = parser.parse_args(argv)
    if flags.data == _SAMPLE and not Path(_SAMPLE).is_file():
        folder = Path(str(files("nkt_hf.examples"))) / _SAMPLE
        flags.data = str(folder / "draft.md")
        if not (flags.sources or models.searches(flags)):
            flags.sources = [folder / "report.md"]
        logger.info("Checking the sample, which is in %s.", folder)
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
    if flags.out and flags.out.suffix.lower() == WORD and text.suffix.lower() != WORD:
        parser.error(f"--out {flags.out} adds comments to a draft, which must be a {WORD} file. Try --out NAME.html")
    models.check_out(flags, text, *(flags.sources or ()), suffixes=[".html", WORD, JUNIT])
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
    if is_table(flags):
        rows = read_text_rows(flags.data, flags.data_dir, table_options(flags), with_sources=not has_shared_sources)
    else:
        rows = [_one_text(flags.data)]
    columns = rows[0].columns
    if has_shared_sources and "sources" in columns:
        logger.warning("The column %r is not read, since the flags name the sources.", columns["sources"])
    elif columns:
        logger.info("Reading %s.", ", ".join(f"the {role} from {name!r}" for role, name in columns.items()))
    turns = [row for row in rows if row.turn]
    if turns and has_shared_sources:
        logger.warning("The conversations' tool results and contexts are not read, since the flags name the sources.")
    elif without := sum(not row.sources for row in turns):
        logger.warning(
            "%s assistant turns follow no tool result or context, so nothing supports them. "
            "The user's own words are not a source.",
            f"{without:,} of {len(turns):,}",
        )
    return [replace(row, question=row.question or flags.question) for row in rows]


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
