"""Where downloads and tokens are cached."""

from pathlib import Path

import datasets


def cache_folder() -> Path:
    return Path(datasets.config.HF_DATASETS_CACHE) / "nkt_hf"
