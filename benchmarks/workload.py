"""The model and the rows that every contestant of `benchmarks.speed` gets."""

from pathlib import Path

import numpy as np
import torch
from datasets import Dataset, concatenate_datasets
from transformers import (
    DebertaV2Config,
    DebertaV2ForSequenceClassification,
    DebertaV2Tokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
    T5Config,
    T5ForConditionalGeneration,
    T5Tokenizer,
)

import nkt_hf
from nkt_hf.data.specs import load_spec
from nkt_hf.models.checkpoint import load_checkpoint
from nkt_hf.models.record import ModelRecord

# Width, feed-forward width, layers and heads: a toy and the sizes of Flan-T5, then a toy and the sizes of DeBERTa-v3.
SIZES = {
    "tiny": (32, 64, 2, 2),
    "small": (512, 1024, 8, 6),
    "base": (768, 2048, 12, 12),
    "large": (1024, 2816, 24, 16),
    "deberta-tiny": (32, 64, 2, 2),
    "deberta-base": (768, 3072, 12, 12),
    "deberta-large": (1024, 4096, 24, 16),
}
_VOCABULARY = 32128
_MADE_UP_WORDS = [f"w{number}" for number in range(1000)]


def save_model(name: str, folder: Path) -> None:
    """Save a pretrained model or, for one of SIZES, a random one whose tokenizer makes a token of each word."""
    torch.manual_seed(0)
    if name in SIZES:
        build = _deberta if name.startswith("deberta") else _t5
        model, tokenizer = build(*SIZES[name])
    else:
        loaded = load_checkpoint(name)
        model, tokenizer = loaded.model.float(), loaded.tokenizer
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def _pieces(special: list[str], words: list[str]) -> list[tuple[str, float]]:
    whole_words = [f"▁{word}" for word in [*words, *_MADE_UP_WORDS]]
    return [(piece, -1.0) for piece in [*special, "▁", "w", *"0123456789", *whole_words]]


def _t5(width: int, inner: int, layers: int, heads: int) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    shape = {"d_model": width, "d_ff": inner, "num_layers": layers, "num_heads": heads}
    flan = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False, "decoder_start_token_id": 0}
    model = T5ForConditionalGeneration(T5Config(vocab_size=_VOCABULARY, **shape, **flan))
    model.lm_head.weight = torch.nn.Parameter(torch.randn(_VOCABULARY, width) / width**0.5)  # Flan's is untied.
    record = ModelRecord()
    words = {*record.label_words.values(), *f"{record.prompt('', '', 2)} {record.prompt('', '', 3)}".split()}
    return model, T5Tokenizer(vocab=_pieces(["<pad>", "</s>", "<unk>"], sorted(words)), extra_ids=0)


def _deberta(width: int, inner: int, layers: int, heads: int) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    config = DebertaV2Config(
        vocab_size=_VOCABULARY,
        hidden_size=width,
        pooler_hidden_size=width,
        intermediate_size=inner,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        relative_attention=True,
        position_buckets=256,
        pos_att_type=["p2c", "c2p"],
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        position_biased_input=False,
        id2label=dict(enumerate(ModelRecord().labels)),
    )
    tokenizer = DebertaV2Tokenizer(vocab=_pieces(["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"], []))
    return DebertaV2ForSequenceClassification(config), tokenizer


def make_rows(specs: list[str], count: int, longest: int | None = None) -> Dataset:
    """Draw rows evenly from the datasets or, with none, make up rows whose lengths are as skewed as real ones.

    `longest` leaves out the datasets' rows whose evidence has more characters.
    """
    rng = np.random.default_rng(0)
    if specs:
        parts = [load_spec(spec) for spec in specs]
        if longest:
            parts = [
                part.select([at for at, text in enumerate(part[:]["evidence"]) if len(text) <= longest])
                for part in parts
            ]
        share = -(-count // len(parts))
        drawn = [part.select(rng.choice(len(part), share, replace=share > len(part))) for part in parts]
        rows = nkt_hf.build_cv_corpus({"rows": concatenate_datasets(drawn)}).shuffle(0).select(range(count))
    else:

        def texts(median: int, spread: float) -> list[str]:
            return [
                " ".join(rng.choice(_MADE_UP_WORDS, int(n) + 1)) for n in rng.lognormal(np.log(median), spread, count)
            ]

        rows = Dataset.from_dict(
            {"claim": texts(12, 0.35), "evidence": texts(45, 0.8), "label": rng.choice(["supports", "refutes"], count)}
        )
        rows = nkt_hf.build_cv_corpus({"rows": rows})
    return rows.add_column("alpha", rng.uniform(-0.5, 0.5, count))


def with_evidence_of(rows: Dataset, tokens: int, tokenizer: PreTrainedTokenizerBase) -> Dataset:
    """Give each row the evidence of the rows after it too, and cut that to a number of tokens."""
    evidence = rows[:]["evidence"]

    def longer(row: dict[str, str], number: int) -> dict[str, str]:
        text = " ".join(evidence[(number + step) % len(evidence)] for step in range(tokens))
        spans = tokenizer(text[: 20 * tokens], add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        _, end = spans["offset_mapping"][:tokens][-1]
        return {"evidence": text[:end]}

    return rows.map(longer, with_indices=True, keep_in_memory=True)


def useful_flops(config: PreTrainedConfig, lengths: np.ndarray) -> float:
    """Return the mean operations of the encoder's forward pass over a row's own tokens."""
    if config.is_encoder_decoder:
        inner, layers = config.num_heads * config.d_kv, config.num_layers
        weights = config.d_model * (4 * inner + (3 if config.is_gated_act else 2) * config.d_ff)
    else:  # A classifier's last layer is needed for one token only.
        inner, layers = config.hidden_size, config.num_hidden_layers - 1
        weights = inner * (4 * inner + 2 * config.intermediate_size)
    return float(layers * (2 * weights * lengths + 4 * inner * lengths**2).mean())
