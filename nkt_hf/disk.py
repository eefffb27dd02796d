"""Write files safely: atomically, one command at a time, and never over a user's work."""

import errno
import hashlib
import logging
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

from filelock import FileLock, Timeout
from huggingface_hub import constants as hub_constants
from safetensors import SafetensorError

from nkt_hf.errors import DiskError, NktError
from nkt_hf.text import without_surrogates

logger = logging.getLogger(__name__)

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SCRATCH_SUFFIX = ".part"
# The paths that `protect_output` was given in this process, with their links resolved.
_outputs: set[Path] = set()


def real_path(path: Path) -> Path:
    """Resolve links. Unlike `Path.resolve`, this raises no error for a loop of them."""
    return Path(os.path.realpath(path))


def protect_output(path: Path) -> None:
    """Refuse an `--out` file that holds a user's work, now and whenever `replacing` is about to replace it."""
    _check_replaceable(path)
    _outputs.add(real_path(path))


def holds_users_work(path: Path) -> bool:
    """Say whether a file is neither empty nor, byte for byte, an output that a command wrote."""
    return path.is_file() and path.stat().st_size > 0 and not _receipt(path).exists()


def _receipt(path: Path) -> Path:
    """Return the empty file in the cache whose existence says that a command wrote this content."""
    return Path(hub_constants.HF_ASSETS_CACHE, "nkt_hf", "outputs", sha256_of(path))


def _save_receipt(path: Path) -> None:
    receipt = _receipt(path)
    try:
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.open("a").close()
    except OSError as error:
        logger.warning("The next run will not replace this output, since its hash cannot be saved: %s", error)


def _check_replaceable(path: Path) -> None:
    check_not_read_only(path)
    if path.exists() and not path.is_file():
        raise DiskError(f"--out {path} is a {'folder' if path.is_dir() else 'device or a pipe'}. Name a file.")
    if holds_users_work(path):
        raise DiskError(
            f"{path} is not replaced: it was changed after nkt wrote it, or nkt has no record of writing it. "
            "Choose another --out, or move the file away and run the command again."
        )


def check_not_read_only(path: Path) -> None:
    """Renaming a file over another ignores its permissions, and so does root, so the mode bits are checked too."""
    if path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise DiskError(f"{path} is read-only, and is not replaced. Make it writable, or write to another place.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, and rename it to `path` if the block ends without an error."""
    is_output = real_path(path) in _outputs
    target = real_path(path) if is_output else path  # An --out that is a link stays one.
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{uuid4().hex}{_SCRATCH_SUFFIX}")
    try:
        yield scratch
        if is_output:
            _save_receipt(scratch)
            _check_replaceable(path)
            if target.exists():
                shutil.copymode(target, scratch)
        os.replace(scratch, target)
    except OSError as error:
        if isinstance(error, NktError) or error.errno not in _NO_ROOM:
            raise
        raise DiskError(
            f"Cannot write {path}: {os.strerror(error.errno)}. Make room on the disk and run the same command again."
        ) from error
    finally:
        scratch.unlink(missing_ok=True)


def remove_scratch_files(path: Path) -> None:
    """Remove the scratch files that a killed process left beside a path. The caller must hold the path's lock."""
    for other in path.parent.glob(f".*.{'[0-9a-f]' * 32}{_SCRATCH_SUFFIX}"):
        if other.name.rsplit(".", 2)[0] == f".{path.name}":
            other.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(without_surrogates(text), encoding="utf-8")


def check_writable(folder: Path) -> None:
    """Refuse a folder that cannot be written to or created. The check leaves no file behind."""
    try:
        TemporaryFile(dir=_nearest_existing(folder)).close()
    except OSError as error:
        raise DiskError(f"Cannot write to {folder}: {error.strerror}. Choose another place.") from error


@contextmanager
def locked(lock_file: Path, output: Path) -> Iterator[None]:
    """Lock an output against other commands. The system releases the lock of a process that is killed.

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
    """Turn the libraries' errors for a full disk into a `DiskError`. Other errors pass through."""
    try:
        yield
    except (OSError, RuntimeError, SafetensorError) as error:
        if isinstance(error, NktError) or not _is_out_of_room(error):
            raise
        reason = str(error).strip().partition("\n")[0]
        free = shutil.disk_usage(_nearest_existing(folder)).free
        raise DiskError(
            f"Cannot save to {folder}, where {free / 2**20:,.0f} MiB are free: {reason}\n"
            "Make room on the disk and run the same command again. It resumes from what was saved."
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
