"""The demo's journeys, in a browser. With NKT_SCREENSHOTS set to a folder, each leaves its picture there."""

import os
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect
from support.running import running

import nkt_hf
from nkt_hf.labels import LABELS

MARKUP = '<img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def demo(berts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with running(folder, "demo", "--model", berts.nli, env={"GRADIO_TEMP_DIR": str(folder / "files")}) as server:
        yield server


@pytest.fixture
def visit(browser, demo):
    """Open the page as a new visitor. A request to any other host is stopped, and fails the test."""
    expect.set_options(timeout=90_000)
    contexts, elsewhere = [], []

    def opened(width=1200):
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}))
        contexts[-1].set_default_timeout(90_000)
        is_foreign = lambda url: url.startswith("http") and not url.startswith(demo.url)  # noqa: E731
        contexts[-1].route(is_foreign, lambda route: elsewhere.append(route.request.url) or route.abort())
        page = contexts[-1].new_page()
        page.goto(demo.url)
        expect(page.get_by_label("Text to check")).to_be_visible()
        return page

    yield opened
    for context in contexts:
        context.close()
    assert elsewhere == []


def picture(page, name):
    if folder := os.environ.get("NKT_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def download(page, path):
    with page.expect_download() as started:
        page.get_by_text("Download the sheet").click()
    started.value.save_as(path)
    return pd.read_excel(path)


def test_check_correct_and_download_while_another_visitor_sees_none_of_it(visit, tmp_path):
    (source := tmp_path / "<b>secret.txt").write_text("The vault opened in June.")
    page, other = visit(), visit(width=375)
    text = f"The vault opened in June. A {MARKUP} costs ${{1+1}} or {{{{x}}}} now."
    page.get_by_label("Text to check").fill(text)
    page.locator("input[type=file][multiple]").set_input_files(source)
    expect(page.locator(".file-preview")).to_contain_text("secret")
    page.get_by_role("button", name="Check", exact=True).click()
    verdicts = page.locator("#verdicts")
    expect(verdicts).to_contain_text(f"A {MARKUP} costs ${{1+1}} or {{{{x}}}} now.")
    expect(verdicts).to_contain_text("secret.txt, line 1")
    assert (verdicts.locator("img, b").count(), page.title()) == (0, "nkt_hf")

    other.get_by_role("button", name="Check", exact=True).click()
    expect(other.locator("#verdicts li.sentence")).to_have_count(4)
    assert other.evaluate("document.documentElement.scrollWidth") <= 375

    page.get_by_label("Sentence", exact=True).click()
    page.get_by_role("option").filter(has_text="The vault opened").click()
    page.wait_for_timeout(2000)  # Its evidence arrives, and is the same text.
    page.get_by_role("radio", name="Refuted").check()
    page.get_by_label("Evidence").fill("The vault stayed shut.")
    expect(page.get_by_text("1 of 2 claims reviewed.")).to_be_visible()
    for _ in range(20):  # The evidence is saved too, and nothing on the page says when.
        download(page, tmp_path / "reviewed.xlsx")
        (row,) = nkt_hf.read_pairs(tmp_path / "reviewed.xlsx")
        if row["evidence"] != row["claim"]:
            break
        page.wait_for_timeout(500)
    assert (row["claim"], row["evidence"], row["label"]) == ("The vault opened in June.", "The vault stayed shut.", 1)
    assert "vault" not in other.content() + download(other, tmp_path / "other.xlsx").to_string()
    picture(page, "check")
    picture(other, "check-phone")


def test_no_sources_support_nothing_and_a_text_may_make_no_claim(visit):
    page = visit()
    verdicts, start = page.locator("#verdicts"), page.get_by_role("button", name="Check", exact=True)
    page.get_by_role("textbox", name="Sources").fill("")
    start.click()
    expect(verdicts).to_contain_text("Supported: 0 of 4 claims.")
    page.get_by_label("Text to check").fill("Why?")
    start.click()
    expect(verdicts).to_contain_text("This text makes no claim")
    picture(page, "no-claim")


def test_audit_a_file_and_upload_damaged_ones(visit, starter, tmp_path):
    rows = starter["validation"].to_pandas()
    rows.assign(label=[LABELS[label] for label in rows.label]).to_excel(tmp_path / "mine.xlsx", index=False)
    for name in ("<i>bad.xlsx", "bad.docx"):
        (tmp_path / name).write_bytes(b"PK not what it says")
    page = visit()
    with page.expect_file_chooser() as choosing:
        page.get_by_role("button", name="Upload the text instead").click()
    choosing.value.set_files(tmp_path / "bad.docx")
    expect(page.locator("#verdicts").get_by_role("alert")).to_contain_text("bad.docx cannot be read")

    page.get_by_role("tab", name="Audit a spreadsheet").click()
    panel = page.get_by_role("tabpanel").filter(has_text="Can your labelled claims")
    panel.locator("input[type=file]").set_input_files(tmp_path / "<i>bad.xlsx")
    message = page.locator("#audit").get_by_role("alert")
    expect(message).to_contain_text("bad.xlsx")
    assert (message.locator("i").count(), "/files/" in message.inner_text()) == (0, False)
    picture(page, "damaged")
    panel.get_by_label("Clear").click()
    panel.locator("input[type=file]").set_input_files(tmp_path / "mine.xlsx")
    expect(page.frame_locator("#audit iframe").locator("body")).to_contain_text("The claim alone")
    picture(page, "audit")
