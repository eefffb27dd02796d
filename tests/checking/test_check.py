import json

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import HashingVectorizer

from nkt_hf import EvidenceRanker, Verdict, Verifier
from nkt_hf.cli import loading
from nkt_hf.reports.verdicts import verdicts_page
from nkt_hf.retrieval.scores import Encoder

CLAIM = "The harbour bridge is open."


@pytest.fixture
def literal(tiny_folder):
    """A verifier that goes by one word, so that the tests are about the finding and the combining."""

    def answer(text, size):
        label = "refutes" if "closed" in text else "supports" if "open" in text or size == 2 else "not_enough_info"
        labels = ("supports", "refutes", "not_enough_info")[:size]
        return Verdict(label, {name: 0.8 if name == label else 0.2 / (size - 1) for name in labels}, False)

    class Literal(Verifier):
        def _ask(self, rows):
            return [answer(text, size) for _, text, size in rows]

    return Literal.from_pretrained(tiny_folder)


@pytest.fixture
def documents(tmp_path):
    def write(**texts):
        (folder := tmp_path / "docs").mkdir(exist_ok=True)
        for name, text in texts.items():
            (folder / f"{name}.txt").write_text(text)
        return folder

    return write


@pytest.mark.parametrize("place", [0, 3000])
def test_a_sentence_counts_wherever_it_stands_in_a_long_document(literal, documents, place):
    lines = [f"Entry {number} concerns the weather." for number in range(3000)]
    lines.insert(place, "The harbour bridge is closed.")
    (verdict,) = literal.check([CLAIM], documents(log="\n\n".join(lines)), encoder=None)
    assert verdict.label == "refutes"
    cited = verdict.passages[0]
    assert (cited.file, cited.position, cited.text) == ("log.txt", f"line {2 * place + 1}", lines[place])


def test_nothing_relevant_is_not_enough_info_and_two_way_is_unsure(literal, documents):
    three, two = literal.check([CLAIM] * 2, documents(a="The museum has a shop."), [3, 2], encoder=None)
    assert (three.label, three.passages, three.unsure) == ("not_enough_info", [], False)
    assert (two.label, two.unsure) == ("supports", True)


def test_passages_that_disagree_are_both_shown_and_silent_ones_do_not_outvote(literal, documents):
    folder = documents(a="The harbour bridge is open.", b="The <b>harbour</b> bridge is closed.", c="A harbour bridge.")
    (verdict,) = literal.check(CLAIM, folder, encoder=None)
    assert (verdict.label, verdict.disputed, verdict.reason) == ("not_enough_info", True, "The sources disagree.")
    assert [(one.file, one.label) for one in verdict.passages] == [("a.txt", "supports"), ("b.txt", "refutes")]
    page = verdicts_page([("<script>x</script>", "", verdict)], "model")
    assert all(text in page for text in ("a.txt, line 1", "&lt;b&gt;harbour", "&lt;script&gt;"))
    (folder / "a.txt").write_text("The harbour bridge.")
    assert literal.check(CLAIM, folder, encoder=None)[0].label == "refutes"


def test_the_encoder_lets_in_a_passage_that_shares_no_word(literal, documents, berts):
    folder = documents(a="The harbour bridge is old.", b="Bees dance.")
    near, alike = (literal.check(CLAIM, folder, encoder=berts.encoder, min_similarity=s) for s in (-1, 1))
    assert [len(found[0].passages) for found in (near, alike)] == [2, 1]


def test_a_ranker_overturns_the_first_stages_choice_and_with_it_the_verdict(literal, documents, berts):
    class PrefersNews(EvidenceRanker):
        def score(self, claims, passages):
            return np.array([50.0 if "today" in text else 0.0 for text in passages])

    folder = documents(a="The harbour bridge is open.", b="As of today the harbour bridge is closed.")
    ranker = PrefersNews.from_pretrained(berts.cross, encoder=None)
    plain, reranked = (literal.check(CLAIM, folder, encoder=None, top_k=1, ranker=one)[0] for one in (None, ranker))
    assert (plain.label, plain.passages[0].file) == ("supports", "a.txt")
    assert (reranked.label, reranked.passages[0].file) == ("refutes", "b.txt")


def test_the_command_cites_in_the_users_table_and_reuses_its_index(nkt, by_words, berts, documents, tmp_path):
    folder = documents(a="Filler.\n\nThe harbour bridge is open.")
    (folder / "broken.pdf").write_bytes(b"%PDF")
    (claims := tmp_path / "claims.csv").write_text(f"Claim,Desk\n{CLAIM},news\nZebras sing.,nature\n")
    flags = ("verify", claims, "--model", berts.nli, "--encoder", "none", "--index", tmp_path / "index")
    status, _, error = nkt(*flags, "--documents", folder, "--out", tmp_path / "out.xlsx")
    assert (status, "Skipped broken.pdf" in error) == (0, True)
    table = pd.read_excel(tmp_path / "out.xlsx", keep_default_na=False)
    assert table[["Desk", "cited_file", "cited_position"]].to_numpy().tolist() == [
        ["news", "a.txt", "line 3"],
        ["nature", "", ""],
    ]
    assert [json.loads(line)["verdict"] for line in nkt(*flags, "--json")[1].splitlines()] == table.verdict.tolist()
    assert nkt(*flags, "--out", tmp_path / "out.html")[0] == 0
    assert "broken.pdf" in (tmp_path / "out.html").read_text()


def test_an_encoder_that_finds_all_texts_alike_lets_in_no_unrelated_one(literal, documents):
    class Crowded(Encoder):
        """The cosine of two texts is 0.7, and more for the words that they share."""

        def passages(self, texts):
            words = HashingVectorizer(stop_words="english", alternate_sign=False, n_features=4096).transform(texts)
            return np.hstack([np.full((len(texts), 1), 0.7**0.5), 0.3**0.5 * words.toarray()])

        claims = passages

    [verdict] = literal.check(CLAIM, documents(a="The egg farm is closed."), encoder=Crowded("crowded"), top_k=2)
    assert (verdict.label, verdict.passages) == ("not_enough_info", [])


@pytest.mark.parametrize("with_evidence", [True, False])
def test_evaluate_says_of_each_error_whether_its_evidence_was_found(
    nkt, literal, documents, monkeypatch, with_evidence
):
    monkeypatch.setattr(loading, "load_verifier", lambda flags, threshold: literal)
    folder = documents(a="The harbour bridge is open.\n\nNo vessel sails on Sundays.")
    rows = pd.DataFrame(
        [
            (CLAIM, "supports", "The harbour bridge is open."),
            ("The harbour bridge is shut.", "refutes", "The harbour bridge is open."),
            ("Ferries run daily.", "refutes", "No vessel sails on Sundays."),
            ("Zebras sing.", "not_enough_info", ""),
        ],
        columns=["Statement", "label", "evidence" if with_evidence else "desk"],
    )
    rows.to_csv(folder / "mine.csv", index=False)  # Among the documents, where it must not count.
    flags = ("evaluate", folder / "mine.csv", "--documents", folder, "--encoder", "none", "--top-k", 2)
    [scores] = json.loads(nkt(*flags, "--json")[1]).values()
    assert (scores["accuracy"], scores["wrongly_supported"]) == (0.5, 1)
    assert [error["evidence_found"] for error in scores["errors"]] == ([True, False] if with_evidence else [None] * 2)
    assert ("its evidence was not found" in nkt(*flags)[1]) == with_evidence


def test_a_two_way_threshold_goes_by_the_two_way_probability(literal, documents):
    folder = documents(a=CLAIM)
    low, high = (literal.check(CLAIM, folder, 2, encoder=None, threshold=least)[0] for least in (0.85, 0.95))
    assert (low.label, low.unsure, low.probabilities["supports"]) == ("supports", False, pytest.approx(8 / 9))
    assert (high.label, high.unsure) == ("refutes", True)
