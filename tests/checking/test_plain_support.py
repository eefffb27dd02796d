"""A claim that one passage plainly supports is spared the long reading of all its passages."""

from dataclasses import replace

import pytest
from support import literal

from nkt_hf import Verdict, Verifier

CLAIM = "The Norvik yard builds ferries."
LONG = " ".join(f"Rain fell on day {day} of the long wet season." for day in range(14))


@pytest.fixture
def checked(tiny_folder, monkeypatch):
    """Return a claim's verdict, and how many of the readings were of the whole source."""

    def check(claim, source, answer=literal.answer, temperature=1.4):
        read = []

        def ask(self, rows):
            read.extend(evidence for _, evidence, _ in rows)
            return [answer(claim, evidence) for claim, evidence, _ in rows]

        monkeypatch.setattr(Verifier, "_ask", ask)
        verifier = Verifier.from_pretrained(tiny_folder, max_length=2000)
        verifier.record = replace(verifier.record, temperature=temperature)
        [sentence] = verifier.check_text(claim, source).sentences
        return sentence, sum("day 5" in evidence for evidence in read)

    return check


def supports(probability):
    rest = (1 - probability) / 2
    return lambda *_: Verdict("supports", {"supports": probability, "refutes": rest, "not_enough_info": rest}, False)


def test_one_passage_settles_it_and_is_cited(checked):
    sentence, whole_readings = checked(CLAIM, f"{LONG} {CLAIM}")
    assert (sentence.label, sentence.evidence, whole_readings) == ("supports", CLAIM, 0)
    assert [passage.text for passage in sentence.passages] == [CLAIM]


def test_a_short_source_is_always_read_whole(checked):
    assert checked(CLAIM, f"Rain fell on day 5. {CLAIM}")[1] == 1


def test_a_model_that_is_not_calibrated_always_reads_all(checked):
    assert checked(CLAIM, f"{LONG} {CLAIM}", temperature=1.0)[1] == 1


def test_weak_support_settles_nothing(checked):
    assert checked(CLAIM, f"{LONG} {CLAIM}", supports(0.7))[1] == 1


def test_a_passage_that_disagrees_is_still_found(checked):
    sentence, whole_readings = checked(CLAIM, f"{CLAIM} {LONG} The Norvik yard builds not ferries.")
    assert (sentence.label, sentence.disputed, whole_readings) == ("not_enough_info", True, 1)


def test_a_figure_from_another_passage_is_not_missed(checked):
    sentence, whole_readings = checked(
        "The Norvik yard builds ferries for 900 people.", f"{CLAIM} {LONG} Each takes 900 people.", supports(0.99)
    )
    assert (sentence.label, whole_readings) == ("supports", 1)
