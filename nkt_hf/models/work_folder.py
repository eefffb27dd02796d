"""A cache folder for trained models and other results. Each is made once, and named by a hash of its inputs."""

import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from nkt_hf.disk import saving_to, sha256_of
from nkt_hf.models.shipped import location


def key_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def model_identity(name: str) -> str:
    """Return a Hub id as it is. For a folder, return a hash of the model, since folders get moved and overwritten."""
    folder = Path(location(name))
    if not folder.is_dir():
        return name
    digests = []
    for pattern in ("*.safetensors", "pytorch_model*.bin", "config.json", "nkt_config.json"):
        for path in sorted(folder.glob(pattern)):
            digests.append(sha256_of(path))
    return key_of(digests)


@dataclass(frozen=True)
class WorkFolder:
    """A folder that several processes may fill at once."""

    folder: Path

    def lock(self, key: str) -> FileLock:
        """Return a lock that the system releases when its process dies."""
        (self.folder / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / "locks" / key)

    def once(self, kind: str, key: str, make: Callable[[Path], object]) -> Path:
        """Return the result's folder. If it does not exist, call `make` to fill it while other workers wait."""
        folder = self.folder / kind / key
        if folder.exists():  # This needs no lock, so the folder may be read-only.
            return folder
        with self.lock(f"{kind}-{key}"):
            if not folder.exists():
                scratch = folder.with_suffix(".part")
                shutil.rmtree(scratch, ignore_errors=True)
                try:
                    with saving_to(self.folder):
                        scratch.mkdir(parents=True)
                        make(scratch)
                        scratch.rename(folder)
                finally:
                    shutil.rmtree(scratch, ignore_errors=True)  # It may be what filled the disk.
        return folder
