"""BEGIN: replies by dialogue models, which people judged against the knowledge that the model was given."""

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB, text_id
from nkt_hf.data.catalog.sources import SourceFile
from nkt_hf.data.schema import SUPPORT_FEATURES

_URL = f"{GITHUB}/google/BEGIN-dataset/6e65f0d5a1ed1b9574643a7640ff1678d4e979b5"
_PUBLISHED = {
    "wow": ("wow/begin_dev_wow.tsv", "2ebfc95a1ff267e12dcce3250da4d158e1811c62e9e1a0d56f110efc9ace0178"),
    "cmu": ("cmu-dog/begin_dev_cmu.tsv", "9482294df23cf08a976773ca73203b84f7178534ecab1a206eaade365e97071c"),
    "tc": ("topicalchat/begin_dev_tc.tsv", "d799a8cb3635de41b7f284dcfc872544ddeadcbae0c2ffd684270cce671f7711"),
}
_DEV = {part: SourceFile.at(_URL, *file) for part, file in _PUBLISHED.items()}
_TEST = SourceFile.at(
    _URL, "wow/begin_test_wow.tsv", "d5c106a42042c3abd481563f1157e07c95c107dbcdf67f23564d874e8a4d6e7e"
)
_LABELS = {"Fully attributable": "supports", "Not fully attributable": "not_supported"}


class Builder(RowsBuilder):
    FOLDER = "begin"
    HOMEPAGE = "https://github.com/google/BEGIN-dataset"
    LICENCE = "CC BY 4.0; CDLA-Sharing 1.0 for Topical-Chat"
    CITATION = (
        "Dziri, Rashkin, Linzen and Reitter (TACL 2022). "
        "Evaluating Attribution in Dialogue Systems: The BEGIN Benchmark."
    )
    FEATURES = SUPPORT_FEATURES
    BUILDER_CONFIGS = (
        Edition(
            "begin",
            files={"validation": _DEV},
            description="Generic replies, which have nothing to check, are left out. An opinion is not supported.",
        ),
        Edition(
            "begin.wow",
            files={"validation": {"wow": _DEV["wow"]}, "test": {"wow": _TEST}},
            description="Wizard of Wikipedia alone, with its test split, which shares evidence with validation.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        for part, file in files.items():
            for number, row in enumerate(file.tab_separated()):
                if row["begin_label"] != "Generic":
                    yield {
                        "id": f"{part}-{number}",
                        "part": part,
                        "claim": row["response"],
                        "evidence": row["knowledge"],
                        "label": _LABELS.get(row["begin_label"], row["begin_label"]),
                        "group": text_id(row["knowledge"]),
                    }
