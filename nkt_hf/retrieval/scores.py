"""The first stage's two scores of a claim against every passage: BM25, and a sentence encoder's cosine."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import Stemmer

from nkt_hf.documents.languages import IDEOGRAPH
from nkt_hf.models.batching import map_by_length
from nkt_hf.models.matmul.routing import quick_linears
from nkt_hf.models.precision import Device, weight_dtype
from nkt_hf.models.weights import STOCK_LAYERS, explained, model_name
from nkt_hf.progress import tracked, without_progress
from nkt_hf.retrieval.scale import Scale
from nkt_hf.text import without_superscripts, without_surrogates, word_character

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

_TEXTS_AT_ONCE = 1024
_TEXTS_PER_BATCH = 32
_TINY = 1e-12
_CLITIC = re.compile(r"(?<=\w)['’][st]\b")
_GROUPED_DIGITS = re.compile(r"(?<![\d.,])\d{1,3}(?:[,\u00a0\u202f\u2009]\d{2,3}){0,5}[,\u00a0\u202f\u2009]\d{3}(?!\d)")
_IDEOGRAPH_AND_NEXT = re.compile(f"({IDEOGRAPH})(?=({IDEOGRAPH})?)")
# These encoders were trained with a prefix on each text, which their configs do not give.
_E5 = re.compile(r"(?:^|[-/_])e5-(?:small|base|large)(?!.*instruct)")
_E5_PROMPTS = {"query": "query: ", "document": "passage: "}


def stems(texts: Sequence[str], as_ids: bool = False) -> Any:
    """Return each text's lower-cased word stems, without English stop words. The 2 of Pier 2 is kept.

    In Chinese and Japanese, each character counts as a word, and so does each pair of neighbours.

    >>> stems(["Pier 2 cost 71,000.", "2号码头"])
    [['pier', '2', 'cost', '71000'], ['2', '号', '号码', '码', '码头', '头']]
    """
    import bm25s

    pattern, stemmer = f"{word_character()}+", Stemmer.Stemmer("english")
    texts = [_CLITIC.sub("", without_superscripts(text)) for text in texts]
    texts = [_GROUPED_DIGITS.sub(lambda number: re.sub(r"\D", "", number[0]), text) for text in texts]
    texts = [_IDEOGRAPH_AND_NEXT.sub(_alone_and_paired, text) for text in texts]
    return bm25s.tokenize(texts, token_pattern=pattern, stemmer=stemmer, return_ids=as_ids, show_progress=False)


def _alone_and_paired(found: re.Match[str]) -> str:
    return f" {found[1]} {found[1]}{found[2]} " if found[2] else f" {found[1]} "


def needs_prefixes(encoder: str) -> bool:
    return bool(_E5.search(encoder.lower()))


class WordScores:
    """BM25 over some texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        import bm25s

        self._size, self._index = len(texts), bm25s.BM25()
        tokens = stems(texts, as_ids=True)
        self._has_words = any(tokens.vocab)
        if self._has_words:
            self._index.index(tokens, show_progress=False)

    def __call__(self, claims: Sequence[str]) -> np.ndarray:
        """Return the scores, of shape (claims, texts)."""
        scores = np.zeros((len(claims), self._size), dtype=np.float32)
        for row, words in enumerate(stems(claims)):
            if self._has_words and any(words):
                scores[row] = self._index.get_scores(words)
        return scores


@dataclass(frozen=True)
class Encoder:
    """A sentence-transformers model, loaded when it is first used. Its vectors have length 1."""

    name: str
    device: Device = None
    precision: str | None = None

    @cached_property
    def _model(self) -> "SentenceTransformer":
        from sentence_transformers import SentenceTransformer

        name = model_name(self.name)
        device = None if self.device is None else str(self.device)
        with explained(f"the encoder {name}"):
            model = SentenceTransformer(name, device=device, model_kwargs={"use_safetensors": True, **STOCK_LAYERS})
        if needs_prefixes(name) and not any(model.prompts.values()):
            model.prompts = dict(_E5_PROMPTS)
        return model.to(weight_dtype(self.precision, model))

    @cached_property
    def scale(self) -> Scale:
        return Scale.measured(self.claims, self.passages)

    def claims(self, claims: Sequence[str]) -> np.ndarray:
        return self._vectors(self._model.encode_query, claims)

    def passages(self, texts: Sequence[str]) -> np.ndarray:
        starts = tracked(range(0, len(texts), _TEXTS_AT_ONCE), "Encoding passages", "batches")
        encode = self._model.encode_document
        return np.concatenate([self._vectors(encode, texts[start : start + _TEXTS_AT_ONCE]) for start in starts])

    def _vectors(self, encode: Callable[..., np.ndarray], texts: Sequence[str]) -> np.ndarray:
        texts = [without_superscripts(without_surrogates(text)) for text in texts]
        # Sort by tokens. sentence-transformers sorts by characters, which leaves over a quarter of a batch as padding.
        mask = self._model.preprocess(texts).get("attention_mask")
        lengths = map(len, texts) if mask is None else mask.sum(1).tolist()
        encode = partial(encode, show_progress_bar=False)
        with quick_linears(self._model.device), without_progress():
            vectors = np.stack(map_by_length(encode, texts, lengths, _TEXTS_PER_BATCH, "Encoding"))
        # Normalize here, because in bf16 the model's own lengths are slightly off.
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=_TINY)
