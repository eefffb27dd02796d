"""A saved index: one Parquet file of passages and their vectors, with the rest as JSON in its metadata."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nkt_hf.disk import replacing
from nkt_hf.documents.passages import Passage
from nkt_hf.errors import DataError, MissingFileError

INDEX_NAME = "nkt_index.parquet"
FORMAT_VERSION = 2
_KEY = b"nkt_index"
_FIRST_COLUMNS = pa.schema([(name, pa.string()) for name in ("text", "file", "position")])
_COLUMNS = {
    1: _FIRST_COLUMNS,
    2: pa.schema([*_FIRST_COLUMNS, ("context", pa.string()), ("columns", pa.list_(pa.string()))]),
}


def write_index(folder: Path, passages: Sequence[Passage], vectors: np.ndarray | None, facts: dict[str, Any]) -> None:
    """`facts` has the `format_version` to write."""
    table = pa.Table.from_pylist([vars(passage) for passage in passages], _COLUMNS[facts["format_version"]])
    if vectors is not None:
        table = table.append_column("vector", pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]))
    metadata = {_KEY: json.dumps(facts)}
    with replacing(folder / INDEX_NAME) as scratch:
        pq.write_table(table.replace_schema_metadata(metadata), scratch, use_dictionary=["file", "context"])


def read_index(folder: Path) -> tuple[list[Passage], np.ndarray | None, dict[str, Any]]:
    if not (path := folder / INDEX_NAME).is_file():
        raise MissingFileError(f"{folder} holds no index: it has no {INDEX_NAME}.")
    try:
        facts = json.loads(pq.read_schema(path).metadata[_KEY])
        if (version := facts["format_version"]) <= FORMAT_VERSION:
            table = pq.read_table(path)
            rows = table.select(_COLUMNS[version].names).to_pylist()
            passages = [Passage(**row | {"columns": tuple(row.get("columns", ()))}) for row in rows]
            if "vector" not in table.column_names:
                return passages, None, facts
            return passages, table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1), facts
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise DataError(f"{path} is damaged ({error}). Delete it, and it is built again from the documents.") from error
    raise DataError(
        f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. Upgrade nkt_hf."
    )
