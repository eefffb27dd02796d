"""The catalog as read-only Parquet files: `nkt://name/split.parquet` and `nkt://name/edition/split.parquet`.

fsspec finds this class through an entry point, so `load_dataset("parquet", data_files="nkt://...")` needs no import.
"""

import logging
import re
from fnmatch import fnmatchcase
from glob import has_magic
from pathlib import Path
from typing import IO, Any

import pyarrow.parquet as pq
from fsspec import AbstractFileSystem

from nkt_hf.data.cache import cache_folder
from nkt_hf.data.catalog.builder import RowsBuilder
from nkt_hf.data.catalog.registry import CATALOG, build, find_edition, make_builder
from nkt_hf.data.schema import caveats_in
from nkt_hf.disk import replacing
from nkt_hf.errors import MissingFileError, OptionError

logger = logging.getLogger(__name__)

_ROWS_IN_A_GROUP = 10_000


class CatalogFileSystem(AbstractFileSystem):
    protocol = "nkt"
    cachable = False

    def glob(self, path: str, maxdepth: int | None = None, detail: bool = False, **kwargs: Any) -> Any:
        """Name each match by its fingerprint, as in `name@fingerprint/train.parquet`.

        `datasets` caches a file by this name, so without the fingerprint it would serve stale rows after a rebuild.
        """
        folder, pattern = self._parts(path)
        # Do not filter a name without wildcards: opening it raises an error that says why it is missing.
        files = (
            [file for file in self._files(folder) if fnmatchcase(file, pattern)] if has_magic(pattern) else [pattern]
        )
        found = {}
        for file in files:
            info = self._file_info(f"{folder}/{file}")
            if "@" not in path:
                _announce(self._builder(f"{folder}/{file}"))
            name = f"{folder}@{info['ETag']}/{file}"
            found[name] = info | {"name": name}
        return found if detail else list(found)

    def ls(self, path: str, detail: bool = True, **kwargs: Any) -> list[Any]:
        folder = self._strip_protocol(path)
        entries: list[dict[str, Any]]
        if folder:
            entries = [{"name": f"{folder}/{file}", "type": "file", "size": None} for file in self._files(folder)]
        else:
            entries = [{"name": name, "type": "directory", "size": 0} for name in CATALOG]
        return entries if detail else [entry["name"] for entry in entries]

    def info(self, path: str, **kwargs: Any) -> dict[str, Any]:
        name = self._strip_protocol(path)
        if not name.endswith(".parquet"):
            self.ls(name)
            return {"name": name, "type": "directory", "size": 0}
        return self._file_info(name)

    def _file_info(self, name: str) -> dict[str, Any]:
        builder = self._builder(name)
        file = _parquet(builder)
        return {"name": name, "type": "file", "size": file.stat().st_size, "ETag": file.stem, **_credits(builder)}

    def _open(self, path: str, mode: str = "rb", **kwargs: Any) -> IO[bytes]:
        if mode != "rb":
            raise PermissionError(f"nkt://{path} is read-only.")
        builder = self._builder(path)
        if "@" not in path:  # Otherwise `glob` has done it.
            _announce(builder)
        return _parquet(builder).open("rb")

    def _parts(self, path: str) -> tuple[str, str]:
        folder, _, file = re.sub(r"@\w+", "", self._strip_protocol(path)).rpartition("/")
        return folder, file

    def _files(self, folder: str) -> list[str]:
        try:
            return [f"{split}.parquet" for split in find_edition(folder.partition("@")[0])[1].files]
        except OptionError as error:
            raise MissingFileError(f"{error} Addresses look like nkt://scifact_sent/train.parquet.") from None

    def _builder(self, path: str) -> RowsBuilder:
        folder, file = self._parts(path)
        files = self._files(folder)
        if file not in files:
            raise MissingFileError(f"nkt://{folder} has no {file}. It has {', '.join(files)}.")
        return make_builder(folder, file.removesuffix(".parquet"))


def _parquet(builder: RowsBuilder) -> Path:
    """Return the cached Parquet file of a split, and build it if it is missing. Its metadata has the credits."""
    target = cache_folder() / "parquet" / f"{builder.fingerprint}.parquet"
    if not target.exists():
        rows = build(builder, builder.splits[0], warn=False)
        schema = rows.features.arrow_schema
        schema = schema.with_metadata(schema.metadata | _credits(builder))
        with replacing(target) as scratch, pq.ParquetWriter(scratch, schema) as writer:
            for batch in rows.with_format("arrow").iter(_ROWS_IN_A_GROUP):
                writer.write_table(batch)
    return target


def _credits(builder: RowsBuilder) -> dict[str, str]:
    return {name: getattr(builder.info, name) for name in ("description", "citation", "license", "homepage")}


def _announce(builder: RowsBuilder) -> None:
    """Log the licence, the citation and any caveats, because `load_dataset("parquet")` drops a file's metadata."""
    credit = f"nkt://{builder.title}: licence {builder.info.license}. Cite: {builder.info.citation}"
    logger.warning("%s", "\n".join([credit, *caveats_in(builder.info)]))
