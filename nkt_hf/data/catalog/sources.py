"""A dataset's source files: find them in the user's folder or download them, and read them without unpacking."""

import csv
import gzip
import hashlib
import io
import json
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO, Any

from nkt_hf.data.catalog.download import Download, fetch
from nkt_hf.data.files.json_text import json_lines
from nkt_hf.data.files.records import Record
from nkt_hf.disk import sha256_of
from nkt_hf.errors import DataError, MissingFileError

_STAND_IN = "It is a reshaped stand-in that upstream does not publish, and docs/datasets.md gives its fields."


@dataclass(frozen=True)
class SourceFile:
    """A file that a loading script reads.

    Attributes:
        name: Its path under the source's folder. A `*` matches several files, which are read as one.
        download: The published file, or the archive that holds it. None for a stand-in: a sample or a reshaped copy.
        sha256: The hash of the unpacked file, if one is known.
    """

    name: str
    download: Download | None = None
    sha256: str | None = None

    @classmethod
    def at(cls, base_url: str, name: str, sha256: str | None) -> "SourceFile":
        """Describe a file that has its own URL, outside any archive."""
        return cls(name, Download(name, f"{base_url}/{name}", sha256), sha256)

    def find(self, data_dir: Path, folder: str) -> "LocalFile":
        """Find the file under `data_dir/folder`: plain, gzipped, or still in its archive."""
        for pattern in (self.name, f"{self.name}.gz"):
            if paths := sorted((data_dir / folder).glob(pattern)):
                return LocalFile(tuple(paths), sha256=self.sha256)
        if self.download is None:
            raise MissingFileError(
                f"{data_dir / folder / self.name} is missing. {_STAND_IN} Put it there or, in place of a partial "
                "edition, load the default one."
            )
        if (archive := data_dir / folder / self.download.name).is_file():
            return LocalFile((archive,), member=self.name, sha256=self.download.sha256)
        raise MissingFileError(
            f"{data_dir / folder / self.name} is missing. Get {self.download.url} and save it as {archive}, "
            "or leave data_dir and NKT_DATA_DIR unset to have it downloaded."
        )

    def fetch(self, folder: str) -> "LocalFile":
        if self.download is None:
            raise MissingFileError(
                f"{folder}/{self.name} cannot be downloaded. {_STAND_IN} "
                "Pass data_dir or set NKT_DATA_DIR to a folder that has it."
            )
        path = fetch(self.download, f"{folder}/{self.download.name}")
        return LocalFile((path,), member=None if self.download.name == self.name else self.name)


@dataclass(frozen=True)
class LocalFile:
    """A source file on disk. `sha256` is its expected hash, or None if that is unknown or already checked."""

    paths: tuple[Path, ...]
    member: str | None = None
    sha256: str | None = None

    @property
    def name(self) -> str:
        return str(self.paths[0]) + (f" ({self.member})" if self.member else "")

    def stamp(self) -> list[tuple[str, int, int, int]]:
        """Return each path with its size and timestamps, as a cheap way to notice a change."""
        stats = {path: path.stat() for path in self.paths}
        return [(str(path.resolve()), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in stats.items()]

    def is_altered(self) -> bool:
        """Say whether the file is known to differ from the published one."""
        return self.sha256 is not None and self._hash(str(self.stamp())) != self.sha256

    @cache  # noqa: B019 - It keeps a few small objects alive, and saves hashing 1.7 GB for each builder.
    def _hash(self, stamp: str) -> str:
        if self.member or self.paths[0].suffix != ".gz":
            return sha256_of(self.paths[0])
        digest = hashlib.sha256()
        for line in self.lines():
            digest.update(line.encode())
        return digest.hexdigest()

    def lines(self) -> Iterator[str]:
        found = False
        try:
            for stream in self._streams():
                found = True
                yield from io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")
        except (UnicodeError, EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, tarfile.TarError) as error:
            raise DataError(
                f"{self.name} is damaged, or is not the published file ({error}). Fetch it again."
            ) from error
        if not found:
            raise DataError(f"{self.paths[0]} holds no {self.member}. Fetch it again.")

    def records(self) -> Iterator[Record]:
        """Yield the objects of a JSON Lines file. A missing field raises a `DataError` that names the line."""
        for place, record in json_lines(self.lines(), self.name):
            yield _Record(record, place)

    def document(self) -> Any:
        """Return the content of a JSON file."""
        try:
            return json.loads("".join(self.lines()), object_hook=lambda fields: _Record(fields, self.name))
        except json.JSONDecodeError as error:
            raise DataError(f"{self.name} is not the published JSON file ({error}). Fetch it again.") from error

    def tab_separated(self) -> Iterator[Record]:
        """Yield the rows of a TSV file with a header, in which quotation marks are plain text."""
        return self.table(delimiter="\t", quoting=csv.QUOTE_NONE)

    def table(self, **dialect: Any) -> Iterator[Record]:
        """Yield the rows of a CSV file with a header."""
        reader = csv.DictReader(self.lines(), restval="", **dialect)
        for record in reader:
            yield _Record(record, f"{self.name}, line {reader.line_num}")

    def _streams(self) -> Iterator[IO[bytes]]:
        for path in self.paths:
            if self.member is None:
                opener: Any = gzip.open if path.suffix == ".gz" else open
                with opener(path, "rb") as file:
                    yield file
            elif path.suffix == ".zip":
                with zipfile.ZipFile(path) as archive:
                    yield from map(archive.open, filter(self._is_member, sorted(archive.namelist())))
            else:
                with tarfile.open(path) as tar:
                    yield from filter(None, (tar.extractfile(info) for info in tar if self._is_member(info.name)))

    def _is_member(self, name: str) -> bool:
        return PurePosixPath(name).match(str(self.member)) and not name.startswith("__MACOSX")


class _Record(dict[str, Any]):
    def __init__(self, fields: Record, place: str) -> None:
        super().__init__(fields)
        self.place = place

    def __missing__(self, key: str) -> Any:
        raise DataError(f"{self.place}: there is no {key!r} field, so this is not the published format.")
