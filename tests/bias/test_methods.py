"""The table of methods, and the overlap of claim and evidence as a shortcut."""

import numpy as np
import pandas as pd
import pytest

import nkt_hf
from nkt_hf import job as steps
from nkt_hf.bias.methods import METHODS, Method
from nkt_hf.data import schema
from nkt_hf.errors import OptionError


@pytest.fixture(scope="module")
def copied():
    """Four in five claims that copy their evidence are supported. Their words alone tell nothing."""
    rng = np.random.default_rng(0)
    claims = [" ".join(rng.choice(list("abcdefghijklm"), 6)) for _ in range(600)]
    copies = rng.random(600) < 0.5
    labels = np.where(copies ^ (rng.random(600) < 0.2), "true", "false")
    evidence = np.where(copies, claims, "x y z")
    return nkt_hf.read_pairs(pd.DataFrame({"claim": claims, "evidence": evidence, "label": labels}))


def test_the_probe_cancels_the_overlap_only_if_it_is_shown_it(copied):
    assert not schema.alphas(nkt_hf.neutralize(copied, "probe")).any()
    copies, is_supported = np.array(copied["evidence"]) != "x y z", np.array(copied["label"]) == 0
    weights = 1 + schema.alphas(nkt_hf.neutralize(copied, "probe", overlap=True))
    assert np.average(is_supported[copies], weights=weights[copies]) < 0.68 < 0.75 < is_supported[copies].mean()
    chances = np.exp(schema.shortcuts(nkt_hf.neutralize(copied, "poe", overlap=True)))
    supports = chances[:, 0] / chances[:, :2].sum(axis=1)
    assert supports[~copies].mean() < 0.3 < 0.7 < supports[copies].mean()
    with pytest.raises(OptionError, match="Choose probe or poe"):
        nkt_hf.neutralize(copied, "nkt", overlap=True)


def test_the_audit_reports_it(copied):
    report = nkt_hf.audit(copied, method=None)
    assert report.to_dict()["overlap"]["plain"]["value"] == pytest.approx(0.8, abs=0.04)
    assert "copy their evidence" in str(report)
    shuffled = schema.with_column(copied, "evidence", np.random.default_rng(0).permutation(copied[:]["evidence"]))
    assert "copy their evidence" not in str(nkt_hf.audit(shuffled, method=None))


def test_a_new_entry_works_in_neutralize_the_audit_and_a_job(starter, monkeypatch, tmp_path):
    monkeypatch.setitem(METHODS, "mine", Method(lambda source: np.where(source.labels == 1, 0.5, 0)))
    rows = starter["train"]
    assert schema.alphas(nkt_hf.neutralize(rows, "mine")).tolist() == [0.5 * (label == 1) for label in rows["label"]]
    assert nkt_hf.audit(rows, "mine").to_dict()["weights"]["alpha_max"] == 0.5
    job = nkt_hf.parse_job(["starter", "--neutralization", "mine", "--out", str(tmp_path)])
    assert set(steps.weight_rows(job, steps.load_rows(job)).train["alpha"]) == {0, 0.5}
