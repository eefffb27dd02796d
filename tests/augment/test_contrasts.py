import numpy as np
import pandas as pd
import pytest

import nkt_hf
from nkt_hf.augment.edits import Swap, swaps, without_deciding_sentence

CLAIM, EVIDENCE = "The yard has 340 workers.", "Rain fell. The yard has 340 workers."


class ByCopy:
    """Supports a claim that stands in its evidence, and otherwise refutes it if the yard is spoken of."""

    def stream(self, rows, total=None):
        for claim, evidence, _ in rows:
            label = "supports" if claim in evidence else "refutes" if "yard" in evidence else "not_enough_info"
            yield nkt_hf.Verdict(label, {label: 1.0}, False)


def own(**columns):
    rows = {"claim": [CLAIM, "It has 9 cranes."], "evidence": EVIDENCE, "label": ["true", "false"], **columns}
    return pd.DataFrame(rows)


def test_a_supported_row_gets_contrasts_in_its_group():
    rows = nkt_hf.contrastive_rows(nkt_hf.read_pairs(own(id=["a", "b"]), source="mine"), ByCopy()).to_pandas()
    assert list(zip(rows.edit, rows.label, rows.num_labels, strict=True)) == [
        ("", 0, 2),
        ("number in the claim", 1, 2),
        ("number in the evidence", 1, 2),
        ("number in both", 0, 2),
        ("sentence removed", 2, 3),
        ("", 1, 2),
    ]
    assert rows.group[:5].nunique() == 1 and rows.id.is_unique and (rows.id[0], set(rows.source)) == ("a", {"mine"})
    assert list(rows.labelling) == ["", *["model-labelled"] * 4, ""]
    assert rows.claim[1] == rows.claim[3] != CLAIM and rows.evidence[2] == rows.evidence[3] != EVIDENCE


def test_an_edit_that_the_verifier_labels_otherwise_is_dropped():
    rows = nkt_hf.read_pairs(own(evidence=f"{EVIDENCE} It is a yard."))
    assert "sentence removed" not in nkt_hf.contrastive_rows(rows, ByCopy())["edit"]


@pytest.mark.parametrize(
    ("claim", "evidence", "changed"),
    [
        ("Ships sail to Oslo.", "They go to Oslo.", ["Ships sail to Leeds."]),
        ("Ships sail to Oslo.", "They go north.", []),
        ("Ships sail to Oslo.", "They go to Oslo and Leeds.", []),
        ("Prices rose.", "", ["Prices fell."]),
        ("It is open.", "", ["It is not open."]),
        ("It is not open.", "", ["It is open."]),
        ("COVID-19 cost 1,200.50 euros.", "COVID-19 cost 1,200.50 euros.", []),
    ],
)
def test_swaps(claim, evidence, changed):
    assert [swap.applied(claim) for swap in swaps(claim, evidence, ["Leeds"], np.random.default_rng(0))] == changed


def test_a_swap_spares_longer_words_and_numbers():
    assert (
        Swap("number", "19", "7").applied("19 of 190, 1.19, 19.5, COVID-19, 19.")
        == "7 of 190, 1.19, 19.5, COVID-19, 7."
    )


def test_a_sentence_is_removed_only_if_that_takes_something_away():
    assert without_deciding_sentence(CLAIM, EVIDENCE) == "Rain fell."
    assert without_deciding_sentence(CLAIM, CLAIM) == ""
    assert without_deciding_sentence(CLAIM, f"{CLAIM} Yes, the yard has 340 workers.") == ""


def test_the_command_writes_rows_that_can_be_trained_on(nkt, monkeypatch, tmp_path):
    monkeypatch.setattr(nkt_hf.Verifier, "from_pretrained", lambda *_, **__: ByCopy())
    own().to_csv(tmp_path / "own.csv", index=False)
    status, out, _ = nkt("augment", tmp_path / "own.csv", "--contrast", "--out", tmp_path / "more.csv")
    assert status == 0 and "number in both" in out
    assert nkt_hf.read_pairs(tmp_path / "more.csv")[:]["label"] == [0, 1, 1, 0, 2, 1]
    own(label="false").to_csv(tmp_path / "own.csv", index=False)
    status, _, log = nkt("augment", tmp_path / "own.csv", "--contrast", "--out", tmp_path / "none.csv")
    assert status == 1 and "No edited row" in log and not (tmp_path / "none.csv").exists()
