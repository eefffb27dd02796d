"""Read a user's table one record at a time, whatever its format."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Features

from nkt_hf.data.files.decoding import lines_of, open_text
from nkt_hf.data.files.delimited import read_delimited
from nkt_hf.data.files.json_text import json_document, json_lines, starts_an_array
from nkt_hf.data.files.records import HeaderScore, Placed, Record, named_records
from nkt_hf.errors import DataError, MissingFileError

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".parquet", ".xlsx")
_DELIMITERS = {".csv": ",;\t|", ".tsv": "\t,;", ".txt": "\t,;|"}


def table_format(path: Path) -> str:
    """Return the suffix that says how a file is read, looking past the `.gz` of a text format."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in SUFFIXES or (suffix in (".parquet", ".xlsx") and path.suffix.lower() != suffix):
        hint = " Save it as .xlsx." if suffix in (".xls", ".xlsm", ".ods", ".numbers") else ""
        raise DataError(f"{path}: the name must end in {', '.join(SUFFIXES)}, which says what format it has.{hint}")
    return suffix


def read_records(
    path: Path, header_score: HeaderScore, encoding: str | None = None, sheet: str | None = None
) -> Placed:
    """Yield the place (`rows.csv, line 7`) and the fields of each record. Empty rows are not records."""
    if not path.is_file():
        raise MissingFileError(f"{path}: there is no such file.")
    suffix = table_format(path)
    try:
        if suffix == ".xlsx":
            from nkt_hf.data.files.excel import read_sheet  # openpyxl is slow to import.

            yield from read_sheet(path, header_score, sheet)
        elif suffix == ".parquet":
            file = pq.ParquetFile(path)
            yield from numbered(
                named_records(file.iter_batches(1024), Features.from_arrow_schema(file.schema_arrow)), str(path)
            )
        else:
            with open_text(path, encoding) as text:
                if suffix in _DELIMITERS:
                    yield from read_delimited(text, str(path), _DELIMITERS[suffix], header_score)
                elif suffix == ".json" or starts_an_array(text):
                    yield from json_document(text, path)
                else:
                    yield from json_lines(lines_of(text, str(path)), str(path))
    except (EOFError, gzip.BadGzipFile, zlib.error, pa.ArrowInvalid) as error:
        raise DataError(f"{path} is damaged or cut short: {error}") from error


def numbered(records: Iterator[Record], name: str) -> Placed:
    return ((f"{name}, row {number}", record) for number, record in enumerate(records, 1))
