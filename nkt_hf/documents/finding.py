"""Find a user's documents, and name them as they are cited."""

import os
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from nkt_hf.errors import DataError, MissingFileError

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]
_HIDDEN = (".", "~$")


def as_paths(documents: Paths) -> list[Path]:
    return [Path(documents)] if isinstance(documents, str | PathLike) else [Path(path) for path in documents]


def check_is_file(path: Path) -> None:
    if path.is_dir():
        raise DataError(f"{path} is a folder. Name a file, or search the folder with documents= or --documents.")
    if not path.is_file():
        raise MissingFileError(f"{path}: there is no such file.")


def find_documents(documents: Paths) -> dict[str, Path]:
    """Map each file's name in citations, which is its path within the folder, to the file. Skip hidden files."""
    found, roots = {}, as_paths(documents)
    for root in roots:
        if len(root.name) > 255 or not root.exists():
            raise MissingFileError(
                f"{str(root)[:200]}: there is no such file or folder. For texts, use PassageIndex.from_texts."
            )
        top = root if root.is_dir() and len(roots) == 1 else root.parent
        for path in sorted(_files_in(root)) if root.is_dir() else [root]:
            name = path.relative_to(top).as_posix()
            found[path.as_posix() if name in found else name] = path
    return {name.encode(errors="backslashreplace").decode(): path for name, path in found.items()}


def _files_in(root: Path) -> Iterator[Path]:
    """Yield the files under `root`, following links. Also yield each folder that is skipped, so that it is reported."""
    seen: set[Path] = set()
    errors: list[OSError] = []
    above = root.resolve().parents
    for folder, subfolders, files in os.walk(root, onerror=errors.append, followlinks=True):
        real = Path(folder).resolve()
        is_above = real in above
        if real in seen or is_above:
            subfolders.clear()
            yield from [Path(folder)] if is_above else []
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(_HIDDEN))
        yield from (Path(folder, name) for name in files if not name.startswith(_HIDDEN))
    yield from (Path(error.filename) for error in errors)
