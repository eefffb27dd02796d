import json
from collections import Counter

import pytest
from support.tiny import make_bart

import nkt_hf
from nkt_hf.augment import filtering, generation
from nkt_hf.augment.filtering import confusion, reasons_to_drop
from nkt_hf.augment.generation import Generation, find_entities, generator_input
from nkt_hf.errors import OptionError
from nkt_hf.transfer.design import make_study
from nkt_hf.transfer.grid import Grid
from nkt_hf.transfer.materials import Materials


@pytest.fixture(scope="module")
def bart(tokenizer, tmp_path_factory):
    make_bart(tokenizer).save_pretrained(folder := tmp_path_factory.mktemp("bart"))
    tokenizer.save_pretrained(folder)
    return str(folder)


def row(claim, label, said=None, chance=0.9):
    evidence = "The mill was built in 1820, by the river."
    return {"claim": claim, "evidence": evidence, "label": label, "num_labels": 2} | {
        "filter_label": said or label,
        "filter_p": chance,
    }


def test_the_generators_input_is_the_papers():
    assert generator_input("refutes", ["Mars", "NASA"], "Text.") == "[LABEL] refutes [NER] Mars, NASA [EVIDENCE] Text."


def test_the_filter_drops_copies_duplicates_and_wrong_labels_and_balances_the_rest():
    rows = {
        "copy": row("the mill was built in 1820.", "supports"),
        "too short": row("A mill.", "supports"),
        "wrong label": row("The mill is new.", "supports", "refutes"),
        "": row("The mill is old.", "supports"),
        "duplicate": row("The mill is OLD", "supports"),
        "balance": row("The mill has a river.", "supports", chance=0.6),
    }
    given = [*rows.values(), row("There is no mill.", "refutes")]
    assert reasons_to_drop(given) == [*rows, ""]
    assert confusion(given, "filter_label") == {
        "agreement": 6 / 7,
        "counts": {"supports": {"supports": 5, "refutes": 1}, "refutes": {"supports": 0, "refutes": 1}},
    }


def test_entities_are_spans_of_their_own_text(berts):
    texts = ["The Danube rises in the Black Forest of Germany.", "Mars has two moons."]
    found = find_entities(texts, berts.ner)
    assert all(
        entities and all(entity in text for entity in entities) for text, entities in zip(texts, found, strict=True)
    )


def test_the_command_trains_once_and_writes_six_marked_claims_a_passage(nkt, bart, berts, tiny_folder, tmp_path):
    models = ("--model", bart, "--ner", berts.ner, "--filter", berts.nli, "--judge", tiny_folder)
    flags = ("augment", "starter", "--source", "starter", "--source-rows", 16, "--passages", 4, "--no-filter", *models)
    flags += ("--training", "max_steps=2", "--work", tmp_path / "work", "--json", "--out")
    status, output, error = nkt(*flags, tmp_path / "rows.csv")
    assert status == 0, error
    report, rows = json.loads(output), nkt_hf.read_pairs(tmp_path / "rows.csv")
    assert report["written"] == report["kept"] + sum(report["dropped"].values()) == 24
    assert len(rows) == 24 - report["dropped"].get("empty", 0)
    assert len(set(rows["evidence"])) == 4
    assert (set(rows["source"]), set(rows["labelling"])) == ({"generated"}, {"model-labelled"})
    assert set(report["confusion"]) == {"filter, all", "judge, all", "judge, kept"}
    assert nkt(*flags, tmp_path / "again.csv")[0] == 0
    assert len(list(tmp_path.glob("work/generators/*"))) == 1
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "rows.csv").read_text()


def test_a_study_compares_generated_rows_with_a_control_of_their_size(bart, berts, starter, tmp_path, monkeypatch):
    def numbered(loaded, inputs, *rest):
        return [f"This is claim {'ab' * at} of the water." for at in range(len(inputs))]

    monkeypatch.setattr(generation, "_generate", numbered)
    seen, write = [], filtering.write_claims
    monkeypatch.setattr(filtering, "write_claims", lambda rows, *rest: seen.append(rows) or write(rows, *rest))
    sources = [{"name": "control", "data": "starter", "generated": "matched"}]
    sources += [{"name": name, "generated": name} for name in ("all", "filtered")]
    models = {"model": bart, "ner": berts.ner, "filter": berts.nli}
    study = make_study(
        {"sources": sources, "targets": "starter", "models": berts.encoder, "in_domain": False}
        | {"training": {"max_steps": 1}}
        | {"generation": {"source": "starter", "source_rows": 8, "passages": 5, "training": {"max_steps": 1}, **models}}
    )
    control, whole, filtered = (entry.result["trained_rows"][0] for entry in Grid(Materials(study), tmp_path).run())
    assert control == whole == 30 > filtered > 0
    written = nkt_hf.read_pairs(next(tmp_path.glob("generated/*/all.jsonl")))[:]
    counts = Counter(zip(written["evidence"], written["num_labels"], written["label"], strict=True))
    assert all(count * size == 6 for (_, size, _), count in counts.items())
    assert len(seen) == 1
    assert set(seen[0]["evidence"]).isdisjoint(starter["validation"]["evidence"])


def test_the_judge_is_not_the_filter():
    with pytest.raises(OptionError, match="another model"):
        Generation(judge=Generation.filter)
