"""List the datasets of the catalog, and the splits of them that are on disk."""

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


def splits_on_disk(specs: Sequence[str], data_dir: str | None = None) -> Iterator[tuple[str, str, Dataset | None]]:
    """Yield the name, split and rows of each `name[/edition][:split]`. The rows are None if a file is not here."""
    for spec in specs:
        name, _, named = spec.partition(":")
        for split in [named] if named else find_edition(name)[1].files:
            try:
                builder = make_builder(name, split, data_dir)
            except MissingFileError:
                yield name, split, None
            else:
                yield name, split, None if builder.needs_download() else build(builder, split)
