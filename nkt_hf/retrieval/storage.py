"""A saved index: one Parquet file of passages and their vectors, with the rest as JSON in its metadata."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nkt_hf.disk import replacing
from nkt_hf.documents.collection import Collection
from nkt_hf.documents.passages import Passage
from nkt_hf.errors import DataError, MissingFileError
from nkt_hf.retrieval.scores import needs_prefixes

INDEX_NAME = "nkt_index.parquet"
FORMAT_VERSION = 2
_KEY = b"nkt_index"
_TEXT_COLUMNS = [(name, pa.string()) for name in ("text", "file", "position", "context")]
_SCHEMA = pa.schema([*_TEXT_COLUMNS, ("columns", pa.list_(pa.string()))])


def write_index(folder: Path, collection: Collection, encoder: str | None, vectors: np.ndarray | None) -> None:
    table = pa.Table.from_pylist([vars(passage) for passage in collection.passages], _SCHEMA)
    if vectors is not None:
        table = table.append_column("vector", pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]))
    facts = {
        "format_version": FORMAT_VERSION,
        "encoder": encoder,
        "documents": list(collection.documents),
        "hashes": collection.hashes,
        "unreadable": collection.unreadable,
        "reader_version": collection.reader_version,
    }
    table = table.replace_schema_metadata({_KEY: json.dumps(facts)})
    with replacing(folder / INDEX_NAME) as scratch:
        pq.write_table(table, scratch, use_dictionary=["file", "context"])


def read_index(folder: Path) -> tuple[Collection, str | None, np.ndarray | None]:
    """Return the passages, the encoder's name and the vectors. An older format is upgraded as it is read."""
    if not (path := folder / INDEX_NAME).is_file():
        raise MissingFileError(f"{folder} holds no index: it has no {INDEX_NAME}.")
    try:
        facts = json.loads(pq.read_schema(path).metadata[_KEY])
        if (version := facts["format_version"]) <= FORMAT_VERSION:
            table = pq.read_table(path)
            return _collection(table, facts), facts["encoder"], _vectors(table, facts)
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise DataError(f"{path} is damaged ({error}). Delete it, and it is built again from the documents.") from error
    raise DataError(
        f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. Upgrade nkt_hf."
    )


def _collection(table: pa.Table, facts: dict) -> Collection:
    """Version 1 has no `context` and no `columns`."""
    rows = table.select([name for name in _SCHEMA.names if name in table.column_names]).to_pylist()
    return Collection(
        [Passage(**row | {"columns": tuple(row.get("columns", ()))}) for row in rows],
        documents=facts["documents"],
        hashes=facts["hashes"],
        unreadable=facts.get("unreadable", {}),
        reader_version=facts.get("reader_version", 0),
    )


def _vectors(table: pa.Table, facts: dict) -> np.ndarray | None:
    """Version 1 gave an e5 encoder no prefixes, so those vectors are dropped, and the passages are encoded again."""
    if "vector" not in table.column_names or (facts["format_version"] == 1 and needs_prefixes(facts["encoder"])):
        return None
    return table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
