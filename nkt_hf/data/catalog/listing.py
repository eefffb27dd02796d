"""List the datasets of the catalog, and the splits of them that can be loaded."""

from collections.abc import Iterator, Sequence
from typing import Any

from datasets import Dataset

from nkt_hf.data.catalog.registry import CATALOG, build, find_edition, make_builder
from nkt_hf.errors import MissingFileError


def catalog_listing() -> list[dict[str, Any]]:
    """Return the catalog's description of each dataset. No data is read."""
    listing = []
    for name, entry in CATALOG.items():
        editions = entry.editions(name)
        builder, default = editions[None]
        system = "supported or not" if builder.labels_only_support() else f"{default.num_labels}-way"
        labels = {"cv": "both", "starter": "both", "el": "relevance"}.get(name, system)
        facts = {"domain": entry.domain, "claims": entry.claims, "evidence": entry.evidence, "rows": entry.sizes}
        others = list(filter(None, editions))
        listing.append({"name": name, **facts, "labels": labels, "licence": builder.LICENCE, "editions": others})
    return listing


def available_splits(
    specs: Sequence[str], data_dir: str | None, download: bool
) -> Iterator[tuple[str, str, Dataset | MissingFileError]]:
    """Yield the name, split and rows of each `name[/edition][:split]`, or the error if a file is missing."""
    for spec in specs:
        name, _, named = spec.partition(":")
        for split in [named] if named else find_edition(name)[1].files:
            try:
                builder = make_builder(name, split, data_dir)
                if builder.needs_download() and not download:
                    raise MissingFileError(f"{name}:{split} is not downloaded.")
                yield name, split, build(builder, split)
            except MissingFileError as error:
                yield name, split, error
