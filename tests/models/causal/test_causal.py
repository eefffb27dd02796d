import pytest
import torch
from support.eq7 import trainer_gradient, weighted
from support.families import CHAT_TEMPLATE, DECODERS, eq7_gradient, make
from support.tiny import gradients, relative_error
from tokenizers.processors import TemplateProcessing
from transformers import DataCollatorForSeq2Seq

import nkt_hf
from nkt_hf import Verifier
from nkt_hf.errors import CheckpointError, DataError, OptionError

ROW = (["Mars has two moons."], ["It has."], [2])
PROMPT = nkt_hf.ModelRecord().prompt(*(column[0] for column in ROW))


@pytest.fixture
def rows(starter):
    return weighted(starter["train"], 6)


def asked(model, tokenizer):
    """Return the prompt's text and the label words, as the model gets them."""
    prompter = Verifier(model, tokenizer).prompter
    return tokenizer.decode(prompter.encode(*ROW).input_ids[0]), [tokenizer.decode(one) for one in prompter.label_ids()]


def test_a_prompt_goes_through_the_chat_template_or_ends_in_a_cue():
    assert asked(*make("llama")) == (f"<|start|>user\n{PROMPT}<|end|>\n<|start|>assistant\n", ["Yes", "No", "It"])
    assert asked(*make("gpt2")) == (f"{PROMPT}\nAnswer:", [" Yes", " No", " It"])


def test_a_template_that_puts_a_space_before_the_answer_gets_words_with_one():
    model, tokenizer = make("llama")
    tokenizer.chat_template = CHAT_TEMPLATE.replace("}}\n{{", "}}: {{").replace("assistant\n", "assistant: ")
    prompt, words = asked(model, tokenizer)
    assert (prompt.endswith("assistant:"), words) == (True, [" Yes", " No", " It"])


def test_a_template_neither_prints_todays_date_nor_opens_a_thought():
    model, tokenizer = make("llama")
    thought = "{% if enable_thinking is not defined or enable_thinking %}<think>{% endif %}"
    tokenizer.chat_template = "{{ strftime_now('%Y-%m-%d') }}" + CHAT_TEMPLATE + thought
    prompt, _ = asked(model, tokenizer)
    assert (prompt[:10], prompt[-10:]) == ("2025-01-01", "assistant\n")


@pytest.mark.parametrize("family", DECODERS)
def test_a_tokenizers_start_token_comes_once_and_its_end_token_never(family):
    model, tokenizer = make(family)
    tokenizer.bos_token = "<|start|>"
    special = [("<|start|>", 1), ("<|end|>", 0)]
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing("<|start|> $A <|end|>", special_tokens=special)
    prompt, _ = asked(model, tokenizer)
    assert prompt.startswith(("<|start|>user", "<|start|>two-way"))
    assert not prompt.endswith("<|end|>")
    cut = Verifier(model, tokenizer).prompter.encode(ROW[0], ["the water " * 400], [2]).input_ids[0]
    assert tokenizer.decode(cut).endswith(prompt.partition("It has.")[2])


def test_the_head_is_computed_only_at_the_answer(rows, tmp_path):
    model, tokenizer = make("llama")
    shapes = []
    model.lm_head.register_forward_pre_hook(lambda module, inputs: shapes.append(inputs[0].shape[:2]))
    trainer_gradient(model, rows, tokenizer, tmp_path, per_device_train_batch_size=6)
    Verifier(model, tokenizer).predict(*ROW)
    assert shapes == [(6, 1), (1, 1)]


@pytest.mark.parametrize("family", DECODERS)
@pytest.mark.parametrize("side", [None, "left", "right"], ids=["our collator", "left", "right"])
def test_rows_that_a_user_tokenized_have_their_labels_shifted(family, side, rows, tmp_path):
    model, tokenizer = make(family)

    def tokenize(row):
        prompt, answer = tokenizer.encode(row["evidence"]), tokenizer.encode(row["claim"])
        return {"input_ids": prompt + answer, "labels": [-100] * len(prompt) + answer}

    rows = rows.map(tokenize, keep_in_memory=True)
    for row in rows:
        loss = model(input_ids=torch.tensor([row["input_ids"]]), labels=torch.tensor([row["labels"]])).loss
        ((1 + row["alpha"]) * loss / len(rows)).backward()
    expected = gradients(model)
    model.zero_grad()
    if side:
        tokenizer.pad_token, tokenizer.padding_side = tokenizer.eos_token, side
    collator = DataCollatorForSeq2Seq(tokenizer) if side else None
    sizes = {"per_device_train_batch_size": 4, "gradient_accumulation_steps": 2}
    assert relative_error(trainer_gradient(model, rows, tokenizer, tmp_path, collator, **sizes), expected) < 1e-4


def test_raw_rows_may_be_padded_on_the_left(rows, tmp_path):
    model, tokenizer = make("gpt2")
    expected = eq7_gradient("gpt2", model, tokenizer, rows)
    tokenizer.pad_token, tokenizer.padding_side = tokenizer.eos_token, "left"
    found = trainer_gradient(model, rows, tokenizer, tmp_path, DataCollatorForSeq2Seq(tokenizer))
    assert relative_error(found, expected) < 1e-4


def test_a_target_that_is_tokenized_as_for_t5_is_refused(tmp_path):
    model, tokenizer = make("llama")
    with pytest.raises(DataError, match="with -100 over the prompt"):
        trainer_gradient(model, [{"input_ids": [5, 6, 7], "labels": [8, 9]}], tokenizer, tmp_path)


def test_what_would_read_another_position_is_refused(saved):
    from peft import PromptTuningConfig, get_peft_model

    model, tokenizer = make("llama")
    with pytest.raises(CheckpointError, match="Use LoRA"):
        Verifier(get_peft_model(model, PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)), tokenizer)
    with pytest.raises(OptionError, match="at most 256 tokens"):
        Verifier.from_pretrained(saved("gpt2"), max_length=300)


def test_the_classifiers_trainer_still_puts_a_head_on_a_decoder_and_its_adapter_loads_as_one(rows, tmp_path):
    from nkt_hf.models.lora import with_lora

    model, tokenizer = make("llama")
    tokenizer.pad_token, model.config.pad_token_id = tokenizer.eos_token, tokenizer.eos_token_id
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "base")
    args = nkt_hf.WeightedTrainingArguments(tmp_path / "out", use_cpu=True, max_steps=2, learning_rate=0.01)
    classifier = nkt_hf.WeightedClassifierTrainer(tmp_path / "base", args, train_dataset=rows).model
    trainer = nkt_hf.WeightedClassifierTrainer(with_lora(classifier, 2), args, None, rows, None, tokenizer)
    trainer.train()
    trainer.save_model()
    loaded = Verifier.from_pretrained(tmp_path / "out")
    assert type(loaded.model).__name__ == "LlamaForSequenceClassification"
    expected = Verifier(trainer.model, tokenizer).predict(*ROW)[0].probabilities
    assert loaded.predict(*ROW)[0].probabilities == pytest.approx(expected, abs=1e-5)
