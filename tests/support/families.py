"""A tiny random model of each family, with a tokenizer of the family's own kind, and how stock code asks it."""

import json
from functools import cache

import torch
import transformers as hf
from support import tiny
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

import nkt_hf
from nkt_hf.models.adapters import base_model

SEQ2SEQ, DECODERS, ENCODERS = ("t5", "bart", "t5gemma"), ("llama", "gpt2"), ("bert", "roberta", "deberta")
FAMILIES = (*SEQ2SEQ, *DECODERS, *ENCODERS)
TRAINERS = {
    **dict.fromkeys(SEQ2SEQ, "WeightedSeq2SeqTrainer"),
    **dict.fromkeys(DECODERS, "WeightedCausalLMTrainer"),
    **dict.fromkeys(ENCODERS, "WeightedClassifierTrainer"),
}
CHAT_TEMPLATE = (
    "{% for message in messages %}<|start|>{{ message.role }}\n{{ message.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
_CLASSES = ("contradiction", "entailment", "neutral")
_LAYERS = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
_ENCODER = {
    **_LAYERS,
    "hidden_dropout_prob": 0.0,
    "attention_probs_dropout_prob": 0.0,
    "initializer_range": 0.3,
    "id2label": dict(enumerate(_CLASSES)),
    "label2id": {name: index for index, name in enumerate(_CLASSES)},
}


@cache
def _rows():
    return nkt_hf.load("starter", "train")


def _byte_pairs(*special):
    """A byte-level BPE in which each label word is one token, with a space before it and without."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    prompt = nkt_hf.ModelRecord().prompt("", "", 3)
    texts = [*_rows()["claim"], *_rows()["evidence"], *[prompt, "Yes", "No", "It"] * 200]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=900, special_tokens=list(special), initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def make_tokenizer(family):
    if family in SEQ2SEQ:
        return tiny.make_tokenizer(_rows())
    if family == "bert":
        return tiny.make_bert_tokenizer(_rows())
    if family == "deberta":
        pieces = json.loads(tiny.make_tokenizer(_rows()).backend_tokenizer.to_str())["model"]["vocab"][3:]
        special = [(token, 0.0) for token in ("[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]")]
        return hf.DebertaV2Tokenizer(vocab=[*special, *map(tuple, pieces), ("[", -8.0), ("]", -8.0)])
    if family == "roberta":
        bpe = json.loads(_byte_pairs("<s>", "<pad>", "</s>", "<unk>", "<mask>").to_str())["model"]
        return hf.RobertaTokenizer(vocab=bpe["vocab"], merges=list(map(tuple, bpe["merges"])), model_max_length=512)
    # Like the real Llama's and GPT-2's, neither has a pad token.
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=_byte_pairs("<|end|>", "<|start|>"), eos_token="<|end|>")
    tokenizer.chat_template = CHAT_TEMPLATE if family == "llama" else None
    return tokenizer


def make_model(family, tokenizer):
    torch.manual_seed(0)
    vocabulary = {"vocab_size": len(tokenizer)}
    if family == "t5gemma":
        tokens = {"pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 2, "initializer_range": 0.3}
        half = {**_LAYERS, **vocabulary, **tokens, "num_key_value_heads": 1, "head_dim": 8}
        model = hf.T5GemmaForConditionalGeneration(hf.T5GemmaConfig(encoder=half, decoder=half, **vocabulary))
    elif family == "llama":
        tokens = {"bos_token_id": None, "eos_token_id": 0}
        model = hf.LlamaForCausalLM(hf.LlamaConfig(**_LAYERS, **vocabulary, **tokens, initializer_range=0.3))
    elif family == "gpt2":
        dropouts = {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0}
        sizes = {"n_embd": 16, "n_layer": 2, "n_head": 2, "n_positions": 256, "initializer_range": 0.3}
        model = hf.GPT2LMHeadModel(hf.GPT2Config(**sizes, **vocabulary, **dropouts, bos_token_id=0, eos_token_id=0))
    elif family == "roberta":
        config = hf.RobertaConfig(**_ENCODER, **vocabulary, max_position_embeddings=514, type_vocab_size=1)
        model = hf.RobertaForSequenceClassification(config)
    elif family == "deberta":
        v3 = {"relative_attention": True, "position_buckets": 16, "pos_att_type": ["p2c", "c2p"], "share_att_key": True}
        v3 |= {"position_biased_input": False, "norm_rel_ebd": "layer_norm", "pooler_hidden_size": 16}
        model = hf.DebertaV2ForSequenceClassification(hf.DebertaV2Config(**_ENCODER, **vocabulary, **v3))
    elif family == "bart":
        model = tiny.make_bart(tokenizer, init_std=0.3)
    else:
        model = {"t5": tiny.make_t5, "bert": tiny.make_bert}[family](tokenizer)
    return model.eval()


def make(family):
    tokenizer = make_tokenizer(family)
    return make_model(family, tokenizer), tokenizer


def stock_answer(family, model, tokenizer, row):
    """Ask about one row with Transformers alone. Return the logits that the loss is over, and the labels' places."""
    if family in ENCODERS:
        logits = model(**tokenizer(row["evidence"], row["claim"], return_tensors="pt")).logits[0]
        return logits[[1, 0, 2]][: row["num_labels"]], [0, 1, 2]
    prompt, words = nkt_hf.ModelRecord().prompt(row["claim"], row["evidence"], row["num_labels"]), ["Yes", "No", "It"]
    if family in SEQ2SEQ:
        logits = model(**tokenizer(prompt, return_tensors="pt"), labels=torch.tensor([[5]])).logits[0, 0]
        return logits, tokenizer.convert_tokens_to_ids([f"▁{word}" for word in words])
    if family == "llama":
        chat = [{"role": "user", "content": prompt}]
        input_ids = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")["input_ids"]
        return model(input_ids=input_ids).logits[0, -1], tokenizer.convert_tokens_to_ids(words)
    input_ids = tokenizer(f"{prompt}\nAnswer:", return_tensors="pt")["input_ids"]
    return model(input_ids=input_ids).logits[0, -1], tokenizer.convert_tokens_to_ids([f"Ġ{word}" for word in words])


@torch.no_grad()
def stock_probabilities(family, model, tokenizer, row):
    logits, places = stock_answer(family, model, tokenizer, row)
    return logits[places[: row["num_labels"]]].softmax(0).tolist()


def stock_token_logits(model, inputs):
    """Apply a classifier's stock head to each of its last hidden states."""
    plain = base_model(model)
    hidden = plain.base_model(**inputs).last_hidden_state
    alone = hidden.flatten(0, 1)[:, None]
    pooler = getattr(plain, "pooler", None) or plain.base_model.pooler  # RoBERTa has none.
    return plain.classifier(pooler(alone) if pooler else alone).unflatten(0, hidden.shape[:2])


def eq7_gradient(family, model, tokenizer, rows):
    """The gradient of Eq. 7, taken one row at a time through the stock model."""
    model.zero_grad()
    for row in rows:
        logits, places = stock_answer(family, model, tokenizer, row)
        (-(1 + row["alpha"]) * logits.log_softmax(0)[places[row["label"]]] / len(rows)).backward()
    found = tiny.gradients(model)
    model.zero_grad()
    return found


def with_trained_lora(model):
    """Add the job's own adapter, and move it from zero so that it changes the answers."""
    from nkt_hf.models.lora import with_lora

    model = with_lora(model, 2)
    torch.manual_seed(1)
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=0.1)
    return model
