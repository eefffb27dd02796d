"""A claim that a few passages plainly support is spared the long reading of all its passages."""

import random
from dataclasses import replace

import pytest
from support import literal

from nkt_hf import Verdict, Verifier

CLAIM = "The Norvik yard builds ferries."
LONG = " ".join(f"Rain fell on day {day} of the long wet season." for day in range(14))


@pytest.fixture
def checked(tiny_folder, monkeypatch):
    """Return a claim's verdict, and how many of the readings were of the whole source."""

    def check(claim, source, answer=literal.answer, temperature=1.4, **options):
        read = []

        def ask(self, rows):
            read.extend(evidence for _, evidence, _ in rows)
            return [answer(claim, evidence) for claim, evidence, _ in rows]

        monkeypatch.setattr(Verifier, "_ask", ask)
        verifier = Verifier.from_pretrained(tiny_folder, max_length=2000)
        verifier.record = replace(verifier.record, temperature=temperature)
        [sentence] = verifier.check_text(claim, source, **options).sentences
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
    assert checked(CLAIM, f"{LONG} {CLAIM}", supports(0.55))[1] == 1


def test_support_below_the_threshold_gets_the_long_reading_before_it_is_withheld(checked):
    def answer(claim, evidence):
        return supports(0.95 if "day 5" in evidence else 0.85)()

    assert checked(CLAIM, f"{LONG} {CLAIM}", answer, threshold=0.8)[1] == 0
    sentence, whole_readings = checked(CLAIM, f"{LONG} {CLAIM}", answer, threshold=0.9)
    assert (sentence.label, whole_readings) == ("supports", 1)


def test_a_passage_that_disagrees_is_still_found(checked):
    sentence, whole_readings = checked(CLAIM, f"{CLAIM} {LONG} The Norvik yard builds not ferries.")
    assert (sentence.label, sentence.disputed, whole_readings) == ("not_enough_info", True, 1)


def test_a_figure_from_another_passage_is_not_missed(checked):
    sentence, whole_readings = checked(
        "The Norvik yard builds ferries for 900 people.", f"{CLAIM} {LONG} Each takes 900 people.", supports(0.99)
    )
    assert (sentence.label, whole_readings) == ("supports", 0)
    assert sentence.evidence.startswith(CLAIM)
    assert sentence.evidence.endswith("Each takes 900 people.")


def test_each_passage_of_a_brief_reading_comes_with_the_sentence_that_may_take_it_back(checked):
    def answer(claim, evidence):
        return literal.answer(claim, "" if "That was false" in evidence else evidence)

    source = f"{CLAIM} {LONG} Tugs are built too, and barges. That was false."
    assert checked("The Norvik yard builds ferries and tugs.", source, answer)[0].label == "not_enough_info"


def test_support_that_a_guard_withholds_settles_nothing(checked):
    sentence, whole_readings = checked("The Norvik yard builds 900 ferries.", f"{CLAIM} {LONG}", supports(0.99))
    assert (sentence.label, whole_readings) == ("not_enough_info", 1)


def test_a_match_that_cannot_dispute_the_claim_is_not_read(checked):
    read = []

    def answer(claim, evidence):
        read.append(evidence)
        return literal.answer(claim, evidence)

    checked(CLAIM, f"The Norvik yard has a crane. {LONG} {CLAIM}", answer)
    assert read == [CLAIM]


@pytest.mark.parametrize("seed", range(12))
def test_the_brief_reading_changes_no_verdict_of_a_model_that_goes_by_words(checked, seed):
    rng = random.Random(seed)
    related = [CLAIM, "The Norvik yard builds not ferries.", "The Norvik yard has a crane.", "A yard builds ferries."]
    sentences = [f"{one}." for one in LONG[:-1].split(". ")]
    for one in rng.sample(related, 3):
        sentences.insert(rng.choice([0, 1, 2, len(sentences)]), one)
    brief, full = (checked(CLAIM, " ".join(sentences), temperature=temperature)[0] for temperature in (1.4, 1.0))
    assert (brief.label, brief.disputed) == (full.label, full.disputed)
