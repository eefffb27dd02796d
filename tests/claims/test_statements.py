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
        ("( passage 2 )", (2,)),
        ("(Passage 1, point 3)", (1,)),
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
        ("The quay was sold in 2004, and has these parts:", ["The quay was sold in 2004."]),
        ("However, when the tide turns, the quay floods.", ["When the tide turns, the quay floods."]),
        ("The text does not give the height, so use a tall ladder.", ["Use a tall ladder."]),
        ("The quay is shut, but the passages do not say for how long.", ["The quay is shut."]),
        ("The passages do not mention other costs, such as the mooring fee and harbour dues.", []),
        ("The passages do not describe the route, especially for the last mile.", []),
        ("The tides at Holm, Norway are not mentioned in the passages.", []),
        (
            "According to passage 1, 10 minutes is not enough.",
            ["According to the passage, 10 minutes is not enough."],
        ),
        ("To splice a rope, follow these steps:", []),
    ],
)
def test_what_is_left_of_a_sentence_is_its_claim(text, expected):
    assert claims(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "A manifest is a document that a captain signs.",
        "A match has three legs, with each leg won by the first crew to reach 15 points.",
        "If using a trailer, you can launch from the slipway.",
        "Once you are done, coil the rope.",
        "Drain the pasta, let it rest, and serve.",
        "Tie the line that is on the same side as the fender.",
        "The article raises questions about the dam and its effect on salmon.",
        "The passage gives tips on mooring, including timing (at slack water) and how to tie up.",
        "The passages describe the ferries, but not the tugs.",
        "Be careful not to damage the seal.",
        "The ferryman's widow hopes that the wreck will be raised.",
        "If you cannot find the key, ask the harbour master.",
        'The skipper said: "Thanks to everyone, and I hope this helps."',
        "Thanks for asking (the pool is heated).",
    ],
)
def test_a_sentence_with_no_safe_cut_is_checked_whole(text):
    assert claims(text) == [text]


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


@pytest.mark.parametrize(
    "question", ["Did the quay open in June?", "Did the quay open in Bergen?", "Is it open Monday?"]
)
def test_a_time_or_a_place_of_the_question_is_not_its_subject(question):
    assert claims("No, it opened in May.", question=question)[-1] == "It opened in May."


@pytest.mark.parametrize("answer", ["In May.", "In August.", "By May.", "On Friday.", "In the autumn.", "At noon."])
def test_a_time_alone_is_an_answer(answer):
    assert claims(answer, question="When does it open?") == [f"When does it open? {answer}"]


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


@pytest.mark.parametrize("question", ["Is the pool heated?", "Is the pool heated? How do I book?"])
@pytest.mark.parametrize(
    ("text", "denies"),
    [
        *((yes, False) for yes in ("Yes it is.", "Yes you can!", "Yes of course.", "Yes 👍", "It sure is!")),
        *((yes, False) for yes in ("Of course!", "Sure!", "Certainly.", "I think so.")),
        *((no, True) for no in ("No it isn't.", "No of course not.", "I don't think so.", "Certainly! No, it is not.")),
    ],
)
def test_an_answer_needs_no_comma_and_no_plain_yes(question, text, denies):
    found = statements(f"{text} Towels are not provided.", question)
    assert [(one.claim, one.denies) for one in found if one.claim] == [
        ("The pool is heated.", denies),
        ("Towels are not provided.", False),
    ]


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Sure! The pool is cold.", "Can you tell me if the pool is heated?"),
        ("Of course! The pool is cold.", "Could you check the pool?"),
        ("Certainly. The pool is cold.", "Translate this."),
        ("Sure! Here is the answer: the pool is cold.", "Is the pool heated?"),
        ("Anytime! The pool is cold.", "Thanks!"),
    ],
)
def test_agreeing_to_answer_is_a_remark(text, question):
    assert claims(text, question=question) == ["The pool is cold."]


@pytest.mark.parametrize("text", ["Anytime!", "Whenever you like!"])
def test_a_word_of_courtesy_can_be_an_answer(text):
    assert claims(text, question="When can I cancel?") == [f"When can I cancel? {text}"]


@pytest.mark.parametrize(
    ("question", "text", "expected"),
    [
        ("Does the tour cost $60?", "No, it costs $45.", ["The tour does cost $60.", "It costs $45."]),
        ("Is parking $60 per month?", "No, $45.", ["Parking is $60 per month.", "Parking is $45 per month."]),
        ("Is the fee 1,200 euros?", "No. 900 euros.", ["The fee is 1,200 euros.", "The fee is 900 euros."]),
        ("Is the fee under $40?", "No, $45.", ["The fee is under $40.", "$45."]),
        ("Is the cook Tom Reed?", "No, it's Ana Ruiz.", ["The cook is Tom Reed.", "The cook is Ana Ruiz."]),
        ("Is Tom Reed the cook?", "No, it's Ana Ruiz.", ["Tom Reed is the cook.", "Ana Ruiz is the cook."]),
        ("Is Holm Inn owned by a man?", "No, Ana Ruiz.", ["Holm Inn is owned by a man.", "Ana Ruiz."]),
        ("Is the cook Tom?", "No, it's Ana.", ["The cook is Tom.", "It's Ana."]),
        ("Is Norvik new?", "No, it's an old firm.", ["Norvik is new.", "Norvik is an old firm."]),
    ],
)
def test_a_correction_does_not_repeat_what_it_denies(question, text, expected):
    assert claims(text, question=question) == expected


@pytest.mark.parametrize(
    "ending",
    [
        "\n\nReferences:\n1. Dam history, 2019",
        "\n\nSources:\n[1] Orla dam history\n[2] Dam facts, p. 4",
        "\n\n## References\n\n[1] Smith, J. (2019). Dams of the north. Water, 12(3), 45-67.\n\n[2] https://example.org/2",
        "\n\n**Sources**\n- Water Authority annual report 2020\n- Handbook, Section 4.2",
        "\n\n[^1]: Dam history, 2019",
        "\nSource: handbook.pdf",
        "\n\n**Confidence:** 95%",
    ],
)
def test_references_claim_nothing(ending):
    assert claims(f"The dam is old.{ending}") == ["The dam is old."]


@pytest.mark.parametrize("fact", ["The dam is 90 m high.", "The dam stands on granite", "Guests swim here.", "Fee: $5"])
@pytest.mark.parametrize("layout", ["Sources:\n[1] Dam history\n[2] {}", "## References\n- {}", "Source: a.pdf\n\n{}"])
def test_a_fact_among_references_is_checked(layout, fact):
    assert claims(layout.format(fact)) == [fact]


def test_sources_that_were_asked_for_are_checked():
    assert "Lentils" in claims("Sources:\n- Lentils", question="What are good sources of iron?")[0]


@pytest.mark.parametrize(
    ("text", "cites"),
    [
        ("The dam is old [0].", (0,)),
        ("The dam is old [S1].", (1,)),
        ("The dam is old [1, p. 3].", (1,)),
        ("The dam is old.<sup>1</sup>", (1,)),
        ("The dam is old (Passage 3).", (3,)),
        ("The dam is old (Source: guide_2.pdf).", ()),
        ("**Step 7:** The dam is old.", ()),
        ("According to source 2, the dam is old.", (2,)),
        ("According to [2], the dam is old.", (2,)),
        ("Passage 2 says that the dam is old.", (2,)),
        ('{"answer": "The dam is old.", "sources": [2, "doc 3", "guide.pdf"]}', (2, 3)),
        ('{"facts": [{"source": 1, "claim": "The dam is old."}], "sources": [1, 2]}', (1,)),
    ],
)
def test_labels_and_attributions_leave_the_claim(text, cites):
    assert [(one.claim, one.cites) for one in statements(text) if one.claim] == [("The dam is old.", cites)]


@pytest.mark.parametrize(
    "text", ["Scores lie in [0, 1].", "It covers 5 m<sup>2</sup>.", "Confidence interval: 95%", "We're always open."]
)
def test_a_fact_that_resembles_a_mark_or_a_remark_stays_whole(text):
    assert [(one.claim, one.cites) for one in statements(text)] == [(text, ())]


@pytest.mark.parametrize("language", ["yaml", ""])
def test_each_field_of_a_fence_is_a_claim(language):
    text = f"```{language}\nprice: $60 per month\nstaff:\n- Tom Reed\n```"
    assert claims(text) == ["price: $60 per month", "staff: Tom Reed"]
    assert parts(text)[0] == ("price: $60 per month", "claim")


def test_code_with_colons_is_not_a_list_of_fields():
    assert claims("```\nfor pier in piers:\n    print(pier)\n```") == []
