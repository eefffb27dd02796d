"""Count the n-grams of a column of text. Each distinct text is read once, however many rows repeat it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nkt_hf.data.schema import codes

STOP_WORDS = 10
_NOT_A_WORD = r"[^\p{L}\p{M}\p{N}_]+"  # Words are letters, digits and marks, such as Hindi's vowel signs.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_TEXTS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Ngrams:
    """The bigrams of some rows, and optionally their single words.

    Attributes:
        text: For each row, the index of its distinct text.
        counts: Occurrences, of shape (distinct texts, n-grams).
        words: The vocabulary.
        keys: Each n-gram's id: `first * len(words) + second` for a bigram, and `-1 - word` for a word.
    """

    text: np.ndarray
    counts: sparse.csr_array
    words: pa.Array
    keys: np.ndarray

    def names(self, bigrams: np.ndarray) -> list[str]:
        keys = self.keys[bigrams]
        parts = np.where(keys < 0, -1 - keys, np.divmod(keys, len(self.words) or 1))
        first, second = (self.words.take(part).to_pylist() for part in parts)
        return [a if key < 0 else f"{a} {b}" for a, b, key in zip(first, second, keys, strict=True)]

    def by_label(self, labels: np.ndarray, num_labels: int, weights: np.ndarray | None = None) -> np.ndarray:
        """Return counts of shape (n-grams, labels), with each row counted `weights` times."""
        size = self.counts.shape[0] * num_labels
        rows = np.bincount(self.text.astype(np.int64) * num_labels + labels, weights, minlength=size)
        return self.counts.T @ rows.reshape(-1, num_labels)


def count_bigrams(texts: pa.ChunkedArray) -> Ngrams:
    """Lower-case and tokenize the texts, drop the ten commonest tokens, and then count adjacent pairs."""
    text, distinct = codes(texts)
    owner, token, words = _tokens(distinct)
    frequency = np.bincount(token, np.bincount(text)[owner], minlength=len(words))
    ranks = pa.table({"frequency": frequency, "word": words})
    common = (
        pc.select_k_unstable(ranks, STOP_WORDS, [("frequency", "descending"), ("word", "ascending")])
        if len(words)
        else []
    )
    is_common = np.zeros(len(words), dtype=bool)
    is_common[np.asarray(common, dtype=np.int64)] = True
    kept = ~is_common[token]
    return _counted(text, len(distinct), words, *_pairs(owner[kept], token[kept], len(words)))


def count_words_and_bigrams(texts: pa.ChunkedArray) -> Ngrams:
    """Count every word and every adjacent pair. In a script without spaces, each character is a word."""
    text, distinct = codes(texts)
    owner, token, words = _tokens(pc.replace_substring_regex(distinct, _UNSPACED, r" \0 "))
    owners, keys = _pairs(owner, token, len(words))
    return _counted(text, len(distinct), words, np.concatenate([owners, owner]), np.concatenate([keys, -1 - token]))


def _pairs(owner: np.ndarray, token: np.ndarray, vocabulary: int) -> tuple[np.ndarray, np.ndarray]:
    adjacent = owner[1:] == owner[:-1]
    return owner[1:][adjacent], token[:-1][adjacent].astype(np.int64) * vocabulary + token[1:][adjacent]


def _counted(text: np.ndarray, texts: int, words: pa.Array, owners: np.ndarray, keys: np.ndarray) -> Ngrams:
    ngram, distinct = codes(pa.chunked_array([keys]))
    counts = sparse.csr_array((np.ones(len(ngram), dtype=np.int32), (owners, ngram)), shape=(texts, len(distinct)))
    return Ngrams(text, counts, words, distinct.to_numpy())


def _tokens(texts: pa.Array) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """Return each token's text index, each token's word id, and the vocabulary."""
    owners, tokens = [], []
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        split = pc.split_pattern_regex(pc.utf8_lower(texts.slice(start, _TEXTS_AT_ONCE)), _NOT_A_WORD)
        flat = split.flatten()
        is_word = pc.not_equal(flat, "")
        owners.append(pc.list_parent_indices(split).filter(is_word).to_numpy().astype(np.int32) + start)
        tokens.append(flat.filter(is_word).dictionary_encode())
    joined = pa.chunked_array(tokens).combine_chunks()
    return np.concatenate(owners), joined.indices.to_numpy(), joined.dictionary
