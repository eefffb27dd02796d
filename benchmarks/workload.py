"""The model and the rows that every contestant of `benchmarks.speed` gets."""

from pathlib import Path

import numpy as np
import torch
from datasets import Dataset, concatenate_datasets
from transformers import T5Config, T5ForConditionalGeneration, T5Tokenizer

import nkt_hf
from nkt_hf.data.specs import load_spec
from nkt_hf.models.checkpoint import load_checkpoint
from nkt_hf.models.record import ModelRecord

# Width, feed-forward width, layers and heads: a toy, and the sizes of Flan-T5.
SIZES = {"tiny": (32, 64, 2, 2), "small": (512, 1024, 8, 6), "base": (768, 2048, 12, 12), "large": (1024, 2816, 24, 16)}
_VOCABULARY = 32128
_MADE_UP_WORDS = [f"w{number}" for number in range(1000)]


def save_model(name: str, folder: Path) -> None:
    """Save a pretrained model or, for one of SIZES, a random one whose tokenizer makes a token of each word."""
    torch.manual_seed(0)
    if name not in SIZES:
        loaded = load_checkpoint(name)
        model, tokenizer = loaded.model, loaded.tokenizer
    else:
        width, inner, layers, heads = SIZES[name]
        shape = {"d_model": width, "d_ff": inner, "num_layers": layers, "num_heads": heads}
        flan = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False, "decoder_start_token_id": 0}
        model = T5ForConditionalGeneration(T5Config(vocab_size=_VOCABULARY, **shape, **flan))
        model.lm_head.weight = torch.nn.Parameter(torch.randn(_VOCABULARY, width) / width**0.5)  # Flan's is untied.
        record = ModelRecord()
        words = {*record.label_words.values(), *f"{record.prompt('', '', 2)} {record.prompt('', '', 3)}".split()}
        pieces = [
            "<pad>",
            "</s>",
            "<unk>",
            "▁",
            "w",
            *"0123456789",
            *(f"▁{w}" for w in [*sorted(words), *_MADE_UP_WORDS]),
        ]
        tokenizer = T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=0)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def make_rows(specs: list[str], count: int) -> Dataset:
    """Draw rows evenly from the datasets or, with none, make up rows whose lengths are as skewed as real ones."""
    rng = np.random.default_rng(0)
    if specs:
        parts = [load_spec(spec) for spec in specs]
        share = -(-count // len(parts))
        drawn = [part.select(rng.choice(len(part), share, replace=share > len(part))) for part in parts]
        rows = nkt_hf.build_cv_corpus({"rows": concatenate_datasets(drawn)}).shuffle(0).select(range(count))
    else:

        def texts(median: int, spread: float) -> list[str]:
            return [
                " ".join(rng.choice(_MADE_UP_WORDS, int(n) + 1)) for n in rng.lognormal(np.log(median), spread, count)
            ]

        rows = Dataset.from_dict(
            {"claim": texts(12, 0.35), "evidence": texts(45, 0.8), "label": rng.integers(2, size=count)}
        )
        rows = nkt_hf.build_cv_corpus({"rows": rows})
    return rows.add_column("alpha", rng.uniform(-0.5, 0.5, count))


def useful_flops(config: T5Config, lengths: np.ndarray) -> float:
    """Return the mean operations of the encoder's forward pass over a row's own tokens, which nobody can skip."""
    inner = config.num_heads * config.d_kv
    weights = config.d_model * (4 * inner + (3 if config.is_gated_act else 2) * config.d_ff)
    return float(config.num_layers * (2 * weights * lengths + 4 * inner * lengths**2).mean())
