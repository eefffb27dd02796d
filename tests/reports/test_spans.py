"""Both pages underline the spans. With NKT_SCREENSHOTS set, they are saved there."""

import os
from pathlib import Path

import pytest

from nkt_hf import SentenceVerdict, Span, TextVerdict, Verdict
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.reports.texts import text_lines, texts_page
from nkt_hf.reports.verdicts import verdict_lines, verdicts_page

FIRST = "The lock is open. "
CLAIM = "The <i>toll</i> 🚢 is $9 & <b>rising</b>, and {0} is due in May"
WORDS = ["The", "$9 & <b>rising", "May"]
CHANCES = {"supports": 0.05, "refutes": 0.9, "not_enough_info": 0.05}


def spans(claim, words, offset=0):
    return [Span(start := offset + claim.index(one), start + len(one), one, 0.9) for one in words]


def verdict(claim, words):
    return Verdict("refutes", CHANCES, False, spans=spans(claim, words))


def result(claim, words):
    place = {"text": claim, "claim": claim, "start": len(FIRST), "end": len(FIRST + claim)}
    sentence = SentenceVerdict("refutes", CHANCES, False, spans=spans(claim, words, len(FIRST)), **place)
    return TextVerdict(FIRST + claim, [sentence])


PAGES = {
    ".said": lambda words: texts_page([TextRow("here", {}, "")], [result(CLAIM, words)], "tiny"),
    "h3": lambda words: verdicts_page([(CLAIM, "It is $6.", verdict(CLAIM, words)), ("", "", "it is empty.")], "tiny"),
}


@pytest.mark.parametrize("place", PAGES)
def test_the_spans_are_underlined_and_the_text_stays_text(browser, place):
    page = browser.new_page(viewport={"width": 960, "height": 400})
    page.set_content(PAGES[place](WORDS))
    if folder := os.environ.get("NKT_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"spans-{place.strip('.')}.png"))
    page.emulate_media(forced_colors="active")
    assert CLAIM in page.locator(place).first.inner_text()
    assert (page.locator("u").all_inner_texts(), page.locator("i, b").count()) == (WORDS, 0)
    assert page.locator("u").first.evaluate("one => getComputedStyle(one).textDecorationLine") == "underline"


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_only_a_page_with_spans_explains_them(page):
    assert ["underlined words" in page(words) for words in (WORDS, [])] == [True, False]


def test_a_span_takes_one_line_and_cannot_move_the_cursor():
    claim = "It is\n\x1b[2Kold"
    for shown in verdict_lines(claim, verdict(claim, [claim])), text_lines(result(claim, [claim]), None):
        assert shown.splitlines()[1].split() == ["unsupported", "It", "is", "\N{REPLACEMENT CHARACTER}[2Kold"]
