"""What the verifier and the ranker share: a model that reads a claim with a text, and scores each label."""

from collections.abc import Iterable, Iterator
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from nkt_hf.models.checkpoint import check_task, default_record, load_checkpoint, ready_to_predict, row_encoder
from nkt_hf.models.record import ModelRecord
from nkt_hf.models.scorer import Scorer

Row = tuple[str, str, int]
_ROWS_AT_ONCE = 8192
HUB_OPTIONS = ("revision", "token", "cache_dir", "local_files_only")


class PairReader:
    """A model, its tokenizer and its record.

    Args:
        model: A sequence-to-sequence model or a sequence classifier, on its device.
        tokenizer: Its tokenizer.
        record: How the model is asked. By default as a plain Flan-T5, or by the names of a classifier's classes.
        precision: `fp32`, `bf16` or `int8`. By default bf16 on a GPU that has it, and otherwise fp32.
        batch_size: The most rows in a batch. By default batches are sized by tokens. One that does not fit is halved.
        distributed: Share the rows among the processes of `accelerate launch`, each of which must make the same calls.
    """

    task: ClassVar[str]
    default_model: ClassVar[str]
    _doing: ClassVar[str]

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        record: ModelRecord | None = None,
        *,
        precision: str | None = None,
        batch_size: int | None = None,
        distributed: bool = False,
    ) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.record = record or default_record(model, tokenizer, self.task)
        check_task(self.record, self.task)
        self.prompter = row_encoder(model, tokenizer, self.record)
        self.scorer = Scorer(model, self.prompter.label_ids(), precision, batch_size)
        shared = distributed and torch.distributed.is_initialized()
        self._rank: int = torch.distributed.get_rank() if shared else 0
        self._ranks: int = torch.distributed.get_world_size() if shared else 1

    @classmethod
    def from_pretrained(
        cls,
        name: str | PathLike[str] | None = None,
        *,
        device: str | torch.device | None = None,
        max_length: int | None = None,
        labels: dict[str, str] | None = None,
        **options: Any,
    ) -> Self:
        """Load a checkpoint, an adapter, a plain Flan-T5 or a sequence classifier, from a folder or the Hub.

        Args:
            name: The folder or the Hub id. By default `default_model`.
            device: Where to run. By default the accelerator, if there is one.
            max_length: The most tokens in a prompt, in place of the checkpoint's limit.
            labels: The label that each of a classifier's classes stands for, as in `{"LABEL_0": "refutes", ...}`.
            options: Those of the constructor, and `revision`, `token`, `cache_dir` or `local_files_only`.
        """
        hub = {key: options.pop(key) for key in HUB_OPTIONS if key in options}
        loaded = load_checkpoint(cls.default_model if name is None else name, False, cls.task, labels, **hub)
        record = loaded.record.with_options(max_length=max_length)
        return cls(ready_to_predict(loaded.model, device), loaded.tokenizer, record, **options)

    def save_pretrained(self, folder: str | PathLike[str]) -> None:
        """Save the model with its tokenizer and record. An adapter that was loaded is saved merged into its base."""
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        self.record.save(Path(folder))

    def _read(self, rows: Iterable[Row], total: int | None) -> Iterator[tuple[np.ndarray, int, bool]]:
        """Yield each row's fp32 logits, its label system and whether it was cut, holding a few thousand at a time."""
        remaining, first_row = iter(rows), 0
        with tqdm(
            total=total, desc=self._doing, unit=" rows", delay=2, leave=False, disable=self._rank > 0
        ) as progress:
            while chunk := list(islice(remaining, _ROWS_AT_ONCE)):
                claims, evidence, sizes = zip(*chunk, strict=True)
                encoded, own = (
                    self.prompter.encode(claims, evidence, sizes, first_row),
                    slice(self._rank, None, self._ranks),
                )
                parts = [
                    self.scorer.logits(
                        encoded.input_ids[own],
                        lambda done: progress.update(done * self._ranks),
                        encoded.token_type_ids and encoded.token_type_ids[own],
                    )
                ]
                logits = np.empty((len(chunk), len(self.record.labels)))
                for rank, part in enumerate(gather_object(parts) if self._ranks > 1 else parts):
                    logits[rank :: self._ranks] = part
                yield from zip(logits, sizes, encoded.truncated, strict=True)
                first_row += len(chunk)
