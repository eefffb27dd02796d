"""Write records to a file that appears whole or not at all."""

import csv
import gzip
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from nkt_hf.data.files.delimited import guarded
from nkt_hf.data.files.excel import write_sheet
from nkt_hf.data.files.records import Record, as_text
from nkt_hf.data.files.tables import table_format
from nkt_hf.disk import replacing
from nkt_hf.errors import DataError, OptionError

_BATCH = 4096


def check_output(path: Path, *inputs: Path, suffixes: Sequence[str] | None = None, tables: bool = True) -> None:
    """Refuse, before any work is done, an output that is an input, or that is neither a table nor of `suffixes`."""
    if path.suffix.lower() not in (suffixes or ()):
        if not tables:
            raise OptionError(f"--out {path}: the name must end in {', '.join(suffixes or ())}.")
        table_format(path)
    if path.is_dir():
        raise OptionError(f"--out {path} is a folder. Name a file.")
    for source in inputs:
        if path.exists() and source.exists() and path.samefile(source):
            raise OptionError(f"--out {path} is the input file. Choose another name.")
        if source.is_dir() and path.resolve().is_relative_to(source.resolve()):
            raise OptionError(
                f"--out {path} is inside the input {source}, and would be read next time. Put it outside."
            )


def write_records(records: Iterable[Record], path: Path) -> None:
    """Write records in the format that the suffix names, holding only a batch of them in memory."""
    suffix = table_format(path)
    with replacing(path) as scratch:
        if suffix == ".parquet":
            _write_parquet(iter(records), scratch, path)
            return
        if suffix == ".xlsx":
            write_sheet(_lines(iter(records), path), scratch, path)
            return
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(scratch, "wt", encoding="utf-8", newline="") as file:
            if suffix == ".jsonl":
                file.writelines(f"{as_text(record)}\n" for record in records)
            elif suffix == ".json":
                file.write("[")
                file.writelines(f"{',' * (number > 0)}\n{as_text(record)}" for number, record in enumerate(records))
                file.write("\n]\n")
            else:
                writer = csv.writer(file, delimiter="," if suffix == ".csv" else "\t")
                writer.writerows(map(guarded, line) for line in _lines(iter(records), path))


def _batches(records: Iterator[Record], path: Path) -> Iterator[dict[str, list[Any]]]:
    """Yield batches of columns. The first batch decides which columns there are."""
    names: dict[str, None] = {}
    while batch := list(islice(records, _BATCH)):
        found = dict.fromkeys(chain.from_iterable(batch))
        names = names or found
        if late := found.keys() - names.keys():
            raise DataError(f"{path}: the field {late.pop()!r} first appears after the header. Write .jsonl instead.")
        yield {name: [record.get(name) for record in batch] for name in names}


def _lines(records: Iterator[Record], path: Path) -> Iterator[Iterable[Any]]:
    """Yield the header, and then each record's values."""
    for index, batch in enumerate(_batches(records, path)):
        if index == 0:
            yield batch
        yield from zip(*batch.values(), strict=True)


def _write_parquet(records: Iterator[Record], scratch: Path, path: Path) -> None:
    batches = _batches(records, path)
    try:
        first = pa.table(next(batches, {}))
        with pq.ParquetWriter(scratch, first.schema) as writer:
            writer.write_table(first)
            for batch in batches:
                writer.write_table(pa.table(batch).cast(first.schema))
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError) as error:
        raise DataError(f"{path}: a column mixes types ({error}). Write .jsonl instead.") from error
