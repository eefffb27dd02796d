"""Send fp32 linear layers through oneDNN, where torch's default library is slow. Only the rounding differs."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

from nkt_hf.models import cpu

# For a smaller matmul, reordering the weight costs more than it saves.
_LEAST_ROWS, _LEAST_WEIGHTS = 16, 2**16


def quick_linears(device: torch.device) -> AbstractContextManager[object]:
    """Return a context within which the linear layers of any model take the quicker kernel, if there is one."""
    is_of_use = device.type == "cpu" and cpu.mkl_is_slow() and not torch.is_autocast_enabled("cpu")
    return _Routing() if is_of_use else nullcontext()


class _Routing(TorchFunctionMode):
    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if function is F.linear and len(args) == 3 and _suits(*args[:2]):
            return _Linear.apply(*args)
        return function(*args, **(kwargs or {}))


def _suits(inputs: Tensor, weight: Tensor) -> bool:
    is_plain = type(inputs) is Tensor and type(weight) in (Tensor, torch.nn.Parameter) and weight.ndim == 2
    if not is_plain or not inputs.dtype == weight.dtype == torch.float32 or torch.is_autocast_enabled("cpu"):
        return False
    return weight.numel() >= _LEAST_WEIGHTS and inputs.numel() >= _LEAST_ROWS * inputs.shape[-1]


def _product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return inputs @ weight.T + bias."""
    return torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), weight, bias, "none", [], "")


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        needs_inputs, needs_weight, _ = context.needs_input_grad
        context.save_for_backward(inputs if needs_weight else None, weight if needs_inputs else None)
        return _product(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
        inputs, weight = context.saved_tensors
        by_row = gradient.reshape(-1, gradient.shape[-1])
        return (
            None if weight is None else _product(gradient, weight.T),
            None if inputs is None else _product(by_row.T, inputs.reshape(len(by_row), -1).T),
            by_row.sum(0) if context.needs_input_grad[2] else None,
        )
