"""Cache the fused, cast and reordered weights of linear layers, for inference on a CPU."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nkt_hf.models.matmul.floats import FloatProduct
from nkt_hf.models.matmul.int8 import InputShape, Int8Product

T = TypeVar("T")
Layers = tuple[nn.Module, ...]
_active: ContextVar["PreparedWeights | None"] = ContextVar("prepared_weights", default=None)
_SAMPLED_WEIGHTS = 16


def linear(inputs: Tensor, *layers: nn.Module, gelu: bool = False, exact: bool = False) -> tuple[Tensor, ...]:
    """Return the output of each of several layers that read the same inputs.

    Args:
        inputs: A tensor of shape (tokens, features).
        layers: Linear layers, or the adapters around them.
        gelu: Apply GELU to the outputs.
        exact: Do not use int8, because the inputs have outliers or the matmul is small.
    """
    weights = _prepared()
    if weights is None or not all(type(layer) is nn.Linear for layer in layers):
        return tuple(F.gelu(layer(inputs)) if gelu else layer(inputs) for layer in layers)
    outputs = weights.product(layers, inputs, gelu, exact)
    return outputs.split([layer.out_features for layer in layers], dim=-1)


def remembered(key: Hashable, compute: Callable[[], T]) -> T | None:
    """Cache a value that depends only on the weights. Return None outside `PreparedWeights.in_use`."""
    weights = _prepared()
    if weights is None:
        return None
    if key not in weights.cache:
        weights.cache[key] = compute()
    return weights.cache[key]


def _prepared() -> "PreparedWeights | None":
    return None if torch.compiler.is_compiling() else _active.get()


class PreparedWeights:
    """The cache for one model. Entries are made at first use, and dropped when the weights change.

    Args:
        model: The model, which is not modified.
        dtype: The dtype of the outputs, and of the matmuls that are not int8.

    Attributes:
        cache: The prepared linear layers, and the values of `remembered`.
        input_shapes: The input statistics of each layer that runs in int8.
    """

    def __init__(self, model: nn.Module, dtype: torch.dtype) -> None:
        self.model = model
        self.dtype = dtype
        self.cache: dict[Hashable, Any] = {}
        self.input_shapes: dict[Layers, InputShape] = {}
        self._is_calibrating = False
        self._state: list[Any] = []

    def is_stale(self) -> bool:
        """Say whether the model's weights have changed since the last call, and if so clear the cache."""
        state = []
        for weight in self.model.parameters():
            # A change through `.data` leaves the version as it was, so a few values are compared too.
            sample = weight.detach().flatten()[:: max(1, weight.numel() // _SAMPLED_WEIGHTS - 1)]
            state.append((weight.data_ptr(), 0 if weight.is_inference() else weight._version, sample.tolist()))
        if state == self._state:
            return False
        self._state = state
        self.cache.clear()
        self.input_shapes.clear()
        return True

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Within the block, `linear` and `remembered` use these weights. No gradient flows through them."""
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)

    @contextmanager
    def calibrating(self) -> Iterator[None]:
        """Record each layer's input statistics on a batch that runs in the block. Those layers then run in int8."""
        self._is_calibrating = True
        try:
            yield
        finally:
            self._is_calibrating = False

    def product(self, layers: Layers, inputs: Tensor, gelu: bool, exact: bool) -> Tensor:
        if self._is_calibrating and not exact:
            self.input_shapes[layers] = InputShape.of(inputs)
            outputs = F.linear(inputs, *_joined(layers))
            return F.gelu(outputs) if gelu else outputs
        in_int8 = not exact and layers in self.input_shapes
        if (layers, in_int8) not in self.cache:
            weight, bias = _joined(layers)
            if in_int8:
                self.cache[layers, in_int8] = Int8Product(weight, bias, self.input_shapes[layers], self.dtype)
            else:
                self.cache[layers, in_int8] = FloatProduct(weight, bias, self.dtype)
        return self.cache[layers, in_int8](inputs, gelu)


def _joined(layers: Layers) -> tuple[Tensor, Tensor | None]:
    """Concatenate the weights and biases of layers that share their input."""
    if len(layers) == 1:
        return layers[0].weight.detach(), layers[0].bias
    weight = torch.cat([layer.weight.detach() for layer in layers])
    if all(layer.bias is None for layer in layers):
        return weight, None
    biases = [weight.new_zeros(layer.out_features) if layer.bias is None else layer.bias for layer in layers]
    return weight, torch.cat(biases)
