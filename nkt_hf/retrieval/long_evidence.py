"""Fit evidence that is longer than a model's window, by selecting from all of it."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nkt_hf.documents.passages import Passage
from nkt_hf.documents.sources import source_passages
from nkt_hf.errors import OptionError
from nkt_hf.labels import CLAIM_VERIFICATION, EVIDENCE_LEARNING, NEGATIVE, POSITIVE
from nkt_hf.models.backbone import Encoded, Prompter
from nkt_hf.models.checkpoint import load_checkpoint
from nkt_hf.models.precision import Device, ready_to_predict
from nkt_hf.models.registry import backbone_of
from nkt_hf.models.scorer import Scorer
from nkt_hf.progress import without_progress
from nkt_hf.retrieval.index import as_encoder
from nkt_hf.retrieval.scores import Encoder
from nkt_hf.retrieval.selection import CHARACTERS_READ, Ranker, SourceIndex, select, shortlists

SELECT, CUT = "select", "cut"
# The names of `Selector`'s options, which `Verifier`, the training arguments and a study share.
SELECTION_OPTIONS = ("long_evidence", "evidence_encoder", "evidence_ranker")
# The sources that were last used stay indexed, up to this many characters.
_KEPT_CHARACTERS = 2**22
# A server indexes in several threads. The lock is not an attribute, so that a selector can be pickled.
_KEEPING = threading.Lock()


class Selection(NamedTuple):
    """The passages that were selected, the most relevant first, and the one text that they were read as."""

    passages: list[Passage]
    text: str


def check_long_evidence(choice: str) -> None:
    if choice not in (SELECT, CUT):
        raise OptionError(f"long_evidence must be {SELECT} or {CUT}, not {choice!r}.")


class Selector:
    """Chooses what a model reads of a long source.

    Args:
        long_evidence: `select` the sentences that bear on the claim, or `cut` the end as the papers do.
        evidence_encoder: A sentence-transformers model for the first stage. None is BM25 alone.
        evidence_ranker: An `EvidenceRanker`, or the name of one, that reorders the first stage's best sentences.
        device: Where those models run.
    """

    def __init__(
        self,
        long_evidence: str = SELECT,
        evidence_encoder: str | Encoder | None = None,
        evidence_ranker: str | PathLike[str] | Ranker | None = None,
        device: Device = None,
    ) -> None:
        check_long_evidence(long_evidence)
        self.selects = long_evidence == SELECT
        self.encoder = as_encoder(evidence_encoder, device)
        if isinstance(evidence_ranker, str | PathLike):
            evidence_ranker = _NamedRanker(str(evidence_ranker), device)
        self.ranker = evidence_ranker
        self._indexes: dict[str | tuple[Passage, ...], SourceIndex] = {}
        self._characters = 0

    @property
    def identity(self) -> list[object]:
        """What the selections depend on, for a cache's key. A model's folder may be trained again."""
        names = [getattr(model, "name", None) for model in (self.encoder, self.ranker)]
        files = [path for name in names if name and Path(name).is_dir() for path in sorted(Path(name).iterdir())]
        return [self.selects, names, [path.stat().st_mtime_ns for path in files]]

    def index(self, source: str | tuple[Passage, ...]) -> SourceIndex:
        """Return the index of a text, or of passages. Those of recent calls are not split or encoded again."""
        index = self._indexes.get(source)
        if index is None:
            index = SourceIndex.of(source_passages(source) if isinstance(source, str) else source, self.encoder)
        with _KEEPING:
            if self._indexes.pop(source, None) is None:
                self._characters += _size(source)
            while self._indexes and self._characters > _KEPT_CHARACTERS:
                oldest = next(iter(self._indexes))
                self._characters -= _size(oldest)
                del self._indexes[oldest]
            self._indexes[source] = index
        return index

    def shortlists(self, claims: Sequence[str], index: SourceIndex) -> list[dict[int, float]]:
        with without_progress():
            return shortlists(claims, index, self.ranker)

    def encode(
        self,
        prompter: Prompter,
        claims: Sequence[str],
        evidence: Sequence[str],
        sizes: Sequence[int],
        first_row: int = 0,
    ) -> tuple[Encoded, dict[int, Selection]]:
        """Tokenize rows. Also return the passages that were selected, by row. Evidence that fits is left as it is."""
        encoded = prompter.encode(claims, evidence, sizes, first_row)
        rows_of: dict[str, list[int]] = defaultdict(list)
        if self.selects and prompter.record.task == CLAIM_VERIFICATION:
            for row in np.flatnonzero(encoded.truncated).tolist():
                rows_of[evidence[row]].append(row)
        selected = {}
        for text, rows in rows_of.items():
            index = self.index(text)
            if not index.passages:
                continue
            own_claims, own_sizes = [claims[row] for row in rows], [sizes[row] for row in rows]
            places = [
                fitting(prompter, claim, index, select(claim, index, shortlist, CHARACTERS_READ), size)
                for claim, size, shortlist in zip(
                    own_claims, own_sizes, self.shortlists(own_claims, index), strict=True
                )
            ]
            texts = list(map(index.text, own_claims, places))
            shortened = prompter.encode(own_claims, texts, own_sizes)
            for number, row in enumerate(rows):
                selected[row] = Selection([index.passages[at] for at in places[number]], texts[number])
                encoded.input_ids[row] = shortened.input_ids[number]
                if encoded.token_type_ids and shortened.token_type_ids:
                    encoded.token_type_ids[row] = shortened.token_type_ids[number]
        return encoded, selected


def _size(source: str | tuple[Passage, ...]) -> int:
    """Count characters roughly. An index takes some memory however short its text is."""
    return 30_000 + (len(source) if isinstance(source, str) else 200 * len(source))


def fitting(prompter: Prompter, claim: str, index: SourceIndex, places: list[int], num_labels: int = 3) -> list[int]:
    """Drop the least relevant passages until the others fit the window. Cutting their text might lose the best one."""
    while len(places) > 1 and prompter.encode([claim], [index.text(claim, places)], [num_labels]).truncated[0]:
        places = places[:-1]
    return places


@dataclass(frozen=True)
class _NamedRanker:
    """A ranker that is loaded when it is first needed, so that rows which all fit never wait for it."""

    name: str
    device: Device

    @cached_property
    def _loaded(self) -> tuple[Prompter, Scorer]:
        loaded = load_checkpoint(self.name, task=EVIDENCE_LEARNING)
        model = ready_to_predict(loaded.model, self.device)
        prompter = backbone_of(model).prompter(model, loaded.tokenizer, loaded.record)
        return prompter, Scorer(model, prompter.label_ids())

    def score(self, claims: Sequence[str], passages: Sequence[str]) -> np.ndarray:
        prompter, scorer = self._loaded
        encoded = prompter.encode(claims, passages, [2] * len(claims))
        logits = scorer.logits(encoded.input_ids, token_type_ids=encoded.token_type_ids)
        return logits[:, POSITIVE] - logits[:, NEGATIVE]
