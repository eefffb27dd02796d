"""TabFact: true statements about Wikipedia's tables, each with a false rewrite."""

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.sources import SourceFile
from nkt_hf.data.files.records import Record

_PARTS = {"train": "train", "validation": "dev"}


class Builder(RowsBuilder):
    FOLDER = "tabfact"
    HOMEPAGE = "https://github.com/wenhuchen/Table-Fact-Checking"
    LICENCE = "MIT; the tables are under Wikipedia's CC BY-SA"
    CITATION = "Chen and others (ICLR 2020). TabFact: A Large-scale Dataset for Table-based Fact Verification."
    BUILDER_CONFIGS = (
        Edition(
            "tabfact",
            files={split: {"tables": SourceFile(f"{part}.pairs.derived.jsonl")} for split, part in _PARTS.items()},
            num_labels=2,
            description="The evidence is a Markdown table. Many claims need counting or comparing over all its rows.",
            caveat="A reshaped copy that cannot be downloaded. It has the authors' pairs of statements, some of them "
            "garbled, in place of the official statements.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        for table in files["tables"].records():
            key, evidence = table["table_id"], _markdown(table)
            for number, pair in enumerate(table["pairs"]):
                for label in ("supported", "refuted"):
                    yield {
                        "id": f"{key}-{number}-{label}",
                        "claim": pair[label].rstrip(". "),  # A final full stop is far commoner in the false ones.
                        "evidence": evidence,
                        "label": label,
                        "group": key,
                    }


def _markdown(table: Record) -> str:
    rows = [table["header"], ["---"] * len(table["header"]), *table["rows"]]
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join([table["caption"] or "", "", *lines])
