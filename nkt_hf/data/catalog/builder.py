"""The base class of the loading scripts in `dataset_scripts/`."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike, environ
from pathlib import Path
from typing import Any, ClassVar

import datasets
import pyarrow as pa
from datasets.fingerprint import Hasher

from nkt_hf.data.catalog.sources import LocalFile, SourceFile
from nkt_hf.data.code_files import code_files
from nkt_hf.data.files.records import Record
from nkt_hf.data.schema import CAVEAT, FEATURES
from nkt_hf.errors import DataError, OptionError
from nkt_hf.labels import GOLD_LABELS, NOT_SUPPORTED, SUPPORTS, find_label

NO_LICENCE = "none stated"
Files = Mapping[str, LocalFile]
Rows = Iterator[Record]


@dataclass(eq=False)
class Edition(datasets.BuilderConfig):
    """One configuration of a catalog dataset. Its name is `dataset` or `dataset.edition`.

    Attributes:
        files: The files of each split, under the keys that `rows` uses.
        num_labels: The label system of the rows.
        caveat: How the rows differ from the published splits, if they do.
    """

    files: Mapping[str, Mapping[str, SourceFile]] = field(default_factory=dict)
    num_labels: int = 3
    caveat: str = ""

    @property
    def entry(self) -> str:
        return self.name.partition(".")[0]

    @property
    def edition(self) -> str | None:
        return self.name.partition(".")[2] or None


class RowsBuilder(datasets.ArrowBasedBuilder):
    """A `datasets` builder of rows. A loading script fills in the class attributes and `rows`.

    Args:
        config_name: The name of one of `BUILDER_CONFIGS`.
        splits: The splits to build, by default all. Only their files are needed.
        data_dir: A folder of files that the user fetched; `NKT_DATA_DIR` by default. Without one, they are downloaded.
    """

    BUILDER_CONFIG_CLASS = Edition
    FOLDER: ClassVar[str]
    HOMEPAGE: ClassVar[str]
    LICENCE: ClassVar[str]
    # Whether the licence allows only evaluation or non-commercial use.
    RESTRICTED: ClassVar[bool] = False
    CITATION: ClassVar[str]
    FEATURES: ClassVar[datasets.Features] = FEATURES

    def __init__(
        self,
        config_name: str | None = None,
        splits: Sequence[str] | None = None,
        data_dir: str | PathLike[str] | None = None,
        **kwargs: Any,
    ) -> None:
        self.edition: Edition = self.builder_configs[config_name or self.BUILDER_CONFIGS[0].name]
        self.splits = list(splits or self.edition.files)
        if unknown := [split for split in self.splits if split not in self.edition.files]:
            raise OptionError(f"{self.title} has no split {unknown[0]!r}. It has {', '.join(self.edition.files)}.")
        folder = data_dir or environ.get("NKT_DATA_DIR")
        self.user_dir = Path(folder).expanduser() if folder else None
        # The cache key of `datasets` ignores the code and the files, so it would return stale rows after a change.
        self.fingerprint = Hasher.hash([self.edition.name, self.splits, self._code(), self.inputs()])
        super().__init__(dataset_name="nkt_hf", config_name=self.edition.name, hash=self.fingerprint, **kwargs)

    @property
    def title(self) -> str:
        return self.edition.name.replace(".", "/", 1)

    def rows(self, split: str, files: Files) -> Rows:
        """Yield `id`, `claim`, `evidence`, `label` in the source's spelling, and `group` (by default the claim).

        An optional `part` sets the row's source to `entry/part`. Yield any extra columns of `FEATURES` by name.
        """
        raise NotImplementedError

    def inputs(self) -> Any:
        """Return the inputs for the cache key. Downloads need none, since the code has their URLs and hashes."""
        if self.user_dir is None:
            return None
        return [file.stamp() for split in self.splits for file in self.local_files(split).values()]

    def caveats(self) -> list[str]:
        """Return the ways in which the rows differ from the published splits."""
        files = {file for split in self.splits for file in self.local_files(split).values()} if self.user_dir else ()
        altered = sorted(
            f"{file.paths[0].name} differs from the published file." for file in files if file.is_altered()
        )
        return [f"{CAVEAT}{self.title}: {reason}" for reason in (self.edition.caveat, *altered) if reason]

    def needs_download(self) -> bool:
        files = [file for split in self.splits for file in self.edition.files[split].values()]
        return self.user_dir is None and not all(file.download and file.download.cached.exists() for file in files)

    def check_files(self) -> None:
        """Raise if a file that cannot be downloaded is needed. A `data_dir` is checked when the builder is made."""
        for file in (file for split in self.splits for file in self.edition.files[split].values()):
            if self.user_dir is None and file.download is None:
                file.fetch(self.FOLDER)

    def local_files(self, split: str) -> Files:
        return {
            key: file.find(self.user_dir, self.FOLDER) if self.user_dir else file.fetch(self.FOLDER)
            for key, file in self.edition.files[split].items()
        }

    def _code(self) -> bytes:
        """Return the script, all that it imports from this package, and the YAML files beside it."""
        script = Path(inspect.getfile(type(self)))
        imported = [*code_files(type(self).__module__), *code_files(__name__)]
        paths = dict.fromkeys([script, *imported, *sorted(script.parent.glob("*.yaml"))])
        return b"".join(path.read_bytes() for path in paths)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description="\n".join([f"{self.title}: {self.edition.description}", *self.caveats()]),
            features=self.FEATURES,
            homepage=self.HOMEPAGE,
            license=self.LICENCE,
            citation=self.CITATION,
        )

    def _split_generators(self, dl_manager: datasets.DownloadManager) -> list[datasets.SplitGenerator]:
        return [
            datasets.SplitGenerator(split, gen_kwargs={"split": split, "files": self.local_files(split)})
            for split in self.splits
        ]

    def _generate_tables(self, split: str, files: Files) -> Iterator[tuple[int, pa.Table]]:
        yield from enumerate(self.tables(split, files))

    def tables(self, split: str, files: Files) -> Iterator[pa.Table]:
        rows = self._completed_rows(split, files)
        while batch := list(islice(rows, 1000)):
            yield pa.Table.from_pylist(batch, schema=self.FEATURES.arrow_schema)

    @classmethod
    def labels_only_support(cls) -> bool:
        """Whether the rows are labelled supports or not_supported."""
        return GOLD_LABELS[NOT_SUPPORTED] in cls.FEATURES["label"].names

    def _allows(self, label: int, num_labels: int) -> bool:
        return label in (SUPPORTS, NOT_SUPPORTED) if self.labels_only_support() else label < num_labels

    def _completed_rows(self, split: str, files: Files) -> Rows:
        names = ", ".join(file.name for file in files.values())
        seen: set[str] = set()
        for row in self.rows(split, files):
            key, label = str(row["id"]), find_label(row["label"])
            size = row.get("num_labels", self.edition.num_labels)
            if label is None or not self._allows(label, size):
                known = tuple(name for at, name in enumerate(GOLD_LABELS) if self._allows(at, size))
                raise DataError(f"{names}: row {key} has the label {row['label']!r}, not one of {known}.")
            if key in seen:
                raise DataError(f"{names}: two rows have the id {key}.")
            seen.add(key)
            claim = row["claim"].strip()
            yield {
                "id": key,
                "claim": claim,
                "evidence": row["evidence"].strip(),
                "label": label,
                "num_labels": size,
                "source": "/".join(filter(None, (self.edition.entry, row.get("part")))),
                "group": str(row.get("group", claim)),
                **{name: row[name] for name in self.FEATURES if name not in FEATURES},
            }
        if not seen:
            raise DataError(f"{names}: found no rows for the {split} split.")
