"""Turn a user's table of claims and evidence into rows."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from datasets import Dataset, DatasetDict, DatasetInfo, Features

from nkt_hf.data.files.limits import is_too_deep
from nkt_hf.data.files.loaded import looks_like_hub_id, open_dataset, pick_split
from nkt_hf.data.files.records import Record, as_text, stored
from nkt_hf.data.files.reviewed import has_verdicts, our_column
from nkt_hf.data.files.roles import ROLES, Pair, Table, TableOptions
from nkt_hf.data.files.tables import SUFFIXES
from nkt_hf.data.schema import ALPHA, SPANS, caveats_in, features_for
from nkt_hf.errors import DataError
from nkt_hf.labels import GOLD_LABELS, REFUTES, SUPPORTS, UNLABELLED, is_in_label_system, label_system
from nkt_hf.spans import Range, parsed_ranges


def is_dataset(name: str) -> bool:
    """Say whether a name is that of a saved `Dataset` or of one on the Hub, and not that of a file."""
    is_file_name = Path(name.lower().removesuffix(".gz")).suffix in (*SUFFIXES, ".xls", ".ods")
    return Path(name).is_dir() or (looks_like_hub_id(name) and not is_file_name)


def read_pairs(
    path: str | PathLike[str] | pd.DataFrame | Dataset | DatasetDict,
    columns: Mapping[str, str | None] | None = None,
    labels: Mapping[Any, str] | None = None,
    *,
    num_labels: int | None = None,
    source: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    split: str | None = None,
) -> Dataset:
    """Read a table of claims as rows, in its order and with its other columns.

    Args:
        path: A CSV, TSV, JSON, JSON Lines, Parquet or Excel file, a DataFrame, a `Dataset`, the folder of a saved
            one, or `user/name[/config]` on the Hub.
        columns: Your column for a role, as in `{"claim": "Statement"}`. `{"evidence": None}` says there is none.
        labels: What your labels mean, as in `{"yes": "supports"}`. A row with an empty label gets -1.
        num_labels: The label system of every row. By default it is the file's `num_labels` column or, without one,
            3 unless every row is labelled supports or refutes.
        source: The `source` of rows that name none. By default it is the file's name.
        encoding: The text encoding of the file, if it is not UTF-8, UTF-16 or Windows-1252.
        sheet: The sheet of a workbook, if several have claims.
        split: The split of a dataset that has several.

    Example:
        >>> import pandas as pd
        >>> table = pd.DataFrame({"Text": ["Mars is red."], "premise": ["It is a red planet."], "label": ["yes"]})
        >>> rows = nkt_hf.read_pairs(table, columns={"claim": "Text"}, labels={"yes": "supports"})
        >>> rows[0]["claim"], rows[0]["evidence"], rows.features["label"].int2str(rows[0]["label"])
        ('Mars is red.', 'It is a red planet.', 'supports')
    """
    given: Table
    if isinstance(path, pd.DataFrame | Dataset | DatasetDict):
        given = pick_split(path, "The dataset", split)
        source = source or "table"
    else:
        given = open_dataset(str(path), split) if is_dataset(str(path)) else Path(path)
        source = source or Path(path).name.partition(".")[0]
    if num_labels is not None:
        label_system(num_labels)
    pairs = list(TableOptions(columns or {}, labels or {}, encoding, sheet).read(given))
    found = {pair.values.get("label", UNLABELLED) for pair in pairs}
    two_way = found <= {SUPPORTS, REFUTES}
    rows = []
    for index, pair in enumerate(pairs):
        row: Record = {"evidence": "", "label": UNLABELLED, "alpha": 0.0} | pair.values
        row["id"] = row.get("id") or str(index)
        row["source"] = row.get("source") or source
        row["group"] = row.get("group") or row["claim"]
        row["num_labels"] = num_labels or row.get("num_labels") or (2 if two_way else 3)
        if not is_in_label_system(row["label"], row["num_labels"]):
            raise DataError(f"{pair.place}: a two-way row (num_labels is 2) cannot be {GOLD_LABELS[row['label']]}.")
        rows.append(row)

    features = features_for(found)
    if any("alpha" in pair.values for pair in pairs):
        features = Features({**features, "alpha": ALPHA})
    table = pa.Table.from_pylist(rows, schema=features.arrow_schema).replace_schema_metadata()
    if any(SPANS in pair.record and _moved_spans(pair) for pair in pairs):
        pairs = list(map(_with_moved_spans, pairs))
    others = _other_columns(pairs)
    if len({row["id"] for row in rows}) < len(rows):  # Move non-unique ids to a column, and number the rows.
        others["original_" * (1 + ("original_id" in others)) + "id"] = table["id"]
        table = table.set_column(0, "id", pa.array(map(str, range(len(rows)))))
    for name, values in others.items():
        table = table.append_column(name, values)
    description = "\n".join(caveats_in(given.info)) if isinstance(given, Dataset) else ""
    features = Features({**Features.from_arrow_schema(table.schema), **features})
    return Dataset(table, info=DatasetInfo(description=description, features=features))


def _with_moved_spans(pair: Pair) -> Pair:
    """A cell that has no valid offsets is kept, for the trainer to refuse."""
    spans = _moved_spans(pair)
    return pair if spans is None else replace(pair, record=pair.record | {SPANS: spans})


def _moved_spans(pair: Pair) -> list[Range] | None:
    """Return a record's spans as offsets in the claim as it was read: stripped, and with plain line breaks."""
    cell = as_text(pair.record[pair.names["claim"]])

    def moved(offset: int) -> int:
        return min(len(cell[:offset].lstrip().replace("\r\n", "\n")), len(pair.values["claim"]))

    spans = parsed_ranges(pair.record.get(SPANS), cell)
    return spans and [(moved(start), moved(end)) for start, end in spans]


def _other_columns(pairs: list[Pair]) -> dict[str, pa.Array]:
    """Return the columns that fill no role. One that is named as a role gets the prefix `original_`.

    So do the `spans` that `nkt verify` writes to JSON. They are the model's, and a trainer would take them as gold.
    """
    names = dict.fromkeys(name for pair in pairs for name in pair.record if name not in pair.names.values())
    is_json_of_verdicts = has_verdicts(list(names)) and not our_column("unsupported_words", names)
    reserved = (*ROLES, our_column(SPANS, names)) if is_json_of_verdicts else ROLES
    others = {}
    for name in names:
        values = [stored(pair.record.get(name)) for pair in pairs]
        try:
            array = pa.array([as_text(value) if is_too_deep(value) else value for value in values])
        except (pa.ArrowException, OverflowError, UnicodeError):  # JSON can mix types, and a column cannot.
            array = pa.array([None if value is None else as_text(value) for value in values])
        while name in reserved or name in others:
            name = f"original_{name}"
        others[name] = array
    return others
