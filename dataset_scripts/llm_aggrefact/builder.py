"""LLM-AggreFact: eleven sets of sentences, most of them by language models, against their grounding documents."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from huggingface_hub import snapshot_download

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import text_id
from nkt_hf.data.catalog.sources import LocalFile, SourceFile
from nkt_hf.data.files.records import Record
from nkt_hf.data.schema import SUPPORT_FEATURES
from nkt_hf.errors import DataError, DownloadError, MissingFileError

_REPOSITORY = "lytang/LLM-AggreFact"
_HOMEPAGE = f"https://huggingface.co/datasets/{_REPOSITORY}"
_COLUMNS = ["dataset", "doc", "claim", "label"]
_LABELS = {1: "supports", 0: "not_supported"}


class _GatedFile(SourceFile):
    """Parquet files of the Hub repository, which gives them only to those who have accepted its terms."""

    def find(self, data_dir: Path, folder: str) -> LocalFile:
        if paths := sorted((data_dir / folder).rglob(self.name)):
            return LocalFile(tuple(paths))
        raise MissingFileError(
            f"{data_dir / folder} has no {self.name}. Accept the terms at {_HOMEPAGE}, and run: "
            f"hf download {_REPOSITORY} --repo-type dataset --local-dir {data_dir / folder}"
        )

    def fetch(self, folder: str) -> LocalFile:
        try:
            snapshot = snapshot_download(_REPOSITORY, repo_type="dataset", allow_patterns=f"*{self.name}")
        except OSError as error:
            raise DownloadError(
                f"Could not download {_REPOSITORY}, which is gated. Accept its terms at {_HOMEPAGE}, and log in with "
                f"`hf auth login`. The Hub said: {error}"
            ) from error
        return self.find(Path(snapshot), "")


class Builder(RowsBuilder):
    FOLDER = "llm_aggrefact"
    HOMEPAGE = _HOMEPAGE
    LICENCE = "gated, and for evaluation only; its page has the terms"
    RESTRICTED = True
    CITATION = (
        "Tang, Laban and Durrett (EMNLP 2024). MiniCheck: Efficient Fact-Checking of LLMs on Grounding Documents."
    )
    FEATURES = SUPPORT_FEATURES
    BUILDER_CONFIGS = (
        Edition(
            "llm_aggrefact",
            files={"validation": {"rows": _GatedFile("dev*.parquet")}, "test": {"rows": _GatedFile("test*.parquet")}},
            description="Each of its sets is a source of its own, and rows are grouped by document.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        rows = (row for path in files["rows"].paths for row in _records(path))
        for number, row in enumerate(rows):
            yield {
                "id": number,
                "part": row["dataset"],
                "claim": row["claim"],
                "evidence": row["doc"],
                "label": _LABELS.get(row["label"], row["label"]),
                "group": text_id(row["doc"]),
            }


def _records(path: Path) -> list[Record]:
    try:
        return pq.read_table(path, columns=_COLUMNS).to_pylist()
    except pa.ArrowInvalid as error:
        raise DataError(f"{path} is not a Parquet file with the columns {', '.join(_COLUMNS)}: {error}") from error
