"""Tiny random models, and a tokenizer for them."""

import re
import string
from collections import Counter

import torch
from transformers import (
    BartConfig,
    BartForConditionalGeneration,
    BertConfig,
    BertForSequenceClassification,
    BertTokenizer,
    T5Config,
    T5ForConditionalGeneration,
    T5Tokenizer,
)

from nkt_hf.models.record import ModelRecord


def make_tokenizer(rows):
    """A T5 tokenizer of common words and single characters. Like the real one, it has no `<`."""
    record = ModelRecord()
    text = " ".join([*rows["claim"], *rows["evidence"], *[record.prompt("", "", n) for n in (2, 3)] * 50])
    words = [word for word, _ in Counter(re.findall(r"[A-Za-z]+", text)).most_common(400)]
    pieces = [("▁" + word, -2.0) for word in words]
    pieces += [(char, -8.0) for char in "▁" + string.ascii_letters + string.digits + ".,:;?!'\"-%()/>"]
    return T5Tokenizer(vocab=[("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0), *pieces], extra_ids=0)


def make_t5(tokenizer, flan=True, dropout=0.0):
    torch.manual_seed(0)
    config = T5Config(
        vocab_size=len(tokenizer),
        d_model=32,
        d_kv=8,
        d_ff=48,
        num_layers=2,
        num_heads=3,
        dropout_rate=dropout,
        feed_forward_proj="gated-gelu" if flan else "relu",
        tie_word_embeddings=not flan,
        decoder_start_token_id=0,
    )
    model = T5ForConditionalGeneration(config)
    if flan:  # Flan's head is not its embedding.
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.shared.weight) * 0.2)
    return model


def make_bart(tokenizer, init_std=0.02):
    torch.manual_seed(0)
    sizes = {
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 32))
    }
    tokens = {"pad_token_id": 0, "eos_token_id": 1, "decoder_start_token_id": 1}
    return BartForConditionalGeneration(
        BartConfig(vocab_size=len(tokenizer), d_model=16, dropout=0.0, init_std=init_std, **sizes, **tokens)
    )


def make_bert_tokenizer(rows):
    counts = Counter(re.findall(r"[a-z]+", " ".join([*rows["claim"], *rows["evidence"]]).lower()))
    characters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *".,", *(f"##{char}" for char in characters)]
    pieces += [word for word, _ in counts.most_common(400) if len(word) > 1]
    return BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}, model_max_length=128)


def make_bert(tokenizer, classes=("contradiction", "entailment", "neutral"), kind=BertForSequenceClassification):
    """Its weights are large enough for its answer to depend on the text."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    dropouts = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    names = {"id2label": dict(enumerate(classes)), "label2id": {name: at for at, name in enumerate(classes)}}
    config = BertConfig(
        vocab_size=len(tokenizer), max_position_embeddings=128, initializer_range=0.3, **sizes, **dropouts, **names
    )
    return kind(config).eval()


def with_lora(model, targets=("q", "v")):
    """Add an adapter that already changes the model's output."""
    from peft import LoraConfig, get_peft_model

    torch.manual_seed(1)
    config = LoraConfig(task_type="SEQ_2_SEQ_LM", r=2, target_modules=list(targets), init_lora_weights=False)
    return get_peft_model(model, config)


def gradients(model):
    return {name: weight.grad.clone() for name, weight in model.named_parameters() if weight.requires_grad}


def relative_error(found, expected):
    assert found.keys() == expected.keys()
    found, expected = (torch.cat([tensors[name].flatten() for name in expected]) for tensors in (found, expected))
    assert expected.norm() > 0
    return float((found - expected).norm() / expected.norm())
