"""COVID-Fact: claims about the pandemic from a forum, and counter-claims made from them."""

from nkt_hf.data.catalog.builder import NO_LICENCE, Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import GITHUB, pan_split, text_id
from nkt_hf.data.catalog.sources import SourceFile

_CLAIMS = {
    "claims": SourceFile.at(
        f"{GITHUB}/asaakyan/covidfact/ceeb613cde5a6c19dea4f2c165654e510ff52b10",
        "COVIDFACT_dataset.jsonl",
        "9d4974209ffc872566111ce7ed2fbd422245c3dba2a5ec30de61af38f061c7e3",
    )
}
_OFFICIAL = {"train": slice(823, None), "validation": slice(404, 823), "test": slice(404)}


class Builder(RowsBuilder):
    FOLDER = "covidfact"
    HOMEPAGE = "https://github.com/asaakyan/covidfact"
    LICENCE = NO_LICENCE
    CITATION = (
        "Saakyan, Chakrabarty and Muresan (ACL 2021). "
        "COVID-Fact: Fact Extraction and Verification of Real-World Claims on COVID-19 Pandemic."
    )
    BUILDER_CONFIGS = (
        Edition("covidfact", files=dict.fromkeys(_OFFICIAL, _CLAIMS), num_labels=2, description="The official split."),
        Edition(
            "covidfact_random",
            files={"train": _CLAIMS, "validation": _CLAIMS},
            num_labels=2,
            description="Pan's random split, which puts most of the validation evidence in train too.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        numbered = list(enumerate(files["claims"].records()))
        official = self.edition.entry == "covidfact"
        for index, row in numbered[_OFFICIAL[split]] if official else pan_split(numbered, split):
            evidence = " ".join(row["evidence"])
            group = text_id(evidence)  # A claim and its counter-claims share their evidence.
            yield {"id": index, "claim": row["claim"], "evidence": evidence, "label": row["label"], "group": group}
