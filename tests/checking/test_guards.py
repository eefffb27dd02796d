"""The guards and disputes, with a model that answers as each test tells it to."""

import pytest

from nkt_hf import Verdict, Verifier
from nkt_hf.labels import LABELS
from nkt_hf.reports.verdicts import verdicts_page

RELEASES = (
    "# Tern\n\n| Release | Users | End of life |\n|-|-|-|\n| 6.x | 30 | 2019-04-30 |\n| 8.x | 45 | 2021-01-31 |\n"
)
# With this beside them, sources are too long to be read whole.
FILLER = " ".join(f"Rain fell on quay {number} all week." for number in range(100, 180))
KILNS = [{"kiln": "Ashby", "bricks": 410, "masons": 6}, {"kiln": "Corran", "bricks": 95, "masons": 14}]
TABLES = {
    "records": [KILNS],
    "a source for each record": KILNS,
    "nested": {"report": {"kilns": KILNS}},
    "csv": "kiln,bricks,masons\nAshby,410,6\nCorran,95,14\n",
    "markdown": "| kiln | bricks | masons |\n|-|-|-|\n| Ashby | 410 | 6 |\n| Corran | 95 | 14 |",
}


@pytest.fixture
def answering(tiny_folder, monkeypatch):
    """Check a claim with a model that gives one label, or a label by the evidence. It keeps the texts that it read."""
    verifier = Verifier.from_pretrained(tiny_folder)

    def check(claim, sources, rule, **options):
        def ask(rows):
            check.read += [text for _, text, _ in rows]
            labels = [rule if isinstance(rule, str) else rule(text) for _, text, _ in rows]
            return [Verdict(one, {name: 0.8 if name == one else 0.1 for name in LABELS}, False) for one in labels]

        monkeypatch.setattr(verifier, "_ask", ask)
        (sentence,) = verifier.check_text(claim, sources, **options).sentences
        return sentence

    check.read = []
    return check


@pytest.mark.parametrize(
    ("claim", "source", "reason"),
    [
        ("Berth 2 is 900 metres long.", "Berth 2 is 174 metres long.", "The source says 174 metres."),
        ("Berth 2 is 900 metres long.", "Berth 7 is 174 metres long.", None),
        ("The port of Holm has 9 cranes.", "The port of Skerry has 4 cranes.", None),
    ],
)
def test_only_a_passage_about_the_claims_subject_gives_the_right_figure(answering, claim, source, reason):
    assert answering(claim, source, "refutes").reason == reason


@pytest.mark.parametrize(
    ("claim", "source", "reason"),
    [
        ("The port has 1200 workers.", "The port has 1,200.0 workers.", None),
        ("The port has 42 cranes.", "The port has forty-two cranes.", None),
        ("The port has over 1000 workers.", "The port has 1,200 workers.", None),
        ("The port opened on 5 May 2020.", "The port opened on 2020-05-05.", None),
        ("The port has 1300 workers.", "The port has 1,200 workers.", "The source says 1,200 workers."),
        ("Returns are taken within 90 days.", "Returns are taken within 30 days.", "The source says within 30 days."),
        ("Sales rose by $5 million.", "Sales rose by $3 million.", "The source says $3 million."),
        ("The ferry sails on 9 routes.", "The ferry sails on many routes.", "The source does not give 9."),
        ("May cause drowsiness.", "It can cause drowsiness.", None),
        ("It opened in May.", "It opened in June.", "The source says June."),
    ],
)
def test_a_guard_withholds_support_with_a_reason_and_keeps_the_probabilities(answering, claim, source, reason):
    guarded, plain = (answering(claim, source, "supports", model_only=choice) for choice in (False, True))
    assert (guarded.label, guarded.reason) == ("not_enough_info" if reason else "supports", reason)
    assert (plain.label, plain.reason, plain.probabilities) == ("supports", None, guarded.probabilities)


@pytest.mark.parametrize("label", ["refutes", "not_enough_info"])
def test_no_shared_words_turn_the_models_no_into_a_yes(answering, label):
    claim = "The harbour board approved two new electric ferries for the northern island route in 2021."
    assert answering(claim, claim, label).label == label


def test_a_refuted_figure_gets_the_sources_value_as_its_reason(answering):
    verdict = answering("The fee is $5.", "The fee is $8.", "refutes")
    assert (verdict.label, verdict.reason) == ("refutes", "The source says $8.")


def test_the_model_reads_a_value_in_the_claims_form_and_the_citation_keeps_its_own(answering):
    verdict = answering("The dose is 1 g.", "The dose is 1,000 mg.", "supports")
    assert (answering.read, verdict.passages[0].text) == (["The dose is 1 g."], "The dose is 1,000 mg.")


@pytest.mark.parametrize("sources", TABLES.values(), ids=TABLES)
def test_another_row_or_column_lends_a_claim_no_figure(answering, sources):
    sources = [*sources, FILLER] if isinstance(sources, list) else [sources, FILLER]
    labels = [answering(f"The Corran kiln has {count} masons.", sources, "supports").label for count in (14, 6, 95)]
    assert labels == ["supports", "not_enough_info", "not_enough_info"]
    assert not any("Ashby" in text for text in answering.read)


def test_a_short_table_is_read_whole_so_that_its_rows_can_be_compared(answering):
    answering("Corran has the most masons.", TABLES["csv"], "supports")
    assert all(cell in answering.read[0] for cell in ("Ashby", "410", "Corran", "14"))


def test_a_row_is_read_by_the_claims_columns_and_cited_whole_with_its_context_apart(answering):
    more_rows = "".join(f"| {number}.x | 7 | 2030-01-01 |\n" for number in range(10, 70))
    verdict = answering("Tern 8.x has 45 users.", RELEASES + more_rows, "supports")
    assert answering.read == ["Tern. Release 8.x, Users: 45."]
    cited = verdict.passages[0]
    assert (cited.text, cited.context) == ("8.x | 45 | 2021-01-31", "Tern > Release | Users | End of life")
    assert "Tern &gt; Release" in verdicts_page([("Claim", "", verdict)], "model")


def test_passages_are_read_together_in_the_sources_order(answering):
    def rule(text):
        return "supports" if "old. Bees dance. The ferry" in text else "not_enough_info"

    verdict = answering("The ferry is red and old.", "The ferry is old.\n\nBees dance.\n\nThe ferry is red.", rule)
    assert (verdict.label, {one.read_together for one in verdict.passages}) == ("supports", {True})


@pytest.mark.parametrize("model_only", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_sources_that_disagree_are_both_cited_and_support_nothing(answering, order, model_only):
    def rule(text):
        return "supports" if "open" in text else "refutes"

    sources = ["The hall is open on Sundays.", "The hall is shut on Sundays."]
    verdict = answering(sources[0], sources[::order], rule, model_only=model_only)
    assert (verdict.label, verdict.disputed) == ("not_enough_info", True)
    assert [one.text for one in verdict.passages] == sources


@pytest.mark.parametrize("other", ["Berth 7 is 90 metres long.", "The old berth was 90 metres wide."])
def test_a_passage_about_a_like_thing_is_no_dispute(answering, other):
    claim = "Berth 2 is 174 metres long."
    verdict = answering(claim, [claim, other], lambda text: "supports" if "174" in text else "refutes")
    assert (verdict.label, verdict.disputed) == ("supports", False)


@pytest.mark.parametrize(
    ("claim", "other", "rival_claim", "is_disputed"),
    [
        ("The hall has 300 seats.", "The hall holds 450 people.", "The hall has 450 seats", True),
        ("The hall has 300 seats.", "The hall holds 450 people.", "The model supports nothing else", False),
        ("The hall opened in 1998 and is 40 m long.", "The hall is 52 m long.", "The hall is 52 m long", True),
        ("Shipping costs $5.", "Express shipping costs $15.", "Shipping costs $15", False),
        ("Tickets cost $20.", "Parking costs $8.", "Tickets cost $8", False),
    ],
)
def test_another_value_is_a_dispute_if_the_model_finds_it_given_for_the_same_thing(
    tiny_folder, monkeypatch, claim, other, rival_claim, is_disputed
):
    def ask(rows):
        labels = ["supports" if claim in text or rival_claim in asked else "refutes" for asked, text, _ in rows]
        return [Verdict(one, {name: 0.8 if name == one else 0.1 for name in LABELS}, False) for one in labels]

    verifier = Verifier.from_pretrained(tiny_folder)
    monkeypatch.setattr(verifier, "_ask", ask)
    agreeing = [f"{claim} So says clerk {name}." for name in "ABCD"]  # They must not crowd out the other source.
    (verdict,) = verifier.check_text(claim, [*agreeing, other]).sentences
    assert (verdict.disputed, verdict.label) == (is_disputed, "not_enough_info" if is_disputed else "supports")


def test_a_passage_that_refutes_counts_for_more_than_the_words_of_its_neighbours(answering):
    def rule(text):
        if "never" not in text:
            return "not_enough_info"
        return "supports" if "Pilots" in text else "refutes"

    source = "Pilots may board ships at night. Visitors may never board ships, whether it is day or night."
    verdict = answering("Visitors may board ships at night.", source, rule)
    assert (verdict.label, verdict.passages[0].text[:8]) == ("refutes", "Visitors")


@pytest.mark.parametrize("filler", ["", f" {FILLER}"])
@pytest.mark.parametrize("denial", [" That report was false.", "\n\nRating: false.", " Auditors proved it false."])
def test_a_sentence_is_not_read_without_the_one_that_takes_it_back(answering, denial, filler):
    source = f"A paper wrote that Hale took the money.{denial}{filler}"
    verdict = answering("Hale took the money.", source, lambda text: "refutes" if "false" in text else "supports")
    assert verdict.label == "refutes"
    assert all("false" in text for text in answering.read)


@pytest.mark.parametrize("filler", ["", f" {FILLER}"])
@pytest.mark.parametrize(
    "source", ["The hall is open. The hall is not open.", "The hall is not open. The hall is open."]
)
@pytest.mark.parametrize("of_both", ["supports", "refutes"])
def test_neighbouring_sentences_can_disagree(answering, source, filler, of_both):
    def rule(text):
        return "supports" if "not" not in text else of_both if "is open" in text else "refutes"

    verdict = answering("The hall is open.", source + filler, rule)
    assert (verdict.label, verdict.disputed) == ("not_enough_info", True)


def test_a_sentence_does_not_dispute_itself_because_its_neighbour_supports_the_claim(answering):
    source = f"Keep records for a year if you file a return. Keep records forever if you file no return. {FILLER}"
    verdict = answering(
        "Keep records forever if you file no return.",
        source,
        lambda text: "supports" if "forever" in text else "refutes",
    )
    assert (verdict.label, verdict.disputed) == ("supports", False)


def test_a_match_without_its_next_sentence_is_no_plain_support(answering):
    source = f"Hale took the money. The report that Hale took the money is unproven. {FILLER}"
    verdict = answering(
        "Hale took the money.", source, lambda text: "not_enough_info" if "unproven" in text else "supports"
    )
    assert verdict.label == "not_enough_info"


def test_the_sentence_after_a_passage_does_not_hide_its_dispute(answering):
    def rule(text):
        return "supports" if "open" in text else "refutes"

    sources = ["The hall is open on Sundays.", "The hall is shut on Sundays. Dogs are not allowed."]
    assert answering(sources[0], sources, rule).disputed


@pytest.mark.parametrize(
    ("claim", "label"),
    [
        ("Ashby has 410 bricks and Corran has 95.", "supports"),
        ("Ashby has 95 bricks and Corran has 410.", "not_enough_info"),
        ("Ashby burns coal and Corran burns peat.", "supports"),
        ("Ashby burns peat and Corran burns coal.", "not_enough_info"),
    ],
)
def test_the_cells_of_two_rows_cannot_be_swapped(answering, claim, label):
    assert answering(claim, "kiln,bricks,burns\nAshby,410,coal\nCorran,95,peat\n", "supports").label == label


@pytest.mark.parametrize(("probability", "label"), [(0.6, "supports"), (0.9, "refutes")])
def test_only_a_sure_refutation_by_one_passage_overrules_them_all(tiny_folder, monkeypatch, probability, label):
    def ask(rows):
        support = Verdict("supports", dict(zip(LABELS, (0.9, 0.1, 0), strict=True)), False)
        refutation = Verdict("refutes", dict(zip(LABELS, (0, probability, 1 - probability), strict=True)), False)
        return [support if "Wash" in text else refutation for _, text, _ in rows]

    verifier = Verifier.from_pretrained(tiny_folder)
    monkeypatch.setattr(verifier, "_ask", ask)
    source = "Whisk the eggs with sugar.\n\nWait.\n\nWash up.\n\nBake until golden."
    assert verifier.check_text("Whisk the eggs with sugar and bake until golden.", source).label == label
