import gzip
import json

import pytest

from nkt_hf import read_pairs
from nkt_hf.data.files.loaded import records_of
from nkt_hf.data.files.writing import write_records
from nkt_hf.data.schema import FEATURES
from nkt_hf.errors import DataError, MissingFileError, OptionError

CLEAN = 'claim,evidence,label,note\nNA,"He said ""no"", twice.",supports,007\n1984,null,not_enough_info,\n'
EXPECTED = [("NA", 'He said "no", twice.', 0, "007"), ("1984", "null", 2, "")]


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_pairs(tmp_path / name, **options)

    return write_and_read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.csv", CLEAN),
        ("bom.CSV", "\ufeff" + CLEAN),
        ("crlf.csv", CLEAN.replace("\n", "\r\n")),
        ("cr.csv", CLEAN.replace("\n", "\r")),
        ("zipped.csv.gz", gzip.compress(CLEAN.encode())),
        ("title.csv", "Claim,,,\nExported in May\n\n" + CLEAN + ",,,\n\n"),
        ("semicolons.csv", 'claim;evidence;label;note;\nNA;"He said ""no"", twice.";true;007;\n1984;null;NEI;;\n'),
        (
            "names.csv",
            CLEAN.replace("claim,evidence,label", " Hypothesis ,PREMISE,Gold Label").replace("supports", " Entailment"),
        ),
        (
            "quoted.tsv",
            'claim\tevidence\tlabel\tnote\nNA\t"He said ""no"", twice."\ttrue\t007\n1984\tnull\tNOT ENOUGH INFO\t\n',
        ),
        (
            "sentences.jsonl",
            json.dumps({"claim": "NA", "evidence": ['He said "no",', " twice."], "label": True, "note": "007"})
            + '\n\n{"claim": 1984, "evidence": "null", "label": "neutral", "note": ""}',
        ),
    ],
)
def test_saved_forms_of_one_table_read_alike(read, name, content):
    rows = read(name, content)
    assert rows.column_names == [*FEATURES, "note"]
    assert rows.features["label"] == FEATURES["label"]
    assert [(row["claim"], row["evidence"], row["label"], row["note"]) for row in rows] == EXPECTED
    assert (rows[:]["id"], rows[:]["num_labels"]) == (["0", "1"], [3, 3])


def test_bare_quotes_in_a_tsv_swallow_no_row(read):
    rows = read("a.tsv", 'claim\tevidence\tlabel\n"Jaws is long\tIt is.\ttrue\nIt is 5"\t"So" he said\tfalse\n')
    assert (rows[:]["claim"], rows[1]["evidence"]) == (['"Jaws is long', 'It is 5"'], '"So" he said')


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_the_usual_encodings_need_no_option(read, encoding):
    assert read("a.csv", "claim,evidence,label\n“Café” €5,b,true\n".encode(encoding))[0]["claim"] == "“Café” €5"


def test_another_encoding_can_be_named(read):
    assert read("a.csv", "claim\nМосква\n".encode("cp1251"), encoding="cp1251")[0]["claim"] == "Москва"
    with pytest.raises(DataError, match="--encoding utf-16-le"):
        read("a.csv", "claim\nA\n".encode("utf-16-le"))


def test_columns_and_labels_can_be_mapped_and_nothing_is_dropped(read):
    content = "id,Text,claim,Proof,Ok\n7,a,x,b,1\n7,c,y,d,0\n"
    rows = read(
        "mine.csv",
        content,
        columns={"claim": "text", "evidence": "Proof", "label": "Ok"},
        labels={1: "supports", 0: "refutes"},
    )
    assert rows[1] == {
        **{"id": "1", "claim": "c", "evidence": "d", "label": 1, "num_labels": 2, "source": "mine", "group": "c"},
        **{"original_claim": "y", "original_id": "7"},
    }


def test_a_cell_that_reads_like_a_header_is_not_one(read):
    assert read("a.csv", ",claim,evidence,kind\n0,A,b,statement\n")[0]["kind"] == "statement"


def test_a_spreadsheets_source_column_is_not_the_source_dataset(read):
    content = "Claim,Evidence,Source\nA,b,example.org\n"
    assert read("mine.csv", content)[0].items() >= {"source": "mine", "Source": "example.org"}.items()
    assert read("mine.csv", content, columns={"source": "Source"})[0]["source"] == "example.org"


def test_parquet_labels_are_read_by_their_stored_names(starter, tmp_path):
    reordered = starter["train"].align_labels_with_mapping({"refutes": 0, "not_enough_info": 1, "supports": 2}, "label")
    reordered.to_parquet(tmp_path / "a.parquet")
    assert read_pairs(tmp_path / "a.parquet")[:] == starter["train"][:]


def test_claims_may_lack_labels_and_evidence(read):
    assert read("a.csv", "claim\nA\n")[0].items() >= {"evidence": "", "label": -1, "num_labels": 3}.items()
    assert read("a.csv", "claim,why\nA,b\n", columns={"evidence": None})[0]["why"] == "b"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\na,true\n", "no 'claim' column among 'text', 'label'.*--column claim=NAME"),
        ("a.csv", "claim,proof,label\na,b,true\n", "no 'evidence' column.*empty NAME"),
        ("a.csv", "statement,hypothesis,evidence\na,b,c\n", "could be 'statement' or 'hypothesis'"),
        ("a.csv", "claim,evidence,claim\na,b,c\n", "two columns are named 'claim'"),
        ("a.csv", "claim,evidence,label\na,b,true\nc,d,1\n", "line 3: the label '1'.*--label '1=NAME'"),
        ("a.csv", "claim,evidence,label\n ,b,true\n", "line 2: the claim is empty"),
        ("a.csv", "claim,evidence,label\na,b, c,true\n", "line 2: found 4 cells under a header of 3"),
        ("a.csv", "claim,evidence,label\na,b\n", "line 2: found 2 cells"),
        ("a.csv", 'claim,evidence,label\na,b,true\n"c,d,true\ne,f,true\n', "line 3: .*starts with a quote"),
        ("a.csv", "claim,evidence,label,alpha\na,b,true,nan\n", "line 2: alpha is 'nan'"),
        ("a.csv", "claim,evidence,label,alpha\na,b,true,\n", "line 2: alpha is ''"),
        ("a.jsonl", '{"claim": NaN, "evidence": "b"}', "line 1: the claim is empty"),
        ("a.csv", "claim,evidence,label,alpha\na,b,true,-2\n", "line 2: alpha is '-2'"),
        ("a.csv", "claim,evidence,label,num_labels\na,b,nei,2\n", "line 2: a two-way row"),
        ("a.csv", "claim,evidence,label\n", "has no rows"),
        ("a.csv", "", "has no rows"),
        ("a.jsonl", '{"claim": "a", "evidence": [[1, "page"]]}', "line 1: the evidence must be text"),
        ("a.jsonl", '{"claim": "a"}\n[1]', "line 2: expected a JSON object"),
        ("a.parquet", "claim", "damaged"),
        ("a.docx", "claim", "must end in .csv"),
    ],
)
def test_bad_files_are_refused_with_the_place_and_the_cause(read, name, content, message):
    with pytest.raises(DataError, match=message):
        read(name, content)


def test_bad_options_are_refused(read, tmp_path):
    with pytest.raises(OptionError, match="'Statement' is not a role"):
        read("a.csv", CLEAN, columns={"Statement": "claim"})
    with pytest.raises(MissingFileError):
        read_pairs(tmp_path / "none.csv")


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.jsonl", "out.jsonl.gz", "out.json", "out.parquet"])
def test_what_is_written_reads_back(read, tmp_path, name):
    rows = read("a.csv", 'claim,evidence,label,alpha,note\n"a\n""b""","c\td",false,-0.123456789012,x\ne,,,1,\n')
    write_records(records_of(rows), tmp_path / name)
    assert read_pairs(tmp_path / name).to_list() == rows.to_list()


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def records():
        yield {"a": 1}
        raise DataError("bad row")

    (tmp_path / "out.jsonl").write_text("old")
    with pytest.raises(DataError):
        write_records(records(), tmp_path / "out.jsonl")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.jsonl", "old")]
