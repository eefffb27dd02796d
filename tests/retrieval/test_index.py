import hashlib
import json
import shutil

import numpy as np
import pyarrow as pa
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
    assert (scores.bm25[0], scores.dense[1]) == pytest.approx((0, 1), abs=1e-5)
    assert scores.fused == pytest.approx(0.7 * scores.similarity + [0, 0.3])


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
    pq.write_table(table.replace_schema_metadata({"nkt_index": json.dumps({"format_version": 3})}), path)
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


def test_a_single_character_is_a_word():
    index = PassageIndex.from_texts([f"Berth {number} is free." for number in range(1, 10)], None)
    assert next(index.scores(["Berth 4 is taken."])).bm25.argmax() == 3


def test_an_e5_encoder_gets_its_prefixes(berts, tmp_path):
    e5 = Encoder(str(shutil.copytree(berts.encoder, tmp_path / "e5-small-v2")))
    plain = Encoder(berts.encoder)
    assert e5.claims(["Bees dance."]) == pytest.approx(plain.claims(["query: Bees dance."]), abs=1e-5)
    assert e5.passages(["Bees dance."]) == pytest.approx(plain.passages(["passage: Bees dance."]), abs=1e-5)


def test_context_and_columns_are_saved(tmp_path):
    (tmp_path / "a.md").write_text("# Ports\n\n| Port | Ships |\n|-|-|\n| Holm | 4 |\n")
    PassageIndex.from_documents(tmp_path / "a.md", None, tmp_path / "index")
    (tmp_path / "a.md").unlink()
    [row] = PassageIndex.load(tmp_path / "index").passages
    assert (row.text, row.context, row.columns) == ("Holm | 4", "Ports", ("Port", "Ships"))


def save_first_version(folder, encoder=None, vectors=None):
    """Write an index of format version 1, of a document that has not changed since."""
    (document := folder / "a.md").write_text("# Berth 4\n\nIt is free.\n")
    columns = {"text": ["Berth 4", "It is free."], "file": ["a.md"] * 2, "position": ["line 1", "line 3"]}
    if encoder:
        columns["vector"] = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    hashes = {"a.md": hashlib.sha256(document.read_bytes()).hexdigest()}
    facts = {"format_version": 1, "encoder": encoder, "documents": [str(document)], "hashes": hashes}
    (store := folder / "index").mkdir()
    pq.write_table(pa.table(columns, metadata={"nkt_index": json.dumps(facts)}), store / INDEX_NAME)
    return store, document


@pytest.mark.parametrize("by_documents", [False, True])
def test_a_first_version_index_is_brought_up_to_date_from_its_documents(tmp_path, by_documents):
    store, document = save_first_version(tmp_path)
    PassageIndex.from_documents(document, None, store) if by_documents else PassageIndex.load(store)
    document.unlink()
    assert [one.full_text for one in PassageIndex.load(store).passages] == ["Berth 4. It is free."]


@pytest.mark.parametrize("is_gone", [True, False])
def test_a_first_version_index_whose_document_is_gone_or_unreadable_opens_whole(tmp_path, is_gone):
    store, document = save_first_version(tmp_path)
    before = (store / INDEX_NAME).read_bytes()
    document.unlink() if is_gone else document.write_bytes(b"\0")
    index = PassageIndex.load(store)
    assert ([one.text for one in index.passages], (store / INDEX_NAME).read_bytes()) == (
        ["Berth 4", "It is free."],
        before,
    )
    assert next(index.scores(["4"])).bm25.nonzero()[0].tolist() == [0]


def test_first_version_e5_vectors_are_made_again_with_their_prefixes(berts, tmp_path):
    e5 = str(shutil.copytree(berts.encoder, tmp_path / "e5-small-v2"))
    texts = ["Berth 4", "It is free."]
    prefixed, bare = Encoder(e5).passages(texts), Encoder(berts.encoder).passages(texts)
    # A real e5 vector hardly changes with its prefix, so the first one cannot show that the others are stale.
    store, document = save_first_version(tmp_path, e5, np.array([prefixed[0], bare[1]]))
    document.unlink()
    assert PassageIndex.load(store).vectors == pytest.approx(prefixed, abs=1e-5)
