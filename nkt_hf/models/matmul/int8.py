"""An int8 linear layer that is accurate enough to preserve a Transformer's predictions.

One scale for a whole batch loses most of a token's detail to a few outliers. Three things prevent that:

- Each token has its own scale, and each output feature too. So a row's result does not depend on its batch.
- The largest few input features stay in floating point, as in LLM.int8() (Dettmers et al., 2022).
- Other large features are divided down, and their weights multiplied up, as in SmoothQuant (Xiao et al., 2023).
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from nkt_hf.models import cpu
from nkt_hf.models.matmul.floats import FloatProduct

# Quantized layers are kept on disk under this number. Raise it whenever `quantized` gives other tensors.
VERSION = 1
# A feature is divided by a power of its largest input, and multiplied by a power of its largest weight.
_INPUT_POWER, _WEIGHT_POWER = 0.3, 0.4
_FEATURES_PER_OUTLIER = 48
# One level below the top of a byte, so that rounding in bf16 cannot overflow it.
_HIGHEST_LEVEL = 254
_MIDDLE_ZERO_POINT, _LOW_ZERO_POINT = 128, 32
_ONE_SIDED = 0.12
_LARGEST_WEIGHT = 127
_TINY = 1e-12


class Quantized(NamedTuple):
    """A linear layer that is ready for int8.

    Attributes:
        weight, weight_scales: The rounded weight, and the scale of each output feature.
        input_factors: What each input feature is multiplied with.
        zero_point: The level that stands for an input of 0.
        outliers, outlier_weight: The input features that stay in floating point, and their weights.
        bias: The bias, plus the mean error of the rounded weights.
    """

    weight: Tensor
    weight_scales: Tensor
    input_factors: Tensor
    zero_point: Tensor
    outliers: Tensor
    outlier_weight: Tensor
    bias: Tensor


def quantized(weight: Tensor, bias: Tensor | None, inputs: Tensor, dtype: torch.dtype) -> Quantized:
    """Quantize a layer, given some typical inputs. `dtype` is that of its inputs and outputs."""
    weight, inputs = weight.float(), inputs.float()
    largest_inputs = inputs.abs().amax(0)
    outliers = largest_inputs.topk(max(1, len(largest_inputs) // _FEATURES_PER_OUTLIER)).indices

    input_factors = _input_factors(weight, largest_inputs).to(dtype)
    smoothed = (weight / input_factors).index_fill(1, outliers, 0)
    input_factors[outliers] = 0

    largest = _LARGEST_WEIGHT if cpu.has_int8_sums() else _LARGEST_WEIGHT // 2
    scales = smoothed.abs().amax(1).clamp(min=_TINY) / largest
    rounded = (smoothed / scales[:, None]).round().to(torch.int8)
    correction = (smoothed - rounded * scales[:, None]) @ (inputs.mean(0) * input_factors)
    bias = correction if bias is None else bias.detach() + correction
    return Quantized(rounded, scales, input_factors, _zero_point(inputs), outliers, weight[:, outliers], bias)


def _zero_point(inputs: Tensor) -> Tensor:
    """After GELU, very little of a token's range lies below zero."""
    below, above = (-inputs.amin(1)).clamp(min=0), inputs.amax(1).clamp(min=_TINY)
    return torch.where((below / (below + above)).median() < _ONE_SIDED, _LOW_ZERO_POINT, _MIDDLE_ZERO_POINT)


class Int8Product:
    """Runs a quantized layer. It quantizes the inputs in every call."""

    def __init__(self, layer: Quantized) -> None:
        self.dtype = layer.input_factors.dtype
        self.zero_point = int(layer.zero_point)
        # The layer may be mapped from a file, which stays in memory while any part of it is in use.
        self.outliers, self.input_factors, self.weight_scales, outlier_weight, bias = (
            part.clone()
            for part in (layer.outliers, layer.input_factors, layer.weight_scales, layer.outlier_weight, layer.bias)
        )
        self.outlier_product = FloatProduct(outlier_weight, bias, self.dtype)
        self.weight = torch.ops.onednn.qlinear_prepack(layer.weight, None) if cpu.has_onednn() else layer.weight

    def __call__(self, inputs: Tensor, gelu: bool) -> Tensor:
        inputs = inputs.to(self.dtype)
        smoothed = inputs * self.input_factors
        # Use the smallest quantization step that covers the token's minimum and maximum. Zero stays exactly zero.
        steps_above = smoothed.amax(1, keepdim=True) / (_HIGHEST_LEVEL - self.zero_point)
        steps_below = smoothed.amin(1, keepdim=True) / (1 - self.zero_point)
        steps = steps_above.maximum(steps_below).clamp(min=_TINY)
        # Casting through int16 is four times as fast.
        levels = smoothed.div_(steps).round_().to(torch.int16).add_(self.zero_point).to(torch.uint8)

        outlying = inputs.gather(1, self.outliers.expand(len(inputs), -1))
        outputs = self.outlier_product(outlying, gelu=False).addcmul_(self._multiplied(levels), steps)
        return F.gelu(outputs) if gelu else outputs

    def _multiplied(self, levels: Tensor) -> Tensor:
        if not self.weight.is_mkldnn:  # torch's own kernel takes signed inputs.
            sums = torch._int_mm((levels ^ _MIDDLE_ZERO_POINT).view(torch.int8), self.weight.T)
            sums += (_MIDDLE_ZERO_POINT - self.zero_point) * self.weight.sum(1, dtype=torch.int32)
            return (sums * self.weight_scales).to(self.dtype)
        weight_zero_points = torch.zeros(len(self.weight_scales), dtype=torch.int64)
        return torch.ops.onednn.qlinear_pointwise(
            *(levels, 1.0, self.zero_point),
            *(self.weight, self.weight_scales, weight_zero_points),
            *(None, 1.0, 0, self.dtype, "none", [], ""),
        )


def _input_factors(weight: Tensor, largest_inputs: Tensor) -> Tensor:
    """Return the SmoothQuant factors. Features below the median are not scaled up, as calibration may miss them."""
    input_sizes = (largest_inputs / largest_inputs.median().clamp(min=_TINY)).clamp(min=1)
    weight_sizes = weight.abs().amax(0).clamp(min=_TINY)
    return weight_sizes**_WEIGHT_POWER / input_sizes**_INPUT_POWER
