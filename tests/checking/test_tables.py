"""What the model reads of tables, and of sources as data frames and databases give them."""

import logging

import numpy as np
import pandas as pd
import pytest

from nkt_hf import PassageIndex
from nkt_hf.documents.passages import joined_text
from nkt_hf.documents.sources import read_sources
from nkt_hf.errors import DataError
from nkt_hf.retrieval.rows import named_rows

ORDERS = "id,status\n1001,shipped\n1002,pending"
PORTS = "No,Port,Ships\n1,Holm,2\n2,Skerry,120\n120,Tarn,5"
SALES = "year,region,sales\n2022,North,5\n2022,South,6\n2023,North,7"


def read(sources):
    return joined_text(read_sources(sources).passages)


@pytest.mark.parametrize("no", ["No", "false", "FALSE", "❌", "✗", "✘", "×", "—", "✖\ufe0f"])
@pytest.mark.parametrize("yes", ["yes", "True", "✅", "✓", "✔\ufe0f"])
def test_a_negative_cell_negates_its_column(no, yes):
    table = f"| Feature | Basic | Pro |\n|-|-|-|\n| SSO | {no} | {yes} |"
    assert read(table) == "Feature SSO does not have Basic. Feature SSO, Pro: yes."


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ({"name": "Ida", "car": False}, "name Ida does not have car."),
        ("name,car,age\nIda,no,-4\nTom,Nova,5", "name Ida does not have car. name Ida, age: -4. name Tom, car: Nova."),
        ("| Field | Value |\n|-|-|\n| Pets | No |", "does not have Pets."),
        ("id,car,age\n7,No,40\n8,Yes,31", "id 7 does not have car. id 7, age: 40. id 8, car: yes."),
        ({"heated": False}, "does not have heated."),
        ({"heated": False, "lanes": 6}, "does not have heated. heated no, lanes: 6."),
    ],
)
def test_a_negative_field_is_worded_alike_in_every_format(source, text):
    assert read(source).startswith(text)


@pytest.mark.parametrize(
    ("claim", "table", "rows"),
    [
        ("Order 1002 has not shipped yet.", ORDERS, ["1002 | pending"]),
        ("Order 1001 has shipped, but 1002 has not.", ORDERS, ["1001 | shipped", "1002 | pending"]),
        ("An order of $1002 has shipped.", ORDERS, ["1001 | shipped"]),
        ("Order 2 has not shipped yet.", "id,status\n1,shipped\n2,pending", ["2 | pending"]),
        ("Invoice 8 has no fee.", "id,paid,fee\n7,No,8\n8,Yes,0", ["8 | Yes | 0"]),
        ("Holm has 2 ships.", PORTS, ["1 | Holm | 2"]),
        ("Port Holm, Ships: 2.", PORTS, ["1 | Holm | 2"]),
        ("Tarn has 1 ship.", PORTS, ["120 | Tarn | 5"]),
        ("Skerry has 120 ships.", PORTS, ["2 | Skerry | 120"]),
        ("North sold 5 in 2022.", SALES, ["2022 | North | 5"]),
    ],
)
def test_a_rows_key_names_it_but_a_count_does_not(claim, table, rows):
    assert [row.text for row in named_rows(claim, read_sources(table).passages)[1]] == rows


@pytest.mark.parametrize("salary", ["71,000", "71\u202f000", "71000"])
def test_a_search_ignores_thousands_separators(salary):
    index = PassageIndex.from_texts(["salary: 62,000", "salary: 71000", "age: 71"], encoder=None)
    (scores,) = index.scores([f"Who earns {salary}?"])
    assert np.flatnonzero(scores.bm25).tolist() == [1]


@pytest.mark.parametrize("kind", [list, np.array, lambda rows: tuple(map(tuple, rows))])
def test_rows_of_one_length_are_one_table(kind):
    rows = kind([["city", "stores"], ["Oslo", 12], ["Bergen", 20]])
    assert read_sources(rows).names == ("source 1",)
    assert read(rows) == "city Oslo, stores: 12. city Bergen, stores: 20."


def test_lists_of_sentences_stay_several_sources():
    sentences = ["The quay opened in May.", "It has four new cranes."]
    assert len(read_sources([sentences, sentences]).names) == 2


@pytest.mark.parametrize("kind", [pd.Series, pd.array, lambda texts: np.array(texts, dtype=object)])
def test_an_array_is_a_list_and_a_missing_value_is_empty(kind):
    assert read_sources(kind([np.nan, "It is open."])) == read_sources(["", "It is open."])
    assert read_sources(np.nan) == read_sources(pd.NA) == read_sources("")


def test_a_record_may_hold_numpy_values():
    record = {"name": "Holm", "tags": np.array(["ferry", "fish"]), "open": np.False_, "mayor": pd.NA}
    assert read(record) == "name Holm, tags: ferry, fish. name Holm does not have open."


def test_no_documents_is_an_error_that_says_so():
    with pytest.raises(DataError, match="No document was given"):
        PassageIndex.from_documents([], encoder=None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_empty_file_logs_no_decoding_error(tmp_path, caplog, encoding):
    (tmp_path / "a.txt").write_bytes("".encode(encoding))
    with caplog.at_level(logging.WARNING):
        assert read_sources(tmp_path / "a.txt").passages == ()
    assert not caplog.records
