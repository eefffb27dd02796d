"""The terminal's lines and the page, from results built by hand."""

from dataclasses import replace

import pytest
from support.legibility import faults

from nkt_hf.checking.results import SentenceVerdict, TextVerdict
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.inference.verdicts import Citation
from nkt_hf.labels import LABELS
from nkt_hf.reports.marking import matching
from nkt_hf.reports.texts import summary_line, text_lines, texts_page

MARKUP = "<img src=x onerror=alert(1)>"


def chances(likeliest):
    return {label: 0.9 if label == likeliest else 0.05 for label in LABELS}


def passage(text, label="supports", file="source 1"):
    return Citation(text, file, "line 1", label, chances(label))


def sentence(text, label, passages, model_says=None, **fields):
    fields = {"text": text, "start": 0, "end": len(text), "claim": text, "passages": passages} | fields
    return SentenceVerdict(label, chances(model_says or label), False, **fields)


def result(*sentences, unread=None):
    return TextVerdict(" ".join(one.text for one in sentences), list(sentences), unread or {})


OPENED, SHUT = passage("The lock opened in June."), passage("The lock stayed shut.", "refutes", "source 2")
SUPPORTED = sentence("The lock is open.", "supports", [OPENED])
WITHHELD = sentence(
    "The toll is $9.", "not_enough_info", [passage("The toll is $6.")], "supports", reason="The source says $6."
)
DISPUTED = sentence(
    "The lock opened.", "not_enough_info", [SHUT, passage("Barges pass.", "not_enough_info"), OPENED], "refutes"
)
MISCITED = replace(
    SUPPORTED,
    text="The lock is **open** [1][2].",
    cited_sources={"source 1": True, "source 2": False},
    cited_correctly=False,
)
GREETING = SentenceVerdict("no_claim", {}, False, text="Good morning!", start=0, end=13, kind="remark")


def lines(*sentences, **options):
    return [" ".join(line.split()) for line in text_lines(result(*sentences, **options), None).splitlines()]


def test_only_the_models_own_label_has_a_probability():
    assert lines(SUPPORTED, WITHHELD, sentence("It floats.", "not_enough_info", [])) == [
        "supports 90% The lock is open.",
        "by source 1, line 1: The lock opened in June.",
        "not_enough_info The toll is $9.",
        "reason The source says $6.",
        "nearest source 1, line 1: The toll is $6.",
        "not_enough_info It floats.",
        "Supported: 1 of 3 claims. Not confirmed: 1. Not in the sources: 1.",
    ]


def test_a_dispute_shows_both_sides():
    assert lines(DISPUTED) == [
        "not_enough_info The lock opened. (disputed)",
        "supported by source 1, line 1: The lock opened in June.",
        "refuted by source 2, line 1: The lock stayed shut.",
        "Supported: 0 of 1 claims. Disputed: 1.",
    ]


def test_each_mark_is_judged():
    wrong = replace(MISCITED, cited_sources={"c.md": False})
    assert [line for line in lines(MISCITED, wrong) if "cit" in line.lower()] == [
        "rightly cites source 1",
        "wrongly cites source 2",
        "wrongly cites c.md",
        "Citation precision: 33%. Citation recall: 50%.",
    ]


def test_what_was_not_checked_or_not_read_is_said():
    assert lines(GREETING, unread={"scan.pdf, page 2": "it has no text."}) == [
        "(remark) Good morning!",
        "not read scan.pdf, page 2: it has no text.",
        "There is no claim to check. Sources or pages not read: 1.",
    ]
    assert summary_line([result(SUPPORTED), result(GREETING)]) == "Supported: 1 of 1 claims. Texts with no claim: 1."


def test_a_text_cannot_move_the_cursor():
    erasing = "\x1b[2K\x9b1G\bsupports"
    one = sentence(erasing, "refutes", [passage(erasing, "refutes", "a\nb")], reason=erasing)
    shown = text_lines(result(one, unread={erasing: erasing}), erasing)
    assert shown.replace("\n", "").isprintable() and shown.count("\n") == 6


@pytest.fixture
def show(browser):
    page = browser.new_page(viewport={"width": 960, "height": 700})

    def shown(*answers, **options):
        sources = [OPENED.text, {"lock": "shut", "note": MARKUP}]
        rows = [TextRow("here", {}, "", sources=sources) for _ in answers]
        page.set_content(texts_page(rows, answers, "tiny", **options))
        return page

    yield shown
    page.close()


def test_the_page_shows_it_all_and_its_filter_hides_only_what_is_settled(show):
    unread = {"source 3": "it is damaged."}
    answers = result(SUPPORTED), result(SUPPORTED, WITHHELD, DISPUTED), result(MISCITED), result(GREETING)
    page = show(*answers, result(SUPPORTED, unread=unread), "the text is empty.")
    assert faults(page.locator("main"), "texts") == []
    page.get_by_label("Flagged only").check()
    doubted, miscited, silent, partly_read, failed = page.locator("section:visible").all_inner_texts()
    assert "The source says $6." in doubted and "%" not in doubted and SUPPORTED.text not in doubted
    assert f"Supported by:\n{OPENED.text}" in doubted and f"Refuted by:\n{SHUT.text}" in doubted
    assert "Wrongly cites source 2" in miscited and "Citation precision: 50%. Citation recall: 100%." in miscited
    assert "Checked as" not in miscited
    assert "makes no claim" in silent and "%" not in silent and "Supported" not in silent
    assert "source 3: it is damaged." in partly_read
    assert "The text is empty." in failed and "Texts with an error: 1." in page.inner_text("strong")


@pytest.mark.parametrize(
    ("answers", "headline"),
    [
        ([result(SUPPORTED, GREETING)], "The sources support every claim"),
        ([result(SUPPORTED, MISCITED)], "1 of 2 claims needs your attention"),
        ([result(SUPPORTED), "the text is empty."], "Some texts could not be checked"),
        ([result(GREETING)], "Nothing was checked"),
    ],
)
def test_the_headline_clears_only_what_was_checked(show, answers, headline):
    assert show(*answers).inner_text(".headline") == headline


def test_every_flagged_sentence_has_a_reason(show):
    page = show(result(SUPPORTED, sentence("It is open.", "refutes", [SHUT]), WITHHELD))
    assert page.locator(".reason").all_inner_texts() == ["A source says otherwise.", "The source says $6."]


@pytest.mark.parametrize(
    ("claim", "reason", "marked"),
    [
        ("The lock is open.", None, "<mark>The lock is</mark> not <mark>open</mark>, and the toll is $1,200."),
        ("Tolls are $1,900.", None, "The lock is not open, and the <mark>toll</mark> is $1,200."),
        (
            "A toll is $9.",
            "The source says $1,200.",
            "The lock is not open, and the <mark>toll is</mark> <b>$1,200</b>.",
        ),
    ],
)
def test_a_passages_matching_words_are_marked_and_its_negation_is_not(claim, reason, marked):
    assert matching("The lock is not open, and the toll is $1,200.", claim, reason) == marked


def test_shared_sources_that_were_not_read_are_listed_once(show):
    answer = result(SUPPORTED, unread={"scan.pdf, page 2": "it has no text."})
    page = show(answer, answer, own_sources=False, unreadable={"old.doc": "it is damaged."})
    assert page.locator(".notice li").all_inner_texts() == [
        "old.doc: it is damaged.",
        "scan.pdf, page 2: it has no text.",
    ]


def test_markup_stays_text_in_every_field(show):
    quoted = replace(passage(MARKUP, file=MARKUP), position=MARKUP, context=MARKUP)
    one = sentence(MARKUP, "supports", [quoted], claim=f"So {MARKUP}", reason=MARKUP, cited_sources={MARKUP: False})
    page = show(result(one, unread={MARKUP: MARKUP}))
    assert (page.locator("img").count(), page.text_content("main").count(MARKUP)) == (0, 11)
