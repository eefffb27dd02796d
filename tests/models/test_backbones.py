"""What every backbone must do, on a tiny model of each family."""

import re
from pathlib import Path

import pytest
import torch
from support import families
from support.eq7 import trainer_gradient, weighted
from support.families import FAMILIES, TRAINERS, eq7_gradient, make, stock_probabilities, with_trained_lora
from support.tiny import relative_error
from transformers import AutoModel, AutoModelForMultipleChoice, BertForMultipleChoice, TrainingArguments, pipeline

import nkt_hf
from nkt_hf import Verifier
from nkt_hf.errors import OptionError
from nkt_hf.models import registry
from nkt_hf.models.classifier.backbone import Classifier

each_family = pytest.mark.parametrize("family", FAMILIES)
CLAIM = "Mars has two moons."


@pytest.fixture
def rows(starter):
    rows = weighted(starter["train"], 12)
    assert set(rows["num_labels"]) == {2, 3}
    return rows


def probabilities(verifier, rows):
    return [pytest.approx(list(verdict.probabilities.values()), abs=1e-5) for verdict in verifier.stream(rows)]


@each_family
def test_the_verifier_the_trainer_and_the_pipeline_give_the_stock_models_answer(family, saved, rows, tmp_path):
    model, tokenizer = make(family)
    expected = [stock_probabilities(family, model, tokenizer, row) for row in rows]
    assert len({round(found[0], 6) for found in expected}) > 2
    assert probabilities(Verifier(model, tokenizer), rows) == expected
    assert probabilities(Verifier.from_pretrained(saved(family), batch_size=5), rows) == expected

    args = nkt_hf.WeightedTrainingArguments(tmp_path, use_cpu=True, per_device_eval_batch_size=5)
    output = nkt_hf.trainer_for(model)(model, args, processing_class=tokenizer).predict(rows.remove_columns("label"))
    assert output.label_ids is None
    for logits, row in zip(torch.tensor(output.predictions), expected, strict=True):
        assert logits.softmax(0).tolist() == pytest.approx([*row, 0][:3], abs=1e-5)

    nkt_hf.register_pipeline()
    piped = pipeline("fact-verification", model=str(saved(family)))(rows, batch_size=5)
    assert [pytest.approx(list(found["probabilities"].values()), abs=1e-5) for found in piped] == expected


@each_family
@pytest.mark.parametrize(("batch", "accumulated", "lora"), [(12, 1, False), (5, 3, False), (5, 3, True)])
def test_the_gradient_is_that_of_eq_7(family, rows, tmp_path, batch, accumulated, lora):
    model, tokenizer = make(family)
    model = with_trained_lora(model) if lora else model
    expected = eq7_gradient(family, model, tokenizer, rows)
    sizes = {"per_device_train_batch_size": batch, "gradient_accumulation_steps": accumulated}
    assert relative_error(trainer_gradient(model, rows, tokenizer, tmp_path, **sizes), expected) < 1e-4


@each_family
def test_another_kinds_trainer_is_refused_with_the_right_name(family, rows, tmp_path):
    model, tokenizer = make(family)
    assert nkt_hf.trainer_for(model).__name__ == TRAINERS[family]
    for name in set(TRAINERS.values()) - {TRAINERS[family]}:
        with pytest.raises(OptionError, match=f"Use {TRAINERS[family]}"):
            getattr(nkt_hf, name)(model, TrainingArguments(tmp_path, use_cpu=True), None, rows, None, tokenizer)


@each_family
def test_only_evidence_is_cut_and_a_special_token_in_it_stays_text(family, saved):
    verifier = Verifier.from_pretrained(saved(family), max_length=100)
    tokenizer = verifier.tokenizer
    special = {token.content: index for index, token in tokenizer.added_tokens_decoder.items()}
    special.pop(tokenizer.unk_token, None)
    evidence = ["the water", "the water " * 200, f"the {' '.join(special)} water"]
    encoded = verifier.prompter.encode([CLAIM] * 3, evidence, [3] * 3)
    short, long, with_special = encoded.input_ids
    assert (len(long), encoded.truncated[:2]) == (100, [False, True])
    without_evidence = [re.sub(r"(the|water|\s)+", " ", tokenizer.decode(ids)) for ids in (short, long)]
    assert without_evidence[0] == without_evidence[1]
    assert [with_special.count(index) for index in special.values()] == [
        short.count(index) for index in special.values()
    ]


@each_family
@pytest.mark.parametrize("lora", [(), ("--lora_rank", 4)], ids=["full", "adapter"])
def test_the_command_trains_a_model_that_loads_back_and_whose_card_runs(
    family, nkt, saved, tmp_path, monkeypatch, lora
):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text("claim,evidence,label\n" + "water,a,true\nlight,a,false\nsun,a,nei\n" * 2)
    gold = nkt_hf.read_pairs("rows.csv")

    def gold_probability(name):
        verdicts = Verifier.from_pretrained(name).stream(gold)
        return sum(list(one.probabilities.values())[label] for one, label in zip(verdicts, gold["label"], strict=True))

    flags = ("--model", saved(family), "--out", "out", "--learning_rate", 0.01, "--max_steps", 80, *lora)
    assert nkt("train", "rows.csv", *flags)[0] == 0
    assert gold_probability("out") > gold_probability(saved(family)) + 0.6
    for example in re.findall(r"```python\n(.*?)```", Path("out/README.md").read_text(), re.DOTALL):
        exec(example, {})


@pytest.mark.parametrize("family", ["t5gemma", "llama", "roberta", "deberta"])
def test_a_ranker_is_trained_from_any_kind(family, nkt, saved, tmp_path):
    flags = ("--task", "evidence_learning", "--model", saved(family), "--negatives", 1, "--max_steps", 2)
    assert nkt("train", "starter", *flags, "--max_rows_per_source", 30, "--out", tmp_path)[0] == 0
    scores = nkt_hf.EvidenceRanker.from_pretrained(tmp_path, encoder=None).score([CLAIM] * 2, ["Mars is red.", "Ice"])
    assert scores[0] != scores[1]


@pytest.mark.parametrize("family", sorted(set(FAMILIES) - {"t5", "deberta"}))
def test_int8_is_refused_where_it_is_not_known_to_hold(family, saved):
    with pytest.raises(OptionError, match="int8 is not known"):
        Verifier.from_pretrained(saved(family), precision="int8")


def test_a_model_with_no_head_is_refused(saved):
    with pytest.raises(OptionError, match="has no head that can answer"):
        Verifier(AutoModel.from_pretrained(saved("llama")), families.make_tokenizer("llama"))


def test_a_fourth_kind_needs_only_its_backbone_and_a_line_in_the_registry(nkt, rows, tmp_path, monkeypatch):
    class MultipleChoice(Classifier):
        """Scores a row three times, with another first token for each label."""

        auto_class, trainer, peft_task = AutoModelForMultipleChoice, "WeightedTrainer", "FEATURE_EXTRACTION"

        def prepare_head(self, *args, **options):
            return False

        def recognizes(self, config):
            return config.architectures == ["BertForMultipleChoice"]

        def owns(self, model):
            return isinstance(model, BertForMultipleChoice)

        def model_inputs(self, model, batch):
            inputs = {name: batch[name][:, None].repeat(1, 3, 1) for name in ("input_ids", "attention_mask")}
            inputs["input_ids"][:, :, 0] = torch.tensor([5, 6, 7])
            return inputs

    monkeypatch.setattr(registry, "BACKBONES", [MultipleChoice(), *registry.BACKBONES])
    bert, tokenizer = make("bert")
    BertForMultipleChoice(bert.config).save_pretrained(tmp_path / "start")
    tokenizer.save_pretrained(tmp_path / "start")
    flags = ("--model", tmp_path / "start", "--out", tmp_path / "out", "--learning_rate", 0.01, "--max_steps", 2)
    assert nkt("train", "starter", *flags)[0] == 0
    start, trained = (Verifier.from_pretrained(tmp_path / name) for name in ("start", "out"))
    assert isinstance(trained.model, BertForMultipleChoice)
    assert [list(verdict.probabilities.values()) for verdict in trained.stream(rows)] != probabilities(start, rows)


@pytest.mark.parametrize("filler", ["Mars has two moons. ", " " * 40 + "moons"], ids=["prose", "mostly spaces"])
@pytest.mark.parametrize("family", families.FAMILIES)
def test_evidence_past_the_window_is_never_tokenized_and_changes_no_token(family, filler, monkeypatch):
    prompter = nkt_hf.Verifier(*families.make(family)).prompter
    asked = ["Mars is red."], [filler * 5000], [3]
    cleaned, clean = [], prompter._clean
    monkeypatch.setattr(prompter, "_clean", lambda text: cleaned.append(len(text)) or clean(text))
    clipped = prompter.encode(*asked)
    assert max(cleaned) < len(filler) * 5000 / 3
    monkeypatch.setattr("nkt_hf.models.tokenizing._CHARACTERS_PER_TOKEN", 10**6)
    assert prompter.encode(*asked) == clipped
