"""Write files that appear whole or not at all, and name a full disk."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from safetensors import SafetensorError

from nkt_hf.errors import DiskError, NktError
from nkt_hf.text import without_surrogates


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` only if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid4().hex}.part")
    try:
        yield scratch
        os.replace(scratch, path)
    except OSError as error:
        if isinstance(error, NktError) or error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise DiskError(
            f"Cannot write {path}: {os.strerror(error.errno)}. Make room on the disk and run the same command again."
        ) from error
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(without_surrogates(text), encoding="utf-8")


@contextmanager
def saving_to(folder: Path) -> Iterator[None]:
    """Name a failure to write, which safetensors, torch and Python each raise in their own way."""
    try:
        yield
    except (OSError, RuntimeError, SafetensorError) as error:
        text = str(error).strip().partition("\n")[0]
        is_write = not isinstance(error, RuntimeError) or "inline_container" in text or "basic_ios" in text
        if isinstance(error, NktError) or not is_write:
            raise
        free = shutil.disk_usage(next(path for path in (folder, *folder.absolute().parents) if path.exists())).free
        raise DiskError(
            f"Cannot save to {folder}, where {free / 2**20:,.0f} MiB are free: {text}\n"
            "Make room on the disk and run the same command again. It goes on from what was saved whole."
        ) from error


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Give a scratch folder whose files then move into `folder`, so that a failed save spares the model there."""
    scratch = folder / ".saving"
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        yield scratch
        for path in sorted(scratch.glob("*")):
            path.replace(folder / path.name)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
