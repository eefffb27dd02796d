"""A grid's folder. Every result is named by a hash of what it depends on, and appears whole or not at all."""

import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from nkt_hf.data.writing import write_text
from nkt_hf.errors import DataError
from nkt_hf.experiments.output import saving_to

FORMAT_VERSION = 1


def key_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def model_identity(name: str) -> str:
    """Return a Hub id as it is, and for a folder a hash of the model in it, which may be trained anew or moved."""
    if not Path(name).is_dir():
        return name
    digests = []
    for pattern in ("*.safetensors", "pytorch_model*.bin", "config.json", "nkt_config.json"):
        for path in sorted(Path(name).glob(pattern)):
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return key_of(digests)


@dataclass(frozen=True)
class Store:
    folder: Path

    def lock(self, key: str) -> FileLock:
        """Return a lock that the system releases when its process dies."""
        (self.folder / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / "locks" / key)

    def read_cell(self, key: str) -> dict[str, Any] | None:
        if not (path := self.folder / "cells" / f"{key}.json").is_file():
            return None
        try:
            cell = json.loads(path.read_text(encoding="utf-8"))
            version = int(cell["format_version"])
        except (ValueError, KeyError, TypeError) as error:
            raise DataError(f"{path} is damaged ({error!r}). Delete it, and the cell is run again.") from error
        if version > FORMAT_VERSION:
            raise DataError(
                f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. Upgrade nkt_hf."
            )
        return cell

    def write_cell(self, key: str, cell: dict[str, Any]) -> None:
        write_text(self.folder / "cells" / f"{key}.json", json.dumps({"format_version": FORMAT_VERSION, **cell}) + "\n")

    def once(self, kind: str, key: str, make: Callable[[Path], object]) -> Path:
        """Return the folder that `make` fills. It runs unless a worker has finished it, and others wait for it."""
        folder = self.folder / kind / key
        with self.lock(f"{kind}-{key}"):
            if not folder.exists():
                shutil.rmtree(scratch := folder.with_suffix(".part"), ignore_errors=True)
                with saving_to(self.folder):
                    scratch.mkdir(parents=True)
                    make(scratch)
                    scratch.rename(folder)
        return folder
