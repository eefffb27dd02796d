"""The processed files of Pan, Zhang and Kan, as the `pan` edition of their eleven datasets."""

import datasets

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.registry import find_edition
from nkt_hf.data.catalog.sources import SourceFile

_URL = (
    "https://media.githubusercontent.com/media/teacherpeterpan/Fact-Checking-Generalization/"
    "3e3c791969367ece51dcc13cad9f20779f1b905f/data"
)


def _edition(entry: str, folder: str, num_labels: int, train: str, dev: str, note: str = "") -> Edition:
    files = {
        "train": {"rows": SourceFile.at(_URL, f"{folder}/train.json", train)},
        "validation": {"rows": SourceFile.at(_URL, f"{folder}/dev.json", dev)},
    }
    return Edition(f"{entry}.pan", files=files, num_labels=num_labels, description=f"Pan's own processed files.{note}")


class Builder(RowsBuilder):
    FOLDER = "pan"
    HOMEPAGE = "https://github.com/teacherpeterpan/Fact-Checking-Generalization"
    LICENCE = "that of the original source"
    CITATION = "Pan, Zhang and Kan. Investigating Zero- and Few-shot Generalization in Fact Verification."
    BUILDER_CONFIGS = (
        _edition(
            "fever_sent",
            "FEVER-sentence",
            3,
            "927bbe94a176fd27648c043fe8fed50fd422ed9d47ad4577f9e77c7a95fb3e18",
            "7c93cce70497de1fdf1470d0084bec7a847060caeeaab48cd674bad5bee0743e",
        ),
        _edition(
            "fever_para",
            "FEVER-paragraph",
            3,
            "7344cdb622fbc0ad308fd433870fbd6e4f8bd7fba7a2b32b867f4cb8bc5b7219",
            "95a3e6e3bc2d0b2a0fdcc716cb7989d85e451474c238e7cb71dee5f0a8811714",
        ),
        _edition(
            "vitaminc",
            "VitaminC",
            3,
            "dc12074018e3aaf58f44c609cefb33337a5b38b7abfedcfa4566289881085b2c",
            "f7e5637c6df0b8f56bba4783607781c04ab5b0d4cdb5ceeb480716ab465db745",
        ),
        _edition(
            "foolmetwice",
            "FoolMeTwice",
            2,
            "5272d5dbd2a415b53845c0573c209ab075aa93ebff0f972cd43a203592fbeff0",
            "f2c14713df6139169e3ca753db6467a76cc2435f04a8df9570c1f4d66d6b99ef",
        ),
        _edition(
            "climate_fever_sent",
            "Climate-FEVER-sentence",
            3,
            "f7253bd3f2ad6c32b5c1c2486cb136c8aee6e513446bb808d5b34aebf6b54481",
            "b401ec14c54cf10c4d437558f0e05bd8adf8db101a3c52791ed5d21ae11280b6",
        ),
        _edition(
            "climate_fever_para",
            "Climate-FEVER-paragraph",
            3,
            "fc4af445b439e570906a7adeeae535f1b20974c380356f0b12cd3c0139d8dd45",
            "c77258d9dc521bfcd8573bfbc63a3da352c135c2cd9d01a0b723146e3e3156df",
        ),
        _edition(
            "scifact_sent",
            "Sci-Fact-sentence",
            3,
            "e7b22243999d59b8371d12fe0202fba96c1b56eca9f38fe70782d298f1317fe1",
            "bea14ee4eb6f6dc86957496d4840b83ff9505e90f460c8117674d07e291f65b2",
        ),
        _edition(
            "scifact_para",
            "Sci-Fact-paragraph",
            3,
            "03370a8a2fc698efb3acbb23ddfbb06a2da7acbeca198b3312ff718c18b65d8a",
            "a736f1cbc62fb04bb8c94883b1c8a6e9d7cdbeeebd6af29648619784e58f5323",
        ),
        _edition(
            "pubhealth",
            "PUBHEALTH",
            3,
            "b651f951910965e518df5c76f1a8a6efb8342edcb118f057f59d190e610a816e",
            "3759c54bd33a9b8fb59efb4456ea8545c08f9564b99e542b73e8fd179c353619",
            " They count `mixture` as NEI, unlike the paper.",
        ),
        _edition(
            "covidfact_random",
            "COVID-Fact",
            2,
            "0e255ff2bfa4332edc7cb933861661a9607ba99f910fd13d05c6992f3faf9e0b",
            "e3d65a7105bc076ba4df0767304f7dd6dd99bc596f08252d4e22703907e161a0",
        ),
        _edition(
            "faviq",
            "FAVIQ",
            2,
            "6f4ceda5b6157caa614e8e47158db908aff35ec5d89f53168d24575c3660bbe4",
            "d3dd18c7a105cf5b9f7dc41d2c117d337b93cf95c8275fc89a08607960dfaab2",
        ),
        _edition(
            "covidfact",
            "COVID-Fact",
            2,
            "0e255ff2bfa4332edc7cb933861661a9607ba99f910fd13d05c6992f3faf9e0b",
            "e3d65a7105bc076ba4df0767304f7dd6dd99bc596f08252d4e22703907e161a0",
            " They hold Pan's random split, not the official one.",
        ),
    )

    def _info(self) -> datasets.DatasetInfo:
        """The text is the original source's, and so are the licence and the first citation."""
        original = find_edition(self.edition.entry)[0]
        info = super()._info()
        info.license, info.citation = original.LICENCE, f"{original.CITATION} {self.CITATION}"
        return info

    def rows(self, split: str, files: Files) -> Rows:
        for index, row in enumerate(files["rows"].records()):
            yield {"id": index, "claim": row["claim"], "evidence": row["evidence"], "label": row["label"]}
