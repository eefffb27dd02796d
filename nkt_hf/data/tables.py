"""Read a user's table one record at a time, as the text that it holds: `NA` and `1984` stay as they were typed."""

import csv
import gzip
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import ClassLabel, Features

from nkt_hf.errors import DataError, MissingFileError, OptionError
from nkt_hf.labels import UNLABELLED

Record = dict[str, Any]
HeaderScore = Callable[[list[str]], int]

SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")
MAX_CELL = 2**24
_DELIMITERS = {".csv": ",;\t|", ".tsv": "\t"}
_HEADER_WITHIN = 20
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


def as_text(value: object) -> str:
    """Return a value as the text of one cell: text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def named_records(batches: Iterable[pa.Table | pa.RecordBatch], features: Features) -> Iterator[Record]:
    """Yield records with each `ClassLabel` as its name, which means the same to every reader."""
    classes = {column: feature.names for column, feature in features.items() if isinstance(feature, ClassLabel)}
    for batch in batches:
        for record in batch.to_pylist():
            yield record | {
                c: None if record[c] in (None, UNLABELLED) else names[record[c]] for c, names in classes.items()
            }


def table_format(path: Path) -> str:
    """Return the suffix that says how a file is read, looking past `.gz`."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in SUFFIXES:
        raise DataError(f"{path}: the name must end in {', '.join(SUFFIXES)}, which says what format it has.")
    return suffix


def read_records(path: Path, header_score: HeaderScore, encoding: str = "utf-8-sig") -> Iterator[tuple[str, Record]]:
    """Yield the place (`rows.csv, line 7`) and the fields of each record. Empty rows are not records.

    In a delimited file, the header is the first row with the best `header_score`, so a title may stand above it.
    """
    if not path.is_file():
        raise MissingFileError(f"{path}: there is no such file.")
    suffix = table_format(path)
    try:
        if suffix == ".parquet":
            file = pq.ParquetFile(path)
            records = named_records(file.iter_batches(1024), Features.from_arrow_schema(file.schema_arrow))
            yield from ((f"{path}, row {number}", record) for number, record in enumerate(records, 1))
            return
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rt", encoding=encoding, newline="") as file:
            if suffix == ".jsonl":
                yield from json_lines(file, str(path))
            else:
                yield from _delimited(file, str(path), _DELIMITERS[suffix], header_score)
    except UnicodeError as error:
        raise DataError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or name its encoding "
            "(encoding=, --encoding): spreadsheets write cp1252 or utf-16."
        ) from error
    except LookupError as error:  # from `open`; nothing else here looks anything up
        raise OptionError(f"There is no encoding named {encoding!r}.") from error
    except (EOFError, gzip.BadGzipFile, pa.ArrowInvalid) as error:
        raise DataError(f"{path} is damaged or cut short: {error}") from error


def json_lines(lines: Iterable[str], name: str) -> Iterator[tuple[str, Record]]:
    """Yield the place and the object of each line of a JSON Lines file."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = f"{name}, line {number}"
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            problem = "this is an HTML page" if line.lstrip().startswith("<") else getattr(error, "msg", error)
            raise DataError(f"{place}: expected one whole JSON object on the line ({problem}).") from error
        if not isinstance(record, dict):
            raise DataError(f"{place}: expected a JSON object, and found a {type(record).__name__}.")
        yield place, record


def _delimited(file: IO[str], name: str, delimiters: str, header_score: HeaderScore) -> Iterator[tuple[str, Record]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    above, delimiter, header = _find_header(list(islice(file, _HEADER_WITHIN)), delimiters, header_score)
    names = [cell.strip() or f"column_{index}" for index, cell in enumerate(header, 1)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise DataError(f"{name}, line {above + 1}: two columns are named {repeated[0]!r}. Rename one.")

    def body() -> Iterator[str]:
        file.seek(0)
        return islice(file, above + 1, None)

    # Programs write TSV without quoting, so a quote there may be plain text. If every line is a whole row, it is read
    # as one, and a stray quote cannot swallow the lines after it.
    if delimiter == "\t" and all(line.count("\t") == len(names) - 1 for line in body() if line.strip()):
        rows: Iterable[tuple[int, list[str]]] = enumerate(map(_split_tabs, body()), above + 2)
    else:
        rows = _quoted_rows(body(), delimiter, name, above + 2)
    for number, cells in rows:
        if not any(cell.strip() for cell in cells):
            continue
        if any(cell.strip() for cell in cells[len(names) :]) or any(cell.strip() for cell in header[len(cells) :]):
            raise DataError(
                f"{name}, line {number}: found {len(cells)} cells under a header of {len(names)}. "
                f"Give every row all of its cells, and put quotes around a cell that contains {delimiter!r}."
            )
        yield f"{name}, line {number}", {n: c for n, h, c in zip(names, header, cells, strict=False) if h.strip() or c}


def _find_header(lines: list[str], delimiters: str, header_score: HeaderScore) -> tuple[int, str, list[str]]:
    """Return the number of lines above the header, the delimiter and the header's cells."""
    rows = [
        (index, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        for index, line in enumerate(lines)
        for delimiter in delimiters
        if line.strip()
    ]
    # Where no row is a header, the caller reports what the first one holds.
    candidates = [row for row in rows if header_score(row[2])] or rows[: len(delimiters)]
    return max(candidates, key=lambda row: (header_score(row[2]), len(row[2])), default=(0, delimiters[0], []))


def _split_tabs(line: str) -> list[str]:
    cells = line.rstrip("\r\n").split("\t")
    return [match[1].replace('""', '"') if (match := _QUOTED.fullmatch(cell)) else cell for cell in cells]


def _quoted_rows(lines: Iterable[str], delimiter: str, name: str, first: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    number = first
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise DataError(
            f"{name}, line {number}: {error}. A cell that starts with a quote must end with one, with each quote "
            f"inside it doubled, and may hold at most {MAX_CELL:,} characters."
        ) from error
