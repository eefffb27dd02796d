import pytest
from support import marking

import nkt_hf
from nkt_hf.reports import assertion

SOURCE = "Norvik builds ferries. The yard is not open."


@pytest.fixture
def verifier(tiny_folder, monkeypatch):
    monkeypatch.setattr(nkt_hf.Verifier, "_ask", marking.ask)
    return nkt_hf.Verifier.from_pretrained(tiny_folder)


def test_a_failure_shows_the_flagged_words_and_the_evidence(verifier):
    with pytest.raises(AssertionError) as failure:
        nkt_hf.assert_supported("Norvik builds ferries. Norvik builds tugs.", SOURCE, verifier=verifier)
    assert str(failure.value).splitlines() == [
        "Supported: 1 of 2 claims. Not in the sources: 1.",
        "",
        "Norvik builds tugs.",
        "    Not in the sources: “tugs”",
        "    Nearest passage: “Norvik builds ferries.” (source 1, line 1)",
    ]


@pytest.mark.parametrize(("text", "message"), [(" ", "is empty"), ("Is the yard open?", "makes no claim")])
def test_a_text_that_says_nothing_fails(verifier, text, message):
    with pytest.raises(AssertionError, match=message):
        nkt_hf.assert_supported(text, SOURCE, verifier=verifier)


def test_the_default_verifier_is_loaded_once_and_gets_the_options(verifier, monkeypatch, request):
    loads = []
    monkeypatch.setattr(nkt_hf.Verifier, "from_pretrained", lambda: loads.append(1) or verifier)
    assertion._default_verifier.cache_clear()
    request.addfinalizer(assertion._default_verifier.cache_clear)
    assert nkt_hf.assert_supported("No.", SOURCE, question="Is the yard open?").label == "supports"
    with pytest.raises(AssertionError, match="Supported: 0 of 1"):
        nkt_hf.assert_supported("Norvik builds ferries.", SOURCE, threshold=0.99)
    assert loads == [1]
