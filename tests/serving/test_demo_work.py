"""The demo's messages and its guard against other sites, without a browser."""

import re

import pandas as pd
import pytest
import requests
from support.processes import ROOT, python

import nkt_hf
from nkt_hf.documents.languages import ENGLISH_ONLY
from nkt_hf.documents.readers import NEEDS_OCR
from nkt_hf.errors import NktError
from nkt_hf.extras import require
from nkt_hf.serving import demo_work
from nkt_hf.serving.addresses import bound_socket
from nkt_hf.serving.demo import build_demo, launch
from nkt_hf.serving.demo_errors import for_visitors

FOR_PROGRAMMERS = re.compile(r"--[a-z]|[a-z]=|pip |Use the model|max_|\.jsonl instead")


@pytest.fixture(scope="module")
def checker(berts):
    return nkt_hf.Verifier.from_pretrained(berts.nli).text_checker()


def check(checker, text, *files):
    return list(demo_work.check(checker, demo_work.Inputs(text, "", "", list(files))))[-1]


def message(work, *arguments, files=()):
    with pytest.raises(NktError) as raised:
        work(*arguments)
    return for_visitors(str(raised.value), files)


def test_a_sheet_names_no_path_and_a_deleted_upload_is_named(checker, tmp_path):
    (source := tmp_path / "notes.txt").write_bytes(b"\0")
    check(checker, "The quay is closed.", source, source).write(tmp_path / "sheet.xlsx")
    sheet = pd.read_excel(tmp_path / "sheet.xlsx").to_csv()
    assert "notes (2).txt:" in sheet and "/notes" not in sheet
    source.unlink()
    assert message(check, checker, "It is.", source) == "notes.txt is no longer on the server. Upload it again."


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
def test_a_bad_table_gets_advice_that_a_visitor_can_follow(tmp_path, content, advice):
    (path := tmp_path / "mine.csv").write_bytes(content)
    shown = message(demo_work.audit_table, path, tmp_path, files=[path])
    assert shown.startswith("mine.csv") and advice in shown and not FOR_PROGRAMMERS.search(shown)


def test_no_other_error_names_a_flag_or_an_install(checker, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "two.xlsx") as book:
        for sheet in "ab":
            pd.DataFrame({"claim": ["It is."], "label": ["supports"]}).to_excel(book, sheet_name=sheet, index=False)
    messages = [
        message(check, checker, "Rain fell. " * 300),
        message(demo_work.audit_table, path, tmp_path, files=[path]),
        message(require, "not_installed", "documents", "Reading .pdf"),
        for_visitors(NEEDS_OCR),
        for_visitors(ENGLISH_ONLY),
    ]
    assert [one for one in messages if FOR_PROGRAMMERS.search(one)] == []
    assert "the limit is 256" in messages[0]


def test_gradio_alone_is_enough_to_start_it():
    script = "import sys; sys.modules.update(lxml=None, mammoth=None); import nkt_hf.serving.demo"
    python("-c", script, cwd=ROOT)


def test_it_refuses_other_sites_and_takes_a_proxys_name_and_path(checker, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    demo = build_demo(checker, "tiny")
    with bound_socket("127.0.0.1", 0) as bound:
        port = bound.getsockname()[1]
    url = launch(demo, "127.0.0.1", port, {"ours.example"}, "/nkt")
    try:
        sent = [{}, {"Host": "ours.example"}, {"Host": "other.example"}, {"Origin": "https://other.example"}]
        answers = [requests.get(f"{url}config", headers=headers, timeout=60) for headers in sent]
    finally:
        demo.close()
    assert [answer.status_code for answer in answers] == [200, 200, 403, 403]
    assert answers[1].json()["root"] == "http://ours.example/nkt"
