"""Other people's checkers are asked as their makers' code asks them. Tiny random models stand in for the weights."""

import json
import shutil
from functools import cache

import numpy as np
import pytest
import torch
import transformers as hf
from datasets import Dataset
from support import families, tiny

import nkt_hf
from nkt_hf import Verifier
from nkt_hf.errors import CheckpointError, OptionError
from nkt_hf.models.checkpoint import load_checkpoint

CLAIMS = ["Mars has three moons.", "The bridge opened in 1932 and is made of steel.", "Water boils."]
EVIDENCE = ["Two small moons go around Mars.", "The bridge opened in 1932.", "At sea level, water boils at 100 C."]
T5, ROBERTA, DEBERTA = (f"MiniCheck-{name}-Large" for name in ("Flan-T5", "RoBERTa", "DeBERTa-v3"))
FACTCG, TRUE, LETTUCE = "FactCG-DeBERTa-v3-Large", "t5_xxl_true_nli_mixture", "lettucedect-base-modernbert-en-v1"
ZERO_SHOT = "any-zeroshot"
CHECKERS = [T5, ROBERTA, DEBERTA, FACTCG, TRUE, LETTUCE, ZERO_SHOT]


def make(name):
    if name in (T5, TRUE):  # As in T5's own vocabulary, "1" is one token and "0" is two.
        vocabulary = json.loads(families.make_tokenizer("t5").backend_tokenizer.to_str())["model"]["vocab"]
        tokenizer = hf.T5Tokenizer(vocab=[*map(tuple, vocabulary), ("▁1", -2.0)], extra_ids=0)
        return tiny.make_t5(tokenizer), tokenizer
    model, tokenizer = families.make("roberta" if name in (ROBERTA, LETTUCE) else "deberta")
    if name == LETTUCE:
        tokenizer.model_max_length = 8192
        sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
        tokens = {"pad_token_id": 1, "bos_token_id": 0, "cls_token_id": 0, "eos_token_id": 2, "sep_token_id": 2}
        config = hf.ModernBertConfig(vocab_size=len(tokenizer), initializer_range=0.3, **sizes, **tokens)
        return hf.ModernBertForTokenClassification(config), tokenizer
    classes = ["entailment", "not_entailment"] if name == ZERO_SHOT else ["LABEL_0", "LABEL_1"]
    model.config.id2label, model.config.label2id = dict(enumerate(classes)), {classes[0]: 0, classes[1]: 1}
    return type(model)(model.config), tokenizer


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkers")

    @cache
    def saved(name):
        for part in make(name):
            part.save_pretrained(root / name)
        return root / name

    return saved


def stock(path):
    architecture = hf.AutoConfig.from_pretrained(path).architectures[0]
    return getattr(hf, architecture).from_pretrained(path), hf.AutoTokenizer.from_pretrained(path)


def makers_texts(name, tokenizer, claim, document):
    question = f'based on the paragraph above can we conclude that "{claim}"?'
    return {
        T5: [f"predict: {document}{tokenizer.eos_token}{claim}"],
        TRUE: [f"premise: {document} hypothesis: {claim}"],
        FACTCG: [f"{document}\n\nChoose your answer: {question}\n\nOPTIONS:\n- Yes\n- No\nI think the answer is "],
        LETTUCE: [f"Summarize the following text:\npassage 1: {document}\noutput:", claim],
        ZERO_SHOT: [document, claim],
    }.get(name, [f"{document}{tokenizer.eos_token}{claim}"])


@torch.no_grad()
def unsupported_tokens(model, tokenizer, claim, document):
    """Return the probability that each token of the claim is unsupported, by the token's offsets."""
    inputs = tokenizer(*makers_texts(LETTUCE, tokenizer, claim, document), return_tensors="pt")
    chances = model(**inputs).logits[0].softmax(-1)[:, 1].tolist()
    return [(inputs.token_to_chars(at), chances[at]) for at, side in enumerate(inputs.sequence_ids()) if side == 1]


@torch.no_grad()
def makers_support(name, model, tokenizer, claim, document):
    if name == LETTUCE:
        return 1 - max(chance for _, chance in unsupported_tokens(model, tokenizer, claim, document))
    inputs = tokenizer(*makers_texts(name, tokenizer, claim, document), return_tensors="pt")
    if name in (T5, TRUE):
        logits = model(**inputs, decoder_input_ids=torch.tensor([[0]])).logits[0, 0]
        return logits[tokenizer.convert_tokens_to_ids(["▁", "▁1"])].softmax(0)[1].item()
    return model(**inputs).logits[0].softmax(0)[0 if name == ZERO_SHOT else 1].item()


@pytest.mark.parametrize("name", CHECKERS)
def test_a_checker_gives_its_makers_score_and_never_refutes(name, folder, tmp_path):
    model, tokenizer = stock(folder(name))
    expected = [makers_support(name, model, tokenizer, *pair) for pair in zip(CLAIMS, EVIDENCE, strict=True)]
    Verifier.from_pretrained(folder(name)).save_pretrained(tmp_path)
    nkt_hf.register_pipeline()
    piped = hf.pipeline("fact-verification", model=str(folder(name))).verifier
    for verifier in (
        Verifier.from_pretrained(folder(name)),
        Verifier(model, tokenizer),
        Verifier.from_pretrained(tmp_path),
        piped,
    ):
        for verdict, chance in zip(verifier.predict(CLAIMS, EVIDENCE, [3, 2, 3]), expected, strict=True):
            wanted = {"supports": chance, "refutes": 0, "not_enough_info": 1 - chance}
            assert verdict.probabilities == pytest.approx(wanted, abs=1e-5)
            assert verdict.label == ("supports" if chance > 0.5 else "not_enough_info")
    [sentence] = Verifier(model, tokenizer).check_text(CLAIMS[0], [EVIDENCE[0]]).sentences
    assert (sentence.label, sentence.probabilities["refutes"]) == ("not_enough_info", 0)


@pytest.mark.parametrize("name", [T5, DEBERTA, FACTCG, LETTUCE])
def test_a_checker_reads_past_512_tokens_and_only_its_evidence_is_cut(name, folder):
    model, tokenizer = stock(folder(name))
    claim, document = CLAIMS[0], " ".join(EVIDENCE * 14)
    whole = tokenizer(*makers_texts(name, tokenizer, claim, document))["input_ids"]
    [verdict] = Verifier(model, tokenizer).predict(claim, document)
    assert (len(whole) > 512, verdict.truncated) == (True, False)
    expected = makers_support(name, model, tokenizer, claim, document)
    assert verdict.probabilities["supports"] == pytest.approx(expected, abs=1e-4)

    short = Verifier.from_pretrained(folder(name), max_length=len(whole) - 1)
    without_last_token = tokenizer(*makers_texts(name, tokenizer, claim, document[:-1]))["input_ids"]
    assert short.prompter.encode([claim], [document], [3]).input_ids == [without_last_token]


def test_a_token_classifier_marks_the_words_whose_tokens_it_finds_unsupported(folder):
    model, tokenizer = stock(folder(LETTUCE))
    verdicts = Verifier(model, tokenizer).predict(CLAIMS, EVIDENCE)
    kept = []
    for claim, document, verdict in zip(CLAIMS, EVIDENCE, verdicts, strict=True):
        tokens = unsupported_tokens(model, tokenizer, claim, document)
        unsupported = [at for at, chance in tokens if chance > 0.5 and claim[at.start : at.end].isalnum()]
        if unsupported:
            words = {claim.count(" ", 0, at.start) for at in unsupported}
            expected = [word.strip(".") for number, word in enumerate(claim.split()) if number in words]
            assert [word for span in verdict.spans for word in span.text.split()] == expected
            kept.append(len(expected) < len(claim.split()))
    assert any(kept)


def test_a_snapshot_in_the_hubs_cache_is_known(folder, tmp_path):
    snapshot = shutil.copytree(folder(FACTCG), tmp_path / f"models--yaxili96--{FACTCG}/snapshots/0fc9")
    assert Verifier.from_pretrained(snapshot).record == Verifier.from_pretrained(folder(FACTCG)).record


def test_a_class_can_be_mapped_to_not_supported(folder, tmp_path):
    renamed = shutil.copytree(folder(DEBERTA), tmp_path / "mine")
    verifier = Verifier.from_pretrained(renamed, labels={"LABEL_0": "not_supported", "LABEL_1": "supports"})
    assert verifier.record.label_words == {"supports": "LABEL_1", "not_enough_info": "LABEL_0"}


@pytest.mark.parametrize("name", [T5, ZERO_SHOT])
@pytest.mark.parametrize(("negative", "size"), [("refutes", 2), ("refutes", 3), ("not_supported", 3)])
def test_not_is_scored_and_calibrated_as_the_rows_other_label(name, negative, size, folder, starter):
    pairs = starter["validation"][:20]
    is_true = np.arange(20) % 2 == 0
    columns = {"label": np.where(is_true, "supports", negative), "num_labels": [size] * 20}
    rows = Dataset.from_dict({"claim": pairs["claim"], "evidence": pairs["evidence"], **columns})
    verifier = Verifier.from_pretrained(folder(name))
    verifier.calibrate(rows, offsets=True)
    chances = np.array([verdict.probabilities["supports"] for verdict in verifier.stream(rows)])
    assert chances.mean() == pytest.approx(0.5, abs=0.1)
    assert verifier.assess(rows).probabilities[:, 0] == pytest.approx(chances)
    can_be_right = is_true | ((negative, size) != ("refutes", 3))
    assert verifier.evaluate(rows)["accuracy"] == np.mean(((chances > 0.5) == is_true) & can_be_right)


@pytest.mark.parametrize("name", [T5, ZERO_SHOT, LETTUCE])
def test_training_from_a_checker_starts_with_three_labels(name, folder, starter, tmp_path):
    verifier, rows = Verifier.from_pretrained(folder(name)), starter["train"].select(range(4))
    verifier.save_pretrained(tmp_path / "copy")
    for start in (folder(name), tmp_path / "copy"):
        assert tuple(load_checkpoint(start, trainable=True).record.label_words) == verifier.record.labels
    args = nkt_hf.WeightedTrainingArguments(tmp_path / "out", use_cpu=True, max_steps=1)
    with pytest.raises(OptionError, match="folder or Hub id"):
        nkt_hf.WeightedTrainer(verifier.model, args, train_dataset=rows, processing_class=verifier.tokenizer).train()
    with pytest.raises(OptionError, match="never to refute"):
        nkt_hf.add_teacher(rows, verifier)
    nkt_hf.WeightedTrainer(str(folder(name)), args, train_dataset=rows).train()


def test_a_saved_checker_is_not_its_own_teacher(nkt, folder, tmp_path):
    Verifier.from_pretrained(folder(ZERO_SHOT)).save_pretrained(tmp_path / "copy")
    (table := tmp_path / "rows.csv").write_text("claim,evidence,label\nwater,a,true\nlight,a,false\nsun,a,nei\n")
    assert nkt("train", table, "--model", tmp_path / "copy", "--out", tmp_path / "out", "--max_steps", 1)[0] == 0
    assert len(Verifier.from_pretrained(tmp_path / "out").record.label_words) == 3


def test_a_generator_whose_prompt_is_unknown_is_named(folder, tmp_path, caplog):
    Verifier.from_pretrained(folder(T5))
    Verifier.from_pretrained(shutil.copytree(folder(T5), tmp_path / "flan-t5-base"))
    assert "is unknown" not in caplog.text
    Verifier.from_pretrained(shutil.copytree(folder(T5), tmp_path / "flan-t5-base-claims"))
    assert "flan-t5-base-claims was trained on is unknown" in caplog.text


def test_a_tagger_of_anything_else_is_refused(berts):
    with pytest.raises(CheckpointError, match="no trained head"):
        Verifier.from_pretrained(berts.ner)
    with pytest.raises(OptionError, match="no head that can answer"):
        Verifier(*stock(berts.ner))


def test_a_two_way_check_gets_the_same_answer(folder, tmp_path):
    (tmp_path / "mars.txt").write_text(EVIDENCE[0])
    verifier = Verifier.from_pretrained(folder(ZERO_SHOT))
    two, three = (verifier.check(CLAIMS[0], tmp_path, size, encoder=None) for size in (2, 3))
    assert two == three
