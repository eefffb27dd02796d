"""Cache the fused, cast and reordered weights of linear layers, for inference on a CPU."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nkt_hf.models.matmul.floats import FloatProduct
from nkt_hf.models.matmul.int8 import Int8Product, Quantized, quantized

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
    """

    def __init__(self, model: nn.Module, dtype: torch.dtype) -> None:
        self.model = model
        self.dtype = dtype
        self.cache: dict[Hashable, Any] = {}
        self._calibrated: dict[Layers, Quantized] | None = None
        self._state: list[Any] = []

    def is_stale(self) -> bool:
        """Say whether the model's weights have changed since the last call, and if so clear the cache."""
        state = []
        for weight in self.model.parameters():
            # A change through `.data` leaves the version as it was, so a few values are compared too.
            # They are neighbours, so that little of a mapped file is read.
            sample = weight.detach().flatten()[:_SAMPLED_WEIGHTS]
            state.append((weight.data_ptr(), 0 if weight.is_inference() else weight._version, sample.tolist()))
        if state == self._state:
            return False
        self._state = state
        self.cache.clear()
        return True

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Within the block, `linear` and `remembered` use these weights. No gradient flows through them."""
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)

    def quantize(self, run: Callable[[], object]) -> dict[str, Tensor]:
        """Call `run`, which scores some typical rows. Return the layers that it used, quantized, as named tensors."""
        calibrated: dict[Layers, Quantized] = {}
        self._calibrated = calibrated
        try:
            with self.in_use(), torch.no_grad():
                run()
        finally:
            self._calibrated = None
        names = {layer: name for name, layer in self.model.named_modules()}
        return {
            f"{'+'.join(names[layer] for layer in layers)}/{field}": tensor
            for layers, parts in calibrated.items()
            for field, tensor in parts._asdict().items()
        }

    def use_int8(self, tensors: Mapping[str, Tensor]) -> None:
        """Run the layers that `quantize` returned in int8, until the weights change."""
        for names in {key.partition("/")[0] for key in tensors}:
            layers = tuple(map(self.model.get_submodule, names.split("+")))
            parts = Quantized(*(tensors[f"{names}/{field}"] for field in Quantized._fields))
            self.cache[layers, Int8Product] = Int8Product(parts)

    def product(self, layers: Layers, inputs: Tensor, gelu: bool, exact: bool) -> Tensor:
        if self._calibrated is not None and not exact:
            weight, bias = _joined(layers)
            self._calibrated[layers] = quantized(weight, bias, inputs, self.dtype)
            outputs = F.linear(inputs, weight, bias)
            return F.gelu(outputs) if gelu else outputs
        if not exact and (layers, Int8Product) in self.cache:
            return self.cache[layers, Int8Product](inputs, gelu)
        if (layers, FloatProduct) not in self.cache:
            self.cache[layers, FloatProduct] = FloatProduct(*_joined(layers), self.dtype)
        return self.cache[layers, FloatProduct](inputs, gelu)


def _joined(layers: Layers) -> tuple[Tensor, Tensor | None]:
    """Concatenate the weights and biases of layers that share their input."""
    if len(layers) == 1:
        return layers[0].weight.detach(), layers[0].bias
    weight = torch.cat([layer.weight.detach() for layer in layers])
    if all(layer.bias is None for layer in layers):
        return weight, None
    biases = [weight.new_zeros(layer.out_features) if layer.bias is None else layer.bias for layer in layers]
    return weight, torch.cat(biases)
