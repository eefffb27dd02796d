"""Choose a model's device and precision."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

import torch
from torch import Tensor, nn

from nkt_hf.errors import OptionError
from nkt_hf.models import cpu
from nkt_hf.models.adapters import Model, merged

PRECISIONS = ("fp32", "bf16", "int8")
# A smaller model spends most of its time outside matmuls, and gains nothing from bf16 or int8 on a CPU.
_LARGE_FROM_WEIGHTS = 1_000_000
Device: TypeAlias = str | torch.device | None


def has_bf16_gpu(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def choose_precision(asked: str | None, model: nn.Module) -> str:
    """Return the precision that was asked for. By default it is bf16 where that is quicker, and otherwise fp32."""
    if asked is not None and asked not in PRECISIONS:
        raise OptionError(f"precision must be one of {', '.join(PRECISIONS)}, not {asked!r}.")
    if asked is not None:
        return asked
    if model.device.type != "cpu":
        return "bf16" if has_bf16_gpu(model.device) else "fp32"
    return "bf16" if _is_large(model) and cpu.has_bf16() else "fp32"


def gains_from_int8(model: nn.Module) -> bool:
    return model.device.type == "cpu" and cpu.has_onednn() and _is_large(model)


def _is_large(model: nn.Module) -> bool:
    return sum(weight.numel() for weight in model.parameters()) >= _LARGE_FROM_WEIGHTS


def scores_in_bf16(asked: str | None, device: Device) -> bool:
    """Say whether `choose_precision` will give bf16 to a large model that is not loaded yet."""
    if asked is not None:
        return asked == "bf16"
    kind = str(device or default_device()).partition(":")[0]
    return cpu.has_bf16() if kind == "cpu" else kind == "cuda" and has_bf16_gpu(default_device())


def weight_dtype(asked: str | None, model: nn.Module) -> torch.dtype:
    """Return the dtype to cast a whole model to. Such a model cannot use int8, and gets the default instead."""
    precision = choose_precision(None if asked == "int8" else asked, model)
    return torch.bfloat16 if precision == "bf16" else torch.float32


def precision_after_training(bf16: bool | None) -> str | None:
    """Return the precision to score a trained model in: bf16 if it trained in bf16, and otherwise fp32 on a CPU."""
    if bf16:
        return "bf16"
    return "fp32" if default_device().type == "cpu" else None


@contextmanager
def in_fp32(layers: Iterable[nn.Module]) -> Iterator[None]:
    """Compute these linear layers in fp32 under autocast. bf16 has 8 bits of precision, so scores would tie."""
    hooks = [layer.register_forward_hook(_again_in_fp32) for layer in layers if type(layer) is nn.Linear]
    try:
        yield
    finally:
        for hook in hooks:
            hook.remove()


def _again_in_fp32(layer: nn.Linear, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
    if output.dtype == torch.float32:
        return output
    with torch.autocast(output.device.type, enabled=False):
        bias = None if layer.bias is None else layer.bias.float()
        return nn.functional.linear(inputs[0].float(), layer.weight.float(), bias)


def default_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def ready_to_predict(model: Model, device: Device) -> Model:
    """Merge an adapter into its base, and move the model to the device: by default the accelerator, if there is one."""
    model = merged(model)
    try:
        return model.to(device or default_device()).eval()
    except (RuntimeError, AssertionError) as error:  # A torch built without CUDA raises the latter.
        raise OptionError(f"Cannot run on the device {device or 'found'}: {error}") from error
