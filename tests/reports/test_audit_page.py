"""What the audit tells a reader who does not know the method."""

import pandas as pd
import pytest
from support.legibility import faults, picture

import nkt_hf


def table(*rows):
    return nkt_hf.read_pairs(pd.DataFrame(rows, columns=["claim", "evidence", "label"]))


def titles(report):
    return [problem["title"] for problem in report.to_dict()["problems"]]


def test_it_leads_with_the_finding_a_row_and_the_next_step(browser, starter):
    page = browser.new_page()
    page.set_content(nkt_hf.audit(starter, name="starter").to_html())
    picture(page, "audit")
    assert page.inner_text(".headline") == "The claim alone gives the label away"
    shown, example = page.inner_text("main"), page.locator("article blockquote").first
    assert not any(word in shown for word in ("LMI", "classifier", "held-out")) and "nkt neutralize" in shown
    number = int(example.locator("cite").inner_text().split()[1].rstrip("."))
    assert example.inner_text().startswith(starter["train"][number - 1]["claim"])
    assert f"Add rows that have “{example.locator('mark').inner_text()}”" in shown
    page.get_by_text("All measurements").click()
    assert faults(page.locator("main"), "audit") == []
    page.close()


def test_repeats_and_shared_rows_are_problems_and_too_few_rows_are_not_cleared():
    train = table(("It is red", "a", "true"), ("It is red", "a", "true"), ("It is red", "a", "false"))
    report = nkt_hf.audit({"train": train, "test": table(("It is red", "b", "true"))})
    assert titles(report) == [
        "The splits train and test overlap",
        "Some rows contradict each other",
        "Some rows are repeated",
        "The claims could not be tested",
    ]
    assert "Rows 1, 2, 3: supports, refutes." in report.to_html()
    assert str(report).splitlines()[2] == "  What to do: Keep all rows that share a claim or evidence in one split."


@pytest.mark.parametrize(
    ("evidence", "expected"), [("Fine", []), ("{label}", ["The evidence alone gives the label away"])]
)
def test_clean_rows_are_cleared_and_a_leak_in_the_evidence_comes_first(evidence, expected):
    labels = enumerate(["true", "false"] * 40)
    rows = [(f"Ship s{at} sails", f"{evidence.format(label=label)} log{at}", label) for at, label in labels]
    report = nkt_hf.audit(table(*rows))
    assert titles(report) == expected
    assert ("No shortcut was found" in report.to_html(), "nkt neutralize" in report.to_html()) == (not expected, False)
