import pytest
from hypothesis import given
from hypothesis import strategies as st

from nkt_hf.claims.statements import statements


def parts(text, **options):
    return [(text[one.start : one.end], one.kind) for one in statements(text, **options)]


def claims(text, **options):
    return [one.claim for one in statements(text, **options) if one.claim]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_markdown_is_split_with_its_offsets(newline):
    text = (
        "# Port report\n\nDr. Hale met the\nboard. **It agreed.** Why?\n\nThe findings are:\n"
        "1. The quay is open. Ships call daily.\n   - A crane is new\n\n> Fees rose 3.5% vs. last year.\n\n"
        "```python\nprint('Hello. World.')\n```\nI hope this helps!"
    ).replace("\n", newline)
    assert parts(text) == [
        ("Port report", "heading"),
        (f"Dr. Hale met the{newline}board.", "claim"),
        ("**It agreed.**", "claim"),
        ("Why?", "question"),
        ("The findings are:", "lead_in"),
        ("The quay is open.", "claim"),
        ("Ships call daily.", "claim"),
        ("A crane is new", "claim"),
        ("Fees rose 3.5% vs. last year.", "claim"),
        ("```python\nprint('Hello. World.')\n```".replace("\n", newline), "code"),
        ("I hope this helps!", "remark"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "    The fine was $4 billion.",
        "```\nThe fine was $4 billion.",
        "The fine was $4 billion.\n---",
        "**The fine was $4 billion.**\n\nMore?",
        "The fine was $4 billion, for two reasons:",
        "Here is a summary: the fine was $4 billion.",
        "Sure, the fine was $4 billion.",
        "The passages do not say why, but the fine was $4 billion.",
        "<div>The fine was $4 billion.</div>",
        "> " * 300 + "The fine was $4 billion.",
        "The fine was $4 billion\n\nWhy?",
    ],
)
def test_no_layout_or_framing_hides_a_claim(text):
    (claim,) = claims(text)
    assert "fine was $4 billion" in claim


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Norvik builds ferries. It employs 340 people.", "Norvik employs 340 people."),
        ("Norvik builds ferries. Haldor builds tugs. The company is new.", "Haldor is new."),
        ("Ingrid Sollie left. She was ill. In 1990, her firm closed.", "In 1990, Ingrid Sollie's firm closed."),
        ("The old bridge was shut. It had cracks.", "The old bridge had cracks."),
        ("The old bridge was shut. He objected.", "He objected."),
        ("Norvik builds ferries. It takes years to build one.", "It takes years to build one."),
        ("Preheat the oven. It must be hot.", "It must be hot."),
        ("However, according to passage 2, the quay is open [1].", "The quay is open."),
        ("The port has:\n- two piers", "The port has: two piers"),
        ("| Pier | Length |\n|---|---|\n| North | 174 m |", "Pier North, Length: 174 m."),
    ],
)
def test_a_claim_stands_by_itself(text, last):
    assert claims(text)[-1] == last


def test_an_answer_is_read_with_its_question():
    assert claims("In 1962.", question="When was Norvik founded") == ["When was Norvik founded? In 1962."]
    assert claims("It opened in May.", question="When did the Kade Bridge open?") == ["The Kade Bridge opened in May."]
    (no,) = statements("No.", question="Is Norvik Danish?")
    assert (no.claim, no.denies) == ("Norvik is Danish.", True)


def test_by_line_each_line_is_one_claim():
    assert claims("Norvik Builds Ferries\nit is old. It is big.\n\n- Piers", by_line=True) == [
        "Norvik Builds Ferries",
        "it is old. It is big.",
        "Piers",
    ]


@given(st.lists(st.sampled_from([*"\n\r*#|->:.? `_", "A b", "It is. ", "1. ", "```", "---", "é。", "The ", "\x85"])))
def test_sentences_are_in_order_and_never_overlap(pieces):
    text, end = "".join(pieces), 0
    for one in statements(text, question="Is it?"):
        assert end <= one.start < one.end <= len(text)
        end = one.end


@pytest.mark.parametrize(
    ("mark", "cites"),
    [
        ("[2]", (2,)),
        ("[1][3]", (1, 3)),
        ("[1], [3]", (1, 3)),
        ("[1, 3]", (1, 3)),
        ("[1-3]", (1, 2, 3)),
        ("[^2]", (2,)),
        ("(Source 2)", (2,)),
        ("(see passages 1 and 3)", (1, 3)),
        ("[doc 2]", (2,)),
        ("【2】", (2,)),
    ],
)
@pytest.mark.parametrize("layout", ["The quay is open {}.", "The quay is open.{}", "The quay is open. {}"])
def test_a_citation_mark_stays_with_its_sentence(layout, mark, cites):
    found = statements(f"{layout.format(mark)} Ships call daily.")
    assert [(one.claim, one.cites) for one in found] == [("The quay is open.", cites), ("Ships call daily.", ())]


@pytest.mark.parametrize("text", ["The call returns `items[2]` alone.", "Sum a[2] first.", "The act [2019] applies."])
def test_code_and_years_are_no_citation_marks(text):
    assert [(one.claim, one.cites) for one in statements(text)] == [(text.replace("`", ""), ())]
