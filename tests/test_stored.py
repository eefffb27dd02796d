"""What users stored with any release opens whole. Each folder of `tests/stored` is one release's, for good."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from datasets import load_dataset
from support.stored import GRID, answers

from nkt_hf import PassageIndex
from nkt_hf.transfer import cell_results


@pytest.fixture(params=sorted(Path(__file__).parent.glob("stored/v*")), ids=lambda path: path.name, autouse=True)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))


def test_models_and_the_index_hold_and_say_what_they_did():
    shutil.rmtree("documents")  # So that the index cannot be built again.
    found = answers()
    for name, expected in json.loads(Path("expected.json").read_text()).items():
        assert found[name]["holds"].items() >= expected["holds"].items()
        assert found[name]["numbers"] == pytest.approx(expected["numbers"], abs=1e-4)


def test_an_index_reads_its_documents_again_as_a_new_one_would():
    index, new = PassageIndex.load("index"), PassageIndex.from_documents("documents", "encoder")
    assert index.passages == new.passages
    assert index.vectors == pytest.approx(new.vectors, abs=1e-5)


def test_a_grid_gives_its_table_with_no_training(nkt, monkeypatch):
    monkeypatch.delattr(cell_results, "fit")
    assert nkt(*GRID)[0] == 0
    expected = pd.read_csv("expected.csv")
    pd.testing.assert_frame_equal(pd.read_csv("grid/transfer.csv")[expected.columns], expected)


def test_an_export_keeps_its_rows_when_it_is_added_to(nkt, upstream):
    before = load_dataset("export", "starter", split="validation")[:]
    assert nkt("datasets", "export", "creak:validation", "--out", "export", "--data-dir", upstream)[0] == 0
    assert len(before["claim"]) == 80
    assert load_dataset("export", "starter", split="validation")[:] == before
