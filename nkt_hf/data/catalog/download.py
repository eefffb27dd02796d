"""Download a published file into the cache with pooch, which retries, checks the hash and keeps only a whole file."""

import hashlib
import zipfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import datasets
import pooch
import requests
from filelock import FileLock

from nkt_hf.data.cache import cache_folder
from nkt_hf.errors import DownloadError
from nkt_hf.progress import Progress

_RETRIES = 2


@dataclass(frozen=True)
class Download:
    """A published file: its name, its URL and its hash, if one is known."""

    name: str
    url: str
    sha256: str | None

    @property
    def cached(self) -> Path:
        key = self.sha256 or hashlib.sha256(self.url.encode()).hexdigest()
        return cache_folder() / "downloads" / key[:16] / Path(self.name).name


def fetch(download: Download, save_as: str) -> Path:
    """Return the cached file, and download it if it is missing. `save_as` is its path under a user's data folder."""
    path = download.cached
    if path.exists():
        return path
    cache = pooch.Pooch(path.parent, "", {path.name: download.sha256}, {path.name: download.url}, _RETRIES)
    pooch.get_logger().setLevel("WARNING")  # It has its own handler, which would ignore --quiet.
    try:
        if datasets.config.HF_HUB_OFFLINE:
            raise DownloadError("offline mode is on")
        with FileLock(f"{path}.lock"):
            cache.fetch(path.name, downloader=partial(_download, download.name))
    except (DownloadError, ValueError, requests.RequestException) as error:
        raise DownloadError(
            f"Could not download {download.name} from {download.url}: {str(error).rstrip('.')}. You can try again. "
            f"Or fetch it yourself, save it as DIR/{save_as}, and pass data_dir=DIR or set NKT_DATA_DIR."
        ) from error
    return path


def _download(name: str, url: str, scratch: str, cache: pooch.Pooch) -> None:
    """Run pooch's downloader, and check the content. Some files have no hash that would show these faults."""
    Path(scratch).unlink()  # Only its owner could read pooch's temporary file, and a cache may be shared.
    with Progress(name, None, "bytes") as progress:
        pooch.HTTPDownloader(progress, chunk_size=2**16, timeout=60)(url, scratch, cache)
    with open(scratch, "rb") as file:
        start = file.read(1024).lstrip()
    if start.startswith(b"<"):
        raise DownloadError("the server sent an HTML page in place of the file")
    if not start or (name.endswith(".zip") and not zipfile.is_zipfile(scratch)):
        raise DownloadError("it is cut short")
