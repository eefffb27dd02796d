import json

import pytest
from support import marking

from nkt_hf import TextVerdict, Verifier

SOURCE = "Norvik builds ferries. Norvik employs 340 people. The yard is not open."


@pytest.fixture
def verifier(monkeypatch, tiny_folder):
    monkeypatch.setattr(Verifier, "_ask", marking.ask)
    return Verifier.from_pretrained(tiny_folder)


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("Norvik builds ferries.", []),
        ("Norvik builds ferries. Norvik builds large red ferries.", ["large red"]),
        ("# Norvik\n\n- Norvik builds ferries.\n- It employs **340** welders [1].", ["welders"]),
        ("😀 Café Norvik builds ferries.", ["Café"]),
    ],
)
def test_spans_are_offsets_in_the_text_as_it_was_given(verifier, text, marked):
    result = verifier.check_text(text, SOURCE)
    spans = [span for sentence in result.sentences for span in sentence.spans]
    assert [text[span.start : span.end] for span in spans] == [span.text for span in spans] == marked
    assert TextVerdict.from_dict(json.loads(json.dumps(result.to_dict()))) == result


def test_the_score_is_the_weakest_claims_and_does_not_fall_with_length(verifier):
    true = "Norvik builds ferries. "
    texts = [true, true * 40, true * 40 + "Cats fly.", "Is it so?"]
    assert [result.score for result in verifier.check_texts(texts, [SOURCE] * 4)] == [0.98, 0.98, 0.01, 1]


def test_a_threshold_leaves_the_score_and_a_guard_takes_it_to_zero(verifier):
    assert verifier.check_text("Norvik builds ferries.", SOURCE, threshold=0.99).score == 0.98
    claim, source = "The fee is $340.", "The fee is €340."
    assert [verifier.check_text(claim, source, model_only=only).score for only in (True, False)] == [0.98, 0]
