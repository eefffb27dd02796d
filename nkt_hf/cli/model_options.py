"""The flags that the commands which run a model share."""

import argparse
import logging
from collections.abc import Iterable
from contextlib import nullcontext
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from nkt_hf import __version__
from nkt_hf.cli.data_options import assignment
from nkt_hf.data.specs import file_of
from nkt_hf.errors import OptionError
from nkt_hf.models import defaults

if TYPE_CHECKING:
    from nkt_hf.inference.ranker import EvidenceRanker
    from nkt_hf.checking.verifier import Verifier
    from nkt_hf.retrieval.index import PassageIndex
    from nkt_hf.retrieval.scores import Encoder

logger = logging.getLogger(__name__)

# The other processes wait while the main one indexes documents. By default they would give up after ten minutes.
_LONGEST_WAIT = timedelta(days=1)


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
    parser.add_argument("--precision", help="fp32, bf16 or int8 (default: bf16 where the GPU or CPU has it).")


def add_selection_options(parser: argparse.ArgumentParser, may_cut: bool = True) -> None:
    group = parser.add_argument_group("reading long evidence")
    if may_cut:
        group.add_argument(
            "--long-evidence",
            choices=("select", "cut"),
            help="Where it does not fit, select the sentences that bear on the claim (the default), or cut its end.",
        )
    group.add_argument("--evidence-encoder", help="A sentence encoder that selects beside BM25.")
    group.add_argument(
        "--evidence-ranker",
        help="An NKT+EL checkpoint or a cross-encoder that selects after them.",
    )


def add_review_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--doubtful-first",
        action="store_true",
        help="Put the rows that are most worth reviewing first in the sheet.",
    )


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
    group.add_argument("--documents", type=Path, nargs="+", help="Folders or files: text, web pages, PDF, Office, CSV.")
    group.add_argument("--index", type=Path, help="A folder to keep their index in, or alone, one to search.")
    group.add_argument("--encoder", default=defaults.ENCODER, help="A sentence-transformers model, or none for BM25.")
    group.add_argument("--depth", type=int, help="How many of the first stage's passages a ranker reads.")
    return group


def add_check_options(search: argparse._ArgumentGroup) -> None:
    search.add_argument("--top-k", type=int, help="The most passages to find for a claim.")
    search.add_argument("--min-similarity", type=float, help="The cosine that makes one relevant.")


def check_options(flags: argparse.Namespace, ranker: str | None) -> dict[str, Any]:
    """Return the options of `Verifier.check` that were given."""
    search = {
        "top_k": flags.top_k,
        "min_similarity": flags.min_similarity,
        "ranker": load_ranker(flags, ranker) if ranker else None,
    }
    return {name: value for name, value in search.items() if value is not None}


def _state(flags: argparse.Namespace) -> Any:
    import torch
    from accelerate import PartialState

    on_cpu = flags.device == "cpu" or not torch.accelerator.is_available()
    return PartialState(cpu=on_cpu, timeout=_LONGEST_WAIT)


def is_main(flags: argparse.Namespace) -> bool:
    """Say whether this is the process of `accelerate launch` that prints and writes."""
    return bool(_state(flags).is_main_process)


def _options(flags: argparse.Namespace, name: str | None) -> dict[str, Any]:
    shared = {"device": flags.device or _state(flags).device, "precision": flags.precision, "distributed": True}
    own = {"revision": flags.revision, "labels": dict(flags.model_label), "max_length": flags.max_length}
    return shared | {"batch_size": flags.batch_size} | (own if name == flags.model else {})


def load_verifier(flags: argparse.Namespace, **options: Any) -> "Verifier":
    """Return the verifier, shared among the processes of `accelerate launch`."""
    from nkt_hf.checking.verifier import Verifier
    from nkt_hf.retrieval.long_evidence import SELECTION_OPTIONS

    if flags.model is None:
        logger.info("Using %s. Choose another with --model.", defaults.VERIFIER)
    options |= {name: getattr(flags, name) for name in SELECTION_OPTIONS if getattr(flags, name, None)}
    return Verifier.from_pretrained(flags.model, **_options(flags, flags.model), **options)


def verdict_key(flags: argparse.Namespace, verifier: "Verifier", index: "PassageIndex | None") -> list[Any]:
    """Return all that verdicts depend on besides the rows, so that a run that was cut off knows its own work."""
    from nkt_hf.job.work_folder import model_identity

    model = [model_identity(flags.model or defaults.VERIFIER), flags.revision, verifier.record.to_dict()]
    parts = [__version__, model, verifier.scorer.precision, verifier.threshold, verifier.selector.identity]
    if index is not None:
        encoder = index.encoder and model_identity(index.encoder.name)
        ranker = flags.ranker and model_identity(flags.ranker)
        passages = [(passage.full_text, passage.file, passage.position) for passage in index.passages]
        parts += [passages, encoder, ranker, flags.depth, flags.top_k, flags.min_similarity]
    return parts


def load_ranker(flags: argparse.Namespace, name: str | None) -> "EvidenceRanker":
    from nkt_hf.inference.ranker import DEPTH, EvidenceRanker

    if name is None:
        logger.info("Using %s. Choose another with --model.", defaults.RANKER)
    depth = DEPTH if flags.depth is None else flags.depth
    return EvidenceRanker.from_pretrained(name, encoder=load_encoder(flags), depth=depth, **_options(flags, name))


def load_encoder(flags: argparse.Namespace) -> "Encoder | None":
    from nkt_hf.retrieval.index import as_encoder

    return as_encoder(flags.encoder, flags.device or _state(flags).device, flags.precision)


def load_index(flags: argparse.Namespace, claims: Iterable[str | None] = ()) -> "PassageIndex":
    """`claims` names the data to be checked. A file of it that lies among the documents would support itself."""
    from nkt_hf.retrieval.index import PassageIndex

    with _state(flags).main_process_first() if flags.index else nullcontext():  # The others read what it saved.
        if flags.documents:
            index = PassageIndex.from_documents(flags.documents, load_encoder(flags), flags.index)
        else:
            index = PassageIndex.load(flags.index, flags.device, flags.precision)
    return index.without([file_of(spec) for spec in claims if spec and file_of(spec).is_file()])
