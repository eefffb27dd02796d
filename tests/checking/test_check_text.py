import json

import pandas as pd
import pytest

from nkt_hf import TextVerdict, Verifier
from nkt_hf.checking import judging
from nkt_hf.documents.sources import read_sources
from nkt_hf.errors import DataError, OptionError, RowError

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
    with pytest.raises(RowError, match="Row 1: Source 1"):
        verifier.check_texts(texts, [SOURCE, 7])


@pytest.mark.parametrize("nothing", [[], "", [""], [" \n", None], {}])
def test_empty_sources_support_nothing_and_the_batch_goes_on(verifier, nothing):
    empty, full = verifier.check_texts(["Norvik builds ferries."] * 2, [nothing, SOURCE])
    assert (empty.label, empty.supported_share, empty.sentences[0].passages) == ("not_enough_info", 0, [])
    assert full.label == "supports"


def test_a_file_that_cannot_be_read_is_listed_by_both_routes(verifier, tmp_path):
    (tmp_path / "broken.pdf").write_bytes(b"%PDF")
    (tmp_path / "yard.txt").write_text("Norvik builds ferries.")
    for route in ({"sources": sorted(tmp_path.iterdir())}, {"documents": tmp_path, "encoder": None}):
        result = verifier.check_text("Norvik builds ferries.", **route)
        assert (result.label, list(result.to_dict()["unread"])) == ("supports", ["broken.pdf"])


def test_the_threshold_decides_what_is_supported_and_changes_no_probability(verifier, tiny_folder, tmp_path):
    claim = "Norvik builds ferries."
    (tmp_path / "yard.txt").write_text(claim)
    strict = Verifier.from_pretrained(tiny_folder, threshold=0.99)
    withheld = [
        verifier.check_text(claim, claim, threshold=0.99).sentences[0],
        verifier.check_texts([claim], [claim], threshold=0.99)[0].sentences[0],
        verifier.check(claim, tmp_path, encoder=None, threshold=0.99)[0],
        strict.check_text(claim, claim, model_only=True).sentences[0],
    ]
    for verdict in withheld:
        assert (verdict.label, verdict.unsure, verdict.probabilities["supports"]) == ("not_enough_info", True, 0.98)
        assert "below the threshold" in verdict.reason
    assert strict.check_text(claim, claim, threshold=0.9).label == "supports"


def test_each_citation_mark_is_judged_and_the_text_gets_precision_and_recall(verifier):
    sources = ["Norvik builds ferries.", "Haldor sells rope.", "The tide is low."]
    text = "Norvik builds ferries [1][3]. Haldor sells rope [3]. The tide is low. Haldor sells rope [2]."
    result = verifier.check_text(text, sources)
    assert [one.label for one in result.sentences] == ["supports"] * 4
    assert [one.cited_correctly for one in result.sentences] == [False, False, None, True]
    assert result.sentences[0].cited_sources == {"source 1": True, "source 3": False}
    assert (result.citation_precision, result.citation_recall) == (2 / 4, 2 / 4)


def test_two_sources_that_are_both_needed_are_both_cited_correctly_and_a_missing_one_is_not(verifier):
    sources = ["Norvik builds ferries.", "Norvik sells rope and more."]
    text = "Norvik builds ferries and sells rope [1, 2]. Norvik builds ferries [9]."
    assert [one.cited_correctly for one in verifier.check_text(text, sources).sentences] == [True, False]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"text": "It is."}, OptionError, "sources= or documents="),
        ({"text": " ", "sources": "A."}, DataError, "empty"),
        ({"text": ["It is."], "sources": "A."}, DataError, "is a list"),
        ({"text": "It is.", "sources": ["A.", 7]}, DataError, "Source 2"),
        ({"text": "It is.", "sources": "A.", "threshold": 80}, OptionError, "from 0 to 1"),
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


def test_a_shuffled_series_pairs_each_text_with_its_own_sources(verifier):
    claims = pd.Series(["Norvik builds ferries.", "Haldor sells rope."], index=[1, 0])
    assert [one.label for one in verifier.check_texts(claims.tolist(), claims)] == ["supports"] * 2


def test_a_checker_scores_only_what_it_has_not_seen_lately(verifier, monkeypatch):
    asked, ask = [], verifier._ask
    monkeypatch.setattr(verifier, "_ask", lambda rows: asked.extend(claim for claim, _, _ in rows) or ask(rows))
    checker = verifier.text_checker()

    def check(text, source=SOURCE):
        asked.clear()
        return checker.verdicts([checker.plan(text, read_sources(source))])[0]

    edited = TEXT.replace("fined", "paid")
    check(TEXT)
    again = check(edited)
    assert set(asked) == {"Norvik was paid $4 billion."}
    assert again == verifier.check_text(edited, SOURCE)
    assert check(edited, "The tide is low.").supported_share == 0
    monkeypatch.setattr(judging, "_ROWS_REMEMBERED", 1)
    check("Cats fly.")
    assert check(edited) == again and len(set(asked)) == 3
