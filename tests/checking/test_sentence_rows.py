import pytest
from datasets import Dataset

from nkt_hf import Verifier, sentence_rows
from nkt_hf.data import schema
from nkt_hf.labels import REFUTES, SUPPORTS

SOURCE = "Norvik builds ferries. " + "Rain fell all week. " * 200 + "Norvik employs 340 people."
TEXT = "# Norvik\n\nNorvik builds ferries. It employs **900** people."


@pytest.fixture
def verifier(by_words, tiny_folder):
    return Verifier.from_pretrained(tiny_folder)


def rows_of(text, label, spans):
    row = {"id": "1", "claim": text, "evidence": SOURCE, "label": label, "num_labels": 3, "source": "s", "group": "g"}
    return Dataset.from_list([row | {"spans": spans}], schema.SPAN_FEATURES)


def test_each_row_is_what_the_checker_shows_the_model(verifier, monkeypatch):
    rows = sentence_rows(rows_of(TEXT, SUPPORTS, []), verifier)
    asked, ask = [], verifier._ask
    monkeypatch.setattr(verifier, "_ask", lambda own: asked.extend(own) or ask(own))
    verifier.check_text(TEXT, SOURCE)
    assert len(rows) == 2
    assert {(row["claim"], row["evidence"], 3) for row in rows} <= set(asked)


def test_only_the_sentence_with_a_span_keeps_the_label_and_its_span_moves_with_the_words(verifier):
    start = TEXT.index("900")
    first, second = sentence_rows(rows_of(TEXT, REFUTES, [[start, start + 3]]), verifier)
    assert (first["label"], first["spans"]) == (SUPPORTS, [])
    assert (second["label"], second["claim"]) == (REFUTES, "Norvik employs 900 people.")
    assert [second["claim"][start:end] for start, end in second["spans"]] == ["900"]


def test_a_span_that_takes_only_a_full_stop_from_a_sentence_does_not_fail_it(verifier):
    span = [TEXT.index(". It"), len(TEXT)]
    assert list(sentence_rows(rows_of(TEXT, REFUTES, [span]), verifier)["label"]) == [SUPPORTS, REFUTES]


@pytest.mark.parametrize(("text", "labels"), [(TEXT, []), ("Norvik employs 900 people.", [REFUTES])])
def test_an_unsupported_text_without_spans_is_kept_only_if_it_has_one_sentence(verifier, text, labels):
    assert [row["label"] for row in sentence_rows(rows_of(text, REFUTES, []), verifier)] == labels
