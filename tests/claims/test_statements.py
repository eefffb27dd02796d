import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nkt_hf.claims.statements import statements
from nkt_hf.errors import DataError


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
        "# The fine was $4 billion",
        "Did you know that the fine was $4 billion?",
        "I hope this helps, and the fine was $4 billion.",
        "```text\nThe fine was $4 billion.\n```",
        "```\nThe fine was $4 billion.\n```",
        '```json\n{"answer": "The fine was $4 billion.",}\n```',
        "<think>The fine was $4 billion.",
        "The fine was $4 billion.</think>",
        "\ufeff- The fine was $4 billion.",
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


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Feel free to keep the van for 9 days.", ["You can keep the van for 9 days."]),
        ("Thanks for your note! The quay is open. Let me know if you need more.", ["The quay is open."]),
        ("The text does not name the crane, which fell in 1988.", ["The crane fell in 1988."]),
        ("The text does not say that the quay is free.", []),
        ("Passage 1 states that cranes need oil.", ["Cranes need oil."]),
        ("Passage 2 recommends oiling the crane.", ["The passage recommends oiling the crane."]),
        (
            "Keep the clay moist but not soggy, six days a week.",
            ["Keep the clay moist but not soggy, six days a week."],
        ),
        ("## Prices\n\nHere are the details:\n- The tour costs $9.", ["The tour costs $9."]),
        ("## 3. Prices\n\n**1. Tours:** $9 each", ["Tours: $9 each"]),
        ("I don't know the captain because the ferry sank in 2001.", ["The ferry sank in 2001."]),
        ("**Prices**\nThe tour costs $9.", ["The tour costs $9."]),
        ("The quay was sold in 2004, and has these parts:", ["The quay was sold in 2004, and has these parts."]),
    ],
)
def test_what_is_left_of_a_sentence_is_its_claim(text, expected):
    assert claims(text) == expected


@pytest.mark.parametrize(
    "question",
    [
        "Is the Kade pool heated?",
        "Isn't the Kade pool heated?",
        "True or false: the Kade pool is heated.",
        "The Kade pool is heated. True or false?",
        "I like to swim. Is the Kade pool heated? Answer in one word.",
    ],
)
@pytest.mark.parametrize(
    ("text", "denies"),
    [
        ("True", False),
        ("Yes, it is.", False),
        ('{"answer": true, "confidence": 0.9}', False),
        ("False", True),
        ("**No.**", True),
        ("Answer: no", True),
        ("<answer>No</answer>", True),
        ("Unfortunately not.", True),
    ],
)
def test_yes_and_no_are_read_with_the_question(question, text, denies):
    assert [(one.claim, one.denies) for one in statements(text, question)] == [("The Kade pool is heated.", denies)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No, it is a cold pool.", [("No,", True), ("it is a cold pool.", False)]),
        ("The pool is cold, so the answer is yes.", [("The pool is cold,", False), ("so the answer is yes.", False)]),
        ("No lifeguard is on duty.", [("No lifeguard is on duty.", False)]),
    ],
)
def test_an_answer_and_its_reason_are_two_claims(text, expected):
    found = statements(text, "Is the Kade pool heated?")
    assert [(text[one.start : one.end], one.denies) for one in found if one.claim] == expected


def test_a_pronoun_takes_the_whole_subject_of_the_question():
    assert claims("It is 25 m long.", question="Is the Kade pool long?") == ["The Kade pool is 25 m long."]


@pytest.mark.parametrize("layout", ["```json\n{}\n```", "```\n{}\n```", "{}", "Here is the answer: {}"])
def test_json_values_are_claims(layout):
    text = layout.format(
        '{"answer": "The caf\\u00e9 is shut.\\nShips call daily.", "confidence": 0.8, "mayor": null,\n'
        ' "ports": [{"port": "Holm", "shipsPerDay": 4, "open": false}]}'
    )
    assert [(text[one.start : one.end], one.claim) for one in statements(text) if one.claim] == [
        ("The caf\\u00e9 is shut.", "The café is shut."),
        ("Ships call daily.", "Ships call daily."),
        ("4", "Holm, ships per day: 4."),
        ("false", "Holm, open: no."),
    ]


@pytest.mark.parametrize("reasoning", ["<think>\nIt may be 90 m.\n\n# Or 80?\n</think>", "It may be 90 m.\n</think>"])
def test_reasoning_is_not_the_answer(reasoning):
    assert parts(f"{reasoning}\nThe mast is 74 m tall.") == [
        (reasoning, "reasoning"),
        ("The mast is 74 m tall.", "claim"),
    ]


@pytest.mark.parametrize(
    "text", ["- " * 200 + "The fee is $5.", '{"a": ' * 200 + "5" + "}" * 200], ids=["lists", "JSON"]
)
def test_nesting_beyond_the_limit_is_an_error(text):
    with pytest.raises(DataError, match="nested"):
        statements(text)


PROSE = [
    "The board appointed as its new chairman Anna Muller.",
    "There is no evidence for the claim that Dr. Hale took 300 euros [2].",
    "She served from 1990 - 1995 in Holm.",
    "The count rose to 12. Nobody knew why.",
    "It ranks # 3 among ports with > 40 cranes.",
    "**The quay** is shut, and the `crane` is *very old*.",
    "I hope this helps, and the fee is $5.",
    "Yes, it is.",
    "Thanks for asking!",
]


@given(st.lists(st.sampled_from(PROSE), min_size=1, max_size=4, unique=True), st.data())
def test_rewrapping_never_changes_the_claims(sentences, data):
    text = " ".join(sentences)
    first, *words = re.split("(?<!>) ", text)  # A line with only ">" is the empty line of a quotation.
    wrapped = first + "".join(data.draw(st.sampled_from([" ", " ", "\n", "\r\n", " \n"])) + word for word in words)
    assert claims(wrapped, question="Is the quay open?") == claims(text, question="Is the quay open?")


def test_a_wrapped_list_keeps_its_items():
    text = "Rice is easy.\n1. Wash the\nrice well.\n2. Boil it for 10\nminutes."
    assert claims(text)[1:] == ["Wash the rice well.", "Boil it for 10 minutes."]
