"""Evidence that does not fit the window is selected from, in scoring and in training."""

import json

import pytest
from datasets import Dataset

import nkt_hf
from nkt_hf import EvidenceRanker, Verifier
from nkt_hf.errors import OptionError
from nkt_hf.retrieval import long_evidence

CLAIM, FACT = "The harbour bridge is open.", "The harbour bridge was opened in May."
FILLER = [f"Entry {number} concerns the weather." for number in range(300)]


def with_fact(place):
    return " ".join([*FILLER[:place], FACT, *FILLER[place:]])


@pytest.mark.parametrize("family", ["t5", "deberta", "llama"])
@pytest.mark.parametrize("place", [0, 150, 300])
def test_the_sentence_that_matters_is_read_wherever_it_stands(saved, family, place):
    verifier = Verifier.from_pretrained(saved(family), max_length=128)
    (verdict,) = verifier.predict(CLAIM, with_fact(place))
    assert (verdict.truncated, verdict.passages[0].text) == (True, FACT)
    (direct,) = verifier.predict(CLAIM, verdict.evidence)
    assert FACT in verdict.evidence and not direct.truncated
    assert verdict.probabilities == pytest.approx(direct.probabilities, abs=1e-6)


def test_evidence_that_fits_is_untouched_and_cutting_is_an_option(berts):
    selecting, cutting = (Verifier.from_pretrained(berts.nli, long_evidence=how) for how in ("select", "cut"))
    assert selecting.predict(CLAIM, FACT) == cutting.predict(CLAIM, FACT)
    late, absent = cutting.predict([CLAIM] * 2, [with_fact(300), " ".join(FILLER)])
    assert (late.probabilities, late.passages) == (pytest.approx(absent.probabilities), [])
    with pytest.raises(OptionError, match="select or cut"):
        Verifier.from_pretrained(berts.nli, long_evidence="all")


def test_each_part_of_a_claim_gets_its_sentence_and_a_pronoun_its_antecedent(berts):
    repeats = [f"The harbour bridge is open on day {number}." for number in range(40)]
    source = " ".join([*repeats, "A toll was set.", "It is paid in crowns.", *FILLER])
    (verdict,) = Verifier.from_pretrained(berts.nli).predict("The harbour bridge is open, for crowns.", source)
    assert "A toll was set. It is paid in crowns." in verdict.evidence
    assert "harbour bridge" in verdict.evidence


def test_a_source_is_split_once_and_old_ones_are_let_go(berts, monkeypatch):
    split, real = [], long_evidence.source_passages
    monkeypatch.setattr(long_evidence, "source_passages", lambda text: split.append(text) or real(text))
    verifier = Verifier.from_pretrained(berts.nli)
    for _ in range(2):
        verifier.predict([CLAIM, "It rains."] * 2, [with_fact(1), with_fact(2), with_fact(2), with_fact(1)])
    assert len(split) == 2
    monkeypatch.setattr(long_evidence, "_KEPT_CHARACTERS", 1)
    verifier.predict([CLAIM] * 2, [with_fact(3), with_fact(1)])
    assert len(split) == 4


def test_a_ranker_and_an_encoder_select_by_name_or_as_objects(berts):
    class Contrary:
        def score(self, claims, passages):
            return [100.0 * ("weather" in text) for text in passages]

    def first(**options):
        return Verifier.from_pretrained(berts.nli, **options).predict(CLAIM, with_fact(9))[0].passages

    assert "weather" in first(evidence_ranker=Contrary())[0].text
    loaded = EvidenceRanker.from_pretrained(berts.cross, encoder=None)
    assert first(evidence_ranker=berts.cross, evidence_encoder=berts.encoder) == first(
        evidence_ranker=loaded, evidence_encoder=berts.encoder
    )


def test_the_trainer_reads_what_the_verifier_reads(berts, tmp_path):
    rows = Dataset.from_list([{"claim": CLAIM, "evidence": with_fact(300), "label": "supports"}])
    for how in ("select", "cut"):
        args = nkt_hf.WeightedTrainingArguments(tmp_path, long_evidence=how)
        trainer = nkt_hf.WeightedTrainer(berts.nli, args, train_dataset=rows)
        verifier = Verifier.from_pretrained(berts.nli, long_evidence=how)
        encoded, _ = verifier.selector.encode(verifier.prompter, [CLAIM], [with_fact(300)], [2])
        assert trainer.train_dataset[0]["input_ids"] == encoded.input_ids[0]
        assert ("may" in verifier.tokenizer.decode(encoded.input_ids[0])) == (how == "select")


def test_a_grid_keeps_cells_that_select_apart_from_those_that_cut(nkt, berts, tmp_path):
    grid = ("transfer", "--sources", f"model:{berts.nli}", "--targets", "starter", "--no-in-domain", "--out", tmp_path)
    for flags in ((), ("--long-evidence", "cut"), ()):
        assert nkt(*grid, *flags)[0] == 0
    cells = [json.loads(path.read_text()) for path in tmp_path.glob("cells/*.json")]
    assert sorted(cell["long_evidence"] for cell in cells) == ["cut", "select"]
