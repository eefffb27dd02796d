"""The twins' text files, in which a slip of the format would silently lose or mislabel a claim."""

import re

import pytest

import nkt_hf
from nkt_hf.data import schema
from nkt_hf.data.catalog.registry import CATALOG, make_builder
from nkt_hf.labels import SUPPORTS

TEXTS = dict(make_builder("twins").inputs())
PLAIN = r"(?:(?!\[\[|\]\]).)"
LINE = re.compile(rf">.*|\+ \w+: \S{PLAIN}*|[-?] \w+: (?!\s)(?:{PLAIN}*\[\[{PLAIN}+\]\])+{PLAIN}*")


@pytest.mark.parametrize("genre", TEXTS)
def test_each_block_is_a_source_and_then_claims_of_which_only_the_unsupported_have_marks(genre):
    for block in TEXTS[genre].strip().split("\n\n"):
        lines = block.split("\n")
        assert [line for line in lines if not LINE.fullmatch(line)] == []
        assert re.fullmatch(r">+[-+?]+", "".join(line[0] for line in lines)), block


def test_each_claim_becomes_a_row_and_no_source_is_in_both_splits():
    twins = nkt_hf.load("twins")
    train, validation = twins["train"], twins["validation"]
    assert CATALOG["twins"].sizes == f"{len(train):,} / {len(validation):,} / -"
    assert len(train) + len(validation) == sum(len(re.findall(r"(?m)^[-+?]", text)) for text in TEXTS.values())
    assert set(train[:]["evidence"]).isdisjoint(validation[:]["evidence"])
    for rows in (train, validation):
        assert [not spans for spans in schema.spans(rows)] == [label == SUPPORTS for label in rows[:]["label"]]

    claims = zip(
        train[:]["claim"] + validation[:]["claim"], schema.spans(train) + schema.spans(validation), strict=True
    )
    marked = [claim[start:end] for claim, spans in claims for start, end in spans]
    assert sorted(marked) == sorted(re.findall(r"\[\[(.+?)\]\]", re.sub(r"(?m)^>.*", "", "\n".join(TEXTS.values()))))
