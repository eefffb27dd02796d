"""Write datasets of the catalog as a Parquet repository that `load_dataset` reads without this package."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Any

from datasets.fingerprint import Hasher
from huggingface_hub import DatasetCardData

from nkt_hf.data.catalog.builder import NO_LICENCE
from nkt_hf.data.catalog.registry import build, entry_of, find_edition, make_builder
from nkt_hf.data.hub import Destination
from nkt_hf.disk import replacing, sha256_of, write_text
from nkt_hf.errors import OptionError

logger = logging.getLogger(__name__)

MANIFEST = "nkt_datasets.json"
FORMAT_VERSION = 1
_CARD = "README.md"
_INTRODUCTION = """\
# Fact verification datasets

Claims, evidence and labels in one schema, exported by nkt_hf. Load one with
`datasets.load_dataset(REPOSITORY, "{first}")`.

`num_labels` is a row's label system: 2 (supports, refutes) or 3 (with not_enough_info). The label not_supported
stands for refutes or not_enough_info, where a dataset does not say which. Rows with the same `group` belong on one side
of a split. Where there is an `alpha`, the row's weight is 1 + alpha. Each dataset keeps the licence of its source, and
its authors should be cited.
"""


def export(specs: Sequence[str], folder: Path, data_dir: str | None = None) -> list[str]:
    """Write each `name[/edition][:split]` as a config, and return the configs' names. Other configs are kept."""
    configs = _read_manifest(folder)
    wanted: dict[str, list[str]] = defaultdict(list)
    for spec in specs:
        name, _, split = spec.partition(":")
        known = list(find_edition(name)[1].files)
        if split and split not in known:
            raise OptionError(f"Only whole splits are exported, and {name} has {', '.join(known)}, not {split!r}.")
        wanted[name] += [split] if split else known
    # Creating the builders checks that every source file exists, before anything is written.
    builders = {
        name: {split: make_builder(name, split, data_dir) for split in splits} for name, splits in wanted.items()
    }
    old_files = _files(configs)
    for name, by_split in builders.items():
        config, splits = name.replace("/", "_"), {}
        for split, builder in by_split.items():
            rows = build(builder, split)
            with replacing(plain := folder / config / f"{split}.parquet") as scratch:
                rows.to_parquet(scratch)
            path = plain.replace(plain.with_stem(f"{split}-{sha256_of(plain)[:12]}"))
            splits[split] = {"path": path.relative_to(folder).as_posix(), "rows": len(rows)}
        notes = dict.fromkeys(line for b in by_split.values() for line in b.info.description.splitlines())
        info = builder.info
        configs[config] = {"splits": splits, "notes": list(notes), "licence": info.license, "citation": info.citation}
    manifest = json.dumps({"format_version": FORMAT_VERSION, "configs": configs}, indent=2)
    write_text(folder / MANIFEST, manifest + "\n")
    write_text(folder / _CARD, _card(configs) + "\n")
    for file in old_files - _files(configs):
        if (folder / file).resolve().is_relative_to(folder.resolve()):
            (folder / file).unlink(missing_ok=True)
    return [name.replace("/", "_") for name in wanted]


def push(specs: Sequence[str], destination: Destination, data_dir: str | None = None) -> list[str]:
    """Export to a Hub repository, beside the configs that it has. A failed push leaves the export on disk."""
    for name in dict.fromkeys(map(entry_of, specs)):
        builder = find_edition(name)[0]
        if builder.LICENCE == NO_LICENCE:
            logger.warning(
                "Warning: %s states no licence. Ask its authors before you share it, or use --private.", name
            )
        elif builder.RESTRICTED:
            logger.warning("Warning: the terms of %s limit sharing: %s. Consider --private.", name, builder.LICENCE)
    destination = destination.create()
    folder = Path(mkdtemp(prefix="nkt-datasets-"))
    try:
        destination.download(folder, [MANIFEST, _CARD])
        names = export(specs, folder, data_dir)
    except BaseException:
        rmtree(folder)
        raise
    patterns = [f"{name}/*.parquet" for name in names]
    destination.push(folder, f"Export {', '.join(names)} with nkt_hf", [MANIFEST, _CARD, *patterns], replaces=patterns)
    rmtree(folder)
    return names


def _read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).exists():
        if (folder / _CARD).exists():
            raise OptionError(f"The destination has its own {_CARD}, which an export would overwrite. Choose another.")
        return {}
    manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    if manifest["format_version"] > FORMAT_VERSION:
        raise OptionError("A newer nkt_hf exported to this destination. Upgrade, or choose another.")
    return manifest["configs"]


def _files(configs: dict[str, Any]) -> set[str]:
    return {split["path"] for config in configs.values() for split in config["splits"].values()}


def _card(configs: dict[str, Any]) -> str:
    entries, sections = [], []
    for name, config in configs.items():
        files = [{"split": split, "path": found["path"]} for split, found in config["splits"].items()]
        # `datasets` caches a config by its version, so derive the version from the content.
        entries.append({"config_name": name, "data_files": files, "version": f"1.0.{int(Hasher.hash(files)[:8], 16)}"})
        sizes = ", ".join(f"{split} {found['rows']:,}" for split, found in config["splits"].items())
        facts = f"- Rows: {sizes}\n- Licence: {config['licence']}\n- Source: {config['citation']}"
        sections.append("\n\n".join([f"## {name}", *config["notes"], facts]))
    metadata = DatasetCardData(language="en", license="other", task_categories=["text-classification"], configs=entries)
    return "\n".join(
        ["---", metadata.to_yaml(), "---", "", _INTRODUCTION.format(first=next(iter(configs))), "\n\n".join(sections)]
    )
