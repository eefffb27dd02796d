"""Write records to a file that appears whole or not at all."""

import csv
import gzip
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset

from nkt_hf.data.tables import Record, as_text, named_records, table_format
from nkt_hf.errors import DataError, OptionError

_BATCH = 4096


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` only if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid4().hex}.part")
    try:
        yield scratch
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def check_output(path: Path, source: Path) -> None:
    """Refuse, before any work is done, an output that has no known format or that is the input itself."""
    table_format(path)
    if path.exists() and source.exists() and path.samefile(source):
        raise OptionError(f"--out {path} is the input file. Choose another name.")


def records_of(rows: Dataset) -> Iterator[Record]:
    return named_records(rows.with_format("arrow").iter(_BATCH), rows.features)


def write_records(records: Iterable[Record], path: Path) -> None:
    """Write records in the format that the suffix names, holding only a batch of them in memory."""
    suffix = table_format(path)
    with replacing(path) as scratch:
        if suffix == ".parquet":
            _write_parquet(iter(records), scratch, path)
            return
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(scratch, "wt", encoding="utf-8", newline="") as file:
            if suffix == ".jsonl":
                file.writelines(json.dumps(record, ensure_ascii=False, default=str) + "\n" for record in records)
            else:
                _write_delimited(iter(records), file, "\t" if suffix == ".tsv" else ",", path)


def _batches(records: Iterator[Record], path: Path) -> Iterator[dict[str, list[Any]]]:
    """Yield batches of columns. The first batch decides which columns there are."""
    names: dict[str, None] = {}
    while batch := list(islice(records, _BATCH)):
        found = dict.fromkeys(chain.from_iterable(batch))
        names = names or found
        if late := found.keys() - names.keys():
            raise DataError(f"{path}: the field {late.pop()!r} first appears after the header. Write .jsonl instead.")
        yield {name: [record.get(name) for record in batch] for name in names}


def _write_delimited(records: Iterator[Record], file: IO[str], delimiter: str, path: Path) -> None:
    writer = csv.writer(file, delimiter=delimiter)
    for index, batch in enumerate(_batches(records, path)):
        if index == 0:
            writer.writerow(batch)
        writer.writerows(
            ["" if cell is None else as_text(cell) for cell in row] for row in zip(*batch.values(), strict=True)
        )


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
