"""DeBERTa's two position terms, as one additive bias of attention.

The stock model projects all relative positions in every call, and multiplies each token with all of them. The
projections depend on the weights alone, and a row of n tokens has only 2n - 1 distances.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from nkt_hf.models.layers import layer_dropout
from nkt_hf.models.matmul.prepared import remembered

_LENGTH_STEP = 128
_TOKENS_PER_BLOCK = 128


class Distances(NamedTuple):
    """One layer's projected and scaled position embeddings, with shape (heads, head size, distances).

    Column `reach - 1 + d` is for the token that is d positions later, where d may be negative.

    Attributes:
        for_queries: What a query is multiplied with, by the distance to the key (content to position).
        for_keys: What a key is multiplied with, by the distance to the query (position to content).
    """

    for_queries: Tensor
    for_keys: Tensor

    @property
    def reach(self) -> int:
        return self.for_queries.shape[-1] // 2

    def bias(self, queries: Tensor, keys: Tensor) -> Tensor:
        """Return the attention bias for queries and keys of shape (sequences, heads, length, head size)."""
        length = queries.shape[2]
        if not queries.is_cpu or queries.requires_grad or keys.requires_grad:
            by_query = self._by_partner(queries, self.for_queries, 0, length)
            return by_query + self._by_partner(keys, self.for_keys, 0, length).mT
        # A block of tokens spans fewer distances, and its products stay in the CPU's cache.
        blocks = [(start, min(length, start + _TOKENS_PER_BLOCK)) for start in range(0, length, _TOKENS_PER_BLOCK)]
        bias = queries.new_empty(*queries.shape[:3], length)
        # The transposed term goes first, since torch copies it three times as fast as it adds it.
        for start, end in blocks:
            bias[..., start:end] = self._by_partner(keys, self.for_keys, start, end).mT
        for start, end in blocks:
            bias[:, :, start:end] += self._by_partner(queries, self.for_queries, start, end)
        return bias

    def first_token_scores(self, queries: Tensor, keys: Tensor, positions: Tensor) -> Tensor:
        """Return the bias from each row's first token to each of its tokens, with shape (tokens, heads)."""
        later = self.for_queries.permute(2, 0, 1)[self.reach - 1 + positions]
        earlier = self.for_keys.permute(2, 0, 1)[self.reach - 1 - positions]
        return (queries * later + keys * earlier).sum(-1)

    def _by_partner(self, tokens: Tensor, table: Tensor, start: int, end: int) -> Tensor:
        """Multiply the tokens from `start` to `end` with each distance, and re-index by the other token's position."""
        count, heads, length, _ = tokens.shape
        columns = table[..., self.reach - end : self.reach - start + length]
        products = tokens[:, :, start:end].transpose(0, 1).flatten(1, 2) @ columns
        # The pair (i, j) is in column end - 1 + j - i, so each row starts one column before the previous one.
        size = end - start
        flat = products.view(heads, count, -1)[..., size - 1 : -1]
        return flat.unflatten(-1, (size, length + size - 1))[..., :length].transpose(0, 1)


def distances(encoder: nn.Module, attention: nn.Module, longest: int, scale: float) -> Distances:
    """Return a layer's table for rows of up to `longest` tokens. When scoring on a CPU, it is computed once."""
    reach = -(-longest // _LENGTH_STEP) * _LENGTH_STEP
    is_trained = torch.is_grad_enabled() and any(weight.requires_grad for weight in attention.parameters())
    tables: dict[str, Distances] | None = None if is_trained else remembered((attention, Distances), dict)
    if tables is None:
        return _projected(encoder, attention, longest, scale)
    if "widest" not in tables or tables["widest"].reach < longest:
        tables["widest"] = _projected(encoder, attention, reach, scale)
    return tables["widest"]


def _projected(encoder: nn.Module, attention: nn.Module, reach: int, scale: float) -> Distances:
    span = attention.pos_ebd_size
    # Far distances share a bucket, so there are never more buckets in use than distances.
    first, last = max(0, span - reach), min(2 * span, span + reach + 1)
    embeddings = layer_dropout(attention.pos_dropout, encoder.get_rel_embedding()[first:last])
    if attention.share_att_key:
        layers = attention.key_proj, attention.query_proj
    else:
        layers = attention.pos_key_proj, attention.pos_query_proj
    keys, queries = (layer(embeddings).unflatten(1, (attention.num_attention_heads, -1)) * scale for layer in layers)
    buckets = _buckets(torch.arange(1 - reach, reach + 1, device=embeddings.device), attention)
    # The stock model indexes both tables by the query's position minus the key's.
    for_queries = keys[(span - buckets).clamp(first, last - 1) - first]
    for_keys = queries[(span + buckets).clamp(first, last - 1) - first]
    return Distances(for_queries.permute(1, 2, 0).contiguous(), for_keys.permute(1, 2, 0).contiguous())


def _buckets(distance: Tensor, attention: nn.Module) -> Tensor:
    # Imported here, so that other models do not load DeBERTa's code.
    from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

    if attention.position_buckets <= 0:
        return distance
    return make_log_bucket_position(distance, attention.position_buckets, attention.max_relative_positions).long()
