import json

import pytest

from nkt_hf import TextVerdict, Verifier
from nkt_hf.documents.passages import Passage
from nkt_hf.errors import DataError, OptionError, RowError
from nkt_hf.checking.aboutness import Claim, Terms
from nkt_hf.checking.support import support_log_odds

SOURCE = (
    "Norvik builds ferries. Norvik employs 340 people.\n\n" + "Rain fell all week. " * 400 + "The yard is not open."
)
TEXT = "# Norvik\n\nNorvik builds ferries. It employs 340 people. It was fined $4 billion."


@pytest.fixture
def verifier(by_words, tiny_folder):
    return Verifier.from_pretrained(tiny_folder)


def test_one_invented_sentence_fails_the_text(verifier):
    result = verifier.check_text(TEXT, sources=["The tide is low.", SOURCE])
    assert [one.label for one in result.sentences] == ["no_claim", "supports", "supports", "not_enough_info"]
    assert [TEXT[one.start : one.end] for one in result.sentences] == [one.text for one in result.sentences]
    assert (result.label, result.supported_share) == ("not_enough_info", 2 / 3)
    cited = result.sentences[2].passages[0]
    assert (cited.text, cited.file, cited.position) == ("Norvik employs 340 people.", "source 2", "line 1")
    assert TextVerdict.from_dict(json.loads(json.dumps(result.to_dict()))) == result
    for claim in result.claims:
        assert claim.probabilities[claim.label] == max(claim.probabilities.values())
        assert sum(claim.probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "question", "label"),
    [
        ("Norvik builds ferries.", None, "supports"),
        ("Norvik builds ferries. The yard is open. Cats fly.", None, "refutes"),
        ("Unable to answer based on given passages.", None, "no_claim"),
        ("No.", "Is the yard open?", "supports"),
        ("Yes.", "Is the yard open?", "refutes"),
    ],
)
def test_the_label_of_a_text(verifier, text, question, label):
    assert verifier.check_text(text, SOURCE, question=question).label == label


def test_a_source_may_be_a_record_a_file_or_documents_and_a_string_is_never_a_path(verifier, tmp_path):
    (path := tmp_path / "yard.md").write_text("# Yard\n\nNorvik builds ferries.")
    assert verifier.check_text("Lark city: Leeds.", {"name": "Lark", "city": "Leeds"}).label == "supports"
    (sentence,) = verifier.check_text("Norvik builds ferries.", path).sentences
    assert (sentence.label, sentence.passages[0].file, sentence.passages[0].position) == (
        "supports",
        "yard.md",
        "line 3",
    )
    assert verifier.check_text("Norvik builds ferries.", str(path)).label == "not_enough_info"
    (found,) = verifier.check_text("Norvik builds ferries.", documents=tmp_path, encoder=None).sentences
    (expected,) = verifier.check("Norvik builds ferries.", tmp_path, encoder=None)
    assert (found.probabilities, found.passages) == (expected.probabilities, expected.passages)


@pytest.mark.parametrize(
    ("text", "deciding"),
    [
        ("Norvik Marine has 340 workers.", "It has 340 workers."),
        ("Norvik Marine builds ferries.", "Norvik Marine builds ferries."),
    ],
)
def test_the_first_citation_is_the_sentence_that_decides_and_not_the_one_with_the_name(verifier, text, deciding):
    source = "Norvik Marine builds ferries. It has 340 workers. Haldor has 340 workers too. Rain fell."
    (sentence,) = verifier.check_text(text, source).sentences
    assert sentence.passages[0].text == deciding


def test_a_text_without_spaces_can_be_refuted():
    passages = [Passage("董事会否决了合并。")]
    assert Claim("董事会批准了合并。").may_be_refuted_by(passages)
    assert not Claim("今天下雨。").may_be_refuted_by(passages)


def test_more_is_read_only_while_a_claim_is_not_supported(verifier, monkeypatch):
    asked, ask = [], verifier._ask
    monkeypatch.setattr(verifier, "_ask", lambda rows: asked.extend(rows) or ask(rows))
    source = "Norvik builds ferries. " + " ".join(f"Entry {number} is on rain." for number in range(900))
    verifier.check_text("Norvik builds ferries. Cats fly.", source)
    assert [claim for claim, _, _ in asked] == ["Norvik builds ferries.", *["Cats fly."] * 3]
    assert max(len(evidence) for _, evidence, _ in asked) <= 900


def test_a_sentence_longer_than_the_window_is_checked_to_its_end(by_words, berts):
    verifier = Verifier.from_pretrained(berts.nli)
    text = "the tide is low, " * 200
    assert verifier.check_text(text, "The tide is low.").label == "supports"
    assert verifier.check_text(text + "and cats fly", "The tide is low.", model_only=True).label == "not_enough_info"


def test_many_texts_give_what_each_gives_alone(berts):
    verifier = Verifier.from_pretrained(berts.nli)
    texts, sources = [TEXT, "Rain fell. Why?"], [SOURCE, ["Snow fell.", {"rain": True}]]
    for together, text, own in zip(verifier.check_texts(texts, sources), texts, sources, strict=True):
        alone = verifier.check_text(text, own)
        assert [one.probabilities for one in together.claims] == [
            pytest.approx(one.probabilities, abs=1e-5) for one in alone.claims
        ]
    with pytest.raises(RowError, match="Row 1: The sources hold no text"):
        verifier.check_texts(texts, [SOURCE, []])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"text": "It is."}, OptionError, "sources= or documents="),
        ({"text": " ", "sources": "A."}, DataError, "empty"),
        ({"text": ["It is."], "sources": "A."}, DataError, "is a list"),
        ({"text": "It is.", "sources": [""]}, DataError, "no text"),
        ({"text": "It is.", "sources": ["A.", None]}, DataError, "Source 2"),
        ({"text": "It is.", "sources": "A.", "top_k": 2}, OptionError, "top_k"),
    ],
)
def test_bad_input_names_its_cause(verifier, arguments, error, message):
    with pytest.raises(error, match=message):
        verifier.check_text(**arguments)


def test_predict_points_to_check_text_once(verifier, caplog):
    verifier.predict(["Dr. Hale left the U.S. in May."], "He left.")
    assert "check_text" not in caplog.text
    verifier.predict(["The quay is open. The fine was large."] * 2, "It is.")
    assert caplog.text.count("check_text") == 1


LONG = "The harbour board approved two new electric ferries for the northern island route in 2021."


@pytest.mark.parametrize(
    ("model", "claim", "is_supported"),
    [
        (-2, LONG, True),
        (1, "The harbour board faced angry lawsuits, bribery charges, strikes and boycotts in 2021.", False),
        (6, "Officials at the port gave their blessing to a pair of battery-driven boats.", True),
        (6, LONG.replace("2021", "2012"), False),
        (6, LONG.replace("approved", "has not approved"), False),
        (-1, "The board approved ferries.", False),
    ],
)
def test_the_words_weigh_on_long_sentences_only(model, claim, is_supported):
    assert (support_log_odds(model, Claim(claim), Terms.of(LONG), LONG, Terms.of("")) > 0) == is_supported


def test_shared_words_never_outweigh_a_refutation(verifier):
    assert verifier.check_text(LONG, LONG.replace("approved", "has not approved")).label == "refutes"
