import json

import numpy as np
import pandas as pd
import pytest
from datasets import concatenate_datasets
from support.processes import python

import nkt_hf
from nkt_hf.data import schema
from nkt_hf.data.splits import words_of
from nkt_hf.errors import DataError

LABELS = np.array(["supports", "refutes", "not_enough_info"])


def made_up(size=900, planted=0.0, seed=0, source="made", letters="abcdefgh"):
    """Random words, with a phrase in a share of the refuted claims and in a few of the others."""
    rng = np.random.default_rng(seed)
    words = np.array([f"{a}{b}o" for a in letters for b in letters])
    chances = (chances := 1 / np.arange(1, len(words) + 1)) / chances.sum()
    labels = rng.choice(3, size, p=[0.5, 0.25, 0.25])
    claims, evidence = ([" ".join(row) for row in rng.choice(words, (size, count), p=chances)] for count in (14, 12))
    marked = rng.random(size) < np.where(labels == 1, planted, planted / 3)
    claims = [claim + " purple monkey" * int(mark) for claim, mark in zip(claims, marked, strict=True)]
    return nkt_hf.read_pairs(
        pd.DataFrame({"claim": claims, "evidence": evidence, "label": LABELS[labels]}), source=source
    )


def test_a_planted_phrase_is_found_and_cancelled():
    found = nkt_hf.audit(made_up(3000, 0.4)).to_dict()
    (phrase,) = [phrase for phrase in found["phrases"] if phrase["significant"]]
    assert (phrase["ngram"], phrase["label"]) == ("purple monkey", "refutes")
    assert all("purple monkey" in example["text"] for example in phrase["examples"])
    assert phrase["p_label"] > 0.45 > 0.35 > phrase["p_label_weighted"]
    claim, evidence = found["classifiers"].values()
    assert [claim["plain"]["leaks"], claim["weighted"]["leaks"], evidence["plain"]["leaks"]] == [True, False, False]


@pytest.mark.parametrize("seed", range(4))
def test_shuffled_labels_raise_no_alarm_and_move_no_weight(starter, seed):
    rows = made_up(planted=0.5, seed=seed) if seed % 2 else starter["train"].remove_columns("num_labels")
    rows = rows.remove_columns("label").add_column(
        "label", LABELS[np.random.default_rng(seed).permutation(rows["label"])]
    )
    report = nkt_hf.audit(rows)
    found = report.to_dict()
    assert not any(phrase["significant"] for phrase in found["phrases"] + found["words"])
    assert not any(one["plain"]["leaks"] for one in found["classifiers"].values())
    assert report.failures(max_leak=0) == []
    assert found["weights"]["effective_size"] > 0.99


@pytest.mark.parametrize(
    ("low", "leaks", "words"),
    [(0.3, False, "no more than chance"), (0.36, False, "may hint"), (0.4, True, "gives the")],
)
def test_the_summary_never_contradicts_its_interval(low, leaks, words):
    report = nkt_hf.audit(made_up(200), None)
    report.findings["classifiers"]["claim"]["plain"].update(value=0.42, low=low, high=0.48, leaks=leaks)
    assert words in next(line for line in report.summary() if line.startswith("The claim alone"))


def test_rows_of_one_group_do_not_teach_each_other():
    rows = made_up(200)
    assert not nkt_hf.audit(concatenate_datasets([rows] * 4), None).findings["classifiers"]["claim"]["plain"]["leaks"]


def test_probe_weights_keep_each_labels_total_and_each_source_apart():
    leaky, clean = made_up(planted=0.8), made_up(seed=1, source="clean")
    both = nkt_hf.neutralize(concatenate_datasets([leaky, clean]), "probe").to_pandas()
    assert both.alpha.tolist() == [*nkt_hf.neutralize(leaky, "probe")["alpha"], *[0] * len(clean)]
    assert -1 < both.alpha.min() < -0.3 < 0.3 < both.alpha.max() <= 1
    assert both.groupby(["source", "label"]).alpha.mean().abs().max() < 1e-6


def test_surface_repeats_and_shared_rows_by_hand():
    def table(*rows):
        return nkt_hf.read_pairs(pd.DataFrame(rows, columns=["claim", "evidence", "label"]))

    train = table(
        ("It is red", "it is", "true"),
        ("it is  RED", "It is", "true"),
        ("It is red", "it is", "false"),
        ("It isn't", "", "false"),
    )
    found = nkt_hf.audit({"test": table(("It is red!", "other", "true")), "train": train}).to_dict()
    assert (found["split"], found["duplicates"]["rows"], found["conflicts"]["rows"]) == ("train", 1, 3)
    refutes = found["surface"]["plain"]["refutes"]
    assert [refutes[name] for name in ("claim_words", "negation", "overlap", "no_evidence")] == pytest.approx(
        [2.5, 0.5, 1 / 3, 0.5]
    )
    assert found["shared"][0].items() >= {"split": "test", "claim": 1, "evidence": 0}.items()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: made_up().filter(lambda row: row["label"] == 0), "all rows have one label"),
        (lambda: made_up(10), "that takes 30 rows"),
        (lambda: made_up().map(lambda row: {"evidence": ""}), "evidence alone: the texts are empty"),
        (lambda: made_up(planted=0.9, letters="абвгдежз"), "may not be English"),
    ],
)
def test_odd_data_gives_a_sensible_report(make, message):
    report = nkt_hf.audit(make())
    assert message in str(report)
    assert message in report.to_html()
    json.dumps(report.to_dict(), allow_nan=False)


def test_weights_from_zero_up_are_audited():
    rows = made_up(300, planted=0.9)
    alpha = np.array([-1.0 if "purple" in claim else 4.0 for claim in rows["claim"]])
    found = nkt_hf.audit(rows.add_column("alpha", alpha)).to_dict()
    json.dumps(found, allow_nan=False)
    assert sum(found["weights"]["histogram"]["rows"]) == 300
    with pytest.raises(DataError, match="Every refutes row has the weight 0"):
        nkt_hf.audit(rows.add_column("alpha", -1.0 * (np.array(rows["label"]) == 1)))


def test_unlabelled_rows_are_refused():
    with pytest.raises(DataError, match="no label"):
        nkt_hf.audit(nkt_hf.read_pairs(pd.DataFrame({"claim": ["a"]})))


def test_the_command_fails_past_a_limit_and_writes_a_page_of_text(nkt, tmp_path):
    rows = made_up(planted=0.9).to_pandas()
    rows.assign(claim="<script>alert(1)</script> " + rows.claim, label=LABELS[rows.label]).to_csv(
        path := tmp_path / "a.csv"
    )
    assert nkt("audit", path, "--max-leak", 0.5)[0] == 0
    status, output, error = nkt("audit", path, "--max-leak", 0.05, "--out", tmp_path / "a.html")
    assert (status, "gives the label away" in output, "above chance" in error) == (3, True, True)
    page = (tmp_path / "a.html").read_text()
    assert ("<script" in page, "&lt;script&gt;alert(1)" in page) == (False, True)
    assert "http" not in page.replace("http-equiv", "")
    assert nkt("audit", path, path, "--max-shared", 0.1)[0] == 3


def test_a_catalog_name_with_a_test_split_is_audited(nkt, upstream):
    status, _, log = nkt("audit", "foolmetwice", "--data-dir", upstream)
    assert (status, "left out: validation, test" in log) == (0, True)


def test_an_audit_needs_no_torch(tmp_path):
    script = "import sys; from nkt_hf.cli import main; sys.exit(main(sys.argv[1:]) or 'torch' in sys.modules)"
    assert "322 rows" in python("-c", script, "audit", "starter", "--out", tmp_path / "a.html").stdout


def test_pans_covidfact_split_leaks_and_symmetric_does_not(nkt, real_data):
    (shared,) = json.loads(nkt("audit", "covidfact_random", "--data-dir", real_data, "--json")[1])["shared"]
    assert (shared["evidence"], shared["rows"]) == (774, 818)
    claim = nkt_hf.audit(nkt_hf.load("fever_symmetric", "validation", real_data)).findings["classifiers"]["claim"]
    assert claim["plain"]["value"] == pytest.approx(0.5, abs=0.02)


def twins(evidence):
    """Each claim has a twin with the other label. One word gives away a fifth of the refuted ones."""
    rows = []
    for number in range(300):
        topic, hint = f"drug{number} gene{number} cell{number}", " never" * (number % 5 == 0)
        rows.append((f"{topic} works", evidence(number, "a"), "true"))
        rows.append((f"{topic}{hint} works.", evidence(number, "b"), "false"))
    return nkt_hf.read_pairs(pd.DataFrame(rows, columns=["claim", "evidence", "label"]))


def test_twins_that_share_their_evidence_do_not_hide_a_leak():
    rows = twins(lambda number, _: f"Study {number}.")
    report = nkt_hf.audit(rows, None)
    claim = report.findings["classifiers"]["claim"]["plain"]
    assert (claim["leaks"], claim["value"]) == (True, pytest.approx(0.6, abs=0.01))
    by_hand = schema.with_column(rows, "group", np.array(rows["evidence"]))
    for method, values in (("probe", schema.alphas), ("poe", schema.shortcuts)):
        found, expected = (values(nkt_hf.neutralize(one, method)) for one in (rows, by_hand))
        assert np.ptp(found) > 0.3 and found == pytest.approx(expected, abs=1e-3)


def test_a_score_below_chance_is_a_finding_and_fails_the_limit():
    report = nkt_hf.audit(twins(lambda number, side: f"Study {number}{side}."), None)
    assert report.findings["classifiers"]["claim"]["plain"]["below_chance"]
    assert "a leak cannot be ruled out" in report.summary()[0]
    assert "below chance" in report.failures(max_leak=0.05)[0]


def test_the_papers_biased_set_is_not_cleared(real_data):
    rows = nkt_hf.load("scifact_sent/nkt", "train", real_data)
    claim = nkt_hf.audit(rows, None).findings["classifiers"]["claim"]["plain"]
    assert claim["leaks"] and claim["value"] > 0.55


@pytest.mark.parametrize("with_test_split", [False, True])
def test_the_weights_are_judged_on_rows_that_they_have_not_touched(with_test_split):
    """Weights change little of what is learned from a phrase that is nearly always right, though they hide it well."""
    rows, test = made_up(planted=0.9), made_up(300, seed=1, planted=0.9)
    report = nkt_hf.audit({"train": rows, "test": test} if with_test_split else rows)
    found, balance = report.findings["held_out"], report.findings["classifiers"]["claim"]["weighted"]["value"]
    assert (found["split"], found["rows"]) == (("test", 300) if with_test_split else (None, len(rows)))
    assert found["weighted"]["value"] > balance + 0.05
    assert 0 < found["removed"] < 0.8
    for text in (str(report), report.to_html()):
        assert f"remove {found['removed']:.0%} of the shortcut" in text
        assert "balance of the weighted set" in text


def test_held_out_rows_never_shape_the_weights(monkeypatch):
    rows, fitted = made_up(planted=0.9), []
    monkeypatch.setattr(
        "nkt_hf.bias.held_out.fit_column", lambda own, *_: (fitted.append(own["id"]) or np.zeros(len(own)), [])
    )
    assert nkt_hf.audit(rows).findings["held_out"]["removed"] == 0
    assert [len(ids) for ids in fitted] == pytest.approx([0.8 * len(rows)] * 5, abs=3)


def test_a_word_keeps_its_vowel_signs():
    rng = np.random.default_rng(0)
    words = ["दिल्ली", "भारत", "नदी", "शहर", "पर्वत", "राजधानी", "की", "में"]
    claims = [" ".join([*rng.choice(words, 5), *["नहीं"] * (row % 2)]) for row in range(200)]
    report = nkt_hf.audit(nkt_hf.read_pairs(pd.DataFrame({"claim": claims, "label": ["true", "false"] * 100})))
    found = {word for phrase in report.findings["words"] for word in phrase["ngram"].split()}
    assert "नहीं" in found <= {*words, "नहीं"}
    assert words_of("काम, कम") == ("काम", "कम")
