"""InfoTabS: claims about Wikipedia's infoboxes."""

import json

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB
from nkt_hf.data.catalog.sources import SourceFile

_URL = f"{GITHUB}/infotabs/infotabs/34e7dc0900a0d861ad62be3d7371d8eb0aace4fe/data/maindata"
_CLAIMS = {
    "train": ("infotabs_train.tsv", "09113d1324190d346140164a7cb0fb624e606c7a5e3ab6023a8c9c8ce6fdc2af"),
    "validation": ("infotabs_dev.tsv", "479507ba40c444ac1fd9622314c1e2341d5cd9bf66a9dfb71fa74bb2272f482d"),
}
_TABLES = SourceFile("tables.derived.jsonl")
_LABELS = {"E": "supports", "C": "refutes", "N": "not_enough_info"}


class Builder(RowsBuilder):
    FOLDER = "infotabs"
    HOMEPAGE = "https://github.com/infotabs/infotabs"
    LICENCE = "Apache-2.0; the tables are under Wikipedia's CC BY-SA"
    CITATION = "Gupta, Mehta, Nokhiz and Srikumar (ACL 2020). INFOTABS: Inference on Tables as Semi-structured Data."
    BUILDER_CONFIGS = (
        Edition(
            "infotabs",
            files={split: {"tables": _TABLES, "claims": SourceFile.at(_URL, *file)} for split, file in _CLAIMS.items()},
            description="The evidence is the infobox as JSON. Some claims need arithmetic or common knowledge. "
            "The tables are read from a reshaped copy, which cannot be downloaded.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        tables = {row["table_id"]: row["table"] for row in files["tables"].records()}
        for number, row in enumerate(files["claims"].tab_separated()):
            record = {key: ", ".join(values) for key, values in tables[row["table_id"]].items()}
            yield {
                "id": number,
                "claim": row["hypothesis"],
                "evidence": json.dumps(record, ensure_ascii=False),
                "label": _LABELS.get(row["label"], row["label"]),
                "group": row["table_id"],
            }
