import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

import nkt_hf
from nkt_hf import PassageIndex
from nkt_hf.errors import DataError, MissingFileError
from nkt_hf.retrieval.scores import Encoder
from nkt_hf.retrieval.storage import INDEX_NAME


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "docs").mkdir()
    for name, text in {"mars": "Mars has two moons.", "bees": "Bees dance.", "sea": "Sea water expands."}.items():
        (folder / f"{name}.txt").write_text(text)
    return folder


def test_words_and_meaning_both_count(berts):
    index = PassageIndex.from_texts(["Bees dance.", "Mars has two moons."], berts.encoder)
    (scores,) = index.scores(["Mars has two moons."])
    assert (scores.bm25[0], scores.dense[1], scores.fused[1]) == pytest.approx((0, 1, 1), abs=1e-5)
    assert scores.fused[0] == pytest.approx(0.7 * scores.dense[0])


def test_ties_do_not_depend_on_the_order_of_the_passages():
    texts = [f"passage {number}" for number in range(20)]
    firsts = {
        index.passages[index.best(np.zeros(20), 1)[0]].text
        for index in (PassageIndex.from_texts(texts[turn:] + texts[:turn], None) for turn in range(20))
    }
    assert len(firsts) == 1


def test_a_saved_index_is_one_parquet_file_that_gives_the_same_scores(berts, folder, tmp_path):
    index = PassageIndex.from_documents(folder, berts.encoder, tmp_path / "index")
    assert [path.name for path in (tmp_path / "index").iterdir()] == [INDEX_NAME]
    shutil.rmtree(folder)
    loaded = PassageIndex.load(tmp_path / "index")
    assert loaded.passages == index.passages
    assert np.array_equal(*(next(one.scores(["moons"])).fused for one in (index, loaded)))


def test_changed_added_and_removed_documents_are_noticed(berts, folder, tmp_path, caplog, monkeypatch):
    PassageIndex.from_documents(folder, berts.encoder, tmp_path / "index")
    (folder / "mars.txt").write_text("Mars has six moons.")
    (folder / "new.txt").write_text("A new page.")
    (folder / "bees.txt").unlink()
    encoded, encode = [], Encoder.passages
    monkeypatch.setattr(Encoder, "passages", lambda self, texts: encoded.extend(texts) or encode(self, texts))
    loaded = PassageIndex.load(tmp_path / "index")
    assert "bees.txt, mars.txt, new.txt" in caplog.text
    assert "Sea water expands." not in encoded
    fresh = PassageIndex.from_documents(folder, berts.encoder)
    assert loaded.passages == fresh.passages
    assert loaded.vectors == pytest.approx(fresh.vectors, abs=1e-5)


def test_an_index_that_is_newer_damaged_or_absent_is_refused(tmp_path):
    with pytest.raises(MissingFileError, match="holds no index"):
        PassageIndex.load(tmp_path)
    PassageIndex.from_texts(["text"], None).save(tmp_path)
    table = pq.read_table(path := tmp_path / INDEX_NAME)
    pq.write_table(table.replace_schema_metadata({"nkt_index": json.dumps({"format_version": 2})}), path)
    with pytest.raises(DataError, match="Upgrade nkt_hf"):
        PassageIndex.load(tmp_path)
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(DataError, match="damaged"):
        PassageIndex.load(tmp_path)


def test_mined_negatives_are_nearer_than_random_ones_and_never_gold(starter):
    def nearness(**options):
        rows = nkt_hf.build_el_corpus({"starter": starter["train"]}, negatives=2, **options).to_pandas()
        gold = set(zip(starter["train"]["claim"], starter["train"]["evidence"], strict=True))
        pairs = list(rows[rows.label == 0][["claim", "evidence"]].itertuples(index=False, name=None))
        assert len(pairs) == 2 * rows.label.sum()
        assert gold.isdisjoint(pairs)
        return np.mean(
            [len({word for word in claim.split() if len(word) > 3} & set(text.split())) for claim, text in pairs]
        )

    assert nearness(mined=2, miner=lambda *asked: nkt_hf.mine_negatives(*asked, encoder=None)) > 2 * nearness()


def test_loading_saves_the_update_that_it_announces(tmp_path, caplog):
    (document := tmp_path / "notes.txt").write_text("The quay opened in May.")
    PassageIndex.from_documents(document, None, tmp_path / "index")
    document.write_text("The quay opened in June.")
    for is_announced in (True, False):
        caplog.clear()
        assert PassageIndex.load(tmp_path / "index").passages[0].text == "The quay opened in June."
        assert ("It is updated" in caplog.text) == is_announced


def test_words_with_vowel_signs_are_matched_whole():
    [scores] = PassageIndex.from_texts(["दिल्ली शहर", "दाल शहर"], None).scores(["दिल्ली"])
    assert scores.bm25[0] > scores.bm25[1] == 0
