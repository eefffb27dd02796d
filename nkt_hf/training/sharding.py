"""Tell FSDP which layers to shard, for a model of any kind."""

from accelerate import FullyShardedDataParallelPlugin
from torch import nn
from transformers import PreTrainedModel


def name_layers(plugin: FullyShardedDataParallelPlugin, model: PreTrainedModel) -> None:
    """Set the layer classes to wrap, unless the FSDP config does. DeBERTa has no `_no_split_modules` to go by."""
    if plugin.transformer_cls_names_to_wrap is None:
        names = {type(layer).__name__ for stack in layer_stacks(model) for layer in stack}
        plugin.transformer_cls_names_to_wrap = sorted(names)


def layer_stacks(module: nn.Module) -> list[nn.ModuleList]:
    """Return the outermost lists of layers."""
    if isinstance(module, nn.ModuleList):
        return [module]
    return [stack for child in module.children() for stack in layer_stacks(child)]
