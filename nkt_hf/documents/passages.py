"""Find a user's documents, and split them into passages."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from os import PathLike
from pathlib import Path

from semantic_text_splitter import TextSplitter

from nkt_hf.errors import DataError, MissingFileError, NktError
from nkt_hf.text import without_surrogates

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]

# A few sentences. They fit the window of every encoder and verifier, so no part of a document is ever cut off.
PASSAGE_CHARACTERS = 400
_SPLITTER = TextSplitter(PASSAGE_CHARACTERS)
_WINDOW = 20 * PASSAGE_CHARACTERS


@dataclass(frozen=True)
class Passage:
    """A piece of text, and where it starts: a `position` such as `line 12`, `page 3` or `paragraph 7` of a `file`."""

    text: str
    file: str | None = None
    position: str | None = None


def as_paths(documents: Paths) -> list[Path]:
    return [Path(documents)] if isinstance(documents, str | PathLike) else [Path(path) for path in documents]


def find_documents(documents: Paths) -> dict[str, Path]:
    """Return each file under the name that cites it, which is its path within the folder. Hidden files are left out."""
    found, roots = {}, as_paths(documents)
    for root in roots:
        if len(root.name) > 255 or not root.exists():
            raise MissingFileError(
                f"{str(root)[:200]}: there is no such file or folder. For texts, use PassageIndex.from_texts."
            )
        top = root if root.is_dir() and len(roots) == 1 else root.parent
        for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
            if not path.is_dir() and not any(part.startswith((".", "~$")) for part in path.relative_to(root).parts):
                name = path.relative_to(top).as_posix()
                found[path.as_posix() if name in found else name] = path
    return {name.encode(errors="backslashreplace").decode(): path for name, path in found.items()}


def read_passages(path: Path, name: str) -> list[Passage]:
    """Split a document at paragraphs, and long paragraphs at sentences. A `DataError` says why it cannot be read."""
    from nkt_hf.documents.readers import READERS  # The parsers are slow to import.

    if path.suffix.lower() not in READERS:
        raise DataError(f"only {', '.join(READERS)} files are read.")
    reader, unit = READERS[path.suffix.lower()]
    try:
        paragraphs = list(reader(path))
    except NktError as error:
        raise DataError(str(error).replace(str(path), "it")) from error
    except Exception as error:  # A parser of damaged files may raise anything.
        raise DataError(
            f"it is damaged, locked or not what its name says ({type(error).__name__}: {error})."
        ) from error
    passages = []
    for paragraph in paragraphs:
        pieces = [" ".join(without_surrogates(text).split()) for _, text in paragraph]
        pieces = [piece and f"{piece} " for piece in pieces]
        ends = list(accumulate(map(len, pieces)))
        for start, text in _chunks("".join(pieces)):
            if any(map(str.isalnum, text)):
                passages.append(Passage(text, name, f"{unit} {paragraph[bisect_right(ends, start)][0]}"))
    if not passages:
        raise DataError("it holds no text. A scanned page needs text recognition first.")
    return passages


def _chunks(text: str) -> Iterator[tuple[int, str]]:
    """Split a window at a time: where no sentence ends, the splitter's time grows with the square of its input."""
    at = 0
    while at + _WINDOW < len(text):
        *whole, (rest, _) = _SPLITTER.chunk_indices(text[at : at + _WINDOW])
        yield from ((at + start, chunk) for start, chunk in whole)
        at += rest
    yield from ((at + start, chunk) for start, chunk in _SPLITTER.chunk_indices(text[at:]))
