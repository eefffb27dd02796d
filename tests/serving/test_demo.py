"""The demo in a browser. All tests share one server, whose model goes by words."""

import threading

import docx
import gradio as gr
import pandas as pd
import pytest
from playwright.sync_api import expect
from support import marking
from support.legibility import faults, picture

import nkt_hf
from nkt_hf.cli import main
from nkt_hf.labels import LABELS

MARKUP = '<img src=x onerror="document.title=1">'
TEXT, SOURCE = "The vault opened in June. The quay is closed.", "The vault opened in June. The quay is new."
# The model does not answer a claim with this word until a test lets it.
SLOW, MAY_ANSWER = "slowly", threading.Event()


def ask(self, rows):
    if any(SLOW in claim for claim, _, _ in rows):
        assert MAY_ANSWER.wait(90)
    return marking.ask(self, rows)


@pytest.fixture(scope="module")
def url(berts, tmp_path_factory):
    """Run `nkt demo` in this process, where it returns as soon as it listens."""
    started = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("files")))
        patch.setattr(nkt_hf.Verifier, "_ask", ask)
        patch.setattr(gr.Blocks, "block_thread", lambda demo: started.append(demo))
        assert main(["demo", "--model", berts.nli, "--port", "0"]) == 0
        yield started[0].local_url
        started[0].close()


@pytest.fixture
def visit(url, browser):
    """Open the page as a new visitor. A request to any other host is stopped, and fails the test."""
    expect.set_options(timeout=90_000)
    contexts, elsewhere = [], []

    def opened():
        contexts.append(browser.new_context())
        contexts[-1].set_default_timeout(90_000)
        is_foreign = lambda address: address.startswith("http") and not address.startswith(url)  # noqa: E731
        contexts[-1].route(is_foreign, lambda route: elsewhere.append(route.request.url) or route.abort())
        page = contexts[-1].new_page()
        page.goto(url)
        expect(page.get_by_label("Text to check")).to_be_visible()
        return page

    yield opened
    for context in contexts:
        context.close()
    assert elsewhere == []


@pytest.fixture(scope="module")
def table(starter, tmp_path_factory):
    """The starter set as one workbook. Its training rows come last."""
    rows = pd.concat([starter[split].to_pandas().assign(split=split) for split in ("validation", "train")])
    rows = rows.assign(label=[LABELS[label] for label in rows.label])[["claim", "evidence", "label", "split"]]
    rows.to_excel(path := tmp_path_factory.mktemp("table") / "mine.xlsx", index=False)
    return path


def paste(page, text=None, source=None):
    """`fill` presses no key, as a paste from the menu does."""
    sources = page.get_by_role("textbox", name="Sources")
    for box, value in ((sources, source), (page.get_by_label("Text to check"), text)):
        if value is not None:
            box.fill(value)


def check(page, text=None, source=None, shows="What the verdicts mean"):
    paste(page, text, source)
    page.get_by_role("button", name="Check", exact=True).click()
    expect(verdicts := page.locator("#verdicts")).to_contain_text(shows)
    return verdicts


def download(page, name, path):
    with page.expect_download() as started:
        page.get_by_text(name).click()
    started.value.save_as(path)
    return path


def upload_text(page, path):
    with page.expect_file_chooser() as choosing:
        page.get_by_role("button", name="Upload the text instead").click()
    choosing.value.set_files(path)


def audit(page, path):
    page.get_by_role("tab", name="Audit a spreadsheet").click()
    panel = page.get_by_role("tabpanel").filter(has_text="Can your labelled claims")
    panel.locator("input[type=file]").set_input_files(path)
    return panel


def test_corrections_are_saved_on_choosing_outlive_a_failed_check_and_stay_private(visit, tmp_path):
    page = visit()
    check(page, TEXT, SOURCE, shows="Supported: 1 of 2")
    (confirmed := page.get_by_role("radio", name="The verdict is right")).check()
    expect(page.get_by_text("1 of 2 claims reviewed.")).to_be_visible()
    page.get_by_label("Sentence", exact=True).click()
    page.get_by_role("option").filter(has_text="The quay is closed").click()
    expect(confirmed).not_to_be_checked()
    page.get_by_role("radio", name="Refuted").check()
    expect(page.get_by_text("2 of 2 claims reviewed.")).to_be_visible()
    page.get_by_label("Evidence").fill("a" * 40_000)
    expect(page.get_by_text("Not saved")).to_be_visible()
    page.get_by_label("Sentence", exact=True).focus()  # Leaving the dropdown must not bring the old evidence back.
    page.get_by_label("Evidence").fill("The quay is open.")
    expect(page.get_by_text("2 of 2 claims reviewed.")).to_be_visible()
    check(page, " ", shows="The text is empty.")
    _, row = nkt_hf.read_pairs(download(page, "Download the sheet", tmp_path / "reviewed.xlsx"))
    assert (row["claim"], row["evidence"], row["label"]) == ("The quay is closed.", "The quay is open.", 1)

    other = visit()
    check(other, shows="of 4 claims")
    sheet = pd.read_excel(download(other, "Download the sheet", tmp_path / "other.xlsx"))
    assert "quay" not in other.content() + sheet.to_string()
    check(page, TEXT, shows="Supported: 1 of 2")
    sheet = pd.read_excel(download(page, "Download the sheet", tmp_path / "new.xlsx"))
    assert sheet[["correction", "corrected_evidence"]].isna().all(axis=None)


def test_nothing_old_stays_beside_new_input(visit, tmp_path):
    (source := tmp_path / "notes.txt").write_text(SOURCE)
    page = visit()
    text, sources = page.get_by_label("Text to check"), page.get_by_role("textbox", name="Sources")
    check(page, text.input_value().replace("340", "350"), shows="It employs 350 people.")
    assert sources.input_value().startswith("Norvik Marine is a shipyard")  # A change to the example keeps its source.
    verdicts = check(page, "Norvik Marine is a shipyard in Bergen.", shows="Supported: 0 of 1")
    expect(sources).to_have_value("")
    edits = [
        lambda: sources.fill(SOURCE),
        lambda: page.get_by_label("The question").fill("Why?"),
        lambda: page.locator("input[type=file][multiple]").set_input_files(source),
        lambda: text.fill(" "),
    ]
    for edit in edits:
        check(page, shows="Supported: 0 of 1")
        edit()
        expect(verdicts).to_have_text("")
        expect(page.get_by_text("Download the sheet")).to_be_hidden()
    check(page, shows="The text is empty.")
    text.fill("Why?")
    expect(verdicts).to_have_text("")
    check(page, shows="This text makes no claim")


def test_uploads_go_by_their_names_and_markup_stays_text(visit, tmp_path):
    for number, content in enumerate(["The vault opened in June.", "The quay is closed."]):
        (tmp_path / str(number)).mkdir()
        (tmp_path / str(number) / "notes.txt").write_text(content)
    for name in ("<i>bad.xlsx", "bad.docx"):
        (tmp_path / name).write_bytes(b"PK not what it says")
    page, odd = visit(), f"A {MARKUP} costs ${{1+1}} or {{{{x}}}} now."
    page.locator("input[type=file][multiple]").set_input_files(sorted(tmp_path.glob("*/notes.txt")))
    expect(page.locator(".file-preview tr")).to_have_count(2)
    verdicts = check(page, f"{TEXT} {odd}", "", shows="Supported: 2 of 3")
    assert all(words in verdicts.inner_text() for words in ("notes.txt, line 1", "notes (2).txt, line 1", odd))
    assert (verdicts.locator("img").count(), page.title(), "/notes" in verdicts.inner_text()) == (0, "nkt_hf", False)

    upload_text(page, tmp_path / "bad.docx")
    expect(verdicts.get_by_role("alert")).to_contain_text("bad.docx cannot be read")
    panel = audit(page, tmp_path / "<i>bad.xlsx")
    expect(message := panel.get_by_role("alert")).to_contain_text("bad.xlsx")
    assert (message.locator("i").count(), "/files" in message.inner_text()) == (0, False)
    panel.get_by_label("Clear").click()
    expect(message).to_be_hidden()


def test_verdicts_appear_as_they_are_ready_are_legible_and_an_edit_stops_them(visit):
    page, text = visit(), f"{TEXT} {TEXT} The tide rose {SLOW}."
    MAY_ANSWER.clear()
    verdicts = check(page, text, SOURCE, shows="Checking: 4 of 5 sentences done")
    assert verdicts.locator("li.supports").count() == 2
    assert verdicts.locator("li.waiting").inner_text() == f"The tide rose {SLOW}."
    picture(page, "demo-waiting")
    MAY_ANSWER.set()
    expect(verdicts).to_contain_text("3 of 5 claims need your attention")
    assert verdicts.locator("li.supports mark").first.inner_text() == "The vault opened in June"
    assert verdicts.locator("u").first.inner_text() == "closed"
    assert faults(verdicts.locator("main"), "demo-check") == []
    verdicts.get_by_label("Flagged first").check()
    flagged, supported = verdicts.locator("li.not_enough_info").last, verdicts.locator("li.supports").first
    assert flagged.bounding_box()["y"] < supported.bounding_box()["y"]

    MAY_ANSWER.clear()
    check(page, text.replace("rose", "fell"), shows="Checking: 4 of 5")  # The same text would need no model.
    paste(page, TEXT)
    expect(verdicts).to_have_text("")
    with page.expect_request("**/queue/join*"):  # The page says so once the stopped check has ended.
        MAY_ANSWER.set()
    assert verdicts.locator("main").count() == 0


def test_a_word_draft_comes_back_with_comments_unless_its_text_was_edited(visit, tmp_path):
    (draft := docx.Document()).add_paragraph(TEXT)
    draft.save(tmp_path / "draft.docx")
    page, offer = visit(), "Download your Word file"
    paste(page, source=SOURCE)
    upload_text(page, tmp_path / "draft.docx")
    expect(page.get_by_label("Text to check")).to_have_value(TEXT)
    check(page, shows="Supported: 1 of 2")
    checked = docx.Document(download(page, offer, tmp_path / "checked.docx"))
    (comment,) = checked.comments
    assert (checked.paragraphs[0].text, "“closed”" in comment.text) == (TEXT, True)
    check(page, "The quay is old.", shows="Supported: 0 of 1")
    expect(page.get_by_text(offer)).to_be_hidden()


def test_the_audit_honours_splits_and_offers_the_weighted_file(visit, table, tmp_path):
    page = visit()
    report = audit(page, table).locator("#audit")
    expect(report.locator(".headline")).to_have_text("The claim alone gives the label away")
    assert "322 rows of train" in report.inner_text()
    given, weighted = pd.read_excel(table), pd.read_excel(download(page, "Download the weighted", tmp_path / "w.xlsx"))
    assert weighted.drop(columns="alpha").equals(given) and not weighted.alpha[given.split != "train"].any()
    train = nkt_hf.neutralize(nkt_hf.read_pairs(given[given.split == "train"]), "probe")
    assert weighted.alpha[given.split == "train"].tolist() == pytest.approx(list(train["alpha"]))
    report.get_by_text("All measurements").click()
    assert faults(report.locator("main"), "demo-audit") == []
    page.get_by_label("Clear").click()
    expect(page.get_by_text("Download the weighted")).to_be_hidden()
