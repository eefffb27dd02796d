import json

import numpy as np
import pandas as pd
import pytest

from nkt_hf import EvidenceRanker, Verdict, Verifier
from nkt_hf.reports.verdicts import verdicts_page

CLAIM = "The harbour bridge is open."


@pytest.fixture
def literal(tiny_folder):
    """A verifier that goes by one word, so that the tests are about the finding and the combining."""

    class Literal(Verifier):
        def stream(self, rows, total=None):
            for _, text, size in rows:
                label = (
                    "refutes" if "closed" in text else "supports" if "open" in text or size == 2 else "not_enough_info"
                )
                labels = ("supports", "refutes", "not_enough_info")[:size]
                yield Verdict(label, {name: 0.8 if name == label else 0.2 / (size - 1) for name in labels}, False)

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
    assert [(one.file, one.position, one.text) for one in verdict.passages] == [
        ("log.txt", f"line {2 * place + 1}", lines[place])
    ]


def test_nothing_relevant_is_not_enough_info_and_two_way_is_unsure(literal, documents):
    three, two = literal.check([CLAIM] * 2, documents(a="The museum is closed."), [3, 2], encoder=None)
    assert (three.label, three.passages, three.unsure) == ("not_enough_info", [], False)
    assert (two.label, two.unsure) == ("supports", True)


def test_passages_that_disagree_are_both_shown_and_silent_ones_do_not_outvote(literal, documents):
    folder = documents(a="The harbour bridge is open.", b="The <b>harbour</b> bridge is closed.", c="A harbour bridge.")
    (verdict,) = literal.check(CLAIM, folder, encoder=None)
    assert (verdict.label, verdict.disputed) == ("supports", True)
    assert [one.file for one in verdict.passages] == ["a.txt", "b.txt", "c.txt"]
    page = verdicts_page([("<script>x</script>", "", verdict)], "model")
    assert all(text in page for text in ("a.txt, line 1", "&lt;b&gt;harbour", "&lt;script&gt;"))
    (folder / "a.txt").write_text("The harbour bridge.")
    assert literal.check(CLAIM, folder, encoder=None)[0].label == "refutes"


def test_the_encoder_lets_in_a_passage_that_shares_no_word(literal, documents, berts):
    folder = documents(a="The harbour bridge is open.", b="Bees dance.")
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


def test_the_command_cites_in_the_users_table_and_reuses_its_index(nkt, berts, documents, tmp_path):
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
