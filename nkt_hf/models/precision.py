"""Where a model runs, and in which number format."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

import torch
from torch import Tensor, nn

from nkt_hf.errors import OptionError
from nkt_hf.models.adapters import Model, merged

PRECISIONS = ("fp32", "bf16", "int8")
Device: TypeAlias = str | torch.device | None


def choose_precision(asked: str | None, device: torch.device) -> str:
    """Return the precision that was asked for. By default it is bf16 on a GPU that has it, and otherwise fp32.

    On a CPU bf16 is left to the user, since many run it slower than fp32.
    """
    if asked is None:
        has_bf16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return "bf16" if has_bf16 else "fp32"
    if asked not in PRECISIONS:
        raise OptionError(f"precision must be one of {', '.join(PRECISIONS)}, not {asked!r}.")
    return asked


def weight_dtype(asked: str | None, device: torch.device) -> torch.dtype:
    """Return the dtype of a model whose weights are converted as a whole. Such a model takes fp32 in place of int8."""
    return torch.bfloat16 if choose_precision(asked, device) == "bf16" else torch.float32


def precision_after_training(bf16: bool | None) -> str | None:
    """A model that was trained in bf16 is scored in it. Any other takes its device's default."""
    return "bf16" if bf16 else None


@contextmanager
def in_fp32(layers: Iterable[nn.Module]) -> Iterator[None]:
    """Have these linear layers give fp32 while the rest runs in bf16, whose 8 bits would make scores tie."""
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
