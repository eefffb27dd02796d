"""Load the models and the index that the flags name, in each process of `accelerate launch`."""

import argparse
import logging
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from nkt_hf import __version__
from nkt_hf.cli.model_options import searches
from nkt_hf.data.specs import file_of
from nkt_hf.disk import locked
from nkt_hf.models import defaults
from nkt_hf.models.shipped import default_at

if TYPE_CHECKING:
    from nkt_hf.checking.verifier import Verifier
    from nkt_hf.inference.ranker import EvidenceRanker
    from nkt_hf.retrieval.index import PassageIndex
    from nkt_hf.retrieval.scores import Encoder
    from nkt_hf.runs.tasks import Models

logger = logging.getLogger(__name__)

# The other processes wait while the main one indexes documents. By default they would give up after ten minutes.
_LONGEST_WAIT = timedelta(days=1)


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


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _options(flags: argparse.Namespace, name: str | None) -> dict[str, Any]:
    """Return the options of `from_pretrained` that were given. Some of them are only for `--model`."""
    shared = {"device": flags.device, "precision": flags.precision, "batch_size": flags.batch_size}
    own = {"revision": flags.revision, "labels": dict(flags.model_label) or None, "max_length": flags.max_length}
    return _given(shared | own if name == flags.model else shared)


def _device(flags: argparse.Namespace) -> Any:
    return flags.device or _state(flags).device


def verifier_options(flags: argparse.Namespace, threshold: float) -> dict[str, Any]:
    """Return the options of `Verifier.from_pretrained`, which are the same on any machine."""
    from nkt_hf.retrieval.long_evidence import SELECTION_OPTIONS

    selection = {name: getattr(flags, name) for name in SELECTION_OPTIONS if getattr(flags, name, None)}
    return _options(flags, flags.model) | selection | {"threshold": threshold}


def verifier_name(flags: argparse.Namespace) -> str:
    return flags.model or default_at(defaults.VERIFIER, flags.revision)


def load_verifier(flags: argparse.Namespace, threshold: float = 0.0) -> "Verifier":
    """Return the verifier, shared among the processes of `accelerate launch`."""
    from nkt_hf.checking.verifier import Verifier

    if flags.model is None:
        logger.info("Using %s. Choose another with --model.", verifier_name(flags))
    options = verifier_options(flags, threshold) | {"device": _device(flags)}
    return Verifier.from_pretrained(flags.model, distributed=True, **options)


def load_models(flags: argparse.Namespace, data: str | None = None) -> "Models":
    """Load what the flags of `add_checker_options` name. `data` is what will be checked."""
    from nkt_hf.runs.tasks import Models

    verifier = load_verifier(flags, threshold=flags.threshold)
    index = load_index(flags, [data]) if searches(flags) else None
    options = {"model_only": flags.model_only} | (check_options(flags, flags.ranker) if searches(flags) else {})
    return Models(verifier, verifier_name(flags), index, options, partial(_key, flags, verifier, index))


def _key(flags: argparse.Namespace, verifier: "Verifier", index: "PassageIndex | None") -> str:
    """Hash all that verdicts depend on besides the rows."""
    from nkt_hf.models.work_folder import key_of, model_identity

    model = [model_identity(verifier_name(flags)), flags.revision, verifier.record.to_dict()]
    parts: list[Any] = [__version__, model, verifier.scorer.precision, verifier.selector.identity]
    parts += [flags.threshold, flags.model_only]
    if index is not None:
        encoder = index.encoder and model_identity(index.encoder.name)
        ranker = flags.ranker and model_identity(flags.ranker)
        passages = [(passage.full_text, passage.file, passage.position) for passage in index.passages]
        parts += [passages, index.unreadable, encoder, ranker, flags.depth, flags.top_k, flags.min_similarity]
    return key_of(parts)


def check_options(flags: argparse.Namespace, ranker: str | None) -> dict[str, Any]:
    """Return the options of `Verifier.check` that were given."""
    loaded = load_ranker(flags, ranker) if ranker else None
    return _given({"top_k": flags.top_k, "min_similarity": flags.min_similarity, "ranker": loaded})


def load_ranker(flags: argparse.Namespace, name: str | None) -> "EvidenceRanker":
    from nkt_hf.inference.ranker import EvidenceRanker

    if name is None:
        logger.info("Using %s. Choose another with --model.", default_at(defaults.RANKER, flags.revision))
    options = _options(flags, name) | _given({"depth": flags.depth, "device": _device(flags)})
    return EvidenceRanker.from_pretrained(name, encoder=load_encoder(flags), distributed=True, **options)


def load_encoder(flags: argparse.Namespace) -> "Encoder | None":
    from nkt_hf.retrieval.index import as_encoder

    return as_encoder(flags.encoder, _device(flags), flags.precision)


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
