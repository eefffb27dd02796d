"""The default verifier is kept in the cache, merged and quantized, and the cache never changes an answer."""

import pytest
from huggingface_hub import constants as hub_constants
from support.families import make
from support.shipped import write_adapter

from nkt_hf import Verifier
from nkt_hf.models import cpu, precision, shipped
from nkt_hf.models.matmul.prepared import PreparedWeights


@pytest.fixture
def cache(saved, tmp_path, monkeypatch):
    write_adapter(tmp_path / "shipped" / "verifier", make("deberta")[0], str(saved("deberta")), None)
    monkeypatch.setattr(shipped, "FOLDER", tmp_path / "shipped")
    monkeypatch.setattr(hub_constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets"


def answer(verifier):
    return verifier.predict("The quay is open.", "The quay opened in May.")[0].probabilities


@pytest.fixture
def expected(cache, tmp_path):
    """With a `cache_dir`, nothing is kept."""
    found = answer(Verifier.from_pretrained(precision="int8", cache_dir=tmp_path / "own"))
    assert not cache.exists()
    return found


def test_the_second_start_neither_merges_nor_quantizes(cache, expected, saved, monkeypatch):
    assert answer(Verifier.from_pretrained(precision="int8")) == expected
    monkeypatch.delattr(PreparedWeights, "quantize")
    monkeypatch.delattr("peft.PeftModel.from_pretrained")
    verifier = Verifier.from_pretrained(precision="int8")
    assert answer(verifier) == expected
    assert verifier.model.name_or_path == str(saved("deberta"))


@pytest.mark.parametrize("pattern", ["nkt_hf/models/*/model.safetensors", "nkt_hf/models/*/tensors/*/*"])
def test_a_damaged_file_is_made_again(cache, expected, pattern):
    Verifier.from_pretrained(precision="int8")
    [path] = cache.glob(pattern)
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    for _ in range(2):
        assert answer(Verifier.from_pretrained(precision="int8")) == expected
    assert path.read_bytes() == whole


def test_it_loads_where_no_cache_can_be_made(cache, expected):
    cache.touch()
    assert answer(Verifier.from_pretrained(precision="int8")) == expected


def test_a_change_to_the_loaded_model_is_scored_and_is_not_kept(cache, expected):
    verifier = Verifier.from_pretrained(precision="int8")
    for weight in verifier.model.deberta.encoder.layer[0].parameters():
        weight.data.mul_(0.5)
    assert expected != answer(verifier) == answer(Verifier(verifier.model, verifier.tokenizer, precision="int8"))
    assert answer(Verifier.from_pretrained(precision="int8")) == expected


@pytest.mark.skipif(not cpu.has_onednn(), reason="needs oneDNN's kernels for x86")
def test_only_the_default_verifier_is_in_int8_by_default(cache, saved, monkeypatch):
    monkeypatch.setattr(precision, "_LARGE_FROM_WEIGHTS", 0)
    assert Verifier.from_pretrained(device="cpu").scorer.precision == "int8"
    assert Verifier.from_pretrained(device="cpu", precision="fp32").scorer.precision == "fp32"
    assert Verifier.from_pretrained(saved("deberta"), device="cpu").scorer.precision != "int8"
