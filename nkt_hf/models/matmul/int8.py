"""An int8 linear layer that is accurate enough to preserve a Transformer's predictions.

One scale for a whole batch loses most of a token's detail to a few outliers. Three things prevent that:

- Each token has its own scale, and each output feature too. So a row's result does not depend on its batch.
- The largest few input features stay in floating point, as in LLM.int8() (Dettmers et al., 2022).
- Other large features are divided down, and their weights multiplied up, as in SmoothQuant (Xiao et al., 2023).
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from nkt_hf.models import cpu
from nkt_hf.models.matmul.floats import FloatProduct

# A feature is divided by a power of its largest input, and multiplied by a power of its largest weight.
_INPUT_POWER, _WEIGHT_POWER = 0.3, 0.4
_FEATURES_PER_OUTLIER = 48
# One level below the top of a byte, so that rounding in bf16 cannot overflow it.
_HIGHEST_LEVEL = 254
_MIDDLE_ZERO_POINT, _LOW_ZERO_POINT = 128, 32
_ONE_SIDED = 0.12
_LARGEST_WEIGHT = 127
_TINY = 1e-12


@dataclass(frozen=True)
class InputShape:
    """Statistics of a layer's inputs on the calibration rows.

    Attributes:
        means: The mean of each feature.
        largest: The largest absolute value of each feature.
        negative_share: How much of a token's range lies below zero. After GELU that is very little.
    """

    means: Tensor
    largest: Tensor
    negative_share: float

    @classmethod
    def of(cls, inputs: Tensor) -> "InputShape":
        inputs = inputs.float()
        below, above = (-inputs.amin(1)).clamp(min=0), inputs.amax(1).clamp(min=_TINY)
        return cls(inputs.mean(0), inputs.abs().amax(0), float((below / (below + above)).median()))


class Int8Product:
    """Quantizes a layer's weight once, and its inputs in every call. `dtype` is that of everything else."""

    def __init__(self, weight: Tensor, bias: Tensor | None, inputs: InputShape, dtype: torch.dtype) -> None:
        weight = weight.float()
        self.dtype = dtype
        self.zero_point = _LOW_ZERO_POINT if inputs.negative_share < _ONE_SIDED else _MIDDLE_ZERO_POINT
        self.outliers = inputs.largest.topk(max(1, len(inputs.largest) // _FEATURES_PER_OUTLIER)).indices

        self.input_factors = _input_factors(weight, inputs.largest).to(dtype)
        smoothed = (weight / self.input_factors).index_fill(1, self.outliers, 0)
        self.input_factors[self.outliers] = 0

        largest = _LARGEST_WEIGHT if cpu.has_int8_sums() else _LARGEST_WEIGHT // 2
        self.weight_scales = smoothed.abs().amax(1).clamp(min=_TINY) / largest
        self.weight = (smoothed / self.weight_scales[:, None]).round().to(torch.int8)
        # Bias correction: add the mean error of the rounded weights to the bias.
        correction = (smoothed - self.weight * self.weight_scales[:, None]) @ (inputs.means * self.input_factors)
        bias = correction if bias is None else bias + correction
        self.outlier_product = FloatProduct(weight[:, self.outliers], bias, dtype)
        if cpu.has_onednn():
            self.weight = torch.ops.onednn.qlinear_prepack(self.weight, None)

    def __call__(self, inputs: Tensor, gelu: bool) -> Tensor:
        inputs = inputs.to(self.dtype)
        smoothed = inputs * self.input_factors
        # Use the smallest quantization step that covers the token's minimum and maximum. Zero stays exactly zero.
        steps_above = smoothed.amax(1, keepdim=True) / (_HIGHEST_LEVEL - self.zero_point)
        steps_below = smoothed.amin(1, keepdim=True) / (1 - self.zero_point)
        steps = steps_above.maximum(steps_below).clamp(min=_TINY)
        # Casting through int16 is four times as fast.
        quantized = smoothed.div_(steps).round_().to(torch.int16).add_(self.zero_point).to(torch.uint8)

        outlying = inputs.gather(1, self.outliers.expand(len(inputs), -1))
        outputs = self.outlier_product(outlying, gelu=False).addcmul_(self._multiplied(quantized), steps)
        return F.gelu(outputs) if gelu else outputs

    def _multiplied(self, quantized: Tensor) -> Tensor:
        if not self.weight.is_mkldnn:  # torch's own kernel takes signed inputs.
            sums = torch._int_mm((quantized ^ _MIDDLE_ZERO_POINT).view(torch.int8), self.weight.T)
            sums += (_MIDDLE_ZERO_POINT - self.zero_point) * self.weight.sum(1, dtype=torch.int32)
            return (sums * self.weight_scales).to(self.dtype)
        weight_zero_points = torch.zeros(len(self.weight_scales), dtype=torch.int64)
        return torch.ops.onednn.qlinear_pointwise(
            *(quantized, 1.0, self.zero_point),
            *(self.weight, self.weight_scales, weight_zero_points),
            *(None, 1.0, 0, self.dtype, "none", [], ""),
        )


def _input_factors(weight: Tensor, largest_inputs: Tensor) -> Tensor:
    """Return the SmoothQuant factors. Features below the median are not scaled up, as calibration may miss them."""
    input_sizes = (largest_inputs / largest_inputs.median().clamp(min=_TINY)).clamp(min=1)
    weight_sizes = weight.abs().amax(0).clamp(min=_TINY)
    return weight_sizes**_WEIGHT_POWER / input_sizes**_INPUT_POWER
