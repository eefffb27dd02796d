"""The flags of the commands that run a model, and loading what they name."""

import argparse
import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from nkt_hf import __version__
from nkt_hf.cli.data_options import OUT_HELP, assignment, fraction
from nkt_hf.data.files.writing import check_output
from nkt_hf.data.specs import file_of
from nkt_hf.disk import holds_users_work, locked
from nkt_hf.errors import OptionError
from nkt_hf.models import defaults

if TYPE_CHECKING:
    from nkt_hf.checking.verifier import Verifier
    from nkt_hf.inference.ranker import EvidenceRanker
    from nkt_hf.retrieval.index import PassageIndex
    from nkt_hf.retrieval.scores import Encoder
    from nkt_hf.runs.tasks import Models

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


def check_options(flags: argparse.Namespace, ranker: str | None) -> dict[str, Any]:
    """Return the options of `Verifier.check` that were given."""
    search = {
        "top_k": flags.top_k,
        "min_similarity": flags.min_similarity,
        "ranker": load_ranker(flags, ranker) if ranker else None,
    }
    return {name: value for name, value in search.items() if value is not None}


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


def out_lock(flags: argparse.Namespace) -> AbstractContextManager[None]:
    """Keep other commands from writing `--out` and its journal."""
    if flags.out is None or not is_main(flags):
        return nullcontext()
    return locked(flags.out.with_name(f".{flags.out.name}.nkt_lock"), flags.out)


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


def load_models(flags: argparse.Namespace, data: str | None = None) -> "Models":
    """Load what the flags of `add_checker_options` name. `data` is what will be checked."""
    from nkt_hf.runs.tasks import Models

    verifier = load_verifier(flags, threshold=flags.threshold)
    index = load_index(flags, [data]) if searches(flags) else None
    options = {"model_only": flags.model_only} | (check_options(flags, flags.ranker) if searches(flags) else {})
    return Models(verifier, flags.model or defaults.VERIFIER, index, options, partial(_key, flags, verifier, index))


def _key(flags: argparse.Namespace, verifier: "Verifier", index: "PassageIndex | None") -> str:
    """Hash all that verdicts depend on besides the rows."""
    from nkt_hf.job.work_folder import key_of, model_identity

    model = [model_identity(flags.model or defaults.VERIFIER), flags.revision, verifier.record.to_dict()]
    parts: list[Any] = [__version__, model, verifier.scorer.precision, verifier.selector.identity]
    parts += [flags.threshold, flags.model_only]
    if index is not None:
        encoder = index.encoder and model_identity(index.encoder.name)
        ranker = flags.ranker and model_identity(flags.ranker)
        passages = [(passage.full_text, passage.file, passage.position) for passage in index.passages]
        parts += [passages, index.unreadable, encoder, ranker, flags.depth, flags.top_k, flags.min_similarity]
    return key_of(parts)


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
    """Build or open the index. The files that `claims` names are left out, since they would support themselves."""
    from nkt_hf.retrieval.index import PassageIndex

    with _state(flags).main_process_first() if flags.index else nullcontext():  # The others load its index.
        if flags.documents:
            index = PassageIndex.from_documents(flags.documents, load_encoder(flags), flags.index)
        else:
            index = PassageIndex.load(flags.index, flags.device, flags.precision)
    warn_of_unread(index.unreadable)
    return index.without([file_of(spec) for spec in claims if spec and file_of(spec).is_file()])


def warn_of_unread(unread: Mapping[str, str]) -> None:
    """Name each unread file and page. An index that has just read them used the same words, which the log drops."""
    for name, cause in unread.items():
        logger.warning("Skipped %s: %s", name, cause)
