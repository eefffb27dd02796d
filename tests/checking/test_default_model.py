"""The verdicts that a user gets with default settings, from the real default model.

The sources, the claims and their labels are model-written.
"""

import pytest

SOURCES = {
    "ferry.md": (
        "# Lark ferry\n\nThe Lark ferry first sailed on 2019-06-11. It carries 240 passengers and 18 cars. "
        "A return ticket costs 32 euros. Dogs travel free, but bicycles are not allowed on board. "
        "The owner, Ines Varga, bought the boat from a Danish yard for $2,450 million."
    ),
    "clinic.txt": (
        "The Holm clinic opens at 08:00 on weekdays and is closed on Sundays. An inquiry found no evidence that\n"
        "Piet Oran falsified the records. The usual dose of Tavrin is 500 mg. Vaccines are stored at 4 °C."
    ),
    "kilns.csv": "kiln,bricks,masons\nAshby,410,6\nCorran,95,14\nDunmore,260,9\n",
}
TRUE = [
    "The Lark ferry first sailed on June 11, 2019.",
    "The Lark ferry carries 240 passengers.",
    "A return ticket costs €32.",
    "Bicycles cannot be taken on board.",
    "Ines Varga owns the boat.",
    "The boat was bought for $2.45 billion.",
    "The Holm clinic opens at 8 am on weekdays.",
    "The Holm clinic does not open on Sundays.",
    "The usual dose of Tavrin is 0.5 g.",
    "Vaccines are stored at 4 °C.",
    "The Corran kiln has 14 masons.",
    "The Dunmore kiln has 260 bricks.",
]
FALSE = [
    "The Lark ferry first sailed on November 6, 2019.",
    "The Lark ferry carries 18 passengers.",
    "A return ticket costs $32.",
    "Bicycles travel free.",
    "Ines Varga bought the boat from a Swedish yard.",
    "The Lark ferry won a design award.",
    "The Holm clinic opens at 8 am on Sundays.",
    "Piet Oran falsified the records.",
    "The usual dose of Tavrin is 500 g.",
    "Vaccines are stored at 4 °F.",
    "The Corran kiln has 9 masons.",
    "The Ashby kiln has 6 bricks.",
]


@pytest.fixture(scope="module")
def verdicts(default_verifier):
    return default_verifier.check_text("\n".join(TRUE + FALSE), list(SOURCES.values()), by_line=True).sentences


def test_the_floor_of_accuracy(verdicts):
    supported = {one.text for one in verdicts if one.label == "supports"}
    assert supported & set(FALSE) == set()
    assert len(supported) >= len(TRUE) - 1


def test_another_language_is_refused(default_verifier):
    with pytest.raises(ValueError, match="mDeBERTa"):
        default_verifier.check_text("Die neue Brücke wurde am 3. Mai eröffnet und ist 1.500 m lang.", "It is long.")


def test_documents_give_the_verdicts_that_sources_give(default_verifier, tmp_path):
    for name, text in SOURCES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    claims = TRUE[::3] + FALSE[::3]
    by_sources = default_verifier.check_text("\n".join(claims), sorted(tmp_path.iterdir()), by_line=True).sentences
    for ours, theirs in zip(default_verifier.check(claims, tmp_path, encoder=None), by_sources, strict=True):
        assert (ours.label, ours.evidence, ours.reason) == (theirs.label, theirs.evidence, theirs.reason)
        assert ours.probabilities == pytest.approx(theirs.probabilities, abs=1e-4)


@pytest.mark.parametrize(
    ("claim", "sources", "is_supported"),
    [
        ("The hall has 300 seats.", ["The hall has 300 seats.", "The hall holds 450 people."], False),
        ("Adult tickets cost $12.", ["Adult tickets cost $12.", "Child tickets cost $5."], True),
        (
            "Gift cards can be swapped for cash at any branch.",
            ["Gift cards cannot be swapped for cash. Vouchers can be swapped for cash at any branch."],
            False,
        ),
    ],
)
def test_a_passage_on_the_same_fact_withholds_support_and_one_on_a_like_fact_does_not(
    default_verifier, claim, sources, is_supported
):
    assert (default_verifier.check_text(claim, sources).label == "supports") == is_supported


@pytest.mark.parametrize(
    ("source", "label"),
    [
        ("Myth: The canal freezes every winter. Fact: It last froze in 1963.", "refutes"),
        ("The canal freezes every winter. That is a common belief, and it is wrong.", "refutes"),
        ("We reported that the canal freezes every winter. This was our mistake.", "refutes"),
        ("Myth: The canal is tidal. Fact: The canal freezes every winter.", "supports"),
        ("The canal freezes every winter. That is a common belief, and it is right.", "supports"),
    ],
)
def test_a_sentence_that_the_source_takes_back_is_not_supported(default_verifier, source, label):
    assert default_verifier.check_text("The canal freezes every winter.", source).label == label


@pytest.mark.parametrize(("first", "second"), [(300, 450), (450, 300)])
def test_neighbouring_sentences_with_two_figures_are_a_dispute(default_verifier, first, second):
    source = f"The hall has {first} seats. The hall has {second} seats."
    (sentence,) = default_verifier.check_text("The hall has 300 seats.", source).sentences
    assert (sentence.label, sentence.disputed) == ("not_enough_info", True)
