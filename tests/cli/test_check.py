import io
import json
import os
from pathlib import Path

import docx
import evaluate
import pandas as pd
import pytest

import nkt_hf
from nkt_hf.runs.tasks import TextTask

SOURCE = "Norvik builds ferries. The yard is not open."
TEXT = "# Norvik\n\nNorvik builds ferries. The <b>firm</b> was fined $4 billion.\n"
ROUTES = [("--sources",), ("--encoder", "none", "--documents")]
LOG = [
    {"id": 1, "question": "Is the yard open?", "answer": "No.", "contexts": [SOURCE]},
    {"id": 2, "question": "", "answer": TEXT, "contexts": ["Rain fell.", SOURCE]},
]


def write_table(table, name):
    {
        "jsonl": lambda: table.to_json(name, orient="records", lines=True),
        "parquet": lambda: table.to_parquet(name),
        "csv": lambda: table.to_csv(name, index=False),
        "xlsx": lambda: table.to_excel(name, index=False),
    }[name.partition(".")[2]]()


def write_log(rows):
    Path("log.jsonl").write_text("\n".join(map(json.dumps, rows)))


@pytest.fixture
def check(nkt, by_words, tiny_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "the source.txt").write_text(SOURCE)
    (tmp_path / "text.md").write_text(TEXT)
    return lambda *argv: nkt("check", *argv, "--model", tiny_folder)


def test_a_file_standard_input_and_word_give_the_same_verdicts(check, monkeypatch):
    word = docx.Document()
    word.add_heading("Norvik")
    word.add_paragraph(TEXT.splitlines()[-1])
    word.save("text.docx")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode("utf-16"))))
    outputs = [check(name, "--sources", "the source.txt")[1] for name in ("text.md", "-", "text.docx")]
    assert outputs[0] == outputs[1] == outputs[2]
    assert "the source.txt, line 1: Norvik builds ferries." in outputs[0]
    assert outputs[0].endswith("Supported: 1 of 2 claims. Not in the sources: 1.\n")


def test_the_sample_comes_with_its_source_and_a_file_of_that_name_wins(check):
    Path("sample").mkdir()
    status, output, _ = check("sample")
    assert (status, "report.md, line" in output) == (0, True)
    assert "report.md" not in check("sample", "--sources", "the source.txt")[1]
    Path("sample").rmdir()
    Path("sample").write_text(TEXT)
    assert check("sample", "--sources", "the source.txt")[1] == check("text.md", "--sources", "the source.txt")[1]


@pytest.mark.parametrize(
    ("text", "limit", "status"),
    [
        (TEXT, "", 0),
        (TEXT, "--min-supported 0.5", 0),
        (TEXT, "--min-supported 0.9", 3),
        (TEXT, "--fail-on refutes no_claim", 0),
        (TEXT, "--fail-on refutes not_enough_info", 3),
        ("The yard is open.", "", 0),
        ("The yard is open.", "--fail-on refutes", 3),
        ("The yard is open. Cats can fly.", "--fail-on not_enough_info --fail-on no_claim", 3),
        ("Is the yard open?", "--fail-on refutes not_enough_info --min-supported 0", 0),
        ("Is the yard open?", "--fail-on no_claim", 3),
        ("Is the yard open?", "--min-supported 0.1", 3),
    ],
)
def test_a_limit_sets_the_exit_status_and_is_named(check, text, limit, status):
    Path("text.md").write_text(text)
    found, _, log = check("text.md", "--sources", "the source.txt", *limit.split())
    assert (found, "1 of 1 texts" in log) == (status, status == 3)


def test_a_closed_pipe_does_not_pass_a_text_that_fails(check, monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", pipe)
        assert check("text.md", "--sources", "the source.txt", "--min-supported", 1)[0] == 3


@pytest.mark.parametrize("name", ["log.jsonl", "log.csv", "log.xlsx"])
def test_sources_may_be_records_and_an_empty_one_keeps_its_number(check, name):
    yards = [{"name": "Ekre", "builds": "barges"}, {"name": "Norvik", "builds": "ferries", "open": True}]
    table = pd.DataFrame({"answer": "Norvik builds ferries.", "contexts": [yards, [yards], ["", SOURCE], yards[1]]})
    write_table(table, name)
    status, output, _ = check(name, "--json")
    cited = [json.loads(line)["sentences"][0]["passages"][0]["file"] for line in output.splitlines()]
    assert (status, cited) == (0, ["source 2", "source 1", "source 2", "source 1"])


@pytest.mark.parametrize("route", ROUTES)
def test_an_unread_source_is_named_once_in_the_log_and_in_each_output(check, route):
    write_log(LOG)
    Path("broken.docx").write_text("No Word file.")
    flags = ("log.jsonl", *route, "the source.txt", "broken.docx", "--json")
    status, output, log = check(*flags)
    assert (status, log.count("Skipped broken.docx")) == (0, 1)
    assert [list(json.loads(line)["unread"]) for line in output.splitlines()] == [["broken.docx"]] * 2
    assert list(json.loads(check(*flags, "--out", "out.xlsx")[1])["unread"]) == ["broken.docx"]
    assert pd.read_excel("out.xlsx").unread.str.startswith("broken.docx: ").all()


@pytest.mark.parametrize("route", ROUTES)
def test_the_threshold_decides_the_exit_status(check, route):
    Path("text.md").write_text("Norvik builds ferries.")
    flags = ("text.md", *route, "the source.txt", "--min-supported", 1, "--threshold")
    assert [check(*flags, threshold)[0] for threshold in (0.97, 0.99)] == [0, 3]


@pytest.mark.parametrize("command", [("check", *route) for route in ROUTES] + [("verify", *ROUTES[1])])
def test_model_only_and_the_threshold_reach_every_route(check, nkt, tiny_folder, command):
    Path("claims.csv").write_text("claim\nThe ferry is 40 metres long.\n")
    Path("ferry.txt").write_text("The ferry is 40 feet long and 9 metres wide.")  # It has all the claim's words.
    found = []
    for flags in ((), ("--model-only",), ("--model-only", "--threshold", 0.99)):
        nkt(command[0], "claims.csv", *command[1:], "ferry.txt", "--model", tiny_folder, "--out", "out.csv", *flags)
        row = pd.read_csv("out.csv").iloc[0]
        found.append((row.verdict, pd.notna(row.reason)))
    assert found == [("not_enough_info", True), ("supports", False), ("not_enough_info", True)]


@pytest.mark.parametrize("route", [("--texts",), (*ROUTES[1], "ferry.txt")])
def test_evaluate_measures_model_only_and_the_threshold(check, nkt, tiny_folder, route):
    Path("ferry.txt").write_text(source := "The ferry is 40 feet long and 9 metres wide.")
    Path("rows.csv").write_text(f"claim,evidence,label\nThe ferry is 40 metres long.,{source},not_enough_info\n")
    command = ("evaluate", "rows.csv", *route, "--model", tiny_folder, "--json")
    outputs = [nkt(*command, *flags)[1] for flags in ((), ("--model-only",), ("--model-only", "--threshold", 0.99))]
    assert [json.loads(output)["rows.csv"]["accuracy"] for output in outputs] == [1, 0, 1]


@pytest.mark.parametrize("name", ["log.jsonl", "log.csv", "log.xlsx"])
def test_a_row_with_no_sources_supports_nothing_and_is_no_error(check, name):
    rows = [{"contexts": value} for value in ([], "", None, [""], [SOURCE])]
    rows = [row | {"answer": "Norvik builds ferries."} for row in [{}, *rows]]
    write_log(rows) if name == "log.jsonl" else write_table(pd.DataFrame(rows), name)
    status, output, _ = check(name, "--json")
    labels = [json.loads(line)["label"] for line in output.splitlines()]
    assert (status, labels) == (0, [*["not_enough_info"] * 5, "supports"])


def test_an_empty_file_supports_nothing_and_is_no_error(check):
    Path("found.json").write_text("[]")
    Path("found.txt").write_text("\n")
    status, output, _ = check("text.md", "--sources", "found.json", "found.txt", "--min-supported", 0.5)
    assert (status, "Supported: 0 of 2 claims." in output) == (3, True)


def test_a_sheet_shows_both_sides_of_a_dispute_and_wrong_citations(check):
    open_yard = {"answer": "The yard is open.", "contexts": ["The yard is open.", "The yard is not open."]}
    cited = [{"answer": f"Norvik builds ferries [{mark}].", "contexts": ["Rain fell.", SOURCE]} for mark in (1, 2)]
    write_log([open_yard, *cited])
    assert check("log.jsonl", "--out", "out.csv", "--fail-on", "not_enough_info")[0] == 3
    sheet = pd.read_csv("out.csv")
    assert (sheet.disputed.tolist(), sheet.cited_correctly[1:].tolist()) == ([True, False, False], [False, True])
    assert {sheet.cited_text[0], sheet.opposing_text[0]} == set(open_yard["contexts"])


def test_a_users_reason_is_kept_and_renames_only_ours(check):
    write_log([LOG[0] | {"reason": "mine", "disputed": "no", "unread": 3}])
    assert [check("log.jsonl", "--out", name)[0] for name in ("out.csv", "out.json")] == [0, 0]
    sheet, [record] = pd.read_csv("out.csv"), json.loads(Path("out.json").read_text())
    assert (sheet.verdict[0], sheet.reason[0], sheet.disputed[0], sheet.unread[0]) == ("supports", "mine", "no", 3)
    assert {"nkt_reason", "nkt_disputed", "nkt_unread", "cited_correctly"} <= set(sheet)
    assert (record["label"], record["unread"], record["nkt_unread"]) == ("supports", 3, {})


def test_a_list_of_rows_in_a_cell_is_one_table(check):
    rows = [["city", "stores"], ["Oslo", "12"], ["Bergen", "20"]]
    write_log([{"answer": f"Oslo stores: {count}.", "sources": rows} for count in (12, 20)])
    results = map(json.loads, check("log.jsonl", "--json")[1].splitlines())
    assert [result["label"] for result in results] == ["supports", "not_enough_info"]


@pytest.mark.parametrize("name", ["log.jsonl", "log.csv", "log.xlsx", "log.parquet"])
def test_each_row_of_a_log_has_its_own_sources(check, name):
    write_table(pd.DataFrame(LOG), name)
    assert check(name, "--out", "out.xlsx")[0] == 0
    sheet = pd.read_excel("out.xlsx")
    assert list(zip(sheet.id, sheet.verdict, sheet.cited_file.fillna(""), strict=True))[:3] == [
        (1, "supports", "source 1"),
        (2, "no_claim", ""),
        (2, "supports", "source 2"),
    ]


@pytest.mark.parametrize(("flags", "chunks"), [((), [6]), (("--model-only",), [16, 6]), (("--lines",), [16, 6])])
def test_a_bad_row_fails_alone_and_the_same_run_resumes(check, tmp_path, monkeypatch, flags, chunks):
    write_log([*LOG * 10, {"answer": "", "contexts": ["A."]}, {"answer": ["It is."], "contexts": ["A."]}])
    real, asked = TextTask.answers, []

    def stopping(self, models, rows):
        asked.append(len(rows))
        if len(asked) == 2:
            raise KeyboardInterrupt
        return real(self, models, rows)

    monkeypatch.setattr(TextTask, "answers", stopping)
    assert [check("log.jsonl", "--out", "out.jsonl", *more)[0] for more in ((), flags)] == [130, 1]
    written = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert asked[2:] == chunks
    assert [row.get("label") for row in written[18:21]] == ["supports", "not_enough_info", None]
    assert [row["error"] for row in written[20:]] == ["the text is empty.", "the text is a nested list."]
    assert written[1]["contexts"] == LOG[1]["contexts"]
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (("text.md", "--sources", "gone.pdf"), "no such file"),
        (("text.md", "--sources", "."), "is a folder"),
        (("text.md", "--sources", "bad.json"), "bad.json cannot be read"),
        (("bad.docx", "--sources", "text.md"), "bad.docx cannot be read"),
        (("empty.txt", "--sources", "text.md"), "no text to check"),
        (("rows.csv",), "--column sources=NAME"),
    ],
)
def test_bad_input_names_its_cause(check, tmp_path, argv, message):
    for name, content in {"bad.json": "{", "bad.docx": "x", "empty.txt": " ", "rows.csv": "answer,b\nIt is.,c"}.items():
        (tmp_path / name).write_text(content)
    status, _, error = check(*argv)
    assert (status, message in error) == (1, True)


def test_the_page_works_by_keyboard_and_without_colour(check, browser, tmp_path):
    assert check("text.md", "--sources", "the source.txt", "--out", "page.html")[0] == 0
    page = browser.new_page(viewport={"width": 375, "height": 700}, forced_colors="active")
    page.goto((tmp_path / "page.html").as_uri())
    supported, invented = page.locator("li.supports"), page.locator("li.not_enough_info")
    assert "Supported" in supported.inner_text() and "Not in the sources" in invented.inner_text()
    assert "<b>firm</b>" in invented.inner_text()
    assert supported.locator("mark").inner_text() == "Norvik builds ferries"
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowLeft")  # From the first view to the last, which has only the flagged sentences.
    assert (supported.is_visible(), invented.is_visible()) == (False, True)
    page.keyboard.press("Tab")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert SOURCE in page.content()


def test_a_citation_leads_to_its_rows_own_source(check, browser, tmp_path):
    (tmp_path / "log.json").write_text(json.dumps(LOG))
    assert check("log.json", "--out", "page.html")[0] == 0
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    page.locator("section").last.get_by_role("link", name="source 2").first.click()
    assert page.locator(":target").is_visible() and page.locator(":target").inner_text() == SOURCE


def test_the_faithfulness_metric(by_words, tiny_folder):
    metric = evaluate.load(nkt_hf.metric_path("faithfulness"))
    metric.add(prediction="No.", reference=SOURCE, question="Is the yard open?")
    found = metric.compute(predictions=[TEXT, ""], sources=[[{"a": 1}, SOURCE], SOURCE], model=str(tiny_folder))
    assert found == {
        "faithfulness": 0.75,
        "supported": 0.5,
        "no_claim": 1,
        "scores": [1, 0.5, 1],
        "labels": ["supports", "not_enough_info", "no_claim"],
        "text_scores": [0.98, 0.01, 1],
    }


def test_evaluate_scores_whole_texts(nkt, by_words, tiny_folder, tmp_path):
    rows = [("Norvik builds ferries.", "supported"), (TEXT, "unsupported"), ("Norvik builds ferries.", "unsupported")]
    pd.DataFrame(rows, columns=["claim", "label"]).assign(evidence=SOURCE).to_csv(tmp_path / "rows.csv", index=False)
    _, output, _ = nkt("evaluate", tmp_path / "rows.csv", "--texts", "--json", "--model", tiny_folder)
    (scores,) = json.loads(output).values()
    assert (scores["balanced_accuracy"], scores["f1_not_supported"]) == (0.75, pytest.approx(2 / 3))
