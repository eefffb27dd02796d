"""Find the passages that are likely to bear on a claim, by BM25 and a sentence encoder together."""

import logging
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nkt_hf.disk import check_writable, sha256_of
from nkt_hf.documents.finding import Paths, as_paths, find_documents
from nkt_hf.documents.passages import Passage
from nkt_hf.documents.readers import check_readable
from nkt_hf.documents.splitting import read_passages
from nkt_hf.errors import DataError, OptionError
from nkt_hf.models import defaults
from nkt_hf.models.weights import model_name
from nkt_hf.progress import tracked
from nkt_hf.retrieval.scale import Scale
from nkt_hf.retrieval.scores import Encoder, WordScores
from nkt_hf.retrieval.storage import FORMAT_VERSION, INDEX_NAME, read_index, write_index
from nkt_hf.text import without_surrogates

logger = logging.getLogger(__name__)

DENSE_WEIGHT = 0.7
_SCORES_AT_ONCE = 2**23
_HOLDS_CLAIMS = "it is a table of claims, which are no evidence for themselves."


@dataclass(frozen=True)
class Scores:
    """One claim's score for every passage. `dense` is a cosine, and None without an encoder."""

    bm25: np.ndarray
    dense: np.ndarray | None
    scale: Scale = field(default_factory=Scale)

    @cached_property
    def similarity(self) -> np.ndarray | None:
        """The cosine, on the default encoder's scale."""
        return None if self.dense is None else self.scale(self.dense)

    @cached_property
    def fused(self) -> np.ndarray:
        """A weighted mean of the similarity and of BM25 as a share of its best."""
        words = self.bm25 / (self.bm25.max() or 1)
        return words if self.similarity is None else DENSE_WEIGHT * self.similarity + (1 - DENSE_WEIGHT) * words


@dataclass(frozen=True, eq=False)
class PassageIndex:
    """Passages that can be searched. Make one with `from_texts`, `from_documents` or `load`.

    Attributes:
        passages: The passages. A `Hit.index` is a place in this list.
        encoder: The sentence encoder, or None for BM25 alone.
        vectors: The encoder's vector of each passage.
        documents: The files and folders that the passages came from.
        hashes: The SHA-256 of each file that was read, by its name.
        unreadable: Why each of the other files was not.
        format_version: 1 for an older index whose documents are gone. It is searched and read by the rules of its time.

    Example:
        >>> nkt_hf.PassageIndex.from_documents("reports/").save("reports.index")
        >>> nkt_hf.PassageIndex.load("reports.index").passages[0].text
        'The new quay opened in May.'
        >>> len(nkt_hf.PassageIndex.from_texts(["Mars is red.", "Venus is hot."], encoder=None))
        2
    """

    passages: Sequence[Passage] = field(repr=False)
    encoder: Encoder | None
    vectors: np.ndarray | None = field(default=None, repr=False)
    documents: Sequence[str] = ()
    hashes: dict[str, str] = field(default_factory=dict, repr=False)
    unreadable: dict[str, str] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    @classmethod
    def from_texts(cls, texts: Sequence[str], encoder: str | Encoder | None = defaults.ENCODER) -> "PassageIndex":
        """Index texts as they are, one passage each."""
        return cls.from_passages([Passage(text) for text in checked_texts(texts, "passages")], encoder)

    @classmethod
    def from_passages(cls, passages: Sequence[Passage], encoder: str | Encoder | None) -> "PassageIndex":
        return cls([], as_encoder(encoder))._with(passages)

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
        if store is not None and not Path(store, INDEX_NAME).exists():
            check_writable(Path(store))
        roots = [str(path.absolute()) for path in as_paths(documents)]
        old = cls([], as_encoder(encoder))
        if store is not None and Path(store, INDEX_NAME).exists():
            stored = cls._read(Path(store))
            same = _name(stored.encoder) == _name(old.encoder)
            old = replace(stored, encoder=old.encoder, vectors=stored.vectors if same else None)
        index = old._refreshed(roots, store)
        if store is not None and index._differs_from(old):
            index.save(store)
        return index

    @classmethod
    def load(
        cls, folder: str | PathLike[str], device: str | None = None, precision: str | None = None
    ) -> "PassageIndex":
        """Open a saved index, and update it in its folder if its documents are still there and have changed."""
        index = cls._read(Path(folder))
        index = replace(index, encoder=index.encoder and replace(index.encoder, device=device, precision=precision))
        if gone := [path for path in index.documents if not Path(path).exists()]:
            logger.warning("%s is not here, so the index is used as it was saved.", gone[0])
        updated = (
            index._refreshed(index.documents, folder) if index.documents and not gone else index._with(index.passages)
        )
        if updated._differs_from(index):
            try:
                updated.save(folder)
            except OSError as error:
                logger.warning("The update cannot be saved to %s, and holds for this run only: %s", folder, error)
        return updated

    def save(self, folder: str | PathLike[str]) -> None:
        facts = {"encoder": _name(self.encoder), "documents": list(self.documents), "hashes": self.hashes}
        write_index(Path(folder), self.passages, self.vectors, {"format_version": self.format_version, **facts})

    def without(self, files: Sequence[Path]) -> "PassageIndex":
        """Leave out the documents that are these files or copies of them, and name them in `unreadable`."""
        digests = set(map(sha256_of, files)) if self.hashes else set()
        names = {name for name, digest in self.hashes.items() if digest in digests}
        if not names:
            return self
        logger.warning("Skipped %s: %s", ", ".join(sorted(names)), _HOLDS_CLAIMS)
        kept = [at for at, passage in enumerate(self.passages) if passage.file not in names]
        if not kept:
            raise DataError("There are no documents but the file of the claims.")
        return replace(
            self,
            passages=[self.passages[at] for at in kept],
            vectors=None if self.vectors is None else self.vectors[kept],
            hashes={name: digest for name, digest in self.hashes.items() if name not in names},
            unreadable=self.unreadable | dict.fromkeys(names, _HOLDS_CLAIMS),
        )

    def __len__(self) -> int:
        return len(self.passages)

    def scores(self, claims: Sequence[str]) -> Iterator[Scores]:
        """Yield each claim's scores, holding those of a few claims at a time."""
        scale = self.encoder.scale if self.encoder and self.format_version > 1 else Scale()
        step = min(256, max(1, _SCORES_AT_ONCE // len(self)))
        for start in tracked(range(0, len(claims), step), "Searching", "batches"):
            part = claims[start : start + step]
            dense = self.encoder.claims(part) @ self.vectors.T if self.encoder and self.vectors is not None else None
            for row, bm25 in enumerate(self._words(part)):
                yield Scores(bm25, None if dense is None else dense[row], scale)

    def best(self, scores: np.ndarray, count: int, among: np.ndarray | None = None) -> np.ndarray:
        """Return the places of the `count` highest scores, which are those of the passages `among`, or of all.

        Ties go by a hash of the text, so where a passage stands in the list never helps it.
        """
        if count < 1:
            raise OptionError(f"The number of passages to return must be at least 1, not {count}.")
        places = np.flatnonzero(scores >= np.partition(scores, -count)[-count]) if count < len(scores) else None
        places = np.arange(len(scores)) if places is None else places
        ties = self._tie_breakers[places if among is None else among[places]]
        return places[np.lexsort((ties, -scores[places]))[:count]]

    def _differs_from(self, other: "PassageIndex") -> bool:
        own, others = ((one.passages, one.hashes, list(one.documents), one.format_version) for one in (self, other))
        return own != others or self.vectors is not other.vectors

    @cached_property
    def _words(self) -> WordScores:
        texts = [passage.full_text for passage in self.passages]
        return WordScores(texts, shortest=2 if self.format_version == 1 else 1)

    @cached_property
    def _tie_breakers(self) -> np.ndarray:
        return np.array([zlib.crc32(without_surrogates(passage.text).encode()) for passage in self.passages])

    @classmethod
    def _read(cls, folder: Path) -> "PassageIndex":
        passages, vectors, facts = read_index(folder)
        version = facts["format_version"]
        encoder = Encoder(facts["encoder"], adds_prefixes=version > 1) if facts["encoder"] else None
        return cls(passages, encoder, vectors, facts["documents"], facts["hashes"], format_version=version)

    def _with(self, passages: Sequence[Passage]) -> "PassageIndex":
        """Return the index of other passages, encoding only the texts that this one lacks."""
        if not passages:
            raise DataError("There are no passages to index.")
        if self.encoder is None:
            return replace(self, passages=passages, vectors=None)
        old = self.vectors
        if old is not None:  # A model may have been trained further under the same name.
            now = self.encoder.passages([self.passages[0].full_text])[0]
            old = old if now.shape == old[0].shape and now @ old[0] > 0.99 else None
        if old is not None and passages == self.passages:
            return self
        rows = {passage.full_text: row for row, passage in enumerate(self.passages)} if old is not None else {}
        parts = [] if old is None else [old]
        texts = [passage.full_text for passage in passages]
        if new := list(dict.fromkeys(text for text in texts if text not in rows)):
            rows |= {text: row for row, text in enumerate(new, sum(map(len, parts)))}
            parts.append(self.encoder.passages(new))
        vectors = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return replace(self, passages=passages, vectors=vectors[[rows[text] for text in texts]])

    def _refreshed(self, roots: Sequence[str], store: str | PathLike[str] | None) -> "PassageIndex":
        if self.format_version < FORMAT_VERSION:
            return self._upgraded(roots, store)
        known = defaultdict(list)
        for passage in self.passages:
            known[passage.file].append(passage)
        passages, hashes, unreadable = [], {}, {}
        for name, path in tracked(find_documents(roots).items(), "Reading", "files"):
            if store is not None and path == Path(store, INDEX_NAME).absolute():
                continue
            try:
                check_readable(path)
                digest = sha256_of(path)
                own = known[name] if self.hashes.get(name) == digest else read_passages(path, name)
                if str(path) not in roots and _is_table_of_claims(path, own):
                    raise DataError(f"{_HOLDS_CLAIMS} To read it all the same, name the file itself.")
                passages += own
                hashes[name] = digest
            except (DataError, OSError) as error:
                unreadable[name] = str(getattr(error, "strerror", None) or error)
                logger.warning("Skipped %s: %s", name, unreadable[name])
        if not passages:
            raise DataError(f"There is no readable document in {', '.join(roots)}.")
        changed = sorted({name for name, _ in self.hashes.items() ^ hashes.items()})
        if self.hashes and changed:
            more = f" and {len(changed) - 5:,} more" if len(changed) > 5 else ""
            logger.warning("Changed since the index was saved: %s%s. It is updated.", ", ".join(changed[:5]), more)
        return replace(self._with(passages), documents=roots, hashes=hashes, unreadable=unreadable)

    def _upgraded(self, roots: Sequence[str], store: str | PathLike[str] | None) -> "PassageIndex":
        """Read every document again, as an older index has no context. If one no longer reads, nothing changes."""
        encoder = self.encoder and replace(self.encoder, adds_prefixes=True)
        has_same_roots = list(roots) == list(self.documents)
        try:
            upgraded = PassageIndex([], encoder)._refreshed(roots, store)
        except DataError as error:
            if not has_same_roots:
                raise
            return self._as_saved(str(error))
        lost = [f"{name}: {why}" for name, why in upgraded.unreadable.items() if name in self.hashes]
        if lost and has_same_roots:
            return self._as_saved(lost[0])
        if not lost:
            logger.warning("The index has an older format, so its documents were read again. It is updated.")
        return upgraded

    def _as_saved(self, reason: str) -> "PassageIndex":
        logger.warning("The index has an older format, and is used as it was saved, because of this: %s", reason)
        return self._with(self.passages)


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


def _is_table_of_claims(path: Path, passages: Sequence[Passage]) -> bool:
    """A sheet of claims, or of their verdicts, is often kept in the folder of the documents."""
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx", ".json", ".jsonl"):
        return False
    # In JSON, a sentence is not a cell. Its field's name ends its context.
    return any(
        name.casefold() == "claim"
        for passage in passages
        for name in passage.columns or re.split(", | > ", passage.context)[-1:]
    )


def _name(encoder: Encoder | None) -> str | None:
    return None if encoder is None else model_name(encoder.name) if Path(encoder.name).is_dir() else encoder.name
