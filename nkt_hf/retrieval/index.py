"""Retrieve the passages that are relevant to a claim, by BM25 and a sentence encoder together."""

import logging
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nkt_hf.disk import check_writable, sha256_of
from nkt_hf.documents.collection import HOLDS_CLAIMS, Collection, read_collection
from nkt_hf.documents.finding import Paths, as_paths
from nkt_hf.documents.passages import Passage
from nkt_hf.errors import DataError, OptionError
from nkt_hf.models import defaults
from nkt_hf.models.weights import model_name
from nkt_hf.progress import tracked
from nkt_hf.retrieval.scores import Encoder, WordScores
from nkt_hf.retrieval.storage import INDEX_NAME, read_index, write_index
from nkt_hf.text import without_surrogates

logger = logging.getLogger(__name__)

DENSE_WEIGHT = 0.7
_SCORES_AT_ONCE = 2**23


@dataclass(frozen=True)
class Scores:
    """One claim's score for every passage.

    `dense` is the cosine, and `similarity` is that on the default encoder's scale. Both are None without an encoder.
    """

    bm25: np.ndarray
    dense: np.ndarray | None = None
    similarity: np.ndarray | None = None

    @cached_property
    def fused(self) -> np.ndarray:
        """The weighted mean of the similarity and of BM25 divided by its maximum."""
        words = self.bm25 / (self.bm25.max() or 1)
        return words if self.similarity is None else DENSE_WEIGHT * self.similarity + (1 - DENSE_WEIGHT) * words


@dataclass(frozen=True, eq=False)
class PassageIndex(Collection):
    """Passages that can be searched. Make one with `from_texts`, `from_documents` or `load`.

    Attributes:
        passages: The passages. `Hit.index` is an index into this list.
        encoder: The sentence encoder, or None for BM25 alone.
        vectors: The encoder's vector of each passage.
        documents: The files and folders that the passages came from.
        unreadable: Each file or page that could not be read, with the cause.

    Example:
        >>> nkt_hf.PassageIndex.from_documents("reports/").save("reports.index")
        >>> nkt_hf.PassageIndex.load("reports.index").passages[0].text
        'The new quay opened in May.'
        >>> len(nkt_hf.PassageIndex.from_texts(["Mars is red.", "Venus is hot."], encoder=None))
        2
    """

    encoder: Encoder | None
    vectors: np.ndarray | None = field(default=None, repr=False)

    @classmethod
    def from_texts(cls, texts: Sequence[str], encoder: str | Encoder | None = defaults.ENCODER) -> "PassageIndex":
        """Index texts as they are, one passage each."""
        return cls.from_passages([Passage(text) for text in checked_texts(texts, "passages")], encoder)

    @classmethod
    def from_passages(cls, passages: Sequence[Passage], encoder: str | Encoder | None) -> "PassageIndex":
        return cls([], as_encoder(encoder))._with(Collection(passages))

    @classmethod
    def from_documents(
        cls,
        documents: Paths,
        encoder: str | Encoder | None = defaults.ENCODER,
        store: str | PathLike[str] | None = None,
    ) -> "PassageIndex":
        """Index files and folders. A file that cannot be read is named in the log and in `unreadable`.

        With `store`, the index is kept in that folder, and only what has changed since is read and encoded again.
        """
        old = cls([], as_encoder(encoder))
        path = None if store is None else Path(store, INDEX_NAME).absolute()
        if path and path.exists():
            stored, name, vectors = read_index(path.parent)
            old = replace(old, **vars(stored), vectors=vectors if name == _name(old.encoder) else None)
        elif path:
            check_writable(path.parent)
        index = old._with(read_collection([str(root.absolute()) for root in as_paths(documents)], old, skipped=path))
        if path and index._differs_from(old):
            index.save(path.parent)
        return index

    @classmethod
    def load(
        cls, folder: str | PathLike[str], device: str | None = None, precision: str | None = None
    ) -> "PassageIndex":
        """Open a saved index, and update it in its folder if its documents are still there and have changed."""
        collection, name, vectors = read_index(Path(folder))
        index = cls(**vars(collection), encoder=Encoder(name, device, precision) if name else None, vectors=vectors)
        if gone := [path for path in index.documents if not Path(path).exists()]:
            logger.warning("%s is not here, so the index is used as it was saved.", gone[0])
        elif index.documents:
            collection = read_collection(index.documents, index, skipped=Path(folder, INDEX_NAME).absolute())
        updated = index._with(collection)
        if updated._differs_from(index):
            try:
                updated.save(folder)
            except OSError as error:
                logger.warning("The update cannot be saved to %s, and holds for this run only: %s", folder, error)
        return updated

    def save(self, folder: str | PathLike[str]) -> None:
        write_index(Path(folder), self, _name(self.encoder), self.vectors)

    def without(self, files: Sequence[Path]) -> "PassageIndex":
        """Leave out the documents that are these files or copies of them, and name them in `unreadable`."""
        digests = set(map(sha256_of, files)) if self.hashes else set()
        names = {name for name, digest in self.hashes.items() if digest in digests}
        if not names:
            return self
        logger.warning("Skipped %s: %s", ", ".join(sorted(names)), HOLDS_CLAIMS)
        kept = [at for at, passage in enumerate(self.passages) if passage.file not in names]
        if not kept:
            raise DataError("There are no documents but the file of the claims.")
        return replace(
            self,
            passages=[self.passages[at] for at in kept],
            vectors=None if self.vectors is None else self.vectors[kept],
            hashes={name: digest for name, digest in self.hashes.items() if name not in names},
            unreadable=self.unreadable | dict.fromkeys(names, HOLDS_CLAIMS),
        )

    def __len__(self) -> int:
        return len(self.passages)

    def scores(self, claims: Sequence[str]) -> Iterator[Scores]:
        """Yield each claim's scores. They are computed in batches, to bound the memory."""
        step = min(256, max(1, _SCORES_AT_ONCE // len(self)))
        for start in tracked(range(0, len(claims), step), "Searching", "batches"):
            part = claims[start : start + step]
            if self.encoder is None or self.vectors is None:
                yield from map(Scores, self._bm25(part))
            else:
                dense = self.encoder.claims(part) @ self.vectors.T
                yield from map(Scores, self._bm25(part), dense, self.encoder.scale(dense))

    def best(self, scores: np.ndarray, count: int, among: np.ndarray | None = None) -> np.ndarray:
        """Return the indices of the `count` highest scores. `among` lists the scored passages, if not all were scored.

        Ties are broken by a hash of the text, so the order of the passages does not matter.
        """
        if count < 1:
            raise OptionError(f"The number of passages to return must be at least 1, not {count}.")
        lowest = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
        places = np.flatnonzero(scores >= lowest)
        ties = self._tie_breakers[places if among is None else among[places]]
        return places[np.lexsort((ties, -scores[places]))[:count]]

    def _differs_from(self, other: "PassageIndex") -> bool:
        has_changed = any(getattr(self, one.name) != getattr(other, one.name) for one in fields(Collection))
        return has_changed or self.vectors is not other.vectors

    @cached_property
    def _bm25(self) -> WordScores:
        return WordScores([passage.full_text for passage in self.passages])

    @cached_property
    def _tie_breakers(self) -> np.ndarray:
        return np.array([zlib.crc32(without_surrogates(passage.text).encode()) for passage in self.passages])

    def _with(self, collection: Collection) -> "PassageIndex":
        """Return an index of another collection, with the same encoder."""
        if not collection.passages:
            raise DataError("There are no passages to index.")
        vectors = self._vectors_of(collection.passages, self.encoder) if self.encoder else None
        return replace(self, **vars(collection), vectors=vectors)

    def _vectors_of(self, passages: Sequence[Passage], encoder: Encoder) -> np.ndarray:
        """Encode only the texts that this index has no vector for."""
        known: dict[str, np.ndarray] = {}
        if self.vectors is not None:
            # The model may have been trained further under the same name, so one vector is checked.
            first = encoder.passages([self.passages[0].full_text])[0]
            if first.shape == self.vectors[0].shape and first @ self.vectors[0] > 0.99:
                if passages == self.passages:
                    return self.vectors
                known = {passage.full_text: vector for passage, vector in zip(self.passages, self.vectors, strict=True)}
        texts = [passage.full_text for passage in passages]
        if new := list(dict.fromkeys(text for text in texts if text not in known)):
            known |= zip(new, encoder.passages(new), strict=True)
        return np.array([known[text] for text in texts])


def as_encoder(
    encoder: str | PathLike[str] | Encoder | None, device: Any = None, precision: str | None = None
) -> Encoder | None:
    """Return the encoder of a name. None, and the word `none`, mean BM25 alone."""
    if encoder is None or encoder == "none":
        return None
    return encoder if isinstance(encoder, Encoder) else Encoder(str(encoder), device, precision)


def checked_texts(texts: Sequence[str], what: str) -> list[str]:
    if isinstance(texts, str):
        raise DataError(f"The {what} must be a list of texts, and are one string.")
    texts = list(texts)
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise DataError(f"The {what} must be texts, and number {number} is a {type(text).__name__}.")
    return texts


def mine_negatives(
    claims: Sequence[str], pool: Sequence[str], count: int, encoder: str | Encoder | None = defaults.ENCODER
) -> np.ndarray:
    """Return the first stage's best `count` texts of the pool for each claim, for `build_el_corpus(miner=...)`.

    Example:
        >>> nkt_hf.mine_negatives(["Is Venus hot?"], ["Mars is red.", "Venus is hot."], 1, encoder=None).tolist()
        [[1]]
    """
    index = PassageIndex.from_texts(pool, encoder)
    return np.array([index.best(scores.fused, count) for scores in index.scores(claims)])


def _name(encoder: Encoder | None) -> str | None:
    return None if encoder is None else model_name(encoder.name) if Path(encoder.name).is_dir() else encoder.name
