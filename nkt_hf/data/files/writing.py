"""Check an output path, and write records to it in the format of its suffix."""

import csv
import gzip
import pickle
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from nkt_hf.data.files.delimited import guarded
from nkt_hf.data.files.limits import is_too_deep
from nkt_hf.data.files.records import Record, as_json, as_text, stored
from nkt_hf.data.files.tables import table_format
from nkt_hf.disk import check_writable, protect_output, real_path, replacing
from nkt_hf.errors import DataError, OptionError

_BATCH = 1024


def check_output(path: Path, *inputs: Path, suffixes: Sequence[str] = (), tables: bool = True) -> None:
    """Refuse an `--out` that has a wrong suffix, is an input, holds a user's work or cannot be written.

    Args:
        path: The output. From now on it is replaced only while it holds nothing but what a command wrote.
        inputs: The files and folders that the command reads.
        suffixes: The suffixes that are allowed besides those of tables.
        tables: Whether the suffixes of tables are allowed.
    """
    if path.suffix.lower() not in suffixes:
        if not tables:
            raise OptionError(f"--out {path}: the name must end in {', '.join(suffixes)}.")
        table_format(path)
    target = real_path(path)
    for source in inputs:
        if target == real_path(source) or (path.exists() and source.exists() and path.samefile(source)):
            raise OptionError(f"--out {path} is the input file {source}. Choose another name.")
        if source.is_dir() and any(one.is_relative_to(real_path(source)) for one in (target, real_path(path.parent))):
            raise OptionError(
                f"--out {path} is inside the input {source}, and would be read next time. Put it outside."
            )
    protect_output(path)
    check_writable(target.parent)


def is_workbook(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".xlsx"


def check_sheet_row(values: Collection[Any], number: int, place: str) -> None:
    """Refuse a row that Excel cannot hold. `number` counts the rows under the header from 1."""
    from nkt_hf.data.files.excel import check_row
    from nkt_hf.data.files.sheet_layout import MOST_COLUMNS

    if len(values) > MOST_COLUMNS:
        raise DataError(
            f"{place}: Excel holds {MOST_COLUMNS:,} columns, and the output needs {len(values):,}. "
            "Write .csv or .jsonl instead."
        )
    check_row(values, number + 1, place)


def write_records(records: Iterable[Record], path: Path) -> None:
    """Write records in the format that the suffix names, holding only a batch of them in memory."""
    suffix = table_format(path)
    with replacing(path) as scratch:
        if suffix in (".json", ".jsonl"):
            with _open_text(scratch, path) as file:
                _write_json(records, file, as_array=suffix == ".json")
            return
        # A header must name every column, and the last record may bring a new one.
        with TemporaryFile(dir=scratch.parent) as file:
            spool = _Spool(records, file)
            if suffix == ".parquet":
                _write_parquet(spool, scratch)
            elif suffix == ".xlsx":
                from nkt_hf.data.files.excel import write_sheet

                check_sheet_row(spool.names, 0, str(path))
                write_sheet(spool.lines(), scratch, path)
            else:
                with _open_text(scratch, path) as text:
                    writer = csv.writer(text, delimiter="," if suffix == ".csv" else "\t")
                    writer.writerows(map(guarded, line) for line in spool.lines())


def _open_text(scratch: Path, path: Path) -> IO[str]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(scratch, "wt", encoding="utf-8", newline="")


def _write_json(records: Iterable[Record], file: IO[str], as_array: bool) -> None:
    if not as_array:
        file.writelines(f"{as_json(record)}\n" for record in records)
        return
    file.write("[")
    for number, record in enumerate(records):
        file.write((",\n" if number else "\n") + as_json(record))
    file.write("\n]\n")


class _Spool:
    """Records in a temporary file, which can be read several times, and the names of all their columns."""

    def __init__(self, records: Iterable[Record], file: IO[bytes]) -> None:
        self.names: dict[str, None] = {}
        self._file, self._count = file, 0
        for record in records:
            self.names.update(dict.fromkeys(record))
            pickle.dump(record, file)
            self._count += 1

    def __iter__(self) -> Iterator[Record]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))

    def lines(self) -> Iterator[list[Any]]:
        """Yield the header, and then each record's values."""
        if self.names:
            yield list(self.names)
        for record in self:
            yield [record.get(name) for name in self.names]

    def batches(self) -> Iterator[dict[str, list[Any]]]:
        records = iter(self)
        while batch := list(islice(records, _BATCH)):
            yield {name: [stored(record.get(name)) for record in batch] for name in self.names}


def _write_parquet(spool: _Spool, scratch: Path) -> None:
    """A column whose values fit no one type is written as text."""
    types: dict[str, pa.DataType | None] = dict.fromkeys(spool.names, pa.null())
    for batch in spool.batches():
        types = {name: _widened(types[name], values) for name, values in batch.items()}
    schema = pa.schema([(as_text(name), pa.string() if kind is None else kind) for name, kind in types.items()])
    with pq.ParquetWriter(scratch, schema) as writer:
        for batch in spool.batches():
            columns = [_as_texts(values) if types[name] is None else values for name, values in batch.items()]
            writer.write_table(pa.table(columns, schema=schema))


def _widened(kind: pa.DataType | None, values: list[Any]) -> pa.DataType | None:
    """Return a type that holds both a column's earlier values and these, or None if Parquet has none."""
    if kind is None or any(map(is_too_deep, values)):
        return None
    try:
        both = [pa.schema([("column", one)]) for one in (kind, pa.array(values).type)]
        schema = pa.unify_schemas(both, promote_options="permissive")
        pq.ParquetWriter(pa.BufferOutputStream(), schema).close()  # Parquet lacks some of Arrow's types.
    except (pa.ArrowException, OverflowError, UnicodeError):
        return None
    return schema.types[0]


def _as_texts(values: list[Any]) -> list[str | None]:
    return [None if value is None else as_text(value) for value in values]
