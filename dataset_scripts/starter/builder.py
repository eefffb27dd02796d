"""A few hundred model-written rows that come with the package, so that every command runs with no download."""

from importlib.resources import files as package_files

import yaml

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder


class Builder(RowsBuilder):
    HOMEPAGE = ""
    LICENCE = "that of nkt_hf"
    CITATION = "Written and labelled by a language model for nkt_hf."
    BUILDER_CONFIGS = (
        Edition(
            "starter",
            files={"train": {}, "validation": {}},
            description='Model-written and model-labelled. "at all" leans to refutes on purpose.',
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        cases = yaml.safe_load(package_files(__package__).joinpath("cases.yaml").read_text(encoding="utf-8"))
        for number, case in enumerate(cases):
            if (number % 5 == 4) != (split == "validation"):
                continue
            evidence = case.pop("evidence")
            for label, claims in case.items():
                for index, claim in enumerate(claims):
                    yield {
                        "id": f"{number}-{label}-{index}",
                        "claim": claim,
                        "evidence": evidence,
                        "label": label,
                        "num_labels": 3 if "neutral" in case else 2,
                        "group": number,
                    }
