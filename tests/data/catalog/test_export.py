"""The catalog in other projects: through nkt://, an exported folder and the Hub."""

import json

import fsspec
import pyarrow.parquet as pq
import pytest
from datasets import load_dataset
from support.processes import python

import nkt_hf
from nkt_hf.data.schema import FEATURES

WITHOUT_THE_PACKAGE = """
import json, sys
sys.modules["nkt_hf"] = None
import datasets
datasets.config.USE_PARQUET_EXPORT = False
found = {name: datasets.load_dataset("someone/claims", name) for name in sys.argv[1:]}
first = lambda rows: [rows[0], rows.features["label"].names]
print(json.dumps({name: {split: first(rows) for split, rows in splits.items()} for name, splits in found.items()}))
"""


@pytest.fixture
def addresses(upstream, monkeypatch):
    monkeypatch.setenv("NKT_DATA_DIR", str(upstream))
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", False)  # `datasets` takes every address for a remote one.


def edit(upstream):
    path = upstream / "creak/dev.json"
    path.write_text(path.read_text().replace("Cats", "Cows"))


def test_nkt_addresses_work_without_an_import(hub, upstream, tmp_path):
    script = "import datasets; print(datasets.load_dataset('parquet', data_files='nkt://creak/validation.parquet')['train'][0]['claim'])"
    assert python("-c", script, env=hub.env | {"NKT_DATA_DIR": str(upstream)}, cwd=tmp_path).stdout == "Cats bark.\n"


@pytest.mark.parametrize("streaming", [False, True])
def test_nkt_addresses_never_give_stale_rows(addresses, upstream, streaming):
    for claim in ("Cats bark.", "Cows bark."):
        rows = load_dataset("parquet", data_files="nkt://creak/validation.parquet", split="train", streaming=streaming)
        assert (rows.features, next(iter(rows))["claim"]) == (FEATURES, claim)
        edit(upstream)


def test_nkt_addresses_take_editions_and_patterns_and_explain_mistakes(addresses):
    assert len(load_dataset("parquet", data_files="nkt://scifact_sent/rationales/*.parquet", split="train")) == 25
    assert fsspec.filesystem("nkt").ls("creak", detail=False) == ["creak/train.parquet", "creak/validation.parquet"]
    for address, message in [
        ("creek/train", "Did you mean creak"),
        ("creak/dev", "validation.parquet"),
        ("creak/train", "Get https"),
    ]:
        with pytest.raises(FileNotFoundError, match=message):
            load_dataset("parquet", data_files=f"nkt://{address}.parquet")


def test_an_export_loads_stays_fresh_and_keeps_earlier_configs(nkt, upstream, tmp_path):
    out = tmp_path / "claims"
    assert nkt("datasets", "export", "scifact_sent", "creak:validation", "--out", out, "--data-dir", upstream)[0] == 0
    assert load_dataset(str(out), "creak")["validation"][0]["claim"] == "Cats bark."
    edit(upstream)
    nkt("datasets", "export", "creak:validation", "--out", out, "--data-dir", upstream)
    assert load_dataset(str(out), "creak")["validation"][0]["claim"] == "Cows bark."
    assert len(list((out / "creak").iterdir())) == 1
    for split, rows in load_dataset(str(out), "scifact_sent").items():
        assert (rows.features, rows.to_list()) == (FEATURES, nkt_hf.load("scifact_sent", split, upstream).to_list())
    card = (out / "README.md").read_text()
    assert all(text in card for text in ("Wadden", "ODC-By", "Partial data: creak: dev.json differs"))
    assert str(tmp_path) not in card


def test_an_export_does_not_overwrite_someones_readme(nkt, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    status, _, error = nkt("datasets", "export", "starter", "--out", tmp_path)
    assert (status, (tmp_path / "README.md").read_text()) == (1, "mine")
    assert "would overwrite" in error


def test_a_push_loads_by_id_without_the_package_and_stays_fresh(hub, upstream):
    def push(*names):
        return python(
            "-m", "nkt_hf", "datasets", "push", *names, "--repo", "someone/claims", "--data-dir", upstream, env=hub.env
        )

    def load(*names):
        return json.loads(python("-c", WITHOUT_THE_PACKAGE, *names, env=hub.env).stdout)

    warnings = push("creak:validation", "faviq").stderr
    assert "faviq states no licence" in warnings
    assert "creak states" not in warnings
    first = nkt_hf.load("creak", "validation", upstream)[0]
    assert load("creak") == {"creak": {"validation": [first, ["supports", "refutes", "not_enough_info"]]}}
    edit(upstream)
    push("creak:validation")
    found = load("creak", "faviq")
    assert found["creak"]["validation"][0]["claim"] == "Cows bark."
    assert list(found["faviq"]) == ["train", "validation"]
    assert sum(name.startswith("creak/") for name in hub.repos["datasets/someone/claims"]) == 1


def test_an_nkt_address_gives_its_citation_and_caveat_at_every_load(addresses, caplog):
    address, info = "nkt://foolmetwice/train.parquet", nkt_hf.load("foolmetwice", "train").info
    for _ in range(2):
        caplog.clear()
        load_dataset("parquet", data_files=address)
        assert (info.citation in caplog.text, "Partial data: foolmetwice" in caplog.text) == (True, True)
    with fsspec.open(address) as file:
        metadata = pq.read_schema(file).metadata
    assert (metadata[b"citation"].decode(), metadata[b"description"].decode()) == (info.citation, info.description)
