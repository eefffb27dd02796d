import io
import json

import docx
import evaluate
import pandas as pd
import pytest

import nkt_hf
from nkt_hf.runs.long_runs import TextRun

SOURCE = "Norvik builds ferries. The yard is not open."
TEXT = "# Norvik\n\nNorvik builds ferries. The <b>firm</b> was fined $4 billion.\n"
LOG = [
    {"id": 1, "question": "Is the yard open?", "answer": "No.", "contexts": [SOURCE]},
    {"id": 2, "question": "", "answer": TEXT, "contexts": ["Rain fell.", SOURCE]},
]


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


@pytest.mark.parametrize(("least", "status"), [("0.5", 0), ("0.9", 3)])
def test_min_supported_sets_the_exit_status(check, least, status):
    found, output, _ = check("text.md", "--sources", "the source.txt", "--min-supported", least, "--json")
    assert (found, json.loads(output)["supported_share"]) == (status, 0.5)


@pytest.mark.parametrize("name", ["log.jsonl", "log.csv", "log.xlsx", "log.parquet"])
def test_each_row_of_a_log_has_its_own_sources(check, name):
    table = pd.DataFrame(LOG)
    write = {
        "jsonl": lambda: table.to_json(name, orient="records", lines=True),
        "parquet": lambda: table.to_parquet(name),
    }
    write |= {"csv": lambda: table.to_csv(name, index=False), "xlsx": lambda: table.to_excel(name, index=False)}
    write[name.partition(".")[2]]()
    assert check(name, "--out", "out.xlsx")[0] == 0
    sheet = pd.read_excel("out.xlsx")
    assert list(zip(sheet.id, sheet.verdict, sheet.cited_file.fillna(""), strict=True))[:3] == [
        (1, "supports", "source 1"),
        (2, "no_claim", ""),
        (2, "supports", "source 2"),
    ]


def test_a_bad_row_fails_alone_and_a_run_goes_on_where_it_stopped(check, tmp_path, monkeypatch):
    rows = [*LOG * 10, {"answer": "", "contexts": ["A."]}, {"answer": "It is.", "contexts": []}, {"answer": "It is."}]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    real, asked = TextRun.answers, []

    def stopping(self, rows):
        asked.append(len(rows))
        for answers in real(self, rows):
            yield answers
            if len(asked) == 1:
                raise KeyboardInterrupt

    monkeypatch.setattr(TextRun, "answers", stopping)
    assert [check("log.jsonl", "--out", "out.jsonl")[0] for _ in range(2)] == [130, 1]
    written = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert asked == [23, 7]
    assert [row.get("label") for row in written[18:21]] == ["supports", "not_enough_info", None]
    assert [row["error"][:17] for row in written[20:]] == [
        "the text is empty",
        "it has no sources",
        "no column holds t",
    ]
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
    assert supported.locator("mark").inner_text() == "Norvik builds ferries."
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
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
    }


def test_evaluate_scores_whole_texts(nkt, by_words, tiny_folder, tmp_path):
    rows = [("Norvik builds ferries.", "supported"), (TEXT, "unsupported"), ("Norvik builds ferries.", "unsupported")]
    pd.DataFrame(rows, columns=["claim", "label"]).assign(evidence=SOURCE).to_csv(tmp_path / "rows.csv", index=False)
    _, output, _ = nkt("evaluate", tmp_path / "rows.csv", "--texts", "--json", "--model", tiny_folder)
    (scores,) = json.loads(output).values()
    assert (scores["balanced_accuracy"], scores["f1_not_supported"]) == (0.75, pytest.approx(2 / 3))
