"""Read folders of documents, and later read again only the files that have changed."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nkt_hf.disk import sha256_of
from nkt_hf.documents.finding import find_documents
from nkt_hf.documents.passages import Passage
from nkt_hf.documents.readers import NEEDS_OCR, NOT_A_PAGE, NOT_RECOGNIZED, check_readable, has_ocr
from nkt_hf.documents.splitting import read_file
from nkt_hf.errors import DataError
from nkt_hf.progress import tracked

logger = logging.getLogger(__name__)

# Raise it when the same file would give other passages. Saved indexes then read their documents again.
READER_VERSION = 3
HOLDS_CLAIMS = "it is a table of claims, and a claim is no evidence for itself."
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")


@dataclass(frozen=True, eq=False)
class Collection:
    """The passages of some documents.

    Attributes:
        passages: The passages, file by file.
        documents: The files and folders that the passages came from.
        hashes: The SHA-256 of each file that was read, or was a picture with no text, by its name.
        unreadable: Each file or page that could not be read, with the cause.
        reader_version: The `READER_VERSION` of the release that read the files.
    """

    passages: Sequence[Passage] = field(repr=False)
    documents: Sequence[str] = field(default=(), kw_only=True)
    hashes: dict[str, str] = field(default_factory=dict, repr=False, kw_only=True)
    unreadable: dict[str, str] = field(default_factory=dict, kw_only=True)
    reader_version: int = field(default=READER_VERSION, repr=False, kw_only=True)


def read_collection(roots: Sequence[str], old: Collection, skipped: Path | None = None) -> Collection:
    """Read the files under `roots`, except `skipped`. A file that has not changed keeps its passages from `old`."""
    if not roots:
        raise DataError("No document was given. Name at least one file or folder.")
    known = defaultdict(list)
    for passage in old.passages:
        known[passage.file].append(passage)
    unreadable: dict[str, str] = {}
    passages, hashes, version = [], {}, READER_VERSION
    for name, path in tracked(find_documents(roots).items(), "Reading", "files"):
        if path == skipped:
            continue
        is_named = str(path) in roots
        try:
            check_readable(path)
            digest = sha256_of(path)
            unread = {part: cause for part, cause in old.unreadable.items() if f"{part}, ".startswith(f"{name}, ")}
            can_read_more = any(_can_be_read_now(cause, is_named) for cause in unread.values())
            if old.reader_version == READER_VERSION and old.hashes.get(name) == digest and not can_read_more:
                own = known[name]
            else:
                own, unread = _read(path, name, is_named)
            if not is_named and _is_table_of_claims(path, own):
                raise DataError(f"{HOLDS_CLAIMS} To read it anyway, name the file itself.")
            passages += own
            hashes[name] = digest
            unreadable |= unread
        except (DataError, OSError) as error:
            cause = str(getattr(error, "strerror", None) or error)
            if old.reader_version != READER_VERSION and name in old.hashes and HOLDS_CLAIMS not in cause:
                # Keep an old index's passages, as when the extra `documents` is not installed here.
                logger.warning("%s is used as it was saved, because it cannot be read again: %s", name, cause)
                passages += known[name]
                hashes[name], version = old.hashes[name], old.reader_version
            else:
                unreadable[name] = cause
    for name, cause in unreadable.items():
        logger.warning("Skipped %s: %s", name, cause)
    if not passages:
        raise DataError(f"There is no readable document in {', '.join(roots)}.")
    _log_changes(old.hashes, hashes)
    return Collection(passages, documents=roots, hashes=hashes, unreadable=unreadable, reader_version=version)


def _read(path: Path, name: str, is_named: bool) -> tuple[list[Passage], dict[str, str]]:
    """A picture with no text counts as read, so that an index does not look at it again in every update."""
    try:
        return read_file(path, name, is_named)
    except DataError as error:
        if str(error) not in (NOT_A_PAGE, NOT_RECOGNIZED):
            raise
        return [], {name: str(error)}


def _can_be_read_now(cause: str, is_named: bool) -> bool:
    return (NEEDS_OCR in cause and has_ocr()) or (cause == NOT_A_PAGE and is_named)


def _log_changes(old: dict[str, str], new: dict[str, str]) -> None:
    changed = sorted({name for name, _ in old.items() ^ new.items()})
    if old and changed:
        more = f" and {len(changed) - 5:,} more" if len(changed) > 5 else ""
        logger.warning("Changed since the index was saved: %s%s. It is updated.", ", ".join(changed[:5]), more)


def _is_table_of_claims(path: Path, passages: Sequence[Passage]) -> bool:
    """Say whether a file has a column `claim`. Users often keep their claims and verdicts beside the documents."""
    # A JSON field that holds a sentence becomes a passage, whose context ends with the field's name.
    names = (name for one in passages for name in one.columns or re.split(", | > ", one.context)[-1:])
    return path.suffix.lower() in _TABLE_SUFFIXES and any(name.casefold() == "claim" for name in names)
