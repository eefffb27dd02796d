"""A source gives the same passages by every route, and however its lines are wrapped."""

import csv
import io
import json
import random
import textwrap

import pandas as pd
import pytest

from nkt_hf import PassageIndex
from nkt_hf.documents.passages import joined_text
from nkt_hf.documents.sources import by_sentence, read_sources, source_passages
from nkt_hf.errors import DataError, MissingFileError

SENTENCES = [
    "There is no evidence for the claim that Ida Brandt took the money.",
    "The lock was rebuilt in 1987. It has 2*3 gates and 4*5 valves.",
    "The toll - a small one, as tolls are on this river - rose to 1. Nobody minded.",
    "Dr. Moss, the well-known pilot, sailed on 3 May, at 14:30, with 1,200 crates.",
    "Boats of > 12 metres pay more, and pre- and post-war boats pay less.",
    "The inn was ranked # 1 in the county, and 2 + 2 = 4 there too.",
    "It is **not open** on Sundays; the café is.",
    "Keys, maps, ropes, oars, and lamps are sold at the gate • ask for Nils.",
]
PORTS = [
    {"port": "Holm", "ships": 12, "owner": "The town"},
    {"port": "Skerry", "ships": 31, "owner": "Moss, Lund and Co"},
]
ROWS = [
    ("Holm | 12 | The town", ("port", "ships", "owner")),
    ("Skerry | 31 | Moss, Lund and Co", ("port", "ships", "owner")),
]


def content(passages):
    return [(one.text, one.context, one.columns) for one in passages]


def texts(source):
    return [one.text for one in source_passages(source)]


def rows(source):
    return [(one.text, one.columns) for one in read_sources([source]).passages if one.columns]


def as_csv(records, delimiter=","):
    writer = csv.DictWriter(file := io.StringIO(), records[0], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records)
    return file.getvalue()


def as_markdown(records):
    lines = [records[0], ["---"] * len(records[0]), *(record.values() for record in records)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def as_html(records):
    return pd.DataFrame(records).to_html(index=False)


def paragraph(rng):
    return " ".join(rng.sample(SENTENCES, rng.randint(1, 7)))


def records(rng):
    return [
        {"port": f"Port {name}", "unit_price": rng.randint(1, 999), "owner": rng.choice(["Moss, N.", "Lund"])}
        for name in rng.sample("ABCDEF", rng.randint(1, 5))
    ]


def mixed_text(rng):
    blocks = [
        *(paragraph(rng) for _ in range(3)),
        rng.choice(["# Locks", "River Locks", "Locks\n====="]),
        "It sells:\n- rope\n• tar and pitch for the hulls of old boats",
        "Keeper: Nils\nOpen: daily",
        *(form(records(rng)) for form in (as_markdown, as_html, as_csv, json.dumps)),
    ]
    return "\n\n".join(rng.sample(blocks, rng.randint(1, len(blocks))))


@pytest.mark.parametrize("seed", range(20))
def test_the_same_content_gives_the_same_passages_by_every_route(tmp_path, seed):
    rng = random.Random(seed)
    text, table = mixed_text(rng), records(rng)
    for name, source in {"a.txt": text, "a.md": text, "a.json": json.dumps(table), "a.csv": as_csv(table)}.items():
        (path := tmp_path / name).write_bytes(source.encode())
        expected = content(read_sources(source).passages)
        assert expected == content(read_sources(path).passages)
        PassageIndex.from_documents(path, None, tmp_path / "index")
        path.unlink()
        assert expected == content(by_sentence(PassageIndex.load(tmp_path / "index").passages))
    assert expected == content(read_sources([table]).passages) == content(source_passages(as_markdown(table)))


@pytest.mark.parametrize("seed", range(10))
def test_rewrapping_never_changes_the_passages(tmp_path, seed):
    rng = random.Random(seed)
    blocks = ["The Locks of the Upper River", paragraph(rng), paragraph(rng), json.dumps(PORTS)]
    expected = content(source_passages("\n\n".join(blocks)))
    for width in [1, *rng.sample(range(2, 120), 25)]:
        wrapped = "\n\n".join(textwrap.fill(block, width, break_long_words=False) for block in blocks)
        assert content(source_passages(wrapped)) == expected, wrapped
    for path in (tmp_path / "a.txt", tmp_path / "a.md"):
        path.write_text(wrapped, encoding="utf-8", newline="\r\n")
        assert content(read_sources(path).passages) == expected
        assert content(by_sentence(PassageIndex.from_documents(path, None).passages)) == expected


@pytest.mark.parametrize(
    "text",
    [
        *SENTENCES[:1],
        "It is 2*3 by 4*5, or 2**3 by 4**5.",
        "1987) was a dry year.",
        "> 5 mg is too much.",
        "[Ida]: Yes.",
        "Use <b and c> as tags.",
        "Open it with <p> and close it with </p>.",
        'It never returns {"ok": true} on failure.',
    ],
)
def test_what_only_looks_like_markup_is_kept(text):
    assert texts(text) == texts(f"      {text}") == [text]


def test_dashes_between_chunks_hide_nothing_and_make_no_heading():
    found = source_passages("---\nThe lock is shut.\n---\nThe inn is open.\n\n[^1]: So says Nils.")
    assert content(found) == [(text, "", ()) for text in ("The lock is shut.", "The inn is open.", "So says Nils.")]


def test_a_guessed_heading_is_context_and_evidence_and_is_read_once():
    found = source_passages("Toll rises to 5 euros\n\nIt starts in May.")
    assert content(found) == [("Toll rises to 5 euros", "", ()), ("It starts in May.", "Toll rises to 5 euros", ())]
    assert joined_text(found) == "Toll rises to 5 euros. It starts in May."


def test_a_web_page_in_a_string_is_read_as_its_file_is(tmp_path):
    page = f"<!DOCTYPE html>\n<title>Ports</title>\n<p>It is <s>shut</s> open.</p>\n\n{as_html(PORTS)}"
    (tmp_path / "a.html").write_text(page)
    expected = [("It is open.", "Ports", ()), *((text, "Ports", columns) for text, columns in ROWS)]
    assert content(source_passages(page)) == content(read_sources(tmp_path / "a.html").passages) == expected


def test_an_empty_line_ends_a_csv_table_before_another_header_or_prose():
    assert rows("port,ships\nHolm,12\n\ninn,2024\nLark,7\n\nCounted in May, 1987") == [
        ("Holm | 12", ("port", "ships")),
        ("Lark | 7", ("inn", "2024")),
    ]


def test_lines_of_keys_and_values_stay_apart():
    assert texts("Port: Holm\nShips: 12\n\nPort: Skerry\nShips: 31") == [
        "Port: Holm; Ships: 12",
        "Port: Skerry; Ships: 31",
    ]


def test_a_repeated_answer_is_kept():
    assert texts("Is it open?\n\nNo.\n\nIs it free?\n\nNo.")[-1] == "No."


@pytest.mark.parametrize(
    "table",
    [
        json.dumps(PORTS),
        json.dumps(PORTS, indent=2),
        "\n".join(map(json.dumps, PORTS)),
        json.dumps({"ports": PORTS}),
        json.dumps({"data": {"ports": PORTS}}),
        json.dumps([[PORTS[0]], [PORTS[1]]]),
        json.dumps([list(PORTS[0]), *(list(port.values()) for port in PORTS)]),
        json.dumps({"columns": list(PORTS[0]), "data": [list(port.values()) for port in PORTS]}),
        json.dumps({name: [port[name] for port in PORTS] for name in PORTS[0]}),
        json.dumps({name: dict(enumerate(port[name] for port in PORTS)) for name in PORTS[0]}),
        f"```json\n{json.dumps(PORTS)}\n```",
        f"```\n{as_csv(PORTS)}```",
        *(as_csv(PORTS, delimiter) for delimiter in ",;\t|"),
        'port, ships, owner\nHolm, 12, The town\nSkerry, 31, "Moss, Lund and Co"',
        as_csv(PORTS, ";").replace("\r", "\n"),
        as_markdown(PORTS),
        as_html(PORTS),
        as_html(PORTS).replace("\n", ""),
    ],
)
@pytest.mark.parametrize("before", ["", "They were counted in May, by hand.\n\n", "The ports, by size:\n"])
def test_every_table_gives_rows_with_their_columns(table, before):
    source = f"{before}{table}\n\nNone is new."
    assert rows(source) == ROWS
    assert [one.text for one in source_passages(source) if not one.columns] == [*texts(before), "None is new."]


@pytest.mark.parametrize(
    "text",
    [
        "Holm, a port, is old.\nSkerry, a rock, is not.",
        "Dear Ida,\nThank you,\nNils",
        "Roses, red\nViolets, blue\nTar, black",
        "About 1,200 came\nand 3,400 left",
        "Born May 3, 1950\nWed June 4, 1975\nDied May 9, 2001",
        "It rained all day,so we stayed in and\nplayed cards,which was dull",
        "\tIt is old\n\tIt is wet",
        "a)\tRope\nb)\tTar",
    ],
)
def test_prose_is_never_a_table(text):
    assert rows(text) == []


def test_a_record_has_its_name_first_and_its_long_texts_under_that_name():
    review = {"stars": 2, "text": "The soup was cold. We left early."}
    record = {
        "id": 7,
        "name": "Lark",
        "has": {"outdoorSeating": False, "music": None},
        "tags": ["tea", 2],
        "reviews": [review],
    }
    found = read_sources(record).passages
    assert content(found) == [
        ("Lark | 7 | no | tea, 2", "", ("name", "id", "has outdoor seating", "tags")),
        ("2", "Lark, reviews", ("stars",)),
        ("The soup was cold.", "Lark, reviews > stars 2, text", ()),
        ("We left early.", "Lark, reviews > stars 2, text", ()),
    ]
    assert (found[1].body, found[-1].position) == ("stars: 2.", "reviews[0].text")


def test_records_under_their_keys_are_rows_named_by_them():
    found = read_sources({"ports": {"Holm": {"ships": 12}, "Skerry": {"ships": 31}}}).passages
    assert [one.full_text for one in found] == ["ports. Holm, ships: 12.", "ports. Skerry, ships: 31."]


def test_json_lines_are_documents_but_not_those_of_claims(tmp_path):
    (tmp_path / "ports.jsonl").write_text("\n".join(map(json.dumps, PORTS)))
    (tmp_path / "claims.jsonl").write_text('{"id": 1, "claim": "Holm has a hundred ships."}')
    index = PassageIndex.from_documents(tmp_path, None)
    assert [(one.text, one.columns) for one in index.passages] == ROWS
    assert "table of claims" in index.unreadable["claims.jsonl"]


@pytest.mark.parametrize("levels", [101, 100_000])
def test_json_obeys_the_nesting_limit(tmp_path, levels):
    assert texts('{"a":' * 100 + '"deep"' + "}" * 100) == ["a | deep"]
    (tmp_path / "a.json").write_text(text := '{"a":' * levels + "1" + "}" * levels)
    assert "100 levels" in read_sources(tmp_path / "a.json").unread["a.json"]
    with pytest.raises(DataError, match=r"Source 1.*100 levels"):
        read_sources(text)


def test_empty_sources_give_no_passages_and_keep_their_numbers():
    assert read_sources([]).passages == read_sources("").passages == ()
    read = read_sources(["", None, [], {}, " \n", "It is open."])
    assert ([one.file for one in read.passages], len(read.names), read.unread) == (["source 6"], 6, {})


def test_an_unreadable_file_is_listed_and_a_missing_one_is_an_error(tmp_path):
    (tmp_path / "a.json").write_text('{"port":\n')
    read = read_sources([tmp_path / "a.json", "It is open."])
    assert read.names == ("a.json", "source 2")
    assert "line 2 is not valid JSON" in read.unread["a.json"]
    with pytest.raises(MissingFileError):
        read_sources(tmp_path / "b.txt")
    with pytest.raises(DataError, match="folder"):
        read_sources(tmp_path)


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("- Dogs travel free.", ["Dogs travel free."]),
        (
            "1. Dogs travel\nfree of charge.\n2. Bikes cost\nfour euros.",
            ["Dogs travel free of charge.", "Bikes cost four euros."],
        ),
    ],
)
def test_a_list_may_directly_follow_a_sentence(items, expected):
    assert texts(f"The ferry sails daily.\n{items}") == ["The ferry sails daily.", *expected]
