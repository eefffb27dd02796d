"""The packed forward pass of DeBERTa, BERT and RoBERTa classifiers, from the stock model's layers and weights."""

import math

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from transformers import PreTrainedModel

from nkt_hf.models.adapters import Model, base_model
from nkt_hf.models.classifier.relative import Distances, distances
from nkt_hf.models.layers import attend, joined, layer_dropout, layers_can_be_called, shelved
from nkt_hf.models.matmul.prepared import linear
from nkt_hf.models.packing import Pack

# Compare class names: this imports no modeling code, and a subclass keeps its own `forward`.
_DEBERTA = "DebertaV2ForSequenceClassification"
_BERT = "BertForSequenceClassification"
_ROBERTAS = ("RobertaForSequenceClassification", "XLMRobertaForSequenceClassification")


def can_pack(model: Model) -> bool:
    """Say whether `class_logits` covers this model and its config."""
    plain = base_model(model)
    kind, config = type(plain), plain.config
    if not kind.__module__.startswith("transformers.models.") or not layers_can_be_called(model):
        return False
    if kind.__name__ == _DEBERTA:
        has_both_terms = config.relative_attention and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        return has_both_terms and plain.base_model.encoder.conv is None and plain.base_model.z_steps <= 1
    is_absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return kind.__name__ in (_BERT, *_ROBERTAS) and is_absolute and not config.is_decoder


def class_logits(model: PreTrainedModel, rows: Pack) -> Tensor:
    """Return fp32 logits, with shape (rows, classes), or (rows, 1 + longest claim, classes) if the claims are marked.

    The head that reads a row's first token also reads each token of its claim. So a model that marks spans has no
    weights but the stock ones, and is saved, merged and pushed like any other.
    """
    body, kind = model.base_model, type(model).__name__
    positions = rows.positions + (body.embeddings.padding_idx + 1 if kind in _ROBERTAS else 0)
    types = torch.zeros_like(positions) if rows.token_type_ids is None else rows.token_type_ids
    embedded = body.embeddings(input_ids=rows.input_ids[None], token_type_ids=types[None], position_ids=positions[None])
    hidden = embedded[0]
    for layer in body.encoder.layer:
        is_last = layer is body.encoder.layer[-1]
        if layer.gradient_checkpointing and layer.training:
            hidden = checkpoint(_layer, body.encoder, layer, hidden, rows, is_last, use_reentrant=False)
        else:
            hidden = _layer(body.encoder, layer, hidden, rows, is_last)

    logits = _head(model, hidden[:, None].to(model.dtype)).float()
    return logits if rows.claim_tokens is None else logits.unflatten(0, (len(rows.first_tokens), -1))


def _head(model: PreTrainedModel, tokens: Tensor) -> Tensor:
    """Classify tokens of shape (tokens, 1, hidden size)."""
    kind = type(model).__name__
    with torch.autocast(tokens.device.type, enabled=False):  # In bf16, scores would tie.
        if kind in _ROBERTAS:
            return model.classifier(tokens)
        pooler = model.pooler if kind == _DEBERTA else model.base_model.pooler
        return model.classifier(model.dropout(pooler(tokens)))


def _layer(encoder: nn.Module, layer: nn.Module, hidden: Tensor, rows: Pack, is_last: bool) -> Tensor:
    """Run one layer. The last layer computes only the tokens that the head reads."""
    attention = layer.attention.self
    if hasattr(attention, "query_proj"):
        projections = attention.query_proj, attention.key_proj, attention.value_proj
        scale = 1 / math.sqrt(3 * attention.attention_head_size)  # DeBERTa's score has three terms.
        table = distances(encoder, attention, rows.shapes()[-1][1], scale)
    else:
        projections = attention.query, attention.key, attention.value
        scale, table = 1 / math.sqrt(attention.attention_head_size), None

    heads = attention.num_attention_heads, -1
    rate = attention.dropout.p if attention.training else 0.0
    if is_last and rows.claim_tokens is None:
        keys, values = (run.unflatten(1, heads) for run in linear(hidden, *projections[1:]))
        hidden = hidden[rows.first_tokens]
        queries = linear(hidden, projections[0], exact=True)[0].unflatten(1, heads)
        attended = _first_token_attention(queries, keys, values, rows, table, rate, scale)
    else:
        queries, keys, values = (run.unflatten(1, heads) for run in linear(hidden, *projections))
        attended = _attention(queries, keys, values, rows, table, rate, scale)
    if is_last and rows.claim_tokens is not None:
        read = torch.cat([rows.first_tokens[:, None], rows.claim_tokens], dim=1).flatten()
        hidden, attended = hidden[read], attended[read]
    hidden = _add_and_norm(layer.attention.output, attended, hidden, exact=is_last)

    activation = layer.intermediate.intermediate_act_fn
    is_gelu = type(activation).__name__ == "GELUActivation"
    [inner] = linear(hidden, layer.intermediate.dense, gelu=is_gelu, exact=is_last)
    return _add_and_norm(layer.output, inner if is_gelu else activation(inner), hidden, exact=is_last)


def _add_and_norm(block: nn.Module, inputs: Tensor, residual: Tensor, exact: bool) -> Tensor:
    [outputs] = linear(inputs, block.dense, exact=exact)
    return block.LayerNorm(residual + layer_dropout(block.dropout, outputs))


def _attention(
    queries: Tensor, keys: Tensor, values: Tensor, rows: Pack, table: Distances | None, rate: float, scale: float
) -> Tensor:
    """Self-attention within each row. The inputs have shape (tokens, heads, head size)."""
    apart, attended = rows.apart(), []
    for shelf in zip(*(shelved(run, rows.shapes()) for run in (queries, keys, values)), strict=True):
        q, k, v = (part.transpose(1, 2) for part in shelf)
        bias = None if table is None else table.bias(q, k)
        if apart is not None:
            bias = torch.where(apart, torch.finfo(q.dtype).min / 2, q.new_zeros(()) if bias is None else bias)
        attended.append(attend(q, k, v, bias, rate, scale))
    return joined(attended)


def _first_token_attention(
    queries: Tensor, keys: Tensor, values: Tensor, rows: Pack, table: Distances | None, rate: float, scale: float
) -> Tensor:
    """Attend from each row's first token to its other tokens. Padding goes to an extra row, which is dropped."""
    count, heads, size = queries.shape
    own_queries = torch.cat([queries, queries.new_zeros(1, heads, size)]).float()[rows.token_rows]
    scores = (own_queries * keys).sum(-1) * scale
    if table is not None:
        scores = scores + table.first_token_scores(own_queries, keys, rows.positions)
    places = rows.token_rows, rows.positions
    by_row = scores.new_full((count + 1, rows.shapes()[-1][1], heads), torch.finfo(scores.dtype).min)
    weights = torch.dropout(by_row.index_put(places, scores).softmax(1)[places], rate, train=bool(rate))
    attended = own_queries.new_zeros(count + 1, heads, size).index_add(0, rows.token_rows, weights[..., None] * values)
    return attended[:count].flatten(1).to(values.dtype)
