import pytest
import torch
from support.tiny import make_bert
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

import nkt_hf
from nkt_hf import EvidenceRanker, Verifier
from nkt_hf.errors import CheckpointError, OptionError

PAIR = ("Mars has two moons.", "Two small moons go around Mars.")
ORDER = [1, 0, 2]  # Of the classes contradiction, entailment and neutral.


@pytest.fixture
def stock(berts):
    return AutoModelForSequenceClassification.from_pretrained(berts.nli), AutoTokenizer.from_pretrained(berts.nli)


def test_classes_are_mapped_by_name_and_the_evidence_is_the_premise(berts, stock):
    model, tokenizer = stock
    logits = model(**tokenizer(*PAIR[::-1], return_tensors="pt")).logits[0, ORDER].detach()
    three, two = Verifier.from_pretrained(berts.nli).predict([PAIR[0]] * 2, PAIR[1], [3, 2])
    assert list(three.probabilities.values()) == pytest.approx(logits.softmax(0).tolist(), abs=1e-5)
    assert list(two.probabilities.values()) == pytest.approx(logits[:2].softmax(0).tolist(), abs=1e-5)
    nkt_hf.register_pipeline()
    piped = pipeline("fact-verification", model=berts.nli)({"claim": PAIR[0], "evidence": PAIR[1]})
    assert piped["probabilities"] == pytest.approx(three.probabilities, abs=1e-5)


def test_classes_that_say_nothing_are_not_guessed(stock, berts, tmp_path):
    make_bert(stock[1], ["LABEL_0", "LABEL_1", "LABEL_2"]).save_pretrained(tmp_path)
    stock[1].save_pretrained(tmp_path)
    with pytest.raises(CheckpointError, match="--model-label LABEL_0=NAME"):
        Verifier.from_pretrained(tmp_path)
    named = Verifier.from_pretrained(tmp_path, labels={"LABEL_0": "refutes", "LABEL_1": "supports", "LABEL_2": "nei"})
    assert named.predict(*PAIR) == Verifier.from_pretrained(berts.nli).predict(*PAIR)
    with pytest.raises(CheckpointError, match="no trained head"):
        Verifier.from_pretrained(berts.encoder)


def test_each_trainer_names_the_other_for_a_model_of_its_kind(berts, tiny_folder, starter, tmp_path):
    args = nkt_hf.WeightedTrainingArguments(tmp_path, use_cpu=True)
    with pytest.raises(OptionError, match="Use WeightedSeq2SeqTrainer"):
        nkt_hf.WeightedClassifierTrainer(str(tiny_folder), args, train_dataset=starter["train"])
    with pytest.raises(OptionError, match="Use WeightedClassifierTrainer"):
        nkt_hf.WeightedSeq2SeqTrainer(berts.nli, args, train_dataset=starter["train"])


@pytest.mark.parametrize("lora", [(), ("--lora_rank", 2)], ids=["full", "adapter"])
def test_an_encoder_learns_and_loads_back_as_it_was_scored(nkt, berts, starter, tmp_path, lora):
    (path := tmp_path / "rows.csv").write_text(
        "claim,evidence,label\n" + "water,a,true\nlight,a,false\nsun,a,nei\n" * 4
    )
    flags = ("--model", berts.encoder, "--out", tmp_path / "out", "--learning_rate", 0.03, "--max_steps", 30, *lora)
    assert nkt("train", path, *flags)[0] == 0
    torch.manual_seed(5)  # Nothing that is loaded may be left random.
    verdicts = Verifier.from_pretrained(tmp_path / "out").predict(["water", "light", "sun"], "a")
    assert [verdict.label for verdict in verdicts] == ["supports", "refutes", "not_enough_info"]


def test_an_encoder_is_trained_to_rank(nkt, berts, tmp_path):
    flags = ("--task", "evidence_learning", "--model", berts.encoder, "--negatives", 1, "--max_steps", 2)
    assert nkt("train", "starter", *flags, "--out", tmp_path)[0] == 0
    assert EvidenceRanker.from_pretrained(tmp_path).record.label_words == {
        "negative": "negative",
        "positive": "positive",
    }
