import logging

import pytest
from huggingface_hub import ModelCard

from nkt_hf.models import card
from nkt_hf.models.checkpoint import load_checkpoint
from nkt_hf.models.lora import with_lora

LICENCE = "license: other\nlicense_name: own-terms\nlicense_link: https://terms.example/1"


@pytest.fixture
def header_after(berts, tmp_path, monkeypatch):
    """Give the header of a model that starts from the Hub's `them/base`, whose own header is given."""
    loaded = load_checkpoint(berts.nli)
    loaded.model.name_or_path = "them/base"
    monkeypatch.setattr(card, "hf_hub_download", lambda *_: tmp_path / "README.md")

    def header(inherited, **metadata):
        (tmp_path / "README.md").write_text(f"---\n{inherited}\n---\n")
        return ModelCard(card.model_card("you/mine", loaded.model, loaded.record, **metadata)).data

    return header


@pytest.mark.parametrize(("written", "read"), [("no", "no"), ("[en, no, 'sv']", ["en", "no", "sv"]), ("", "en")])
def test_the_languages_are_inherited(header_after, written, read):
    assert header_after(f"language: {written}").language == read


def test_a_licence_is_inherited_whole_or_not_at_all(header_after):
    headers = [header_after(LICENCE, license=own) for own in (None, "mit")]
    assert [(one.license, one.license_name, one.license_link) for one in headers] == [
        ("other", "own-terms", "https://terms.example/1"),
        ("mit", None, None),
    ]


def test_a_link_to_the_bases_own_file_still_leads_there(header_after):
    link = header_after("license: other\nlicense_link: LICENSE").license_link
    assert link == "https://huggingface.co/them/base/resolve/main/LICENSE"


def test_an_adapter_that_has_its_head_loads_with_no_report_of_missing_weights(berts, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    with caplog.at_level(logging.WARNING, "transformers"):
        loaded = load_checkpoint(berts.encoder, trainable=True)
        assert "MISSING" in caplog.text
        with_lora(loaded.model, 2).save_pretrained(tmp_path)
        loaded.record.save(tmp_path)
        caplog.clear()
        load_checkpoint(tmp_path)
    assert "MISSING" not in caplog.text
