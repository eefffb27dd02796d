"""T5's first answer token for a `Pack` of rows, computed from the stock model's own layers and weights."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from transformers import T5ForConditionalGeneration

from nkt_hf.models.adapters import Model, adapter_configs, base_model
from nkt_hf.models.packing import Pack

Shelves = tuple[tuple[int, int], ...]


def can_pack(model: Model) -> bool:
    """Say whether `first_logits` can run this model's layers in place of its `forward`."""
    for config in adapter_configs(model):
        # LoRA lives inside the layers. Other PEFT methods add tokens, or pass arguments down through `forward`.
        if config.peft_type != "LORA" or getattr(config, "alora_invocation_tokens", None):
            return False
    t5 = base_model(model)
    on_one_device = len(set(getattr(t5, "hf_device_map", {}).values())) <= 1
    return type(t5) is T5ForConditionalGeneration and on_one_device and t5.dtype != torch.float16


def first_logits(t5: T5ForConditionalGeneration, rows: Pack, token_ids: Tensor | None = None) -> Tensor:
    """Return fp32 logits for each of `rows.row_slots`: over `token_ids`, or else as one position by the vocabulary."""
    shelves = rows.shelves if rows.segments is None else (tuple(rows.segments.shape),)
    hidden = _decode(t5, _encode(t5.encoder, rows, shelves), rows, shelves)
    if t5.config.scale_decoder_outputs:
        hidden = hidden * t5.config.d_model**-0.5
    if token_ids is not None and type(t5.lm_head) is nn.Linear:
        # A sum of products is never autocast, and bf16 scores would tie.
        return (hidden.float()[:, None] * t5.lm_head.weight[token_ids].float()).sum(-1)
    logits = t5.lm_head(hidden).float()
    return logits[:, None] if token_ids is None else logits[:, token_ids]


def _encode(encoder: nn.Module, rows: Pack, shelves: Shelves) -> Tensor:
    longest = shelves[-1][1]
    bias = encoder.block[0].layer[0].SelfAttention.compute_bias(longest, longest).contiguous()
    if rows.segments is not None:
        apart = rows.segments[:, None, :, None] != rows.segments[:, None, None, :]
        bias = _autocast(bias)
        bias = torch.where(apart, torch.finfo(bias.dtype).min / 2, bias)
    biases = [bias[..., :length, :length] for _, length in shelves]
    hidden = _dropout(encoder.dropout, encoder.embed_tokens(rows.input_ids))
    for block in encoder.block:
        if block.gradient_checkpointing and block.training:
            hidden = checkpoint(_encoder_block, block, hidden, shelves, biases, use_reentrant=False)
        else:
            hidden = _encoder_block(block, hidden, shelves, biases)
    return _dropout(encoder.dropout, encoder.final_layer_norm(hidden))


def _encoder_block(block: nn.Module, hidden: Tensor, shelves: Shelves, biases: list[Tensor]) -> Tensor:
    layer, attention = block.layer[0], block.layer[0].SelfAttention
    normed = layer.layer_norm(hidden)
    queries = _shelved(_heads(attention, attention.q(normed)), shelves)
    keys = _shelved(_heads(attention, attention.k(normed)), shelves)
    values = _shelved(_heads(attention, attention.v(normed)), shelves)
    rate = attention.dropout if attention.training else 0.0
    attended = [
        _self_attention(q, k, v, bias, rate) for q, k, v, bias in zip(queries, keys, values, biases, strict=True)
    ]
    hidden = hidden + _dropout(layer.dropout, attention.o(_joined(attended)))
    return _feed_forward(block.layer[-1], hidden)


def _self_attention(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, rate: float) -> Tensor:
    queries, keys, values = queries.transpose(1, 2), keys.transpose(1, 2), values.transpose(1, 2)
    if rate and queries.is_cpu:  # The CPU has no fused kernel with dropout, so this loses nothing.
        with _small_products(queries):
            scores = queries.to(bias.dtype) @ keys.to(bias.dtype).mT + bias
            attended = dropout(scores.softmax(-1), rate) @ values.to(bias.dtype)
    else:
        attended = F.scaled_dot_product_attention(queries, keys, values, bias, rate, scale=1.0)
    return attended.transpose(1, 2).flatten(2).flatten(0, 1)


def _decode(t5: T5ForConditionalGeneration, encoded: Tensor, rows: Pack, shelves: Shelves) -> Tensor:
    decoder = t5.decoder
    start = torch.full_like(rows.row_slots, t5.config.decoder_start_token_id)
    hidden = _dropout(decoder.dropout, decoder.embed_tokens(start))
    if not encoded.is_cpu:
        encoded = _autocast(encoded)  # Once, and not twice in every layer.
    memory = list(_shelved(encoded, shelves))
    for block in decoder.block:
        own, cross, feed_forward = block.layer
        # A single position attends to itself alone, with probability 1: there are no queries or keys to compute.
        attention = own.SelfAttention
        values = _heads(attention, attention.v(own.layer_norm(hidden)))
        if attention.training:
            values = values * F.dropout(torch.ones_like(values[..., :1]), attention.dropout)
        hidden = hidden + _dropout(own.dropout, attention.o(values.flatten(1)))
        attended = _cross_attention(cross.EncDecAttention, cross.layer_norm(hidden), memory, rows)
        hidden = _feed_forward(feed_forward, hidden + _dropout(cross.dropout, attended))
    if torch.is_grad_enabled():
        # The stock model gives the skipped weights a gradient of zero, which DDP and weight decay both count on.
        hidden = hidden + 0 * sum(weight.flatten()[0] for weight in _skipped_weights(decoder))
    return _dropout(decoder.dropout, decoder.final_layer_norm(hidden))


def _cross_attention(attention: nn.Module, hidden: Tensor, memory: list[Tensor], rows: Pack) -> Tensor:
    """Attend from one query per row to the row's encoder states.

    q . (W_k x) is (W_k^T q) . x, and a weighted sum of W_v x is W_v of the weighted sum. So both projections move from
    every encoder token to the row's one query. One that is not a bare matrix (LoRA, int8) is run over the tokens.
    """
    heads = attention.n_heads
    fold_keys, fold_values = type(attention.k) is nn.Linear, type(attention.v) is nn.Linear
    queries = _heads(attention, attention.q(hidden))
    if fold_keys:
        queries = torch.einsum("rhk,hkd->rhd", queries, attention.k.weight.unflatten(0, (heads, -1)))
    slots = 1 if rows.segments is None else rows.slot_rows.shape[0] // rows.segments.shape[0]
    by_shelf = _shelved(queries[rows.slot_rows], tuple((states.shape[0], slots) for states in memory))
    contexts = []
    for query, states in zip(by_shelf, memory, strict=True):
        if fold_keys:
            with _small_products(states):
                scores = (query.flatten(1, 2).to(states.dtype) @ states.mT).unflatten(1, (slots, heads))
        else:
            scores = torch.einsum("nshk,nlhk->nshl", query, _heads(attention, attention.k(states)))
        if rows.segments is not None:
            others = rows.segments[:, None, None, :] != torch.arange(slots, device=hidden.device)[:, None, None]
            scores = scores.masked_fill(others, torch.finfo(scores.dtype).min)
        weights = F.dropout(scores.softmax(-1), attention.dropout, attention.training)
        if fold_values:
            with _small_products(states):
                contexts.append((weights.flatten(1, 2).to(states.dtype) @ states).reshape(-1, heads, states.shape[-1]))
        else:
            contexts.append(
                torch.einsum("nshl,nlhk->nshk", weights, _heads(attention, attention.v(states))).flatten(0, 1)
            )
    context = _joined(contexts)[rows.row_slots]
    if fold_values:
        context = torch.einsum("rhd,hkd->rhk", context, attention.v.weight.unflatten(0, (heads, -1)))
    return attention.o(context.flatten(1))


def _autocast(tensor: Tensor) -> Tensor:
    """Convert a tensor to the dtype that autocast multiplies in, if autocast is on."""
    device = tensor.device.type
    return tensor.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else tensor


def _small_products(operand: Tensor) -> AbstractContextManager[object]:
    """Keep bf16 from the products that change shape with each row. A CPU would compile a kernel for every shape."""
    return torch.autocast("cpu", enabled=False) if operand.is_cpu else nullcontext()


def _feed_forward(layer: nn.Module, hidden: Tensor) -> Tensor:
    dense, normed = layer.DenseReluDense, layer.layer_norm(hidden)
    gated = hasattr(dense, "wi_0")
    inner = dense.wi_0(normed) if gated else dense.wi(normed)
    # The stock `gelu_new` spells out in seven passes what this does in one.
    inner = F.gelu(inner, approximate="tanh") if type(dense.act).__name__ == "NewGELUActivation" else dense.act(inner)
    if gated:
        inner = inner * dense.wi_1(normed) if torch.is_grad_enabled() else inner.mul_(dense.wi_1(normed))
    return hidden + _dropout(layer.dropout, dense.wo(_dropout(dense.dropout, inner)))


def _dropout(layer: nn.Dropout, hidden: Tensor) -> Tensor:
    return dropout(hidden, layer.p) if layer.training and layer.p else hidden


def dropout(hidden: Tensor, rate: float) -> Tensor:
    """Dropout. On a CPU, where random numbers take a seventh of a step, each 64-bit draw serves four elements."""
    if not hidden.is_cpu or torch.compiler.is_compiling():
        return F.dropout(hidden, rate)
    draws = torch.empty(math.ceil(hidden.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
    uniform = draws.view(torch.int16)[: hidden.numel()].view(hidden.shape)  # From -2**15 up to 2**15.
    kept = uniform >= round(rate * 2**16) - 2**15
    return hidden * kept.to(hidden.dtype).div_(1 - rate)


def _skipped_weights(decoder: nn.Module) -> Iterator[Tensor]:
    for block in decoder.block:
        attention = block.layer[0].SelfAttention
        for name, module in attention.named_children():
            if name not in ("v", "o"):
                yield from (weight for weight in module.parameters() if weight.requires_grad)


def _heads(attention: nn.Module, projected: Tensor) -> Tensor:
    return projected.unflatten(-1, (attention.n_heads, -1))


def _shelved(run: Tensor, shelves: Shelves) -> list[Tensor]:
    """View a run as one tensor per shelf, each sequences by positions by the rest."""
    parts = run.split([count * length for count, length in shelves]) if len(shelves) > 1 else [run]
    return [part.unflatten(0, shelf) for part, shelf in zip(parts, shelves, strict=True)]


def _joined(parts: list[Tensor]) -> Tensor:
    return torch.cat(parts) if len(parts) > 1 else parts[0]
