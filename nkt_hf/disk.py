"""Write files that appear whole or not at all, keep two commands off one output, name a full disk, and hash a file."""

import errno
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from nkt_hf.errors import DiskError, NktError
from nkt_hf.text import without_surrogates

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SCRATCH_SUFFIX = ".part"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` only if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid4().hex}{_SCRATCH_SUFFIX}")
    try:
        yield scratch
        os.replace(scratch, path)
    except OSError as error:
        if isinstance(error, NktError) or error.errno not in _NO_ROOM:
            raise
        raise DiskError(
            f"Cannot write {path}: {os.strerror(error.errno)}. Make room on the disk and run the same command again."
        ) from error
    finally:
        scratch.unlink(missing_ok=True)


def remove_scratch_files(path: Path) -> None:
    """Remove what `replacing` left beside a path when its process was killed. Hold the path's lock meanwhile."""
    for other in path.parent.glob(f".*.{'[0-9a-f]' * 32}{_SCRATCH_SUFFIX}"):
        if other.name.rsplit(".", 2)[0] == f".{path.name}":
            other.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(without_surrogates(text), encoding="utf-8")


def check_writable(folder: Path) -> None:
    """Refuse a folder that cannot be written to, or cannot be made. Nothing is left in it."""
    try:
        TemporaryFile(dir=_nearest_existing(folder)).close()
    except OSError as error:
        raise DiskError(f"Cannot write to {folder}: {error.strerror}. Choose another place.") from error


@contextmanager
def locked(lock_file: Path, output: Path) -> Iterator[None]:
    """Keep other commands from an output. The system frees the lock of a process that is killed.

    The lock file is removed afterwards, and so are any folders that were made for it and are still empty.
    """
    check_writable(lock_file.parent)
    made = [folder for folder in lock_file.absolute().parents if not folder.exists()]
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_file, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise DiskError(f"Another command is writing to {output}. Wait for it, or choose another --out.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot remove an open file, and filelock does it there.
            lock_file.unlink()
        lock.release()
        with suppress(OSError):
            for folder in made:
                folder.rmdir()


@contextmanager
def saving_to(folder: Path) -> Iterator[None]:
    """Name a full disk. Any other error goes on as it is."""
    try:
        yield
    except (OSError, RuntimeError, SafetensorError) as error:
        if isinstance(error, NktError) or not _is_out_of_room(error):
            raise
        reason = str(error).strip().partition("\n")[0]
        free = shutil.disk_usage(_nearest_existing(folder)).free
        raise DiskError(
            f"Cannot save to {folder}, where {free / 2**20:,.0f} MiB are free: {reason}\n"
            "Make room on the disk and run the same command again. It goes on from what was saved whole."
        ) from error


def _is_out_of_room(error: Exception) -> bool:
    """Python gives the system's error number, safetensors its text, and torch only says that a write fell short."""
    if isinstance(error, OSError):
        return error.errno in _NO_ROOM
    signs = [*map(os.strerror, _NO_ROOM), "unexpected pos", "file write failed", "basic_ios::clear"]
    return any(sign in str(error) for sign in signs)


def _nearest_existing(path: Path) -> Path:
    return next(one for one in (path, *path.absolute().parents) if os.path.exists(one))


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
