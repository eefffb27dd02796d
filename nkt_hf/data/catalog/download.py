"""Fetch a published file into the cache. Only a file that passed its checks ever has its final name."""

import hashlib
import logging
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

import datasets
import requests
from filelock import FileLock

from nkt_hf.data.cache import cache_folder
from nkt_hf.disk import replacing, sha256_of
from nkt_hf.errors import DownloadError
from nkt_hf.progress import Progress

logger = logging.getLogger(__name__)

ATTEMPTS = 3
FIRST_PAUSE = 1.0
_TIMEOUT = 60


@dataclass(frozen=True)
class Download:
    """A published file: its name, its address and, where one is on record, its hash."""

    name: str
    url: str
    sha256: str | None

    @property
    def cached(self) -> Path:
        key = self.sha256 or hashlib.sha256(self.url.encode()).hexdigest()
        return cache_folder() / "downloads" / key[:16] / Path(self.name).name


def fetch(download: Download, save_as: str) -> Path:
    """Return the cached file, downloading it first if need be. `save_as` is its place under a user's data folder."""
    path = download.cached
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        if datasets.config.HF_HUB_OFFLINE:
            raise DownloadError("offline mode is on")
        with FileLock(f"{path}.lock"):
            if not path.exists():
                with replacing(path) as scratch:
                    _transfer_with_retries(download, scratch)
                    _check(download, scratch)
    except (DownloadError, requests.RequestException) as error:
        raise DownloadError(
            f"Could not download {download.name} from {download.url}: {error}. Nothing was cached, so you can try "
            f"again. Or fetch it yourself, save it as DIR/{save_as}, and pass data_dir=DIR or set NKT_DATA_DIR."
        ) from error
    return path


def _transfer_with_retries(download: Download, path: Path) -> None:
    for attempt in range(1, ATTEMPTS + 1):
        try:
            return _transfer(download, path)
        except requests.RequestException as error:
            refused = error.response is not None and error.response.status_code in range(400, 429)
            if refused or attempt == ATTEMPTS:
                raise
            logger.warning("%s: attempt %d of %d failed (%s).", download.name, attempt, ATTEMPTS, type(error).__name__)
            time.sleep(FIRST_PAUSE * attempt)


def _transfer(download: Download, path: Path) -> None:
    with requests.get(download.url, stream=True, timeout=_TIMEOUT) as response, path.open("wb") as file:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        with Progress(download.name, size, "bytes") as progress:
            for chunk in response.iter_content(2**20):
                progress.advance(file.write(chunk))


def _check(download: Download, path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(1024).lstrip()
    if start.startswith(b"<"):
        raise DownloadError("the server sent an HTML page in place of the file")
    if download.sha256 and (found := sha256_of(path)) != download.sha256:
        raise DownloadError(
            f"it is cut short or changed: its {path.stat().st_size:,} bytes have sha256 {found}, not {download.sha256}"
        )
    if not start or (download.name.endswith(".zip") and not zipfile.is_zipfile(path)):
        raise DownloadError("it is cut short")
