import pytest

from nkt_hf import NktError, Verifier
from nkt_hf.integrations import promptfoo_assertion

CONTEXT = {"vars": {"context": "The quay opened in May."}}


@pytest.fixture
def verifier(berts, by_words):
    return Verifier.from_pretrained(berts.nli)


@pytest.mark.parametrize("answer", ["", " \n", "I don't know."])
def test_an_answer_with_no_claim_fails(verifier, answer):
    expected = {"pass": False, "score": 0, "reason": "The answer makes no claim."}
    assert promptfoo_assertion(verifier, answer, CONTEXT) == expected


def test_a_json_answer_is_checked_by_its_values(verifier):
    assert promptfoo_assertion(verifier, {"opened": "May"}, CONTEXT)["pass"]
    assert not promptfoo_assertion(verifier, {"opened": "June"}, CONTEXT)["pass"]


@pytest.mark.parametrize(
    ("answer", "context", "message"), [(None, CONTEXT, "no answer"), ("It is.", {"vars": {}}, "`context` is missing")]
)
def test_a_missing_field_is_an_error_and_no_score(verifier, answer, context, message):
    with pytest.raises(NktError, match=message):
        promptfoo_assertion(verifier, answer, context)
