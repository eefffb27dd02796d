"""Embed datasets with an encoder, and measure the distances between them (Pan et al., Appendix B)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from datasets import Dataset
from scipy.spatial.distance import cdist
from sklearn.manifold import TSNE
from transformers import AutoModel, AutoTokenizer

from nkt_hf.data import schema
from nkt_hf.data.splits import sample
from nkt_hf.errors import CheckpointError, DataError, OptionError
from nkt_hf.models import defaults
from nkt_hf.models.batching import map_by_length
from nkt_hf.models.causal.backbone import CausalLM
from nkt_hf.models.precision import Device, ready_to_predict, weight_dtype
from nkt_hf.models.weights import NO_REMOTE_CODE, STOCK_LAYERS, explained, model_name

_FEWEST_ROWS = 3
_TOKENS, _BATCH = 256, 16


@dataclass(frozen=True, eq=False)
class DomainMap:
    """`points` has each sampled row's dataset and t-SNE coordinates. `distances` is a square table over datasets."""

    points: pd.DataFrame
    distances: pd.DataFrame

    def nearest(self) -> dict[str, str]:
        return {name: row.drop(name).idxmin() for name, row in self.distances.iterrows()}


def domain_map(
    datasets: Mapping[str, Dataset],
    model: str = defaults.CLASSIFIER,
    max_rows: int = 300,
    seed: int = 0,
    device: Device = None,
    precision: str | None = None,
) -> DomainMap:
    """Embed a sample of each dataset.

    Distances are between centroids in the encoder's own space, since t-SNE distorts them. Their unit is the distance of
    a typical row from its own centroid.
    """
    if len(datasets) < 2:
        raise OptionError("A map needs at least two datasets.")
    if precision not in (None, "fp32", "bf16"):
        raise OptionError(f"The precision of a map is fp32 or bf16, not {precision!r}.")
    parts = {name: sample(rows, max_rows, seed) for name, rows in datasets.items()}
    if small := [name for name, rows in parts.items() if len(rows) < _FEWEST_ROWS]:
        raise DataError(f"A map needs {_FEWEST_ROWS} rows of each dataset, and has fewer of {small[0]}.")
    pairs = [pair for rows in parts.values() for pair in zip(*schema.claims_and_evidence(rows), strict=True)]
    vectors = _first_token_vectors(pairs, model, device, precision)
    owner = np.repeat(np.arange(len(parts)), [len(rows) for rows in parts.values()])
    centroids = np.array([vectors[owner == number].mean(axis=0) for number in range(len(parts))])
    typical_distance = np.sqrt(np.square(vectors - centroids[owner]).sum(axis=1).mean())
    places = TSNE(perplexity=min(30, (len(vectors) - 1) / 3), random_state=seed).fit_transform(vectors)
    return DomainMap(
        pd.DataFrame({"dataset": np.array(list(parts))[owner], "x": places[:, 0], "y": places[:, 1]}),
        pd.DataFrame(cdist(centroids, centroids) / (typical_distance or 1), list(parts), list(parts)),
    )


@torch.no_grad()
def _first_token_vectors(pairs: list[tuple[str, str]], name: str, device: Device, precision: str | None) -> np.ndarray:
    with explained(name):
        tokenizer = AutoTokenizer.from_pretrained(model_name(name), **NO_REMOTE_CODE)
        model = AutoModel.from_pretrained(
            model_name(name), dtype=torch.float32, use_safetensors=True, **NO_REMOTE_CODE, **STOCK_LAYERS
        )
    # A decoder's first token has seen nothing of the text.
    if model.config.is_encoder_decoder or CausalLM().recognizes(model.config):
        raise CheckpointError(f"{name} has a decoder. A map needs an encoder, such as {defaults.CLASSIFIER}.")
    model = ready_to_predict(model, device)
    model = model.to(weight_dtype(precision, model))
    max_length = min(_TOKENS, tokenizer.model_max_length)

    def embed(texts: list[tuple[str, str]]) -> np.ndarray:
        batch = tokenizer(texts, padding=True, truncation=True, max_length=max_length, return_tensors="pt")
        return model(**batch.to(model.device)).last_hidden_state[:, 0].float().cpu().numpy()

    lengths = [len(claim) + len(evidence) for claim, evidence in pairs]
    return np.stack(map_by_length(embed, pairs, lengths, _BATCH, "Embedding"))
