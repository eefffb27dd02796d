"""Write one of everything that users store, with tiny random models, for a format version that is about to be released.

    PYTHONPATH=tests python tests/stored/write.py tests/stored/NEW_FOLDER

A folder that has been released is never written again.
"""

import contextlib
import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from support import tiny
from support.stored import CLAIMS, EVIDENCE, GRID, answers
from transformers import BertModel

import nkt_hf
from nkt_hf.cli import main
from nkt_hf.data.files.loaded import records_of
from nkt_hf.data.files.writing import write_records
from nkt_hf.models.record import ModelRecord
from nkt_hf.retrieval.storage import write_index

MILLS = """# Mills

The mill stands by the lake. It grinds rye.

| Mill | Opened |
|---|---|
| North | 1990 |
| South | 2004 |
"""


def write_models(rows):
    words, pieces = tiny.make_tokenizer(rows), tiny.make_bert_tokenizer(rows)
    record = ModelRecord(
        max_length=200,
        temperature=1.5,
        datasets=[{"name": "mine", "rows": 3, "caveats": []}],
        offsets={"two-way": [0.0, 0.4], "three-way": [0.0, -0.3, 0.2]},
    )
    nkt_hf.Verifier(tiny.make_t5(words), words, record).save_pretrained("checkpoint")
    adapter = tiny.with_lora(tiny.make_t5(words))
    adapter.peft_config["default"].base_model_name_or_path = "checkpoint"
    nkt_hf.Verifier(adapter, words, replace(record, temperature=0.5)).save_pretrained("adapter")
    Path("adapter/README.md").unlink()
    classifier = nkt_hf.Verifier(tiny.make_bert(pieces), pieces)
    marking = replace(classifier.record, marks_spans=True)
    nkt_hf.Verifier(classifier.model, pieces, marking).save_pretrained("classifier")
    nkt_hf.EvidenceRanker(tiny.make_t5(words), words, encoder=None).save_pretrained("ranker")
    tiny.make_bert(pieces, kind=BertModel).save_pretrained("encoder")
    pieces.save_pretrained("encoder")


def write_documents():
    Path("documents").mkdir()
    Path("documents/notes.txt").write_text("\n\n".join([*EVIDENCE, CLAIMS[0]]) + "\n")
    Path("documents/mills.md").write_text(MILLS)
    index = nkt_hf.PassageIndex.from_documents("documents", "encoder")
    # As `save` does, but with relative paths, so that it opens in any checkout.
    write_index(Path("index"), replace(index, documents=["documents"]), "encoder", index.vectors)


def write_grid(rows):
    for name, places in (("source.csv", range(12)), ("target.csv", range(12, 24))):
        write_records(records_of(rows.select(places)), Path(name))
    assert main(GRID) == 0
    Path("grid/transfer.csv").rename("expected.csv")
    for path in Path("grid").iterdir():
        if path.name != "cells":
            shutil.rmtree(path) if path.is_dir() else path.unlink()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    with contextlib.chdir(sys.argv[1]):
        starter = nkt_hf.load("starter", "train")
        write_models(starter.select(range(24)))
        write_documents()
        write_grid(starter)
        assert main(["datasets", "export", "starter:validation", "--out", "export"]) == 0
        Path("expected.json").write_text(json.dumps(answers(), indent=2) + "\n")
