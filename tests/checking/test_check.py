import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import HashingVectorizer

from nkt_hf import EvidenceRanker, PassageIndex, Verdict, Verifier
from nkt_hf.cli import model_options
from nkt_hf.labels import LABELS
from nkt_hf.reports.verdicts import verdicts_page
from nkt_hf.retrieval.scores import Encoder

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


@pytest.fixture
def answering(tiny_folder, tmp_path):
    """Check a claim against Markdown, with a model that answers as `rule` says. It keeps the texts that it read."""

    def check(claim, page, rule, **options):
        class Ruled(Verifier):
            def stream(self, rows, total=None):
                for _, text, _ in rows:
                    check.read.append(text)
                    label = rule if isinstance(rule, str) else rule(text)
                    yield Verdict(label, {name: 0.8 if name == label else 0.1 for name in LABELS}, False)

        (tmp_path / "page.md").write_text(page)
        index = replace(PassageIndex.from_documents(tmp_path / "page.md", None), **options)
        return Ruled.from_pretrained(tiny_folder).check(claim, index)[0]

    check.read = []
    return check


RELEASES = (
    "# Tern\n\n| Release | Users | End of life |\n|-|-|-|\n| 6.x | 30 | 2019-04-30 |\n| 8.x | 45 | 2021-01-31 |\n"
)


@pytest.mark.parametrize(
    ("claim", "page", "label"),
    [
        ("Tern 6.x reached end of life on 2025-04-30.", RELEASES, "refutes"),
        ("Tern 18.x reached end of life on 2025-04-30.", RELEASES, "not_enough_info"),
        ("The Tern release 6.x is lovely.", RELEASES, "not_enough_info"),
        ("Berth 2 is 900 metres long.", "Berth 2 is 174 metres long.", "refutes"),
        ("Berth 2 is 900 metres long.", "Berth 7 is 174 metres long.", "not_enough_info"),
        ("The bridge opened on 3 May 1990.", "The bridge opened on 9 June 1991.", "refutes"),
        ("The port of Holm has 9 cranes.", "The port of Skerry has 4 cranes.", "not_enough_info"),
    ],
)
def test_only_a_passage_about_the_claims_subject_refutes_it(answering, claim, page, label):
    verdict = answering(claim, page, "refutes")
    assert verdict.passages and verdict.label == label
    assert sum(verdict.probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("claim", "page", "label"),
    [
        ("The port has 1200 workers.", "The port has 1,200.0 workers.", "supports"),
        ("The port has 3 cranes.", "The port has three cranes.", "supports"),
        ("The port has 42 cranes.", "The port has forty-two cranes.", "supports"),
        ("The port has over 1000 workers.", "The port has 1,200 workers.", "supports"),
        ("The port opened on 5 May 2020.", "The port opened on 2020-05-05.", "supports"),
        ("The port has 1300 workers.", "The port has 1,200 workers.", "not_enough_info"),
        ("The sample held 105 cells.", "The sample held 10<sup>5</sup> cells.", "not_enough_info"),
        ("Ada Moss runs the port of the town.", "She runs the port of the town.", "not_enough_info"),
        ("The option max_size is set in bytes.", "The option min_size is set in bytes.", "not_enough_info"),
        ("Tern 6.x has 2019 users.", RELEASES, "not_enough_info"),
    ],
)
def test_a_claim_is_not_supported_without_its_figures_and_names(answering, claim, page, label):
    verdict = answering(claim, page, "supports")
    assert verdict.passages and verdict.label == label


def test_a_passage_about_another_subject_does_not_support_where_one_names_the_claims(answering):
    def rule(text):
        return "refutes" if "never" in text else "supports"

    page = "Pilots may board ships at night.\n\nVisitors may never board ships, whether it is day or night."
    verdict = answering("Visitors may board ships at night.", page, rule)
    assert (verdict.label, verdict.disputed) == ("refutes", False)


def test_a_row_is_read_by_the_claims_columns_and_cited_whole_with_its_context_apart(answering):
    verdict = answering("Tern 8.x has 45 users.", RELEASES, "supports")
    assert answering.read[0] == "Tern. Release 8.x, Users: 45."
    cited = verdict.passages[0]
    assert (cited.text, cited.context) == ("8.x | 45 | 2021-01-31", "Tern > Release | Users | End of life")
    assert "Tern &gt; Release" in verdicts_page([("Claim", "", verdict)], "model")


@pytest.mark.parametrize(
    ("claim", "page", "joined"),
    [
        (
            "Ada Moss was born in Holm in 1970.",
            "Ada Moss sails.\n\nShe was born in Holm in 1970.",
            "sails. She was born",
        ),
        (
            "The ferry is red and the ferry is old.",
            "The ferry is old.\n\nBees dance.\n\nThe ferry is red.",
            "old. The ferry",
        ),
    ],
)
def test_passages_are_read_together_in_the_documents_order(answering, claim, page, joined):
    def rule(text):
        return "supports" if joined in text else "not_enough_info"

    verdict = answering(claim, page, rule)
    assert (verdict.label, [one.read_together for one in verdict.passages]) == ("supports", [True, True])
    assert answering(claim, page, rule, format_version=1).label == "not_enough_info"


def test_a_first_version_index_answers_by_the_rules_of_its_time(answering):
    claim, page = "Berth 2 is 900 metres long.", "Berth 7 is 174 metres long."
    assert answering(claim, page, "refutes", format_version=1).label == "refutes"


def test_an_encoder_that_finds_all_texts_alike_lets_in_no_unrelated_one(literal, documents):
    class Crowded(Encoder):
        """The cosine of two texts is 0.7, and more for the words that they share."""

        def passages(self, texts):
            words = HashingVectorizer(stop_words="english", alternate_sign=False, n_features=4096).transform(texts)
            return np.hstack([np.full((len(texts), 1), 0.7**0.5), 0.3**0.5 * words.toarray()])

        claims = passages

    [verdict] = literal.check(CLAIM, documents(a="The egg farm is closed."), encoder=Crowded("crowded"))
    assert (verdict.label, verdict.passages) == ("not_enough_info", [])


@pytest.mark.parametrize("with_evidence", [True, False])
def test_evaluate_says_of_each_error_whether_its_evidence_was_found(
    nkt, literal, documents, monkeypatch, with_evidence
):
    monkeypatch.setattr(model_options, "load_verifier", lambda flags: literal)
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
    flags = ("evaluate", folder / "mine.csv", "--documents", folder, "--encoder", "none")
    [scores] = json.loads(nkt(*flags, "--json")[1]).values()
    assert (scores["accuracy"], scores["wrongly_supported"]) == (0.5, 1)
    assert [error["evidence_found"] for error in scores["errors"]] == ([True, False] if with_evidence else [None] * 2)
    assert ("its evidence was not found" in nkt(*flags)[1]) == with_evidence
