"""What the verifier and the ranker share: a model that reads a claim with a text, and scores each label."""

import logging
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
import torch
from accelerate.utils import gather_object
from transformers import PreTrainedTokenizerBase

from nkt_hf.data.hub import Destination
from nkt_hf.disk import saving_to, write_text
from nkt_hf.labels import CLAIM_VERIFICATION, NOT_ENOUGH_INFO, REFUTES
from nkt_hf.models import defaults
from nkt_hf.models.adapters import Model
from nkt_hf.models.card import CARD_NAME, card_sections, model_card
from nkt_hf.models.checkpoint import HUB_OPTIONS, check_task, load_checkpoint, record_for_task
from nkt_hf.models.kept import load_kept
from nkt_hf.models.known import known_record, warn_of_unknown_prompt
from nkt_hf.models.label_systems import IMPOSSIBLE_LOGIT
from nkt_hf.models.precision import Device, gains_from_int8, ready_to_predict, scores_in_bf16
from nkt_hf.models.publishing import push_folder, push_handler
from nkt_hf.models.record import RECORD_NAME, ModelRecord
from nkt_hf.models.record_lookup import record_of
from nkt_hf.models.registry import backbone_of
from nkt_hf.models.scorer import Scorer
from nkt_hf.models.shipped import default_at, is_shipped, location
from nkt_hf.models.tokenizing import claim_tokens
from nkt_hf.models.typical_rows import typical_prompts
from nkt_hf.progress import Progress
from nkt_hf.retrieval.long_evidence import CUT, Selection, Selector
from nkt_hf.spans import Range

logger = logging.getLogger(__name__)

T = TypeVar("T")
# A claim, its evidence, and the size of its label system.
Row = tuple[str, str, int]
_ROWS_AT_ONCE = 8192
_CHARACTERS_AT_ONCE = 2**23


class Marks(NamedTuple):
    """A claim, the word of each of its tokens, and the label logits of each token."""

    claim: str
    words: list[Range]
    logits: np.ndarray


class ScoredRow(NamedTuple):
    """The model's answer for one row: an fp32 logit for each label, and whether the evidence was too long or empty.

    `selected` has what was read of evidence that was too long. Only a model that marks spans gives `marks`.
    """

    logits: np.ndarray
    num_labels: int
    truncated: bool
    has_evidence: bool
    selected: Selection | None = None
    marks: Marks | None = None


class PairReader:
    """A model, its tokenizer and its record.

    Args:
        model: A sequence-to-sequence model, a decoder-only language model or a sequence classifier, on its device.
        tokenizer: Its tokenizer.
        record: The prompt, label words and calibration. By default the checkpoint's, or those of its kind of model.
        precision: `fp32`, `bf16` or `int8`. By default bf16 on a GPU or a CPU that has it, and otherwise fp32.
            `from_pretrained` loads the default verifier in int8 on an x86 CPU.
        batch_size: The most rows in a batch. By default batches are sized by tokens. One that does not fit is halved.
        distributed: Share the rows among the processes of `accelerate launch`, each of which must make the same calls.
        cuda_graphs: Add CUDA graphs once a long job on a GPU is compiled. They have not been run on a GPU.
    """

    task: ClassVar[str]
    default_model: ClassVar[str]
    _progress_title: ClassVar[str]

    def __init__(
        self,
        model: Model,
        tokenizer: PreTrainedTokenizerBase,
        record: ModelRecord | None = None,
        *,
        precision: str | None = None,
        batch_size: int | None = None,
        distributed: bool = False,
        cuda_graphs: bool = False,
    ) -> None:
        if record is None:
            stored = record_of(model, tokenizer)
            if stored is None and self.task == CLAIM_VERIFICATION:
                stored = known_record(model.config)
            record = record_for_task(model, tokenizer, stored.task if stored else self.task, stored)
            warn_of_unknown_prompt(model.config, record)
        check_task(record, self.task)
        self.model = model
        self.tokenizer = tokenizer
        self.record = record
        self.english_only = record.english_only
        self.prompter = backbone_of(model).prompter(model, tokenizer, record)
        self.selector = Selector(CUT)
        typical = typical_prompts(self.prompter) if precision == "int8" else ()
        self.scorer = Scorer(model, self.prompter.label_ids(), precision, batch_size, cuda_graphs, typical)
        is_shared = distributed and torch.distributed.is_initialized()
        self._process: int = torch.distributed.get_rank() if is_shared else 0
        self._processes: int = torch.distributed.get_world_size() if is_shared else 1
        self._folder: Path | None = None

    @classmethod
    def from_pretrained(
        cls,
        name: str | PathLike[str] | None = None,
        *,
        device: Device = None,
        max_length: int | None = None,
        labels: dict[str, str] | None = None,
        **options: Any,
    ) -> Self:
        """Load a checkpoint, an adapter or a plain model, from a folder or the Hub.

        Args:
            name: The folder or the Hub id. By default `default_model`.
            device: Where to run. By default the accelerator, if there is one.
            max_length: The most tokens in a prompt, in place of the checkpoint's limit.
            labels: The label that each of the model's answers stands for, as in `{"LABEL_0": "refutes", ...}`. It
                overrides the record.
            options: Those of the constructor, and `revision`, `token`, `cache_dir` or `local_files_only`.

        Example:
            >>> nkt_hf.Verifier.from_pretrained("google/flan-t5-small", max_length=256).record.max_length
            256
        """
        if name is None:
            name = default_at(cls.default_model, options.get("revision"))
            if name != cls.default_model:
                logger.warning("%s has no revisions, so this is the plain %s.", cls.default_model, name)
        hub = {key: options.pop(key) for key in HUB_OPTIONS if key in options}
        for_bf16 = scores_in_bf16(options.get("precision"), device)
        if is_shipped(name) and not (labels or hub.get("cache_dir") or hub.get("revision")):
            loaded, kept_in = load_kept(str(name), cls.task, **hub)
        else:
            loaded, kept_in = load_checkpoint(name, task=cls.task, labels=labels, for_bf16=for_bf16, **hub), None
        warn_of_unknown_prompt(loaded.model.config, loaded.record)
        record = loaded.record.with_options(max_length=max_length)
        model = ready_to_predict(loaded.model, device)
        if str(name) == defaults.VERIFIER and options.get("precision") is None and gains_from_int8(model):
            options["precision"] = "int8"
        reader = cls(model, loaded.tokenizer, record, **options)
        if kept_in:
            reader.scorer.keep_int8_in(kept_in)
        if (folder := Path(location(name))).is_dir():
            reader._folder = folder.resolve()
        return reader

    def save_pretrained(self, folder: str | PathLike[str]) -> None:
        """Save the model with its tokenizer and record. An adapter that was loaded is saved merged into its base.

        A model with training data also gets a card with their sources and terms, unless the folder has a README.

        Example:
            >>> nkt_hf.Verifier.from_pretrained("google/flan-t5-small", max_length=256).save_pretrained("runs/short")
            >>> nkt_hf.Verifier.from_pretrained("runs/short").record.max_length
            256
        """
        self._save(folder)
        card = Path(folder, CARD_NAME)
        if self.record.datasets and not card.exists():
            write_text(card, self._card(Path(folder).absolute().name))

    def _save(self, folder: str | PathLike[str]) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        self.record.save(folder)

    def push_to_hub(
        self,
        repo_id: str,
        *,
        private: bool | None = None,
        token: str | None = None,
        revision: str | None = None,
        commit_message: str = "Upload with nkt_hf",
        inference_handler: bool = False,
    ) -> str:
        """Upload what `save_pretrained` saves, with a card, in one commit. Return the last commit's address.

        With `inference_handler`, a second commit adds the `handler.py` and the requirements of Inference Endpoints.

        Example:
            >>> commit = nkt_hf.Verifier.from_pretrained("google/flan-t5-small").push_to_hub("you/verifier")
            >>> verifier = nkt_hf.Verifier.from_pretrained("you/verifier")
        """
        destination = Destination(repo_id, "model", private, token, revision).create()
        folder = Path(mkdtemp(prefix="nkt-model-"))  # A failed push leaves it, and names it.
        with saving_to(folder):
            self._save(folder)
        write_text(folder / CARD_NAME, self._card(destination.repo_id))
        commit = push_folder(folder, destination, commit_message)
        shutil.rmtree(folder)
        return push_handler(destination) if inference_handler else commit

    def _card(self, name: str) -> str:
        """Copy the scores and settings from the loaded checkpoint's card, unless the record has changed since."""
        sections: dict[str, str] = {}
        folder = self._folder
        if folder and (folder / CARD_NAME).is_file() and (folder / RECORD_NAME).is_file():
            saved = ModelRecord.read(folder / RECORD_NAME)
            if saved.with_calibration_of(self.record) == self.record:
                sections = card_sections(folder / CARD_NAME)
        return model_card(name, self.model, self.record, sections.get("Scores", ""), sections.get("Settings", ""))

    def _read(self, rows: Iterable[Row], total: int | None) -> Iterator[ScoredRow]:
        """Yield the answer for each row, holding a few thousand at a time."""
        first_row = 0
        with Progress(self._progress_title, total, "rows", hidden=self._process > 0) as progress:
            for chunk in chunks(rows, _ROWS_AT_ONCE, characters_of):
                yield from self._read_chunk(chunk, first_row, progress)
                first_row += len(chunk)

    def _read_chunk(self, chunk: Sequence[Row], first_row: int, progress: Progress) -> Iterator[ScoredRow]:
        """Each process scores every nth row, and then the scores are gathered on all of them."""
        claims, evidence, sizes = zip(*chunk, strict=True)
        encoded, selected = self.selector.encode(self.prompter, claims, evidence, sizes, first_row)
        own_rows = slice(self._process, None, self._processes)
        marks_spans = self.record.marks_spans and backbone_of(self.model).marks_spans(self.model)
        words = claim_tokens(self.tokenizer, claims) if marks_spans else []
        own_logits = self.scorer.logits(
            encoded.input_ids[own_rows],
            on_batch=lambda done: progress.advance(done * self._processes),
            token_type_ids=encoded.token_type_ids[own_rows] if encoded.token_type_ids else None,
            claim_lengths=list(map(len, words[own_rows])) if marks_spans else None,
        )
        parts = gather_object([own_logits]) if self._processes > 1 else [own_logits]
        for row, (claim, text, size) in enumerate(chunk):
            logits, marks = parts[row % self._processes][row // self._processes].astype(np.float64), None
            if marks_spans:
                logits, marks = logits[0], Marks(claim, words[row], logits[1 : 1 + len(words[row])])
            if self.record.is_supported_or_not:  # A two-way row has only refutes to hold the logit of "not".
                logits[REFUTES] = logits[NOT_ENOUGH_INFO] if size == 2 else IMPOSSIBLE_LOGIT
            yield ScoredRow(logits, size, encoded.truncated[row], bool(text.strip()), selected.get(row), marks)


def characters_of(row: Row) -> int:
    claim, evidence, _ = row
    return len(claim) + len(evidence)


def chunks(items: Iterable[T], most: int, characters: Callable[[T], int]) -> Iterator[list[T]]:
    """Yield up to `most` items at a time, and fewer if their texts are long."""
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += characters(item)
        if len(chunk) == most or size >= _CHARACTERS_AT_ONCE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
