"""Rank passages as evidence for a claim (NKT section 4.3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizerBase

from nkt_hf.errors import DataError, OptionError
from nkt_hf.inference.reader import PairReader
from nkt_hf.labels import EVIDENCE_LEARNING, NEGATIVE, POSITIVE
from nkt_hf.models import defaults
from nkt_hf.models.adapters import Model
from nkt_hf.models.record import ModelRecord
from nkt_hf.retrieval.index import PassageIndex, as_encoder, checked_texts
from nkt_hf.retrieval.scores import Encoder

DEPTH = 5
FIRST_STAGE_WEIGHT = 20.0
_READ_ALL_UP_TO = 50


@dataclass(frozen=True)
class Hit:
    """A ranked passage.

    Attributes:
        index: Its place in the list or the index that was searched.
        text: Its text.
        score: The model's log-odds that it is relevant, in fp32. With two stages, the first stage's score is added.
        file: The document that it came from, if any.
        position: Where it starts there.
        context: The headings above it, and for a table's row the columns' names.

    Example:
        >>> [hit] = nkt_hf.EvidenceRanker.from_pretrained().rank("Mars has moons.", ["Mars has two moons."])
        >>> hit.index, hit.text
        (0, 'Mars has two moons.')
    """

    index: int
    text: str
    score: float
    file: str | None = None
    position: str | None = None
    context: str = ""


class EvidenceRanker(PairReader):
    """Finds the passages that bear on a claim, whether for it or against it.

    A first stage (BM25 and a sentence encoder) picks a few passages, and the model reads those. The model is an NKT+EL
    checkpoint or a cross-encoder.

    Args:
        encoder: The first stage's sentence-transformers model, for passages given as a list. None is BM25 alone.
        depth: How many passages the model reads for each claim, unless more are asked for.

    The other arguments are `PairReader`'s.

    Example:
        >>> nkt_hf.EvidenceRanker.from_pretrained(depth=10).record.task
        'evidence_learning'
    """

    task = EVIDENCE_LEARNING
    default_model = defaults.RANKER
    _progress_title = "Ranking"

    def __init__(
        self,
        model: Model,
        tokenizer: PreTrainedTokenizerBase,
        record: ModelRecord | None = None,
        *,
        encoder: str | Encoder | None = defaults.ENCODER,
        depth: int = DEPTH,
        **options: Any,
    ) -> None:
        if depth < 1:
            raise OptionError(f"depth must be at least 1, not {depth}.")
        super().__init__(model, tokenizer, record, **options)
        self.depth = depth
        self.encoder = as_encoder(encoder, model.device, self.scorer.precision)
        self._last: tuple[list[str], PassageIndex] | None = None

    def score(self, claims: Sequence[str], passages: Sequence[str]) -> np.ndarray:
        """Return the log-odds that each passage is relevant to the claim beside it.

        Example:
            >>> nkt_hf.EvidenceRanker.from_pretrained().score(["Mars has moons."], ["Venus is hot."]).shape
            (1,)
        """
        claims, passages = checked_texts(claims, "claims"), checked_texts(passages, "passages")
        if len(claims) != len(passages):
            raise DataError(f"Got {len(claims)} claims and {len(passages)} passages. Give one for each claim.")
        rows = ((claim, passage, 2) for claim, passage in zip(claims, passages, strict=True))
        return np.array([one.logits[POSITIVE] - one.logits[NEGATIVE] for one in self._read(rows, len(claims))])

    def rank(
        self, claim: str, passages: Sequence[str] | PassageIndex, top_k: int = 5, exhaustive: bool | None = None
    ) -> list[Hit]:
        """Return the `top_k` best passages for a claim, best first, or all of them if there are fewer.

        Args:
            claim: The claim.
            passages: Texts, or an index of them.
            top_k: How many to return.
            exhaustive: Have the model read every passage and decide alone, as in the paper. By default it does so for
                a list of up to 50 texts.

        Example:
            >>> ranker = nkt_hf.EvidenceRanker.from_pretrained()
            >>> best, other = ranker.rank("Mars has no moons.", ["Venus is hot.", "Mars has two moons."])
            >>> best.score >= other.score
            True
        """
        return self.rank_many([claim], passages, top_k, exhaustive)[0]

    def rank_many(
        self,
        claims: Sequence[str],
        passages: Sequence[str] | PassageIndex,
        top_k: int = 5,
        exhaustive: bool | None = None,
    ) -> list[list[Hit]]:
        """Do `rank` for each of the claims, in batches.

        Example:
            >>> index = nkt_hf.PassageIndex.from_documents("reports/")
            >>> found = nkt_hf.EvidenceRanker.from_pretrained().rank_many(["The quay is open.", "It is May."], index, 1)
            >>> [hits[0].file for hits in found]
            ['harbour.txt', 'harbour.txt']
        """
        claims = checked_texts(claims, "claims")
        if top_k < 1:
            raise OptionError(f"top_k must be at least 1, not {top_k}.")
        if isinstance(passages, PassageIndex):
            index = passages
        else:
            texts = checked_texts(passages, "passages")
            if not texts:
                return [[] for _ in claims]
            if exhaustive is None:
                exhaustive = len(texts) <= _READ_ALL_UP_TO
            index = PassageIndex.from_texts(texts, None) if exhaustive else self._index_of(texts)
        if exhaustive:
            candidates = [np.arange(len(index))] * len(claims)
            first_stage = [np.zeros(len(index))] * len(claims)
        else:
            candidates, first_stage = shortlists(index, claims, max(self.depth, top_k))
        log_odds = self.score_lists(claims, index, candidates)
        scores = map(combined, log_odds, first_stage)
        return [hits(index, among, own, top_k) for among, own in zip(candidates, scores, strict=True)]

    def score_lists(self, claims: Sequence[str], index: PassageIndex, lists: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return the log-odds of each claim's own list of passages."""
        repeated = [claim for claim, among in zip(claims, lists, strict=True) for _ in among]
        scores = self.score(repeated, [index.passages[place].full_text for among in lists for place in among])
        return np.split(scores, np.cumsum([len(among) for among in lists]))[:-1] if lists else []

    def _index_of(self, texts: list[str]) -> PassageIndex:
        """Keep the last index, so that a loop over claims encodes its list of passages only once."""
        if self._last is None or self._last[0] != texts:
            self._last = texts, PassageIndex.from_texts(texts, self.encoder)
        return self._last[1]


def shortlists(index: PassageIndex, claims: Sequence[str], count: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return the first stage's best passages for each claim, and their scores."""
    lists, first = [], []
    for scores in index.scores(claims):
        lists.append(index.best(scores.fused, count))
        first.append(scores.fused[lists[-1]])
    return lists, first


def combined(log_odds: np.ndarray, fused: np.ndarray) -> np.ndarray:
    """Add the scores of the two stages. They err on different passages, so the sum ranks better than either."""
    return log_odds + FIRST_STAGE_WEIGHT * fused


def hits(index: PassageIndex, among: np.ndarray, scores: np.ndarray, top_k: int) -> list[Hit]:
    """Return the best of the passages `among`, which have these scores."""
    found = []
    for place in index.best(scores, top_k, among):
        passage = index.passages[among[place]]
        source = passage.file, passage.position, passage.shown_context
        found.append(Hit(int(among[place]), passage.text, float(scores[place]), *source))
    return found
