"""The flags of the commands that read data."""

import argparse
from typing import Any

from datasets import Dataset

from nkt_hf.cli.logs import add_log_options
from nkt_hf.data.files.roles import TableOptions
from nkt_hf.data.files.tables import SUFFIXES
from nkt_hf.data.specs import load_spec

DATA_HELP = "A file, a saved or Hub dataset, or a catalog name as name[/edition][:split][:two-way]."
OUT_HELP = f"The file to write, in the format of its suffix ({', '.join(SUFFIXES)})."


def add_table_options(parser: argparse.ArgumentParser, of_texts: bool = False) -> None:
    """A table of texts has other roles than one of claims, and no labels."""
    group = parser.add_argument_group("reading data and printing results")
    pairs: dict[str, Any] = {"action": "append", "default": [], "type": assignment}
    role = "the text, question, sources or messages, as in text=Reply" if of_texts else "a role, as in claim=Statement"
    group.add_argument("--column", metavar="ROLE=NAME", help=f"Your column for {role}.", **pairs)
    if of_texts:
        parser.set_defaults(label=[])
    else:
        group.add_argument("--label", metavar="YOURS=NAME", help="What your label means, as in yes=supports.", **pairs)
    group.add_argument("--encoding", help="The encoding of your files, if not UTF-8, UTF-16 or Windows-1252.")
    group.add_argument("--sheet", help="The sheet of a workbook, if several have the columns.")
    add_common_options(group)


def add_common_options(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--data-dir", help="A folder of dataset files (default: NKT_DATA_DIR, or download).")
    parser.add_argument("--json", action="store_true", help="Print the results as JSON.")
    add_log_options(parser)


def table_options(flags: argparse.Namespace) -> TableOptions:
    columns = {role: name or None for role, name in flags.column}
    return TableOptions(columns, dict(flags.label), flags.encoding, flags.sheet)


def load_data(flags: argparse.Namespace, spec: str, split: str) -> Dataset:
    """Load a spec's rows as the flags say. `split` is taken if the spec names none."""
    return load_spec(spec, split, flags.data_dir, table_options(flags))


def assignment(text: str) -> tuple[str, str]:
    left, equals, right = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected two names with = between them, and got {text!r}")
    return left, right


def fraction(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"expected a number from 0 to 1, as in 0.8, and got {text!r}")
    return float(text)
