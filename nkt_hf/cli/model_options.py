"""The flags of the commands that run a model."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from nkt_hf.cli.data_options import OUT_HELP, assignment, fraction
from nkt_hf.data.files.writing import check_output
from nkt_hf.disk import holds_users_work
from nkt_hf.errors import OptionError
from nkt_hf.models import defaults

logger = logging.getLogger(__name__)


class _Model(argparse.Action):
    """Sets `model` to the last one given, and `models` to them all."""

    def __call__(self, parser: Any, flags: argparse.Namespace, name: Any, option: str | None = None) -> None:
        flags.model, flags.models = name, [*flags.models, name]


def add_model_options(parser: argparse.ArgumentParser, default: str = defaults.VERIFIER) -> None:
    group = parser.add_argument_group("the model")
    parser.set_defaults(models=[])
    group.add_argument("--model", action=_Model, help=f"A folder or a Hub id (default: {default}).")
    group.add_argument("--revision", help="The branch or commit of a model on the Hub.")
    group.add_argument(
        "--model-label",
        metavar="CLASS=NAME",
        action="append",
        default=[],
        type=assignment,
        help="What a classifier's class means, as in LABEL_0=refutes.",
    )
    group.add_argument("--batch-size", type=int, help="The most rows in a batch.")
    group.add_argument("--max-length", type=int, help="The most tokens in a prompt.")
    add_device_options(group)


def add_device_options(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--device", help="cpu, cuda, cuda:1 and so on (default: the accelerator, if there is one).")
    parser.add_argument(
        "--precision",
        help="fp32, bf16 or int8 (default: int8 for the default verifier on a CPU, else bf16 or fp32).",
    )


def add_selection_options(parser: argparse.ArgumentParser, may_cut: bool = True) -> None:
    group = parser.add_argument_group("reading long evidence")
    if may_cut:
        group.add_argument(
            "--long-evidence",
            choices=("select", "cut"),
            help="For evidence that is too long: select the relevant sentences (the default), or cut off the end.",
        )
    group.add_argument("--evidence-encoder", help="A sentence encoder that helps BM25 to select the sentences.")
    group.add_argument(
        "--evidence-ranker",
        help="An NKT+EL checkpoint or a cross-encoder, to reorder the selected sentences.",
    )


def add_verdict_options(parser: argparse.ArgumentParser, may_cut: bool) -> None:
    """Add the flags that `nkt verify` and `nkt check` share."""
    parser.add_argument("--out", type=Path, help=f"{OUT_HELP} .html is a page. Without it, the verdicts are printed.")
    parser.add_argument("--doubtful-first", action="store_true", help="Write the rows that most need a review first.")
    add_checker_options(parser, may_cut)


def add_checker_options(parser: argparse.ArgumentParser, may_cut: bool = True) -> None:
    """Add the flags that `load_models` reads."""
    add_guard_options(parser)
    add_model_options(parser)
    add_selection_options(parser, may_cut)
    search = add_search_options(parser)
    search.add_argument("--ranker", help="An NKT+EL checkpoint or a cross-encoder, to reorder the passages found.")
    add_check_options(search)


def add_guard_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threshold",
        type=fraction,
        default=0.0,
        help="Mark a verdict with a lower probability as unsure. Against sources or documents, it is not supported.",
    )
    parser.add_argument(
        "--model-only", action="store_true", help="Turn off the guards, which can withhold the model's verdict."
    )


def check_verdict_options(parser: argparse.ArgumentParser, flags: argparse.Namespace) -> None:
    if flags.doubtful_first and not flags.out:
        parser.error("--doubtful-first orders the rows of --out")
    if flags.ranker and not searches(flags):
        parser.error("--ranker needs --documents or --index. Without them, use --evidence-ranker")
    if (flags.top_k, flags.min_similarity) != (None, None) and not searches(flags):
        logger.warning("--top-k and --min-similarity have no effect without --documents or --index.")


def add_training_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--training",
        metavar="NAME=VALUE",
        nargs="+",
        action="extend",
        default=[],
        type=assignment,
        help="Training arguments, as in learning_rate=2e-5 bf16=true.",
    )


def training_settings(flags: argparse.Namespace) -> dict[str, Any]:
    try:
        return {name: yaml.safe_load(value) for name, value in flags.training}
    except yaml.YAMLError as error:
        raise OptionError(f"Cannot read a value of --training: {error}") from error


def add_search_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("finding passages")
    group.add_argument("--documents", type=Path, nargs="+", help="Folders or files of documents to search.")
    group.add_argument("--index", type=Path, help="A folder to keep their index in, or a saved index to search.")
    group.add_argument("--encoder", default=defaults.ENCODER, help="A sentence-transformers model, or none for BM25.")
    group.add_argument("--depth", type=int, help="How many of the retrieved passages a ranker reorders.")
    return group


def add_check_options(search: argparse._ArgumentGroup) -> None:
    search.add_argument("--top-k", type=int, help="The most passages to find for a claim.")
    search.add_argument("--min-similarity", type=float, help="The least cosine similarity of a relevant passage.")


def searches(flags: argparse.Namespace) -> bool:
    return bool(flags.documents or flags.index)


def check_out(flags: argparse.Namespace, *inputs: Path, suffixes: Sequence[str] = (), tables: bool = True) -> None:
    """Run `check_output` on `--out`, with the inputs that the flags name indirectly: documents, index and models."""
    from nkt_hf.documents.finding import find_documents
    from nkt_hf.retrieval.storage import INDEX_NAME, read_index

    if flags.out is None:
        return
    files, roots = list(inputs), flags.documents or []
    if flags.index:
        files.append(flags.index / INDEX_NAME)
        if not roots:
            roots = [Path(root) for root in read_index(flags.index)[0].documents]
    found = find_documents([root for root in roots if root.exists()])  # It follows links to files and folders.
    documents = [path for path in found.values() if path.is_file()]
    files += [*roots, *documents, *{path.parent for path in documents if path not in roots}]
    if holds_users_work(flags.out):  # A model's folder is a good place for its scores, so new files may go there.
        rankers = getattr(flags, "ranker", None) or []
        names = [*flags.models, flags.encoder, *([rankers] if isinstance(rankers, str) else rankers)]
        names += [getattr(flags, name, None) for name in ("evidence_encoder", "evidence_ranker")]
        files += [path for name in names if name for path in Path(name).glob("*")]
    check_output(flags.out, *files, suffixes=suffixes, tables=tables)
