"""Conversations in the usual chat forms, and the JUnit report."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from nkt_hf.data.files.text_rows import TextColumns

FERRIES, TUGS, ASKED = "Norvik builds ferries.", "Norvik builds tugs.", "What does Norvik build?"


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def text(words):
    return {"type": "text", "text": words}


USER, ANSWER = said("user", ASKED), said("assistant", FERRIES)
CALL = {"id": "c1", "type": "function", "function": {"name": "search", "arguments": json.dumps({"q": TUGS})}}
USE = {"type": "tool_use", "id": "c1", "name": "search", "input": {"q": TUGS}}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": [text(FERRIES)]}
DOCUMENT = {"type": "document", "source": {"type": "text", "data": FERRIES}}
PICTURE = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
CHAT = [
    USER,
    said("assistant", None, tool_calls=[CALL]),
    said("tool", FERRIES, tool_call_id="c1"),
    said("assistant", f"{FERRIES} {TUGS}"),
    said("user", TUGS),
    said("assistant", TUGS),
    said("tool", TUGS),
    said("assistant", TUGS),
]


def rows_of(record, **given):
    return TextColumns(given, needs_sources=True).read(iter([("log", record)]), "log")


@pytest.fixture
def check(nkt, by_words, tiny_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *argv: nkt("check", *argv, "--model", tiny_folder)


@pytest.mark.parametrize(
    "messages",
    [
        [USER, said("assistant", None, tool_calls=[CALL]), said("tool", FERRIES), ANSWER],
        [
            said("user", [text(ASKED), PICTURE]),
            said("tool", [text(FERRIES), PICTURE]),
            said("assistant", [text(FERRIES)]),
        ],
        [USER, said("assistant", [{"type": "thinking", "thinking": TUGS}, USE]), said("user", [RESULT]), ANSWER],
        [USER, said("user", json.dumps([RESULT | {"content": FERRIES}])), ANSWER],
        [
            said("user", [DOCUMENT, text(ASKED)]),
            said("assistant", [text("Norvik "), text("builds ferries"), text(".")]),
        ],
        [said("system", FERRIES), USER, ANSWER],
        [USER, ANSWER | {"retrieval_context": [FERRIES]}],
        [
            USER,
            {"type": "function_call", "arguments": TUGS},
            {"type": "function_call_output", "output": FERRIES},
            ANSWER,
        ],
        [
            USER,
            said("assistant", f"<tool_call>{TUGS}</tool_call>"),
            said("user", f"<tool_response>{FERRIES}</tool_response>"),
            ANSWER,
        ],
        [
            {"from": "human", "value": ASKED},
            {"from": "observation", "value": FERRIES},
            {"from": "gpt", "value": FERRIES},
        ],
        list(map(json.dumps, [USER, said("ipython", FERRIES), ANSWER])),
    ],
)
def test_each_form_gives_the_same_text_question_and_source(messages):
    [row] = rows_of({"messages": messages})
    assert (row.text, row.question, row.sources, row.turn) == (FERRIES, ASKED, [FERRIES], len(messages))


def test_a_result_inside_a_turn_does_not_support_the_words_before_it():
    content = [text(TUGS), USE, RESULT | {"type": "mcp_tool_result"}, text("Found"), text(FERRIES)]
    rows = rows_of({"messages": [USER, said("assistant", content)]})
    assert [(row.turn, row.text, row.sources) for row in rows] == [(2, TUGS, []), (2, f"Found\n\n{FERRIES}", [FERRIES])]


@pytest.mark.parametrize("record", [{"type": "ferry", "seats": 90}, {"seats": 90}, {"type": "image", "seats": 90}])
def test_a_tools_records_are_kept_whole(record):
    for content in (record, [record], json.dumps(record), json.dumps([record]), str(record)):
        [row] = rows_of({"messages": [said("tool", content), ANSWER]})
        assert row.sources == [json.dumps(record)]


def test_contexts_are_numbered_first_and_system_prompts_last():
    messages = [said("system", "Be brief."), said("tool", json.dumps([FERRIES, TUGS])), ANSWER]
    [row] = rows_of({"messages": messages, "contexts": ["Rain fell."], "system": [text("Be kind.")]})
    assert row.sources == ["Rain fell.", FERRIES, TUGS, "Be brief.", "Be kind."]


def test_a_text_beside_the_messages_is_their_last_turn_unless_it_has_its_own_sources():
    prompt = [USER, said("tool", FERRIES)]
    for messages in (prompt, [*prompt, ANSWER]):
        [row] = rows_of({"messages": messages, "response": FERRIES})
        assert (row.turn, row.text, row.sources) == (3, FERRIES, [FERRIES])
    record = {"messages": prompt, "response": FERRIES, "contexts": TUGS}
    assert [(row.turn, row.sources) for row in rows_of(record)] == [(None, [TUGS])]
    assert [(row.turn, row.sources) for row in rows_of(record, messages="messages")] == [(3, [TUGS, FERRIES])]


@pytest.mark.parametrize(
    ("messages", "problem"),
    [
        ('[{"role": "user", "cont', "must be a list"),
        ([USER, "Hello."], "turn 2 must be an object"),
        ([said("narrator", TUGS), ANSWER], "turn 1 has the role 'narrator'"),
        ([{"content": TUGS}], "turn 1 has no role"),
        ([USER, said("assistant", {"answer": TUGS})], "the content of turn 2"),
        ([USER, said("assistant", [USE])], "no assistant turn has any text"),
    ],
)
def test_a_bad_conversation_names_its_cause(messages, problem):
    [row] = rows_of({"messages": messages})
    assert problem in row.problem


@pytest.mark.parametrize(
    "name", ["log.jsonl", "log.json", "log.parquet", "log.csv", "log.xlsx", "one.json", "bare.json", "bare.jsonl"]
)
def test_a_turn_rests_on_earlier_results_alone_in_every_format(check, name):
    table = pd.DataFrame({"messages": [CHAT]})
    {
        "log.jsonl": lambda: table.to_json(name, orient="records", lines=True),
        "log.json": lambda: table.to_json(name),
        "log.parquet": lambda: table.to_parquet(name),
        "log.csv": lambda: table.to_csv(name, index=False),
        "log.xlsx": lambda: table.map(json.dumps).to_excel(name, index=False),
        "one.json": lambda: Path(name).write_text(json.dumps({"messages": CHAT, "tools": [CALL]}, indent=1)),
        "bare.json": lambda: Path(name).write_text(json.dumps(CHAT)),
        "bare.jsonl": lambda: Path(name).write_text("\n".join(map(json.dumps, CHAT))),
    }[name]()
    status, output, _ = check(name, "--json")
    found = [(one["turn"], one["text"], one["supported_share"]) for one in map(json.loads, output.splitlines())]
    assert (status, found) == (0, [(4, f"{FERRIES} {TUGS}", 0.5), (6, TUGS, 0), (8, TUGS, 1)])


def test_the_terminal_and_a_sheet_say_which_turn(check):
    records = [{"id": 1, "messages": CHAT}, {"id": 2, "messages": [USER, ANSWER]}]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, records)))
    _, output, log = check("log.jsonl")
    assert ("log.jsonl, line 1, turn 6:" in output, "1 of 4 assistant turns follow no tool" in log) == (True, True)
    assert check("log.jsonl", "--out", "out.csv", "--fail-on", "not_enough_info")[0] == 3
    sheet = pd.read_csv("out.csv")
    assert list(zip(sheet.id, sheet.turn, strict=True)) == [(1, 4), (1, 4), (1, 6), (1, 8), (2, 2)]
    assert "messages" not in sheet


def test_rows_of_messages_are_grouped_by_their_conversation(tmp_path):
    rows = [(1, "tool", FERRIES), (2, "tool", TUGS), (1, "assistant", FERRIES), (2, "assistant", FERRIES)]
    pd.DataFrame(rows, columns=["Session ID", "role", "content"]).to_csv(tmp_path / "log.csv", index=False)
    found = TextColumns({}, needs_sources=True).read_file(tmp_path / "log.csv", None, None)
    assert [(row.record["Session ID"], row.turn, row.sources) for row in found] == [
        ("1", 2, [FERRIES]),
        ("2", 2, [TUGS]),
    ]


def test_junit_has_a_case_for_each_claim(check):
    answers = [f"{FERRIES} The yard is open. It builds <b>tugs</b> & \x1b\uffff yachts.", "Is it open?", ""]
    records = [{"answer": answer, "contexts": [FERRIES, "The yard is not open."]} for answer in answers]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, [*records, {"messages": CHAT[:4]}])))
    assert [check("log.jsonl", "--out", "report.xml")[0] for _ in range(2)] == [1, 1]
    report = ElementTree.parse("report.xml").getroot()
    assert [report.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["7", "3", "1", "1"]
    assert [suite.get("tests") for suite in report] == ["3", "1", "1", "2"]
    assert report[3].get("name") == "log.jsonl, line 4, turn 4"
    supported, refuted, invented = report[0]
    assert (supported.get("name"), len(supported), refuted[0].get("type")) == (f"1. {FERRIES}", 0, "refutes")
    assert "Source: “The yard is not open.” (source 2, line 1)" in refuted[0].text
    assert "<b>tugs</b> &" in invented.get("name")
