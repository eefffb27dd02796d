"""The packed forward pass of T5: the logits of the first decoder token, from the stock model's layers and weights."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from transformers import T5ForConditionalGeneration

from nkt_hf.models.adapters import Model, base_model
from nkt_hf.models.layers import (
    attend,
    in_autocast_dtype,
    joined,
    layer_dropout,
    layers_can_be_called,
    shelved,
    small_products,
)
from nkt_hf.models.matmul.prepared import linear
from nkt_hf.models.packing import Pack, Shelves


def can_pack(model: Model) -> bool:
    """Say whether `first_logits` can run this model's layers in place of its `forward`."""
    return type(base_model(model)) is T5ForConditionalGeneration and layers_can_be_called(model)


def first_logits(t5: T5ForConditionalGeneration, rows: Pack, token_ids: Tensor | None = None) -> Tensor:
    """Return fp32 logits for each of `rows.row_slots`: (rows, `token_ids`), or without those (rows, 1, vocabulary)."""
    shelves = rows.shapes()
    hidden = _decode(t5, _encode(t5.encoder, rows, shelves), rows, shelves)
    if t5.config.scale_decoder_outputs:
        hidden = hidden * t5.config.d_model**-0.5
    if token_ids is not None and type(t5.lm_head) is nn.Linear:
        # Multiply and sum, which autocast leaves in fp32. A bf16 matmul would make scores tie.
        return (hidden.float()[:, None] * t5.lm_head.weight[token_ids].float()).sum(-1)
    logits = t5.lm_head(hidden).float()
    return logits[:, None] if token_ids is None else logits[:, token_ids]


def _encode(encoder: nn.Module, rows: Pack, shelves: Shelves) -> Tensor:
    longest = shelves[-1][1]
    bias = encoder.block[0].layer[0].SelfAttention.compute_bias(longest, longest).contiguous()
    apart = rows.apart()
    if apart is not None:
        bias = in_autocast_dtype(bias)
        bias = torch.where(apart, torch.finfo(bias.dtype).min / 2, bias)
    biases = [bias[..., :length, :length] for _, length in shelves]
    hidden = layer_dropout(encoder.dropout, encoder.embed_tokens(rows.input_ids))
    for block in encoder.block:
        if block.gradient_checkpointing and block.training:
            hidden = checkpoint(_encoder_block, block, hidden, shelves, biases, use_reentrant=False)
        else:
            hidden = _encoder_block(block, hidden, shelves, biases)
    return layer_dropout(encoder.dropout, encoder.final_layer_norm(hidden))


def _encoder_block(block: nn.Module, hidden: Tensor, shelves: Shelves, biases: list[Tensor]) -> Tensor:
    layer, attention = block.layer[0], block.layer[0].SelfAttention
    projected = linear(layer.layer_norm(hidden), attention.q, attention.k, attention.v)
    queries, keys, values = (shelved(_heads(attention, run), shelves) for run in projected)
    rate = attention.dropout if attention.training else 0.0
    attended = [
        attend(q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2), bias, rate, scale=1.0)
        for q, k, v, bias in zip(queries, keys, values, biases, strict=True)
    ]
    [output] = linear(joined(attended), attention.o)
    hidden = hidden + layer_dropout(layer.dropout, output)
    return _feed_forward(block.layer[-1], hidden)


def _decode(t5: T5ForConditionalGeneration, encoded: Tensor, rows: Pack, shelves: Shelves) -> Tensor:
    decoder = t5.decoder
    start = torch.full_like(rows.row_slots, t5.config.decoder_start_token_id)
    hidden = layer_dropout(decoder.dropout, decoder.embed_tokens(start))
    if not encoded.is_cpu:
        encoded = in_autocast_dtype(encoded)  # Once, and not twice in every layer.
    memory = list(shelved(encoded, shelves))
    for block in decoder.block:
        own, cross, feed_forward = block.layer
        # A single position attends to itself alone, with probability 1: there are no queries or keys to compute.
        attention = own.SelfAttention
        values = _heads(attention, _once_a_row(attention.v, own.layer_norm(hidden)))
        if attention.training:
            values = values * F.dropout(torch.ones_like(values[..., :1]), attention.dropout)
        hidden = hidden + layer_dropout(own.dropout, _once_a_row(attention.o, values.flatten(1)))
        attended = _cross_attention(cross.EncDecAttention, cross.layer_norm(hidden), memory, rows)
        hidden = _feed_forward(feed_forward, hidden + layer_dropout(cross.dropout, attended), exact=True)
    if torch.is_grad_enabled():
        # Give the skipped weights a zero gradient, as the stock model does. DDP and weight decay need one.
        hidden = hidden + 0 * sum(weight.flatten()[0] for weight in _skipped_weights(decoder))
    return layer_dropout(decoder.dropout, decoder.final_layer_norm(hidden))


def _cross_attention(attention: nn.Module, hidden: Tensor, memory: list[Tensor], rows: Pack) -> Tensor:
    """Attend from one query per row to the row's encoder states.

    q . (W_k x) is (W_k^T q) . x, and a weighted sum of W_v x is W_v of the weighted sum. So both projections run once a
    row, and not on every encoder token. A projection with a LoRA adapter still runs on the tokens.
    """
    heads = attention.n_heads
    fold_keys, fold_values = type(attention.k) is nn.Linear, type(attention.v) is nn.Linear
    queries = _heads(attention, _once_a_row(attention.q, hidden))
    if fold_keys:
        queries = torch.einsum("rhk,hkd->rhd", queries, attention.k.weight.unflatten(0, (heads, -1)))
    slots = 1 if rows.segments is None else rows.slot_rows.shape[0] // rows.segments.shape[0]
    by_shelf = shelved(queries[rows.slot_rows], tuple((states.shape[0], slots) for states in memory))
    contexts = []
    for query, states in zip(by_shelf, memory, strict=True):
        if fold_keys:
            with small_products(states):
                scores = (query.flatten(1, 2).to(states.dtype) @ states.mT).unflatten(1, (slots, heads))
        else:
            scores = torch.einsum("nshk,nlhk->nshl", query, _heads(attention, attention.k(states)))
        if rows.segments is not None:
            others = rows.segments[:, None, None, :] != torch.arange(slots, device=hidden.device)[:, None, None]
            scores = scores.masked_fill(others, torch.finfo(scores.dtype).min)
        weights = F.dropout(scores.softmax(-1), attention.dropout, attention.training)
        if fold_values:
            with small_products(states):
                contexts.append((weights.flatten(1, 2).to(states.dtype) @ states).reshape(-1, heads, states.shape[-1]))
        else:
            contexts.append(
                torch.einsum("nshl,nlhk->nshk", weights, _heads(attention, attention.v(states))).flatten(0, 1)
            )
    context = joined(contexts)[rows.row_slots]
    if fold_values:
        context = torch.einsum("rhd,hkd->rhk", context, attention.v.weight.unflatten(0, (heads, -1)))
    return _once_a_row(attention.o, context.flatten(1))


def _once_a_row(layer: nn.Module, hidden: Tensor) -> Tensor:
    """Apply a decoder layer without int8, which gains nothing on one token a row."""
    return linear(hidden, layer, exact=True)[0]


def _feed_forward(layer: nn.Module, hidden: Tensor, exact: bool = False) -> Tensor:
    dense = layer.DenseReluDense
    first_layers = (dense.wi_0, dense.wi_1) if hasattr(dense, "wi_0") else (dense.wi,)
    inner, *gates = linear(layer.layer_norm(hidden), *first_layers, exact=exact)
    # This is the same function as the stock `gelu_new`, in one kernel instead of seven.
    inner = F.gelu(inner, approximate="tanh") if type(dense.act).__name__ == "NewGELUActivation" else dense.act(inner)
    for gate in gates:
        inner = inner * gate if torch.is_grad_enabled() else inner.mul_(gate)
    [output] = linear(layer_dropout(dense.dropout, inner), dense.wo, exact=exact)
    return hidden + layer_dropout(layer.dropout, output)


def _skipped_weights(decoder: nn.Module) -> Iterator[Tensor]:
    for block in decoder.block:
        attention = block.layer[0].SelfAttention
        for name, module in attention.named_children():
            if name not in ("v", "o"):
                yield from (weight for weight in module.parameters() if weight.requires_grad)


def _heads(attention: nn.Module, projected: Tensor) -> Tensor:
    return projected.unflatten(-1, (attention.n_heads, -1))
