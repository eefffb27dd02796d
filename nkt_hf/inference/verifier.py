"""Check claims against evidence."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from typing import Any

import numpy as np
import torch
from accelerate.utils import gather_object
from datasets import Dataset
from scipy.special import softmax
from tqdm.auto import tqdm

from nkt_hf.data import schema
from nkt_hf.errors import CheckpointError, DataError, OptionError
from nkt_hf.evaluation.classification import classification_scores
from nkt_hf.labels import LABELS, label_system
from nkt_hf.models.checkpoint import load_checkpoint
from nkt_hf.models.prompts import Prompter
from nkt_hf.models.record import CLAIM_VERIFICATION, ModelRecord
from nkt_hf.models.scorer import Scorer

Row = tuple[str, str, int]
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Verdict:
    """The answer for one claim.

    Attributes:
        label: `supports`, `refutes` or, for a three-way row, `not_enough_info`.
        probabilities: The probability of each label of the row's label system.
        truncated: Whether the end of the evidence was cut to fit the model's window.
    """

    label: str
    probabilities: dict[str, float]
    truncated: bool

    @classmethod
    def from_logits(cls, logits: np.ndarray, num_labels: int, truncated: bool, temperature: float) -> "Verdict":
        """The softmax is over the row's own label system, so a two-way row is never `not_enough_info`."""
        probabilities = softmax(logits[:num_labels].astype(np.float64) / temperature)
        return cls(LABELS[probabilities.argmax()], dict(zip(LABELS, probabilities.tolist(), strict=False)), truncated)


class Verifier:
    """Says whether evidence supports or refutes a claim.

    Args:
        model: A sequence-to-sequence model, on its device.
        tokenizer: Its tokenizer.
        record: How the model is asked. By default, as a plain Flan-T5.
        precision: `fp32`, `bf16` or `int8`. By default bf16 on a GPU that has it, and otherwise fp32.
        batch_size: The most rows in a batch. By default batches are sized by tokens. One that does not fit is halved.
        distributed: Share the rows among the processes of `accelerate launch`, each of which must make the same calls.
    """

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
        self.model, self.tokenizer, self.record = model, tokenizer, record or ModelRecord()
        if self.record.task != CLAIM_VERIFICATION:
            raise CheckpointError(f"This model was trained for {self.record.task}, and cannot verify claims.")
        self.prompter = Prompter(tokenizer, self.record)
        self.scorer = Scorer(model, self.prompter.label_ids(), precision, batch_size)
        shared = distributed and torch.distributed.is_initialized()
        self._rank: int = torch.distributed.get_rank() if shared else 0
        self._ranks: int = torch.distributed.get_world_size() if shared else 1

    @classmethod
    def from_pretrained(
        cls,
        name: str | PathLike[str],
        *,
        device: str | torch.device | None = None,
        max_length: int | None = None,
        precision: str | None = None,
        batch_size: int | None = None,
        distributed: bool = False,
        **hub: Any,
    ) -> "Verifier":
        """Load a checkpoint or an adapter from a folder or the Hub, or a plain Flan-T5 for zero-shot use.

        Args:
            name: The folder or the Hub id.
            device: Where to run. By default the accelerator, if there is one.
            max_length: The most tokens in a prompt, in place of the checkpoint's limit.
            hub: `revision`, `token`, `cache_dir` or `local_files_only`.
        """
        loaded = load_checkpoint(name, **hub)
        model = loaded.model
        if hasattr(model, "merge_and_unload") and not model.active_peft_config.is_prompt_learning:
            model = model.merge_and_unload()
        try:
            model.to(device or torch.accelerator.current_accelerator(check_available=True) or "cpu").eval()
        except (RuntimeError, AssertionError) as error:  # A torch built without CUDA raises the latter.
            raise OptionError(f"Cannot run on the device {device or 'found'}: {error}") from error
        record = loaded.record.with_options(max_length=max_length)
        return cls(model, loaded.tokenizer, record, precision=precision, batch_size=batch_size, distributed=distributed)

    def predict(
        self,
        claims: str | Sequence[str],
        evidence: str | Sequence[str | Sequence[str]] | None = None,
        num_labels: int | Sequence[int] = 3,
    ) -> list[Verdict]:
        """Return a verdict for each claim, in order.

        Args:
            claims: The claims. A single string is one claim.
            evidence: A text or a list of sentences for each claim. A single string is the evidence of every claim.
            num_labels: 2 to choose between supports and refutes, or 3 to allow not_enough_info; or one for each claim.
        """
        claims = [claims] if isinstance(claims, str) else list(claims)
        texts = [evidence] * len(claims) if evidence is None or isinstance(evidence, str) else list(evidence)
        sizes = list(num_labels) if isinstance(num_labels, Iterable) else [num_labels] * len(claims)
        for name, values in (("evidence", texts), ("num_labels", sizes)):
            if len(values) != len(claims):
                raise DataError(
                    f"Got {len(claims)} claims and {len(values)} values of {name}. Give one for each claim."
                )
        rows = [as_row(row, number) for number, row in enumerate(zip(claims, texts, sizes, strict=True))]
        return list(self.stream(rows, total=len(rows)))

    def stream(self, rows: Iterable[Row | Mapping[str, Any]], total: int | None = None) -> Iterator[Verdict]:
        """Yield a verdict for each row, in order, holding a few thousand rows at a time.

        A row is a dict with `claim`, `evidence` and perhaps `num_labels`, or a tuple of the three.
        """
        remaining, first_row = (as_row(row, number) for number, row in enumerate(rows)), 0
        with tqdm(
            total=total, desc="Verifying", unit=" rows", delay=2, leave=False, disable=self._rank > 0
        ) as progress:
            while chunk := list(islice(remaining, _ROWS_AT_ONCE)):
                claims, evidence, sizes = zip(*chunk, strict=True)
                encoded = self.prompter.encode(claims, evidence, sizes, first_row)
                own = encoded.input_ids[self._rank :: self._ranks]
                parts = [self.scorer.logits(own, lambda done: progress.update(done * self._ranks))]
                logits = np.empty((len(chunk), len(LABELS)))
                for rank, part in enumerate(gather_object(parts) if self._ranks > 1 else parts):
                    logits[rank :: self._ranks] = part
                for row in zip(logits, sizes, encoded.truncated, strict=True):
                    yield Verdict.from_logits(*row, self.record.temperature)
                first_row += len(chunk)

    def evaluate(self, rows: Dataset) -> dict[str, float]:
        """Return `classification_scores`, `rows` and `truncated` for labelled rows, each in its own label system."""
        labels, sizes = schema.verification_labels(rows)
        claims, evidence = (schema.texts(rows, name).to_pylist() for name in ("claim", "evidence"))
        verdicts = self.predict(claims, evidence, sizes.tolist())
        scores = classification_scores(labels, [LABELS.index(verdict.label) for verdict in verdicts])
        return {"rows": len(rows), **scores, "truncated": sum(verdict.truncated for verdict in verdicts)}


def as_row(row: Any, number: int = 0) -> Row:
    """Check one claim's arguments, and join evidence that is a list of sentences."""
    if isinstance(row, Mapping) and {"claim", "evidence"} <= row.keys():
        row = row["claim"], row["evidence"], row.get("num_labels", 3)
    if not isinstance(row, tuple) or len(row) != 3:
        raise DataError(f"Row {number}: each row must be a dict with a 'claim' and its 'evidence', not {row!r:.60}.")
    claim, evidence, num_labels = row
    if isinstance(evidence, list | tuple) and all(isinstance(sentence, str) for sentence in evidence):
        evidence = " ".join(evidence)
    evidence = "" if evidence is None else evidence
    if not isinstance(claim, str) or not isinstance(evidence, str):
        kinds = f"{type(claim).__name__} and {type(evidence).__name__}"
        raise DataError(f"Row {number}: the claim and the evidence must be text, and are {kinds}.")
    return claim, evidence, len(label_system(num_labels))
