"""A sentence keeps its official id from the corpus to the submission."""

import json
import sys

import evaluate
import pytest
from support.processes import ROOT

import nkt_hf
from nkt_hf.data.files import limits
from nkt_hf.data.files.writing import write_records
from nkt_hf.documents.splitting import read_passages
from nkt_hf.errors import NktError

ABSTRACTS = [
    {"doc_id": 40, "title": "Kelp", "abstract": ["We dived often.", "", "Urchins graze kelp.\n"], "structured": False},
    {"doc_id": 41, "title": "Moss", "abstract": ["Cores were cut. All were dry.", "Frost does not harm moss."]},
]
PAGES = [
    {"id": "", "text": "", "lines": ""},
    {"id": "Holm,_Sk\u00e4r_-LRB-port-RRB-", "text": "", "lines": "0\t\n3\tFerries call daily .\tFerry\tlink\nbreak"},
]


@pytest.fixture
def submit(nkt, berts, by_words, tmp_path):
    def run(leaderboard, corpus, claims, *flags, name="claims.jsonl"):
        write_records(corpus, tmp_path / "corpus.jsonl")
        write_records(claims, tmp_path / name)
        out = tmp_path / "out.jsonl"
        flags += ("--documents", tmp_path / "corpus.jsonl", "--encoder", "none", "--model", berts.nli, "--out", out)
        status, _, log = nkt("verify", tmp_path / name, "--submission", leaderboard, *flags)
        return status, [json.loads(line) for line in out.read_text().splitlines()] if out.exists() else log

    return run


def test_each_sentence_of_a_corpus_is_a_passage_with_its_id(tmp_path):
    write_records(ABSTRACTS, tmp_path / "corpus/abstracts.jsonl")
    write_records(PAGES, tmp_path / "corpus/wiki.jsonl")
    nkt_hf.PassageIndex.from_documents(tmp_path / "corpus", None, tmp_path / "index")
    assert [(one.position, one.context, one.text) for one in nkt_hf.PassageIndex.load(tmp_path / "index").passages] == [
        ("40, sentence 0", "Kelp", "We dived often."),
        ("40, sentence 2", "Kelp", "Urchins graze kelp."),
        ("41, sentence 0", "Moss", "Cores were cut. All were dry."),
        ("41, sentence 1", "Moss", "Frost does not harm moss."),
        (f"{PAGES[1]['id']}, sentence 3", "Holm, Sk\u00e4r (port)", "Ferries call daily ."),
    ]


def test_other_records_with_such_fields_are_read_as_json(tmp_path):
    write_records([{"id": "bus", "text": "Night service", "lines": "4 and 9"}], path := tmp_path / "buses.jsonl")
    assert [one.text for one in read_passages(path, "buses")] == ["bus | Night service | 4 and 9"]


@pytest.mark.parametrize("change", [{"abstract": "One text."}, {"abstract": [3]}, {"title": 3}])
def test_a_wrong_record_is_named(tmp_path, change):
    write_records([ABSTRACTS[0], ABSTRACTS[1] | change], path := tmp_path / "corpus.jsonl")
    with pytest.raises(NktError, match="line 2"):
        read_passages(path, "corpus")


def test_a_corpus_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_IN_CORPUS", limits.Limit(3, "sentences"))
    write_records(ABSTRACTS, path := tmp_path / "corpus.jsonl")
    with pytest.raises(NktError, match="more than 3 sentences"):
        read_passages(path, "corpus")


@pytest.mark.parametrize("name", ["claims.jsonl", "claims.csv"])
def test_unlabelled_claims_give_a_scifact_submission(submit, name):
    texts = ["Urchins graze kelp.", "Frost does harm moss.", "Otters sleep afloat.", " "]
    claims = [{"id": number, "claim": text} for number, text in enumerate(texts)]
    status, lines = submit("scifact", ABSTRACTS, claims, "--top-k", 1, name=name)
    assert status == 1  # The last claim is empty.
    assert lines == [
        {"id": 0, "evidence": {"40": {"label": "SUPPORT", "sentences": [2]}}},
        {"id": 1, "evidence": {"41": {"label": "CONTRADICT", "sentences": [1]}}},
        {"id": 2, "evidence": {}},
        {"id": 3, "evidence": {}},
    ]


def test_a_fever_submission_matches_the_gold_evidence(submit):
    page = "Holm,_Ska\u0308r_-LRB-port-RRB-"
    claims = [
        {"id": 5, "claim": "Ferries call daily.", "label": "SUPPORTS", "evidence": [[[1, 1, page, 3]]]},
        {"id": 2, "claim": "Otters sleep.", "label": "NOT ENOUGH INFO", "evidence": [[[2, None, None, None]]]},
    ]
    status, lines = submit("fever", PAGES, claims)
    assert (status, lines[0]) == (0, {"id": 5, "predicted_label": "SUPPORTS", "predicted_evidence": [[page, 3]]})
    scores = evaluate.load(nkt_hf.metric_path("fever_score")).compute(predictions=lines, references=claims)
    assert scores["fever_score"] == 1


def test_a_record_has_each_sentence_once_and_the_deciding_one_first():
    ids = [(41, 4), (40, 0), (41, 4), (41, 1), (42, 0), (42, 1), (42, 2)]
    cited = [nkt_hf.Citation("", "corpus.jsonl", f"{one}, sentence {at}", "supports", {}) for one, at in ids]
    verdict = nkt_hf.Verdict("supports", {}, False, passages=cited)
    scifact, fever = (nkt_hf.submission_record(name, 1, verdict) for name in ("scifact", "fever"))
    assert scifact["evidence"] == {"41": {"label": "SUPPORT", "sentences": [4, 1]}}
    assert fever["predicted_evidence"] == [["41", 4], ["40", 0], ["41", 1], ["42", 0], ["42", 1]]


@pytest.mark.parametrize(
    ("corpus", "claim", "message"),
    [(ABSTRACTS, {}, "line 1: a submission needs each claim's id"), ([{"name": "Kelp"}], {"id": 1}, "sentence's id")],
)
def test_missing_ids_are_refused(submit, corpus, claim, message):
    status, log = submit("scifact", corpus, [claim | {"claim": "Otters sleep."}])
    assert status == 1 and message in log


@pytest.mark.parametrize(
    "flags", ["--out a.jsonl", "--documents c --out a.csv", "--documents c --out a.jsonl --doubtful-first"]
)
def test_flags_that_give_no_valid_submission_are_refused(nkt, flags):
    with pytest.raises(SystemExit, match="2"):
        nkt("verify", "claims.jsonl", "--submission", "fever", *flags.split())


def test_the_benchmark_prints_the_official_scores(berts, by_words, tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks import scifact

    def claim(number, text, abstract, label):
        evidence = {abstract: [{"sentences": [2 if abstract == 40 else 1], "label": label}]}
        return {"id": number, "claim": text, "evidence": evidence, "cited_doc_ids": [abstract]}

    claims = [claim(1, "Urchins graze kelp.", 40, "SUPPORT"), claim(2, "Otters sleep afloat.", 41, "CONTRADICT")]
    for name, records in {"corpus": ABSTRACTS, "claims_dev": claims, "claims_train": claims}.items():
        write_records(records, tmp_path / f"scifact/{name}.jsonl")
    flags = [tmp_path / "scifact", "--work", tmp_path / "work", "--model", berts.nli, "--encoder", berts.encoder]
    monkeypatch.setattr(sys, "argv", ["scifact", *map(str, flags)])
    scifact.main()
    assert "| abstract_rationalized | 100.0 | 50.0 | 66.7 |" in " ".join(capsys.readouterr().out.split())


def test_every_real_rationale_is_a_passage(real_data):
    positions = {one.position for one in read_passages(real_data / "scifact/corpus.jsonl", "corpus")}
    claims = map(json.loads, (real_data / "scifact/claims_dev.jsonl").read_text().splitlines())
    rationales = [(name, one) for claim in claims for name, own in claim["evidence"].items() for one in own]
    assert {f"{name}, sentence {at}" for name, one in rationales for at in one["sentences"]} <= positions
    assert len({position.partition(",")[0] for position in positions}) == 5183
