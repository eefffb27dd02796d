"""A linear layer in fp32 or bf16, prepared once for the CPU's kernel."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nkt_hf.models import cpu


class FloatProduct:
    """Holds the weight in the layout of oneDNN's kernel, where there is one."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self.weight = weight.to(dtype)
        self.bias = None if bias is None else bias.to(dtype)
        if cpu.has_onednn() and (dtype == torch.float32 or cpu.has_bf16()):
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight)

    def __call__(self, inputs: Tensor, gelu: bool) -> Tensor:
        inputs = inputs.to(self.dtype).contiguous()
        if self.weight.is_mkldnn:
            activation = "gelu" if gelu else "none"
            return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, activation, [], "none")
        outputs = F.linear(inputs, self.weight, self.bias)
        return F.gelu(outputs) if gelu else outputs
