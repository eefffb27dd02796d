"""The demo without a browser: each test fires the page's events, and reads what the page would then show."""

import html
import re
from pathlib import Path

import gradio as gr
import pandas as pd
import pytest
import requests

import nkt_hf
from nkt_hf.documents.readers import NEEDS_OCR
from nkt_hf.errors import DataError, MissingExtraError
from nkt_hf.extras import require
from nkt_hf.serving import demo_work
from nkt_hf.serving.addresses import bound_socket
from nkt_hf.serving.demo import build_demo, launch

TEXT, SOURCE = "The vault opened in June. The quay is closed.", "The vault opened in June. The quay is new."
FOR_PROGRAMMERS = re.compile(r"--[a-z]|[a-z]=|pip |max_|\.jsonl instead")


class Page:
    """Holds each component's value as a browser would. A component is named by its label, its id or its kind."""

    def __init__(self, demo):
        self.demo, self.values, self.is_reviewing = demo, {}, False

    def part(self, name):
        def names(one):
            return getattr(one, "label", None), one.elem_id, type(one).__name__

        return next(one for one in self.demo.blocks.values() if name in names(one))

    def __getitem__(self, name):
        return self.value(self.part(name))

    def value(self, part):
        return self.values.get(part, part.value)

    def fire(self, name, event, *value):
        part = self.part(name)
        if value:
            (self.values[part],) = value
        (listener,) = (one for one in self.demo.fns.values() if (part._id, event) in one.targets)
        result = listener.fn(*map(self.value, listener.inputs))
        if not isinstance(result, dict):
            result = dict(zip(listener.outputs, result if isinstance(result, tuple) else [result], strict=True))
        assert set(result) <= set(listener.outputs)
        for output, new in result.items():
            if isinstance(new, gr.Column):
                self.is_reviewing = new.visible
            else:
                self.values[output] = new.value if isinstance(new, gr.Dropdown) else new

    def check(self, text=None, source=None):
        for name, value in (("Text to check", text), ("Sources", source)):
            if value is not None:
                self.fire(name, "input", value)
        self.fire("Button", "click")

    def correct(self, place, label):
        self.fire("Sentence", "change", place)
        self.fire("Your verdict", "input", label)

    def corrections(self):
        return pd.read_excel(self["DownloadButton"], keep_default_na=False).correction.tolist()

    def alert(self, name):
        return html.unescape(re.fullmatch(r'<p role="alert".*?>(.*)</p>', self[name], re.DOTALL)[1])


@pytest.fixture(scope="module")
def verifier(berts):
    return nkt_hf.Verifier.from_pretrained(berts.nli)


@pytest.fixture
def page(by_words, verifier, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "files"))
    return Page(build_demo(verifier.text_checker(), "tiny"))


def upload(folder, name, content):
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    return str(folder / name)


def test_a_correction_is_saved_on_choosing_and_kept_until_a_new_result(page):
    page.check(TEXT, SOURCE)
    assert (page["Your verdict"], page.corrections()) == (None, ["", ""])
    page.correct(0, "ok")
    page.correct(1, "refutes")
    page.fire("Evidence", "change", "The quay is open.")
    page.fire("Evidence", "change", "a" * 40_000)  # It is too long for a cell, and what was saved stays.
    page.check(" ")
    assert (page.alert("verdicts"), page.is_reviewing) == ("The text is empty.", True)
    page.correct(0, "not_enough_info")
    rows = nkt_hf.read_pairs(page["DownloadButton"])
    assert (page.corrections(), rows[1]["evidence"]) == (["not_enough_info", "refutes"], "The quay is open.")
    page.check(TEXT)
    assert page.corrections() == ["", ""]


@pytest.mark.parametrize(
    "edit",
    [
        ("Text to check", "input", "It is new."),
        ("The question that it answers, if any", "input", "Why?"),
        ("Sources", "input", ""),
        ("Source files", "change", None),
    ],
)
@pytest.mark.parametrize("text", [TEXT, " "])
def test_new_input_takes_away_the_old_result_or_message(page, edit, text):
    page.check(text, SOURCE)
    assert page["verdicts"]
    page.fire(*edit)
    assert (page["verdicts"], page.is_reviewing) == ("", False)


def test_the_examples_source_serves_only_the_example(page, tmp_path):
    example, source, own = page["Text to check"], page["Sources"], "Norvik Marine is a shipyard in Bergen."
    page.check(example.replace("340", "350"))
    assert page["Sources"] == source
    page.fire("Text to check", "input", own)
    assert page["Sources"] == ""
    page.values[page.part("Sources")] = source  # The button may be pressed before the box is emptied.
    page.check()
    assert (page["Sources"], "Supported: 0 of 1" in page["verdicts"]) == ("", True)
    page.values[page.part("Sources")] = source
    page.fire("UploadButton", "upload", upload(tmp_path, "draft.txt", own.encode()))
    assert (page["Text to check"], page["Sources"], page["verdicts"]) == (own, "", "")


def test_uploads_with_one_name_are_told_apart_and_never_by_their_paths(page, tmp_path):
    contents = (b"The vault opened in June.", b"The quay is closed.", b"\0")
    paths = [upload(tmp_path / str(number), "notes.txt", content) for number, content in enumerate(contents)]
    page.fire("Source files", "change", paths)
    page.check(TEXT)
    assert all(name in page["verdicts"] for name in ("notes.txt, line 1", "notes (2).txt, line 1", "notes (3).txt:"))
    shown = page["verdicts"] + pd.read_excel(page["DownloadButton"]).to_csv()
    assert not re.search(r"/notes", shown)
    Path(paths[0]).unlink()
    page.check()
    assert page.alert("verdicts") == "notes.txt is no longer on the server. Upload it again."


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"text,label\nIt is.,supports\n", "Name the columns"),
        (b"claim,passage,label\nIt is.,It is.,supports\n", "Name the columns"),
        (b"hypothesis,statement,label\nIt is.,It is.,supports\n", "Name the columns"),
        (b"claim,evidence,label\nIt is.,It is.,perhaps\n", "Write one of those"),
        ("claim,evidence,label\nIt is.,It is.,supports\n".encode("utf-16-le"), "UTF-8"),
    ],
)
def test_a_bad_table_gets_advice_that_a_visitor_can_follow(page, tmp_path, content, advice):
    page.fire("Spreadsheet", "upload", upload(tmp_path, "mine.csv", content))
    message = page.alert("audit")
    assert message.startswith("mine.csv") and advice in message and not FOR_PROGRAMMERS.search(message)
    page.fire("Spreadsheet", "clear", None)
    assert page["audit"] == ""


def test_no_other_error_names_a_flag_or_an_install(page, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "two.xlsx") as book:
        for sheet in "ab":
            pd.DataFrame({"claim": ["It is."], "label": ["supports"]}).to_excel(book, sheet_name=sheet, index=False)
    page.fire("Spreadsheet", "upload", str(path))
    page.check("Rain fell. " * 300, SOURCE)
    with pytest.raises(MissingExtraError) as missing:
        require("not_installed", "documents", "Reading .pdf")
    others = [demo_work.alert(error) for error in (missing.value, DataError(NEEDS_OCR))]
    messages = [page.alert("audit"), page.alert("verdicts"), *(re.sub("<.*?>", "", one) for one in others)]
    assert [message for message in messages if FOR_PROGRAMMERS.search(message)] == []
    assert "the limit is 256" in messages[1]


def test_it_refuses_other_sites_and_takes_a_proxys_name_and_path(page):
    with bound_socket("127.0.0.1", 0) as bound:
        port = bound.getsockname()[1]
    url = launch(page.demo, "127.0.0.1", port, {"ours.example"}, "/nkt")
    try:
        sent = [{}, {"Host": "ours.example"}, {"Host": "other.example"}, {"Origin": "https://other.example"}]
        answers = [requests.get(f"{url}config", headers=headers, timeout=60) for headers in sent]
    finally:
        page.demo.close()
    assert [answer.status_code for answer in answers] == [200, 200, 403, 403]
    assert answers[1].json()["root"] == "http://ours.example/nkt"
