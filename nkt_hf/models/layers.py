"""Attention, dropout and reshaping that the packed forward passes share."""

import math
from contextlib import AbstractContextManager, nullcontext

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nkt_hf.models import cpu
from nkt_hf.models.adapters import Model, adapter_configs, base_model
from nkt_hf.models.packing import Shelves


def layers_can_be_called(model: Model) -> bool:
    """Say whether a model's layers can be run one by one, in place of its `forward`."""
    for config in adapter_configs(model):
        # LoRA lives inside the layers. Other PEFT methods add tokens, or pass arguments down through `forward`.
        if config.peft_type != "LORA" or getattr(config, "alora_invocation_tokens", None):
            return False
    plain = base_model(model)
    on_one_device = len(set(getattr(plain, "hf_device_map", {}).values())) <= 1
    return on_one_device and plain.dtype != torch.float16


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None, rate: float, scale: float) -> Tensor:
    """Attention with dropout, on inputs of shape (sequences, heads, length, head size). Returns (tokens, hidden)."""
    if queries.is_cpu and (rate or (queries.dtype == torch.bfloat16 and cpu.has_bf16() and not cpu.has_amx())):
        # The CPU's fused kernel has no dropout. In bf16 it is slower than plain products, unless the CPU has AMX.
        with small_products(queries):
            if rate:
                queries, keys, values = queries.float(), keys.float(), values.float()
            scores = (queries * scale) @ keys.mT
            weights = (scores if bias is None else scores.add_(bias)).softmax(-1)
            attended = (dropout(weights, rate) if rate else weights) @ values
    else:
        attended = F.scaled_dot_product_attention(queries, keys, values, bias, rate, scale=scale)
    return attended.transpose(1, 2).flatten(2).flatten(0, 1)


def in_autocast_dtype(tensor: Tensor) -> Tensor:
    """Convert a tensor to the dtype that autocast multiplies in, if autocast is on."""
    device = tensor.device.type
    return tensor.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else tensor


def small_products(operand: Tensor) -> AbstractContextManager[object]:
    """Turn CPU autocast off for matmuls whose shape varies by row. In bf16, each new shape compiles a kernel."""
    return torch.autocast("cpu", enabled=False) if operand.is_cpu else nullcontext()


def layer_dropout(layer: nn.Dropout, hidden: Tensor) -> Tensor:
    return dropout(hidden, layer.p) if layer.training and layer.p else hidden


def dropout(hidden: Tensor, rate: float) -> Tensor:
    """Dropout. On a CPU, random numbers take a seventh of a step, so each 64-bit draw is used for four elements."""
    if not hidden.is_cpu or torch.compiler.is_compiling():
        return F.dropout(hidden, rate)
    draws = torch.empty(math.ceil(hidden.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
    uniform = draws.view(torch.int16)[: hidden.numel()].view(hidden.shape)  # From -2**15 up to 2**15.
    kept = uniform >= round(rate * 2**16) - 2**15
    return hidden * kept.to(hidden.dtype).div_(1 - rate)


def shelved(run: Tensor, shelves: Shelves) -> list[Tensor]:
    """Split packed tokens into one view for each shelf, with shape (sequences, length, ...)."""
    parts = run.split([count * length for count, length in shelves]) if len(shelves) > 1 else [run]
    return [part.unflatten(0, shelf) for part, shelf in zip(parts, shelves, strict=True)]


def joined(parts: list[Tensor]) -> Tensor:
    return torch.cat(parts) if len(parts) > 1 else parts[0]
