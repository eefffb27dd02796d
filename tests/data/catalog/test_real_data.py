"""The papers' counts, on the real files in NKT_DATA_DIR."""

import json
import unicodedata

import numpy as np
import pytest

import nkt_hf
from nkt_hf.data.catalog.conventions import unescape
from nkt_hf.data.schema import caveats_in
from nkt_hf.data.statistics import overlap


@pytest.mark.parametrize(
    ("name", "split", "counts"),
    [
        ("scifact_sent", "train", [370, 194, 304]),
        ("scifact_sent", "validation", [138, 71, 112]),
        ("scifact_para", "train", [370, 194, 304]),
        ("scifact_para", "validation", [138, 71, 112]),
        ("scifact_sent/rationales", "train", [616, 341]),
        ("scifact_sent/nkt", "train", [832, 463]),
        ("climate_fever_sent", "train", [1543, 657, 3940]),
        ("climate_fever_sent", "validation", [400, 145, 990]),
        ("climate_fever_para", "train", [517, 211, 375]),
        ("climate_fever_para", "validation", [137, 42, 99]),
        ("covidfact", "test", [130, 274]),
        ("covidfact_random", "train", [1022, 2246]),
        ("covidfact_random", "validation", [274, 544]),
        ("foolmetwice", "validation", [596, 573]),
        ("creak", "train", [5088, 5088]),
        ("creak", "validation", [691, 680]),
        ("fever_symmetric", "validation", [354, 354]),
        ("fever_symmetric/v1", "test", [379, 338]),
        ("fever_symmetric/v1_full", "test", [478, 478]),
        ("vitaminc", "test", [27664, 20265, 7268]),
        ("fever_sent/partial", "train", [80035 - 484, 29775 - 191, 35639]),  # 675 have no evidence in the stand-in.
        ("fever_sent/partial", "validation", [6666, 6666, 6666]),
        ("mnli/partial", "validation", [3479, 3213, 3123]),
        ("pubhealth/partial", "test", [599, 387, 45]),
        ("healthver", "validation", [533, 391, 993]),
        ("averitec", "validation", [122, 305, 35]),
        ("contractnli", "validation", [519, 95, 423]),
        ("contractnli", "test", [968, 220, 903]),
        ("cg2c", "train", [1034, 0, 0, 1034]),
        ("wice", "validation", [115, 0, 0, 191 + 43]),
        ("wice", "test", [111, 0, 0, 215 + 32]),
        ("ragtruth/partial", "validation", [391 - 99 - 43, 0, 0, 99 + 43]),
        ("ragtruth/partial", "test", [2574 - 937, 0, 0, 160 + 198 + 579]),
        ("faviq/partial", "validation", [52, 48]),
        ("ragtruth/partial", "train", [1731, 0, 0, 1333]),
        ("defacto/partial", "train", [995, 0, 0, 696]),
        ("infotabs", "train", [5495, 5505, 5538]),
        ("tabfact", "validation", [989, 989]),
        ("begin", "validation", [180 + 59 + 74, 0, 0, 250 + 278 + 307]),
        ("summedits", "test", [1279, 0, 0, 2416]),
        ("lfqa", "test", [2290, 0, 0, 1333 + 234]),
    ],
)
def test_label_counts(real_data, name, split, counts):
    rows = nkt_hf.load(name, split, real_data)
    assert np.bincount(rows[:]["label"]).tolist() == counts
    assert bool(caveats_in(rows.info)) == name.endswith(("/partial", "tabfact", "summedits", "lfqa"))
    assert all(rows[:]["evidence"]) == (name != "creak")


def test_pans_shuffles_start_as_theirs_do(real_data):
    assert nkt_hf.load("covidfact_random", "train", real_data)[:3]["id"] == ["3730", "3452", "872"]
    assert nkt_hf.load("climate_fever_sent", "validation", real_data)[:11:5]["id"] == ["849-0", "2378-0", "1487-0"]


def test_pans_covidfact_split_leaks_and_the_official_one_does_not(real_data):
    random, official = (nkt_hf.load(name, data_dir=real_data) for name in ("covidfact_random", "covidfact"))
    assert overlap(random["train"], random)["validation"]["evidence"] == 774
    assert overlap(official["train"], official)["test"]["evidence"] == 1


def test_every_fever_pointer_resolves(real_data, tmp_path):
    (tmp_path / "fever/wiki-pages").mkdir(parents=True)
    (tmp_path / "fever/paper_dev.jsonl").symlink_to(real_data / "fever/paper_dev.sample.jsonl")
    (tmp_path / "fever/wiki-pages/wiki-001.jsonl").symlink_to(real_data / "fever/wiki-pages.cited_lines.jsonl")
    rows = nkt_hf.load("fever_sent", "validation", tmp_path, edition="paper")
    with open(tmp_path / "fever/wiki-pages/wiki-001.jsonl") as dump, open(tmp_path / "fever/paper_dev.jsonl") as file:
        pages = {
            page["id"]: dict(line.split("\t")[:2] for line in page["lines"].split("\n"))
            for page in map(json.loads, dump)
        }
        claims = list(map(json.loads, file))
    accented, first_lines = set(), 0
    for claim, evidence in zip(claims, rows[:]["evidence"], strict=True):
        for _, _, title, line in (item for cited in claim["evidence"] for item in cited if item[2]):
            page = unicodedata.normalize("NFC", title)
            assert unescape(pages[page][str(line)].strip()) in evidence
            accented |= {claim["id"]} if page != title else set()
            first_lines += line == 0
    assert (len(claims), len(accented)) == (9598, 67)
    assert first_lines > 1000


@pytest.mark.parametrize(
    ("name", "split", "sample", "place", "counts"),
    [
        ("pubhealth", "train", "train.sample.tsv", "train.tsv", [1, 1]),
        ("pubhealth", "validation", "dev.sample.tsv", "dev.tsv", [2, 1, 1]),
        ("pubhealth", "test", "test.sample.tsv", "test.tsv", [2, 2]),
        ("mnli", "validation", "multinli_1.0_dev_matched.sample.jsonl", "multinli_1.0_dev_matched.jsonl", [1, 3, 1]),
    ],
)
def test_raw_excerpts_parse(real_data, tmp_path, name, split, sample, place, counts):
    (tmp_path / name).mkdir()
    (tmp_path / name / place).symlink_to(real_data / name / sample)
    assert np.bincount(nkt_hf.load(name, split, tmp_path)[:]["label"]).tolist() == counts
