"""The loading scripts, on files in the published formats."""

import gzip
import json
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from datasets import IterableDataset, concatenate_datasets
from support.processes import python
from support.upstream import fever_claim, jsonl, write

import nkt_hf
from nkt_hf.data.catalog.registry import CATALOG, make_builder
from nkt_hf.data.catalog.sources import LocalFile
from nkt_hf.data.schema import FEATURES, caveats_in
from nkt_hf.errors import DataError, MissingFileError, OptionError

TOWN = "Évry (town): It lies on a river ( the Seine ) ."
TABLE = "| tree | m |\n| --- | --- |\n| elm \\| ulmus | 9.5 |"


@pytest.mark.parametrize(
    ("name", "split", "count", "first"),
    [
        ("fever_sent", "train", 14, ("Évry is on a river.", f"{TOWN} Évry (town): It has a cathedral .", 0, 3)),
        ("fever_para", "train", 14, ("Évry is on a river.", f"{TOWN} It has a cathedral .", 0, 3)),
        ("fever_sent/small", "train", 2, ("A is b.", "A: A is b . B: B too .", 0, 3)),
        ("vitaminc", "validation", 1, ("X sold 5 .", "X ( UK ) sold .", 2, 3)),
        ("foolmetwice", "train", 1, ("Ice is hot.", "Ice is cold. It melts.", 1, 2)),
        ("scifact_sent", "train", 13, ("Drug 0 eases pain.", "Drug 0 was given. Pain fell by 0%.", 0, 3)),
        ("scifact_para", "validation", 1, ("Pain rose.", "Drug 13 was given. Mice slept. Pain fell by 13%.", 1, 3)),
        ("scifact_sent/rationales", "train", 24, ("Drug 0 eases pain.", "Pain fell by 0%.", 0, 2)),
        ("scifact_sent/nkt", "train", 25, ("Drug 0 eases pain.", "Pain fell by 0%.", 0, 2)),
        ("scifact_sent/pan", "validation", 1, ("A.", "B.", 2, 3)),
        ("pubhealth", "train", 14, ("Tea 0 heals.", 'It "does",\nsays 0.', 0, 3)),
        ("pubhealth", "validation", 1, ("D", "E4", 1, 3)),
        ("pubhealth", "test", 1, ("D", "E4", 1, 3)),
        ("covidfact", "validation", 419, ("Mask 404", "Trial 202. Ended.", 1, 2)),
        ("climate_fever_sent", "validation", 5, ("Seas rise 4", "Ice Fact 0.", 2, 3)),
        ("climate_fever_para", "train", 1, ("Seas rise 0", " ".join(f"Ice Fact {n}." for n in range(5)), 1, 3)),
        ("faviq", "train", 2, ("elm is a tree.", "Elm is a tree.", 0, 2)),
        ("contractnli", "train", 2, ("Copies are allowed.", "It ends.", 2, 3)),
        ("healthver", "test", 1, ("Tea helps", "Tea, hot, helps.", 0, 3)),
        ("averitec", "train", 2, ("It rained.", "Did it rain? No. It was dry.", 1, 3)),
        ("mnli", "test", 13, ("Guess 0.", "Premise 0.", 0, 3)),
        ("creak", "validation", 1, ("Cats bark.", "", 1, 2)),
        ("creak/contrast", "test", 2, ("a", "", 0, 2)),
        ("fever_symmetric", "test", 1, ("A .", "[ B ]", 0, 2)),
        ("infotabs", "validation", 2, ('"Évry" is dry.', '{"title": "Évry", "Rivers": "Seine, Orge"}', 1, 3)),
        ("tabfact", "train", 2, ("elm is 9.5 m tall", f"trees\n\n{TABLE}", 0, 2)),
        ("tabfact", "validation", 2, ("elm is 9.5 m tall", TABLE, 0, 2)),
    ],
)
def test_each_script_parses_its_format_built_and_streamed(upstream, name, split, count, first):
    rows = nkt_hf.load(name, split, upstream)
    assert rows.features == FEATURES
    assert len(rows) == len(set(rows["id"])) == count
    assert tuple(rows[0][key] for key in ("claim", "evidence", "label", "num_labels")) == first
    assert set(rows["source"]) == {name.partition("/")[0]}
    assert rows.info.citation and rows.info.license
    stream = nkt_hf.load(name, split, upstream, streaming=True)
    assert isinstance(stream, IterableDataset)
    assert list(stream) == rows.to_list()


@pytest.mark.parametrize(
    ("name", "split", "labels", "first"),
    [
        ("cg2c", "train", [3], {"claim": "Elm is tall.", "evidence": "A tree stands."}),
        ("wice", "train", [3], {"evidence": "Trees\nElm is a tree.", "source": "wice"}),
        ("ragtruth", "test", [3, 0], {"question": "Why?", "spans": [[4, 9]], "source": "ragtruth/qa"}),
        ("llm_aggrefact", "test", [3, 0], {"evidence": "Ice melts.", "source": "llm_aggrefact/Wice"}),
        ("ragtruth/partial", "train", [3, 0], {"claim": "Ice burns.", "question": "Why?", "spans": [[4, 10]]}),
        ("defacto", "train", [3, 0, 0], {"claim": "Ann Lee lost in May.", "spans": [[4, 12]], "group": "1"}),
        ("defacto/partial", "validation", [3, 0, 0], {"evidence": "Ann won."}),
        ("summedits", "validation", [0] * 8, {"claim": "It is short.", "source": "summedits/ectsum"}),
        ("summedits", "test", [3] * 8, {"claim": "It is long.", "evidence": "Another ectsum text."}),
        ("lfqa", "test", [0, 3, 3], {"evidence": "Ice\n\nIt melts.\n\nSun\n\nIt is hot.", "group": "5"}),
        ("begin", "validation", [0, 3] * 3, {"claim": '"Ice" melts.', "evidence": "Ice melts."}),
        ("begin/wow", "test", [0, 3], {"source": "begin/wow"}),
    ],
)
def test_sets_that_label_only_support(upstream, name, split, labels, first):
    rows = nkt_hf.load(name, split, upstream)
    assert (rows[:]["label"], set(rows["num_labels"])) == (labels, {3})
    assert rows.features["label"].int2str(3) == "not_supported"
    assert rows[0].items() >= first.items()
    assert list(nkt_hf.load(name, split, upstream, streaming=True)) == rows.to_list()


def test_a_gated_set_comes_from_the_hub_or_says_how_to_get_it(upstream, hub):
    program = "import nkt_hf; print(len(nkt_hf.load('llm_aggrefact', 'test')))"
    assert "Accept its terms" in python("-c", program, env=hub.env, status=1).stderr
    name = "data/test-00000-of-00001.parquet"
    hub.repos["datasets/lytang/LLM-AggreFact"] = {name: (upstream / "llm_aggrefact" / name).read_bytes()}
    assert python("-c", program, env=hub.env).stdout == "2\n"
    with pytest.raises(MissingFileError, match="hf download"):
        nkt_hf.load("llm_aggrefact", "validation", upstream)


@pytest.mark.parametrize("name", ["infotabs", "lfqa", "tabfact"])
def test_a_set_that_needs_a_reshaped_file_says_that_it_cannot_be_downloaded(name, tmp_path):
    assert "cannot be downloaded" in make_builder(name).info.description
    with pytest.raises(MissingFileError, match=r"derived.jsonl cannot be downloaded.*docs/datasets.md"):
        nkt_hf.load(name)
    with pytest.raises(MissingFileError, match=r"derived.jsonl is missing.*upstream does not publish"):
        nkt_hf.load(name, data_dir=tmp_path)


def test_tabfacts_full_stops_do_not_give_the_label_away(upstream):
    assert nkt_hf.load("tabfact", "train", upstream)[:]["claim"] == ["elm is 9.5 m tall", "elm is 3 m tall"]


def test_datasets_concatenate(upstream):
    parts = [nkt_hf.load(name, "train", upstream) for name in ("mnli", "faviq", "starter")]
    assert concatenate_datasets(parts).features == FEATURES


def test_splits_can_be_sliced_and_added(upstream):
    assert len(nkt_hf.load("mnli", "train[:3]+test", upstream)) == 3 + 13


def test_faviqs_missing_passage_is_empty(upstream):
    assert nkt_hf.load("faviq", "train", upstream)[1]["evidence"] == ""


def test_fever_reads_the_dump_once_and_retrieves_within_each_split(upstream, monkeypatch):
    opened, real = [], LocalFile.records
    monkeypatch.setattr(LocalFile, "records", lambda file: opened.append(file.paths[0].name) or real(file))
    fever = nkt_hf.load("fever_sent", data_dir=upstream)
    assert opened.count("wiki-pages.zip") == 1
    assert fever["train"][1]["label"] == 2
    assert "Évry (town): It has a cathedral ." in fever["train"][1]["evidence"]
    assert fever["validation"][1]["evidence"].startswith("Star 12: ")
    assert fever["validation"].to_list() == nkt_hf.load("fever_sent", "validation", upstream).to_list()


def test_a_pointer_that_the_dump_lacks_is_an_error(upstream):
    write(upstream / "fever/train.jsonl", jsonl([fever_claim(7, "SUPPORTS", "A.", [("Star_1", 5)])]))
    with pytest.raises(DataError, match="claim 7 cites line 5 of Star_1"):
        nkt_hf.load("fever_sent", "train", upstream)


def test_cv_and_el_come_with_alpha(upstream):
    cv = nkt_hf.load("cv", "train", upstream)
    assert Counter(zip(cv["source"], cv["num_labels"], strict=True)) == {
        ("fever_sent", 3): 14,
        ("mnli", 3): 13,
        ("pubhealth", 2): 13,
        ("scifact_sent", 2): 24,
    }
    assert len(nkt_hf.load("cv", "train", upstream, edition="nkt")) == len(cv) + 1
    el = nkt_hf.load("el", "train", upstream)
    assert el.features["label"].names == ["negative", "positive"]
    assert Counter(el["label"]) == {1: 62, 0: 620}
    assert cv.features["alpha"].dtype == el.features["alpha"].dtype == "float64"
    assert any(el["alpha"])


def test_a_missing_file_says_where_to_get_it_and_other_splits_load(upstream, monkeypatch):
    monkeypatch.setenv("NKT_DATA_DIR", str(upstream))
    assert len(nkt_hf.load("foolmetwice", split="train")) == 1
    with pytest.raises(MissingFileError, match=r"foolmetwice/dev.jsonl is missing. Get https://.*/dataset/dev.jsonl"):
        nkt_hf.load("foolmetwice")


def test_a_stand_in_is_used_only_when_asked_for_and_says_so(tmp_path):
    (tmp_path / "mnli").mkdir()
    text = jsonl([{"sentence1": "a", "sentence2": "b", "gold_label": "neutral"}])
    (tmp_path / "mnli/train.sample.reshaped.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    with pytest.raises(MissingFileError):
        nkt_hf.load("mnli", "train", tmp_path)
    rows = nkt_hf.load("mnli", "train", tmp_path, edition="partial")
    corpus = nkt_hf.neutralize(nkt_hf.build_cv_corpus({"mnli": rows, "starter": nkt_hf.load("starter")}))
    assert caveats_in(corpus.info) == caveats_in(rows.info)
    assert "samples" in caveats_in(rows.info)[0]


def test_a_local_file_that_is_not_the_published_one_says_so(upstream, caplog):
    assert "dev.json differs from the published file" in nkt_hf.load("creak", "validation", upstream).info.description
    assert "differs from the published file" in caplog.text


def test_a_changed_file_is_read_again_even_with_its_size_and_time_kept(upstream):
    path = upstream / "creak/dev.json"
    assert nkt_hf.load("creak", "validation", upstream)[0]["claim"] == "Cats bark."
    before = path.stat()
    path.write_text(path.read_text().replace("Cats", "Cows"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert nkt_hf.load("creak", "validation", upstream)[0]["claim"] == "Cows bark."


@pytest.mark.parametrize(
    ("edited", "rebuilt"),
    [
        ("dataset_scripts/cv/builder.py", {"cv", "el"}),
        ("dataset_scripts/el/builder.py", {"el"}),
        ("dataset_scripts/fever/wiki.py", {"fever_sent", "cv", "el"}),
        ("dataset_scripts/starter/cases.yaml", {"starter"}),
        ("json_text.py", {"starter", "creak", "fever_sent", "cv", "el"}),
        ("bias/solver.py", {"cv", "el"}),
        ("bias/audit.py", set()),
    ],
)
def test_an_edit_to_the_code_rebuilds_the_datasets_that_use_it(upstream, monkeypatch, edited, rebuilt):
    def keys():
        names = ("starter", "creak", "fever_sent", "cv", "el")
        splits = {"creak": "validation"}
        return {name: make_builder(name, splits.get(name, "train"), upstream).fingerprint for name in names}

    before, read = keys(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"\n# An edit." * path.match(edited))
    assert {name for name, key in keys().items() if key != before[name]} == rebuilt


ROW = {"ex_id": "a", "sentence": "A.", "label": "true"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<!DOCTYPE html><p>Sign in", "dev.json, line 1.*HTML page"),
        (jsonl([ROW]) + json.dumps(ROW)[:20], "dev.json, line 2.*whole JSON object"),
        (jsonl([{"ex_id": "a"}]), "dev.json, line 1: there is no 'sentence'"),
        (jsonl([ROW, ROW]), "dev.json: two rows have the id a"),
        (jsonl([ROW | {"label": "neutral"}]), "dev.json: row a has the label 'neutral'"),
        ("", "dev.json: found no rows"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, text, message):
    write(tmp_path / "creak/dev.json", text)
    with pytest.raises(DataError, match=message):
        nkt_hf.load("creak", "validation", tmp_path)


@pytest.mark.parametrize(("name", "file"), [("mnli", "mnli/multinli_1.0.zip"), ("scifact_sent", "scifact/data.tar.gz")])
def test_a_cut_archive_is_refused_by_name(upstream, name, file):
    (upstream / file).write_bytes((upstream / file).read_bytes()[:300])
    with pytest.raises(DataError, match=f"{file}.* is damaged"):
        nkt_hf.load(name, "train", upstream)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "scifact"}, "Did you mean scifact_"),
        ({"name": "creak", "edition": "pan"}, "no edition 'pan'.*contrast"),
        ({"name": "creak", "split": "dev"}, "no split 'dev'. It has train, validation"),
    ],
)
def test_a_wrong_name_lists_the_right_ones(arguments, message):
    with pytest.raises(OptionError, match=message):
        nkt_hf.load(**arguments)


def test_every_download_is_pinned_apart_from_those_with_no_hash_on_record():
    editions = [edition for name, entry in CATALOG.items() for _, edition in entry.editions(name).values()]
    downloads = {file.download for e in editions for files in e.files.values() for file in files.values()} - {None}
    assert {d.name for d in downloads if len(d.sha256 or "") != 64} == {
        *("claim/train.jsonl", "contract-nli.zip", "healthver_train.csv", "healthver_test.csv", "train.json"),
        *("response.jsonl", "source_info.jsonl", "train.jsonl", "val.jsonl", "test.jsonl"),
        "faviq_a_set_v1.2.zip",
        "fever_gold_evidence/train.jsonl",
        "fever_gold_evidence/test.jsonl",
    }


def test_two_processes_that_load_at_once_both_get_whole_data(tmp_path):
    write(tmp_path / "creak/dev.json", jsonl(ROW | {"ex_id": n} for n in range(60_000)))
    script = "import nkt_hf; print(len(set(nkt_hf.load('creak', 'validation')[:]['id'])))"
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda _: python("-c", script, env={"NKT_DATA_DIR": str(tmp_path)}), range(2))
    assert [run.stdout for run in runs] == ["60000\n"] * 2


def test_starter_has_both_label_systems_and_keeps_its_groups_apart(starter):
    assert CATALOG["starter"].sizes == f"{len(starter['train'])} / {len(starter['validation'])} / -"
    assert "Model-written" in starter["train"].info.description
    assert set(starter["train"]["num_labels"]) == set(starter["validation"]["num_labels"]) == {2, 3}
    assert set(starter["train"]["evidence"]).isdisjoint(starter["validation"]["evidence"])
