"""The two ways in which the first stage compares a claim with every passage: by words, and by meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bm25s
import numpy as np
import Stemmer
import torch
from tqdm.auto import tqdm

from nkt_hf.models.checkpoint import explained, model_name
from nkt_hf.models.forward import has_bf16

_TEXTS_AT_ONCE = 4096


def stems(texts: Sequence[str], as_ids: bool = False) -> Any:
    """Return each text's lower-cased word stems, without English stop words."""
    return bm25s.tokenize(list(texts), stemmer=Stemmer.Stemmer("english"), return_ids=as_ids, show_progress=False)


class WordScores:
    """BM25 over some texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._size, self._index = len(texts), bm25s.BM25()
        tokens = stems(texts, as_ids=True)
        self._has_words = any(tokens.vocab)
        if self._has_words:
            self._index.index(tokens, show_progress=False)

    def __call__(self, claims: Sequence[str]) -> np.ndarray:
        """Return the scores as claims by texts."""
        scores = np.zeros((len(claims), self._size), dtype=np.float32)
        for row, words in enumerate(stems(claims)):
            if self._has_words and any(words):
                scores[row] = self._index.get_scores(words)
        return scores


@dataclass(frozen=True)
class Encoder:
    """A sentence-transformers model, loaded when it is first used. Its vectors have length 1."""

    name: str
    device: Any = None
    precision: str | None = None

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        name, device = model_name(self.name), self.device and str(self.device)
        with explained(f"the encoder {name}"):
            model = SentenceTransformer(name, device=device, model_kwargs={"use_safetensors": True})
        bf16 = self.precision == "bf16" or (self.precision is None and has_bf16(model.device))
        return model.to(torch.bfloat16 if bf16 else torch.float32)

    def claims(self, claims: Sequence[str]) -> np.ndarray:
        return _unit(self._model.encode_query(_whole(claims), show_progress_bar=False))

    def passages(self, texts: Sequence[str]) -> np.ndarray:
        parts = []
        with tqdm(total=len(texts), desc="Indexing", unit=" passages", delay=2, leave=False) as progress:
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                part = _whole(texts[start : start + _TEXTS_AT_ONCE])
                parts.append(_unit(self._model.encode_document(part, show_progress_bar=False)))
                progress.update(len(part))
        return np.concatenate(parts)


def _whole(texts: Sequence[str]) -> list[str]:
    return [text.encode(errors="replace").decode() for text in texts]


def _unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
